// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tests/mlx5_rig.h"

#define MAILBOXES      16
#define LOG_EQ_SIZE    6
#define LOG_CQ_SIZE    5
#define LONG_CQE       128
#define RECEIVE_STRIDE 32
#define ASYNC_EVENTS \
	(~(BIT_ULL(MLX5_EVENT_COMMANDS) | BIT_ULL(MLX5_EVENT_COMPLETION)))

static struct cx rigs[MAX_MACHINES];

void cx_write(struct cx *rig, u64 offset, const void *data, u32 size)
{
	check(pci_bar_write(&rig->nic->pci, 0, offset, data, size));
}

static void write_register(struct cx *rig, u64 offset, u32 value)
{
	__be32 word = htobe32(value);

	cx_write(rig, offset, &word, sizeof(word));
}

static struct mlx5_mailbox *mailbox(struct cx *rig, unsigned int number)
{
	return machine_at(rig->machine, rig->mailboxes + number * KIB);
}

struct mlx5_command_slot *cx_submit(struct cx *rig, u16 opcode, u32 in_size)
{
	struct mlx5_command_slot *slot = machine_at(rig->machine, rig->queue);

	put_be16(rig->in, opcode);
	*slot = (struct mlx5_command_slot){
		.type = MLX5_SLOT_TYPE_PCI,
		.in_size = htobe32(in_size),
		.in_mailbox = htobe64(rig->mailboxes),
		.out_size = htobe32(sizeof(rig->out)),
		.out_mailbox = htobe64(rig->mailboxes + MAILBOXES * KIB),
		.status = MLX5_SLOT_DEVICE_OWNS,
	};
	memcpy(slot->in, rig->in, sizeof(slot->in));
	for (u32 i = 0, at = sizeof(slot->in); i < MAILBOXES; i++, at += 512)
		memcpy(mailbox(rig, i)->data, rig->in + at,
		       min_u64(512, sizeof(rig->in) - at));
	memset(rig->in, 0, sizeof(rig->in));
	write_register(rig, MLX5_REG_CMDQ_DOORBELL, 1);
	return slot;
}

u8 cx_try(struct cx *rig, u16 opcode)
{
	struct mlx5_command_slot *slot =
		cx_submit(rig, opcode, sizeof(rig->in));

	check_eq(slot->status, 0);
	memcpy(rig->out, slot->out, sizeof(slot->out));
	for (u32 i = 0, at = sizeof(slot->out); i < MAILBOXES; i++, at += 512)
		memcpy(rig->out + at, mailbox(rig, MAILBOXES + i)->data,
		       min_u64(512, sizeof(rig->out) - at));
	return rig->out[0];
}

u32 cx_do(struct cx *rig, u16 opcode)
{
	check_eq(cx_try(rig, opcode), MLX5_OK);
	return get_be32(rig->out + 8);
}

u8 cx_try_on(struct cx *rig, u16 opcode, u32 number)
{
	put_be32(rig->in + 8, number);
	return cx_try(rig, opcode);
}

static void apply(struct cx *rig, const char *setting, enum setting_time now)
{
	struct message error = {};

	check_eq(settings_apply(mlx5_settings, rig->nic, setting, now, &error),
		 0);
}

void cx_set(struct cx *rig, const char *setting)
{
	apply(rig, setting, SETTING_ON_THE_FLY);
}

