/* SPDX-License-Identifier: GPL-2.0 */
/* The model of a ConnectX-5 with one port. See docs/mlx5-model.md. */
#ifndef NICSIM_MLX5_MLX5_H
#define NICSIM_MLX5_MLX5_H

#include "core/table.h"
#include "mlx5/ifc.h"
#include "mlx5/limits.h"
#include "mlx5/wire.h"
#include "nic.h"
#include "transport/qp.h"

/* Capabilities that a setting can withdraw. */
enum mlx5_option {
	MLX5_HAS_ATOMICS,
	MLX5_HAS_BLOCK_LOOPBACK,
	MLX5_HAS_BLUEFLAME,
	MLX5_HAS_CONGESTION_COUNTERS,
	MLX5_HAS_COUNTER_SETS,
	MLX5_HAS_CQ_RESIZE,
	MLX5_HAS_CQE_VERSION_1,
	MLX5_HAS_DC,
	MLX5_HAS_DCI_SHORT_SCATTER,
	MLX5_HAS_ECE,
	MLX5_HAS_ERROR_COUNTERS,
	MLX5_HAS_FLOW_STEERING,
	MLX5_HAS_IB_VIRT,
	MLX5_HAS_ICRC_COUNTER,
	MLX5_HAS_LOOPBACK_CONTROL,
	MLX5_HAS_MATCH_IP_VERSION,
	MLX5_HAS_MULTICAST,
	MLX5_HAS_ODP,
	MLX5_HAS_SEQUENCE_COUNTER,
	MLX5_HAS_PACKET_CREDITS,
	MLX5_HAS_PATH_MIGRATION,
	MLX5_HAS_RELAXED_ORDERING,
	MLX5_HAS_RESOURCE_DUMP,
	MLX5_HAS_RETRANSMISSION_COUNTERS,
	MLX5_HAS_ROCE_ACCL_COUNTERS,
	MLX5_HAS_RQ_COUNTER_SET,
	MLX5_HAS_COUNTER_REBIND,
	MLX5_HAS_SCATTER_FCS,
	MLX5_HAS_SCATTER_TO_CQE,
	MLX5_HAS_SOURCE_QP,
	MLX5_HAS_SMI,
	MLX5_HAS_SPECIAL_MKEYS,
	MLX5_HAS_UAR_4K,
	MLX5_HAS_UMR_ATOMIC,
	MLX5_HAS_UMR_PAGE_SIZE,
	MLX5_HAS_UMR_RELAXED_ORDERING,
	MLX5_HAS_VPORT_COUNTERS,
	MLX5_OPTION_COUNT,
};

/* An object refers only to kinds that come after its own. */
enum mlx5_kind {
	MLX5_FLOW,
	MLX5_FLOW_GROUP,
	MLX5_FLOW_TABLE,
	MLX5_TIR,
	MLX5_RQT,
	MLX5_RQ,
	MLX5_SQ,
	MLX5_TIS,
	MLX5_TRANSPORT_DOMAIN,
	MLX5_MEMBERSHIP,
	MLX5_DCT,
	MLX5_QP,
	MLX5_RMP,
	MLX5_XRC_SRQ,
	MLX5_XRCD,
	MLX5_MKEY,
	MLX5_CQ,
	MLX5_EQ,
	MLX5_COUNTER_SET,
	MLX5_PD,
	MLX5_UAR,
	MLX5_KIND_COUNT,
};

#define MLX5_MAX_HOLDS 8

/* The first member of everything that firmware hands out. */
struct mlx5_object {
	struct mlx5 *mlx5;
	enum mlx5_kind kind;
	u32 number;
	u32 users;
	struct mlx5_object *holds[MLX5_MAX_HOLDS];
	/* Frees what the object owns. It may have been set up only in part. */
	void (*release)(struct mlx5_object *object);
};

/* A queue in host memory. */
struct mlx5_ring {
	u64 *pages;
	unsigned int page_shift;
	u64 offset; /* of the first entry, in the pages */
	unsigned int log_entries;
	unsigned int log_stride;
};

