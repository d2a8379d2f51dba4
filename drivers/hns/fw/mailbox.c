// SPDX-License-Identifier: GPL-2.0
/*
 * The mailbox carries commands that have buffers. They are posted through the
 * command queue, and end with an event, or with a status where there is no AEQ.
 */
#include <core/trace.h>

#include "fw.h"

#define BUFFER_SIZE SZ_4K
#define TIMEOUT	    (10 * HZ)
/* How often a waiter looks for a reset that nobody has announced. */
#define GLANCE (HZ / 10)

#define IDLE_POLL_US 20

/* Firmware fails a post that it had no time for, and takes it later. */
#define POST_ATTEMPTS 8
#define POST_PAUSE_US 5000

/* Once one caller has waited in vain, the next ones only look. */
static int wait_until_idle(struct hns_fw *fw, u8 *status)
{
	struct hns_mailbox *mailbox = &fw->mailbox;
	unsigned long deadline = jiffies + TIMEOUT;

	lockdep_assert_held(&mailbox->post_lock);

	for (;;) {
		struct hns_descriptor reply = {};
		int err = hns_ask(fw, HNS_OP_MAILBOX_STATUS, &reply, 1);

		if (!err && !hns_get(reply.payload, HNS_MAILBOX_BUSY)) {
			*status = hns_get(reply.payload, HNS_MAILBOX_STATUS);
			mailbox->is_stuck = false;
			return 0;
		}
		if (time_after(jiffies, deadline))
			mailbox->is_stuck = true;
		if (err == -ETIMEDOUT || err == -EBUSY || mailbox->is_stuck)
			return -EBUSY;

		err = hns_sleep(fw, IDLE_POLL_US);
		if (err)
			return err;
	}
}

static void *buffer_of(struct hns_fw *fw, struct hns_mail_slot *slot,
		       dma_addr_t *address)
{
	size_t offset = (slot - fw->mailbox.slots) * BUFFER_SIZE;

	*address = fw->mailbox.buffers.address + offset;
	return fw->mailbox.buffers.cpu + offset;
}

static int post(struct hns_fw *fw, const struct hns_mail *mail,
		dma_addr_t buffer, u16 token)
{
	unsigned int attempt = 1;
	u8 earlier_status;
	int err;

	lockdep_assert_held(&fw->mailbox.post_lock);

	err = wait_until_idle(fw, &earlier_status);
	while (!err) {
		struct hns_descriptor command = {};
		__le32 *words = command.payload;

		hns_set(words, HNS_POST_INPUT,
			mail->input ? buffer : mail->input_address);
		hns_set(words, HNS_POST_OUTPUT, mail->has_output ? buffer : 0);
		hns_set(words, HNS_POST_OPCODE, mail->opcode);
		hns_set(words, HNS_POST_TAG, mail->tag);
		hns_set(words, HNS_POST_TOKEN, token);
		hns_set(words, HNS_POST_WANTS_EVENT, fw->mailbox.has_events);

		err = hns_tell(fw, HNS_OP_POST_MAILBOX, &command, 1);
		if (err != -ETIME || attempt++ == POST_ATTEMPTS)
			break;
		err = hns_sleep(fw, POST_PAUSE_US);
	}
	return err;
}

static int run_polled(struct hns_fw *fw, const struct hns_mail *mail,
		      dma_addr_t buffer, u8 *status)
{
	int err;

	mutex_lock(&fw->mailbox.post_lock);
	err = post(fw, mail, buffer, HNS_POLLED_TOKEN);
	if (!err && wait_until_idle(fw, status))
		err = hns_is_down(fw) ? -EIO : -ETIMEDOUT;
	mutex_unlock(&fw->mailbox.post_lock);
	return err;
}