static void start(struct cx *rig)
{
	u32 pages;

	rig->queue = machine_alloc(rig->machine, PAGE);
	rig->mailboxes = machine_alloc(rig->machine, 2 * MAILBOXES * KIB);
	for (u32 i = 0; i < 2 * MAILBOXES; i++) {
		mailbox(rig, i)->number = htobe32(i % MAILBOXES);
		mailbox(rig, i)->next = htobe64(rig->mailboxes + (i + 1) * KIB);
	}
	write_register(rig, MLX5_REG_CMDQ_HIGH, rig->queue >> 32);
	write_register(rig, MLX5_REG_CMDQ_LOW, rig->queue);

	cx_do(rig, MLX5_CMD_OP_ENABLE_HCA);
	CX_SET(rig, set_issi, current_issi, 1);
	cx_do(rig, MLX5_CMD_OP_SET_ISSI);
	CX_SET(rig, query_pages, op_mod, MLX5_QUERY_PAGES_IN_OP_MOD_INIT_PAGES);
	cx_do(rig, MLX5_CMD_OP_QUERY_PAGES);
	pages = IFC_GET(query_pages_out, rig->out, num_pages);
	CX_SET(rig, manage_pages, op_mod,
	       MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS);
	CX_SET(rig, manage_pages, input_num_entries, pages);
	for (u32 i = 0; i < pages; i++)
		CX_SET(rig, manage_pages, pas[i],
		       machine_alloc(rig->machine, PAGE));
	cx_do(rig, MLX5_CMD_OP_MANAGE_PAGES);
	cx_do(rig, MLX5_CMD_OP_INIT_HCA);
}

/* Every entry starts with an owner bit that is not that of the first pass. */
static u64 alloc_ring(struct cx *rig)
{
	u64 address = machine_alloc(rig->machine, PAGE);

	memset(machine_at(rig->machine, address), 0xff, PAGE);
	return address;
}

static void create_queues(struct cx *rig)
{
	u32 eq;

	rig->eq_ring = alloc_ring(rig);
	CX_SET(rig, create_eq, eq_context_entry.log_eq_size, LOG_EQ_SIZE);
	CX_SET(rig, create_eq, eq_context_entry.uar_page, rig->uar);
	CX_SET(rig, create_eq, event_bitmask[0], ASYNC_EVENTS);
	CX_SET(rig, create_eq, pas[0], rig->eq_ring);
	eq = cx_do(rig, MLX5_CMD_OP_CREATE_EQ);

	rig->cq_ring = alloc_ring(rig);
	rig->cq_record = machine_alloc(rig->machine, PAGE);
	CX_SET(rig, create_cq, cq_context.log_cq_size, LOG_CQ_SIZE);
	CX_SET(rig, create_cq, cq_context.cqe_sz, MLX5_CQC_CQE_SZ_128_BYTES);
	CX_SET(rig, create_cq, cq_context.uar_page, rig->uar);
	CX_SET(rig, create_cq, cq_context.c_eqn_or_apu_element, eq);
	CX_SET(rig, create_cq, cq_context.dbr_addr, rig->cq_record);
	CX_SET(rig, create_cq, pas[0], rig->cq_ring);
	rig->cq = cx_do(rig, MLX5_CMD_OP_CREATE_CQ);
}

static void create_region(struct cx *rig)
{
	u8 *mkc = IFC_AT(create_mkey_in, rig->in, memory_key_mkey_entry);
	u8 *list = IFC_AT(create_mkey_in, rig->in, klm_pas_mtt);
	u64 memory = machine_alloc(rig->machine, CX_MEMORY);

	rig->memory = machine_at(rig->machine, memory);
	IFC_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	IFC_SET(mkc, mkc, lr, 1);
	IFC_SET(mkc, mkc, lw, 1);
	IFC_SET(mkc, mkc, rr, 1);
	IFC_SET(mkc, mkc, rw, 1);
	IFC_SET(mkc, mkc, a, 1);
	IFC_SET(mkc, mkc, umr_en, 1);
	IFC_SET(mkc, mkc, qpn, MLX5_NUMBER_MASK);
	IFC_SET(mkc, mkc, pd, rig->pd);
	IFC_SET(mkc, mkc, start_addr, CX_IOVA);
	IFC_SET(mkc, mkc, len, CX_MEMORY);
	IFC_SET(mkc, mkc, log_page_size, MLX5_PAGE_SHIFT);
	IFC_SET(mkc, mkc, translations_octword_size, CX_MEMORY / PAGE / 2);
	CX_SET(rig, create_mkey, translations_octword_actual_size,
	       CX_MEMORY / PAGE / 2);
	for (u32 i = 0; i < CX_MEMORY / PAGE; i++)
		put_be64(list + i * sizeof(u64), memory + i * PAGE);
	rig->key = cx_do(rig, MLX5_CMD_OP_CREATE_MKEY) << 8;
}