struct mlx5_eq {
	struct mlx5_object object;
	struct mlx5_ring ring;
	u32 uar;
	u32 vector;
	u64 event_mask;
	u32 produced, consumed;
	bool armed;
	u32 storm_cq; /* whose event is being repeated, or 0 */
};

struct mlx5_cq {
	struct mlx5_object object;
	struct mlx5_ring ring;
	struct mlx5_eq *eq;
	u8 context[IFC_SIZE(cqc)];
	u64 record; /* the address of its doorbell record */
	u32 uar;
	u32 produced;
	u32 solicited; /* what @produced was after the last such CQE */
	bool armed, solicited_only;
	bool ignores_overrun, overrun;
};

struct mlx5_mkey {
	struct mlx5_object object;
	u8 context[IFC_SIZE(mkc)];
	u32 capacity; /* in pages or parts */
	u32 charged_segments;
	struct mr mr;
	u8 variant; /* the low byte of its key */
	bool is_usable;
};

struct mlx5_wqe {
	union {
		struct mlx5_control_segment control;
		u8 bytes[MLX5_MAX_WQE_SIZE];
	};
	u32 size;
	u32 read; /* how far it has been decoded */
	u16 index;
};

struct mlx5_send_queue {
	struct mlx5 *mlx5;
	struct mlx5_ring ring; /* without pages if there is no queue */
	u32 number;
	u32 uar;
	u64 record;
	u16 posted, fetched; /* in blocks */
	struct timer fetch_delay;
	void (*start)(struct mlx5_send_queue *sq);
	/* A BlueFlame copy of the WQE at @fetched. */
	bool has_copy;
	u8 copy[MLX5_BLUEFLAME_SIZE];
};

struct mlx5_receive_queue {
	struct mlx5 *mlx5;
	struct mlx5_ring ring;
	u64 record;
	u16 posted, fetched;
	bool is_linked; /* a list, as in SRQs, and not a cycle */
	bool has_signature;
	u16 head;
};

struct mlx5_srq {
	struct mlx5_object object;
	struct mlx5_receive_queue rq;
	u8 context[IFC_SIZE(rmpc)]; /* or an xrc_srqc */
	u32 pd;
	u16 limit;
	/* For XRC. */
	u32 xrcd;
	u32 user_index;
	struct mlx5_cq *cq;
};

/* A QP or a DCT. */
struct mlx5_qp {
	struct mlx5_object object;
	struct qp qp;
	u8 context[IFC_SIZE(qpc)]; /* or a dctc */
	u8 created[IFC_SIZE(qpc)]; /* what a reset returns it to */
	u8 type;
	u8 counter_set;
	u32 user_index;
	u32 ece;
	struct mlx5_cq *send_cq, *receive_cq;
	struct mlx5_srq *srq;
	struct mlx5_srq *xrc_srq; /* only while a request is served */
	struct mlx5_send_queue sq;
	struct mlx5_receive_queue rq;
	struct mlx5_wqe wqe; /* the latest to be fetched */
	struct timer flush_poll;
};

/* Not a value of qpc.st, where a DCT never appears. */
#define MLX5_TYPE_DCT 6

struct mlx5_uar {
	struct mlx5_object object;
	u32 arm_word; /* the first half of a CQ doorbell */
	struct mlx5_blueflame {
		u32 filled;
		u8 bytes[MLX5_BLUEFLAME_SIZE];
	} buffers[MLX5_BLUEFLAME_BUFFERS];
};

struct mlx5_counter_set {
	struct qp_counters transport;
	/* Error completions, by syndrome. */
	u32 send_errors[MLX5_RNR_RETRIES_EXCEEDED + 1];
	u32 receive_errors[MLX5_RNR_RETRIES_EXCEEDED + 1];
};

struct mlx5_roce_address {
	u64 mac; /* 0 in an empty entry */
	u16 vlan;
	struct gid gid;
	enum route_header header;
};

