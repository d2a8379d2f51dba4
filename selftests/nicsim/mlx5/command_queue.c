// SPDX-License-Identifier: GPL-2.0
/*
 * The command slots and their mailboxes. A slot is copied when its doorbell
 * rings, but its mailboxes are read only as it completes. So a driver that frees
 * those of a delayed command is caught.
 */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"

#define MIN_SIZE	8 /* an opcode and its modifier, or a status and a syndrome */
#define MAX_TRACED_SIZE MIB
/* From here on, Linux gives up on a command, unless firmware names a time. */
#define DRIVER_TIMEOUT_MS (60 * 1000)

static unsigned int slot_number(const struct mlx5_pending *pending)
{
	return pending - pending->mlx5->pending;
}

static u64 slot_address(const struct mlx5_pending *pending)
{
	return pending->mlx5->state.queue +
	       slot_number(pending) * sizeof(pending->slot);
}

static const char *name_of(const struct mlx5_pending *pending)
{
	return mlx5_command_name(get_be16(pending->slot.in)) ?: "unknown";
}

/* Copies what follows the bytes in the slot. With no @data it only checks. */
static bool walk_mailboxes(struct mlx5_pending *pending, u64 address, u8 *data,
			   u32 size, enum dma_direction direction)
{
	struct pci_function *pci = &pending->mlx5->nic.pci;
	struct mlx5_mailbox box;
	u32 number = 0;

	for (u32 done = sizeof(pending->slot.in); done < size;
	     done += sizeof(box.data)) {
		u32 piece = min_u64(size - done, sizeof(box.data));

		if (!pci_dma_read(pci, "a mailbox", address, &box, sizeof(box)))
			return false;
		if (be32toh(box.number) != number++ ||
		    box.token != pending->slot.token) {
			host_violation(
				pci->host,
				"%s: mailbox %u has a wrong number or token",
				name_of(pending), number - 1);
			return false;
		}
		if (data && direction == DMA_READ)
			memcpy(data + done, box.data, piece);
		else if (data && !pci_dma_write(pci, "a mailbox", address,
						data + done, piece))
			return false;
		address = be64toh(box.next);
	}
	return true;
}

static enum mlx5_delivery check_slot(const struct mlx5_command_slot *slot)
{
	if (slot->type != MLX5_SLOT_TYPE_PCI)
		return MLX5_DELIVERY_BAD_TYPE;
	if (be32toh(slot->in_size) < MIN_SIZE ||
	    be32toh(slot->in_size) > MLX5_MAX_COMMAND_SIZE)
		return MLX5_DELIVERY_BAD_INPUT_SIZE;
	if (be32toh(slot->out_size) < MIN_SIZE ||
	    be32toh(slot->out_size) > MLX5_MAX_COMMAND_SIZE)
		return MLX5_DELIVERY_BAD_OUTPUT_SIZE;
	return MLX5_DELIVERED;
}

static void trace_command(const struct mlx5_pending *pending,
			  const struct mlx5_command *command)
{
	struct trace *trace = host_begin_record(command->mlx5->host);

	trace_string(trace, "queue", "command");
	trace_number(trace, "opcode", command->opcode);
	trace_string(trace, "name", name_of(pending));
	trace_number(trace, "status", command->status);
	trace_hex(trace, "in", command->in,
		  min_u64(command->in_size, MAX_TRACED_SIZE));
	trace_hex(trace, "out", command->out,
		  min_u64(command->out_size, MAX_TRACED_SIZE));
	trace_end(trace);
}

static enum mlx5_delivery deliver(struct mlx5_pending *pending,
				  struct mlx5_command *command)
{
	struct mlx5_command_slot *slot = &pending->slot;
	u64 out_mailbox = be64toh(slot->out_mailbox);

	memcpy(command->in, slot->in,
	       min_u64(command->in_size, sizeof(slot->in)));
	if (!walk_mailboxes(pending, be64toh(slot->in_mailbox), command->in,
			    command->in_size, DMA_READ))
		return MLX5_DELIVERY_BAD_INPUT_POINTER;
	if (!walk_mailboxes(pending, out_mailbox, NULL, command->out_size,
			    DMA_WRITE))
		return MLX5_DELIVERY_BAD_OUTPUT_POINTER;

	mlx5_execute(command, &pending->fault);
	if (fault_forge(&pending->fault, command->out, command->out_size))
		mlx5_mislead(command->mlx5);
	trace_command(pending, command);
	memcpy(slot->out, command->out, sizeof(slot->out));
	if (!walk_mailboxes(pending, out_mailbox, command->out,
			    command->out_size, DMA_WRITE))
		return MLX5_DELIVERY_BAD_OUTPUT_POINTER;
	return MLX5_DELIVERED;
}

static enum mlx5_delivery run(struct mlx5_pending *pending)
{
	enum mlx5_delivery delivery = check_slot(&pending->slot);
	struct mlx5_command command = {
		.mlx5 = pending->mlx5,
		.in_size = be32toh(pending->slot.in_size),
		.out_size = be32toh(pending->slot.out_size),
	};

