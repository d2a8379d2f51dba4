// SPDX-License-Identifier: GPL-2.0
/*
 * Driver data of every length, in both directions, for each hns verb. The
 * expectations are the behaviour of the newest in-tree driver.
 */
#include <string.h>
#include <unistd.h>

#include "lib/driver_data.h"
#include "lib/hns.h"
#include "lib/hns_uverbs.h"

static struct hns_raw raw;
static struct hns_raw_cq cq;
static struct hns_raw_srq srq;
static struct hns_raw_qp qp;

static void set_up(void)
{
	raw = hns_raw_open();
	use_for_calls(&raw.file, raw.pd);
	cq = hns_raw_cq_defaults(&raw);
	srq = hns_raw_srq_defaults(&raw);
	qp = hns_raw_qp_defaults(&raw);
}

static int get_context(const struct uverbs_io *driver)
{
	struct uverbs file = hns_raw_open_file();
	int error = uverbs_get_context(&file, driver);

	assert_ok(close(file.fd));
	return error;
}

/* Before rdma-core 44, libhns sends nothing, which the in-tree driver refuses. */
static int context_outcome(size_t size)
{
	return size >= sizeof(hns_context_request) ||
			       (!size && driver_is_verbena()) ?
		       0 :
		       EINVAL;
}

static int create_ah(const struct uverbs_io *driver)
{
	uint32_t ah;
	int error = uverbs_create_ah(&raw.file, raw.pd, gid_index(),
				     device_gid(), &ah, driver);

	return destroy_if_created(&raw.file, error,
				  IB_USER_VERBS_CMD_DESTROY_AH, &ah);
}

static int create_cq(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  hns_raw_create_cq(&raw, &cq, driver),
				  IB_USER_VERBS_CMD_DESTROY_CQ, &cq.handle);
}

static int create_srq(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  hns_raw_create_srq(&raw, &srq, driver),
				  IB_USER_VERBS_CMD_DESTROY_SRQ, &srq.handle);
}

static int create_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file,
				  hns_raw_create_qp(&raw, &qp, driver),
				  IB_USER_VERBS_CMD_DESTROY_QP, &qp.handle);
}

static int modify_qp(const struct uverbs_io *driver)
{
	int error;

	assert_ok(hns_raw_create_qp(&raw, &qp, NULL));
	error = hns_raw_advance_qp(&raw, &qp, IBV_QPS_INIT, driver);
	destroy_if_created(&raw.file, 0, IB_USER_VERBS_CMD_DESTROY_QP,
			   &qp.handle);
	return error;
}

enum {
	GET_CONTEXT,
	QUERY_DEVICE,
	ALLOC_PD,
	CREATE_AH,
	REG_MR,
	CREATE_CQ,
	CREATE_SRQ,
	CREATE_QP,
	MODIFY_QP,
};

static const struct verb verbs[] = {
	[GET_CONTEXT] = {
		.call = get_context,
		.request = &hns_context_request,
		.request_size = sizeof(hns_context_request),
		.outcome_of_length = context_outcome,
		.response_size = sizeof(raw.context),
		.zero = {
			SPAN(struct hns_roce_ib_alloc_ucontext_resp, reserved),
			SPAN(struct hns_roce_ib_alloc_ucontext_resp, reserved0),
		},
	},
	[QUERY_DEVICE] = {
		.call = call_query_device,
		/* It has nothing to say, and clears whatever room there is. */
		.response_size = 8,
		.zero = { { 0, 8 } },
	},
	[ALLOC_PD] = {
		.call = call_alloc_pd,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct hns_roce_ib_alloc_pd_resp),
	},
	[CREATE_AH] = {
		.call = create_ah,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct hns_roce_ib_create_ah_resp),
	},
	[REG_MR] = {
		.call = call_reg_mr,
		.tail = TAIL_IGNORED,
	},
	[CREATE_CQ] = {
		.call = create_cq,
		CORE_REQUEST(cq.core),
		.request = &cq.request,
		.request_size = sizeof(cq.request),
		.shortest_request = end_of(struct hns_roce_ib_create_cq, db_addr),
		.response_size = sizeof(cq.response),
	},
	[CREATE_SRQ] = {
		.call = create_srq,
		CORE_REQUEST(srq.core),
		.request = &srq.request,
		.request_size = sizeof(srq.request),
		.shortest_request = end_of(struct hns_roce_ib_create_srq, que_addr),
		.response_size = sizeof(srq.response),
	},
	[CREATE_QP] = {
		.call = create_qp,
		CORE_REQUEST(qp.core),
		.request = &qp.request,
		.request_size = sizeof(qp.request),
		.shortest_request = end_of(struct hns_roce_ib_create_qp, reserved),
		.response_size = sizeof(qp.response),
	},
	[MODIFY_QP] = {
		.call = modify_qp,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct hns_roce_ib_modify_qp_resp),
		.zero = { SPAN(struct hns_roce_ib_modify_qp_resp, reserved) },
	},
};

static void every_length(long index)
{
	const struct verb *verb = &verbs[index];

	set_up();
	if (index == CREATE_AH)
		require_datagrams();
	assert_request_lengths(verb);
	assert_unknown_tail(verb);
	assert_response_lengths(verb);

	/* The in-tree driver drops a reference that the CQ does not have yet. */
	if (index != CREATE_CQ || driver_is_verbena())
		assert_bad_addresses(verb);
}

