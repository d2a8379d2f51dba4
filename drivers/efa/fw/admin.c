// SPDX-License-Identifier: GPL-2.0
/* The admin queue: commands go out on the AQ, replies come on the ACQ. */
#include <linux/bitfield.h>
#include <linux/crc16.h>

#include <core/trace.h>

#include "fw.h"

#define EFA_ADMIN_TIMEOUT_MS 30000

static __le16 checksum(const void *entry, size_t size)
{
	return cpu_to_le16(~crc16(0xffff, entry, size));
}

static bool has_wide_commands(const struct efa_fw *fw)
{
	return fw->api_version >= EFA_API_WIDE_COMMANDS;
}

int efa_admin_init(struct efa_fw *fw)
{
	struct efa_admin *admin = &fw->admin;
	struct device *dev = &fw->pdev->dev;
	u16 size = sizeof(struct efa_aq_entry);
	unsigned int i;
	int err;

	sema_init(&admin->free_slots, EFA_ADMIN_DEPTH);
	spin_lock_init(&admin->lock);
	for (i = 0; i < EFA_ADMIN_DEPTH; i++)
		init_completion(&admin->slots[i].done);

	if (has_wide_commands(fw))
		size = sizeof(struct efa_aq_wide_entry);
	err = efa_ring_alloc(&admin->aq, dev, EFA_ADMIN_DEPTH, size);
	if (err)
		return err;

	return efa_ring_alloc(&admin->acq, dev, EFA_ADMIN_DEPTH,
			      sizeof(struct efa_acq_entry));
}

void efa_admin_open(struct efa_fw *fw, u32 caps)
{
	u32 ticks = FIELD_GET(EFA_CAPS_ADMIN_TIMEOUT, caps);
	struct efa_admin *admin = &fw->admin;

	admin->timeout_ms = ticks * EFA_CAPS_TICK_MS ?: EFA_ADMIN_TIMEOUT_MS;

	spin_lock_irq(&admin->lock);
	admin->open = true;
	spin_unlock_irq(&admin->lock);
}

/* Refuses further commands, and wakes the callers of those in flight. */
void efa_admin_close(struct efa_fw *fw)
{
	struct efa_admin *admin = &fw->admin;
	unsigned int i;

	spin_lock_irq(&admin->lock);
	admin->open = false;
	for_each_set_bit(i, admin->busy, EFA_ADMIN_DEPTH)
		complete(&admin->slots[i].done);
	spin_unlock_irq(&admin->lock);
}

static void deliver(struct efa_fw *fw, struct efa_acq_entry *reply)
{
	u16 id = le16_get_bits(reply->id, EFA_COMMAND_ID);
	struct efa_admin_slot *slot = &fw->admin.slots[id % EFA_ADMIN_DEPTH];
	__le16 claimed = reply->checksum;

	lockdep_assert_held(&fw->admin.lock);

	reply->checksum = 0;
	if (fw->api_version >= EFA_API_REPLY_CHECKSUM &&
	    claimed != checksum(reply, sizeof(*reply))) {
		dev_err_ratelimited(&fw->pdev->dev, "corrupt admin reply\n");
		return;
	}
	if (!slot->waiting || slot->id != id) {
		dev_err_ratelimited(&fw->pdev->dev,
				    "reply to unknown command %#x\n", id);
		return;
	}

	slot->reply = *reply;
	slot->waiting = false;
	atomic64_inc(&fw->admin.completed);
	complete(&slot->done);
}

void efa_admin_poll(struct efa_fw *fw)
{
	unsigned int budget = EFA_ADMIN_DEPTH;
	struct efa_admin *admin = &fw->admin;
	struct efa_acq_entry reply;
	unsigned long flags;

	spin_lock_irqsave(&admin->lock, flags);
	while (budget-- && efa_ring_take(&admin->acq, &reply,
					 offsetof(typeof(reply), flags)))
		deliver(fw, &reply);
	spin_unlock_irqrestore(&admin->lock, flags);
}

static void write_entry(struct efa_fw *fw, const struct efa_command *command,
			u16 id)
{
	struct efa_ring *aq = &fw->admin.aq;
	union {
		struct efa_aq_wide_entry wide;
		struct efa_aq_entry narrow;
	} entry = {};

	entry.wide.header = (struct efa_aq_header){
		.id = cpu_to_le16(id),
		.opcode = command->opcode,
		.flags = command->flags | efa_ring_phase(aq),
	};
	if (has_wide_commands(fw)) {
		memcpy(entry.wide.payload, command->cmd, command->cmd_size);
		entry.wide.checksum = checksum(&entry, sizeof(entry.wide));
	} else {
		memcpy(entry.narrow.payload, command->cmd, command->cmd_size);
	}
	memcpy(efa_ring_entry(aq), &entry, aq->entry_size);
}

/* The caller holds one of free_slots. Returns NULL if the queue is closed. */
static struct efa_admin_slot *submit(struct efa_fw *fw,
				     const struct efa_command *command)
{
	struct efa_admin *admin = &fw->admin;
	struct efa_admin_slot *slot = NULL;
	unsigned int index;

	spin_lock_irq(&admin->lock);
	if (admin->open) {
		index = find_first_zero_bit(admin->busy, EFA_ADMIN_DEPTH);
		__set_bit(index, admin->busy);

		/* The upper bits tell a stale reply from the awaited one. */
		slot = &admin->slots[index];
		slot->id = (admin->aq.position * EFA_ADMIN_DEPTH + index) &
			   EFA_COMMAND_ID;
		slot->waiting = true;
		reinit_completion(&slot->done);

		write_entry(fw, command, slot->id);
		atomic64_inc(&admin->submitted);
		admin->aq.position++;
		efa_reg_write(fw, EFA_REG_AQ_DOORBELL, (u16)admin->aq.position);
	}
	spin_unlock_irq(&admin->lock);
	return slot;
}

