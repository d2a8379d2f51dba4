// SPDX-License-Identifier: GPL-2.0
/*
 * Valid requests to change an object, with a few fields spoilt at random, from
 * a process without privileges. There are TEST_ROUNDS of each.
 */
#include <string.h>

#include "lib/connection.h"
#include "lib/driver_data.h"
#include "lib/host.h"
#include "lib/random.h"

#define REGION_SIZE (16 * 4096)

static struct nic nic;
static struct uverbs file;
static unsigned long rounds, accepted, refused;

static void set_up(void)
{
	require_disruption();
	drop_privileges();
	nic = nic_open();
	file = uverbs_of(nic.context);
	rounds = test_setting("TEST_ROUNDS", 200);
	random_start(0);
}

static void spoil(void *request, size_t size)
{
	for (int fields = random_below(3); fields; fields--)
		random_spoil(request, size);
}

static int judge(int error)
{
	if (!is_refusal(error))
		assert_ok(error);
	accepted += !error;
	refused += !!error;
	return error;
}

static void conclude(void)
{
	assert_ne(accepted, 0);
	assert_ne(refused, 0);
	assert_device_works();
}

/* Another address would have to be looked for on the network. */
static void keep_own_address(void *gid)
{
	memcpy(gid, &nic.gid, sizeof(nic.gid));
}

static struct ib_uverbs_modify_qp transition(const struct ibv_qp *qp,
					     enum ibv_qp_state from)
{
	const struct ibv_qp before = { .qp_type = qp->qp_type, .state = from };
	const struct ib_uverbs_qp_dest path = {
		.dlid = nic.port.lid,
		.sgid_index = nic.gid_index,
		.hop_limit = 1,
		.is_global = 1,
		.port_num = NIC_PORT,
	};
	enum ibv_qp_state to = from < IBV_QPS_RTS ? from + 1 : IBV_QPS_RESET;

	if (random_one_in(4))
		to = random_below(IBV_QPS_ERR + 1);
	return (struct ib_uverbs_modify_qp){
		.dest = path,
		.alt_dest = path,
		.attr_mask = qp->qp_type == IBV_QPT_UD ?
				     qp_required_mask(from, to) :
				     connection_mask(&before, to),
		.dest_qp_num = qp->qp_num,
		.qp_state = to,
		.cur_qp_state = from,
		.path_mtu = IBV_MTU_1024,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.port_num = NIC_PORT,
		.alt_port_num = NIC_PORT,
	};
}

static void changing_a_qp(long type)
{
	struct ibv_qp *qp;

	if (type != IBV_QPT_UD && is_efa())
		test_skip("the device lacks RC");
	set_up();
	qp = type == IBV_QPT_UD ? ud_create(&nic) :
				  connection_create(&nic, type);

	for (unsigned long round = 0; round < rounds; round++) {
		enum ibv_qp_state from = qp_state(qp), expected = from;
		struct ib_uverbs_modify_qp request = transition(qp, from);

		spoil(&request, sizeof(request));
		if (random_one_in(4))
			request.attr_mask ^= 1 << random_below(21);
		request.qp_handle = qp->handle;
		keep_own_address(request.dest.dgid);
		keep_own_address(request.alt_dest.dgid);

		test_step("round %lu: from %d to %u with %#x", round, from,
			  request.qp_state, request.attr_mask);
		if (!judge(uverbs_command(&file, IB_USER_VERBS_CMD_MODIFY_QP,
					  UVERBS_IN(&request), NULL)) &&
		    request.attr_mask & IBV_QP_STATE)
			expected = request.qp_state;
		assert_eq(qp_state(qp), expected);
	}
	assert_ok(ibv_destroy_qp(qp));
	conclude();
}

