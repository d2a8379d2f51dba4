/* SPDX-License-Identifier: GPL-2.0 */
/*
 * EFA's admin protocol. The device model includes this too.
 *
 * A struct efa_cmd_* is the payload of an admin queue (AQ) entry, and a
 * struct efa_reply_* that of the matching completion queue (ACQ) entry.
 * Reserved fields, and the bytes that follow a payload, must be zero.
 */
#ifndef EFA_FW_ADMIN_DEFS_H
#define EFA_FW_ADMIN_DEFS_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

enum efa_opcode {
	EFA_OP_CREATE_QP = 1,
	EFA_OP_MODIFY_QP = 2,
	EFA_OP_QUERY_QP = 3,
	EFA_OP_DESTROY_QP = 4,
	EFA_OP_CREATE_AH = 5,
	EFA_OP_DESTROY_AH = 6,
	EFA_OP_REG_MR = 7,
	EFA_OP_DEREG_MR = 8,
	EFA_OP_CREATE_CQ = 9,
	EFA_OP_DESTROY_CQ = 10,
	EFA_OP_GET_FEATURE = 11,
	EFA_OP_SET_FEATURE = 12,
	EFA_OP_GET_STATS = 13,
	EFA_OP_ALLOC_PD = 14,
	EFA_OP_DEALLOC_PD = 15,
	EFA_OP_ALLOC_UAR = 16,
	EFA_OP_DEALLOC_UAR = 17,
	EFA_OP_CREATE_EQ = 18,
	EFA_OP_DESTROY_EQ = 19,
};

enum efa_admin_status {
	EFA_ADMIN_OK = 0,
	EFA_ADMIN_NO_RESOURCES = 1,
	EFA_ADMIN_BAD_OPCODE = 2,
	EFA_ADMIN_UNSUPPORTED = 3,
	EFA_ADMIN_MALFORMED = 4,
	EFA_ADMIN_BAD_PARAMETER = 5,
	EFA_ADMIN_UNKNOWN_ERROR = 6,
	EFA_ADMIN_BUSY = 7,
};

/* Queue entries */

/* In every ring's flags: 1 on the first lap, inverted on each later one. */
#define EFA_PHASE BIT(0)

#define EFA_COMMAND_ID GENMASK(11, 0)

/* The payload's struct efa_buffer is valid. */
#define EFA_AQ_BUFFER BIT(1)
/* It points to a struct efa_chunk, not to the data. */
#define EFA_AQ_BUFFER_INDIRECT BIT(2)

struct efa_aq_header {
	__le16 id;
	u8 opcode;
	u8 flags;
};

struct efa_aq_entry {
	struct efa_aq_header header;
	u8 payload[60];
};

/*
 * From EFA_API_WIDE_COMMANDS on. A checksum is the CRC-16 (polynomial 0x8005,
 * reflected, seeded with and XORed by 0xffff) of the whole entry, taken while
 * the checksum field is zero.
 */
struct efa_aq_wide_entry {
	struct efa_aq_header header;
	__le16 checksum;
	u8 payload_version;
	u8 reserved[5];
	u8 payload[116];
};

struct efa_acq_entry {
	__le16 id;
	u8 status;
	u8 flags;
	__le16 checksum; /* from EFA_API_REPLY_CHECKSUM on */
	__le16 reserved;
	u8 payload[56];
};

enum efa_aenq_group {
	EFA_AENQ_FATAL = 1,
	EFA_AENQ_WARNING = 2,
	EFA_AENQ_NOTIFICATION = 3,
	EFA_AENQ_KEEP_ALIVE = 4,
};

struct efa_aenq_entry {
	__le16 group;
	__le16 syndrome;
	u8 flags;
	u8 reserved[3];
	__le64 timestamp;
	u8 data[48];
};

#define EFA_EQE_TYPE	   GENMASK(8, 1)
#define EFA_EQE_COMPLETION 0

struct efa_eq_entry {
	__le32 flags;
	__le32 reserved0;
	__le16 cqn;
	u8 reserved1[6];
};

static_assert(sizeof(struct efa_aq_entry) == 64);
static_assert(sizeof(struct efa_aq_wide_entry) == 128);
static_assert(sizeof(struct efa_acq_entry) == 64);
static_assert(sizeof(struct efa_aenq_entry) == 64);
static_assert(sizeof(struct efa_eq_entry) == 16);

/* Buffers that a command points to */

struct efa_buffer {
	__le32 length;
	__le64 address;
} __packed;

