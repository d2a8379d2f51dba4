// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "tests/hns_rig.h"

#define RING_DEPTH	16
#define LOG_EQ_DEPTH	6
#define LIST_ENTRIES	(PAGE / sizeof(u64))
#define FIRST_QP	8
#define ACK_TIMEOUT_4MS 10
/* Data pages of 32 KiB, so that the first has all that the tests use. */
#define TABLE_PAGE_SHIFT 3

static struct hip rigs[MAX_MACHINES];

void hip_set(struct hip *rig, const char *setting)
{
	struct message error = {};

	if (settings_apply(rig->nic->type->settings, rig->nic, setting,
			   SETTING_ON_THE_FLY, &error))
		test_fail(__FILE__, __LINE__, "%s", error.text);
}

u32 hip_read(struct hip *rig, u32 offset)
{
	__le32 word;

	check(pci_bar_read(&rig->nic->pci, HNS_REGISTER_BAR, offset, &word,
			   sizeof(word)));
	return le32toh(word);
}

void hip_write(struct hip *rig, u32 offset, u32 value)
{
	__le32 word = htole32(value);

	check(pci_bar_write(&rig->nic->pci, HNS_REGISTER_BAR, offset, &word,
			    sizeof(word)));
}

void hip_doorbell(struct hip *rig, u32 kind, u32 number, u64 upper)
{
	__le64 word = htole64(upper << 32 | kind << 24 | number);

	check(pci_bar_write(&rig->nic->pci, HNS_REGISTER_BAR, HNS_REG_DOORBELL,
			    &word, sizeof(word)));
	run_for(0);
}

void hip_submit(struct hip *rig, struct hip_ring *ring, u16 opcode, u16 flags,
		u32 count)
{
	struct hns_descriptor *slots = machine_at(rig->machine, ring->address);

	for (u32 i = 0; i < count; i++) {
		rig->request[i].opcode = htole16(opcode);
		rig->request[i].flags =
			htole16(flags | HNS_DESCRIPTOR_VALID |
				(i + 1 < count ? HNS_DESCRIPTOR_CONTINUES : 0));
		slots[ring->producer++ % RING_DEPTH] = rig->request[i];
	}
	memset(rig->request, 0, sizeof(rig->request));
	hip_write(rig, ring->registers + HNS_RING_PRODUCER,
		  ring->producer % RING_DEPTH);
}

bool hip_is_done(struct hip *rig, struct hip_ring *ring)
{
	return hip_read(rig, ring->registers + HNS_RING_CONSUMER) ==
	       ring->producer % RING_DEPTH;
}

static u16 exchange(struct hip *rig, struct hip_ring *ring, u16 opcode,
		    u16 flags, u32 count)
{
	struct hns_descriptor *slots = machine_at(rig->machine, ring->address);
	u32 first = ring->producer;

	hip_submit(rig, ring, opcode, flags, count);
	check(hip_is_done(rig, ring));
	for (u32 i = 0; i < count; i++)
		rig->reply[i] = slots[(first + i) % RING_DEPTH];
	return le16toh(rig->reply[count - 1].result);
}

u16 hip_try(struct hip *rig, u16 opcode, u16 flags, u32 count)
{
	return exchange(rig, &rig->roce_ring, opcode, flags, count);
}

void hip_nic(struct hip *rig, u16 opcode, u16 flags)
{
	check_eq(exchange(rig, &rig->nic_ring, opcode, flags, 1), 0);
}

void hip_prepare_post(struct hip *rig, u8 opcode, u32 tag, u64 input, u16 token)
{
	__le32 *post = rig->request->payload;

	hns_set(post, HNS_POST_INPUT, input);
	hns_set(post, HNS_POST_OUTPUT, rig->mailbox + PAGE);
	hns_set(post, HNS_POST_OPCODE, opcode);
	hns_set(post, HNS_POST_TAG, tag);
	hns_set(post, HNS_POST_TOKEN, token);
	hns_set(post, HNS_POST_WANTS_EVENT, !!token);
}

