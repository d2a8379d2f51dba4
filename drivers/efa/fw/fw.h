/* SPDX-License-Identifier: GPL-2.0 */
/* The firmware side of an EFA function. It knows no verbs objects. */
#ifndef EFA_FW_H
#define EFA_FW_H

#include <linux/completion.h>
#include <linux/io.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "admin_defs.h"
#include "regs.h"
#include "ring.h"

#define EFA_ADMIN_DEPTH 32

/* MSI-X: admin replies and async events first, then one vector per EQ. */
#define EFA_MANAGEMENT_VECTOR 0
#define EFA_FIRST_EQ_VECTOR   1

struct efa_fw;

struct efa_fw_ops {
	/* An armed CQ has completions. In hard interrupt context. */
	void (*completion)(void *listener);
	/* The device broke down and has been halted. */
	void (*failed)(struct efa_fw *fw);
};

/* Used only by probe and under halt_lock, so reads need no lock of their own. */
struct efa_regs {
	void __iomem *base;
	struct efa_read_reply *reply;
	dma_addr_t reply_dma;
	unsigned int timeout_ms;
	u16 read_id;
};

struct efa_admin_slot {
	struct completion done;
	struct efa_acq_entry reply;
	u16 id;
	bool waiting;
};

struct efa_admin {
	struct semaphore free_slots;
	/* Guards both rings, the slots, busy and open. Taken in interrupts. */
	spinlock_t lock;
	struct efa_ring aq;
	struct efa_ring acq;
	struct efa_admin_slot slots[EFA_ADMIN_DEPTH];
	DECLARE_BITMAP(busy, EFA_ADMIN_DEPTH);
	bool open;
	unsigned int timeout_ms;

	atomic64_t submitted;
	atomic64_t completed;
	atomic64_t errors;
	atomic64_t timeouts;
};

struct efa_eq {
	struct efa_fw *fw;
	struct efa_ring ring;
	/* By CQ number. Its interrupt lock guards ring, and spans delivery. */
	struct xarray listeners;
	u16 eqn;
};

/* As firmware reported them; constant after probe. */
struct efa_attrs {
	struct efa_feature_device device;
	struct efa_feature_queues queues;
	struct efa_feature_network network;
	struct efa_feature_event_queues event_queues;
	u16 max_inline;
};

struct efa_fw {
	struct pci_dev *pdev;
	const struct efa_fw_ops *ops;
	u32 api_version;
	unsigned int vectors;
	struct efa_regs regs;
	struct efa_admin admin;
	struct efa_attrs attrs;
	const struct resource *llq_bar;
	const struct resource *doorbell_bar;

	struct efa_ring aenq; /* the management interrupt's alone */
	struct work_struct fatal_work;
	atomic64_t keep_alives;
	struct efa_eq *eqs;
	unsigned int eq_count;

	/* Held while the device is being halted; guards the rest. May sleep. */
	struct mutex halt_lock;
	bool halted;
	bool reset_failed;
};

/* fw.c */
int efa_fw_start(struct efa_fw *fw, struct pci_dev *pdev,
		 const struct efa_fw_ops *ops);
void efa_fw_stop(struct efa_fw *fw, enum efa_reset_reason reason);
void efa_fw_fail(struct efa_fw *fw);

static inline bool efa_fw_halted(const struct efa_fw *fw)
{
	return READ_ONCE(fw->halted);
}

/* regs.c */
int efa_regs_init(struct efa_fw *fw);
int efa_reg_read(struct efa_fw *fw, enum efa_reg reg, u32 *value);
int efa_regs_reset(struct efa_fw *fw, enum efa_reset_reason reason);
void efa_regs_announce_ring(struct efa_fw *fw, const struct efa_ring *ring,
			    enum efa_reg base_lo, enum efa_reg caps);

static inline void efa_reg_write(struct efa_fw *fw, enum efa_reg reg, u32 value)
{
	writel(value, fw->regs.base + reg);
}

/* admin.c */
int efa_admin_init(struct efa_fw *fw);
void efa_admin_open(struct efa_fw *fw, u32 caps);
void efa_admin_close(struct efa_fw *fw);
void efa_admin_poll(struct efa_fw *fw);

struct efa_command {
	enum efa_opcode opcode;
	u8 flags;
	const void *cmd;
	size_t cmd_size;
	void *reply;
	size_t reply_size;
};

#define EFA_CMD(payload)   .cmd = &(payload), .cmd_size = sizeof(payload)
#define EFA_REPLY(payload) .reply = &(payload), .reply_size = sizeof(payload)

int efa_admin_run(struct efa_fw *fw, const struct efa_command *command);
int efa_admin_destroy(struct efa_fw *fw, const struct efa_command *command,
		      bool final);
void efa_admin_discard(struct efa_fw *fw, const struct efa_command *command);
int efa_admin_alloc_number(struct efa_fw *fw, enum efa_opcode opcode,
			   u16 *number);
int efa_admin_free_number(struct efa_fw *fw, enum efa_opcode opcode, u16 number,
			  bool final);
void efa_admin_discard_number(struct efa_fw *fw, enum efa_opcode opcode,
			      u16 number);

/* attrs.c */
int efa_attrs_read(struct efa_fw *fw);
int efa_attrs_apply_hints(struct efa_fw *fw);
int efa_attrs_subscribe(struct efa_fw *fw, u32 aenq_groups);
void efa_attrs_describe_host(struct efa_fw *fw);

/* events.c */
int efa_aenq_init(struct efa_fw *fw);
void efa_aenq_poll(struct efa_fw *fw);
int efa_events_start(struct efa_fw *fw);
void efa_events_stop(struct efa_fw *fw);
int efa_eq_listen(struct efa_eq *eq, u16 cqn, void *listener);
void efa_eq_unlisten(struct efa_eq *eq, u16 cqn, void *listener);

#endif
