// SPDX-License-Identifier: GPL-2.0
#include "tests/toy_nic.h"

#define FIRST_KEY 0x50
#define IOVA	  0x7f0000000123ULL

static struct toy *toy_of(struct port *port)
{
	return container_of(port, struct toy, port);
}

static struct qp *find_qp(struct port *port, u32 number)
{
	struct qp *qp = &toy_of(port)->qp;

	return qp->number == number ? qp : NULL;
}

static const struct mr *find_mr(struct port *port, u32 key, enum key_kind kind)
{
	struct toy *toy = toy_of(port);

	return key - FIRST_KEY < toy->mr_count ? &toy->mrs[key - FIRST_KEY] :
						 NULL;
}

static bool next_send(struct qp *qp, struct send_wr *wr)
{
	struct toy *toy = toy_of(qp->port);

	if (toy->sends_taken == toy->sends_posted)
		return false;
	*wr = toy->sends[toy->sends_taken++];
	return true;
}

static bool next_recv(struct qp *qp, struct recv_wr *wr)
{
	struct toy *toy = toy_of(qp->port);

	if (toy->receives_taken == toy->receives_posted)
		return false;
	*wr = toy->receives[toy->receives_taken++];
	return true;
}

static bool complete(struct qp *qp, const struct completion *completion)
{
	struct toy *toy = toy_of(qp->port);

	if (toy->completed == toy->cq_room)
		return false;
	toy->completions[toy->completed++] = *completion;
	return true;
}

static bool accepts_rdma(struct qp *qp, const struct gid *source)
{
	return !toy_of(qp->port)->refuses_rdma;
}

static void reset(struct pci_function *pci)
{
}

struct toy *toy_create(enum qp_service service)
{
	static const struct pci_layout layout = { .vectors = 1,
						  .reset = reset };
	static const struct port_ops ops = {
		.find_qp = find_qp,
		.find_mr = find_mr,
		.next_send = next_send,
		.next_recv = next_recv,
		.complete = complete,
		.accepts_rdma = accepts_rdma,
	};
	struct toy *toy = zalloc(sizeof(*toy));

	toy->machine = machine_create();
	toy->cq_room = TOY_DEPTH;
	pci_init(&toy->pci, &layout, &toy->machine->host);
	machine_plug(toy->machine, &toy->pci);
	toy->port = (struct port){
		.ops = &ops,
		.pci = &toy->pci,
		.gid.bytes = { 1 + toy->machine->host.index },
		.mtu = TOY_MTU,
		.max_rdma_size = 16 * MIB,
		.up = true,
	};
	fabric_attach(&test_fabric, &toy->port);

	qp_init(&toy->qp, &toy->port);
	toy->qp.service = service;
	toy->qp.number = 0x90 + toy->machine->host.index;
	toy->qp.pd = TOY_PD;
	toy->qp.qkey = TOY_QKEY;
	toy->qp.send_depth = TOY_DEPTH;
	qp_set_state(&toy->qp, QP_RTS);
	return toy;
}

struct sge toy_region(struct toy *toy, u32 length, unsigned int access)
{
	u64 count = div_round_up(IOVA % PAGE + length, PAGE);
	u64 memory = machine_alloc(toy->machine, count * PAGE);
	u64 *pages = zalloc(count * sizeof(*pages));

	check(toy->mr_count < ARRAY_SIZE(toy->mrs));
	for (u64 i = 0; i < count; i++)
		pages[i] = memory + (count - 1 - i) * PAGE;
	toy->mrs[toy->mr_count] = (struct mr){
		.pd = TOY_PD,
		.access = access,
		.iova = IOVA,
		.length = length,
		.page_shift = 12,
		.pages = pages,
	};
	return (struct sge){ IOVA, length, FIRST_KEY + toy->mr_count++ };
}

struct mr *toy_mr(struct toy *toy, struct sge sge)
{
	return &toy->mrs[sge.key - FIRST_KEY];
}

u8 *toy_byte(struct toy *toy, struct sge sge, u64 offset)
{
	u64 address = sge.address + offset;
	u64 page = toy_mr(toy, sge)->pages[address / PAGE - IOVA / PAGE];

	return machine_at(toy->machine, page + address % PAGE);
}

static u8 pattern(u64 position)
{
	return 1 + position % 251;
}

void toy_fill(struct toy *toy, struct sge sge, u64 position)
{
	for (u32 i = 0; i < sge.length; i++)
		*toy_byte(toy, sge, i) = pattern(position + i);
}

bool toy_holds(struct toy *toy, struct sge sge, u64 position)
{
	for (u32 i = 0; i < sge.length; i++) {
		if (*toy_byte(toy, sge, i) != pattern(position + i))
			return false;
	}
	return true;
}

bool toy_is_untouched(struct toy *toy, struct sge sge)
{
	for (u32 i = 0; i < sge.length; i++) {
		if (*toy_byte(toy, sge, i))
			return false;
	}
	return true;
}

struct send_wr toy_send(const struct toy *to, struct sge local)
{
	return (struct send_wr){
		.opcode = WR_SEND,
		.signalled = true,
		.destination = { to->port.gid, to->qp.number, TOY_QKEY },
		.sge_count = 1,
		.sges = { local },
	};
}

struct send_wr toy_rdma(enum wr_opcode opcode, const struct toy *to,
			struct sge local, struct sge remote)
{
	struct send_wr wr = toy_send(to, local);

	wr.opcode = opcode;
	wr.remote_address = remote.address;
	wr.remote_key = remote.key;
	return wr;
}

void toy_post_send(struct toy *toy, struct send_wr wr)
{
	check(toy->sends_posted < TOY_DEPTH);
	wr.id = toy->sends_posted + 1;
	toy->sends[toy->sends_posted++] = wr;
	qp_kick(&toy->qp);
	run_for(0);
}

struct recv_wr *toy_post_recv(struct toy *toy, struct sge sge)
{
	struct recv_wr *wr = &toy->receives[toy->receives_posted];

	check(toy->receives_posted < TOY_DEPTH);
	*wr = (struct recv_wr){ .id = ++toy->receives_posted,
				.sge_count = 1,
				.sges = { sge } };
	return wr;
}

struct completion toy_poll(struct toy *toy)
{
	check(toy_unpolled(toy));
	return toy->completions[toy->polled++];
}

enum wc_status toy_run(struct toy *toy, struct send_wr wr)
{
	struct completion completion;

	toy_post_send(toy, wr);
	completion = toy_poll(toy);
	check_eq(completion.id, toy->sends_posted);
	return completion.status;
}