struct cx *cx_create(const char *setting)
{
	struct machine *machine = machine_create();
	struct cx *rig = &rigs[machine->host.index];

	*rig = (struct cx){ .machine = machine };
	rig->nic = machine_add_nic(machine, &mlx5_ib_nic_type);
	machine_plug(rig->machine, &rig->nic->pci);
	if (setting)
		apply(rig, setting, SETTING_ANY_TIME);
	start(rig);
	rig->uar = cx_do(rig, MLX5_CMD_OP_ALLOC_UAR);
	rig->pd = cx_do(rig, MLX5_CMD_OP_ALLOC_PD);
	create_queues(rig);
	create_region(rig);
	return rig;
}

static struct cx_qp alloc_queues(struct cx *rig)
{
	return (struct cx_qp){
		.rig = rig,
		.buffer = machine_alloc(rig->machine, PAGE),
		.record = machine_alloc(rig->machine, PAGE),
	};
}

struct cx_qp cx_prepare_qp(struct cx *rig, u8 type)
{
	struct cx_qp qp = alloc_queues(rig);

	CX_SET(rig, create_qp, qpc.st, type);
	CX_SET(rig, create_qp, qpc.pd, rig->pd);
	CX_SET(rig, create_qp, qpc.uar_page, rig->uar);
	CX_SET(rig, create_qp, qpc.cqn_snd, rig->cq);
	CX_SET(rig, create_qp, qpc.cqn_rcv, rig->cq);
	CX_SET(rig, create_qp, qpc.log_sq_size, CX_LOG_DEPTH);
	CX_SET(rig, create_qp, qpc.log_rq_size, CX_LOG_DEPTH);
	CX_SET(rig, create_qp, qpc.log_rq_stride, 1);
	CX_SET(rig, create_qp, qpc.dbr_addr, qp.record);
	CX_SET(rig, create_qp, pas[0], qp.buffer);
	return qp;
}

struct cx_qp cx_create_qp(struct cx *rig, u8 type)
{
	struct cx_qp qp = cx_prepare_qp(rig, type);

	qp.number = cx_do(rig, MLX5_CMD_OP_CREATE_QP);
	return qp;
}

struct cx_qp cx_create_srq(struct cx *rig)
{
	struct cx_qp srq = alloc_queues(rig);

	CX_SET(rig, create_rmp, ctx.state, MLX5_RMPC_STATE_RDY);
	CX_SET(rig, create_rmp, ctx.wq.pd, rig->pd);
	CX_SET(rig, create_rmp, ctx.wq.log_wq_sz, CX_LOG_DEPTH);
	CX_SET(rig, create_rmp, ctx.wq.log_wq_stride, 5);
	CX_SET(rig, create_rmp, ctx.wq.dbr_addr, srq.record);
	put_be64(IFC_AT(create_rmp_in, rig->in, ctx.wq.pas), srq.buffer);
	srq.number = cx_do(rig, MLX5_CMD_OP_CREATE_RMP);
	return srq;
}

void cx_connect(struct cx_qp *qp, const struct cx_qp *peer, u8 counter_set)
{
	static const u16 steps[] = { MLX5_CMD_OP_RST2INIT_QP,
				     MLX5_CMD_OP_INIT2RTR_QP,
				     MLX5_CMD_OP_RTR2RTS_QP };
	struct cx *rig = qp->rig;
	u8 *qpc = IFC_AT(rst2init_qp_in, rig->in, qpc);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		IFC_SET(qpc, qpc, pd, rig->pd);
		IFC_SET(qpc, qpc, counter_set_id, counter_set);
		IFC_SET(qpc, qpc, rre, 1);
		IFC_SET(qpc, qpc, rwe, 1);
		IFC_SET(qpc, qpc, rae, 1);
		IFC_SET(qpc, qpc, mtu, MLX5_QPC_MTU_1K_BYTES);
		IFC_SET(qpc, qpc, remote_qpn, peer->number);
		IFC_SET(qpc, qpc, min_rnr_nak, 16);
		IFC_SET(qpc, qpc, retry_count, 1);
		IFC_SET(qpc, qpc, rnr_retry, 1);
		IFC_SET(qpc, qpc, primary_address_path.ack_timeout, 10);
		IFC_SET(qpc, qpc, primary_address_path.rlid,
			peer->rig->machine->host.index + 1);
		check_eq(cx_try_on(rig, steps[i], qp->number), MLX5_OK);
	}
}