u8 hip_mail_page(struct hip *rig, u8 opcode, u32 tag, u64 page)
{
	hip_prepare_post(rig, opcode, tag, page, 0);
	check_eq(hip_try(rig, HNS_OP_POST_MAILBOX, HIP_WRITE, 1), 0);
	check_eq(hip_try(rig, HNS_OP_MAILBOX_STATUS, HIP_READ, 1), 0);
	return hns_get(rig->reply->payload, HNS_MAILBOX_STATUS);
}

u8 hip_mail(struct hip *rig, u8 opcode, u32 tag)
{
	u8 status = hip_mail_page(rig, opcode, tag, rig->mailbox);

	memset(rig->in, 0, PAGE);
	return status;
}

u64 hip_list(struct hip *rig, const u64 *pages, u32 count, u32 hops)
{
	u32 reach = 1;
	__le64 *entries;
	u64 list;

	if (!hops)
		return *pages;
	for (u32 i = 1; i < hops; i++)
		reach *= LIST_ENTRIES;
	list = machine_alloc(rig->machine,
			     div_round_up(count, reach) * sizeof(*entries));
	entries = machine_at(rig->machine, list);
	for (u32 done = 0; done < count; done += reach)
		*entries++ = htole64(hip_list(rig, pages + done,
					      min_u64(reach, count - done),
					      hops - 1));
	return list;
}

static void start_ring(struct hip *rig, struct hip_ring *ring, u32 registers)
{
	*ring = (struct hip_ring){ registers, machine_alloc(rig->machine, PAGE),
				   0 };
	hip_write(rig, registers + HNS_RING_ADDRESS_LOW, ring->address);
	hip_write(rig, registers + HNS_RING_ADDRESS_HIGH, ring->address >> 32);
	hip_write(rig, registers + HNS_RING_DEPTH,
		  RING_DEPTH / HNS_RING_DEPTH_UNIT);
	hip_write(rig, registers + HNS_RING_CONSUMER, 0);
	hip_write(rig, registers + HNS_RING_PRODUCER, 0);
}

static void set_entry_size(struct hip *rig, u32 table, u32 size)
{
	hns_set(rig->request->payload, HNS_ENTRY_SIZE_TABLE, table);
	hns_set(rig->request->payload, HNS_ENTRY_SIZE_BYTES, size);
	check_eq(hip_try(rig, HNS_OP_SET_ENTRY_SIZE, HIP_WRITE, 1), 0);
}

static void start_table(struct hip *rig, enum hns_table_kind kind, u8 opcode)
{
	u64 page = machine_alloc(rig->machine, PAGE << TABLE_PAGE_SHIFT);
	u32 levels = kind == HNS_SCC_TABLE ? 1 : rig->table_hops + 1;

	rig->table_pages[kind] = page;
	page = hip_list(rig, &page, 1, rig->table_hops);
	for (u32 level = 0; level < levels; level++) {
		check_eq(hip_mail_page(rig, opcode + level, 0, page),
			 HNS_MAILBOX_OK);
		page = le64toh(*(__le64 *)machine_at(rig->machine, page));
	}
}

static void start_tables(struct hip *rig, bool has_scc)
{
	for (u32 kind = 0; kind < HNS_TABLE_COUNT; kind++) {
		__le32 *word = rig->request->payload + kind;

		hns_set(word, HNS_GEOMETRY_HOPS, rig->table_hops);
		hns_set(word, HNS_GEOMETRY_DATA_PAGE, TABLE_PAGE_SHIFT);
	}
	check_eq(hip_try(rig, HNS_OP_SET_GEOMETRY, HIP_WRITE, 1), 0);
	if (rig->revision == HIP09) {
		set_entry_size(rig, HNS_ENTRY_SIZE_OF_QP, HNS_QPC_SIZE_HIP09);
		set_entry_size(rig, HNS_ENTRY_SIZE_OF_SCC, HNS_SCC_SIZE_HIP09);
	}
	start_table(rig, HNS_QP_TABLE, HNS_MAIL_SET_QP_TABLE);
	start_table(rig, HNS_CQ_TABLE, HNS_MAIL_SET_CQ_TABLE);
	start_table(rig, HNS_MR_TABLE, HNS_MAIL_SET_MR_TABLE);
	start_table(rig, HNS_SRQ_TABLE, HNS_MAIL_SET_SRQ_TABLE);
	if (has_scc)
		start_table(rig, HNS_SCC_TABLE, HNS_MAIL_SET_SCC_TABLE);
}

