// SPDX-License-Identifier: GPL-2.0
/* Unsolicited write receive: a write with immediate that needs no receive. */
#include <endian.h>

#include "lib/efa.h"
#include "lib/lab.h"

#define WRITE_SIZE 70000
#define CQ_DEPTH   64

enum {
	SENDER_ON = 1,
	RECEIVER_ON = 2,
	BOTH_ON = SENDER_ON | RECEIVER_ON
};

struct fixture {
	struct pair pair;
	struct ibv_cq_ex *recv_cq;
	struct buffer source;
	struct buffer target;
	struct buffer receive;
};

static struct endpoint start_qp(const struct nic *nic,
				struct ibv_qp_init_attr_ex *attr, bool on)
{
	uint16_t flags = on ? EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV : 0;

	return endpoint_start(nic,
			      assert_created(srd_try_create(attr, flags, 0)));
}

static struct fixture set_up(int pairing)
{
	struct efadv_cq_init_attr efa_attr = {
		.wc_flags = EFADV_WC_EX_WITH_IS_UNSOLICITED,
	};
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = CQ_DEPTH,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM,
	};
	struct fixture fixture = { .pair.nic = efa_open() };
	const struct nic *nic = &fixture.pair.nic;
	struct ibv_qp_init_attr_ex attr = srd_defaults(nic);

	require_feature(nic, FEATURE_UNSOLICITED);
	require_feature(nic, FEATURE_RDMA_WRITE);
	fixture.pair.sender = start_qp(nic, &attr, pairing & SENDER_ON);

	fixture.recv_cq = assert_created(efadv_create_cq(
		nic->context, &cq_attr, &efa_attr, sizeof(efa_attr)));
	attr.recv_cq = ibv_cq_ex_to_cq(fixture.recv_cq);
	fixture.pair.receiver = start_qp(nic, &attr, pairing & RECEIVER_ON);

	fixture.source = buffer_alloc(nic->pd, WRITE_SIZE, 0);
	fixture.target = buffer_alloc(nic->pd, WRITE_SIZE, REMOTE_WRITABLE);
	fixture.receive = buffer_alloc(nic->pd, 64, IBV_ACCESS_LOCAL_WRITE);
	pattern_fill(fixture.source.data, WRITE_SIZE, 0);
	return fixture;
}

/* Write a part of the source to the same part of the target. */
static struct ibv_wc write_part(const struct fixture *fixture, size_t offset,
				size_t size)
{
	struct buffer from = buffer_slice(&fixture->source, offset, size);
	struct buffer to = buffer_slice(&fixture->target, offset, size);
	struct rdma_request request =
		rdma_request(IBV_WR_RDMA_WRITE_WITH_IMM, &from, &to);

	request.immediate = offset + size;
	return rdma_execute(&fixture->pair, &request);
}

static bool is_unsolicited(struct ibv_cq_ex *cq)
{
	return efadv_wc_is_unsolicited(efadv_cq_from_ibv_cq_ex(cq));
}

static void assert_write_arrives(const struct fixture *fixture, size_t offset,
				 size_t size, bool unsolicited)
{
	struct ibv_cq_ex *cq = fixture->recv_cq;

	assert_eq(write_part(fixture, offset, size).status, IBV_WC_SUCCESS);
	begin_next_completion(cq);
	assert_eq(cq->status, IBV_WC_SUCCESS);
	assert_eq(ibv_wc_read_opcode(cq), IBV_WC_RECV_RDMA_WITH_IMM);
	assert_eq(ibv_wc_read_byte_len(cq), size);
	assert_eq(be32toh(ibv_wc_read_imm_data(cq)), offset + size);
	assert_eq(is_unsolicited(cq), unsolicited);
	if (!unsolicited)
		assert_eq(cq->wr_id, (uintptr_t)fixture->receive.data);
	ibv_end_poll(cq);
	assert_pattern(fixture->target.data + offset, size, offset);
}

static void arrives_with_no_receive_posted(void)
{
	struct fixture fixture = set_up(BOTH_ON);

	assert_write_arrives(&fixture, 0, WRITE_SIZE, true);
}

static void outnumbers_the_receive_queue(void)
{
	struct fixture fixture = set_up(BOTH_ON);

	for (size_t i = 0; i < 3 * QUEUE_DEPTH; i++) {
		test_step("write %zu", i);
		assert_write_arrives(&fixture, 100 * i, 100, true);
	}
}

/* What real firmware does to a full CQ is not documented. */
static void a_full_cq_spares_other_qps(void)
{
	struct fixture flooded, bystander;
	size_t arrived = 0;

	require_model();
	flooded = set_up(BOTH_ON);
	bystander = set_up(BOTH_ON);
	while (write_part(&flooded, arrived, 1).status == IBV_WC_SUCCESS)
		assert_true(++arrived < WRITE_SIZE);
	assert_true(arrived >= CQ_DEPTH);
	assert_eq(qp_state(flooded.pair.receiver.qp), IBV_QPS_ERR);
	assert_write_arrives(&bystander, 0, 100, true);

	for (size_t i = 1; i <= arrived; i++) {
		begin_next_completion(flooded.recv_cq);
		assert_eq(be32toh(ibv_wc_read_imm_data(flooded.recv_cq)), i);
		ibv_end_poll(flooded.recv_cq);
	}
}

static void leaves_a_posted_receive_for_a_send(void)
{
	struct fixture fixture = set_up(BOTH_ON);
	struct buffer message = buffer_slice(&fixture.source, 7, 64);
	struct ibv_cq_ex *cq = fixture.recv_cq;

	post_receive(&fixture.pair.receiver, &fixture.receive);
	assert_write_arrives(&fixture, 0, 100, true);

	post_send(&fixture.pair, &message);
	begin_next_completion(cq);
	assert_eq(cq->status, IBV_WC_SUCCESS);
	assert_eq(ibv_wc_read_opcode(cq), IBV_WC_RECV);
	assert_eq(cq->wr_id, (uintptr_t)fixture.receive.data);
	assert_true(!is_unsolicited(cq));
	ibv_end_poll(cq);
	assert_pattern(fixture.receive.data, message.size, 7);
}

static void off_on_both_sides_consumes_a_receive(void)
{
	struct fixture fixture = set_up(0);

	post_receive(&fixture.pair.receiver, &fixture.receive);
	assert_write_arrives(&fixture, 0, WRITE_SIZE, false);
}

static void mismatch_is_an_error(long pairing)
{
	struct fixture fixture = set_up(pairing);
	struct ibv_wc wc;

	post_receive(&fixture.pair.receiver, &fixture.receive);
	wc = write_part(&fixture, 0, 100);
	assert_ne(wc.status, IBV_WC_SUCCESS);
	assert_eq(wc.vendor_err, CODE_FEATURE_MISMATCH);
	assert_no_completion(fixture.pair.receiver.qp->recv_cq);
}

const struct test tests[] = {
	TEST(arrives_with_no_receive_posted),
	TEST(outnumbers_the_receive_queue),
	TEST(a_full_cq_spares_other_qps),
	TEST(leaves_a_posted_receive_for_a_send),
	TEST(off_on_both_sides_consumes_a_receive),
	TEST_WITH(mismatch_is_an_error, "sender_on", SENDER_ON),
	TEST_WITH(mismatch_is_an_error, "receiver_on", RECEIVER_ON),
	{},
};