struct mlx5_data_segment cx_data(struct cx *rig, u32 offset, u32 length)
{
	return (struct mlx5_data_segment){ htobe32(length), htobe32(rig->key),
					   htobe64(CX_IOVA + offset) };
}

struct mlx5_remote_segment cx_remote(struct cx *rig, u32 offset)
{
	return (struct mlx5_remote_segment){ htobe64(CX_IOVA + offset),
					     htobe32(rig->key), 0 };
}

void cx_send(struct cx_qp *qp, u8 opcode, u32 immediate, const void *body,
	     u32 size)
{
	struct machine *machine = qp->rig->machine;
	u8 *ring = machine_at(machine, qp->buffer + CX_DEPTH * RECEIVE_STRIDE);
	u32 segments = 1 + div_round_up(size, MLX5_SEGMENT_SIZE);
	struct mlx5_wqe wqe = {
		.control.opcode = opcode,
		.control.queue_and_size = htobe32(qp->number << 8 | segments),
		.control.flags = MLX5_CONTROL_SIGNALLED,
		.control.immediate = htobe32(immediate),
	};

	put_be16(wqe.control.index, qp->sent);
	memcpy(wqe.bytes + sizeof(wqe.control), body, size);
	for (u32 at = 0; at < segments * MLX5_SEGMENT_SIZE;
	     at += MLX5_BLOCK_SIZE)
		memcpy(ring + qp->sent++ % CX_DEPTH * MLX5_BLOCK_SIZE,
		       wqe.bytes + at, MLX5_BLOCK_SIZE);
	put_be32(machine_at(machine, qp->record + sizeof(u32)), qp->sent);
	cx_write(qp->rig, qp->rig->uar * PAGE + MLX5_UAR_BLUEFLAME, wqe.bytes,
		 8);
	run_for(500);
}

/* The first segment stays zero: an empty buffer to an RQ, a link to an SRQ. */
void cx_receive(struct cx_qp *qp, struct mlx5_data_segment data)
{
	u8 *wqe = machine_at(qp->rig->machine,
			     qp->buffer +
				     qp->received % CX_DEPTH * RECEIVE_STRIDE);

	memcpy(wqe + MLX5_SEGMENT_SIZE, &data, sizeof(data));
	put_be32(machine_at(qp->rig->machine, qp->record), ++qp->received);
}

struct mlx5_cqe *cx_poll(struct cx *rig)
{
	u32 index = rig->polled % BIT(LOG_CQ_SIZE);
	struct mlx5_cqe *cqe = machine_at(
		rig->machine, rig->cq_ring + index * LONG_CQE + sizeof(*cqe));

	if ((cqe->flags ^ rig->polled >> LOG_CQ_SIZE) & MLX5_CQE_OWNER)
		return NULL;
	put_be32(machine_at(rig->machine, rig->cq_record), ++rig->polled);
	return cqe;
}

struct mlx5_eqe *cx_event(struct cx *rig)
{
	struct mlx5_eqe *eqe = machine_at(
		rig->machine, rig->eq_ring + rig->events_read * sizeof(*eqe));

	if (eqe->owner)
		return NULL;
	rig->events_read++;
	return eqe;
}

u8 cx_syndrome(struct cx *rig)
{
	struct mlx5_cqe *cqe = cx_poll(rig);

	check(cqe);
	return field_get(MLX5_CQE_KIND, cqe->flags) >= MLX5_CQE_SEND_ERROR ?
		       cqe->syndrome :
		       0;
}