/* The unit of an indirect buffer, whatever the host's page size. */
#define EFA_BLOCK_SIZE	 4096
#define EFA_CHUNK_BLOCKS 510

/*
 * Lists the blocks of an indirect buffer. A chunk's length counts its used
 * entries plus one struct efa_buffer, even in the last chunk, which has no
 * successor.
 */
struct efa_chunk {
	__le64 blocks[EFA_CHUNK_BLOCKS];
	struct efa_buffer next;
} __packed;

static_assert(sizeof(struct efa_buffer) == 12);
static_assert(sizeof(struct efa_chunk) == 4092);

/* PDs, UARs, CQs and EQs are named by a 16-bit number */

/* For DEALLOC_PD, DEALLOC_UAR, DESTROY_CQ and DESTROY_EQ. */
struct efa_cmd_number {
	__le16 number;
	__le16 reserved;
};

/* From ALLOC_PD, ALLOC_UAR, CREATE_AH and CREATE_EQ. */
struct efa_reply_number {
	__le16 number;
	__le16 reserved;
};

/* Queue pairs */

enum efa_qp_type {
	EFA_QP_UD = 1,
	EFA_QP_SRD = 2,
};

/* Numbered as enum ib_qp_state is. */
enum efa_qp_state {
	EFA_QP_RESET = 0,
	EFA_QP_INIT = 1,
	EFA_QP_RTR = 2,
	EFA_QP_RTS = 3,
	EFA_QP_SQD = 4,
	EFA_QP_SQE = 5,
	EFA_QP_ERR = 6,
};

#define EFA_QP_SQ_VIRTUAL	      BIT(0)
#define EFA_QP_RQ_VIRTUAL	      BIT(1)
#define EFA_QP_UNSOLICITED_WRITE_RECV BIT(2)
#define EFA_QP_64_BIT_REQ_ID	      BIT(3)

struct efa_cmd_create_qp {
	__le16 pd;
	u8 type;
	u8 flags;
	__le64 sq_address; /* unused: send queues live in EFA_BAR_LLQ */
	__le64 rq_address;
	__le32 send_cq;
	__le32 recv_cq;
	__le32 sq_lkey;
	__le32 rq_lkey;
	__le32 sq_bytes;
	__le32 sq_depth;
	__le32 rq_bytes;
	__le32 rq_depth;
	__le16 uar;
	u8 sl;
	u8 reserved[5];
} __packed;

struct efa_reply_create_qp {
	__le32 handle;
	__le16 qpn;
	__le16 reserved;
	__le16 send_sub_cq;
	__le16 recv_sub_cq;
	__le32 sq_doorbell; /* offset into the doorbell BAR */
	__le32 rq_doorbell;
	__le32 llq_offset; /* offset into EFA_BAR_LLQ */
};

#define EFA_MODIFY_STATE      BIT(0)
#define EFA_MODIFY_CUR_STATE  BIT(1)
#define EFA_MODIFY_QKEY	      BIT(2)
#define EFA_MODIFY_SQ_PSN     BIT(3)
#define EFA_MODIFY_SQD_NOTIFY BIT(4)
#define EFA_MODIFY_RNR_RETRY  BIT(5)

struct efa_cmd_modify_qp {
	__le32 mask;
	__le32 handle;
	__le32 state;
	__le32 cur_state;
	__le32 qkey;
	__le32 sq_psn;
	u8 sqd_notify;
	u8 rnr_retry; /* SRD only */
	__le16 reserved;
};

/* For QUERY_QP and DESTROY_QP. */
struct efa_cmd_qp {
	__le32 handle;
};

struct efa_reply_query_qp {
	__le32 state;
	__le32 qkey;
	__le32 sq_psn;
	u8 sq_draining;
	u8 rnr_retry;
	__le16 reserved;
};

static_assert(sizeof(struct efa_cmd_create_qp) == 60);
static_assert(sizeof(struct efa_reply_create_qp) == 24);
static_assert(sizeof(struct efa_cmd_modify_qp) == 28);
static_assert(sizeof(struct efa_reply_query_qp) == 16);

/* Address handles */

#define EFA_GID_SIZE 16

struct efa_cmd_create_ah {
	u8 gid[EFA_GID_SIZE];
	__le16 pd;
	__le16 reserved;
};

struct efa_cmd_destroy_ah {
	__le16 ah;
	__le16 pd;
};

static_assert(sizeof(struct efa_cmd_create_ah) == 20);

/* Memory regions */

#define EFA_MR_INLINE_PAGES 4