static int run_with_event(struct hns_fw *fw, const struct hns_mail *mail,
			  dma_addr_t buffer, struct hns_mail_slot *slot)
{
	unsigned int waited;
	int err;

	mutex_lock(&fw->mailbox.post_lock);
	err = post(fw, mail, buffer, slot->token);
	mutex_unlock(&fw->mailbox.post_lock);

	for (waited = 0; !err; waited += GLANCE) {
		wait_for_completion_timeout(&slot->done, GLANCE);
		/* Pairs with hns_mailbox_answered(). */
		if (smp_load_acquire(&slot->answered))
			break;
		if (hns_is_down(fw))
			err = -EIO;
		else if (waited >= TIMEOUT)
			err = -ETIMEDOUT;
	}
	return err;
}

/* Tokens differ from use to use, so a stray event matches no command. */
static struct hns_mail_slot *take_slot(struct hns_mailbox *mailbox)
{
	struct hns_mail_slot *slot;

	if (READ_ONCE(mailbox->late_slots) == HNS_MAIL_SLOTS ||
	    down_timeout(&mailbox->free_slots, TIMEOUT))
		return NULL;

	spin_lock_irq(&mailbox->lock);
	do {
		slot = &mailbox->slots[mailbox->next_slot++ % HNS_MAIL_SLOTS];
	} while (slot->state != HNS_SLOT_FREE);
	slot->state = HNS_SLOT_WAITING;
	slot->answered = false;
	if (mailbox->has_events)
		slot->token += HNS_MAIL_SLOTS;
	reinit_completion(&slot->done);
	spin_unlock_irq(&mailbox->lock);
	return slot;
}

static void free_slot(struct hns_mailbox *mailbox, struct hns_mail_slot *slot)
{
	lockdep_assert_held(&mailbox->lock);
	slot->state = HNS_SLOT_FREE;
	up(&mailbox->free_slots);
}

/* A command that may yet run keeps its slot, and so its buffer. */
static void leave_slot(struct hns_mailbox *mailbox, struct hns_mail_slot *slot,
		       bool may_run)
{
	spin_lock_irq(&mailbox->lock);
	if (may_run && !slot->answered) {
		slot->state = HNS_SLOT_LATE;
		mailbox->late_slots++;
	} else {
		free_slot(mailbox, slot);
	}
	spin_unlock_irq(&mailbox->lock);
}

/**
 * hns_mail() - Run a mailbox command
 * @fw: the function
 * @mail: the command
 *
 * Context: sleeps.
 * Return: 0 or an errno, for hns_outcome_is_unknown() to judge.
 */
int hns_mail(struct hns_fw *fw, const struct hns_mail *mail)
{
	struct hns_mail_slot *slot;
	dma_addr_t address;
	void *buffer;
	int err;

	if (hns_is_down(fw))
		return -EIO;

	slot = take_slot(&fw->mailbox);
	if (!slot)
		return -EBUSY;

	buffer = buffer_of(fw, slot, &address);
	memset(buffer, 0, mail->output_size);
	if (mail->input)
		memcpy(buffer, mail->input, mail->input_size);

	trace_verbena_command_start(fw->dev, "mailbox", mail->opcode);
	if (fw->mailbox.has_events)
		err = run_with_event(fw, mail, address, slot);
	else
		err = run_polled(fw, mail, address, &slot->status);
	if (!err && slot->status != HNS_MAILBOX_OK)
		err = -EIO;
	if (!err && mail->output)
		memcpy(mail->output, buffer, mail->output_size);
	leave_slot(&fw->mailbox, slot, err == -ETIMEDOUT);
	trace_verbena_command_end(fw->dev, "mailbox", mail->opcode, err);

	if (err && !hns_is_down(fw))
		dev_err_ratelimited(fw->dev,
				    "mailbox command %#x on %u failed: %pe\n",
				    mail->opcode, mail->tag, ERR_PTR(err));
	return err;
}