static u64 create_eq(struct hip *rig, u8 opcode, u32 number)
{
	u64 ring = machine_alloc(rig->machine, PAGE);

	hns_set(rig->in, HNS_EQC_STATE, HNS_STATE_VALID);
	hns_set(rig->in, HNS_EQC_ARMING, HNS_EQ_ALWAYS_ARMED);
	hns_set(rig->in, HNS_EQC_NUMBER, number);
	hns_set(rig->in, HNS_EQC_ROOT, ring >> HNS_ROOT_SHIFT);
	hns_set(rig->in, HNS_EQC_FIRST_PAGE, ring >> HNS_PAGE_SHIFT);
	hns_set(rig->in, HNS_EQC_LOG_DEPTH, LOG_EQ_DEPTH);
	hns_set(rig->in, HNS_EQC_LONG_ENTRIES, rig->revision != HIP08);
	check_eq(hip_mail(rig, opcode, number), HNS_MAILBOX_OK);
	hip_write(rig, HNS_REG_EQ_ENABLE + number * sizeof(u32), 1);
	return ring;
}

/* The GID is the MAC, followed by zeroes. */
static void start_address(struct hip *rig)
{
	__le32 *first = rig->request[0].payload;

	rig->mac = 0x0a0b0c0d02ULL | (u64)rig->machine->host.index << 40;
	if (rig->revision == HIP08) {
		hns_set(first, HNS_MAC_ADDRESS, rig->mac);
		check_eq(hip_try(rig, HNS_OP_SET_MAC, HIP_WRITE, 1), 0);
		hns_set(first + WORDS(HNS_GID_OFFSET), HNS_BITS(47, 0),
			rig->mac);
		check_eq(hip_try(rig, HNS_OP_SET_GID, HIP_WRITE, 1), 0);
		return;
	}
	hns_set(first, HNS_ADDRESS_PAGE,
		machine_alloc(rig->machine, PAGE) >> HNS_PAGE_SHIFT);
	check_eq(hip_try(rig, HNS_OP_SET_ADDRESS_PAGE, HIP_WRITE, 1), 0);
	hns_set(first, HNS_BITS(47, 0), rig->mac);
	hns_set(rig->request[1].payload, HNS_ADDRESS1_MAC, rig->mac);
	check_eq(hip_try(rig, HNS_OP_SET_ADDRESS, HIP_WRITE, 2), 0);
}

void hip_describe_cq(struct hip *rig, u32 number)
{
	hns_set(rig->in, HNS_CQC_STATE, HNS_STATE_VALID);
	hns_set(rig->in, HNS_CQC_NUMBER, number);
	hns_set(rig->in, HNS_CQC_LOG_DEPTH, HIP_LOG_DEPTH);
	hns_set(rig->in, HNS_CQC_HOPS, 1);
	hns_set(rig->in, HNS_CQC_ROOT,
		hip_list(rig, &rig->cq_ring, 1, 1) >> HNS_ROOT_SHIFT);
	hns_set(rig->in, HNS_CQC_FIRST_PAGE, rig->cq_ring >> HNS_PAGE_SHIFT);
	hns_set(rig->in, HNS_CQC_HAS_RECORD, 1);
	hns_set(rig->in, HNS_CQC_RECORD, rig->cq_record >> HNS_RECORD_SHIFT);
}

void hip_describe_mr(struct hip *rig, u32 key, const u64 *pages, u32 count,
		     u32 hops)
{
	hns_set(rig->in, HNS_MRC_STATE, HNS_STATE_VALID);
	hns_set(rig->in, HNS_MRC_PD, HIP_PD);
	hns_set(rig->in, HNS_MRC_KEY, key);
	hns_set(rig->in, HNS_MRC_IOVA, HIP_IOVA);
	hns_set(rig->in, HNS_MRC_LENGTH, (u64)count * PAGE);
	hns_set(rig->in, HNS_MRC_PAGE_COUNT, count);
	hns_set(rig->in, HNS_MRC_HOPS, hops);
	hns_set(rig->in, HNS_MRC_ROOT,
		hip_list(rig, pages, count, hops) >> HNS_ROOT_SHIFT);
	hns_set(rig->in, HNS_MRC_LOCAL_WRITE, 1);
	hns_set(rig->in, HNS_MRC_REMOTE_WRITE, 1);
	hns_set(rig->in, HNS_MRC_REMOTE_READ, 1);
	hns_set(rig->in, HNS_MRC_REMOTE_ATOMIC, 1);
}

