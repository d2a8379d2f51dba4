// SPDX-License-Identifier: GPL-2.0
/* Connections of the transport engine, and the mlx5 model's WQEs and CQEs. */
#include <string.h>

#include "tests/mlx5_rig.h"

static struct cx *near, *far;
static struct cx_qp sender, receiver;
static u8 near_set, far_set;

static void connect_pair(u8 type)
{
	near = cx_create(NULL);
	far = cx_create(NULL);
	near_set = cx_do(near, MLX5_CMD_OP_ALLOC_Q_COUNTER);
	far_set = cx_do(far, MLX5_CMD_OP_ALLOC_Q_COUNTER);
	sender = cx_create_qp(near, type);
	receiver = cx_create_qp(far, type);
	cx_connect(&sender, &receiver, near_set);
	cx_connect(&receiver, &sender, far_set);
	random_fill(near->memory, CX_MEMORY);
}

static u8 *query_set(struct cx *rig, u8 set)
{
	CX_SET(rig, query_q_counter, counter_set_id, set);
	cx_do(rig, MLX5_CMD_OP_QUERY_Q_COUNTER);
	return rig->out;
}

#define COUNTED(rig, set, name) \
	IFC_GET(query_q_counter_out, query_set(rig, set), name)

static void post_send(u8 opcode, u32 immediate, u32 length)
{
	struct mlx5_data_segment data = cx_data(near, 0, length);

	cx_send(&sender, opcode, immediate, &data, sizeof(data));
}

static u8 run_rdma(u8 opcode, struct mlx5_remote_segment remote, u32 length)
{
	struct {
		struct mlx5_remote_segment remote;
		struct mlx5_data_segment data;
	} body = { remote, cx_data(near, 0, length) };

	cx_send(&sender, opcode, 0, &body, sizeof(body));
	return cx_syndrome(near);
}

/* Returns what the operand was. */
static u64 run_atomic(u8 opcode, u64 compare, u64 swap_or_add)
{
	struct {
		struct mlx5_remote_segment remote;
		struct mlx5_atomic_segment atomic;
		struct mlx5_data_segment data;
	} body = { cx_remote(far, 8),
		   { htobe64(swap_or_add), htobe64(compare) },
		   cx_data(near, 0, 8) };

	cx_send(&sender, opcode, 0, &body, sizeof(body));
	check_eq(cx_syndrome(near), 0);
	return *(u64 *)near->memory;
}

TEST(rdma_and_atomics_move_data_and_are_counted)
{
	connect_pair(MLX5_QPC_ST_RC);
	check_eq(run_rdma(MLX5_WQE_WRITE, cx_remote(far, 100), 2 * PAGE), 0);
	check(!memcmp(far->memory + 100, near->memory, 2 * PAGE));
	check_eq(run_rdma(MLX5_WQE_READ, cx_remote(far, 0), 100), 0);
	check(is_zero(near->memory, 100));

	check_eq(run_atomic(MLX5_WQE_FETCH_ADD, 0, 300), 0);
	check_eq(run_atomic(MLX5_WQE_COMPARE_SWAP, 299, 1), 300);
	check_eq(run_atomic(MLX5_WQE_COMPARE_SWAP, 300, 7), 300);
	check_eq(*(u64 *)(far->memory + 8), 7);
	check_eq(COUNTED(far, far_set, rx_write_requests), 1);
	check_eq(COUNTED(far, far_set, rx_read_requests), 1);
	check_eq(COUNTED(far, far_set, rx_atomic_requests), 3);
}

TEST(a_qp_counts_into_the_set_that_it_names)
{
	u8 other;

	connect_pair(MLX5_QPC_ST_RC);
	other = cx_do(far, MLX5_CMD_OP_ALLOC_Q_COUNTER);
	run_rdma(MLX5_WQE_WRITE, cx_remote(far, 0), 1);
	CX_SET(far, rts2rts_qp, opt_param_mask, MLX5_OPT_COUNTER_SET);
	CX_SET(far, rts2rts_qp, qpc.counter_set_id, other);
	check_eq(cx_try_on(far, MLX5_CMD_OP_RTS2RTS_QP, receiver.number), 0);
	run_rdma(MLX5_WQE_WRITE, cx_remote(far, 0), 1);
	run_rdma(MLX5_WQE_WRITE, cx_remote(far, 0), 1);
	check_eq(COUNTED(far, far_set, rx_write_requests), 1);
	check_eq(COUNTED(far, other, rx_write_requests), 2);

	check_eq(cx_try_on(far, MLX5_CMD_OP_DEALLOC_Q_COUNTER, far_set), 0);
	check_eq(trace_count("counter-set-in-use"), 0);
	check_eq(cx_try_on(far, MLX5_CMD_OP_DEALLOC_Q_COUNTER, other), 0);
	check_eq(trace_count("counter-set-in-use"), 1);
}

