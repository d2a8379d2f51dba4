// SPDX-License-Identifier: GPL-2.0
/*
 * The mailbox: commands with buffers, which are posted on the RoCE queue. They
 * run one at a time, and end with an event or with a status that is polled.
 */
#include <string.h>

#include "hns/command.h"

/* The in-tree driver tells only success from the rest. */
#define MAILBOX_FAILED 2

/* After this long, a driver may have given up on a command. */
#define DRIVER_TIMEOUT_US (10 * 1000 * 1000)

/* High, so that the low bits still name a slot that is waiting. */
#define WRONG_TOKEN_BIT BIT(15)

enum input {
	NO_INPUT,
	CONTEXT,
	CONTEXT_AND_MASK,
	QP_CONTEXT_AND_MASK,
};

static const struct mail_type {
	u8 opcode;
	const char *name;
	bool (*execute)(struct hns_mail *mail);
	enum input input;
	u8 more_opcodes;
	/* If this is made to fail, the driver may be unable to clean up. */
	bool is_needed_to_free;
} types[] = {
#define ROW(code, label, function, ...) \
	{ .opcode = HNS_MAIL_##code,    \
	  .name = (label),              \
	  .execute = (function),        \
	  __VA_ARGS__ }
#define LEVELS .more_opcodes = HNS_MAX_TABLE_HOPS
#define NEEDED .is_needed_to_free = true
	ROW(SET_QP_TABLE, "set_qp_table", hns_set_table, LEVELS),
	ROW(SET_CQ_TABLE, "set_cq_table", hns_set_table, LEVELS),
	ROW(SET_MR_TABLE, "set_mr_table", hns_set_table, LEVELS),
	ROW(SET_SRQ_TABLE, "set_srq_table", hns_set_table, LEVELS),
	ROW(DROP_QP_TABLE, "drop_qp_table", hns_drop_table, LEVELS),
	ROW(DROP_CQ_TABLE, "drop_cq_table", hns_drop_table, LEVELS),
	ROW(DROP_MR_TABLE, "drop_mr_table", hns_drop_table, LEVELS),
	ROW(DROP_SRQ_TABLE, "drop_srq_table", hns_drop_table, LEVELS),
	ROW(SET_SCC_TABLE, "set_scc_table", hns_set_scc_table),
	ROW(SET_QP_TIMER_PAGE, "set_qp_timer_page", hns_set_timer_page),
	ROW(SET_CQ_TIMER_PAGE, "set_cq_timer_page", hns_set_timer_page),
	ROW(GET_QP_ROOT, "get_qp_root", hns_get_root),
	ROW(GET_CQ_ROOT, "get_cq_root", hns_get_root),
	ROW(GET_MR_ROOT, "get_mr_root", hns_get_root),
	ROW(GET_SRQ_ROOT, "get_srq_root", hns_get_root),
	ROW(GET_SCC_ROOT, "get_scc_root", hns_get_root),
	ROW(GET_QP_TIMER_PAGE, "get_qp_timer_page", hns_get_root),
	ROW(GET_CQ_TIMER_PAGE, "get_cq_timer_page", hns_get_root),
	ROW(QUERY_SCC, "query_scc", hns_query_scc),
	ROW(CREATE_AEQ, "create_aeq", hns_create_eq, .input = CONTEXT),
	ROW(CREATE_CEQ, "create_ceq", hns_create_eq, .input = CONTEXT),
	ROW(DESTROY_AEQ, "destroy_aeq", hns_destroy_eq, NEEDED),
	ROW(DESTROY_CEQ, "destroy_ceq", hns_destroy_eq, NEEDED),
	ROW(CREATE_CQ, "create_cq", hns_create_cq, .input = CONTEXT),
	ROW(MODIFY_CQ, "modify_cq", hns_modify_cq, .input = CONTEXT_AND_MASK),
	ROW(QUERY_CQ, "query_cq", hns_query_cq),
	ROW(DESTROY_CQ, "destroy_cq", hns_destroy_cq, NEEDED),
	ROW(CREATE_MR, "create_mr", hns_create_mr, .input = CONTEXT),
	ROW(QUERY_MR, "query_mr", hns_query_mr),
	ROW(DESTROY_MR, "destroy_mr", hns_destroy_mr, NEEDED),
	ROW(CREATE_SRQ, "create_srq", hns_create_srq, .input = CONTEXT),
	ROW(MODIFY_SRQ, "modify_srq", hns_modify_srq,
	    .input = CONTEXT_AND_MASK),
	ROW(QUERY_SRQ, "query_srq", hns_query_srq),
	ROW(DESTROY_SRQ, "destroy_srq", hns_destroy_srq, NEEDED),
	ROW(MODIFY_QP, "modify_qp", hns_modify_qp, .input = QP_CONTEXT_AND_MASK,
	    NEEDED),
	ROW(QUERY_QP, "query_qp", hns_query_qp),
};

