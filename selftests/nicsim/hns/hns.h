/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a HiSilicon HIP08 or HIP09 NIC. See docs/hns-model.md. */
#ifndef NICSIM_HNS_HNS_H
#define NICSIM_HNS_HNS_H

#include "hns/fw/command_defs.h"
#include "hns/fw/context_defs.h"
#include "hns/fw/queue_defs.h"
#include "hns/fw/regs.h"
#include "hns/limits.h"
#include "hns/nic_defs.h"
#include "hns/vf_defs.h"
#include "nic.h"
#include "transport/qp.h"

#define WORDS(bytes) ((bytes) / sizeof(__le32))

/* An option is an enum hns_feature, or this plus an enum hns_congestion. */
#define HNS_FIRST_CONGESTION_OPTION 28

struct hns_settings {
	u32 options;
	u32 scc_done_after;
	u32 functions;
	u32 table_hops;
	u32 buffer_hops;
	u32 wqe_hops;
	bool link_down;
	bool traces_detail;
	bool scc_is_late;
};

/* Memory behind a root and its hops. It is walked at every access. */
struct hns_buffer {
	const char *what;
	u64 root;
	u8 hops;
	u8 pointer_shift;
	u8 page_shift;
};

/* The indices of a work queue, which wrap at 16 bits. */
struct hns_work_queue {
	struct hns_buffer buffer;
	u32 depth;
	u16 producer;
	u16 consumer;
};

struct hns_eq {
	struct hns_buffer buffer;
	u32 depth; /* 0 if it does not exist */
	u32 entry_size;
	u32 number;
	bool is_losing;
	bool has_storm;
	u32 storm_cq; /* whose event is being repeated */
	u32 producer;
	u32 consumer;
};

struct hns_cq {
	__le32 context[WORDS(HNS_CONTEXT_SIZE)];
	struct hns_buffer buffer;
	u32 depth;
	u32 producer;
	u32 consumer;
	u32 after_solicited; /* the producer, after the last such entry */
	bool has_solicited;
	enum {
		HNS_DISARMED,
		HNS_ARMED,
		HNS_ARMED_SOLICITED
	} arming;
	bool has_overflowed;
};

struct hns_mr {
	__le32 context[WORDS(HNS_CONTEXT_SIZE)];
	struct mr mr;
	u32 page_count;
};

struct hns_srq {
	__le32 context[WORDS(HNS_CONTEXT_SIZE)];
	struct hns_work_queue ring;
	struct hns_buffer wqes;
};

/* A QP exists here only while it is out of RESET. */
struct hns_qp {
	struct qp qp;
	struct hns *hns;
	__le32 context[WORDS(HNS_QPC_SIZE_HIP09)];
	struct hns_work_queue sq;
	struct hns_work_queue rq;
	struct hns_buffer extra_sges;
	/* Whether the driver has moved it to ERR, without which nothing flushes. */
	bool may_flush;
	u32 xrc_srq; /* of the request that is being served */

	__le32 wqe[WORDS(HNS_SEND_WQE_SIZE)]; /* the one under way */
	__le32 direct[WORDS(HNS_SEND_WQE_SIZE)];
	u64 direct_bytes; /* a bit for each that has arrived */
};

/* No table has more data pages than this. */
#define HNS_TABLE_PAGES (HNS_CQS * HNS_CONTEXT_SIZE >> HNS_PAGE_SHIFT)

struct hns_table {
	u32 entry_size; /* 0 until the geometry is set */
	u8 hops;
	u8 pointer_shift;
	u8 page_shift;
	u64 roots[HNS_QP_ROOTS];
	bool announced[HNS_TABLE_PAGES];
};

struct hns_address {
	u16 vlan;
	struct gid gid;
	enum route_header header;
	u64 mac; /* HIP09 only */
};

/* How many fields of a context tell one QP from another. See scc.c. */
#define HNS_QP_TRAITS 7

/* What the last clear of a QP number is good for. */
struct hns_scc_grant {
	enum {
		HNS_NOT_CLEARED,
		HNS_FALSELY_DONE, /* another clear has set the flag */
		HNS_CLEARED,
		HNS_CLEARED_AND_USED,
	} state;
	u64 traits[HNS_QP_TRAITS]; /* of the QP that has used it */
};