enum mlx5_cast {
	MLX5_UNICAST,
	MLX5_MULTICAST,
	MLX5_BROADCAST,
	MLX5_CAST_COUNT,
};

enum mlx5_phase {
	MLX5_DISABLED = BIT(0),
	MLX5_ENABLED = BIT(1),
	MLX5_RUNNING = BIT(2),
};

/* What a subnet manager has set. */
struct mlx5_port_setup {
	u16 lid, manager_lid;
	u8 state; /* while the link is up */
	u8 mtu, lanes; /* in PortInfo's codes */
	u8 subnet_timeout;
};

/* All that a reset returns to zero. */
struct mlx5_state {
	enum mlx5_phase phase;
	u64 options;
	bool leaks_excused;
	bool is_misled; /* so the driver may name what does not exist */
	bool has_crashed;
	bool has_restarted; /* and the driver has yet to notice */
	u16 issi;
	u8 log_max_qp;
	bool uses_4k_uars;
	u32 health_counter;
	u32 queue_high;
	u64 queue;

	u32 pages_wanted;
	u32 page_count;
	u32 page_requests;
	u64 pages[MLX5_MAX_PAGES];
	u32 object_count;
	u32 translation_segments;

	struct mlx5_counter_set counter_sets[MLX5_COUNTER_SETS + 1];
	struct mlx5_qp *smi, *gsi;
	u32 root_table;

	struct mlx5_port_setup setup;
	bool port_disabled;
	bool roce_enabled;
	bool no_unicast_loopback, no_multicast_loopback;
	u32 port_services; /* the bits of the port's capabilities that software sets */
	u16 port_mtu, vport_mtu;
	u8 node_description[64];
	struct mlx5_roce_address addresses[MLX5_ROCE_ADDRESSES];
	struct traffic frames_out[MLX5_CAST_COUNT], frames_in[MLX5_CAST_COUNT];
};

struct mlx5_pending {
	bool is_busy;
	struct mlx5_command_slot slot;
	struct fault fault;
	struct timer delay;
	struct mlx5 *mlx5;
};

struct mlx5_settings {
	u64 options; /* for the next ENABLE_HCA */
	u32 admin_timeout_ms; /* 0 leaves it to the driver */
	u32 most_objects; /* of all kinds together, or 0 */
	bool link_down;
	bool has_one_lane;
	bool guest_manages_subnet;
	u16 lid; /* 0 for the default */
	u16 pkeys[MLX5_PKEYS];
	u32 quiet_counters[MLX5_QUIET_COUNTERS];
};

struct mlx5 {
	struct nic nic;
	struct host *host;
	bool is_ethernet;
	struct port port;
	struct mlx5_settings settings;
	struct mlx5_pending pending[MLX5_SLOTS];
	struct table objects[MLX5_KIND_COUNT];
	struct mlx5_state state;
};

#define mlx5_of_nic(pointer)  container_of(pointer, struct mlx5, nic)
#define mlx5_of_pci(pointer)  container_of(pointer, struct mlx5, nic.pci)
#define mlx5_of_port(pointer) container_of(pointer, struct mlx5, port)
#define mlx5_qp_of(pointer)   container_of(pointer, struct mlx5_qp, qp)

static inline bool mlx5_has(const struct mlx5 *mlx5, enum mlx5_option option)
{
	return mlx5->state.options & BIT_ULL(option);
}

static inline u64 mlx5_clock(const struct mlx5 *mlx5)
{
	return mlx5->host->loop->now_us * MLX5_CLOCK_KHZ / 1000;
}

/* device.c */
/* A reset that the PCI function does not take part in. */
void mlx5_restart(struct mlx5 *mlx5);

/* faults.c */
extern const struct fault_ops mlx5_fault_ops;
void mlx5_faults_init(struct mlx5 *mlx5);
void mlx5_misreport(struct mlx5 *mlx5, u8 *general_caps);
/* Firmware has told the driver something untrue. */
void mlx5_mislead(struct mlx5 *mlx5);

