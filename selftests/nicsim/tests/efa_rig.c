// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/eventfd.h>

#include "tests/efa_rig.h"

/* The tests write firmware fields without converting them. */
static_assert(__BYTE_ORDER == __LITTLE_ENDIAN);

static struct rig rigs[MAX_MACHINES];

static void apply(struct rig *rig, const char *setting, enum setting_time now)
{
	struct message error = {};

	if (settings_apply(efa_nic_type.settings, rig->nic, setting, now,
			   &error))
		test_fail(__FILE__, __LINE__, "%s", error.text);
}

void rig_set(struct rig *rig, const char *setting)
{
	apply(rig, setting, SETTING_ON_THE_FLY);
}

struct rig *rig_create(const char *setting)
{
	struct machine *machine = machine_create();
	struct rig *rig = &rigs[machine->host.index];

	*rig = (struct rig){ .machine = machine };
	rig->nic = machine_add_nic(machine, &efa_nic_type);
	if (setting)
		apply(rig, setting, SETTING_AT_START);
	machine_plug(rig->machine, &rig->nic->pci);

	for (size_t i = 0; i < ARRAY_SIZE(rig->vector_fds); i++) {
		rig->vector_fds[i] = eventfd(0, EFD_NONBLOCK);
		pci_set_vector(&rig->nic->pci, i, rig->vector_fds[i]);
	}
	rig->read_reply = machine_alloc(rig->machine, PAGE);
	return rig;
}

u64 rig_interrupts(struct rig *rig, unsigned int vector)
{
	eventfd_t count;

	return eventfd_read(rig->vector_fds[vector], &count) ? 0 : count;
}

void rig_write(struct rig *rig, u32 bar, u64 offset, u32 value)
{
	check(pci_bar_write(&rig->nic->pci, bar, offset, &value,
			    sizeof(value)));
}

static void write_address(struct rig *rig, enum efa_reg low, u64 address)
{
	rig_write(rig, EFA_BAR_REGS, low, address);
	rig_write(rig, EFA_BAR_REGS, low + sizeof(u32), address >> 32);
}

u32 rig_read_register(struct rig *rig, u16 offset)
{
	const struct efa_read_reply *reply =
		machine_at(rig->machine, rig->read_reply);
	u16 id = reply->id + 1;

	write_address(rig, EFA_REG_READ_REPLY_LO, rig->read_reply);
	rig_write(rig, EFA_BAR_REGS, EFA_REG_READ_REQUEST,
		  field_prep(EFA_READ_OFFSET, offset) | id);
	check(reply->id == id && reply->offset == offset);
	return reply->value;
}

void rig_reset(struct rig *rig, enum efa_reset_reason reason)
{
	rig_write(rig, EFA_BAR_REGS, EFA_REG_CONTROL,
		  EFA_CONTROL_RESET |
			  field_prep(EFA_CONTROL_RESET_REASON, reason));
	check(rig_read_register(rig, EFA_REG_STATUS) & EFA_STATUS_RESETTING);
	rig_write(rig, EFA_BAR_REGS, EFA_REG_CONTROL, 0);
	check(!(rig_read_register(rig, EFA_REG_STATUS) & EFA_STATUS_RESETTING));
}

static struct efa_ring start_ring(struct rig *rig, enum efa_reg low,
				  enum efa_reg caps, u32 entry_size)
{
	struct efa_ring ring = { machine_alloc(rig->machine, PAGE), RIG_DEPTH,
				 entry_size, 0 };

	write_address(rig, low, ring.address);
	rig_write(rig, EFA_BAR_REGS, caps,
		  RIG_DEPTH | field_prep(EFA_RING_ENTRY_SIZE, entry_size));
	return ring;
}

void rig_probe(struct rig *rig, u32 entry_size)
{
	rig_reset(rig, EFA_RESET_GENERIC);
	rig->aq = start_ring(rig, EFA_REG_AQ_BASE_LO, EFA_REG_AQ_CAPS,
			     entry_size);
	rig->acq = start_ring(rig, EFA_REG_ACQ_BASE_LO, EFA_REG_ACQ_CAPS,
			      sizeof(struct efa_acq_entry));
	rig->aenq = start_ring(rig, EFA_REG_AENQ_BASE_LO, EFA_REG_AENQ_CAPS,
			       sizeof(struct efa_aenq_entry));
	rig_write(rig, EFA_BAR_REGS, EFA_REG_AENQ_DOORBELL, 0);
}

struct rig *rig_open(const char *setting)
{
	struct rig *rig = rig_create(setting);

	rig_probe(rig, sizeof(struct efa_aq_wide_entry));
	rig->pd = rig_alloc(rig, EFA_OP_ALLOC_PD);
	rig->uar = rig_alloc(rig, EFA_OP_ALLOC_UAR);
	return rig;
}

void rig_seal(struct efa_aq_wide_entry *entry)
{
	entry->checksum = 0;
	entry->checksum = efa_checksum(entry, sizeof(*entry));
}

