// SPDX-License-Identifier: GPL-2.0
/* Event queues: a CEQ for each completion vector, and the AEQ for the rest. */
#include "fw.h"

#define HOPS_SHORT_ENTRIES 2
#define HOPS_LONG_ENTRIES  1

/* The device stops at a full queue, so a long run gives room back as it goes. */
#define ENTRIES_PER_DOORBELL 32

static bool is_ceq(const struct hns_eq *eq)
{
	return eq->number < eq->fw->caps.ceqs;
}

static void acknowledge(struct hns_eq *eq)
{
	__le32 doorbell[2] = {};

	if (is_ceq(eq)) {
		hns_set(doorbell, HNS_EQ_DOORBELL_CEQ, eq->number);
		hns_set(doorbell, HNS_EQ_DOORBELL_IS_CEQ, true);
	}
	hns_set(doorbell, HNS_EQ_DOORBELL_CONSUMER, eq->consumer);
	hns_ring(eq->fw, eq->fw->registers + HNS_REG_EQ_DOORBELL, doorbell);
}

/* Returns NULL if the device has not written it yet. */
static const __le32 *next_entry(const struct hns_eq *eq)
{
	size_t index = eq->consumer & (eq->depth - 1);
	const __le32 *entry = hns_buffer_at(eq->buffer, index * eq->entry_size);
	__le32 first = READ_ONCE(*entry);

	if (hns_get(&first, HNS_EQE_OWNER) == !!(eq->consumer & eq->depth))
		return NULL;
	return entry;
}

/* Copies out as much of the next entry as has a meaning, if there is one. */
static bool take_entry(struct hns_eq *eq, __le32 *copy)
{
	const __le32 *entry = next_entry(eq);

	if (!entry)
		return false;

	dma_rmb();
	memcpy(copy, entry, is_ceq(eq) ? HNS_CEQE_SIZE : HNS_AEQE_SIZE);
	eq->consumer++;
	return true;
}

static void deliver(struct hns_eq *eq, const __le32 *entry)
{
	struct hns_fw *fw = eq->fw;

	if (is_ceq(eq))
		fw->listener->completed(fw, eq->number,
					hns_get(entry, HNS_CEQE_CQ));
	else if (hns_get(entry, HNS_AEQE_EVENT) == HNS_EVENT_MAILBOX)
		hns_mailbox_answered(fw, hns_get(entry, HNS_AEQE_TOKEN),
				     hns_get(entry, HNS_AEQE_STATUS));
	else
		fw->listener->happened(fw, hns_get(entry, HNS_AEQE_EVENT),
				       hns_get(entry, HNS_AEQE_QUEUE));
}

/* One lap is enough: each later entry has raised the interrupt again. */
static void drain(struct hns_eq *eq)
{
	__le32 entry[HNS_AEQE_SIZE / sizeof(__le32)] = {};
	u32 handled = 0;

	while (handled < eq->depth && take_entry(eq, entry)) {
		deliver(eq, entry);
		if (!(++handled % ENTRIES_PER_DOORBELL))
			acknowledge(eq);
	}
	acknowledge(eq);
}

static void drain_later(struct tasklet_struct *tasklet)
{
	struct hns_eq *eq = container_of(tasklet, struct hns_eq, tasklet);

	spin_lock(&eq->lock);
	drain(eq);
	spin_unlock(&eq->lock);
}

/* Delivers the events that a CEQ holds, without waiting for their interrupt. */
void hns_ceq_catch_up(struct hns_fw *fw, u32 vector)
{
	struct hns_eq *eq = &fw->eqs[vector];

	spin_lock_bh(&eq->lock);
	if (next_entry(eq))
		drain(eq);
	spin_unlock_bh(&eq->lock);
}

/* Completions can come fast enough to keep a CPU in its interrupt for good. */
static irqreturn_t handle_interrupt(int irq, void *data)
{
	struct hns_eq *eq = data;

	if (is_ceq(eq))
		tasklet_schedule(&eq->tasklet);
	else
		drain(eq);
	return IRQ_HANDLED;
}

