// SPDX-License-Identifier: GPL-2.0
/*
 * Driver data of every length, in both directions, for each EFA verb. The
 * expectations are the behaviour of the newest in-tree driver.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/efa.h"
#include "lib/efa_uverbs.h"

#define TAIL_SIZE 24
#define ROOM	  128

#define end_of(type, member) \
	(offsetof(type, member) + sizeof(((type *)0)->member))

struct span {
	size_t start, end;
};

#define SPAN(type, member) { offsetof(type, member), end_of(type, member) }

struct verb {
	/* Run the verb with @driver, and destroy whatever it created. */
	int (*call)(const struct uverbs_io *driver);
	const void *request;
	size_t request_size;
	size_t shortest_request;
	bool ignores_tail;
	size_t response_size;
	/* The parts of the response that mean nothing yet. */
	struct span zero[3];
};

static const struct efa_ibv_alloc_ucontext_cmd context_request = {
	.supported_caps = EFA_CONTEXT_CAPS,
};

static struct raw_context raw;
static struct raw_cq cq;
static struct raw_qp qp;

static void set_up(void)
{
	raw = raw_open();
	cq = raw_cq_defaults(&raw);
	qp = raw_srd_defaults(&raw);
}

static int destroy_if_created(int error, uint32_t command,
			      const uint32_t *handle)
{
	if (!error)
		raw_destroy(&raw, command, *handle);
	return error;
}

static int get_context(const struct uverbs_io *driver)
{
	struct uverbs file = raw_open_file();
	int error = uverbs_get_context(&file, driver);

	assert_ok(close(file.fd));
	return error;
}

static int query_device(const struct uverbs_io *driver)
{
	struct ib_uverbs_query_device_resp limits;

	return raw_query_device(&raw, &limits, driver);
}

static int alloc_pd(const struct uverbs_io *driver)
{
	uint32_t handle;

	return destroy_if_created(raw_alloc_pd(&raw, &handle, driver),
				  IB_USER_VERBS_CMD_DEALLOC_PD, &handle);
}

static int create_ah(const struct uverbs_io *driver)
{
	uint32_t handle;

	return destroy_if_created(raw_create_ah(&raw, &handle, driver),
				  IB_USER_VERBS_CMD_DESTROY_AH, &handle);
}

static int reg_mr(const struct uverbs_io *driver)
{
	uint32_t handle;

	return destroy_if_created(raw_reg_mr(&raw, &handle, driver),
				  IB_USER_VERBS_CMD_DEREG_MR, &handle);
}

static int create_cq(const struct uverbs_io *driver)
{
	return destroy_if_created(raw_create_cq(&raw, &cq, driver),
				  IB_USER_VERBS_CMD_DESTROY_CQ, &cq.handle);
}

