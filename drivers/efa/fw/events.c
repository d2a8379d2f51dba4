// SPDX-License-Identifier: GPL-2.0
/* The async event queue (AENQ), and the event queues (EQs) that serve CQs. */
#include <linux/bitfield.h>
#include <linux/interrupt.h>
#include <linux/log2.h>

#include "fw.h"

#define EFA_AENQ_DEPTH 16
#define EFA_AENQ_GROUPS                                \
	(BIT(EFA_AENQ_FATAL) | BIT(EFA_AENQ_WARNING) | \
	 BIT(EFA_AENQ_NOTIFICATION) | BIT(EFA_AENQ_KEEP_ALIVE))

static void fail_device(struct work_struct *work)
{
	efa_fw_fail(container_of(work, struct efa_fw, fatal_work));
}

int efa_aenq_init(struct efa_fw *fw)
{
	INIT_WORK(&fw->fatal_work, fail_device);
	return efa_ring_alloc(&fw->aenq, &fw->pdev->dev, EFA_AENQ_DEPTH,
			      sizeof(struct efa_aenq_entry));
}

static void handle_async(struct efa_fw *fw, const struct efa_aenq_entry *event)
{
	u16 syndrome = le16_to_cpu(event->syndrome);
	u16 group = le16_to_cpu(event->group);
	struct device *dev = &fw->pdev->dev;

	switch (group) {
	case EFA_AENQ_KEEP_ALIVE:
		atomic64_inc(&fw->keep_alives);
		break;
	case EFA_AENQ_FATAL:
		dev_err_ratelimited(dev, "fatal error, syndrome %#x\n",
				    syndrome);
		queue_work(system_long_wq, &fw->fatal_work);
		break;
	default:
		dev_warn_ratelimited(dev, "event of group %u, syndrome %#x\n",
				     group, syndrome);
	}
}

void efa_aenq_poll(struct efa_fw *fw)
{
	struct efa_aenq_entry event;
	unsigned int taken = 0;

	for (; taken < EFA_AENQ_DEPTH; taken++) {
		if (!efa_ring_take(&fw->aenq, &event,
				   offsetof(typeof(event), flags)))
			break;
		handle_async(fw, &event);
	}
	if (taken)
		efa_reg_write(fw, EFA_REG_AENQ_DOORBELL, fw->aenq.position);
}

static void arm(struct efa_eq *eq)
{
	efa_reg_write(eq->fw, EFA_REG_EQ_DOORBELL,
		      FIELD_PREP(EFA_EQ_DOORBELL_EQN, eq->eqn) |
			      EFA_EQ_DOORBELL_ARM);
}

static void handle_eq_entry(struct efa_eq *eq, const struct efa_eq_entry *event)
{
	u32 type = le32_get_bits(event->flags, EFA_EQE_TYPE);
	void *listener;

	if (type != EFA_EQE_COMPLETION) {
		dev_warn_ratelimited(&eq->fw->pdev->dev,
				     "EQ event of unknown type %u\n", type);
		return;
	}

	/* An event can outlive its CQ. */
	listener = xa_load(&eq->listeners, le16_to_cpu(event->cqn));
	if (listener)
		eq->fw->ops->completion(listener);
}

static void drain(struct efa_eq *eq)
{
	struct efa_eq_entry event;
	u16 budget = eq->ring.depth;
	unsigned long flags;

	/* Entries beyond one lap are newer than this call. */
	xa_lock_irqsave(&eq->listeners, flags);
	while (budget-- &&
	       efa_ring_take(&eq->ring, &event, offsetof(typeof(event), flags)))
		handle_eq_entry(eq, &event);
	xa_unlock_irqrestore(&eq->listeners, flags);
}

static irqreturn_t eq_interrupt(int irq, void *data)
{
	drain(data);
	arm(data);
	return IRQ_HANDLED;
}

static int eq_irq(const struct efa_eq *eq)
{
	return pci_irq_vector(eq->fw->pdev,
			      EFA_FIRST_EQ_VECTOR + (eq - eq->fw->eqs));
}

