// SPDX-License-Identifier: GPL-2.0
/*
 * Driver data of every length, in both directions, for each mlx5 verb. The
 * expectations are the behaviour of the newest in-tree driver.
 */
#include <string.h>
#include <unistd.h>

#include "lib/driver_data.h"
#include "lib/mlx5_host.h"
#include "lib/mlx5_uverbs.h"

static struct mlx5_raw raw;
static struct mlx5_raw_cq cq;
static struct mlx5_raw_qp qp;
static struct ib_uverbs_create_srq srq_core = { .max_wr = RAW_DEPTH - 1,
						.max_sge = 1 };
static struct mlx5_ib_create_srq srq_request;
static struct mlx5_ib_resize_cq resize_request;
static const struct mlx5_ib_alloc_mw mw_request;
static const struct mlx5_ib_modify_qp modify_request;

static void set_up(void)
{
	raw = mlx5_raw_open();
	use_for_calls(&raw.file, raw.pd);
	cq = mlx5_raw_cq_defaults();
	qp = mlx5_raw_qp_defaults(&raw);
	srq_core.pd_handle = raw.pd;
	srq_request.buf_addr = cq.request.buf_addr;
	srq_request.db_addr = cq.request.db_addr;
	resize_request.buf_addr = qp.request.buf_addr;
	resize_request.cqe_size = cq.request.cqe_size;
}

static int get_context(const struct uverbs_io *driver)
{
	struct uverbs file = mlx5_raw_open_file();
	int error = uverbs_get_context(&file, driver);

	assert_ok(close(file.fd));
	return error;
}

/* The request has had two versions. */
static int context_outcome(size_t size)
{
	return size == sizeof(struct mlx5_ib_alloc_ucontext_req) ||
			       size >= end_of(struct mlx5_ib_alloc_ucontext_req_v2,
					      comp_mask) ?
		       0 :
		       EINVAL;
}

static int create_ah(const struct uverbs_io *driver)
{
	uint32_t ah;

	return destroy_if_created(&raw.file,
				  uverbs_create_ah(&raw.file, raw.pd,
						   gid_index(), device_gid(),
						   &ah, driver),
				  IB_USER_VERBS_CMD_DESTROY_AH, &ah);
}

static int alloc_mw(const struct uverbs_io *driver)
{
	struct ib_uverbs_alloc_mw request = { .pd_handle = raw.pd,
					      .mw_type = IBV_MW_TYPE_1 };
	struct ib_uverbs_alloc_mw_resp response;

	return destroy_if_created(
		&raw.file,
		uverbs_command(&raw.file, IB_USER_VERBS_CMD_ALLOC_MW,
			       UVERBS_IO(&request, &response), driver),
		IB_USER_VERBS_CMD_DEALLOC_MW, &response.mw_handle);
}

static int mw_outcome(size_t size)
{
	return size && size < sizeof(mw_request) ? EINVAL : 0;
}

static int create_cq(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  mlx5_raw_create_cq(&raw, &cq, driver),
				  IB_USER_VERBS_CMD_DESTROY_CQ, &cq.handle);
}

static int resize_cq(const struct uverbs_io *driver)
{
	struct ib_uverbs_resize_cq request = { .cqe = RAW_DEPTH };
	struct ib_uverbs_resize_cq_resp response;
	int error;

	assert_ok(mlx5_raw_create_cq(&raw, &cq, NULL));
	request.cq_handle = cq.handle;
	error = uverbs_command(&raw.file, IB_USER_VERBS_CMD_RESIZE_CQ,
			       UVERBS_IO(&request, &response), driver);
	destroy_if_created(&raw.file, 0, IB_USER_VERBS_CMD_DESTROY_CQ,
			   &cq.handle);
	return error;
}

static int create_srq(const struct uverbs_io *driver)
{
	struct ib_uverbs_create_srq_resp response;

	return destroy_if_created(
		&raw.file,
		uverbs_command(&raw.file, IB_USER_VERBS_CMD_CREATE_SRQ,
			       UVERBS_IO(&srq_core, &response), driver),
		IB_USER_VERBS_CMD_DESTROY_SRQ, &response.srq_handle);
}

static int create_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  mlx5_raw_create_qp(&raw, &qp, driver),
				  IB_USER_VERBS_CMD_DESTROY_QP, &qp.handle);
}

static int modify_qp(const struct uverbs_io *driver)
{
	int error;

	assert_ok(mlx5_raw_create_qp(&raw, &qp, NULL));
	error = mlx5_raw_advance_qp(&raw, &qp, IBV_QPS_INIT, driver);
	destroy_if_created(&raw.file, 0, IB_USER_VERBS_CMD_DESTROY_QP,
			   &qp.handle);
	return error;
}

static int modify_outcome(size_t size)
{
	return size && size < sizeof(modify_request) ? EINVAL : 0;
}

