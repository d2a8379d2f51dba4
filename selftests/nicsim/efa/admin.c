// SPDX-License-Identifier: GPL-2.0
/*
 * The admin queues. A command is copied when its doorbell rings, but takes
 * effect and reads its buffers only as it completes. So a driver that frees a
 * buffer of a delayed command is caught.
 */
#include <stdlib.h>
#include <string.h>

#include "efa/command.h"

#define CRC16_REFLECTED_POLYNOMIAL 0xa001

/* High, so that the low bits still name a slot that is waiting. */
#define WRONG_ID_BIT BIT(11)

u16 efa_checksum(const void *entry, size_t size)
{
	const u8 *bytes = entry;
	u16 crc = UINT16_MAX;

	for (size_t i = 0; i < size; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^
			      (crc & 1 ? CRC16_REFLECTED_POLYNOMIAL : 0);
	}
	return ~crc;
}

static struct efa_command *to_command(struct list *node)
{
	return container_of(node, struct efa_command, node);
}

static const char *name_of(const struct efa_command *command)
{
	return efa_command_name(command->entry.header.opcode) ?: "unknown";
}

static void free_command(struct efa_command *command)
{
	command->efa->admin.outstanding--;
	list_remove(&command->node);
	efa_free_buffers(command);
	free(command);
}

static void trace_command(const struct efa_command *command,
			  const struct efa_acq_entry *reply)
{
	struct trace *trace = host_begin_record(command->efa->host);

	trace_string(trace, "queue", "admin");
	trace_number(trace, "opcode", command->entry.header.opcode);
	trace_string(trace, "name", name_of(command));
	trace_number(trace, "status", reply->status);
	trace_hex(trace, "in", &command->entry, command->entry_size);
	trace_hex(trace, "out", reply, sizeof(*reply));
	efa_trace_buffers(command, trace);
	trace_end(trace);
}

static void complete(struct efa_command *command)
{
	struct efa *efa = command->efa;
	struct efa_ring *ring = &efa->admin.replies;
	struct efa_acq_entry reply = {
		.id = command->entry.header.id & htole16(EFA_COMMAND_ID),
		.status = efa_execute(command),
		.flags = efa_ring_phase(ring),
	};

	memcpy(reply.payload, &command->out, sizeof(reply.payload));
	if (fault_forge(&command->fault, &reply, sizeof(reply)))
		efa_mislead(efa);
	if (command->fault.kind == FAULT_WRONG_TOKEN) {
		reply.id ^= htole16(WRONG_ID_BIT);
		efa->state.leaks_excused = true;
	}
	if (efa->profile.api_version >= EFA_API_REPLY_CHECKSUM)
		reply.checksum = htole16(efa_checksum(&reply, sizeof(reply)));
	trace_command(command, &reply);
	free_command(command);

	if (pci_dma_publish(&efa->nic.pci, "the ACQ", efa_ring_address(ring),
			    &reply, sizeof(reply), 0))
		efa_management_interrupt(efa, efa->admin.vector);
	ring->index++;
}

static void complete_delayed(struct timer *timer)
{
	struct efa *efa = container_of(timer, struct efa, admin.timer);
	struct list *delayed = &efa->admin.delayed;
	struct loop *loop = efa->host->loop;

	for (struct list *node = delayed->next, *next; node != delayed;
	     node = next) {
		struct efa_command *command = to_command(node);

		next = node->next;
		if (command->due_us <= loop->now_us)
			complete(command);
		else
			timer_start(loop, timer,
				    command->due_us - loop->now_us);
	}
}

static void hold(struct efa_command *command)
{
	struct efa *efa = command->efa;
	struct trace *trace = host_begin_event(efa->host, "command-dropped");

	trace_string(trace, "name", name_of(command));
	trace_hex(trace, "in", &command->entry, command->entry_size);
	trace_end(trace);
	list_insert_before(&efa->admin.held, &command->node);
	efa->state.leaks_excused = true;
}

static void delay(struct efa_command *command, u32 latency_us)
{
	struct efa *efa = command->efa;
	u32 timeout_ms = efa->profile.admin_timeout_ms;

	command->due_us = efa->host->loop->now_us + latency_us;
	list_insert_before(&efa->admin.delayed, &command->node);
	timer_start(efa->host->loop, &efa->admin.timer, latency_us);
	if (timeout_ms && latency_us / 1000 >= timeout_ms)
		efa->state.leaks_excused = true;
}

static bool fetch_entry(struct efa_command *command)
{
	struct efa *efa = command->efa;
	struct efa_ring *ring = &efa->admin.commands;

	command->entry_size = ring->entry_size;
	if (!pci_dma_read(&efa->nic.pci, "the AQ", efa_ring_address(ring),
			  &command->entry, ring->entry_size))
		return false;
	if ((command->entry.header.flags & EFA_PHASE) != efa_ring_phase(ring)) {
		host_violation(efa->host, "AQ entry %u has the wrong phase",
			       ring->index);
		return false;
	}
	ring->index++;
	return true;
}

static bool accept_command(struct efa *efa)
{
	struct efa_command *command = zalloc(sizeof(*command));

	command->efa = efa;
	list_init(&command->node);
	efa->admin.outstanding++;
	if (!fetch_entry(command)) {
		free_command(command);
		return false;
	}

	command->fault = faults_check(&efa->nic.faults.commands,
				      command->entry.header.opcode);
	if (command->fault.kind == FAULT_DROP)
		hold(command);
	else if (command->fault.kind == FAULT_DELAY)
		delay(command, command->fault.delay_us);
	else if (efa->nic.faults.latency_us)
		delay(command, efa->nic.faults.latency_us);
	else
		complete(command);
	return true;
}

void efa_admin_doorbell(struct efa *efa, u32 value)
{
	struct efa_admin *admin = &efa->admin;
	u32 room = min_u64(admin->commands.depth, admin->replies.depth);
	u16 count = value - admin->commands.index;

	if (efa_has_stopped(efa))
		return;
	if (!room) {
		host_violation(efa->host,
			       "AQ doorbell before the AQ and ACQ are set up");
		return;
	}
	if (admin->outstanding + count > room) {
		host_violation(
			efa->host,
			"AQ doorbell %u makes %u commands outstanding in a queue of %u",
			value, admin->outstanding + count, room);
		return;
	}
	while (count && accept_command(efa))
		count--;
}

static void empty_list(struct list *commands,
		       void (*take)(struct efa_command *command))
{
	for (struct list *node = commands->next, *next; node != commands;
	     node = next) {
		next = node->next;
		take(to_command(node));
	}
}

void efa_admin_release_held(struct efa *efa)
{
	empty_list(&efa->admin.held, complete);
}

void efa_admin_init(struct efa *efa)
{
	efa->admin = (struct efa_admin){};
	list_init(&efa->admin.delayed);
	list_init(&efa->admin.held);
	timer_init(&efa->admin.timer, complete_delayed);
}

void efa_admin_discard(struct efa *efa)
{
	timer_stop(&efa->admin.timer);
	empty_list(&efa->admin.delayed, free_command);
	empty_list(&efa->admin.held, free_command);
}

void efa_admin_reset(struct efa *efa)
{
	efa_admin_discard(efa);
	efa_admin_init(efa);
}