static void creating_an_ah(void)
{
	require_datagrams();
	set_up();
	for (unsigned long round = 0; round < rounds; round++) {
		struct ibv_ah_attr address = nic_address(&nic);
		struct ib_uverbs_create_ah_resp response;
		struct ib_uverbs_create_ah request = {
			.pd_handle = nic.pd->handle,
			.attr.grh.sgid_index = address.grh.sgid_index,
			.attr.dlid = address.dlid,
			.attr.is_global = 1,
			.attr.port_num = NIC_PORT,
		};
		uint8_t room[64];

		test_step("round %lu", round);
		spoil(&request.attr, sizeof(request.attr));
		keep_own_address(request.attr.grh.dgid);
		if (!judge(uverbs_command(&file, IB_USER_VERBS_CMD_CREATE_AH,
					  UVERBS_IO(&request, &response),
					  UVERBS_OUT(&room))))
			assert_ok(uverbs_destroy(&file,
						 IB_USER_VERBS_CMD_DESTROY_AH,
						 response.ah_handle, NULL));
	}
	assert_ok(ibv_dealloc_pd(nic.pd));
	conclude();
}

/* Whatever was refused on the way, deregistering gives every page back. */
static void registering_memory(void)
{
	uintptr_t memory = zeroed_memory(REGION_SIZE);

	set_up();
	for (unsigned long round = 0; round < rounds; round++) {
		struct ib_uverbs_rereg_mr_resp changed;
		struct ib_uverbs_reg_mr_resp created;
		struct ib_uverbs_reg_mr request = {
			.start = memory,
			.length = 1 + random_below(REGION_SIZE),
			.hca_va = memory,
			.pd_handle = nic.pd->handle,
			.access_flags = random_below(2),
		};
		struct ib_uverbs_rereg_mr change = {
			.flags = 1 + random_below(7),
			.start = memory,
			.length = 1 + random_below(REGION_SIZE),
			.hca_va = memory,
			.pd_handle = nic.pd->handle,
			.access_flags = random_below(8),
		};

		test_step("round %lu", round);
		spoil(&request, sizeof(request));
		spoil(&change, sizeof(change));
		if (!judge(uverbs_command(&file, IB_USER_VERBS_CMD_REG_MR,
					  UVERBS_IO(&request, &created),
					  NULL))) {
			change.mr_handle = created.mr_handle;
			judge(uverbs_command(&file, IB_USER_VERBS_CMD_REREG_MR,
					     UVERBS_IO(&change, &changed),
					     NULL));
			assert_ok(uverbs_destroy(&file,
						 IB_USER_VERBS_CMD_DEREG_MR,
						 created.mr_handle, NULL));
		}
		assert_eq(pinned_pages(), 0);
	}
	assert_ok(ibv_dealloc_pd(nic.pd));
	conclude();
}

static void changing_queues(void)
{
	struct ibv_srq *srq;
	struct ibv_cq *cq;

	if (is_efa())
		test_skip("the device's queues cannot be changed");
	set_up();
	srq = srq_create(&nic);
	cq = nic_create_cq(&nic, QUEUE_DEPTH);

	for (unsigned long round = 0; round < rounds; round++) {
		struct ib_uverbs_modify_srq limit = { .attr_mask =
							      IBV_SRQ_LIMIT };
		struct ib_uverbs_ex_modify_cq moderation = {
			.attr_mask = IBV_CQ_ATTR_MODERATE,
			.attr = { 1, 1 },
		};

		test_step("round %lu", round);
		spoil(&limit, sizeof(limit));
		spoil(&moderation, sizeof(moderation));
		limit.srq_handle = srq->handle;
		moderation.cq_handle = cq->handle;
		judge(uverbs_command(&file, IB_USER_VERBS_CMD_MODIFY_SRQ,
				     UVERBS_IN(&limit), NULL));
		judge(uverbs_command(
			&file, UVERBS_EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_CQ),
			UVERBS_IN(&moderation), NULL));
	}
	assert_ok(ibv_destroy_srq(srq));
	assert_ok(ibv_destroy_cq(cq));
	conclude();
}

const struct test tests[] = {
	TEST_WITH(changing_a_qp, "ud", IBV_QPT_UD),
	TEST_WITH(changing_a_qp, "rc", IBV_QPT_RC),
	TEST(creating_an_ah),
	TEST(registering_memory),
	TEST(changing_queues),
	{},
};
