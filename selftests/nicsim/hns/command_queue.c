// SPDX-License-Identifier: GPL-2.0
/*
 * The two command rings. The driver polls for the consumer index, so there is no
 * interrupt. Latency and faults touch only the RoCE ring.
 */
#include <string.h>

#include "hns/command.h"

/* After this long, the in-tree driver may have given up on a command. */
#define DRIVER_TIMEOUT_US 30000

#define DEPTH_MASK GENMASK(12, 0)

static const struct hns_command_type *
find_type(const struct hns_command_type *type, unsigned int opcode)
{
	for (; type->name; type++) {
		if (opcode - type->opcode <= type->more_opcodes)
			return type;
	}
	return NULL;
}

const char *hns_command_name(unsigned int opcode)
{
	const struct hns_command_type *type;

	if (opcode >= HNS_MAIL_FAULTS)
		return hns_mail_name(opcode - HNS_MAIL_FAULTS);
	type = find_type(hns_roce_commands, opcode);
	return type ? type->name : NULL;
}

static u64 slot_address(const struct hns_command_ring *ring, u32 index)
{
	return ring->address + (ring->consumer + index) % ring->depth *
				       sizeof(struct hns_descriptor);
}

/* Long NIC commands have no headers but the first, so they end with the ring. */
static bool fetch(struct hns_command *command, struct hns_command_ring *ring)
{
	u32 pending =
		(ring->producer + ring->depth - ring->consumer) % ring->depth;
	struct hns *hns = command->hns;
	bool continues = true;

	while (continues) {
		struct hns_descriptor *next =
			&command->descriptors[command->count];

		if (command->count == min_u64(pending, HNS_MAX_DESCRIPTORS))
			return hns_violation(hns, "a command has no end");
		if (!pci_dma_read(&hns->nic.pci, "a command",
				  slot_address(ring, command->count++), next,
				  sizeof(*next)))
			return false;
		if (ring == &hns->state.nic_ring)
			continues = command->count < pending;
		else
			continues = le16toh(next->flags) &
				    HNS_DESCRIPTOR_CONTINUES;
	}
	command->opcode = le16toh(command->descriptors->opcode);
	command->reads = le16toh(command->descriptors->flags) &
			 HNS_DESCRIPTOR_READS;
	command->payload = command->descriptors->payload;
	return true;
}

static bool check_form(const struct hns_command *command,
		       const struct hns_command_type *type)
{
	struct hns *hns = command->hns;

	if (!(le16toh(command->descriptors->flags) & HNS_DESCRIPTOR_VALID))
		return hns_violation(hns, "the descriptor is not marked valid");
	if (type->rules & (hns->is_vf ? HNS_ONLY_PF : HNS_ONLY_VF))
		return hns_violation(hns, "it is not for a %s",
				     hns->is_vf ? "VF" : "PF");
	if (type->descriptors && command->count != type->descriptors)
		return hns_violation(hns, "it takes %u descriptors, not %u",
				     type->descriptors, command->count);
	if (type->rules & (command->reads ? HNS_ONLY_WRITES : HNS_ONLY_READS))
		return hns_violation(hns, "it cannot be %s",
				     command->reads ? "read" : "written");
	return true;
}

static u16 execute(struct hns_command *command,
		   const struct hns_command_type *type)
{
	struct hns *hns = command->hns;
	bool done;

	if (!type ||
	    type->rules & (hns->is_hip09 ? HNS_ONLY_HIP08 : HNS_ONLY_HIP09))
		return HNS_RESULT_UNSUPPORTED;
	hns->subject = type->name;
	done = check_form(command, type) &&
	       (!type->execute || type->execute(command));
	hns->subject = NULL;
	return done ? HNS_RESULT_OK : HNS_RESULT_BAD_PARAMETER;
}

