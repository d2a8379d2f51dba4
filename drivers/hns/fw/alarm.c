// SPDX-License-Identifier: GPL-2.0
/* The interrupt for what cannot go through the AEQ. */
#include <linux/interrupt.h>

#include "fw.h"

static const struct {
	u8 get;
	u8 set;
	u8 shift; /* by which the reply is short of the address */
} roots[] = {
	[HNS_ECC_QP_ROOTS] = { HNS_MAIL_GET_QP_ROOT, HNS_MAIL_SET_QP_TABLE,
			       HNS_PAGE_SHIFT },
	[HNS_ECC_CQ_ROOTS] = { HNS_MAIL_GET_CQ_ROOT, HNS_MAIL_SET_CQ_TABLE,
			       HNS_PAGE_SHIFT },
	[HNS_ECC_MR_ROOTS] = { HNS_MAIL_GET_MR_ROOT, HNS_MAIL_SET_MR_TABLE,
			       HNS_PAGE_SHIFT },
	[HNS_ECC_SRQ_ROOTS] = { HNS_MAIL_GET_SRQ_ROOT, HNS_MAIL_SET_SRQ_TABLE,
				HNS_PAGE_SHIFT },
	[HNS_ECC_QP_TIMER_PAGES] = { HNS_MAIL_GET_QP_TIMER_PAGE,
				     HNS_MAIL_SET_QP_TIMER_PAGE },
	[HNS_ECC_CQ_TIMER_PAGES] = { HNS_MAIL_GET_CQ_TIMER_PAGE,
				     HNS_MAIL_SET_CQ_TIMER_PAGE },
	[HNS_ECC_SCC_ROOTS] = { HNS_MAIL_GET_SCC_ROOT, HNS_MAIL_SET_SCC_TABLE },
};

static int rewrite_root(struct hns_fw *fw, u32 memory, u32 index)
{
	struct hns_mail mail = { .opcode = roots[memory].set, .tag = index };
	__le64 root;
	int err;

	err = hns_mail_query(fw, roots[memory].get, index, &root, sizeof(root));
	if (err)
		return err;

	mail.input_address = le64_to_cpu(root) << roots[memory].shift;
	return hns_mail(fw, &mail);
}

static int rewrite_address_page(struct hns_fw *fw, u32 index)
{
	struct hns_descriptor reply = {}, command = {};
	int err;

	hns_set(reply.payload, HNS_ADDRESS_PAGE_INDEX, index);
	err = hns_ask(fw, HNS_OP_SET_ADDRESS_PAGE, &reply, 1);
	if (err)
		return err;

	hns_set(command.payload, HNS_ADDRESS_PAGE_INDEX, index);
	hns_set(command.payload, HNS_ADDRESS_PAGE,
		hns_get(reply.payload, HNS_ADDRESS_PAGE));
	return hns_tell(fw, HNS_OP_SET_ADDRESS_PAGE, &command, 1);
}

/* Reading corrects a flipped bit, and writing back keeps a second one away. */
static void scrub(struct hns_fw *fw)
{
	struct hns_descriptor report = {};
	u32 memory, index;
	int err = -EPROTO;

	if (hns_ask(fw, HNS_OP_ECC_ERROR, &report, 1) ||
	    !hns_get(report.payload, HNS_ECC_HAPPENED))
		return;

	memory = hns_get(report.payload, HNS_ECC_MEMORY);
	index = hns_get(report.payload, HNS_ECC_INDEX);
	if (memory == HNS_ECC_ADDRESS_PAGES)
		err = rewrite_address_page(fw, index);
	else if (memory < ARRAY_SIZE(roots))
		err = rewrite_root(fw, memory, index);
	dev_warn_ratelimited(fw->dev,
			     "ECC error in entry %u of memory %u, %s\n", index,
			     memory, err ? "not corrected" : "corrected");
}

/* Events are lost, and only a reset gets the queue going again. */
static void recover_from_overflow(struct hns_fw *fw)
{
	void __iomem *enable = fw->registers + HNS_REG_ALARM_ENABLE;
	u32 enabled = readl(enable);

	dev_err(fw->dev, "the AEQ has overflowed; asking for a reset\n");
	writel(HNS_ALARM_AEQ_OVERFLOW, fw->registers + HNS_REG_ALARM_STATUS);
	hns_nic_request_reset(fw);
	writel(enabled | HNS_ALARM_AEQ_OVERFLOW, enable);
}

static irqreturn_t handle_alarm(int irq, void *data)
{
	struct hns_fw *fw = data;
	u32 status = readl(fw->registers + HNS_REG_ALARM_STATUS);

	if (status & HNS_ALARM_AEQ_OVERFLOW)
		recover_from_overflow(fw);
	else if (!status && hns_has(fw, HNS_HAS_ECC_REPORTS))
		scrub(fw);
	else
		return IRQ_NONE;
	return IRQ_HANDLED;
}

int hns_alarm_start(struct hns_fw *fw)
{
	int irq = hns_nic_irq(fw, HNS_VECTOR_ALARM);
	int err;

	if (irq < 0)
		return irq;

	snprintf(fw->alarm_name, sizeof(fw->alarm_name), "hns-%s-abn-0",
		 pci_name(fw->pdev));
	err = request_threaded_irq(irq, NULL, handle_alarm, IRQF_ONESHOT,
				   fw->alarm_name, fw);
	if (!err)
		fw->alarm_irq = irq;
	return err;
}

void hns_alarm_stop(struct hns_fw *fw)
{
	if (fw->alarm_irq)
		free_irq(fw->alarm_irq, fw);
}
