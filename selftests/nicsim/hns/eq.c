// SPDX-License-Identifier: GPL-2.0
/* Event queues: one for asynchronous events, and the others for completions. */
#include "hns/command.h"

#define INDEX_MASK GENMASK(23, 0)

static u32 unread(const struct hns_eq *eq)
{
	return (eq->producer - eq->consumer) & INDEX_MASK;
}

static void remind(struct hns *hns, const struct hns_eq *eq)
{
	unsigned int first_ceq = HNS_NIC_VECTORS + HNS_VECTOR_FIRST_CEQ;

	if (!eq->depth || !unread(eq) || !hns->state.eq_enabled[eq->number])
		return;
	if (eq == &hns->roce.aeq)
		pci_interrupt(&hns->nic.pci, HNS_NIC_VECTORS + HNS_VECTOR_AEQ);
	else
		faults_completion_interrupt(&hns->nic, first_ceq + eq->number);
}

void hns_eqs_remind(struct hns *hns)
{
	remind(hns, &hns->roce.aeq);
	for (unsigned int i = 0; i < HNS_CEQS; i++)
		remind(hns, &hns->roce.ceqs[i]);
}

static void lose_entry(struct hns *hns, struct hns_eq *eq)
{
	if (eq->is_losing)
		return;
	eq->is_losing = true;
	trace_number(host_begin_event(hns->host, "eq-overflow"), "eq",
		     eq->number);
	trace_end(hns->host->trace);
	if (eq == &hns->roce.aeq)
		hns_alarm(hns, HNS_ALARM_AEQ_OVERFLOW);
}

static void post(struct hns *hns, struct hns_eq *eq, __le32 *entry)
{
	if (!eq->depth)
		return;
	if (unread(eq) >= eq->depth) {
		lose_entry(hns, eq);
		return;
	}
	eq->is_losing = false;
	hns_set(entry, HNS_EQE_OWNER, !(eq->producer & eq->depth));
	if (!hns_buffer_publish(hns, &eq->buffer,
				eq->producer % eq->depth * eq->entry_size,
				entry, eq->entry_size))
		return;
	eq->producer++;
	remind(hns, eq);
}

void hns_event(struct hns *hns, __le32 *entry)
{
	post(hns, &hns->roce.aeq, entry);
}

void hns_queue_event(struct hns *hns, enum hns_event event, u32 number)
{
	__le32 entry[WORDS(HNS_LONG_ENTRY_SIZE)] = {};

	hns_set(entry, HNS_AEQE_EVENT, event);
	hns_set(entry, HNS_AEQE_QUEUE, number);
	hns_event(hns, entry);
}

static void post_completion(struct hns *hns, struct hns_eq *eq, u32 cq_number)
{
	__le32 entry[WORDS(HNS_LONG_ENTRY_SIZE)] = {};

	hns_set(entry, HNS_CEQE_CQ, cq_number);
	hns->roce.cq_events++;
	post(hns, eq, entry);
}

/* A storm keeps its EQ half full, which leaves room for real events. */
static void feed_storm(struct hns *hns, struct hns_eq *eq)
{
	u32 *storm = &hns->nic.faults.storm_events;

	for (u32 i = unread(eq); *storm && eq->has_storm && i < eq->depth / 2;
	     i++) {
		post_completion(hns, eq, eq->storm_cq);
		--*storm;
	}
	if (!*storm)
		eq->has_storm = false;
}

void hns_completion_event(struct hns *hns, u32 ceq, u32 cq_number)
{
	struct hns_eq *eq = &hns->roce.ceqs[ceq];

	post_completion(hns, eq, cq_number);
	if (!eq->has_storm)
		eq->storm_cq = cq_number;
	eq->has_storm = true;
	feed_storm(hns, eq);
}

bool hns_eq_doorbell(struct hns *hns, const __le32 *doorbell)
{
	u32 consumer = hns_get(doorbell, HNS_EQ_DOORBELL_CONSUMER);
	u32 number = hns_get(doorbell, HNS_EQ_DOORBELL_CEQ);
	struct hns_eq *eq = &hns->roce.aeq;

	if (hns_get(doorbell, HNS_EQ_DOORBELL_IS_CEQ))
		eq = number < HNS_CEQS ? &hns->roce.ceqs[number] : NULL;
	if (!eq || !eq->depth ||
	    ((consumer - eq->consumer) & INDEX_MASK) > unread(eq))
		return false;
	eq->consumer = consumer;
	feed_storm(hns, eq);
	/* A handler may stop early, and counts on being called again. */
	remind(hns, eq);
	return true;
}

/* The AEQ's number follows those of the CEQs that the driver uses. */
static struct hns_eq *find_eq(struct hns_mail *mail, bool is_aeq)
{
	struct hns_roce *roce = &mail->hns->roce;

	if (mail->tag < HNS_CEQS + (u32)is_aeq)
		return is_aeq ? &roce->aeq : &roce->ceqs[mail->tag];
	hns_violation(mail->hns, "there is no EQ %u of this kind", mail->tag);
	return NULL;
}

bool hns_create_eq(struct hns_mail *mail)
{
	bool is_aeq = mail->opcode == HNS_MAIL_CREATE_AEQ;
	struct hns_eq *eq = find_eq(mail, is_aeq);
	const __le32 *context = mail->input;
	u32 log_depth = hns_get(context, HNS_EQC_LOG_DEPTH);
	struct hns *hns = mail->hns;
	struct hns_buffer buffer =
		hns_buffer("an EQ", hns_get(context, HNS_EQC_ROOT),
			   hns_get(context, HNS_EQC_HOPS),
			   hns_get(context, HNS_EQC_POINTER_PAGE),
			   hns_get(context, HNS_EQC_DATA_PAGE));

	if (!eq ||
	    (eq->depth &&
	     !hns_unless_excused(hns, "EQ %u exists already", mail->tag)))
		return false;
	if (hns_get(context, HNS_EQC_STATE) != HNS_STATE_VALID ||
	    hns_get(context, HNS_EQC_NUMBER) != mail->tag ||
	    hns_get(context, HNS_EQC_ARMING) != HNS_EQ_ALWAYS_ARMED ||
	    hns_get(context, HNS_EQC_LONG_ENTRIES) != hns->is_hip09 ||
	    log_depth > HNS_LOG_EQ_DEPTH)
		return hns_violation(
			hns,
			"wrong state, number, arming, entry size or depth");
	if (!hns_buffer_starts_at(hns, &buffer,
				  hns_get(context, HNS_EQC_FIRST_PAGE)))
		return false;

	*eq = (struct hns_eq){
		.buffer = buffer,
		.depth = 1U << log_depth,
		.entry_size = is_aeq ? HNS_AEQE_SIZE : HNS_CEQE_SIZE,
		.number = mail->tag,
	};
	if (hns->is_hip09)
		eq->entry_size = HNS_LONG_ENTRY_SIZE;
	return true;
}

bool hns_destroy_eq(struct hns_mail *mail)
{
	struct hns_eq *eq = find_eq(mail, mail->opcode == HNS_MAIL_DESTROY_AEQ);

	if (!eq)
		return false;
	if (!eq->depth || eq->number != mail->tag)
		return hns_violation(mail->hns, "EQ %u does not exist",
				     mail->tag);
	*eq = (struct hns_eq){};
	return true;
}