static int create(struct hns_fw *fw, struct hns_eq *eq)
{
	bool is_long = hns_has(fw, HNS_HAS_LONG_ENTRIES);
	u8 hops = is_long ? HOPS_LONG_ENTRIES : HOPS_SHORT_ENTRIES;
	__le32 context[HNS_CONTEXT_WORDS] = {};
	const struct hns_placement *place;
	struct hns_shape shape;
	int err;

	eq->depth = is_ceq(eq) ? fw->caps.ceq_depth : fw->caps.aeq_depth;
	eq->entry_size = is_ceq(eq) ? HNS_CEQE_SIZE : HNS_AEQE_SIZE;
	if (is_long)
		eq->entry_size = HNS_LONG_ENTRY_SIZE;

	shape = hns_simple_shape(eq->depth * eq->entry_size, hops, PAGE_SHIFT);
	eq->buffer = hns_buffer_alloc(fw, &shape);
	if (IS_ERR(eq->buffer))
		return PTR_ERR(eq->buffer);

	place = &eq->buffer->place;
	hns_set(context, HNS_EQC_STATE, HNS_STATE_VALID);
	hns_set(context, HNS_EQC_NUMBER, eq->number);
	hns_set(context, HNS_EQC_ARMING, HNS_EQ_ALWAYS_ARMED);
	hns_set(context, HNS_EQC_LOG_DEPTH, ilog2(eq->depth));
	hns_set(context, HNS_EQC_LONG_ENTRIES, is_long);
	hns_set(context, HNS_EQC_HOPS, hops);
	hns_set_place(context, HNS_EQC_, place);
	hns_set_page(context, HNS_EQC_FIRST_PAGE, place->starts[0][0]);
	hns_set_page(context, HNS_EQC_SECOND_PAGE, place->starts[0][1]);

	err = hns_mail_send(
		fw, is_ceq(eq) ? HNS_MAIL_CREATE_CEQ : HNS_MAIL_CREATE_AEQ,
		eq->number, context, sizeof(context));
	eq->in_firmware = !err || hns_outcome_is_unknown(fw, err);
	return err;
}

static void destroy(struct hns_fw *fw, struct hns_eq *eq)
{
	u8 opcode = is_ceq(eq) ? HNS_MAIL_DESTROY_CEQ : HNS_MAIL_DESTROY_AEQ;

	if (eq->in_firmware && hns_mail_send(fw, opcode, eq->number, NULL, 0) &&
	    !hns_has_forgotten(fw))
		fw->keeps_memory = true;
	hns_buffer_release(fw, eq->buffer, false);
}

static int listen(struct hns_fw *fw, struct hns_eq *eq)
{
	int irq = hns_nic_irq(fw, is_ceq(eq) ?
					  HNS_VECTOR_FIRST_CEQ + eq->number :
					  HNS_VECTOR_AEQ);
	int err;

	if (irq < 0)
		return irq;

	snprintf(eq->name, sizeof(eq->name), "hns-%s-%s-%u", pci_name(fw->pdev),
		 is_ceq(eq) ? "ceq" : "aeq", is_ceq(eq) ? eq->number : 0);
	tasklet_setup(&eq->tasklet, drain_later);
	err = request_irq(irq, handle_interrupt, 0, eq->name, eq);
	if (!err)
		eq->irq = irq;
	return err;
}

static void enable_interrupts(struct hns_fw *fw, bool on)
{
	u32 i;

	for (i = 0; i <= fw->caps.ceqs; i++)
		writel(on, fw->registers + HNS_REG_EQ_ENABLE + i * sizeof(u32));
	writel(on, fw->registers + HNS_REG_ALARM_ENABLE);
	writel(on, fw->registers + HNS_REG_ALARM_CONFIG);
}

/* hns_eqs_stop() also undoes a failed start. */
int hns_eqs_start(struct hns_fw *fw)
{
	u32 i, count = fw->caps.ceqs + 1;
	int err = 0;

	fw->eqs = kvzalloc_objs(*fw->eqs, count);
	if (!fw->eqs)
		return -ENOMEM;

	for (i = 0; i < count; i++) {
		fw->eqs[i].fw = fw;
		fw->eqs[i].number = i;
		spin_lock_init(&fw->eqs[i].lock);
	}
	for (i = 0; !err && i < count; i++)
		err = create(fw, &fw->eqs[i]);
	for (i = 0; !err && i < count; i++)
		err = listen(fw, &fw->eqs[i]);
	if (err)
		return err;

	fw->mailbox.has_events = true;
	err = hns_alarm_start(fw);
	if (!err)
		enable_interrupts(fw, true);
	return err;
}

void hns_eqs_stop(struct hns_fw *fw)
{
	u32 i;

	if (!fw->eqs)
		return;

	/* The alarm's handler may be waiting for an event. */
	hns_alarm_stop(fw);
	if (fw->mailbox.has_events)
		enable_interrupts(fw, false);
	for (i = 0; i <= fw->caps.ceqs; i++) {
		if (!fw->eqs[i].irq)
			continue;
		free_irq(fw->eqs[i].irq, &fw->eqs[i]);
		tasklet_kill(&fw->eqs[i].tasklet);
	}

	fw->mailbox.has_events = false;
	for (i = 0; i <= fw->caps.ceqs; i++)
		destroy(fw, &fw->eqs[i]);
	kvfree(fw->eqs);
}