struct hns_scc {
	enum {
		HNS_SCC_IDLE,
		HNS_SCC_FLAG_RESET,
		HNS_SCC_CLEARING
	} phase;
	u32 qp_number;
	u32 queries;
	bool was_interrupted; /* by a fault, so the driver may start anew */
	bool has_straggler; /* an abandoned clear that will yet set the flag */
	struct hns_scc_grant grants[HNS_QPS];
};

struct hns_mail {
	struct hns *hns;
	u8 opcode;
	u32 tag;
	u16 token;
	bool wants_event;
	u64 input_address;
	u64 output_address;
	struct fault fault;
	__le32 input[2 * WORDS(HNS_QPC_SIZE_HIP09)];
	u32 input_size;
	__le32 output[WORDS(HNS_QPC_SIZE_HIP09)];
	u32 output_size;
};

struct hns_mailbox {
	struct hns_mail current;
	bool is_busy;
	u8 status;
	struct hns_mail held[FAULTS_MAX];
	u32 held_count;
};

/* How many kinds of things a function has a share of. See functions.c. */
#define HNS_RESOURCES 10

struct hns_function {
	struct hns_share {
		u32 first;
		u32 end;
	} shares[HNS_RESOURCES];
	bool may_be_in_use;
	bool is_cleared;
};

/* An ECC error that has yet to be repaired. */
struct hns_flip {
	bool exists;
	enum hns_ecc_memory memory;
	u32 tag;
};

/* All that clearing the function forgets. */
struct hns_roce {
	u32 offered; /* the options, as the driver has read them */
	bool leaks_excused;
	bool is_misled; /* so the driver may name what does not exist */
	u32 function_count; /* 0 until the driver has read it */
	struct hns_function functions[HNS_MAX_FUNCTIONS];
	struct hns_flip flip;

	struct hns_mailbox mailbox;
	struct hns_scc scc;
	struct hns_table tables[HNS_TABLE_COUNT];
	u64 qp_timer_pages[HNS_TIMER_PAGES];
	u64 cq_timer_pages[HNS_TIMER_PAGES];
	struct hns_eq aeq;
	struct hns_eq ceqs[HNS_CEQS];

	struct hns_qp *qps[HNS_QPS];
	struct hns_cq *cqs[HNS_CQS];
	struct hns_mr *mrs[HNS_MRS];
	struct hns_srq *srqs[HNS_SRQS];
	u32 mr_pages;

	struct hns_address addresses[HNS_ADDRESS_PAGES * HNS_ADDRESSES_PER_PAGE];
	u64 address_pages[HNS_ADDRESS_PAGES];
	u64 macs[HNS_MACS_HIP08];

	__le32 congestion[HNS_CONGESTION_COUNT][6];
	u64 cqes;
	u64 cq_events;
};

struct hns_command_ring {
	u64 address;
	u32 depth;
	u32 producer;
	u32 consumer;
	bool is_held;
};

struct hns_frame_ring {
	u32 next;
	u32 filled; /* descriptors that the driver has yet to return */
	u8 vector; /* 0 for none */
};

struct hns_nic_queue {
	u32 registers[WORDS(HNS_QUEUE_STRIDE)];
	struct hns_frame_ring receive;
	struct hns_frame_ring transmit;
};

struct hns_ethernet {
	struct hns_nic_queue queues[HNS_NIC_QUEUES];
	bool is_promiscuous;
	bool mac_enabled;
	u32 max_frame;
};

/* All else that a reset forgets. */
struct hns_state {
	struct hns_command_ring nic_ring;
	struct hns_command_ring roce_ring;
	struct hns_ethernet ethernet;
	u32 controls[WORDS(HNS_CONTROLS_SIZE)];
	u32 message_ring[HNS_MESSAGE_REGISTERS];
	u32 vf_causes;
	u32 waiting_vectors;
	u32 alarms;
	bool alarms_enabled;
	bool has_crashed;
	bool eq_enabled[HNS_CEQS + 1];
};

struct hns {
	struct nic nic;
	struct host *host;
	struct port port;
	bool is_hip09;
	bool is_vf;
	struct hns_settings settings;
	struct timer command_delay;
	struct timer mailbox_delay;
	const char *subject; /* the command that is being executed */
	/* A VF's outlast its resets, after which its PF would restore them. */
	u64 filters[HNS_UNICAST_FILTERS];
	struct hns_state state;
	struct hns_roce roce;
};

