/* SPDX-License-Identifier: GPL-2.0 */
/*
 * EFA's data path: the WQEs, CQEs and doorbells that user space and the device
 * exchange. The kernel driver never reads them.
 */
#ifndef NICSIM_EFA_IO_DEFS_H
#define NICSIM_EFA_IO_DEFS_H

#include "efa/fw/admin_defs.h"

enum efa_io_opcode {
	EFA_IO_SEND = 0,
	EFA_IO_READ = 1,
	EFA_IO_WRITE = 2,
};

enum efa_io_status {
	EFA_IO_OK = 0,
	EFA_IO_FLUSHED = 1,
	EFA_IO_QP_ERROR = 2,
	EFA_IO_UNSUPPORTED = 3,
	EFA_IO_BAD_AH = 4,
	EFA_IO_BAD_LKEY = 5,
	EFA_IO_BAD_LENGTH = 6,
	EFA_IO_REMOTE_BAD_ADDRESS = 7,
	EFA_IO_REMOTE_ABORT = 8,
	EFA_IO_REMOTE_BAD_QPN = 9,
	EFA_IO_REMOTE_RNR = 10,
	EFA_IO_REMOTE_BAD_LENGTH = 11,
	EFA_IO_UNRESPONSIVE = 13,
	EFA_IO_REMOTE_UNKNOWN_PEER = 14,
	EFA_IO_UNREACHABLE = 15,
	EFA_IO_REMOTE_MISMATCH = 18,
};

#define EFA_IO_LKEY GENMASK(23, 0)

/* Send queues */

#define EFA_WQE_SIZE	    64
#define EFA_WQE_WIDE_SIZE   128
#define EFA_WQE_INLINE	    32
#define EFA_WQE_WIDE_INLINE 80
#define EFA_WQE_SEND_SGES   2
#define EFA_WQE_RDMA_SGES   1

/* efa_send_wqe.control */
#define EFA_WQE_OPCODE	      GENMASK(3, 0)
#define EFA_WQE_HAS_IMMEDIATE BIT(4)
#define EFA_WQE_IS_INLINE     BIT(5)
#define EFA_WQE_IS_META	      BIT(7)
#define EFA_WQE_FIRST	      BIT(10)
#define EFA_WQE_LAST	      BIT(11)
#define EFA_WQE_SIGNALLED     BIT(12)
#define EFA_WQE_MUST_BE_SET   (EFA_WQE_IS_META | EFA_WQE_FIRST | EFA_WQE_LAST)
#define EFA_WQE_MUST_BE_CLEAR (BIT(6) | BIT(9) | GENMASK(15, 13))

struct efa_wqe_sge {
	__le32 length;
	__le32 key;
	__le64 address;
};

union efa_wqe_data {
	struct efa_wqe_sge sges[EFA_WQE_SEND_SGES];
	u8 bytes[EFA_WQE_WIDE_INLINE];
};

/* A narrow WQE is the first EFA_WQE_SIZE bytes of this. */
struct efa_send_wqe {
	__le16 id;
	__le16 control;
	__le16 qpn;
	__le16 count; /* of inline bytes, or of SGEs */
	__le32 immediate;
	__le16 ah;
	u8 hints;
	u8 reserved0;
	__le32 qkey;
	u8 reserved1[6];
	__le16 id_high[3]; /* with EFA_QP_64_BIT_REQ_ID */
	union {
		union efa_wqe_data send;
		struct {
			struct efa_wqe_sge remote;
			union efa_wqe_data local;
		} rdma;
	};
};

static_assert(offsetof(struct efa_send_wqe, send) == 32);
static_assert(sizeof(struct efa_send_wqe) == EFA_WQE_WIDE_SIZE);

/* Receive queues: a WQE is a run of descriptors, one per SGE. */

#define EFA_RECV_FIRST BIT(30)
#define EFA_RECV_LAST  BIT(31)

struct efa_recv_descriptor {
	__le64 address;
	__le16 id; /* in the first one */
	__le16 length;
	__le32 key_and_flags;
};

static_assert(sizeof(struct efa_recv_descriptor) == 16);

/* Completion queues */

/* efa_cqe.flags, above EFA_PHASE */
#define EFA_CQE_SEND_QUEUE    BIT(1)
#define EFA_CQE_RECV_QUEUE    BIT(2)
#define EFA_CQE_HAS_IMMEDIATE BIT(3)
#define EFA_CQE_OPCODE	      GENMASK(6, 4)
#define EFA_CQE_UNSOLICITED   BIT(7)

#define EFA_CQE_UNKNOWN_AH 0xffff

/* A narrow CQE is the first EFA_CQE_SIZE bytes of this. */
struct efa_cqe {
	__le16 id;
	u8 status;
	u8 flags;
	__le16 qpn;
	union {
		__le16 id_high[3]; /* of a send */
		struct {
			__le16 length;
			__le16 ah;
			__le16 source_qpn;
		};
	};
	__le32 immediate;
	union {
		__le16 length_high; /* of an RDMA write */
		u8 source_gid[EFA_GID_SIZE]; /* with EFA_CQE_UNKNOWN_AH */
	};
};

static_assert(offsetof(struct efa_cqe, source_gid) == EFA_CQE_SIZE);
static_assert(sizeof(struct efa_cqe) == EFA_CQE_WIDE_SIZE);

/* Doorbells. Each carries a 16-bit count of the entries so far. */

#define EFA_DOORBELL_INDEX  GENMASK(15, 0)
#define EFA_CQ_DOORBELL_ARM BIT(31)

#endif /* NICSIM_EFA_IO_DEFS_H */