TEST(a_waiting_send_holds_up_the_rest)
{
	struct mlx5_cqe *cqe;

	connect_pair(MLX5_QPC_ST_RC);
	post_send(MLX5_WQE_SEND_IMMEDIATE, 0x1234, 100);
	cx_send(&sender, MLX5_WQE_NOP, 0, "", 0);
	check(!cx_poll(near));
	cx_receive(&receiver, cx_data(far, 0, 100));
	run_for(3000);
	check_eq(be16toh(cx_poll(near)->wqe_index), 0);
	check_eq(be16toh(cx_poll(near)->wqe_index), 1);
	cqe = cx_poll(far);
	check_eq(be32toh(cqe->immediate), 0x1234);
	check_eq(be32toh(cqe->length), 100);
	check(!memcmp(far->memory, near->memory, 100));
}

TEST(only_the_room_that_a_message_takes_is_checked)
{
	connect_pair(MLX5_QPC_ST_RC);
	cx_receive(&receiver, cx_data(far, CX_MEMORY - 8, PAGE));
	cx_receive(&receiver, cx_data(far, CX_MEMORY - 8, PAGE));
	post_send(MLX5_WQE_SEND, 0, 8);
	check_eq(cx_syndrome(near), 0);
	check_eq(cx_syndrome(far), 0);
	post_send(MLX5_WQE_SEND, 0, 9);
	check_eq(cx_syndrome(near), MLX5_REMOTE_OPERATION);
	check_eq(cx_syndrome(far), MLX5_LOCAL_PROTECTION);
}

TEST(rnr_retries_run_out)
{
	connect_pair(MLX5_QPC_ST_RC);
	post_send(MLX5_WQE_SEND, 0, 1);
	post_send(MLX5_WQE_SEND, 0, 1);
	run_for(10000);
	check_eq(cx_syndrome(near), MLX5_RNR_RETRIES_EXCEEDED);
	check_eq(cx_syndrome(near), MLX5_FLUSHED);
	check_eq(COUNTED(far, far_set, out_of_buffer), 2);
	check_eq(COUNTED(near, near_set, req_cqe_error), 2);
}

TEST(a_silent_peer_times_out)
{
	connect_pair(MLX5_QPC_ST_RC);
	cx_set(far, "link=down");
	post_send(MLX5_WQE_SEND, 0, 1);
	run_for(7000);
	check(!cx_poll(near));
	run_for(2000);
	check_eq(cx_syndrome(near), MLX5_RETRIES_EXCEEDED);
	check_eq(COUNTED(near, near_set, local_ack_timeout_err), 2);
}

TEST(a_wrong_psn_is_refused)
{
	connect_pair(MLX5_QPC_ST_RC);
	check_eq(run_rdma(MLX5_WQE_WRITE, cx_remote(far, 0), 1), 0);
	check_eq(cx_try_on(far, MLX5_CMD_OP_2RST_QP, receiver.number), 0);
	cx_connect(&receiver, &sender, far_set);
	post_send(MLX5_WQE_SEND, 0, 1);
	run_for(5000);
	check_eq(cx_syndrome(near), MLX5_RETRIES_EXCEEDED);
	check_eq(COUNTED(far, far_set, out_of_sequence), 2);
}

TEST(an_access_error_ends_the_connection)
{
	connect_pair(MLX5_QPC_ST_RC);
	cx_receive(&receiver, cx_data(far, 0, 1));
	check_eq(run_rdma(MLX5_WQE_WRITE, cx_remote(far, CX_MEMORY - 1), 2),
		 MLX5_REMOTE_ACCESS);
	check(is_zero(far->memory, CX_MEMORY));
	check_eq(cx_event(far)->type, MLX5_EVENT_ACCESS_ERROR);
	check_eq(cx_syndrome(far), MLX5_FLUSHED);

	cx_receive(&receiver, cx_data(far, 0, 1));
	run_for(20000);
	check_eq(cx_syndrome(far), MLX5_FLUSHED);
}