static int create_in_firmware(struct efa_eq *eq, unsigned int index)
{
	struct efa_cmd_create_eq cmd = {
		.depth = cpu_to_le16(eq->ring.depth),
		.vector = EFA_FIRST_EQ_VECTOR + index,
		.format = FIELD_PREP(EFA_EQ_ENTRY_WORDS,
				     sizeof(struct efa_eq_entry) / sizeof(u32)),
		.address = cpu_to_le64(eq->ring.dma),
		.events = cpu_to_le32(EFA_EQ_COMPLETIONS),
	};
	struct efa_reply_number reply;
	struct efa_command command = {
		.opcode = EFA_OP_CREATE_EQ,
		EFA_CMD(cmd),
		EFA_REPLY(reply),
	};
	int err;

	err = efa_admin_run(eq->fw, &command);
	if (!err)
		eq->eqn = le16_to_cpu(reply.number);
	return err;
}

static int start_eq(struct efa_fw *fw, unsigned int index, u16 depth)
{
	struct device *dev = &fw->pdev->dev;
	struct efa_eq *eq = &fw->eqs[index];
	unsigned int cpu;
	const char *name;
	int err;

	eq->fw = fw;
	xa_init_flags(&eq->listeners, XA_FLAGS_LOCK_IRQ);
	name = devm_kasprintf(dev, GFP_KERNEL, "efa-comp%u@pci:%s", index,
			      pci_name(fw->pdev));
	if (!name)
		return -ENOMEM;

	err = efa_ring_alloc(&eq->ring, dev, depth,
			     sizeof(struct efa_eq_entry));
	if (err)
		return err;

	err = create_in_firmware(eq, index);
	if (err)
		return err;

	err = request_irq(eq_irq(eq), eq_interrupt, 0, name, eq);
	if (err) {
		efa_admin_free_number(fw, EFA_OP_DESTROY_EQ, eq->eqn, false);
		return err;
	}

	cpu = cpumask_local_spread(index, dev_to_node(dev));
	irq_set_affinity_and_hint(eq_irq(eq), cpumask_of(cpu));
	arm(eq);
	return 0;
}

/* Even after a failure, efa_events_stop() undoes this. */
int efa_events_start(struct efa_fw *fw)
{
	const struct efa_feature_event_queues *limits = &fw->attrs.event_queues;
	u32 depth = min_t(u32, le32_to_cpu(limits->max_eq_depth), U16_MAX);
	u32 wanted = min(le32_to_cpu(limits->max_eq),
			 fw->vectors - EFA_FIRST_EQ_VECTOR);
	int err;

	err = efa_attrs_subscribe(fw, EFA_AENQ_GROUPS);
	if (err || !wanted || !depth)
		return err;

	fw->eqs = devm_kcalloc(&fw->pdev->dev, wanted, sizeof(*fw->eqs),
			       GFP_KERNEL);
	if (!fw->eqs)
		return -ENOMEM;

	for (; fw->eq_count < wanted; fw->eq_count++) {
		err = start_eq(fw, fw->eq_count, rounddown_pow_of_two(depth));
		if (err)
			return err;
	}
	return 0;
}

/* An EQ that firmware will not destroy goes with the reset that follows. */
void efa_events_stop(struct efa_fw *fw)
{
	struct efa_eq *eq;

	for (eq = fw->eqs; eq < fw->eqs + fw->eq_count; eq++) {
		irq_update_affinity_hint(eq_irq(eq), NULL);
		free_irq(eq_irq(eq), eq);
		efa_admin_free_number(fw, EFA_OP_DESTROY_EQ, eq->eqn, false);
	}
}

int efa_eq_listen(struct efa_eq *eq, u16 cqn, void *listener)
{
	/* Events for the last CQ of this number must not find the new one. */
	drain(eq);
	return xa_err(xa_store_irq(&eq->listeners, cqn, listener, GFP_KERNEL));
}

/* Once this returns, the listener is not being called and will not be. */
void efa_eq_unlisten(struct efa_eq *eq, u16 cqn, void *listener)
{
	/* Firmware may have given the number to a new CQ already. */
	xa_cmpxchg_irq(&eq->listeners, cqn, listener, NULL, GFP_KERNEL);
}