#define hns_of_nic(pointer)  container_of(pointer, struct hns, nic)
#define hns_of_pci(pointer)  container_of(pointer, struct hns, nic.pci)
#define hns_of_port(pointer) container_of(pointer, struct hns, port)
#define hns_qp_of(pointer)   container_of(pointer, struct hns_qp, qp)

/* NULL if there is none. */
#define hns_find(hns, objects, number)                \
	((number) < ARRAY_SIZE((hns)->roce.objects) ? \
		 (hns)->roce.objects[number] :        \
		 NULL)

static inline bool hns_offers(const struct hns *hns, unsigned int option)
{
	return hns->roce.offered & BIT(option);
}

static inline u32 *hns_control(struct hns *hns, u32 offset)
{
	return &hns->state.controls[WORDS(offset - HNS_REG_CONTROLS)];
}

static inline bool hns_link_is_up(const struct hns *hns)
{
	return (hns->is_vf || hns->state.ethernet.mac_enabled) &&
	       !hns->settings.link_down;
}

static inline bool hns_has_stopped(const struct hns *hns)
{
	return hns->state.has_crashed || hns->nic.faults.is_dead;
}

/* device.c */
/* Reports a violation by the current command, if any. Returns false. */
__printf(2, 3) bool hns_violation(struct hns *hns, const char *format, ...);
/* The same, unless an injected fault explains it. Then it returns true. */
__printf(2, 3) bool hns_unless_excused(struct hns *hns, const char *format,
				       ...);
bool hns_require(struct hns *hns, unsigned int option);

/* faults.c */
extern const struct fault_ops hns_fault_ops;
void hns_faults_init(struct hns *hns);
void hns_misreport(struct hns *hns, struct hns_descriptor *capabilities);
/* Firmware has told the driver something untrue. */
void hns_mislead(struct hns *hns);

/* reset.c */
enum hns_reset_kind {
	HNS_FUNCTION_RESET,
	HNS_GLOBAL_RESET,
	HNS_MANAGEMENT_RESET,
};

void hns_reset_request(struct hns *hns, enum hns_reset_kind kind);
/* Counts a command against the reset-at-command setting. */
void hns_reset_if_due(struct hns *hns, unsigned int opcode);
void hns_reset_handshake(struct hns *hns);
void hns_reset(struct hns *hns);
void hns_roce_clear(struct hns *hns);
void hns_check_no_objects(struct hns *hns, const char *when);

/* settings.c */
extern const struct setting hns_settings[];
void hns_settings_init(struct hns *hns);
const char *hns_option_name(unsigned int option);

/* detail.c */
void hns_trace_write(struct hns *hns, u32 bar, u64 offset, const u8 *data,
		     u32 size);
/* For what the device has read from the driver's memory. */
void hns_trace_entry(struct hns *hns, const char *what, u32 index,
		     const void *entry, u32 size);
void hns_trace_mr(struct hns *hns, const struct hns_mr *mr);
/* For a command that has succeeded. */
void hns_trace_page_lists(const struct hns_mail *mail);

/* caps.c */
/* Makes the settings' options those that the driver may use. */
void hns_offer(struct hns *hns);

/* alarm.c */
void hns_alarm(struct hns *hns, u32 causes);
int hns_inject_alarm(struct nic *nic, const char *value, struct message *error);
int hns_inject_ecc_error(struct nic *nic, const char *value,
			 struct message *error);
/* These tell whether a root with an ECC error is written back unchanged. */
bool hns_repairs(struct hns *hns, u32 memory, u32 tag, u64 address);
bool hns_mail_repairs(const struct hns_mail *mail);

/* pf_messages.c */
void hns_vf_interrupt(struct hns *hns, u32 cause);
void hns_vf_keep_causes(struct hns *hns, u32 kept);

/* injection.c */
int hns_inject_event(struct nic *nic, const char *value, struct message *error);

/* registers.c */
void hns_registers_read(struct pci_function *pci, u64 offset, u8 *data,
			u32 size);
void hns_registers_write(struct pci_function *pci, u64 offset, const u8 *data,
			 u32 size);
void hns_nic_interrupt(struct hns *hns, unsigned int vector);

/* doorbells.c */
void hns_doorbell_write(struct hns *hns, u64 offset, const u8 *data, u32 size);
void hns_direct_write(struct pci_function *pci, u64 offset, const u8 *data,
		      u32 size);
