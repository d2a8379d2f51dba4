// SPDX-License-Identifier: GPL-2.0
/* Each operation of a reliable connection, and the bytes that it moves. */
#include "requests.h"

#define IMMEDIATE cpu_to_be32(0x01020304)

/* Far enough apart that no piece of a message touches the next. */
#define PIECE_STRIDE 2000

void send_and_receive(void)
{
	static const u32 lengths[] = { 0, 1, 33, 4097, 40000 };
	struct pair pair = {};

	pair_create(&pair);
	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		step("%u bytes", lengths[i]);
		exchange(&pair, lengths[i]);
	}
	assert_no_completion(pair.from.send_cq);
	assert_no_completion(pair.to.recv_cq);
}

/* Returns the opcode that the receiver saw. */
static enum ib_wc_opcode pass_immediate(struct pair *pair,
					enum ib_wr_opcode opcode, u32 length)
{
	bool writes = opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	struct request request;
	struct ib_wc wc;

	step("opcode %d, %u bytes", opcode, length);
	request_init(&request, opcode, 1);
	request.wr.ex.imm_data = IMMEDIATE;
	request_aim(&request, &pair->to, 1000);
	if (length)
		request_add(&request, sge_of(&pair->from, 0, length));
	post_receive(&pair->to, 2, 0, 500);
	post(&pair->from, &request);

	wc = assert_sent(&pair->from, 1, IB_WC_SUCCESS);
	assert_eq(wc.opcode, writes ? IB_WC_RDMA_WRITE : IB_WC_SEND);
	wc = assert_received(&pair->to, 2, IB_WC_SUCCESS);
	assert_true(wc.wc_flags & IB_WC_WITH_IMM);
	assert_true(wc.ex.imm_data == IMMEDIATE);
	assert_eq(wc.byte_len, length);
	assert_arrived(pair->to.buffer, writes ? 1000 : 0,
		       pair->from.buffer->bytes, length);
	assert_untouched(pair->to.buffer);
	return wc.opcode;
}

void immediates(void)
{
	struct pair pair = {};

	pair_create(&pair);
	for (u32 length = 0; length <= 100; length += 100) {
		pass_immediate(&pair, IB_WR_SEND_WITH_IMM, length);
		pass_immediate(&pair, IB_WR_RDMA_WRITE_WITH_IMM, length);
	}
}

/* The in-tree hns driver looks these up in a table of send opcodes. */
void receive_opcodes(void)
{
	struct pair pair = {};

	pair_create(&pair);
	assert_eq(pass_immediate(&pair, IB_WR_SEND_WITH_IMM, 8), IB_WC_RECV);
	assert_eq(pass_immediate(&pair, IB_WR_RDMA_WRITE_WITH_IMM, 8),
		  IB_WC_RECV_RDMA_WITH_IMM);
}

/* Cuts a message into pieces that lie last to first in a buffer. */
static void cut(const struct side *side, struct ib_sge *sges, int count,
		u32 length)
{
	for (int i = 0; i < count; i++)
		sges[i] = sge_of(side, (count - i) * PIECE_STRIDE + i,
				 length / count + (i ? 0 : length % count));
}

static void join(const struct side *side, const struct ib_sge *sges, int count,
		 u8 *message)
{
	for (int i = 0; i < count; message += sges[i++].length)
		memcpy(message,
		       side->buffer->bytes + (sges[i].addr - side->buffer->dma),
		       sges[i].length);
}

static void assert_scattered(struct side *side, const struct ib_sge *sges,
			     int count, const u8 *message)
{
	for (int i = 0; i < count; message += sges[i++].length)
		assert_arrived(side->buffer, sges[i].addr - side->buffer->dma,
			       message, sges[i].length);
	assert_untouched(side->buffer);
}

static void send_pieces(struct pair *pair, struct request *request,
			struct ib_sge *targets, int count, u8 *message)
{
	post_scatter(&pair->to, 2, targets, count);
	post(&pair->from, request);
	assert_sent(&pair->from, 1, IB_WC_SUCCESS);
	assert_received(&pair->to, 2, IB_WC_SUCCESS);
	join(&pair->from, request->sges, request->wr.num_sge, message);
	assert_scattered(&pair->to, targets, count, message);
}

void gather_and_scatter(void)
{
	const u32 length = 1500;
	u8 *message = case_alloc(length);
	struct ib_sge targets[MAX_SGES];
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	for (int gathers = 1; gathers <= MAX_SGES; gathers++) {
		for (int scatters = MAX_SGES; scatters; scatters--) {
			step("%d SGEs into %d", gathers, scatters);
			request_init(&request, IB_WR_SEND, 1);
			request.wr.num_sge = gathers;
			cut(&pair.from, request.sges, gathers, length);
			cut(&pair.to, targets, scatters, length);
			send_pieces(&pair, &request, targets, scatters,
				    message);
		}
	}
}