static void start_objects(struct hip *rig)
{
	u64 memory = machine_alloc(rig->machine, HIP_MEMORY);

	rig->aeq = create_eq(rig, HNS_MAIL_CREATE_AEQ, HNS_CEQS);
	rig->ceq = create_eq(rig, HNS_MAIL_CREATE_CEQ, 0);
	rig->cq_ring = machine_alloc(rig->machine, PAGE);
	rig->cq_record = machine_alloc(rig->machine, PAGE);
	hip_describe_cq(rig, HIP_CQ);
	check_eq(hip_mail(rig, HNS_MAIL_CREATE_CQ, HIP_CQ), HNS_MAILBOX_OK);
	rig->memory = machine_at(rig->machine, memory);
	hip_describe_mr(rig, HIP_KEY, &memory, HIP_MEMORY / PAGE, 0);
	check_eq(hip_mail(rig, HNS_MAIL_CREATE_MR, 1), HNS_MAILBOX_OK);
	rig->events_read = 0;
	rig->polled = 0;
	rig->next_qp = FIRST_QP;
}

void hip_start(struct hip *rig)
{
	start_ring(rig, &rig->nic_ring, HNS_REG_NIC_COMMAND_RING);
	start_ring(rig, &rig->roce_ring, HNS_REG_COMMAND_RING);
	hns_set(rig->request->payload, HNS_MAC_TRANSMITS, 1);
	hns_set(rig->request->payload, HNS_MAC_RECEIVES, 1);
	hip_nic(rig, HNS_NIC_MAC_MODE, HIP_WRITE);

	check_eq(hip_try(rig,
			 rig->revision == HIP09_VF ? HNS_OP_VF_CAPABILITIES :
						     HNS_OP_CAPABILITIES,
			 HIP_READ, 5),
		 0);
	rig->table_hops = hns_get(rig->reply[1].payload, HNS_CAP1_TABLE_HOPS) %
			  HNS_CAP_NO_HOPS;
	start_tables(rig,
		     hns_get(rig->reply[2].payload, HNS_CAP2_LOW_FEATURES) &
			     BIT(HNS_HAS_FLOW_CONTROL));
	start_address(rig);
	start_objects(rig);
}

struct hip *hip_create(enum hip_revision revision, const char *setting)
{
	static const struct nic_type *const types[] = {
		[HIP08] = &hns_hip08_nic_type,
		[HIP09] = &hns_hip09_nic_type,
		[HIP09_VF] = &hns_vf_nic_type,
	};
	struct machine *machine = machine_create();
	struct hip *rig = &rigs[machine->host.index];

	*rig = (struct hip){ .machine = machine, .revision = revision };
	rig->nic = machine_add_nic(machine, types[revision]);
	if (setting)
		hip_set(rig, setting);
	machine_plug(rig->machine, &rig->nic->pci);
	rig->mailbox = machine_alloc(rig->machine, 2 * PAGE);
	rig->in = machine_at(rig->machine, rig->mailbox);
	rig->out = rig->in + WORDS(PAGE);
	hip_start(rig);
	return rig;
}

void hip_change(struct hip *rig, unsigned int field, u64 value)
{
	u32 size = rig->revision != HIP08 ? HNS_QPC_SIZE_HIP09 :
					    HNS_QPC_SIZE_HIP08;
	__le32 *mask = rig->in + WORDS(size);

	if (is_zero(mask, size))
		memset(mask, 0xff, size);
	hns_set(rig->in, field, value);
	hns_set(mask, field, 0);
}

u8 hip_move(struct hip_qp *qp, enum hns_qp_state state)
{
	hip_change(qp->rig, HNS_QPC_STATE, state);
	return hip_mail(qp->rig, HNS_MAIL_MODIFY_QP, qp->number);
}

void hip_scc_clear(struct hip *rig, u32 number)
{
	check_eq(hip_try(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE, 1), 0);
	hns_set(rig->request->payload, HNS_SCC_CLEAR_QP, number);
	check_eq(hip_try(rig, HNS_OP_SCC_CLEAR, HIP_WRITE, 1), 0);
}

