/* SPDX-License-Identifier: GPL-2.0 */
/* The layouts and codes that mlx5_ifc.h leaves out. All are big-endian. */
#ifndef NICSIM_MLX5_WIRE_H
#define NICSIM_MLX5_WIRE_H

#include <assert.h>

#include "core/util.h"

#define MLX5_PAGE_SHIFT	      12
#define MLX5_PAGE_SIZE	      (1U << MLX5_PAGE_SHIFT)
#define MLX5_NUMBER_MASK      0xffffffU
#define MLX5_IEEE_VENDOR      0x0002c9
#define MLX5_MAC_SIZE	      6
#define MLX5_SMI_NUMBER	      0
#define MLX5_GSI_NUMBER	      1
#define MLX5_LOG_SEGMENT_SIZE 4

/* The start of BAR 0. */
enum mlx5_register {
	MLX5_REG_FW_VERSION = 0x000,
	MLX5_REG_INTERFACE_VERSION = 0x004,
	MLX5_REG_CMDQ_HIGH = 0x010,
	MLX5_REG_CMDQ_LOW = 0x014,
	MLX5_REG_CMDQ_DOORBELL = 0x018,
	MLX5_REG_INITIALIZING = 0x1fc,
	MLX5_REG_HEALTH_SEVERITY = 0x238,
	MLX5_REG_HEALTH_SYNDROME = 0x23c,
	MLX5_REG_COMMAND_TIMEOUT = 0xff8,
	MLX5_REG_START_TIMEOUT = 0xffc,
	MLX5_REG_CLOCK_HIGH = 0x1000,
	MLX5_REG_CLOCK_LOW = 0x1004,
	MLX5_REG_HEALTH_COUNTER = 0x1010,
};

/* In MLX5_REG_CMDQ_LOW. */
#define MLX5_INTERFACE		GENMASK(10, 8)
#define MLX5_INTERFACE_DISABLED 1
#define MLX5_INTERFACE_RESET	7

#define MLX5_SOFTWARE_MAY_RESET	   BIT(30) /* in MLX5_REG_INITIALIZING */
#define MLX5_HEALTH_WANTS_RESET	   BIT(31) /* in MLX5_REG_HEALTH_SEVERITY */
#define MLX5_HEALTH_SYNDROME	   GENMASK(23, 16)
#define MLX5_HEALTH_INTERNAL_ERROR 1

/* A UAR page. */
enum mlx5_uar_register {
	MLX5_UAR_CQ_ARM = 0x20,
	MLX5_UAR_EQ_ARM = 0x40,
	MLX5_UAR_EQ_UPDATE = 0x48,
	MLX5_UAR_BLUEFLAME = 0x800,
};

#define MLX5_ARM_SOLICITED_ONLY BIT(24)

struct mlx5_command_slot {
	u8 type;
	u8 reserved0[3];
	__be32 in_size;
	__be64 in_mailbox;
	u8 in[16];
	u8 out[16];
	__be64 out_mailbox;
	__be32 out_size;
	u8 token;
	u8 signature;
	u8 reserved1;
	u8 status;
};

#define MLX5_SLOT_TYPE_PCI    7
#define MLX5_SLOT_DEVICE_OWNS BIT(0)
#define MLX5_SLOT_DELIVERY    GENMASK(7, 1)

enum mlx5_delivery {
	MLX5_DELIVERED = 0,
	MLX5_DELIVERY_BAD_INPUT_POINTER = 5,
	MLX5_DELIVERY_BAD_OUTPUT_POINTER = 4,
	MLX5_DELIVERY_BAD_INPUT_SIZE = 7,
	MLX5_DELIVERY_BAD_OUTPUT_SIZE = 8,
	MLX5_DELIVERY_BAD_TYPE = 0x10,
};

struct mlx5_mailbox {
	u8 data[512];
	u8 reserved0[48];
	__be64 next;
	__be32 number;
	u8 reserved1;
	u8 token;
	u8 signatures[2];
};