TEST(uc_drops_in_silence_and_cannot_read)
{
	connect_pair(MLX5_QPC_ST_UC);
	post_send(MLX5_WQE_SEND, 0, 1);
	check_eq(cx_syndrome(near), 0);
	check_eq(run_rdma(MLX5_WQE_WRITE, cx_remote(far, 0), 64), 0);
	check(!memcmp(far->memory, near->memory, 64));
	check_eq(run_rdma(MLX5_WQE_READ, cx_remote(far, 0), 1),
		 MLX5_LOCAL_OPERATION);
}

TEST(a_cq_overflows_once)
{
	connect_pair(MLX5_QPC_ST_RC);
	for (unsigned int i = 0; i < 34; i++)
		cx_send(&sender, MLX5_WQE_NOP, 0, "", 0);
	check_eq(cx_event(near)->type, MLX5_EVENT_CQ_ERROR);
	check_eq(cx_event(near)->type, MLX5_EVENT_QP_FATAL);
	check(!cx_event(near));
}

/* Binds a window over 64 bytes at @offset of the far region. */
static u8 bind(u32 key, u32 offset)
{
	struct {
		struct mlx5_umr_segment umr;
		u8 mkc[IFC_SIZE(mkc)];
		struct mlx5_data_segment klm;
	} body = {
		.umr.flags = MLX5_UMR_IS_INLINE | MLX5_UMR_MUST_BE_FREE,
		.umr.translation_segments = htobe16(1),
		.umr.mask = htobe64(MLX5_UMR_FREE | MLX5_UMR_LENGTH |
				    MLX5_UMR_REMOTE_WRITE),
		.klm = cx_data(far, offset, 64),
	};

	IFC_SET(mkc, body.mkc, len, 64);
	IFC_SET(mkc, body.mkc, rw, 1);
	cx_send(&receiver, MLX5_WQE_UMR, key, &body, sizeof(body));
	return cx_syndrome(far);
}

static struct mlx5_remote_segment create_window(void)
{
	u8 *mkc = IFC_AT(create_mkey_in, far->in, memory_key_mkey_entry);

	IFC_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KLMS);
	IFC_SET(mkc, mkc, free, 1);
	IFC_SET(mkc, mkc, umr_en, 1);
	IFC_SET(mkc, mkc, en_rinval, 1);
	IFC_SET(mkc, mkc, lr, 1);
	IFC_SET(mkc, mkc, pd, far->pd);
	IFC_SET(mkc, mkc, translations_octword_size, 4);
	return (struct mlx5_remote_segment){
		.key = htobe32(cx_do(far, MLX5_CMD_OP_CREATE_MKEY) << 8)
	};
}

TEST(a_window_works_until_it_is_invalidated)
{
	struct mlx5_remote_segment window;

	connect_pair(MLX5_QPC_ST_RC);
	window = create_window();
	check_eq(bind(be32toh(window.key), PAGE - 10), 0);
	check_eq(run_rdma(MLX5_WQE_WRITE, window, 64), 0);
	check(!memcmp(far->memory + PAGE - 10, near->memory, 64));

	cx_receive(&receiver, cx_data(far, 0, 1));
	post_send(MLX5_WQE_SEND_INVALIDATE, be32toh(window.key), 1);
	check_eq(cx_syndrome(near), 0);
	check_eq(cx_poll(far)->immediate, window.key);
	check_eq(run_rdma(MLX5_WQE_WRITE, window, 64), MLX5_REMOTE_ACCESS);
}

TEST(a_window_cannot_reach_beyond_its_region)
{
	struct mlx5_remote_segment window;

	connect_pair(MLX5_QPC_ST_RC);
	window = create_window();
	check_eq(bind(be32toh(window.key), CX_MEMORY - 10), 0);
	check_eq(run_rdma(MLX5_WQE_WRITE, window, 64), MLX5_REMOTE_ACCESS);
	check(is_zero(far->memory, CX_MEMORY));
}

