/* SPDX-License-Identifier: GPL-2.0 */
/* EFA's PCI identity and registers. The device model includes this too. */
#ifndef EFA_FW_REGS_H
#define EFA_FW_REGS_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

/* Firmware names the doorbell BAR in its device attributes. */
#define EFA_BAR_REGS 0
#define EFA_BAR_LLQ  2

/* Every register is 32 bits wide. */
enum efa_reg {
	EFA_REG_VERSION = 0x00,
	EFA_REG_CONTROLLER_VERSION = 0x04,
	EFA_REG_CAPS = 0x08,
	EFA_REG_AQ_BASE_LO = 0x10,
	EFA_REG_AQ_BASE_HI = 0x14,
	EFA_REG_AQ_CAPS = 0x18,
	EFA_REG_ACQ_BASE_LO = 0x20,
	EFA_REG_ACQ_BASE_HI = 0x24,
	EFA_REG_ACQ_CAPS = 0x28,
	EFA_REG_AQ_DOORBELL = 0x2c,
	EFA_REG_AENQ_CAPS = 0x34,
	EFA_REG_AENQ_BASE_LO = 0x38,
	EFA_REG_AENQ_BASE_HI = 0x3c,
	EFA_REG_AENQ_DOORBELL = 0x40,
	EFA_REG_INTR_MASK = 0x4c,
	EFA_REG_CONTROL = 0x54,
	EFA_REG_STATUS = 0x58,
	EFA_REG_READ_REQUEST = 0x5c,
	EFA_REG_READ_REPLY_LO = 0x60,
	EFA_REG_READ_REPLY_HI = 0x64,
	EFA_REG_EQ_DOORBELL = 0x68,
};

/* EFA_REG_VERSION: the major number in bits 15-8, the minor below. */
enum efa_api_version {
	EFA_API_OLDEST = 0x0001,
	EFA_API_REPLY_CHECKSUM = 0x0002,
	EFA_API_WIDE_COMMANDS = 0x0003,
};

/* EFA_REG_CONTROLLER_VERSION: major, minor and subminor, a byte each. */
#define EFA_CONTROLLER_VERSION GENMASK(23, 0)
#define EFA_CONTROLLER_IMPL_ID GENMASK(31, 24)

/* EFA_REG_CAPS. Both time-outs count EFA_CAPS_TICK_MS. */
#define EFA_CAPS_CONTIGUOUS_QUEUES BIT(0)
#define EFA_CAPS_RESET_TIMEOUT	   GENMASK(5, 1)
#define EFA_CAPS_DMA_WIDTH	   GENMASK(15, 8)
#define EFA_CAPS_ADMIN_TIMEOUT	   GENMASK(19, 16)
#define EFA_CAPS_TICK_MS	   100

/* EFA_REG_AQ_CAPS, EFA_REG_ACQ_CAPS and EFA_REG_AENQ_CAPS. */
#define EFA_RING_DEPTH	    GENMASK(15, 0)
#define EFA_RING_ENTRY_SIZE GENMASK(23, 16)
/* Not on the AQ, where these bits extend the entry size. */
#define EFA_RING_VECTOR GENMASK(31, 24)

/* EFA_REG_INTR_MASK: holds back the management interrupt. */
#define EFA_INTR_MASKED BIT(0)

/* EFA_REG_CONTROL */
#define EFA_CONTROL_RESET	 BIT(0)
#define EFA_CONTROL_RESET_REASON GENMASK(31, 28)

enum efa_reset_reason {
	EFA_RESET_NORMAL = 0,
	EFA_RESET_KEEP_ALIVE_TIMEOUT = 1,
	EFA_RESET_ADMIN_TIMEOUT = 2,
	EFA_RESET_INIT_ERROR = 3,
	EFA_RESET_INVALID_STATE = 4,
	EFA_RESET_OS_TRIGGER = 5,
	EFA_RESET_SHUTDOWN = 6,
	EFA_RESET_USER_TRIGGER = 7,
	EFA_RESET_GENERIC = 8,
};

/* EFA_REG_STATUS */
#define EFA_STATUS_READY       BIT(0)
#define EFA_STATUS_RESETTING   BIT(3)
#define EFA_STATUS_RESET_DONE  BIT(4)
#define EFA_STATUS_FATAL_ERROR BIT(5)

/* EFA_REG_READ_REQUEST */
#define EFA_READ_ID	GENMASK(15, 0)
#define EFA_READ_OFFSET GENMASK(31, 16)

/* The device answers a read request by DMA, at EFA_REG_READ_REPLY_*. */
struct efa_read_reply {
	__le16 id;
	__le16 offset;
	__le32 value;
};

static_assert(sizeof(struct efa_read_reply) == 8);

/* EFA_REG_EQ_DOORBELL */
#define EFA_EQ_DOORBELL_EQN GENMASK(15, 0)
#define EFA_EQ_DOORBELL_ARM BIT(31)

#endif
