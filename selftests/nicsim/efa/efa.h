/* SPDX-License-Identifier: GPL-2.0 */
/* The model of AWS's Elastic Fabric Adapter. */
#ifndef NICSIM_EFA_EFA_H
#define NICSIM_EFA_EFA_H

#include "core/table.h"
#include "efa/fw/regs.h"
#include "efa/limits.h"
#include "nic.h"
#include "transport/qp.h"

#define EFA_VENDOR_ID	    0x1d0f
#define EFA_FIRST_DEVICE_ID 0xefa0

/* Whatever the settings cap and no-cap can give or take away. */
enum efa_option {
	EFA_HAS_RDMA_READ,
	EFA_HAS_RNR_RETRY,
	EFA_HAS_DATA_POLLING_128,
	EFA_HAS_RDMA_WRITE,
	EFA_HAS_UNSOLICITED_WRITE_RECV,
	EFA_HAS_64_BIT_REQ_ID,
	EFA_HAS_EVENT_QUEUES,
	EFA_HAS_HINTS,
	EFA_HAS_HOST_INFO,
	EFA_HAS_QUEUES_2,
	EFA_HAS_INTERCONNECT_IDS,
	EFA_HAS_LINK_SPEED,
	EFA_HAS_CQ_DOORBELL,
	EFA_HAS_TX_BATCH,
	EFA_HAS_MIN_SQ_DEPTH,
	EFA_OPTION_COUNT,
};

/* What a driver learns at probe, and may rely on until the next reset. */
struct efa_profile {
	u32 options; /* bits of enum efa_option */
	u32 api_version;
	u32 link_gbps;
	u32 admin_timeout_ms;
};

struct efa_settings {
	struct efa_profile profile;
	bool link_down;
};

/* A ring in guest memory. Its index counts entries over all laps. */
struct efa_ring {
	u64 address;
	u32 depth; /* a power of two, or 0 while there is no ring */
	u32 entry_size;
	u32 index;
};

static inline u64 efa_ring_address(const struct efa_ring *ring)
{
	return ring->address +
	       (u64)(ring->index % ring->depth) * ring->entry_size;
}

static inline u8 efa_ring_phase(const struct efa_ring *ring)
{
	return ring->index & ring->depth ? 0 : EFA_PHASE;
}

struct efa_admin {
	struct efa_ring commands;
	struct efa_ring replies;
	u8 vector;
	struct list delayed; /* of struct efa_command */
	struct list held;
	u32 outstanding;
	struct timer timer;
};

struct efa_aenq {
	struct efa_ring ring;
	u8 vector;
	bool started;
	u32 consumed;
	u32 enabled_groups;
};

/* What a reset returns to zero. */
struct efa_state {
	u64 read_reply_address;
	u32 status;
	bool interrupts_masked;
	bool ignores_reads;
	u64 masked_vectors;
	u64 registered_pages;
	/* An injected fault may have kept the driver from cleaning up. */
	bool leaks_excused;
	bool is_misled; /* so the driver may name what does not exist */
	bool has_stopped; /* firmware takes no commands */
};

enum efa_kind {
	/* In the order of teardown: users before what they use. */
	EFA_QPS,
	EFA_CQS,
	EFA_MRS,
	EFA_AHS,
	EFA_EQS,
	EFA_PDS,
	EFA_UARS,
	EFA_KIND_COUNT,
};

struct efa {
	struct nic nic;
	struct host *host;
	struct port port;
	struct efa_settings settings;
	struct efa_profile profile; /* settings.profile as of the last reset */
	struct efa_state state;
	struct efa_admin admin;
	struct efa_aenq aenq;
	struct table objects[EFA_KIND_COUNT];
};

/* A PD or a UAR: nothing but a number that other objects refer to. */
struct efa_domain {
	u16 number;
	u32 users;
};

struct efa_ah {
	struct gid gid;
	struct efa_domain *pd;
	u32 creations; /* firmware has one AH per PD and address */
};

struct efa_mr {
	struct mr mr;
	struct efa_domain *pd;
	u32 lkey;
};

struct efa_eq {
	struct efa_ring ring;
	u16 number;
	u8 vector;
	bool armed;
	u16 storm_cq; /* whose event is being repeated, or 0 */
};

struct efa_cq {
	struct efa_ring rings[EFA_SUB_CQS];
	u16 number;
	struct efa_domain *uar;
	struct efa_eq *eq; /* NULL if it raises no events */
	u32 users;
	bool reports_source;
	bool has_64_bit_ids;

	bool has_doorbell;
	u32 unread; /* in all rings, as far as the doorbell has said */
	u32 most_unread[EFA_SUB_CQS];
	bool overflowing;
	bool armed;
	bool event_due;
};