/* Some devices would take a length of zero for 2 GiB. */
void empty_sges(void)
{
	const int count = 5, piece = 20;
	u8 *message = case_alloc(count * piece);
	struct ib_sge targets[MAX_SGES];
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	for (int empty = 0; empty < BIT(count); empty++) {
		step("empty SGEs %#x", empty);
		request_init(&request, IB_WR_SEND, 1);
		request.wr.num_sge = count;
		cut(&pair.from, request.sges, count, count * piece);
		cut(&pair.to, targets, count, count * piece);
		for (int i = 0; i < count; i++) {
			if (!(empty & BIT(i)))
				continue;
			request.sges[i].length = 0;
			targets[count - 1 - i].length = 0;
		}
		send_pieces(&pair, &request, targets, count, message);
	}
}

void write_and_read(void)
{
	int most = min_t(int, MAX_SGES, nic->attrs.max_sge_rd);
	const u32 length = 1900;
	u8 *message = case_alloc(length);
	struct request request;
	struct pair pair = {};
	struct ib_wc wc;

	pair_create(&pair);
	for (int count = 1; count <= most; count++) {
		step("writing from %d SGEs", count);
		request_init(&request, IB_WR_RDMA_WRITE, 1);
		request_aim(&request, &pair.to, 4001);
		request.wr.num_sge = count;
		cut(&pair.from, request.sges, count, length);
		post(&pair.from, &request);
		wc = assert_sent(&pair.from, 1, IB_WC_SUCCESS);
		assert_eq(wc.opcode, IB_WC_RDMA_WRITE);

		step("reading into %d SGEs", count);
		join(&pair.from, request.sges, count, message);
		buffer_clear(pair.from.buffer);
		request.wr.opcode = IB_WR_RDMA_READ;
		request.wr.send_flags |= IB_SEND_FENCE;
		post(&pair.from, &request);
		wc = assert_sent(&pair.from, 1, IB_WC_SUCCESS);
		assert_eq(wc.opcode, IB_WC_RDMA_READ);
		assert_eq(wc.byte_len, length);
		assert_scattered(&pair.from, request.sges, count, message);

		assert_arrived(pair.to.buffer, 4001, message, length);
		assert_untouched(pair.to.buffer);
		buffer_fill(pair.from.buffer, count + 1);
	}
	assert_no_completion(pair.to.recv_cq);
}

static int destroy_atomic_mr(void *mr)
{
	return nic->ops.dereg_mr(mr, NULL);
}

/* ib_core's own region allows no atomics, and it has no verb for another. */
static u32 atomic_rkey(void)
{
	const int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC;
	struct ib_mr *mr;

	mr = assert_created(nic->ops.get_dma_mr(nic_pd(), access));
	mr->device = nic;
	mr->pd = nic_pd();
	defer(STAGE_OBJECTS, destroy_atomic_mr, mr);
	return mr->rkey;
}

/* Works on the second word of the peer's buffer, and returns its old value. */
static u64 run_atomic(struct pair *pair, enum ib_wr_opcode opcode,
		      u64 compare_add, u64 swap)
{
	struct request request;
	struct ib_wc wc;
	int err;

	request_init(&request, opcode, 1);
	request_add(&request, sge_of(&pair->from, 0, sizeof(u64)));
	request.atomic.remote_addr = pair->to.buffer->dma + sizeof(u64);
	request.atomic.rkey = atomic_rkey();
	request.atomic.compare_add = compare_add;
	request.atomic.swap = swap;
	err = ib_post_send(pair->from.qp, &request.wr, NULL);
	skip_unless(err != -EOPNOTSUPP, "the driver posts no atomics");
	assert_ok(err);

	wc = assert_sent(&pair->from, 1, IB_WC_SUCCESS);
	assert_eq(wc.opcode, opcode == IB_WR_ATOMIC_CMP_AND_SWP ?
				     IB_WC_COMP_SWAP :
				     IB_WC_FETCH_ADD);
	assert_eq(wc.byte_len, sizeof(u64));
	return *(u64 *)pair->from.buffer->bytes;
}

void atomics(void)
{
	const u64 first = 0x01020304ffffffff, swapped = 0x1122334455667788;
	struct pair pair = {};

	skip_unless(nic->attrs.atomic_cap != IB_ATOMIC_NONE,
		    "the device has no atomic operations");
	pair_create(&pair);
	memcpy(pair.to.buffer->bytes + sizeof(u64), &first, sizeof(u64));

	assert_eq(run_atomic(&pair, IB_WR_ATOMIC_FETCH_AND_ADD, 2, 0), first);
	assert_eq(run_atomic(&pair, IB_WR_ATOMIC_CMP_AND_SWP, first, 1),
		  first + 2);
	assert_eq(run_atomic(&pair, IB_WR_ATOMIC_CMP_AND_SWP, first + 2,
			     swapped),
		  first + 2);
	assert_arrived(pair.to.buffer, sizeof(u64), &swapped, sizeof(u64));
	assert_untouched(pair.to.buffer);
}