static void write_back(struct hns_command *command,
		       struct hns_command_ring *ring, u16 result)
{
	for (u32 i = 0; i < command->count; i++) {
		struct hns_descriptor *descriptor = &command->descriptors[i];

		if (le16toh(descriptor->opcode) == command->opcode)
			descriptor->result = htole16(result);
		pci_dma_write(&command->hns->nic.pci, "a reply",
			      slot_address(ring, i), descriptor,
			      sizeof(*descriptor));
	}
	ring->consumer = (ring->consumer + command->count) % ring->depth;
}

static void complete(struct hns_command *command, struct hns_command_ring *ring,
		     const struct hns_command_type *type, struct fault fault)
{
	size_t size = command->count * sizeof(struct hns_descriptor);
	struct hns_descriptor in[HNS_MAX_DESCRIPTORS];
	struct hns *hns = command->hns;
	struct trace *trace;
	u16 result;

	memcpy(in, command->descriptors, size);
	result = fault.kind == FAULT_FAIL ? fault.status :
					    execute(command, type);
	if (fault_forge(&fault, command->descriptors, size))
		hns_mislead(hns);
	write_back(command, ring, result);

	trace = host_begin_record(hns->host);
	trace_string(trace, "queue",
		     ring == &hns->state.nic_ring ? "nic" : "roce");
	trace_number(trace, "opcode", command->opcode);
	trace_string(trace, "name", type ? type->name : "unknown");
	trace_number(trace, "status", result);
	trace_hex(trace, "in", in, size);
	trace_hex(trace, "out", command->descriptors, size);
	if (command->posted_mail)
		hns_mailbox_trace(hns, trace);
	trace_end(trace);
	if (command->posted_mail)
		hns_mailbox_start(hns);
}

static void hold(struct hns_command *command, const char *name)
{
	struct hns *hns = command->hns;
	struct trace *trace = host_begin_event(hns->host, "command-dropped");

	trace_string(trace, "name", name);
	trace_hex(trace, "in", command->descriptors,
		  command->count * sizeof(struct hns_descriptor));
	trace_end(trace);
	hns->state.roce_ring.is_held = true;
	hns->roce.leaks_excused = true;
}

static void delay(struct hns *hns, u32 delay_us)
{
	hns->state.roce_ring.is_held = true;
	hns->roce.leaks_excused |= delay_us >= DRIVER_TIMEOUT_US;
	timer_start(hns->host->loop, &hns->command_delay, delay_us);
}

static void serve_roce_command(struct hns *hns, bool may_strike)
{
	struct hns_command_ring *ring = &hns->state.roce_ring;
	struct hns_command command = { .hns = hns };
	const struct hns_command_type *type;
	struct fault fault = {};

	if (!fetch(&command, ring)) {
		ring->consumer = ring->producer;
		return;
	}
	type = find_type(hns_roce_commands, command.opcode);
	if (type && may_strike) {
		hns_reset_if_due(hns, command.opcode);
		fault = faults_check(&hns->nic.faults.commands, command.opcode);
	}
	if (fault.kind != FAULT_NONE) {
		hns_scc_interrupt(hns, command.opcode);
		if (type->rules & HNS_NEEDED_TO_FREE)
			hns->roce.leaks_excused = true;
	}
	if (fault.kind == FAULT_DROP)
		hold(&command, type->name);
	else if (fault.kind == FAULT_DELAY)
		delay(hns, fault.delay_us);
	else
		complete(&command, ring, type, fault);
	if (!may_strike || hns->nic.faults.latency_us >= DRIVER_TIMEOUT_US)
		hns_scc_interrupt(hns, command.opcode);
}

static void serve_roce_ring(struct hns *hns)
{
	struct hns_command_ring *ring = &hns->state.roce_ring;
	u32 latency_us = hns->nic.faults.latency_us;

	if (hns_has_stopped(hns))
		return;
	while (ring->consumer != ring->producer && !ring->is_held) {
		if (latency_us) {
			hns->roce.leaks_excused |= latency_us >=
						   DRIVER_TIMEOUT_US;
			timer_start(hns->host->loop, &hns->command_delay,
				    latency_us);
			return;
		}
		timer_stop(&hns->command_delay);
		serve_roce_command(hns, true);
	}
}