bool hip_scc_is_done(struct hip *rig)
{
	check_eq(hip_try(rig, HNS_OP_SCC_QUERY, HIP_READ, 1), 0);
	return hns_get(rig->reply->payload, HNS_SCC_QUERY_DONE);
}

/* Each queue has another number of hops, and so one entry of the root. */
static void describe_queues(struct hip_qp *qp)
{
	struct hip *rig = qp->rig;
	u64 entries[] = { hip_list(rig, &qp->sq, 1, 1), qp->extra_sges,
			  hip_list(rig, &qp->rq, 1, 2) };

	hip_change(rig, HNS_QPC_ROOT,
		   hip_list(rig, entries, ARRAY_SIZE(entries), 1) >>
			   HNS_ROOT_SHIFT);
	hip_change(rig, HNS_QPC_SQ_HOPS, 2);
	hip_change(rig, HNS_QPC_SGE_HOPS, 1);
	hip_change(rig, HNS_QPC_RQ_HOPS, 3);
	hip_change(rig, HNS_QPC_SQ_FIRST_PAGE, qp->sq >> HNS_PAGE_SHIFT);
	hip_change(rig, HNS_QPC_SGE_FIRST_PAGE,
		   qp->extra_sges >> HNS_PAGE_SHIFT);
	hip_change(rig, HNS_QPC_RQ_FIRST_PAGE, qp->rq >> HNS_PAGE_SHIFT);
	hip_change(rig, HNS_QPC_LOG_SQ_DEPTH, HIP_LOG_DEPTH);
	hip_change(rig, HNS_QPC_LOG_EXTRA_SGES, 8);
	hip_change(rig, HNS_QPC_LOG_RQ_DEPTH, HIP_LOG_DEPTH);
	hip_change(rig, HNS_QPC_LOG_RECEIVE_SGES, HIP_LOG_SLOTS);
	hip_change(rig, HNS_QPC_HAS_RQ_RECORD, 1);
	hip_change(rig, HNS_QPC_RQ_RECORD, qp->record >> HNS_RECORD_SHIFT);
}

struct hip_qp hip_prepare_qp(struct hip *rig, enum hns_service service)
{
	u64 pages = machine_alloc(rig->machine, 4 * PAGE);
	struct hip_qp qp = {
		.rig = rig,
		.number = rig->next_qp++,
		.sq = pages,
		.extra_sges = pages + PAGE,
		.rq = pages + 2 * PAGE,
		.record = pages + 3 * PAGE,
	};

	describe_queues(&qp);
	hip_change(rig, HNS_QPC_SERVICE, service);
	hip_change(rig, HNS_QPC_PD, HIP_PD);
	hip_change(rig, HNS_QPC_SEND_CQ, HIP_CQ);
	hip_change(rig, HNS_QPC_RECEIVE_CQ, HIP_CQ);
	hip_change(rig, HNS_QPC_QKEY_OR_XRCD, HIP_QKEY);
	hip_change(rig, HNS_QPC_SIGNALS_ON_REQUEST, 1);
	hip_change(rig, HNS_QPC_MAY_FAST_REGISTER, 1);
	hip_change(rig, HNS_QPC_REMOTE_READ, 1);
	hip_change(rig, HNS_QPC_REMOTE_WRITE, 1);
	hip_change(rig, HNS_QPC_REMOTE_ATOMIC, 1);
	return qp;
}

struct hip_qp hip_create_qp(struct hip *rig, enum hns_service service)
{
	struct hip_qp qp = hip_prepare_qp(rig, service);

	if (rig->revision == HIP08) {
		hip_scc_clear(rig, qp.number);
		check(hip_scc_is_done(rig));
	}
	check_eq(hip_move(&qp, HNS_QP_INIT), HNS_MAILBOX_OK);
	return qp;
}