	if (delivery) {
		host_violation(pending->mlx5->host,
			       "command slot %u has a wrong type or size",
			       slot_number(pending));
		return delivery;
	}
	command.in = zalloc(command.in_size + MLX5_COMMAND_ROOM);
	command.out = zalloc(command.out_size + MLX5_COMMAND_ROOM);
	delivery = deliver(pending, &command);
	free(command.in);
	free(command.out);
	return delivery;
}

static void complete(struct mlx5_pending *pending)
{
	struct mlx5_command_slot *slot = &pending->slot;
	struct mlx5 *mlx5 = pending->mlx5;
	struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_COMMANDS,
		.slots = htobe32(BIT(slot_number(pending))),
	};
	/* The command that creates the commands' EQ is still polled for. */
	bool has_eq = mlx5_eq_for(mlx5, MLX5_EVENT_COMMANDS);

	slot->status = field_prep(MLX5_SLOT_DELIVERY, run(pending));
	pending->is_busy = false;
	pci_dma_publish(&mlx5->nic.pci, "the command queue",
			slot_address(pending), slot, sizeof(*slot),
			offsetof(struct mlx5_command_slot, token));
	if (has_eq)
		mlx5_event(mlx5, &eqe);
}

static void complete_delayed(struct timer *timer)
{
	complete(container_of(timer, struct mlx5_pending, delay));
}

static void hold(struct mlx5_pending *pending)
{
	struct trace *trace =
		host_begin_event(pending->mlx5->host, "command-dropped");

	trace_string(trace, "name", name_of(pending));
	trace_hex(trace, "in", pending->slot.in, sizeof(pending->slot.in));
	trace_end(trace);
	pending->mlx5->state.leaks_excused = true;
}

static void accept_command(struct mlx5 *mlx5, struct mlx5_pending *pending)
{
	u32 timeout_ms = mlx5->settings.admin_timeout_ms ?: DRIVER_TIMEOUT_MS;
	u32 latency_us;

	if (pending->is_busy) {
		host_violation(mlx5->host, "doorbell for busy command slot %u",
			       slot_number(pending));
		return;
	}
	if (!pci_dma_read(&mlx5->nic.pci, "the command queue",
			  slot_address(pending), &pending->slot,
			  sizeof(pending->slot)))
		return;
	if (!(pending->slot.status & MLX5_SLOT_DEVICE_OWNS)) {
		host_violation(
			mlx5->host,
			"doorbell for command slot %u, which software owns",
			slot_number(pending));
		return;
	}

	pending->is_busy = true;
	pending->fault = faults_check(&mlx5->nic.faults.commands,
				      get_be16(pending->slot.in));
	if (mlx5->nic.faults.is_dead)
		pending->fault.kind = FAULT_DROP;
	latency_us = pending->fault.delay_us ?: mlx5->nic.faults.latency_us;
	if (latency_us / 1000 >= timeout_ms)
		mlx5->state.leaks_excused = true;
	if (pending->fault.kind == FAULT_DROP)
		hold(pending);
	else if (latency_us)
		timer_start(mlx5->host->loop, &pending->delay, latency_us);
	else
		complete(pending);
}

void mlx5_commands_ring(struct mlx5 *mlx5, u32 slots)
{
	if (mlx5->state.has_crashed || mlx5->state.has_restarted)
		return;
	if (!mlx5->state.queue) {
		host_violation(mlx5->host,
			       "command doorbell before the queue is set up");
		return;
	}
	for (unsigned int i = 0; i < MLX5_SLOTS; i++) {
		if (slots & BIT(i))
			accept_command(mlx5, &mlx5->pending[i]);
	}
}

void mlx5_commands_hold_all(struct mlx5 *mlx5)
{
	for (unsigned int i = 0; i < MLX5_SLOTS; i++) {
		timer_stop(&mlx5->pending[i].delay);
		mlx5->pending[i].fault.kind = FAULT_DROP;
	}
}

void mlx5_commands_release_held(struct mlx5 *mlx5)
{
	for (unsigned int i = 0; i < MLX5_SLOTS; i++) {
		struct mlx5_pending *pending = &mlx5->pending[i];

		if (pending->is_busy && pending->fault.kind == FAULT_DROP)
			complete(pending);
	}
}

void mlx5_commands_init(struct mlx5 *mlx5)
{
	for (unsigned int i = 0; i < MLX5_SLOTS; i++) {
		mlx5->pending[i].mlx5 = mlx5;
		timer_init(&mlx5->pending[i].delay, complete_delayed);
	}
}

void mlx5_commands_reset(struct mlx5 *mlx5)
{
	for (unsigned int i = 0; i < MLX5_SLOTS; i++) {
		timer_stop(&mlx5->pending[i].delay);
		mlx5->pending[i].is_busy = false;
	}
}