struct efa_qp {
	struct qp qp;
	struct efa_domain *pd;
	struct efa_domain *uar;
	struct efa_cq *send_cq;
	struct efa_cq *recv_cq;
	u8 send_sub_cq;
	u8 recv_sub_cq;
	bool has_64_bit_ids;
	u32 sq_psn;

	/* The send queue's address is an offset into the LLQ BAR. */
	struct efa_ring sq;
	struct efa_ring rq;
	u32 sq_posted;
	u32 rq_posted;
};

enum efa_doorbell_kind {
	EFA_DOORBELL_SQ,
	EFA_DOORBELL_RQ,
	EFA_DOORBELL_CQ,
};

static inline struct efa *efa_of_nic(struct nic *nic)
{
	return container_of(nic, struct efa, nic);
}

static inline struct efa *efa_of_pci(struct pci_function *pci)
{
	return container_of(pci, struct efa, nic.pci);
}

static inline struct efa *efa_of_port(struct port *port)
{
	return container_of(port, struct efa, port);
}

static inline bool efa_has(const struct efa *efa, enum efa_option option)
{
	return efa->profile.options & BIT(option);
}

/* For what each reply announces anew, and so needs no reset to change. */
static inline bool efa_offers_now(const struct efa *efa, enum efa_option option)
{
	return efa->settings.profile.options & BIT(option);
}

static inline bool efa_has_stopped(const struct efa *efa)
{
	return efa->state.has_stopped || efa->nic.faults.is_dead;
}

/* device.c */
void efa_reset(struct efa *efa);

/* faults.c */
extern const struct fault_ops efa_fault_ops;
void efa_faults_init(struct efa *efa);
void efa_misreport(struct efa *efa, enum efa_feature feature, u8 *reply);
/* Firmware has told the driver something untrue. */
void efa_mislead(struct efa *efa);

/* objects.c */
void efa_objects_reset(struct efa *efa);
void efa_objects_release(struct efa *efa);
/* Reports the objects that are alive @when, if any are and nothing excuses it. */
void efa_check_no_objects(struct efa *efa, const char *when);

/* settings.c */
extern const struct setting efa_settings[];
void efa_settings_init(struct efa_settings *settings);

/* registers.c */
u32 efa_register_read(struct pci_function *pci, u64 offset);
void efa_register_write(struct pci_function *pci, u64 offset, u32 value);
void efa_management_interrupt(struct efa *efa, u8 vector);

/* admin.c */
void efa_admin_init(struct efa *efa);
/* Forgets the commands that have not completed. */
void efa_admin_discard(struct efa *efa);
void efa_admin_reset(struct efa *efa);
void efa_admin_doorbell(struct efa *efa, u32 value);
void efa_admin_release_held(struct efa *efa);
u16 efa_checksum(const void *entry, size_t size);

/* commands.c */
const char *efa_command_name(unsigned int opcode);

/* events.c */
void efa_aenq_doorbell(struct efa *efa, u32 value);
/* Returns false if the queue is full. */
bool efa_aenq_post(struct efa *efa, enum efa_aenq_group group);
void efa_eq_doorbell(struct efa *efa, u32 value);
void efa_eq_deliver(struct efa *efa, struct efa_eq *eq);

/* doorbells.c */
u32 efa_doorbell_offset(const struct efa_domain *uar,
			enum efa_doorbell_kind kind, u32 slot);
void efa_doorbell_write(struct pci_function *pci, u64 offset, u32 value);

/* ah.c */
/* Returns the number of the AH, or EFA_CQE_UNKNOWN_AH. */
u16 efa_ah_number(struct efa *efa, const struct efa_domain *pd,
		  const struct gid *gid);

/* mr.c */
struct efa_mr *efa_mr_by_lkey(struct efa *efa, u32 lkey);

/* cq.c */
/* Returns false if the completion was lost. */
bool efa_cq_post(struct efa *efa, struct efa_cq *cq, u8 sub_cq,
		 struct efa_cqe *cqe);
/* Returns false if the doorbell claims completions that were never written. */
bool efa_cq_doorbell(struct efa *efa, struct efa_cq *cq, u32 value);

/* qp.c */
struct efa_qp *efa_qp_by_number(struct efa *efa, u32 number);

/* datapath.c */
extern const struct port_ops efa_port_ops;

/* These take an object out of its table and drop what it holds. */
void efa_free_qp(struct efa *efa, u32 slot);
void efa_free_cq(struct efa *efa, u32 slot);
void efa_free_mr(struct efa *efa, u32 slot);
void efa_free_ah(struct efa *efa, u32 slot);
void efa_free_eq(struct efa *efa, u32 slot);

#endif /* NICSIM_EFA_EFA_H */