enum {
	GET_CONTEXT,
	QUERY_DEVICE,
	ALLOC_PD,
	CREATE_AH,
	REG_MR,
	ALLOC_MW,
	CREATE_CQ,
	RESIZE_CQ,
	CREATE_SRQ,
	CREATE_QP,
	MODIFY_QP,
};

static const struct verb verbs[] = {
	[GET_CONTEXT] = {
		.call = get_context,
		.request = &legacy_context_request,
		.request_size = sizeof(legacy_context_request),
		.outcome_of_length = context_outcome,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(raw.context),
		.zero = {
			SPAN(struct mlx5_ib_alloc_ucontext_resp, flow_action_flags),
		},
	},
	[QUERY_DEVICE] = {
		.call = call_query_device,
		.response_size = sizeof(struct mlx5_ib_query_device_resp),
		.shortest_response = end_of(struct mlx5_ib_query_device_resp, response_length),
		.zero = {
			SPAN(struct mlx5_ib_query_device_resp, comp_mask),
			SPAN(struct mlx5_ib_query_device_resp, rss_caps.reserved),
			SPAN(struct mlx5_ib_query_device_resp, reserved),
		},
	},
	[ALLOC_PD] = {
		.call = call_alloc_pd,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct mlx5_ib_alloc_pd_resp),
	},
	[CREATE_AH] = {
		.call = create_ah,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct mlx5_ib_create_ah_resp),
		.shortest_response = end_of(struct mlx5_ib_create_ah_resp, dmac),
		.needs_response = true,
		.zero = { SPAN(struct mlx5_ib_create_ah_resp, reserved) },
	},
	[REG_MR] = {
		.call = call_reg_mr,
		.tail = TAIL_IGNORED,
	},
	[ALLOC_MW] = {
		.call = alloc_mw,
		.request = &mw_request,
		.request_size = sizeof(mw_request),
		.outcome_of_length = mw_outcome,
		/* A mask and a length, which no header describes. */
		.response_size = 8,
		.zero = { { 0, 4 } },
	},
	[CREATE_CQ] = {
		.call = create_cq,
		CORE_REQUEST(cq.core),
		.request = &cq.request,
		.request_size = sizeof(cq.request),
		.shortest_request = end_of(struct mlx5_ib_create_cq, cqe_comp_res_format),
		.response_size = sizeof(cq.response),
		.zero = { SPAN(struct mlx5_ib_create_cq_resp, reserved) },
	},
	[RESIZE_CQ] = {
		.call = resize_cq,
		.request = &resize_request,
		.request_size = sizeof(resize_request),
		.shortest_request = sizeof(resize_request),
	},
	[CREATE_SRQ] = {
		.call = create_srq,
		CORE_REQUEST(srq_core),
		.request = &srq_request,
		.request_size = sizeof(srq_request),
		.shortest_request = end_of(struct mlx5_ib_create_srq, flags),
		.response_size = sizeof(struct mlx5_ib_create_srq_resp),
		.zero = { SPAN(struct mlx5_ib_create_srq_resp, reserved) },
	},
	[CREATE_QP] = {
		.call = create_qp,
		CORE_REQUEST(qp.core),
		.request = &qp.request,
		.request_size = sizeof(qp.request),
		.shortest_request = offsetof(struct mlx5_ib_create_qp, ece_options),
		.tail = TAIL_INVALID,
		.response_size = sizeof(qp.response),
		.zero = {
			/* All of this is about raw packet QPs. */
			{ offsetof(struct mlx5_ib_create_qp_resp, comp_mask), sizeof(qp.response) },
		},
	},
	[MODIFY_QP] = {
		.call = modify_qp,
		.request = &modify_request,
		.request_size = sizeof(modify_request),
		.outcome_of_length = modify_outcome,
		.response_size = sizeof(struct mlx5_ib_modify_qp_resp),
		.responds_whole = true,
		.zero = {
			SPAN(struct mlx5_ib_modify_qp_resp, dctn),
			SPAN(struct mlx5_ib_modify_qp_resp, reserved),
		},
	},
};

static void every_length(long index)
{
	struct verb verb = verbs[index];

	set_up();

	/* InfiniBand has no MAC address to return. */
	if (index == CREATE_AH && !netdev_name())
		verb = (struct verb){ .call = create_ah, .tail = TAIL_IGNORED };
	if (index == MODIFY_QP &&
	    !(raw.context.comp_mask & MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE))
		verb.response_size = 0;

	assert_request_lengths(&verb);
	assert_unknown_tail(&verb);
	assert_response_lengths(&verb);
	assert_bad_addresses(&verb);
}

