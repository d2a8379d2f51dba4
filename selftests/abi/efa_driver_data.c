// SPDX-License-Identifier: GPL-2.0
/*
 * Driver data of every length, in both directions, for each EFA verb. The
 * expectations are the behaviour of the newest in-tree driver.
 */
#include <unistd.h>

#include "lib/driver_data.h"
#include "lib/efa.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

static const struct efa_ibv_alloc_ucontext_cmd context_request = {
	.supported_caps = EFA_CONTEXT_CAPS,
};

static struct raw_context raw;
static struct raw_cq cq;
static struct raw_qp qp;

static void set_up(void)
{
	raw = raw_open();
	use_for_calls(&raw.file, raw.pd);
	cq = raw_cq_defaults(&raw);
	qp = raw_srd_defaults(&raw);
}

static int get_context(const struct uverbs_io *driver)
{
	struct uverbs file = raw_open_file();
	int error = uverbs_get_context(&file, driver);

	assert_ok(close(file.fd));
	return error;
}

/* An empty request says that the library honours none of the rules. */
static int context_outcome(size_t size)
{
	bool has_rules = raw.context.max_tx_batch || raw.context.min_sq_wr;

	return !size && has_rules ? EOPNOTSUPP : 0;
}

static int create_ah(const struct uverbs_io *driver)
{
	uint32_t handle;

	return destroy_if_created(&raw.file,
				  raw_create_ah(&raw, &handle, driver),
				  IB_USER_VERBS_CMD_DESTROY_AH, &handle);
}

static int create_cq(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file, raw_create_cq(&raw, &cq, driver),
				  IB_USER_VERBS_CMD_DESTROY_CQ, &cq.handle);
}

static int create_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(&raw.file, raw_create_qp(&raw, &qp, driver),
				  IB_USER_VERBS_CMD_DESTROY_QP, &qp.handle);
}

static int modify_qp(const struct uverbs_io *driver)
{
	struct ib_uverbs_modify_qp to_init = {
		.attr_mask = qp_required_mask(IBV_QPS_RESET, IBV_QPS_INIT),
		.qp_state = IBV_QPS_INIT,
		.port_num = NIC_PORT,
	};
	int error;

	assert_ok(raw_create_qp(&raw, &qp, NULL));
	to_init.qp_handle = qp.handle;
	error = uverbs_command(&raw.file, IB_USER_VERBS_CMD_MODIFY_QP,
			       UVERBS_IN(&to_init), driver);
	raw_destroy(&raw, IB_USER_VERBS_CMD_DESTROY_QP, qp.handle);
	return error;
}

enum {
	GET_CONTEXT,
	QUERY_DEVICE,
	ALLOC_PD,
	CREATE_AH,
	REG_MR,
	CREATE_CQ,
	CREATE_QP,
	MODIFY_QP,
};

static const struct verb verbs[] = {
	[GET_CONTEXT] = {
		.call = get_context,
		.request = &context_request,
		.request_size = sizeof(context_request),
		.outcome_of_length = context_outcome,
		.tail = TAIL_IGNORED,
		.response_size = sizeof(struct efa_ibv_alloc_ucontext_resp),
		.zero = {
			SPAN(struct efa_ibv_alloc_ucontext_resp, comp_mask),
			SPAN(struct efa_ibv_alloc_ucontext_resp, reserved_b0),
		},
	},
	[QUERY_DEVICE] = {
		.call = call_query_device,
		.response_size = sizeof(struct efa_ibv_ex_query_device_resp),
		.zero = {
			SPAN(struct efa_ibv_ex_query_device_resp, comp_mask),
		},
	},
	[ALLOC_PD] = {
		.call = call_alloc_pd,
		.response_size = sizeof(struct efa_ibv_alloc_pd_resp),
		.zero = {
			SPAN(struct efa_ibv_alloc_pd_resp, comp_mask),
			SPAN(struct efa_ibv_alloc_pd_resp, reserved_30),
		},
	},
	[CREATE_AH] = {
		.call = create_ah,
		.response_size = sizeof(struct efa_ibv_create_ah_resp),
		.zero = {
			SPAN(struct efa_ibv_create_ah_resp, comp_mask),
			SPAN(struct efa_ibv_create_ah_resp, reserved_30),
		},
	},
	[REG_MR] = {
		.call = call_reg_mr,
	},
	[CREATE_CQ] = {
		.call = create_cq,
		CORE_REQUEST(cq.core),
		.request = &cq.request,
		.request_size = sizeof(cq.request),
		.shortest_request = end_of(struct efa_ibv_create_cq, num_sub_cqs),
		.response_size = sizeof(cq.response),
		.zero = {
			/* Only the lowest byte of comp_mask holds a flag. */
			{ 1, end_of(struct efa_ibv_create_cq_resp, comp_mask) },
			SPAN(struct efa_ibv_create_cq_resp, reserved_20),
			SPAN(struct efa_ibv_create_cq_resp, reserved_d0),
		},
	},
	[CREATE_QP] = {
		.call = create_qp,
		CORE_REQUEST(qp.core),
		.request = &qp.request,
		.request_size = sizeof(qp.request),
		.shortest_request = end_of(struct efa_ibv_create_qp, driver_qp_type),
		.response_size = sizeof(qp.response),
		.zero = {
			SPAN(struct efa_ibv_create_qp_resp, comp_mask),
			SPAN(struct efa_ibv_create_qp_resp, reserved_1e0),
		},
	},
	[MODIFY_QP] = {
		.call = modify_qp,
	},
};