static void send_to_dct(u32 dct, u64 key)
{
	struct {
		struct mlx5_address_segment address;
		struct mlx5_data_segment data;
	} body = {
		.address.key = htobe64(key),
		.address.qp = htobe32(MLX5_ADDRESS_IS_LONG | dct),
		.address.lid = htobe16(2),
		.data = cx_data(near, 0, 40),
	};

	cx_send(&sender, MLX5_WQE_SEND, 0, &body, sizeof(body));
}

TEST(a_small_message_to_a_dct_arrives_in_the_cqe)
{
	struct mlx5_cqe *cqe;
	struct cx_qp srq;
	u32 dct;

	connect_pair(MLX5_QPC_ST_DCI);
	srq = cx_create_srq(far);
	CX_SET(far, create_dct, dct_context_entry.pd, far->pd);
	CX_SET(far, create_dct, dct_context_entry.cqn, far->cq);
	CX_SET(far, create_dct, dct_context_entry.srqn_xrqn, srq.number);
	CX_SET(far, create_dct, dct_context_entry.dc_access_key, CX_DC_KEY);
	CX_SET(far, create_dct, dct_context_entry.cs_res,
	       MLX5_DCTC_CS_RES_UP_TO_64B);
	dct = cx_do(far, MLX5_CMD_OP_CREATE_DCT);
	cx_receive(&srq, cx_data(far, 0, 64));
	cx_receive(&srq, cx_data(far, 0, 64));

	send_to_dct(dct, CX_DC_KEY);
	check_eq(cx_syndrome(near), 0);
	cqe = cx_poll(far);
	check(cqe->flags & MLX5_CQE_DATA_64);
	check(!memcmp(cqe - 1, near->memory, 40));
	check(is_zero(far->memory, CX_MEMORY));

	send_to_dct(dct, CX_DC_KEY + 1);
	run_for(10000);
	check_eq(cx_syndrome(near), MLX5_RETRIES_EXCEEDED);
	check_eq(cx_try_on(far, MLX5_CMD_OP_DESTROY_DCT, dct),
		 MLX5_BAD_RESOURCE_STATE);
	check_violation(far->machine, "not drained");
}

TEST(malformed_wqes_fail_and_send_nothing)
{
	__be32 too_long = htobe32(MLX5_DATA_INLINE | 13);

	connect_pair(MLX5_QPC_ST_RC);
	cx_receive(&sender, cx_data(near, 0, 64));
	cx_receive(&receiver, cx_data(far, 0, 64));
	cx_send(&sender, MLX5_WQE_SEND, 0, &too_long, sizeof(too_long));
	check_eq(cx_syndrome(near), MLX5_LOCAL_OPERATION);
	check(!cx_poll(far));
	cx_send(&receiver, MLX5_WQE_LSO, 0, "", 0);
	check_eq(cx_syndrome(far), MLX5_LOCAL_OPERATION);
}

/* An application can post anything, so none of it may be a violation. */
TEST(every_damaged_wqe_completes)
{
	static const u8 opcodes[] = { 0x01, 0x08, 0x09, 0x0a, 0x10,
				      0x11, 0x12, 0x25, 0x77 };
	unsigned int failed = 0;

	connect_pair(MLX5_QPC_ST_RC);
	for (unsigned int i = 0; i < 300; i++) {
		struct mlx5_data_segment body[12];

		for (size_t n = 0; n < ARRAY_SIZE(body); n++)
			body[n] = cx_data(near, random_below(CX_MEMORY), 8);
		random_fill((u8 *)body + random_below(sizeof(body) - 4), 4);
		cx_send(&sender, opcodes[random_below(sizeof(opcodes))],
			near->key, body, random_below(sizeof(body)));
		run_for(20000);
		failed += !!cx_syndrome(near);
		check_eq(cx_try_on(near, MLX5_CMD_OP_2RST_QP, sender.number),
			 0);
		check_eq(cx_try_on(far, MLX5_CMD_OP_2RST_QP, receiver.number),
			 0);
		sender.sent = 0;
		cx_connect(&sender, &receiver, 0);
		cx_connect(&receiver, &sender, 0);
	}
	check(failed > 200);
}