static const struct mail_type *find_type(u8 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if ((u8)(opcode - types[i].opcode) <= types[i].more_opcodes)
			return &types[i];
	}
	return NULL;
}

const char *hns_mail_name(u8 opcode)
{
	const struct mail_type *type = find_type(opcode);

	return type ? type->name : NULL;
}

static u32 input_size(const struct hns *hns, const struct mail_type *type)
{
	switch (type ? type->input : NO_INPUT) {
	case CONTEXT:
		return HNS_CONTEXT_SIZE;
	case CONTEXT_AND_MASK:
		return 2 * HNS_CONTEXT_SIZE;
	case QP_CONTEXT_AND_MASK:
		return 2 * hns->roce.tables[HNS_QP_TABLE].entry_size;
	default:
		return 0;
	}
}

void hns_mail_merge(const struct hns_mail *mail, __le32 *context)
{
	u32 words = WORDS(mail->input_size / 2);
	const __le32 *keep = mail->input + words;

	for (u32 i = 0; i < words; i++)
		context[i] = (context[i] & keep[i]) |
			     (mail->input[i] & ~keep[i]);
}

bool hns_mail_changes_only(const struct hns_mail *mail, unsigned int field)
{
	__le32 changed[WORDS(HNS_CONTEXT_SIZE)];

	for (size_t i = 0; i < ARRAY_SIZE(changed); i++)
		changed[i] = ~mail->input[ARRAY_SIZE(changed) + i];
	hns_set(changed, field, 0);
	return is_zero(changed, sizeof(changed)) ||
	       hns_violation(mail->hns, "the mask changes a fixed field");
}

bool hns_mail_reply(struct hns_mail *mail, const __le32 *context, u32 size)
{
	memcpy(mail->output, context, size);
	mail->output_size = size;
	if (fault_forge(&mail->fault, mail->output, size))
		hns_mislead(mail->hns);
	return pci_dma_write(&mail->hns->nic.pci, "a mailbox",
			     mail->output_address, mail->output, size);
}

/* A polled command that is held keeps the mailbox; others let later ones pass. */
static bool is_busy(const struct hns_mailbox *mailbox)
{
	for (u32 i = 0; i < mailbox->held_count; i++) {
		if (!mailbox->held[i].wants_event)
			return true;
	}
	return mailbox->is_busy;
}

bool hns_mailbox_status(struct hns_command *command)
{
	const struct hns_mailbox *mailbox = &command->hns->roce.mailbox;

	hns_set(command->payload, HNS_MAILBOX_BUSY, is_busy(mailbox));
	hns_set(command->payload, HNS_MAILBOX_STATUS,
		is_busy(mailbox) ? 0 : mailbox->status);
	return true;
}

bool hns_post_mailbox(struct hns_command *command)
{
	struct hns *hns = command->hns;
	struct hns_mailbox *mailbox = &hns->roce.mailbox;
	struct hns_mail *mail = &mailbox->current;
	const __le32 *post = command->payload;

	if (is_busy(mailbox))
		return hns_violation(hns, "the mailbox is busy");
	*mail = (struct hns_mail){
		.hns = hns,
		.opcode = hns_get(post, HNS_POST_OPCODE),
		.tag = hns_get(post, HNS_POST_TAG),
		.token = hns_get(post, HNS_POST_TOKEN),
		.wants_event = hns_get(post, HNS_POST_WANTS_EVENT),
		.input_address = hns_get(post, HNS_POST_INPUT),
		.output_address = hns_get(post, HNS_POST_OUTPUT),
	};
	if (mail->wants_event && !hns->roce.aeq.depth)
		return hns_violation(hns, "there is no AEQ for its event");
	mail->input_size = input_size(hns, find_type(mail->opcode));
	command->posted_mail = pci_dma_read(&hns->nic.pci, "a mailbox",
					    mail->input_address, mail->input,
					    mail->input_size);
	return command->posted_mail;
}

