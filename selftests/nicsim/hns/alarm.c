// SPDX-License-Identifier: GPL-2.0
/*
 * The alarm interrupt. On HIP09 it also reports a flipped bit in a root that the
 * device keeps, which the driver repairs by reading it and writing it back.
 */
#include "hns/command.h"

static const char *const memory_names[] = {
	[HNS_ECC_QP_ROOTS] = "qp",
	[HNS_ECC_CQ_ROOTS] = "cq",
	[HNS_ECC_MR_ROOTS] = "mr",
	[HNS_ECC_SRQ_ROOTS] = "srq",
	[HNS_ECC_ADDRESS_PAGES] = "address",
	[HNS_ECC_QP_TIMER_PAGES] = "qp-timer",
	[HNS_ECC_CQ_TIMER_PAGES] = "cq-timer",
	[HNS_ECC_SCC_ROOTS] = "scc",
};

static const struct {
	u8 get;
	u8 set;
	u8 shift; /* of the address that a read gives */
} mails[] = {
#define MAILS(memory, root, table, shift) \
	[HNS_ECC_##                       \
		memory] = { HNS_MAIL_GET_##root, HNS_MAIL_SET_##table, shift }
	MAILS(QP_ROOTS, QP_ROOT, QP_TABLE, HNS_PAGE_SHIFT),
	MAILS(CQ_ROOTS, CQ_ROOT, CQ_TABLE, HNS_PAGE_SHIFT),
	MAILS(MR_ROOTS, MR_ROOT, MR_TABLE, HNS_PAGE_SHIFT),
	MAILS(SRQ_ROOTS, SRQ_ROOT, SRQ_TABLE, HNS_PAGE_SHIFT),
	MAILS(QP_TIMER_PAGES, QP_TIMER_PAGE, QP_TIMER_PAGE, 0),
	MAILS(CQ_TIMER_PAGES, CQ_TIMER_PAGE, CQ_TIMER_PAGE, 0),
	MAILS(SCC_ROOTS, SCC_ROOT, SCC_TABLE, 0),
};

void hns_alarm(struct hns *hns, u32 causes)
{
	hns->state.alarms |= causes;
	if (hns->state.alarms_enabled)
		pci_interrupt(&hns->nic.pci,
			      HNS_NIC_VECTORS + HNS_VECTOR_ALARM);
}

/* The tag is as in the command that sets the root. Returns 0 if there is none. */
static u64 find_root(const struct hns *hns, u32 memory, u32 tag)
{
	const struct hns_roce *roce = &hns->roce;

	switch (memory) {
	case HNS_ECC_QP_ROOTS:
		return hns_table_root(hns, HNS_QP_TABLE, tag);
	case HNS_ECC_CQ_ROOTS:
		return hns_table_root(hns, HNS_CQ_TABLE, tag);
	case HNS_ECC_MR_ROOTS:
		return hns_table_root(hns, HNS_MR_TABLE, tag);
	case HNS_ECC_SRQ_ROOTS:
		return hns_table_root(hns, HNS_SRQ_TABLE, tag);
	case HNS_ECC_ADDRESS_PAGES:
		return tag < HNS_ADDRESS_PAGES ? roce->address_pages[tag] : 0;
	case HNS_ECC_QP_TIMER_PAGES:
		return tag < HNS_TIMER_PAGES ? roce->qp_timer_pages[tag] : 0;
	case HNS_ECC_CQ_TIMER_PAGES:
		return tag < HNS_TIMER_PAGES ? roce->cq_timer_pages[tag] : 0;
	default:
		return tag < HNS_OTHER_ROOTS ?
			       roce->tables[HNS_SCC_TABLE].roots[tag] :
			       0;
	}
}

int hns_inject_alarm(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = {
		[0] = "spurious",
		[HNS_ALARM_AEQ_OVERFLOW] = "aeq-overflow",
	};
	int causes = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (causes < 0)
		return -1;
	hns_alarm(hns_of_nic(nic), causes);
	return 0;
}

int hns_inject_ecc_error(struct nic *nic, const char *value,
			 struct message *error)
{
	struct hns *hns = hns_of_nic(nic);
	char name[SETTING_WORD_SIZE];
	const char *subject = setting_split(value, name);
	int memory = setting_choice(name, memory_names,
				    ARRAY_SIZE(memory_names), error);
	u32 tag = 0;

	if (memory < 0 ||
	    (*subject && setting_number(subject, UINT32_MAX, &tag, error)))
		return -1;
	if (!hns->is_hip09)
		return message_add(error, "only HIP09 reports them");
	if (!find_root(hns, memory, tag))
		return message_add(error, "the driver has not set that root");
	hns->roce.flip = (struct hns_flip){ true, memory, tag };
	hns_alarm(hns, 0);
	return 0;
}

bool hns_ecc_error(struct hns_command *command)
{
	const struct hns_flip *flip = &command->hns->roce.flip;

	hns_set(command->payload, HNS_ECC_HAPPENED, flip->exists);
	hns_set(command->payload, HNS_ECC_MEMORY, flip->memory);
	hns_set(command->payload, HNS_ECC_INDEX, flip->tag);
	return true;
}

bool hns_get_root(struct hns_mail *mail)
{
	__le32 reply[WORDS(sizeof(u64))] = {};
	u32 memory = 0;

	while (mails[memory].get != mail->opcode)
		memory++;
	hns_set(reply, HNS_BITS(63, 0),
		find_root(mail->hns, memory, mail->tag) >> mails[memory].shift);
	return hns_mail_reply(mail, reply, sizeof(reply));
}

bool hns_repairs(struct hns *hns, u32 memory, u32 tag, u64 address)
{
	struct hns_flip *flip = &hns->roce.flip;
	struct trace *trace;

	if (!flip->exists || flip->memory != memory || flip->tag != tag ||
	    address != find_root(hns, memory, tag))
		return false;
	*flip = (struct hns_flip){};
	trace = host_begin_event(hns->host, "ecc-repaired");
	trace_string(trace, "memory", memory_names[memory]);
	trace_number(trace, "tag", tag);
	trace_end(trace);
	return true;
}

bool hns_mail_repairs(const struct hns_mail *mail)
{
	u32 memory = mail->hns->roce.flip.memory;

	return memory != HNS_ECC_ADDRESS_PAGES &&
	       mail->opcode == mails[memory].set &&
	       hns_repairs(mail->hns, memory, mail->tag, mail->input_address);
}