#define EFA_MR_PAGE_SHIFT GENMASK(5, 0)
#define EFA_MR_PHYSICAL	  BIT(7)

#define EFA_MR_LOCAL_WRITE  BIT(0)
#define EFA_MR_REMOTE_WRITE BIT(1)
#define EFA_MR_REMOTE_READ  BIT(2)

struct efa_cmd_reg_mr {
	__le16 pd;
	__le16 reserved0;
	union {
		__le64 pages[EFA_MR_INLINE_PAGES];
		struct efa_buffer page_list; /* with EFA_AQ_BUFFER */
	} __packed;
	__le64 length;
	u8 flags;
	u8 access;
	__le16 reserved1;
	__le32 page_count; /* left zero: iova and length imply it */
	__le64 iova;
} __packed;

#define EFA_MR_RECV_IC_VALID	  BIT(0)
#define EFA_MR_RDMA_READ_IC_VALID BIT(1)
#define EFA_MR_RDMA_RECV_IC_VALID BIT(2)

/* The interconnect over which the device reaches an MR, per operation. */
struct efa_mr_interconnects {
	u8 valid;
	u8 recv;
	u8 rdma_read;
	u8 rdma_recv;
};

struct efa_reply_reg_mr {
	__le32 lkey;
	__le32 rkey;
	struct efa_mr_interconnects interconnects;
};

struct efa_cmd_dereg_mr {
	__le32 lkey;
};

static_assert(sizeof(struct efa_cmd_reg_mr) == 60);
static_assert(sizeof(struct efa_reply_reg_mr) == 12);

/* Completion queues */

#define EFA_CQE_SIZE	  16
#define EFA_CQE_WIDE_SIZE 32

/* efa_cmd_create_cq.mode */
#define EFA_CQ_INTERRUPTS BIT(5)
#define EFA_CQ_VIRTUAL	  BIT(6)

/* efa_cmd_create_cq.format */
#define EFA_CQ_ENTRY_WORDS   GENMASK(4, 0)
#define EFA_CQ_SOURCE_GID    BIT(5) /* needs EFA_CQE_WIDE_SIZE */
#define EFA_CQ_64_BIT_REQ_ID BIT(6)

struct efa_cmd_create_cq {
	u8 mode;
	u8 format;
	__le16 sub_cq_depth; /* a power of two */
	__le16 eqn;
	__le16 reserved;
	__le64 address;
	__le32 lkey;
	__le16 sub_cqs;
	__le16 uar;
} __packed;

#define EFA_CQ_DOORBELL_VALID BIT(0)

struct efa_reply_create_cq {
	__le16 cqn;
	__le16 sub_cq_depth;
	__le32 doorbell; /* offset into the doorbell BAR */
	__le32 flags;
};

static_assert(sizeof(struct efa_cmd_create_cq) == 24);
static_assert(sizeof(struct efa_reply_create_cq) == 12);

/* Event queues */

#define EFA_EQ_ENTRY_WORDS GENMASK(4, 0)
#define EFA_EQ_COMPLETIONS BIT(0)

struct efa_cmd_create_eq {
	__le16 depth; /* a power of two */
	u8 vector;
	u8 format;
	__le64 address;
	__le32 events;
	__le32 reserved;
} __packed;

static_assert(sizeof(struct efa_cmd_create_eq) == 20);

/* Features */

enum efa_feature {
	EFA_FEATURE_DEVICE = 1,
	EFA_FEATURE_AENQ = 2,
	EFA_FEATURE_NETWORK = 3,
	EFA_FEATURE_QUEUES = 4,
	EFA_FEATURE_HINTS = 5,
	EFA_FEATURE_HOST_INFO = 6,
	EFA_FEATURE_EVENT_QUEUES = 7,
	EFA_FEATURE_QUEUES_2 = 9,
};

/* Bit N stands for enum efa_aenq_group N. */
struct efa_feature_aenq {
	__le32 supported;
	__le32 enabled;
};

/* For GET_FEATURE, whose reply is a struct efa_feature_*, and SET_FEATURE. */
struct efa_cmd_feature {
	struct efa_buffer buffer;
	u8 reserved0;
	u8 feature;
	__le16 reserved1;
	struct efa_feature_aenq aenq;
};

#define EFA_CAP_RDMA_READ	       BIT(0)
#define EFA_CAP_RNR_RETRY	       BIT(1)
#define EFA_CAP_DATA_POLLING_128       BIT(2)
#define EFA_CAP_RDMA_WRITE	       BIT(3)
#define EFA_CAP_UNSOLICITED_WRITE_RECV BIT(4)
#define EFA_CAP_EVENT_COUNTERS	       BIT(5)
#define EFA_CAP_64_BIT_REQ_ID	       BIT(10)