/* Makes the direct WQE the one under way, if it is the SQ's next. */
bool hns_take_direct_wqe(struct hns_qp *qp);
/* Takes a producer index from the guest, unless it overruns the queue. */
bool hns_advance(struct hns_work_queue *queue, u16 producer);
/* Reads a doorbell record, whose address is as contexts have it. */
bool hns_read_record(struct hns *hns, u64 shifted_address, u32 *value);

/* ethernet.c */
void hns_queue_write(struct hns *hns, struct hns_nic_queue *queue, u32 offset,
		     u32 value);
void hns_receive_frame(struct port *port, const u8 *frame, u32 size);
u64 *hns_find_filter(struct hns *hns, u64 mac);
u64 hns_factory_mac(const struct hns *hns);
void hns_reset_queues(struct hns *hns);
bool hns_map_ring(struct hns *hns, u32 index, bool is_receive, u32 vector,
		  bool is_wanted);

/* buffer.c */
/* Takes the root and the page sizes as contexts have them. */
struct hns_buffer hns_buffer(const char *what, u64 root, u8 hops,
			     u8 pointer_page, u8 data_page);
bool hns_buffer_find(struct hns *hns, const struct hns_buffer *buffer,
		     u64 offset, u64 *address);
/* An entry never crosses a page. */
bool hns_buffer_read(struct hns *hns, const struct hns_buffer *buffer,
		     u64 offset, void *entry, u32 size);
/* The entry's first word goes last. */
bool hns_buffer_publish(struct hns *hns, const struct hns_buffer *buffer,
			u64 offset, const void *entry, u32 size);
/* Checks a context's FIRST_PAGE against its root. */
bool hns_buffer_starts_at(struct hns *hns, const struct hns_buffer *buffer,
			  u64 first_page);
u64 hns_buffer_root_entries(const struct hns_buffer *buffer, u64 size);

/* tables.c */
/* 0 if @number has none. */
u64 hns_table_root(const struct hns *hns, enum hns_table_kind kind, u32 number);
bool hns_table_load(struct hns *hns, enum hns_table_kind kind, u32 number,
		    __le32 *context);
bool hns_table_store(struct hns *hns, enum hns_table_kind kind, u32 number,
		     const __le32 *context);

/* addresses.c */
/* Completes a route that has its target. */
void hns_route_from(struct hns *hns, u32 gid_index, struct route *route);
struct route hns_loopback_route(const struct hns *hns);
bool hns_is_addressed(struct port *port, const struct route *route);

/* eq.c */
void hns_event(struct hns *hns, __le32 *entry);
void hns_queue_event(struct hns *hns, enum hns_event event, u32 number);
void hns_completion_event(struct hns *hns, u32 ceq, u32 cq_number);
bool hns_eq_doorbell(struct hns *hns, const __le32 *doorbell);
/* Interrupts for every EQ that has unread entries. */
void hns_eqs_remind(struct hns *hns);

/* cq.c */
bool hns_cq_post(struct hns *hns, u32 number, __le32 *entry, bool solicited);
void hns_cq_arm(struct hns *hns, struct hns_cq *cq, u32 consumer,
		bool solicited_only);

/* mr.c */
const struct mr *hns_find_mr(struct port *port, u32 key, enum key_kind kind);
bool hns_fast_register(struct qp *engine_qp);
bool hns_remote_invalidate(struct qp *engine_qp, u32 key);
void hns_mr_free(struct hns *hns, u32 number);

/* qp.c */
void hns_qp_free(struct hns *hns, u32 number);

/* qp_context.c */
bool hns_qp_uses_cq(const struct hns_qp *qp, u32 number);

/* scc.c */
/* For a QP that leaves RESET with @context. */
bool hns_scc_use_clear(struct hns *hns, u32 qp_number, const __le32 *context);

/* send.c */
bool hns_next_send(struct qp *engine_qp, struct send_wr *wr);

/* receive.c */
struct sge hns_decode_sge(const __le32 *words);
bool hns_next_receive(struct qp *engine_qp, struct recv_wr *wr);
bool hns_select_srq(struct qp *engine_qp, u32 number);

/* datapath.c */
extern const struct port_ops hns_port_ops;

/* The id of a send: its index, and above that its opcode. */
#define HNS_ID_OPCODE_SHIFT 16

#endif /* NICSIM_HNS_HNS_H */