/* command_queue.c */
void mlx5_commands_init(struct mlx5 *mlx5);
void mlx5_commands_hold_all(struct mlx5 *mlx5);
void mlx5_commands_reset(struct mlx5 *mlx5);
void mlx5_commands_ring(struct mlx5 *mlx5, u32 slots);
void mlx5_commands_release_held(struct mlx5 *mlx5);

/* commands.c */
const char *mlx5_command_name(unsigned int opcode);

/* objects.c */
void mlx5_objects_init(struct mlx5 *mlx5);
void mlx5_objects_clear(struct mlx5 *mlx5);
void mlx5_objects_release(struct mlx5 *mlx5);
void mlx5_check_no_objects(struct mlx5 *mlx5, const char *when);
/* These return NULL if there is none. */
void *mlx5_find(struct mlx5 *mlx5, enum mlx5_kind kind, u32 number);
void *mlx5_next(struct mlx5 *mlx5, enum mlx5_kind kind, u32 *cursor);
void mlx5_hold(struct mlx5_object *holder, struct mlx5_object *held);
void mlx5_drop_holds(struct mlx5_object *holder);
void mlx5_free(struct mlx5_object *object);

/* pages.c */
void mlx5_pages_review(struct mlx5 *mlx5);

/* settings.c */
extern const struct setting mlx5_settings[];
void mlx5_settings_init(struct mlx5_settings *settings);

/* injection.c */
int mlx5_inject_event(struct nic *nic, const char *value,
		      struct message *error);

/* quiet_counters.c */
enum mlx5_counter_group {
	MLX5_GROUP_QUEUE,
	MLX5_GROUP_CONGESTION,
	MLX5_GROUP_ETHERNET_EXTENDED,
	MLX5_GROUP_INFINIBAND,
};

int mlx5_set_quiet_counter(struct nic *nic, const char *value,
			   struct message *error);
void mlx5_report_quiet_counters(const struct mlx5 *mlx5,
				enum mlx5_counter_group group, u8 *layout);

/* mad.c */
bool mlx5_answer_mad(struct port *port, u8 *bytes);

/* multicast.c */
struct qp *mlx5_next_member(struct port *port, const struct route *route,
			    u32 *cursor);

/* uar.c */
void mlx5_uar_write(struct mlx5 *mlx5, u64 offset, const u8 *data, u32 size);

/* ring.c */
u64 mlx5_ring_address(const struct mlx5_ring *ring, u32 index, u32 offset);

/* eq.c */
void mlx5_eq_post(struct mlx5_eq *eq, struct mlx5_eqe *eqe);
struct mlx5_eq *mlx5_eq_for(struct mlx5 *mlx5, enum mlx5_event type);
/* Posts to the EQ that asked for its type. Returns false if none did. */
bool mlx5_event(struct mlx5 *mlx5, struct mlx5_eqe *eqe);
void mlx5_object_event(struct mlx5_object *object, enum mlx5_event type);
void mlx5_completion_event(struct mlx5_eq *eq, u32 cq_number);
void mlx5_eq_doorbell(struct mlx5_eq *eq, u32 consumed, bool arm);

/* cq.c. @data goes into the first half of a long entry, and may be NULL. */
bool mlx5_cq_post(struct mlx5_cq *cq, struct mlx5_cqe *cqe, const u8 *data);
void mlx5_cq_arm(struct mlx5_cq *cq, u32 word);

/* mkey.c and umr.c */
struct mlx5_mkey *mlx5_mkey_find(struct mlx5 *mlx5, u32 key);
void mlx5_mkey_refresh(struct mlx5_mkey *mkey);
bool mlx5_mkey_translate(struct mlx5_mkey *mkey, u32 first_segment,
			 const u8 *segments, u32 count);
bool mlx5_umr_run(struct qp *qp);
/* Returns a copy of the list that the latest WQE points to, or NULL. */
u8 *mlx5_umr_copy_list(struct mlx5_qp *qp, u32 *size);
bool mlx5_remote_invalidate(struct qp *qp, u32 key);