enum mlx5_status {
	MLX5_OK = 0,
	MLX5_INTERNAL_ERROR = 1,
	MLX5_BAD_OPCODE = 2,
	MLX5_BAD_PARAMETER = 3,
	MLX5_BAD_SYSTEM_STATE = 4,
	MLX5_BAD_RESOURCE = 5,
	MLX5_LIMIT_EXCEEDED = 8,
	MLX5_BAD_RESOURCE_STATE = 9,
	MLX5_BAD_INDEX = 0x0a,
	MLX5_BAD_QP_STATE = 0x10,
	MLX5_BAD_CQ_SIZE = 0x40,
	MLX5_BAD_INPUT_SIZE = 0x50,
	MLX5_BAD_OUTPUT_SIZE = 0x51,
};

/* The bits of opt_param_mask. */
enum mlx5_qp_option {
	MLX5_OPT_ALTERNATE_PATH = BIT(0),
	MLX5_OPT_READ = BIT(1),
	MLX5_OPT_ATOMIC = BIT(2),
	MLX5_OPT_WRITE = BIT(3),
	MLX5_OPT_PKEY_INDEX = BIT(4),
	MLX5_OPT_QKEY = BIT(5),
	MLX5_OPT_RNR_TIMER = BIT(6),
	MLX5_OPT_MIGRATION_STATE = BIT(10),
	MLX5_OPT_PORT = BIT(16),
	MLX5_OPT_COUNTER_SET = BIT(25),
};

enum mlx5_rq_type {
	MLX5_RQ_OWN = 0,
	MLX5_RQ_SHARED = 1,
	MLX5_RQ_NONE = 3,
};

enum mlx5_event {
	MLX5_EVENT_COMPLETION = 0x00,
	MLX5_EVENT_PATH_MIGRATED = 0x01,
	MLX5_EVENT_ESTABLISHED = 0x02,
	MLX5_EVENT_SQ_DRAINED = 0x03,
	MLX5_EVENT_CQ_ERROR = 0x04,
	MLX5_EVENT_QP_FATAL = 0x05,
	MLX5_EVENT_MIGRATION_FAILED = 0x07,
	MLX5_EVENT_PORT_CHANGE = 0x09,
	MLX5_EVENT_COMMANDS = 0x0a,
	MLX5_EVENT_PAGE_REQUEST = 0x0b,
	MLX5_EVENT_INVALID_REQUEST = 0x10,
	MLX5_EVENT_ACCESS_ERROR = 0x11,
	MLX5_EVENT_SRQ_FATAL = 0x12,
	MLX5_EVENT_LAST_WQE = 0x13,
	MLX5_EVENT_SRQ_LIMIT = 0x14,
	MLX5_EVENT_DCT_DRAINED = 0x1c,
};

enum mlx5_queue_type {
	MLX5_QUEUE_QP,
	MLX5_QUEUE_RQ,
	MLX5_QUEUE_SQ,
};

enum mlx5_port_change {
	MLX5_PORT_WENT_DOWN = 1,
	MLX5_PORT_WENT_ACTIVE = 4,
	MLX5_PORT_INITIALIZED = 5,
	MLX5_PORT_NEW_LID = 6,
	MLX5_PORT_NEW_PKEYS = 7,
	MLX5_PORT_NEW_GUIDS = 8,
	MLX5_PORT_REREGISTER = 9,
};

#define MLX5_FIRST_MULTICAST_LID 0xc000
#define MLX5_PERMISSIVE_LID	 0xffff

#define MLX5_CQ_ACCESS_ERROR 2
#define MLX5_CQ_OVERRUN	     1

struct mlx5_eqe {
	u8 reserved0;
	u8 type;
	u8 reserved1;
	u8 subtype;
	u8 reserved2[28];
	union {
		__be32 slots;
		struct {
			__be32 function;
			__be32 count;
		} pages;
		struct {
			__be32 number;
			u8 reserved[7];
			u8 syndrome;
		} cq_error;
		struct {
			u8 reserved[8];
			u8 number; /* in the high four bits */
		} port;
		struct {
			u8 reserved[20];
			u8 queue_type;
			u8 reserved4[3];
			__be32 number;
		} object;
	};
	u8 reserved3[3];
	u8 owner;
};

/* Send WQEs are made of segments, and take up whole blocks. */
#define MLX5_SEGMENT_SIZE   16
#define MLX5_LOG_BLOCK_SIZE 6
#define MLX5_BLOCK_SIZE	    (1U << MLX5_LOG_BLOCK_SIZE)
#define MLX5_MAX_WQE_SIZE   1024