#define CQ(member)  SPAN(struct hns_roce_ib_create_cq, member)
#define SRQ(member) SPAN(struct hns_roce_ib_create_srq, member)
#define QP(member)  SPAN(struct hns_roce_ib_create_qp, member)

static void wrong_values_are_refused(void)
{
	const struct mistake mistakes[] = {
		{ CREATE_CQ, CQ(buf_addr), 0, pinning_errno(EFAULT) },
		{ CREATE_CQ, CQ(db_addr), 0, EFAULT },
		{ CREATE_CQ, CQ(cqe_size), 48, EINVAL },
		{ CREATE_SRQ, SRQ(buf_addr), 0, pinning_errno(EFAULT) },
		{ CREATE_SRQ, SRQ(que_addr), 0, pinning_errno(EFAULT) },
		{ CREATE_QP, QP(buf_addr), 0, pinning_errno(EFAULT) },
		{ CREATE_QP, QP(db_addr), 0, EFAULT },
		{ CREATE_QP, QP(sdb_addr), 0, EFAULT },
		{ CREATE_QP, QP(log_sq_bb_count), 24, EINVAL },
		{ CREATE_QP, QP(log_sq_bb_count), 255, EINVAL },
		{ CREATE_QP, QP(log_sq_stride), 5, EINVAL },
		{ CREATE_QP, QP(log_sq_stride), 7, EINVAL },
		{ CREATE_QP, QP(comp_mask), 2, EOPNOTSUPP },
	};

	set_up();
	assert_mistakes_are_refused(verbs, mistakes, ARRAY_SIZE(mistakes));
}

static void wrong_shapes_are_refused(void)
{
	struct hns_raw_qp good;

	set_up();
	good = qp;
	qp.core.max_recv_wr = 1 << 24;
	assert_errno(create_qp(NULL), EINVAL);
	qp = good;
	qp.core.max_recv_sge = 1000;
	assert_errno(create_qp(NULL), EINVAL);
	qp = good;
	qp.core.max_send_sge = 1000;
	assert_errno(create_qp(NULL), EINVAL);
	qp = good;
	qp.core.qp_type = IB_UVERBS_QPT_UC;
	assert_errno(create_qp(NULL), EOPNOTSUPP);
	qp = good;
	qp.request.comp_mask = HNS_ROCE_CREATE_QP_MASK_CONGEST_TYPE;
	qp.request.cong_type_flags = HNS_ROCE_CREATE_QP_FLAGS_DIP + 1;
	assert_errno(create_qp(NULL), EINVAL);

	srq.core.max_sge = 0;
	assert_errno(create_srq(NULL), EINVAL);
	srq.core.max_sge = 1;
	srq.core.max_wr = 1 << 24;
	assert_errno(create_srq(NULL), EINVAL);
	cq.core.flags = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	assert_errno(create_cq(NULL), EOPNOTSUPP);
	cq.core.flags = 0;
	cq.core.cqe = 1 << 30;
	assert_errno(create_cq(NULL), EINVAL);
}

static void hip08_has_no_datagrams(void)
{
	require_hip08();
	set_up();
	qp.core.qp_type = IB_UVERBS_QPT_UD;
	assert_errno(create_qp(NULL), EOPNOTSUPP);
	assert_errno(create_ah(NULL), EOPNOTSUPP);
}

/* Contexts hold page numbers, so the device would use the bytes before them. */
static void unaligned_queues_are_refused(void)
{
	set_up();
	require_verbena("rounds the address down");
	cq.request.buf_addr += 64;
	assert_errno(create_cq(NULL), EINVAL);
	srq.request.que_addr += 64;
	assert_errno(create_srq(NULL), EINVAL);
	qp.request.buf_addr += 64;
	assert_errno(create_qp(NULL), EINVAL);
}

static void random_requests(void)
{
	struct verb offered[ARRAY_SIZE(verbs)];

	drop_privileges();
	set_up();
	memcpy(offered, verbs, sizeof(verbs));
	if (!has_datagrams())
		offered[CREATE_AH].call = NULL;
	assert_random_requests(offered, ARRAY_SIZE(offered));
}

const struct test tests[] = {
	TEST_WITH(every_length, "get_context", GET_CONTEXT),
	TEST_WITH(every_length, "query_device", QUERY_DEVICE),
	TEST_WITH(every_length, "alloc_pd", ALLOC_PD),
	TEST_WITH(every_length, "create_ah", CREATE_AH),
	TEST_WITH(every_length, "reg_mr", REG_MR),
	TEST_WITH(every_length, "create_cq", CREATE_CQ),
	TEST_WITH(every_length, "create_srq", CREATE_SRQ),
	TEST_WITH(every_length, "create_qp", CREATE_QP),
	TEST_WITH(every_length, "modify_qp", MODIFY_QP),
	TEST(wrong_values_are_refused),
	TEST(wrong_shapes_are_refused),
	TEST(hip08_has_no_datagrams),
	TEST(unaligned_queues_are_refused),
	TEST(random_requests),
	{},
};