static void request_lengths(long index)
{
	set_up();
	assert_request_lengths(&verbs[index]);
}

static void unknown_tail(long index)
{
	set_up();
	assert_unknown_tail(&verbs[index]);
}

static void response_lengths(long index)
{
	set_up();
	assert_response_lengths(&verbs[index]);
}

static void bad_addresses(long index)
{
	uint64_t commands;

	set_up();
	commands = firmware_commands();
	assert_bad_addresses(&verbs[index]);

	/* Whatever firmware was asked to create, it was asked to destroy. */
	assert_eq((firmware_commands() - commands) % 2, 0);
	assert_ok(call_with_response(&verbs[index], NULL, 0));
}

static void destroy_verbs_ignore_driver_data(void)
{
	uint8_t *data = memory_alloc(ROOM);
	const struct uverbs_io *junk =
		&(struct uverbs_io){ data, TAIL_SIZE, data, TAIL_SIZE };
	const struct uverbs *file = &raw.file;
	uint32_t ah, mr;

	set_up();
	assert_ok(raw_create_ah(&raw, &ah, NULL));
	assert_ok(uverbs_reg_mr(&raw.file, raw.pd, &mr, NULL));
	assert_ok(raw_create_qp(&raw, &qp, NULL));

	assert_ok(uverbs_destroy(file, IB_USER_VERBS_CMD_DESTROY_AH, ah, junk));
	assert_ok(uverbs_destroy(file, IB_USER_VERBS_CMD_DEREG_MR, mr, junk));
	assert_ok(uverbs_destroy(file, IB_USER_VERBS_CMD_DESTROY_QP, qp.handle,
				 junk));
	assert_ok(uverbs_destroy(file, IB_USER_VERBS_CMD_DESTROY_CQ, raw.cq,
				 junk));
	assert_ok(uverbs_destroy(file, IB_USER_VERBS_CMD_DEALLOC_PD, raw.pd,
				 junk));
	assert_filled(data, ROOM, POISON);
}

static void random_requests(void)
{
	drop_privileges();
	set_up();
	assert_random_requests(verbs, ARRAY_SIZE(verbs));
}

const struct test tests[] = {
	TEST_WITH(request_lengths, "get_context", GET_CONTEXT),
	TEST_WITH(unknown_tail, "get_context", GET_CONTEXT),
	TEST_WITH(response_lengths, "get_context", GET_CONTEXT),
	TEST_WITH(bad_addresses, "get_context", GET_CONTEXT),
	TEST_WITH(request_lengths, "query_device", QUERY_DEVICE),
	TEST_WITH(unknown_tail, "query_device", QUERY_DEVICE),
	TEST_WITH(response_lengths, "query_device", QUERY_DEVICE),
	TEST_WITH(bad_addresses, "query_device", QUERY_DEVICE),
	TEST_WITH(request_lengths, "alloc_pd", ALLOC_PD),
	TEST_WITH(unknown_tail, "alloc_pd", ALLOC_PD),
	TEST_WITH(response_lengths, "alloc_pd", ALLOC_PD),
	TEST_WITH(bad_addresses, "alloc_pd", ALLOC_PD),
	TEST_WITH(request_lengths, "create_ah", CREATE_AH),
	TEST_WITH(unknown_tail, "create_ah", CREATE_AH),
	TEST_WITH(response_lengths, "create_ah", CREATE_AH),
	TEST_WITH(bad_addresses, "create_ah", CREATE_AH),
	TEST_WITH(request_lengths, "reg_mr", REG_MR),
	TEST_WITH(unknown_tail, "reg_mr", REG_MR),
	TEST_WITH(response_lengths, "reg_mr", REG_MR),
	TEST_WITH(bad_addresses, "reg_mr", REG_MR),
	TEST_WITH(request_lengths, "create_cq", CREATE_CQ),
	TEST_WITH(unknown_tail, "create_cq", CREATE_CQ),
	TEST_WITH(response_lengths, "create_cq", CREATE_CQ),
	TEST_WITH(bad_addresses, "create_cq", CREATE_CQ),
	TEST_WITH(request_lengths, "create_qp", CREATE_QP),
	TEST_WITH(unknown_tail, "create_qp", CREATE_QP),
	TEST_WITH(response_lengths, "create_qp", CREATE_QP),
	TEST_WITH(bad_addresses, "create_qp", CREATE_QP),
	TEST_WITH(request_lengths, "modify_qp", MODIFY_QP),
	TEST_WITH(unknown_tail, "modify_qp", MODIFY_QP),
	TEST_WITH(response_lengths, "modify_qp", MODIFY_QP),
	TEST_WITH(bad_addresses, "modify_qp", MODIFY_QP),
	TEST(destroy_verbs_ignore_driver_data),
	TEST(random_requests),
	{},
};