struct efa_aq_wide_entry *rig_stage(struct rig *rig, u8 opcode, u8 flags,
				    const void *payload, size_t size)
{
	struct efa_aq_wide_entry *entry =
		machine_at(rig->machine, efa_ring_address(&rig->aq));

	memset(entry, 0, rig->aq.entry_size);
	entry->header = (struct efa_aq_header){
		.id = rig->aq.index & EFA_COMMAND_ID,
		.opcode = opcode,
		.flags = flags | efa_ring_phase(&rig->aq),
	};
	if (rig->aq.entry_size == sizeof(*entry)) {
		memcpy(entry->payload, payload, size);
		rig_seal(entry);
	} else {
		memcpy((u8 *)entry + sizeof(entry->header), payload, size);
	}
	rig->aq.index++;
	return entry;
}

void rig_ring(struct rig *rig)
{
	rig_write(rig, EFA_BAR_REGS, EFA_REG_AQ_DOORBELL, (u16)rig->aq.index);
}

bool rig_poll(struct rig *rig)
{
	const struct efa_acq_entry *entry =
		machine_at(rig->machine, efa_ring_address(&rig->acq));

	if (entry->flags != efa_ring_phase(&rig->acq))
		return false;
	rig->reply = *entry;
	rig->acq.index++;
	return true;
}

u8 rig_execute(struct rig *rig, u8 opcode, u8 flags, const void *payload,
	       size_t size)
{
	u16 id = rig_stage(rig, opcode, flags, payload, size)->header.id;

	rig_ring(rig);
	check(rig_poll(rig));
	check_eq(rig->reply.id, id);
	return rig->reply.status;
}

u8 rig_destroy(struct rig *rig, u8 opcode, u16 number)
{
	struct efa_cmd_number command = { .number = number };

	return rig_command(rig, opcode, command);
}

u16 rig_alloc(struct rig *rig, u8 opcode)
{
	check_eq(rig_execute(rig, opcode, 0, "", 0), EFA_ADMIN_OK);
	return rig_reply(rig, efa_reply_number).number;
}

struct efa_cmd_create_eq rig_eq_command(struct rig *rig)
{
	return (struct efa_cmd_create_eq){
		.depth = RIG_DEPTH,
		.vector = 1,
		.format = sizeof(struct efa_eq_entry) / sizeof(u32),
		.address = machine_alloc(rig->machine, PAGE),
		.events = EFA_EQ_COMPLETIONS,
	};
}

struct efa_cmd_create_cq rig_cq_command(struct rig *rig)
{
	return (struct efa_cmd_create_cq){
		.format = EFA_CQE_WIDE_SIZE / sizeof(u32),
		.sub_cq_depth = RIG_DEPTH,
		.address = machine_alloc(rig->machine, PAGE),
		.sub_cqs = EFA_SUB_CQS,
		.uar = rig->uar,
	};
}

struct efa_cmd_create_qp rig_qp_command(struct rig *rig, u16 cq)
{
	return (struct efa_cmd_create_qp){
		.pd = rig->pd,
		.type = EFA_QP_SRD,
		.rq_address = machine_alloc(rig->machine, PAGE),
		.send_cq = cq,
		.recv_cq = cq,
		.sq_bytes = RIG_DEPTH * EFA_WQE_SIZE,
		.sq_depth = RIG_DEPTH,
		.rq_bytes = RIG_DEPTH * sizeof(struct efa_recv_descriptor),
		.rq_depth = RIG_DEPTH,
		.uar = rig->uar,
	};
}

struct efa_cmd_reg_mr rig_mr_command(struct rig *rig)
{
	u64 page = machine_alloc(rig->machine, PAGE);

	return (struct efa_cmd_reg_mr){
		.pd = rig->pd,
		.pages = { page },
		.length = PAGE,
		.flags = __builtin_ctz(PAGE),
		.access = RIG_ALL_ACCESS,
		.iova = page,
	};
}

u16 rig_create_cq(struct rig *rig)
{
	struct efa_cmd_create_cq command = rig_cq_command(rig);

	check_eq(rig_command(rig, EFA_OP_CREATE_CQ, command), EFA_ADMIN_OK);
	return rig_reply(rig, efa_reply_create_cq).cqn;
}

u16 rig_create_ah(struct rig *rig, const struct rig *peer)
{
	struct efa_cmd_create_ah command = { .pd = rig->pd };

	memcpy(command.gid, &efa_of_nic(peer->nic)->port.gid, EFA_GID_SIZE);
	check_eq(rig_command(rig, EFA_OP_CREATE_AH, command), EFA_ADMIN_OK);
	return rig_reply(rig, efa_reply_number).number;
}

u8 rig_move_qp(struct rig *rig, u32 handle, u32 from, u32 to)
{
	struct efa_cmd_modify_qp command = {
		.mask = EFA_MODIFY_STATE | EFA_MODIFY_CUR_STATE |
			EFA_MODIFY_QKEY,
		.handle = handle,
		.state = to,
		.cur_state = from,
		.qkey = RIG_QKEY,
	};

	return rig_command(rig, EFA_OP_MODIFY_QP, command);
}
