/* SPDX-License-Identifier: GPL-2.0 */
/* One function's RoCE engine, below the verbs. */
#ifndef HNS_FW_H
#define HNS_FW_H

#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/semaphore.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "buffer.h"
#include "caps.h"
#include "queue_defs.h"
#include "regs.h"

#define HNS_MAIL_SLOTS 32

struct hnae3_handle;

struct hns_command_queue {
	/* Guards the rest. Held while firmware runs a command. */
	struct mutex lock;
	struct hns_dma ring;
	u32 producer;
	bool is_behind; /* firmware still has a command that timed out */
};

struct hns_mail_slot {
	enum {
		HNS_SLOT_FREE,
		HNS_SLOT_WAITING,
		HNS_SLOT_LATE
	} state;
	bool answered;
	u8 status;
	u16 token;
	struct completion done;
};

struct hns_mailbox {
	struct hns_dma buffers;
	bool has_events;
	/* Held from finding the mailbox idle until posting to it; guards is_stuck. */
	struct mutex post_lock;
	bool is_stuck;
	struct semaphore free_slots;
	/* Guards the rest. Taken by the AEQ's interrupt. */
	spinlock_t lock;
	struct hns_mail_slot slots[HNS_MAIL_SLOTS];
	unsigned int next_slot;
	unsigned int late_slots;
};

struct hns_eq {
	struct hns_fw *fw;
	struct hns_buffer *buffer;
	u32 number;
	u32 depth;
	u32 entry_size;
	/* Held while a CEQ is drained; guards its consumer. Blocks softirqs. */
	spinlock_t lock;
	u32 consumer;
	bool in_firmware;
	int irq; /* 0 unless requested */
	struct tasklet_struct tasklet; /* drains a CEQ */
	char name[32];
};

/* An array of contexts in host memory, whose pages come and go. */
struct hns_table {
	const struct hns_table_commands *commands;
	u32 entry_size;
	u32 page_size;
	u32 roots;
	u8 hops;
	/*
	 * Guards the pages and spare. Held while firmware is told of a page, so
	 * only a page's first object and its last take it.
	 */
	struct mutex lock;
	struct xarray pages[HNS_MAX_TABLE_HOPS + 1]; /* of each level */
	u32 spare; /* an object whose page stays while empty */
};

struct hns_scc {
	/* Held for a whole sequence, because the done flag names no QP. */
	struct mutex lock;
	bool is_clearing;
};

/* Called in atomic context, with numbers that nothing has checked. */
struct hns_fw_listener {
	void (*completed)(struct hns_fw *fw, u32 vector, u32 cqn);
	void (*happened)(struct hns_fw *fw, u8 event, u32 number);
};

struct hns_fw {
	struct hnae3_handle *nic;
	struct pci_dev *pdev;
	struct device *dev;
	void __iomem *registers;
	void __iomem *sq_windows;
	const struct hns_fw_listener *listener;
	bool is_vf;
	struct hns_caps caps;

	/* How the function stands with resets: see nic.c. */
	unsigned long resets_at_start;
	bool hears_of_resets;
	bool is_down;
	bool is_cleared;
	wait_queue_head_t went_down;

	struct hns_command_queue queue;
	struct hns_mailbox mailbox;
	struct hns_eq *eqs; /* the CEQs, and then the AEQ */
	int alarm_irq;
	char alarm_name[32];
	struct hns_scc scc;

	struct hns_table tables[HNS_TABLE_COUNT];
	struct hns_table sent_reads, served_reads;
	struct dma_pool *records;

	/* Firmware has pages that only clearing the function takes back. */
	bool needs_clearing;
	/* It would not give them back, so they are never freed. */
	bool keeps_memory;
	/* Guards the list of the buffers that wait for that. */
	spinlock_t kept_lock;
	struct list_head kept;
};

/* The pace of a poll, in microseconds: it spins, then sleeps ever longer. */
struct hns_back_off {
	unsigned int spins;
	unsigned int pause;
	unsigned int longest_pause;
	/* Only the pauses count, so a busy host does not get fewer polls. */
	int time_left;
};

static inline bool hns_has(const struct hns_fw *fw, unsigned int feature)
{
	return fw->caps.features & BIT_ULL(feature);
}

/* fw.c */
int hns_fw_start(struct hns_fw *fw);
void hns_fw_stop(struct hns_fw *fw);