static void serve_delayed(struct timer *timer)
{
	struct hns *hns = container_of(timer, struct hns, command_delay);
	struct hns_command_ring *ring = &hns->state.roce_ring;

	if (ring->is_held)
		hns_commands_release(hns);
	else if (ring->consumer != ring->producer)
		serve_roce_command(hns, true);
	serve_roce_ring(hns);
}

void hns_commands_release(struct hns *hns)
{
	if (!hns->state.roce_ring.is_held || hns_has_stopped(hns))
		return;
	timer_stop(&hns->command_delay);
	hns->state.roce_ring.is_held = false;
	serve_roce_command(hns, false);
	serve_roce_ring(hns);
}

static void serve_nic_ring(struct hns *hns)
{
	struct hns_command_ring *ring = &hns->state.nic_ring;
	struct hns_command command = { .hns = hns };

	if (ring->consumer == ring->producer)
		return;
	if (fetch(&command, ring))
		complete(&command, ring,
			 find_type(hns_nic_commands, command.opcode),
			 (struct fault){});
	ring->consumer = ring->producer;
}

static void set_producer(struct hns *hns, struct hns_command_ring *ring,
			 u32 value)
{
	if (value && value >= ring->depth) {
		hns_violation(hns, "command index %u lies outside its ring",
			      value);
		return;
	}
	ring->producer = value;
	/* The in-tree driver writes its next command over one that timed out. */
	ring->is_held = false;
	if (ring == &hns->state.nic_ring)
		serve_nic_ring(hns);
	else
		serve_roce_ring(hns);
}

/* Whatever was pending goes when a ring is set up anew. */
static void restart(struct hns_command_ring *ring)
{
	ring->producer = 0;
	ring->consumer = 0;
	ring->is_held = false;
}

static void set_depth(struct hns *hns, struct hns_command_ring *ring, u32 value)
{
	u32 depth = (value & DEPTH_MASK) * HNS_RING_DEPTH_UNIT;

	if (depth != ring->depth)
		restart(ring);
	ring->depth = depth;
	if (ring == &hns->state.nic_ring && value & HNS_RESET_HANDSHAKE)
		hns_reset_handshake(hns);
}

bool hns_ring_write(struct hns *hns, struct hns_command_ring *ring, u32 offset,
		    u32 value)
{
	switch (offset) {
	case HNS_RING_ADDRESS_LOW:
		ring->address = (ring->address & GENMASK_ULL(63, 32)) | value;
		return true;
	case HNS_RING_ADDRESS_HIGH:
		ring->address = (u64)value << 32 | (u32)ring->address;
		return true;
	case HNS_RING_DEPTH:
		set_depth(hns, ring, value);
		return true;
	case HNS_RING_PRODUCER:
		set_producer(hns, ring, value);
		return true;
	case HNS_RING_CONSUMER:
		if (value)
			hns_violation(hns, "a command ring must start at 0");
		restart(ring);
		return true;
	}
	return false;
}

u32 hns_ring_read(const struct hns_command_ring *ring, u32 offset)
{
	switch (offset) {
	case HNS_RING_ADDRESS_LOW:
		return ring->address;
	case HNS_RING_ADDRESS_HIGH:
		return ring->address >> 32;
	case HNS_RING_DEPTH:
		return ring->depth / HNS_RING_DEPTH_UNIT;
	case HNS_RING_PRODUCER:
		return ring->producer;
	case HNS_RING_CONSUMER:
		return ring->consumer;
	}
	return 0;
}

void hns_commands_init(struct hns *hns)
{
	timer_init(&hns->command_delay, serve_delayed);
}
