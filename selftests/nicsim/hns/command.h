/* SPDX-License-Identifier: GPL-2.0 */
/* Firmware commands: those of the two queues, and those of the mailbox. */
#ifndef NICSIM_HNS_COMMAND_H
#define NICSIM_HNS_COMMAND_H

#include "hns/hns.h"

#define HNS_FIRMWARE 0x01140000

struct hns_command {
	struct hns *hns;
	u16 opcode;
	bool reads;
	u32 count;
	__le32 *payload; /* of the first descriptor */
	struct hns_descriptor descriptors[HNS_MAX_DESCRIPTORS];
	bool posted_mail;
};

enum hns_command_rule {
	HNS_ONLY_READS = BIT(0),
	HNS_ONLY_WRITES = BIT(1),
	HNS_ONLY_HIP08 = BIT(2),
	HNS_ONLY_HIP09 = BIT(3),
	/* If this is made to fail, the driver may be unable to clean up. */
	HNS_NEEDED_TO_FREE = BIT(4),
	HNS_ONLY_PF = BIT(5),
	HNS_ONLY_VF = BIT(6),
};

/* A table of these ends with a row that has no name. */
struct hns_command_type {
	u16 opcode;
	const char *name;
	/* Returns false after a violation. NULL if the command has no effect. */
	bool (*execute)(struct hns_command *command);
	unsigned int rules;
	u8 descriptors; /* 0 if their number varies */
	u8 more_opcodes; /* that follow, and are handled alike */
};

extern const struct hns_command_type hns_nic_commands[];
extern const struct hns_command_type hns_roce_commands[];

/* For faults, the mailbox's opcodes follow those of the RoCE queue. */
#define HNS_MAIL_FAULTS	 0x10000
#define HNS_FAULTS_LIMIT (HNS_MAIL_FAULTS + 0x100)

/* command_queue.c */
void hns_commands_init(struct hns *hns);
bool hns_ring_write(struct hns *hns, struct hns_command_ring *ring, u32 offset,
		    u32 value);
u32 hns_ring_read(const struct hns_command_ring *ring, u32 offset);
void hns_commands_release(struct hns *hns);
const char *hns_command_name(unsigned int opcode);

/* mailbox.c */
void hns_mailbox_init(struct hns *hns);
const char *hns_mail_name(u8 opcode);
bool hns_post_mailbox(struct hns_command *command);
bool hns_mailbox_status(struct hns_command *command);
/* For a post that was accepted: adds to its record, and then lets it run. */
void hns_mailbox_trace(struct hns *hns, struct trace *trace);
void hns_mailbox_start(struct hns *hns);
void hns_mailbox_release(struct hns *hns);

/* Applies the context and the mask in @mail's input to @context. */
void hns_mail_merge(const struct hns_mail *mail, __le32 *context);
/* Checks that the mask keeps all but the bits of @field. */
bool hns_mail_changes_only(const struct hns_mail *mail, unsigned int field);
bool hns_mail_reply(struct hns_mail *mail, const __le32 *context, u32 size);

/* A command of the Ethernet queue */
bool hns_ask_pf(struct hns_command *command);

/* Commands of the RoCE queue */
bool hns_functions(struct hns_command *command);
bool hns_switch(struct hns_command *command);
bool hns_clear_function(struct hns_command *command);
bool hns_ecc_error(struct hns_command *command);
bool hns_capabilities(struct hns_command *command);
bool hns_resources(struct hns_command *command);
bool hns_assign_resources(struct hns_command *command);
bool hns_timer_resources(struct hns_command *command);
bool hns_qp_share(struct hns_command *command);
bool hns_set_geometry(struct hns_command *command);
bool hns_set_entry_size(struct hns_command *command);
bool hns_set_gid(struct hns_command *command);
bool hns_set_mac(struct hns_command *command);
bool hns_set_address(struct hns_command *command);
bool hns_address_page(struct hns_command *command);
bool hns_scc_reset_flag(struct hns_command *command);
bool hns_scc_clear(struct hns_command *command);
bool hns_scc_query(struct hns_command *command);
/* Notes that a fault has struck a command. */
void hns_scc_interrupt(struct hns *hns, u16 opcode);

/* Commands of the mailbox. They return whether they succeeded. */
bool hns_set_table(struct hns_mail *mail);
bool hns_drop_table(struct hns_mail *mail);
bool hns_set_scc_table(struct hns_mail *mail);
bool hns_set_timer_page(struct hns_mail *mail);
bool hns_get_root(struct hns_mail *mail);
bool hns_query_scc(struct hns_mail *mail);
bool hns_create_eq(struct hns_mail *mail);
bool hns_destroy_eq(struct hns_mail *mail);
bool hns_create_cq(struct hns_mail *mail);
bool hns_modify_cq(struct hns_mail *mail);
bool hns_query_cq(struct hns_mail *mail);
bool hns_destroy_cq(struct hns_mail *mail);
bool hns_create_mr(struct hns_mail *mail);
bool hns_query_mr(struct hns_mail *mail);
bool hns_destroy_mr(struct hns_mail *mail);
bool hns_create_srq(struct hns_mail *mail);
bool hns_modify_srq(struct hns_mail *mail);
bool hns_query_srq(struct hns_mail *mail);
bool hns_destroy_srq(struct hns_mail *mail);
bool hns_modify_qp(struct hns_mail *mail);
bool hns_query_qp(struct hns_mail *mail);

/* qp_context.c */
/* Checks a context that is to take a QP from @from to the state in it. */
bool hns_qp_check(struct hns *hns, u32 number, const __le32 *context,
		  enum qp_state from, enum qp_state to);
/* These two carry between the context and what the data path uses. */
void hns_qp_decode(struct hns_qp *qp);
void hns_qp_encode(struct hns_qp *qp);

#endif /* NICSIM_HNS_COMMAND_H */