/* work_queue.c */
void mlx5_sq_init(struct mlx5_send_queue *sq, struct mlx5_object *owner,
		  void (*start)(struct mlx5_send_queue *sq));
void mlx5_sq_reset(struct mlx5_send_queue *sq);
/* Returns false if the doorbell record makes no sense. */
bool mlx5_sq_doorbell(struct mlx5_send_queue *sq);
void mlx5_sq_blueflame(struct mlx5_send_queue *sq, const u8 *copy, u32 size);
/* Returns false if the queue is empty. A malformed WQE has size 0. */
bool mlx5_sq_fetch(struct mlx5_send_queue *sq, struct mlx5_wqe *wqe);
/* Copies the next @size bytes of @wqe, if it has that many. */
bool mlx5_wqe_take(struct mlx5_wqe *wqe, void *segment, u32 size);
/* Decodes the rest of @wqe as the payload of @wr. */
enum wc_status mlx5_wqe_take_payload(struct mlx5_wqe *wqe, struct send_wr *wr);
void mlx5_rq_refresh(struct mlx5_receive_queue *rq);
bool mlx5_rq_fetch(struct mlx5_receive_queue *rq, struct recv_wr *wr);

/* srq.c, qp.c, wqe.c, cqe.c and datapath.c */
bool mlx5_srq_fetch(struct mlx5_srq *srq, struct recv_wr *wr);
void mlx5_qp_use_counter_set(struct mlx5_qp *qp, u8 number);
bool mlx5_next_send(struct qp *qp, struct send_wr *wr);
bool mlx5_complete(struct qp *qp, const struct completion *completion);
u8 mlx5_syndrome(enum wc_status status);
void mlx5_qp_poll_flush(struct timer *timer);
extern const struct port_ops mlx5_port_ops;

/* port.c */
u64 mlx5_guid(const struct mlx5 *mlx5);
u64 mlx5_mac(const struct mlx5 *mlx5);
struct gid mlx5_port_gid(unsigned int host);
void mlx5_port_reset(struct mlx5 *mlx5);
void mlx5_port_event(struct mlx5 *mlx5, enum mlx5_port_change change);
/* Follows the phase, the cable and PAOS, and reports a change. */
void mlx5_port_update(struct mlx5 *mlx5);
/* Fills in the source of @route. Without one, it leads nowhere. */
void mlx5_route_from(struct mlx5 *mlx5, u32 gid_index, bool has_grh,
		     struct route *route);
bool mlx5_is_addressed(struct port *port, const struct route *route);

/* subnet.c */
enum mlx5_port_state {
	MLX5_STATE_DOWN = 1,
	MLX5_STATE_INIT,
	MLX5_STATE_ARMED,
	MLX5_STATE_ACTIVE,
};

struct mlx5_port_info {
	struct mlx5_port_setup setup;
	u32 capabilities;
	u8 physical_state;
};

/* For a link that has just come up. */
void mlx5_subnet_join(struct mlx5 *mlx5);
/* Returns false if the port cannot go to that state. */
bool mlx5_subnet_configure(struct mlx5 *mlx5, struct mlx5_port_setup wanted);
/* Makes @route one of QP0's, which may be directed. */
void mlx5_route_smp(struct mlx5 *mlx5, struct route *route);
bool mlx5_subnet_delivers(struct mlx5 *mlx5, const struct route *route);
u16 mlx5_lid(const struct mlx5 *mlx5);
bool mlx5_has_smi(const struct mlx5 *mlx5);
struct mlx5_port_info mlx5_port_info(const struct mlx5 *mlx5);
void mlx5_set_port_services(struct mlx5 *mlx5, u32 mask, u32 capabilities);
int mlx5_set_subnet_manager(struct nic *nic, const char *value,
			    struct message *error);
int mlx5_set_lid(struct nic *nic, const char *value, struct message *error);
int mlx5_set_pkey(struct nic *nic, const char *value, struct message *error);

#endif /* NICSIM_MLX5_MLX5_H */