/* nic.c */
void hns_nic_attach(struct hns_fw *fw, struct hnae3_handle *nic);
bool hns_nic_is_resetting(struct hnae3_handle *nic);
bool hns_is_down(struct hns_fw *fw);
bool hns_has_forgotten(struct hns_fw *fw);
bool hns_outcome_is_unknown(struct hns_fw *fw, int err);
void hns_go_down(struct hns_fw *fw);
int hns_sleep(struct hns_fw *fw, unsigned int microseconds);
int hns_back_off(struct hns_fw *fw, struct hns_back_off *pace);
bool hns_may_ring(struct hns_fw *fw);
void hns_ring(struct hns_fw *fw, void __iomem *target, const __le32 *doorbell);
void hns_nic_request_reset(struct hns_fw *fw);
int hns_nic_irq(struct hns_fw *fw, unsigned int vector);
unsigned int hns_nic_vectors(struct hns_fw *fw);
struct net_device *hns_nic_netdev(struct hns_fw *fw);
int hns_nic_priority(struct hns_fw *fw, u8 dscp, u8 *mode, u8 *priority);

static inline void __iomem *hns_kernel_doorbell(struct hns_fw *fw)
{
	return fw->registers + HNS_REG_DOORBELL +
	       fw->caps.doorbell_page * HNS_DOORBELL_PAGE_SIZE;
}

/* command.c. A command is an array of descriptors, with their payloads set. */
int hns_command_queue_start(struct hns_fw *fw);
void hns_command_queue_stop(struct hns_fw *fw);
int hns_command(struct hns_fw *fw, u16 opcode, u16 flags,
		struct hns_descriptor *command, unsigned int count);

static inline int hns_tell(struct hns_fw *fw, u16 opcode,
			   struct hns_descriptor *command, unsigned int count)
{
	return hns_command(fw, opcode, 0, command, count);
}

static inline int hns_ask(struct hns_fw *fw, u16 opcode,
			  struct hns_descriptor *command, unsigned int count)
{
	return hns_command(fw, opcode, HNS_DESCRIPTOR_READS, command, count);
}

/* mailbox.c */
struct hns_mail {
	u8 opcode;
	u32 tag;
	/* Either of these. */
	const void *input;
	u64 input_address;
	size_t input_size;
	/* Some commands are given room for a reply that nobody wants. */
	bool has_output;
	void *output;
	size_t output_size;
};

int hns_mailbox_start(struct hns_fw *fw);
void hns_mailbox_stop(struct hns_fw *fw);
void hns_mailbox_answered(struct hns_fw *fw, u16 token, u8 status);
void hns_mailbox_wake(struct hns_fw *fw);
bool hns_mailbox_is_behind(struct hns_fw *fw);
int hns_mail(struct hns_fw *fw, const struct hns_mail *mail);
int hns_mail_send(struct hns_fw *fw, u8 opcode, u32 tag, const void *input,
		  size_t size);
int hns_mail_query(struct hns_fw *fw, u8 opcode, u32 tag, void *output,
		   size_t size);
int hns_mail_modify(struct hns_fw *fw, u8 opcode, u32 tag, unsigned int field,
		    u64 value);
int hns_mail_page(struct hns_fw *fw, u8 opcode, u32 tag, dma_addr_t page);

/* caps.c */
int hns_caps_read_identity(struct hns_fw *fw);
int hns_caps_read(struct hns_fw *fw);

/* functions.c */
int hns_functions_count(struct hns_fw *fw);
int hns_functions_connect(struct hns_fw *fw);
int hns_shares_read(struct hns_fw *fw);
int hns_shares_assign(struct hns_fw *fw);
void hns_functions_clear(struct hns_fw *fw);

/* scratch.c */
int hns_scratch_give(struct hns_fw *fw);

/* eq.c */
int hns_eqs_start(struct hns_fw *fw);
void hns_eqs_stop(struct hns_fw *fw);
void hns_ceq_catch_up(struct hns_fw *fw, u32 vector);

/* alarm.c */
int hns_alarm_start(struct hns_fw *fw);
void hns_alarm_stop(struct hns_fw *fw);

/* table.c */
void hns_tables_init(struct hns_fw *fw);
int hns_tables_describe(struct hns_fw *fw);
void hns_tables_drop_spares(struct hns_fw *fw);
void hns_tables_free(struct hns_fw *fw);
int hns_table_get(struct hns_fw *fw, struct hns_table *table, u32 number,
		  dma_addr_t *entry);
void hns_table_put(struct hns_fw *fw, struct hns_table *table, u32 number);

/* scc.c */
int hns_scc_clear(struct hns_fw *fw, u32 qpn);

#endif