static void trace_identity(const struct hns_mail *mail, struct trace *trace,
			   const char *name_key)
{
	trace_string(trace, name_key, hns_mail_name(mail->opcode) ?: "unknown");
	trace_number(trace, "tag", mail->tag);
}

void hns_mailbox_trace(struct hns *hns, struct trace *trace)
{
	const struct hns_mail *mail = &hns->roce.mailbox.current;

	trace_identity(mail, trace, "mailbox");
	if (mail->input_size)
		trace_hex(trace, "buffer", mail->input, mail->input_size);
}

static u8 execute(struct hns_mail *mail)
{
	const struct mail_type *type = find_type(mail->opcode);
	bool done;

	if (mail->fault.kind == FAULT_FAIL)
		return mail->fault.status == HNS_MAILBOX_OK ?
			       MAILBOX_FAILED :
			       mail->fault.status;
	if (!type)
		return MAILBOX_FAILED;
	mail->hns->subject = type->name;
	done = hns_mail_repairs(mail) || type->execute(mail);
	mail->hns->subject = NULL;
	return done ? HNS_MAILBOX_OK : MAILBOX_FAILED;
}

static void complete(struct hns_mail *mail)
{
	__le32 event[WORDS(HNS_LONG_ENTRY_SIZE)] = {};
	struct hns *hns = mail->hns;
	u8 status = execute(mail);
	struct trace *trace = host_begin_event(hns->host, "mailbox-done");

	trace_identity(mail, trace, "name");
	trace_number(trace, "status", status);
	if (mail->output_size)
		trace_hex(trace, "out", mail->output, mail->output_size);
	trace_end(trace);
	if (status == HNS_MAILBOX_OK)
		hns_trace_page_lists(mail);

	hns->roce.mailbox.status = status;
	if (!mail->wants_event)
		return;
	if (mail->fault.kind == FAULT_WRONG_TOKEN) {
		mail->token ^= WRONG_TOKEN_BIT;
		hns->roce.leaks_excused = true;
	}
	hns_set(event, HNS_AEQE_EVENT, HNS_EVENT_MAILBOX);
	hns_set(event, HNS_AEQE_TOKEN, mail->token);
	hns_set(event, HNS_AEQE_STATUS, status);
	hns_event(hns, event);
}

static void hold(const struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	struct hns_mailbox *mailbox = &hns->roce.mailbox;

	trace_identity(mail, host_begin_event(hns->host, "command-dropped"),
		       "name");
	trace_end(hns->host->trace);
	hns->roce.leaks_excused = true;
	if (mailbox->held_count < ARRAY_SIZE(mailbox->held))
		mailbox->held[mailbox->held_count++] = *mail;
}

void hns_mailbox_start(struct hns *hns)
{
	struct hns_mail *mail = &hns->roce.mailbox.current;
	const struct mail_type *type = find_type(mail->opcode);
	u32 latency_us;

	if (type) {
		hns_reset_if_due(hns, HNS_MAIL_FAULTS + mail->opcode);
		mail->fault = faults_check(&hns->nic.faults.commands,
					   HNS_MAIL_FAULTS + mail->opcode);
	}
	if (mail->fault.kind == FAULT_FAIL && type->is_needed_to_free)
		hns->roce.leaks_excused = true;

	latency_us = mail->fault.delay_us ?: hns->nic.faults.latency_us;
	if (mail->fault.kind == FAULT_DROP) {
		hold(mail);
	} else if (latency_us) {
		hns->roce.leaks_excused |= latency_us >= DRIVER_TIMEOUT_US;
		hns->roce.mailbox.is_busy = true;
		timer_start(hns->host->loop, &hns->mailbox_delay, latency_us);
	} else {
		complete(mail);
	}
}

void hns_mailbox_release(struct hns *hns)
{
	struct hns_mailbox *mailbox = &hns->roce.mailbox;

	for (u32 i = 0; i < mailbox->held_count; i++)
		complete(&mailbox->held[i]);
	mailbox->held_count = 0;
}

static void complete_delayed(struct timer *timer)
{
	struct hns *hns = container_of(timer, struct hns, mailbox_delay);

	hns->roce.mailbox.is_busy = false;
	complete(&hns->roce.mailbox.current);
}

void hns_mailbox_init(struct hns *hns)
{
	timer_init(&hns->mailbox_delay, complete_delayed);
}