struct efa_feature_device {
	__le64 features; /* bit N stands for enum efa_feature N */
	__le64 page_sizes;
	__le32 fw_version;
	__le32 admin_version;
	__le32 device_version;
	__le16 doorbell_bar;
	u8 phys_addr_bits;
	u8 virt_addr_bits;
	__le32 caps;
	__le32 max_rdma_size;
	__be64 guid;
	__le16 link_gbps; /* 0 if firmware does not say */
	u8 reserved[6];
};

struct efa_feature_queues {
	__le32 max_qp;
	__le32 max_sq_depth;
	__le32 max_inline;
	__le32 max_rq_depth;
	__le32 max_cq;
	__le32 max_cq_depth;
	__le16 sub_cqs;
	__le16 min_sq_depth;
	__le16 max_send_sge;
	__le16 max_recv_sge;
	__le32 max_mr;
	__le32 max_mr_pages;
	__le32 max_pd;
	__le32 max_ah;
	__le32 max_llq_bytes;
	__le16 max_rdma_sge;
	__le16 max_tx_batch; /* 64-byte units per doorbell; 0 is unlimited */
};

struct efa_feature_queues_2 {
	__le16 max_inline; /* supersedes efa_feature_queues.max_inline */
	u8 reserved[6];
	__le32 counter_events;
	__le32 max_counters;
	__le64 max_counter_value;
};

struct efa_feature_network {
	u8 gid[EFA_GID_SIZE];
	__le32 mtu;
};

struct efa_feature_event_queues {
	__le32 max_eq;
	__le32 max_eq_depth;
	__le32 events;
};

/* Zero leaves the choice to the driver. */
struct efa_feature_hints {
	__le16 read_timeout_ms;
	__le16 watchdog_timeout_ms;
	__le16 admin_timeout_ms;
	__le16 poll_interval_ms;
};

#define EFA_HOST_OS_LINUX     0
#define EFA_HOST_SPEC_VERSION 0x0200
#define EFA_HOST_INTREE	      BIT(0)
#define EFA_HOST_GPU_DIRECT   BIT(1)

/* The buffer of SET_FEATURE with EFA_FEATURE_HOST_INFO. */
struct efa_host_info {
	char os_release[128];
	__le32 os_type;
	char kernel_version[32];
	__le32 kernel_code;
	__le32 driver_version;
	__le16 bdf;
	__le16 spec_version;
	__le32 flags;
};

static_assert(sizeof(struct efa_cmd_feature) == 24);
static_assert(sizeof(struct efa_feature_device) == 56);
static_assert(sizeof(struct efa_feature_queues) == 56);
static_assert(sizeof(struct efa_feature_queues_2) == 24);
static_assert(sizeof(struct efa_feature_network) == 20);
static_assert(sizeof(struct efa_host_info) == 180);

/* Statistics */

enum efa_stats_type {
	EFA_STATS_BASIC = 0,
	EFA_STATS_MESSAGES = 1,
	EFA_STATS_RDMA_READ = 2,
	EFA_STATS_RDMA_WRITE = 3,
	EFA_STATS_NETWORK = 4,
};

enum efa_stats_scope {
	EFA_STATS_SCOPE_DEVICE = 0,
	EFA_STATS_SCOPE_QUEUE = 1,
};

struct efa_cmd_get_stats {
	struct efa_buffer buffer;
	u8 type;
	u8 scope;
	__le16 queue;
};

/* One member per enum efa_stats_type. */
union efa_reply_stats {
	struct {
		__le64 tx_bytes;
		__le64 tx_pkts;
		__le64 rx_bytes;
		__le64 rx_pkts;
		__le64 rx_drops;
		__le64 qkey_violations;
	} basic;
	struct {
		__le64 send_bytes;
		__le64 send_wrs;
		__le64 recv_bytes;
		__le64 recv_wrs;
	} messages;
	struct {
		__le64 wrs;
		__le64 bytes;
		__le64 errors;
		__le64 served_bytes; /* as the responder */
	} read, write;
	struct {
		__le64 retrans_bytes;
		__le64 retrans_pkts;
		__le64 retrans_timeouts;
		__le64 unresponsive_remotes;
		__le64 impaired_remotes;
	} network;
};

static_assert(sizeof(struct efa_cmd_get_stats) == 16);
static_assert(sizeof(union efa_reply_stats) == 48);

#endif
