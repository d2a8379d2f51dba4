// SPDX-License-Identifier: GPL-2.0
/* As mlx5_driver_data.c, for the verbs of raw Ethernet. */
#include "lib/driver_data.h"
#include "lib/mlx5_host.h"
#include "lib/mlx5_uverbs.h"

static struct mlx5_raw raw;
static struct mlx5_raw_qp qp, rss_qp;
static struct mlx5_ib_create_wq wq_request;
static const struct mlx5_ib_modify_wq modify_request;
static uint32_t lasting_wq;

static const struct mlx5_ib_create_qp_rss rss_request = {
	.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ,
	.rx_key_len = 40,
};

static int extended(uint32_t command, const struct uverbs_io *core,
		    const struct uverbs_io *driver)
{
	return uverbs_command(&raw.file, UVERBS_EXTENDED(command), core,
			      driver);
}

static int make_wq(const struct uverbs_io *driver, uint32_t *handle)
{
	struct ib_uverbs_ex_create_wq request = { .pd_handle = raw.pd,
						  .cq_handle = raw.cq.handle,
						  .max_wr = RAW_DEPTH,
						  .max_sge = 1 };
	struct ib_uverbs_ex_create_wq_resp response = {};
	int error = extended(IB_USER_VERBS_EX_CMD_CREATE_WQ,
			     UVERBS_IO(&request, &response), driver);

	*handle = response.wq_handle;
	return error;
}

static int make_table(const struct uverbs_io *driver, uint32_t *handle)
{
	/* No options, and a table of 2^0 queues. */
	const uint32_t request[] = { 0, 0, lasting_wq, 0 };
	struct ib_uverbs_ex_create_rwq_ind_table_resp response = {};
	int error = extended(IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL,
			     UVERBS_IO(&request, &response), driver);

	*handle = response.ind_tbl_handle;
	return error;
}

static void set_up(void)
{
	require_mlx5();
	if (!netdev_name())
		test_skip("needs Ethernet");
	raw = mlx5_raw_open_with(1);
	qp = mlx5_raw_qp_defaults(&raw);
	qp.core.qp_type = IBV_QPT_RAW_PACKET;
	qp.request.uidx = 1;
	qp.request.sq_buf_addr = qp.request.buf_addr;

	wq_request = (struct mlx5_ib_create_wq){
		.buf_addr = qp.request.buf_addr,
		.db_addr = qp.request.db_addr,
		.rq_wqe_count = RAW_DEPTH,
		.rq_wqe_shift = 4,
	};
	assert_ok(make_wq(UVERBS_IN(&wq_request), &lasting_wq));

	rss_qp.core.qp_type = IBV_QPT_RAW_PACKET;
	rss_qp.core.pd_handle = raw.pd;
	rss_qp.core.comp_mask = IB_UVERBS_CREATE_QP_MASK_IND_TABLE;
	assert_ok(make_table(NULL, &rss_qp.core.rwq_ind_tbl_handle));
}

static int create_wq(const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_destroy_wq request = {};
	struct ib_uverbs_ex_destroy_wq_resp response;
	int error = make_wq(driver, &request.wq_handle);

	if (!error)
		assert_ok(extended(IB_USER_VERBS_EX_CMD_DESTROY_WQ,
				   UVERBS_IO(&request, &response), NULL));
	return error;
}

static int modify_wq(const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_modify_wq request = {
		.attr_mask = IBV_WQ_ATTR_STATE,
		.wq_handle = lasting_wq,
		.wq_state = IBV_WQS_RDY,
	};

	return extended(IB_USER_VERBS_EX_CMD_MODIFY_WQ, UVERBS_IN(&request),
			driver);
}

static int create_table(const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_destroy_rwq_ind_table request = {};
	int error = make_table(driver, &request.ind_tbl_handle);

	if (!error)
		assert_ok(extended(IB_USER_VERBS_EX_CMD_DESTROY_RWQ_IND_TBL,
				   UVERBS_IN(&request), NULL));
	return error;
}

static int create_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  mlx5_raw_create_qp(&raw, &qp, driver),
				  IB_USER_VERBS_CMD_DESTROY_QP, &qp.handle);
}

static int create_rss_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  mlx5_raw_create_qp(&raw, &rss_qp, driver),
				  IB_USER_VERBS_CMD_DESTROY_QP, &rss_qp.handle);
}

enum {
	CREATE_QP,
	CREATE_RSS_QP,
	CREATE_WQ,
	MODIFY_WQ,
	CREATE_TABLE
};