enum mlx5_wqe_opcode {
	MLX5_WQE_NOP = 0x00,
	MLX5_WQE_SEND_INVALIDATE = 0x01,
	MLX5_WQE_WRITE = 0x08,
	MLX5_WQE_WRITE_IMMEDIATE = 0x09,
	MLX5_WQE_SEND = 0x0a,
	MLX5_WQE_SEND_IMMEDIATE = 0x0b,
	MLX5_WQE_LSO = 0x0e,
	MLX5_WQE_READ = 0x10,
	MLX5_WQE_COMPARE_SWAP = 0x11,
	MLX5_WQE_FETCH_ADD = 0x12,
	MLX5_WQE_UMR = 0x25,
};

struct mlx5_control_segment {
	u8 modifier;
	u8 index[2];
	u8 opcode;
	__be32 queue_and_size;
	u8 reserved[3];
	u8 flags;
	__be32 immediate; /* or a key */
};

#define MLX5_CONTROL_QUEUE     GENMASK(31, 8)
#define MLX5_CONTROL_SEGMENTS  GENMASK(5, 0)
#define MLX5_CONTROL_SOLICITED BIT(1)
#define MLX5_CONTROL_SIGNALLED BIT(3)

struct mlx5_data_segment {
	__be32 length;
	__be32 key;
	__be64 address;
};

/* In a length: the bytes follow it, in place of a key and an address. */
#define MLX5_DATA_INLINE       BIT(31)
#define MLX5_KEY_END_OF_LIST   0x100
#define MLX5_KEY_DUMP_AND_FILL 0x700

struct mlx5_remote_segment {
	__be64 address;
	__be32 key;
	__be32 reserved;
};

struct mlx5_atomic_segment {
	__be64 swap_or_add;
	__be64 compare;
};

struct mlx5_xrc_segment {
	__be32 srq;
	u8 reserved[12];
};

struct mlx5_address_segment {
	__be64 key; /* a DC key, or a Q_Key in the high half */
	__be32 qp;
	u8 rate_and_level;
	u8 source_lid_bits;
	__be16 lid;
	u8 reserved[4];
	u8 mac[6];
	u8 traffic_class;
	u8 hop_limit;
	__be32 global;
	u8 gid[16];
};

#define MLX5_ADDRESS_IS_LONG	BIT(31) /* in @qp */
#define MLX5_ADDRESS_HAS_GRH	BIT(30)
#define MLX5_ADDRESS_GID_INDEX	GENMASK(27, 20)
#define MLX5_ADDRESS_FLOW_LABEL GENMASK(19, 0)

struct mlx5_ethernet_segment {
	u8 reserved0[4];
	u8 checksums;
	u8 reserved1;
	__be16 mss;
	u8 reserved2[4];
	__be16 header_size;
	u8 header[2]; /* goes on in the following segments */
};

#define MLX5_CHECKSUM_NETWORK	BIT(6)
#define MLX5_CHECKSUM_TRANSPORT BIT(7)

/* It is followed by an mkey context, and then by the translations. */
struct mlx5_umr_segment {
	u8 flags;
	u8 reserved0[3];
	__be16 translation_segments;
	__be16 translation_offset; /* in segments too */
	__be64 mask;
	u8 reserved1[32];
};

#define MLX5_UMR_SAME_QP	BIT(3)
#define MLX5_UMR_HAS_OFFSET	BIT(4)
#define MLX5_UMR_MUST_BE_FREE	BIT(5)
#define MLX5_UMR_MUST_BE_IN_USE BIT(6)
#define MLX5_UMR_IS_INLINE	BIT(7)

enum mlx5_umr_mask {
	MLX5_UMR_LENGTH = BIT(0),
	MLX5_UMR_PAGE_SIZE = BIT(1),
	MLX5_UMR_START = BIT(6),
	MLX5_UMR_PD = BIT(7),
	MLX5_UMR_REMOTE_INVALIDATE = BIT(8),
	MLX5_UMR_KEY = BIT(13),
	MLX5_UMR_QP = BIT(14),
	MLX5_UMR_LOCAL_READ = BIT(17),
	MLX5_UMR_LOCAL_WRITE = BIT(18),
	MLX5_UMR_REMOTE_READ = BIT(19),
	MLX5_UMR_REMOTE_WRITE = BIT(20),
	MLX5_UMR_ATOMIC = BIT(21),
	MLX5_UMR_SMALL_FENCE = BIT(23),
	MLX5_UMR_RELAXED_WRITE = BIT(25),
	MLX5_UMR_FREE = BIT(29),
};