void hip_connect(struct hip_qp *qp, const struct hip_qp *peer)
{
	const u32 gid = HNS_QPC_PEER_GID_OFFSET * 8;
	struct hip *rig = qp->rig;

	hip_change(rig, HNS_QPC_PEER_QP, peer->number);
	hip_change(rig, HNS_QPC_PEER_MAC, peer->rig->mac);
	hip_change(rig, HNS_BITS(gid + 47, gid), peer->rig->mac);
	hip_change(rig, HNS_QPC_MTU, 3);
	check_eq(hip_move(qp, HNS_QP_RTR), HNS_MAILBOX_OK);

	hip_change(rig, HNS_QPC_RETRIES, 1);
	hip_change(rig, HNS_QPC_RNR_RETRIES, 1);
	hip_change(rig, HNS_QPC_ACK_TIMEOUT,
		   ACK_TIMEOUT_4MS + (rig->revision == HIP08 ?
					      HNS_ACK_TIMEOUT_BIAS_HIP08 :
					      0));
	check_eq(hip_move(qp, HNS_QP_RTS), HNS_MAILBOX_OK);
}

u64 hip_query(struct hip_qp *qp, unsigned int field)
{
	check_eq(hip_mail(qp->rig, HNS_MAIL_QUERY_QP, qp->number),
		 HNS_MAILBOX_OK);
	return hns_get(qp->rig->out, field);
}

void hip_put_sge(__le32 *slot, u32 offset, u32 length)
{
	hns_set(slot, HNS_SGE_ADDRESS, HIP_IOVA + offset);
	hns_set(slot, HNS_SGE_LENGTH, length);
	hns_set(slot, HNS_SGE_KEY, HIP_KEY);
}

__le32 *hip_wqe(struct hip_qp *qp, u8 opcode, u32 offset, u32 length)
{
	__le32 *wqe =
		machine_at(qp->rig->machine,
			   qp->sq + qp->sent++ % HIP_DEPTH * HNS_SEND_WQE_SIZE);

	memset(wqe, 0, HNS_SEND_WQE_SIZE);
	hns_set(wqe, HNS_WQE_OPCODE, opcode);
	hns_set(wqe, HNS_WQE_SIGNALLED, 1);
	if (length) {
		hns_set(wqe, HNS_WQE_LENGTH, length);
		hns_set(wqe, HNS_WQE_SGE_COUNT, 1);
		hns_set(wqe, HNS_WQE_REMOTE_KEY, HIP_KEY);
		hns_set(wqe, HNS_WQE_REMOTE_ADDRESS, HIP_IOVA);
		hip_put_sge(wqe + WORDS(HNS_WQE_BODY_OFFSET), offset, length);
	}
	return wqe;
}

void hip_ring(struct hip_qp *qp)
{
	hip_doorbell(qp->rig, HNS_RING_SQ, qp->number, qp->sent);
}

void hip_receive(struct hip_qp *qp, u32 offset, u32 length)
{
	struct machine *machine = qp->rig->machine;
	u32 size = HNS_SGE_SIZE << HIP_LOG_SLOTS;
	__le32 *wqe =
		machine_at(machine, qp->rq + qp->received++ % HIP_DEPTH * size);

	hip_put_sge(wqe, offset, length);
	hns_set(wqe + WORDS(HNS_SGE_SIZE), HNS_SGE_LENGTH, HNS_SGE_END);
	*(__le32 *)machine_at(machine, qp->record) = htole32(qp->received);
}

const __le32 *hip_poll(struct hip *rig)
{
	const __le32 *cqe = machine_at(rig->machine,
				       rig->cq_ring + rig->polled % HIP_DEPTH *
							      HNS_CQE_SIZE);

	if (hns_get(cqe, HNS_CQE_OWNER) == !!(rig->polled & HIP_DEPTH))
		return NULL;
	*(__le32 *)machine_at(rig->machine, rig->cq_record) =
		htole32(++rig->polled);
	return cqe;
}

const __le32 *hip_event(struct hip *rig)
{
	u32 size = rig->revision != HIP08 ? HNS_LONG_ENTRY_SIZE : HNS_AEQE_SIZE;
	const __le32 *entry =
		machine_at(rig->machine, rig->aeq + rig->events_read * size);

	if (!hns_get(entry, HNS_EQE_OWNER))
		return NULL;
	rig->events_read++;
	return entry;
}

u8 hip_status(struct hip *rig)
{
	const __le32 *cqe = hip_poll(rig);

	check(cqe);
	return hns_get(cqe, HNS_CQE_STATUS);
}