/* Gives the slot back: 0 with the reply, or the reason why none came. */
static int await(struct efa_fw *fw, struct efa_admin_slot *slot,
		 struct efa_acq_entry *reply)
{
	struct efa_admin *admin = &fw->admin;
	int err = 0;

	/* It may be only the interrupt that got lost. */
	if (!wait_for_completion_timeout(&slot->done,
					 msecs_to_jiffies(admin->timeout_ms)))
		efa_admin_poll(fw);

	spin_lock_irq(&admin->lock);
	if (slot->waiting) {
		err = admin->open ? -ETIME : -ENODEV;
		/* The device still owns the entry: let nobody reuse it. */
		admin->open = false;
		slot->waiting = false;
	}
	*reply = slot->reply;
	__clear_bit(slot - admin->slots, admin->busy);
	spin_unlock_irq(&admin->lock);
	return err;
}

static int status_to_errno(u8 status)
{
	switch (status) {
	case EFA_ADMIN_OK:
		return 0;
	case EFA_ADMIN_NO_RESOURCES:
		return -ENOMEM;
	case EFA_ADMIN_UNSUPPORTED:
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

/**
 * efa_admin_run() - Run a command and wait for its reply
 * @fw: the device
 * @command: what to send, and where the reply goes
 *
 * Whatever the outcome, the device has finished with the buffers that the
 * command points to: one that does not answer is halted before this returns.
 *
 * Context: may sleep.
 * Return: 0; firmware's refusal as an errno; -ETIME if this command timed out;
 * or -ENODEV if the device had already failed.
 */
int efa_admin_run(struct efa_fw *fw, const struct efa_command *command)
{
	struct efa_admin *admin = &fw->admin;
	struct device *dev = &fw->pdev->dev;
	struct efa_admin_slot *slot;
	struct efa_acq_entry reply;
	int err;

	trace_verbena_command_start(dev, "admin", command->opcode);
	down(&admin->free_slots);
	slot = submit(fw, command);
	err = slot ? await(fw, slot, &reply) : -ENODEV;
	up(&admin->free_slots);

	if (err == -ETIME) {
		atomic64_inc(&admin->timeouts);
		pci_err(fw->pdev, "command %u got no reply in %u ms\n",
			command->opcode, admin->timeout_ms);
	}
	if (err) {
		efa_fw_fail(fw);
	} else if (reply.status) {
		err = status_to_errno(reply.status);
		dev_warn_ratelimited(dev, "command %u failed with status %u\n",
				     command->opcode, reply.status);
	} else {
		memcpy(command->reply, reply.payload, command->reply_size);
	}

	if (err)
		atomic64_inc(&admin->errors);
	trace_verbena_command_end(dev, "admin", command->opcode, err);
	return err;
}

/**
 * efa_admin_destroy() - Run a command that destroys an object
 * @fw: the device
 * @command: what to send
 * @final: the caller must free the object's memory, and cannot try again
 *
 * Context: may sleep.
 * Return: 0 if the object is gone, if need be with the whole device; always so
 * with @final. Otherwise it lives on, and the memory that it uses must too.
 */
int efa_admin_destroy(struct efa_fw *fw, const struct efa_command *command,
		      bool final)
{
	int err = efa_admin_run(fw, command);

	if (!err || err == -ETIME || err == -ENODEV)
		return 0;
	if (!final)
		return err;

	/* Halting costs every user the device, so ask once more first. */
	if (efa_admin_run(fw, command))
		efa_fw_fail(fw);
	return 0;
}

/*
 * Destroys an object that reaches no memory, and so is not worth halting the
 * device for. If firmware refuses twice, it keeps the object until a reset.
 */
void efa_admin_discard(struct efa_fw *fw, const struct efa_command *command)
{
	if (efa_admin_destroy(fw, command, false))
		efa_admin_run(fw, command);
}

int efa_admin_alloc_number(struct efa_fw *fw, enum efa_opcode opcode,
			   u16 *number)
{
	struct efa_reply_number reply;
	struct efa_command command = { .opcode = opcode, EFA_REPLY(reply) };
	int err;

	err = efa_admin_run(fw, &command);
	if (!err)
		*number = le16_to_cpu(reply.number);
	return err;
}

/* Returns as efa_admin_destroy() does. */
int efa_admin_free_number(struct efa_fw *fw, enum efa_opcode opcode, u16 number,
			  bool final)
{
	struct efa_cmd_number cmd = { .number = cpu_to_le16(number) };
	struct efa_command command = { .opcode = opcode, EFA_CMD(cmd) };

	return efa_admin_destroy(fw, &command, final);
}

void efa_admin_discard_number(struct efa_fw *fw, enum efa_opcode opcode,
			      u16 number)
{
	struct efa_cmd_number cmd = { .number = cpu_to_le16(number) };
	struct efa_command command = { .opcode = opcode, EFA_CMD(cmd) };

	efa_admin_discard(fw, &command);
}