#define MLX5_UMR_RELAXED_READ BIT_ULL(47)

/* The first segment of an SRQ's WQE. */
struct mlx5_link_segment {
	__be16 reserved0;
	__be16 next;
	u8 reserved1[12];
};

struct mlx5_cqe {
	u8 reserved0[12];
	__be32 hash;
	u8 hash_type;
	u8 lid_bits;
	u8 reserved1[2];
	__be16 checksum;
	__be16 source_lid;
	__be32 source;
	u8 verified;
	u8 headers;
	__be16 vlan;
	__be32 user_index; /* or an SRQ's number */
	__be32 immediate; /* or a key, or a P_Key */
	u8 reserved2[4];
	__be32 length;
	union {
		__be64 timestamp;
		struct {
			u8 reserved3[7];
			u8 syndrome;
		};
	};
	__be32 opcode_and_queue;
	__be16 wqe_index;
	u8 signature;
	u8 flags;
};

#define MLX5_CQE_SOURCE_LEVEL	GENMASK(27, 24) /* or RoCE's kind of header */
#define MLX5_CQE_SOURCE_HAS_GRH BIT(28)
#define MLX5_CQE_HAS_VLAN	BIT(0)
#define MLX5_CQE_NETWORK_TYPE	GENMASK(3, 2) /* 1 is IPv6, 2 is IPv4 */
#define MLX5_CQE_TRANSPORT_TYPE GENMASK(6, 4) /* 1 is TCP, 2 is UDP */
#define MLX5_CQE_NETWORK_OK	BIT(1) /* in @verified */
#define MLX5_CQE_TRANSPORT_OK	BIT(2)
#define MLX5_CQE_HASHED_NETWORK GENMASK(3, 2) /* 1 is IPv4, 2 is IPv6 */
#define MLX5_CQE_WQE_OPCODE	GENMASK(31, 24)

#define MLX5_CQE_OWNER	   BIT(0)
#define MLX5_CQE_SOLICITED BIT(1)
#define MLX5_CQE_DATA_32   BIT(2) /* over the start of the CQE */
#define MLX5_CQE_DATA_64   BIT(3) /* in the first half of a long entry */
#define MLX5_CQE_KIND	   GENMASK(7, 4)

enum mlx5_cqe_kind {
	MLX5_CQE_SENT = 0,
	MLX5_CQE_GOT_WRITE = 1,
	MLX5_CQE_GOT_SEND = 2,
	MLX5_CQE_GOT_IMMEDIATE = 3,
	MLX5_CQE_GOT_INVALIDATE = 4,
	MLX5_CQE_RESIZED = 5,
	MLX5_CQE_SEND_ERROR = 13,
	MLX5_CQE_RECEIVE_ERROR = 14,
};

enum mlx5_syndrome {
	MLX5_LOCAL_LENGTH = 0x01,
	MLX5_LOCAL_OPERATION = 0x02,
	MLX5_LOCAL_PROTECTION = 0x04,
	MLX5_FLUSHED = 0x05,
	MLX5_BIND_FAILED = 0x06,
	MLX5_REMOTE_INVALID = 0x12,
	MLX5_REMOTE_ACCESS = 0x13,
	MLX5_REMOTE_OPERATION = 0x14,
	MLX5_RETRIES_EXCEEDED = 0x15,
	MLX5_RNR_RETRIES_EXCEEDED = 0x16,
};

static_assert(sizeof(struct mlx5_command_slot) == 64);
static_assert(sizeof(struct mlx5_mailbox) == 576);
static_assert(sizeof(struct mlx5_eqe) == 64);
static_assert(sizeof(struct mlx5_cqe) == 64);
static_assert(sizeof(struct mlx5_address_segment) == 48);
static_assert(sizeof(struct mlx5_umr_segment) == 48);

#endif /* NICSIM_MLX5_WIRE_H */