/* For commands with no reply. @input may be NULL. */
int hns_mail_send(struct hns_fw *fw, u8 opcode, u32 tag, const void *input,
		  size_t size)
{
	const struct hns_mail mail = {
		.opcode = opcode,
		.tag = tag,
		.input = input,
		.input_size = size,
	};

	return hns_mail(fw, &mail);
}

int hns_mail_query(struct hns_fw *fw, u8 opcode, u32 tag, void *output,
		   size_t size)
{
	const struct hns_mail mail = {
		.opcode = opcode,
		.tag = tag,
		.has_output = true,
		.output = output,
		.output_size = size,
	};

	return hns_mail(fw, &mail);
}

/* Changes one field of a CQ's or an SRQ's context. */
int hns_mail_modify(struct hns_fw *fw, u8 opcode, u32 tag, unsigned int field,
		    u64 value)
{
	struct {
		__le32 context[HNS_CONTEXT_WORDS];
		__le32 keep[HNS_CONTEXT_WORDS];
	} change = {};

	memset(change.keep, 0xff, sizeof(change.keep));
	hns_set(change.context, field, value);
	hns_set(change.keep, field, 0);
	return hns_mail_send(fw, opcode, tag, &change, sizeof(change));
}

/* For the commands that give firmware a page of a table, or take one back. */
int hns_mail_page(struct hns_fw *fw, u8 opcode, u32 tag, dma_addr_t page)
{
	const struct hns_mail mail = {
		.opcode = opcode,
		.tag = tag,
		.input_address = page,
		.has_output = true,
	};

	return hns_mail(fw, &mail);
}

/* Called from the AEQ's interrupt. */
void hns_mailbox_answered(struct hns_fw *fw, u16 token, u8 status)
{
	struct hns_mailbox *mailbox = &fw->mailbox;
	struct hns_mail_slot *slot = &mailbox->slots[token % HNS_MAIL_SLOTS];
	unsigned long flags;

	spin_lock_irqsave(&mailbox->lock, flags);
	if (slot->token != token || slot->state == HNS_SLOT_FREE ||
	    slot->answered) {
		dev_err_ratelimited(fw->dev, "no command has token %#x\n",
				    token);
	} else if (slot->state == HNS_SLOT_LATE) {
		mailbox->late_slots--;
		free_slot(mailbox, slot);
	} else {
		slot->status = status;
		/* The waiter reads the status and the reply after this. */
		smp_store_release(&slot->answered, true);
		complete(&slot->done);
	}
	spin_unlock_irqrestore(&mailbox->lock, flags);
}

/* Makes every waiter look at the function's state again. */
void hns_mailbox_wake(struct hns_fw *fw)
{
	unsigned int i;

	spin_lock_irq(&fw->mailbox.lock);
	for (i = 0; i < HNS_MAIL_SLOTS; i++)
		complete(&fw->mailbox.slots[i].done);
	spin_unlock_irq(&fw->mailbox.lock);
}

/* Tells whether a command that timed out may still run. */
bool hns_mailbox_is_behind(struct hns_fw *fw)
{
	return READ_ONCE(fw->mailbox.late_slots);
}

int hns_mailbox_start(struct hns_fw *fw)
{
	struct hns_mailbox *mailbox = &fw->mailbox;
	unsigned int i;

	mutex_init(&mailbox->post_lock);
	spin_lock_init(&mailbox->lock);
	sema_init(&mailbox->free_slots, HNS_MAIL_SLOTS);
	for (i = 0; i < HNS_MAIL_SLOTS; i++) {
		mailbox->slots[i].token = i;
		init_completion(&mailbox->slots[i].done);
	}
	return hns_dma_alloc(fw, &mailbox->buffers,
			     HNS_MAIL_SLOTS * BUFFER_SIZE);
}

void hns_mailbox_stop(struct hns_fw *fw)
{
	if (hns_mailbox_is_behind(fw) && !hns_has_forgotten(fw))
		fw->keeps_memory = true;
	hns_dma_free(fw, &fw->mailbox.buffers);
}