/* Only a context with DEVX is told the numbers of a QP's parts. */
#define NO_PARTS                                                \
	{ offsetof(struct mlx5_ib_create_qp_resp, ece_options), \
	  sizeof(qp.response) }

static const struct verb verbs[] = {
	[CREATE_QP] = {
		.call = create_qp,
		CORE_REQUEST(qp.core),
		.request = &qp.request,
		.request_size = sizeof(qp.request),
		.shortest_request = offsetof(struct mlx5_ib_create_qp, ece_options),
		.tail = TAIL_INVALID,
		.response_size = sizeof(qp.response),
		.zero = { NO_PARTS },
	},
	[CREATE_RSS_QP] = {
		.call = create_rss_qp,
		CORE_REQUEST(rss_qp.core),
		.request = &rss_request,
		.request_size = sizeof(rss_request),
		.shortest_request = sizeof(rss_request),
		.tail = TAIL_INVALID,
		.response_size = sizeof(qp.response),
		.shortest_response = end_of(struct mlx5_ib_create_qp_resp, bfreg_index),
		.needs_response = true,
		.zero = { NO_PARTS },
	},
	[CREATE_WQ] = {
		.call = create_wq,
		.request = &wq_request,
		.request_size = sizeof(wq_request),
		.shortest_request = end_of(typeof(wq_request), single_stride_log_num_of_bytes),
		.response_size = sizeof(struct mlx5_ib_create_wq_resp),
		.shortest_response = sizeof(struct mlx5_ib_create_wq_resp),
		.zero = { SPAN(struct mlx5_ib_create_wq_resp, reserved) },
	},
	[MODIFY_WQ] = {
		.call = modify_wq,
		.request = &modify_request,
		.request_size = sizeof(modify_request),
		.shortest_request = sizeof(modify_request),
	},
	[CREATE_TABLE] = {
		.call = create_table,
		.response_size = sizeof(struct mlx5_ib_create_rwq_ind_tbl_resp),
		.shortest_response = sizeof(struct mlx5_ib_create_rwq_ind_tbl_resp),
		.zero = { SPAN(struct mlx5_ib_create_rwq_ind_tbl_resp, reserved) },
	},
};

static void every_length(long index)
{
	set_up();
	assert_request_lengths(&verbs[index]);
	assert_unknown_tail(&verbs[index]);
	assert_response_lengths(&verbs[index]);
	assert_bad_addresses(&verbs[index]);
}

static const struct mistake mistakes[] = {
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, sq_buf_addr), 64, EFAULT },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, db_addr), 0, EFAULT },
	{ CREATE_RSS_QP, SPAN(struct mlx5_ib_create_qp_rss, flags),
	  MLX5_QP_FLAG_SCATTER_CQE, EINVAL },
	{ CREATE_RSS_QP, SPAN(struct mlx5_ib_create_qp_rss, rx_key_len), 129,
	  EINVAL },
	{ CREATE_RSS_QP, SPAN(struct mlx5_ib_create_qp_rss, reserved), 1,
	  EINVAL },
	{ CREATE_RSS_QP,
	  SPAN(struct mlx5_ib_create_qp_rss, rx_hash_fields_mask), 1ULL << 40,
	  EOPNOTSUPP },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, rq_wqe_count), 3, EINVAL },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, rq_wqe_count), 1U << 31,
	  EINVAL },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, rq_wqe_shift), 3, EINVAL },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, rq_wqe_shift), 32, EINVAL },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, user_index), 1 << 24,
	  EINVAL },
	{ CREATE_WQ, SPAN(struct mlx5_ib_create_wq, flags), 2, EINVAL },
};

static void wrong_values_are_refused(void)
{
	set_up();
	require_verbena("ignores some of these, and leaves others to firmware");
	assert_mistakes_are_refused(verbs, mistakes, ARRAY_SIZE(mistakes));
}

static void random_requests(void)
{
	set_up();
	assert_random_requests(verbs, ARRAY_SIZE(verbs));
}

const struct test tests[] = {
	TEST_WITH(every_length, "create_qp", CREATE_QP),
	TEST_WITH(every_length, "create_rss_qp", CREATE_RSS_QP),
	TEST_WITH(every_length, "create_wq", CREATE_WQ),
	TEST_WITH(every_length, "modify_wq", MODIFY_WQ),
	TEST_WITH(every_length, "create_table", CREATE_TABLE),
	TEST(wrong_values_are_refused),
	TEST(random_requests),
	{},
};