static int create_qp(const struct uverbs_io *driver)
{
	return destroy_if_created(raw_create_qp(&raw, &qp, driver),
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
		.ignores_tail = true,
		.response_size = sizeof(struct efa_ibv_alloc_ucontext_resp),
		.zero = {
			SPAN(struct efa_ibv_alloc_ucontext_resp, comp_mask),
			SPAN(struct efa_ibv_alloc_ucontext_resp, reserved_b0),
		},
	},
	[QUERY_DEVICE] = {
		.call = query_device,
		.response_size = sizeof(struct efa_ibv_ex_query_device_resp),
		.zero = {
			SPAN(struct efa_ibv_ex_query_device_resp, comp_mask),
		},
	},
	[ALLOC_PD] = {
		.call = alloc_pd,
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
		.call = reg_mr,
	},
	[CREATE_CQ] = {
		.call = create_cq,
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

/* Memory that ends @size bytes before an inaccessible page. */
static uint8_t *before_a_hole(size_t size)
{
	size_t page = getpagesize();
	uint8_t *memory = memory_alloc(2 * page);

	assert_ok(mprotect(memory + page, page, PROT_NONE));
	return memory + page - size;
}

/* The first @size bytes of the valid request and a zero tail, and no more. */
static uint8_t *request_of_size(const struct verb *verb, size_t size)
{
	uint8_t *request = memset(before_a_hole(size), 0, size);

	if (verb->request)
		memcpy(request, verb->request,
		       size < verb->request_size ? size : verb->request_size);
	return request;
}

static int call_with_request(const struct verb *verb, const void *request,
			     size_t size)
{
	return verb->call(
		&(struct uverbs_io){ .in = request, .in_size = size });
}

static int call_with_response(const struct verb *verb, void *response,
			      size_t size)
{
	return verb->call(&(struct uverbs_io){
		verb->request, verb->request_size, response, size });
}

static int outcome_of_length(const struct verb *verb, size_t size)
{
	bool has_rules = raw.context.max_tx_batch || raw.context.min_sq_wr;

	/* An empty request says that the library honours none of them. */
	if (verb->call == get_context)
		return !size && has_rules ? EOPNOTSUPP : 0;
	return size < verb->shortest_request ? EINVAL : 0;
}

static void request_lengths(long index)
{
	const struct verb *verb = &verbs[index];

	set_up();
	for (size_t size = 0; size <= verb->request_size + TAIL_SIZE;
	     size += size <= verb->request_size ? 1 : TAIL_SIZE - 1) {
		test_step("%zu bytes", size);
		assert_errno(call_with_request(
				     verb, request_of_size(verb, size), size),
			     outcome_of_length(verb, size));
	}
}

static void unknown_tail(long index)
{
	/* Up to 8 bytes reach the kernel inline, and more by address. */
	static const size_t tails[] = { 1, 8, TAIL_SIZE, 4000 };
	const struct verb *verb = &verbs[index];
	int expected = verb->ignores_tail ? 0 : EOPNOTSUPP;

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(tails); i++) {
		size_t size = verb->request_size + tails[i];
		uint8_t *first = request_of_size(verb, size);
		uint8_t *last = request_of_size(verb, size);

		test_step("a tail of %zu bytes", tails[i]);
		first[verb->request_size] = 1;
		last[size - 1] = 0x80;
		assert_errno(call_with_request(verb, first, size), expected);
		assert_errno(call_with_request(verb, last, size), expected);
	}
}

static void assert_zero_where_unused(const struct verb *verb,
				     const uint8_t *response, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool unused = i >= verb->response_size;

		for (size_t s = 0; s < ARRAY_SIZE(verb->zero); s++)
			unused |= i >= verb->zero[s].start &&
				  i < verb->zero[s].end;
		test_step("byte %zu of %zu", i, size);
		if (unused)
			assert_eq(response[i], 0);
	}
}

static void assert_responds(const struct verb *verb, size_t size)
{
	static const uint8_t poisons[] = { POISON, (uint8_t)~POISON };
	uint8_t responses[ARRAY_SIZE(poisons)][ROOM];

	for (size_t i = 0; i < ARRAY_SIZE(poisons); i++) {
		test_step("room for %zu bytes", size);
		memset(responses[i], poisons[i], ROOM);
		assert_ok(call_with_response(verb, responses[i], size));
		assert_filled(responses[i] + size, ROOM - size, poisons[i]);
		assert_zero_where_unused(verb, responses[i], size);
	}

	/* A byte that kept both poisons was never written. */
	for (size_t i = 0; i < size; i++) {
		test_step("byte %zu of %zu", i, size);
		assert_true(responses[0][i] != poisons[0] ||
			    responses[1][i] != poisons[1]);
	}
}

static void response_lengths(long index)
{
	const struct verb *verb = &verbs[index];
	size_t exact = verb->response_size;
	size_t sizes[] = { 0,	  1,	     exact / 2,	       exact - 1,
			   exact, exact + 1, exact + TAIL_SIZE };

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_responds(verb, sizes[i]);
}

static void no_response(long index)
{
	uint8_t *response = memory_alloc(ROOM);

	set_up();
	assert_ok(call_with_response(&verbs[index], response, TAIL_SIZE));
	assert_filled(response, ROOM, POISON);
}

static void bad_addresses(long index)
{
	const struct verb *verb = &verbs[index];
	uint8_t *hole = before_a_hole(0);
	uint64_t commands;

	set_up();
	commands = firmware_commands();
	assert_errno(call_with_request(verb, hole, TAIL_SIZE), EFAULT);
	if (verb->response_size)
		assert_errno(call_with_response(verb, hole - 1,
						verb->response_size),
			     EFAULT);

	/* Whatever firmware was asked to create, it was asked to destroy. */
	assert_eq((firmware_commands() - commands) % 2, 0);
	assert_ok(call_with_response(verb, NULL, 0));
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
	assert_ok(raw_reg_mr(&raw, &mr, NULL));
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
	TEST_WITH(no_response, "reg_mr", REG_MR),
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
	TEST_WITH(no_response, "modify_qp", MODIFY_QP),
	TEST_WITH(bad_addresses, "modify_qp", MODIFY_QP),
	TEST(destroy_verbs_ignore_driver_data),
	{},
};