static const struct mistake mistakes[] = {
	{ GET_CONTEXT,
	  SPAN(struct mlx5_ib_alloc_ucontext_req_v2, total_num_bfregs), 0,
	  EINVAL },
	{ GET_CONTEXT,
	  SPAN(struct mlx5_ib_alloc_ucontext_req_v2, total_num_bfregs), 513,
	  ENOMEM },
	{ GET_CONTEXT,
	  SPAN(struct mlx5_ib_alloc_ucontext_req_v2, total_num_bfregs),
	  1U << 31, ENOMEM },
	{ GET_CONTEXT,
	  SPAN(struct mlx5_ib_alloc_ucontext_req_v2, num_low_latency_bfregs), 4,
	  EINVAL },
	{ GET_CONTEXT, SPAN(struct mlx5_ib_alloc_ucontext_req_v2, flags), 2,
	  EOPNOTSUPP },
	{ GET_CONTEXT, SPAN(struct mlx5_ib_alloc_ucontext_req_v2, comp_mask), 1,
	  EOPNOTSUPP },
	{ GET_CONTEXT, SPAN(struct mlx5_ib_alloc_ucontext_req_v2, reserved0), 1,
	  EOPNOTSUPP },
	{ GET_CONTEXT, SPAN(struct mlx5_ib_alloc_ucontext_req_v2, reserved2), 1,
	  EOPNOTSUPP },
	{ ALLOC_MW, SPAN(struct mlx5_ib_alloc_mw, comp_mask), 1, EOPNOTSUPP },
	{ ALLOC_MW, SPAN(struct mlx5_ib_alloc_mw, reserved1), 1, EOPNOTSUPP },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, buf_addr), 0, EFAULT },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, db_addr), 0, EFAULT },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, cqe_size), 32, EINVAL },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, flags), 1 << 15, EINVAL },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, flags),
	  MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD, EOPNOTSUPP },
	{ CREATE_CQ, SPAN(struct mlx5_ib_create_cq, reserved1), 1, EINVAL },
	{ RESIZE_CQ, SPAN(struct mlx5_ib_resize_cq, buf_addr), 0, EFAULT },
	{ RESIZE_CQ, SPAN(struct mlx5_ib_resize_cq, cqe_size), 0, EINVAL },
	{ RESIZE_CQ, SPAN(struct mlx5_ib_resize_cq, reserved0), 1, EINVAL },
	{ CREATE_SRQ, SPAN(struct mlx5_ib_create_srq, buf_addr), 0, EFAULT },
	{ CREATE_SRQ, SPAN(struct mlx5_ib_create_srq, db_addr), 0, EFAULT },
	{ CREATE_SRQ, SPAN(struct mlx5_ib_create_srq, reserved1), 1, EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, buf_addr), 64, EFAULT },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, db_addr), 0, EFAULT },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, sq_wqe_count), 3, EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, sq_wqe_count), 1 << 30,
	  EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, flags), 1U << 31, EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, flags),
	  MLX5_QP_FLAG_BFREG_INDEX, EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, uidx), 1 << 24, EINVAL },
	{ CREATE_QP, SPAN(struct mlx5_ib_create_qp, reserved), 1, EINVAL },
	{ MODIFY_QP, SPAN(struct mlx5_ib_modify_qp, comp_mask), 2, EOPNOTSUPP },
	{ MODIFY_QP, SPAN(struct mlx5_ib_modify_qp, burst_info.reserved), 1,
	  EOPNOTSUPP },
};

static void wrong_values_are_refused(void)
{
	set_up();
	assert_mistakes_are_refused(verbs, mistakes, ARRAY_SIZE(mistakes));
}

/* From a page's start, each of these buffers would span one page fewer. */
static void misaligned_cqs_leave_no_charge(void)
{
	size_t page = getpagesize();
	uint64_t start = (uintptr_t)memory_alloc(2 * page) + page - 64;
	long pinned;

	require_verbena("is not held to this");
	set_up();
	pinned = pinned_pages();

	resize_request.buf_addr = start;
	assert_errno(resize_cq(&(struct uverbs_io){ &resize_request,
						    sizeof(resize_request),
						    NULL, 0 }),
		     EINVAL);
	cq.request.buf_addr = start;
	assert_errno(create_cq(NULL), EINVAL);
	assert_eq(pinned_pages(), pinned);
}

static void random_requests(void)
{
	drop_privileges();
	set_up();
	assert_random_requests(verbs, ARRAY_SIZE(verbs));
}

const struct test tests[] = {
	TEST_WITH(every_length, "get_context", GET_CONTEXT),
	TEST_WITH(every_length, "query_device", QUERY_DEVICE),
	TEST_WITH(every_length, "alloc_pd", ALLOC_PD),
	TEST_WITH(every_length, "create_ah", CREATE_AH),
	TEST_WITH(every_length, "reg_mr", REG_MR),
	TEST_WITH(every_length, "alloc_mw", ALLOC_MW),
	TEST_WITH(every_length, "create_cq", CREATE_CQ),
	TEST_WITH(every_length, "resize_cq", RESIZE_CQ),
	TEST_WITH(every_length, "create_srq", CREATE_SRQ),
	TEST_WITH(every_length, "create_qp", CREATE_QP),
	TEST_WITH(every_length, "modify_qp", MODIFY_QP),
	TEST(wrong_values_are_refused),
	TEST(misaligned_cqs_leave_no_charge),
	TEST(random_requests),
	{},
};
