/* SPDX-License-Identifier: GPL-2.0 */
/* The RoCE engine's registers and doorbells. The device model includes this too. */
#ifndef HNS_FW_REGS_H
#define HNS_FW_REGS_H

#include "field.h"

/* In the PCI revision byte. */
#define HNS_REVISION_HIP08 0x21
#define HNS_REVISION_HIP09 0x30

#define HNS_REGISTER_BAR 2

enum hns_register {
	/* 64 bits wide, in the page that applications map. */
	HNS_REG_DOORBELL = 0x230,
	HNS_REG_EQ_DOORBELL = 0x238,

	/* The start of an enum hns_ring_register. */
	HNS_REG_COMMAND_RING = 0x7000,

	HNS_REG_ALARM_CONFIG = 0x13000,
	HNS_REG_ALARM_STATUS = 0x13004, /* writing a bit clears it */
	HNS_REG_ALARM_ENABLE = 0x13008,
	HNS_REG_EQ_ENABLE = 0x1300c, /* one word for each EQ */
};

#define HNS_ALARM_AEQ_OVERFLOW BIT(0)

enum hns_ring_register {
	HNS_RING_ADDRESS_LOW = 0x0,
	HNS_RING_ADDRESS_HIGH = 0x4,
	HNS_RING_DEPTH = 0x8, /* in HNS_RING_DEPTH_UNITs */
	HNS_RING_PRODUCER = 0x10,
	HNS_RING_CONSUMER = 0x14,
};

#define HNS_RING_DEPTH_UNIT 8

/* Counted from the first of the function's RoCE vectors. */
enum hns_vector {
	HNS_VECTOR_ALARM,
	HNS_VECTOR_AEQ,
	HNS_VECTOR_FIRST_CEQ,
};

/*
 * HIP09 has a window for each QP. Its start takes either a doorbell of that SQ,
 * or a whole WQE with HNS_WQE_IS_DIRECT.
 */
#define HNS_DIRECT_BAR	       4
#define HNS_DIRECT_WINDOW_SIZE 0x10000

#define HNS_DOORBELL_SIZE 8
/* HNS_REG_DOORBELL is repeated at this distance. */
#define HNS_DOORBELL_PAGE_SIZE 0x1000

enum hns_doorbell_kind {
	HNS_RING_SQ,
	HNS_RING_RQ,
	HNS_RING_SRQ,
	HNS_RING_CQ,
	HNS_ARM_CQ,
};

enum hns_doorbell_field {
	HNS_DOORBELL_QUEUE = HNS_BITS(23, 0),
	HNS_DOORBELL_KIND = HNS_BITS(27, 24),
	HNS_DOORBELL_PRODUCER = HNS_BITS(47, 32),
	HNS_DOORBELL_SERVICE_LEVEL = HNS_BITS(50, 48),
	/* For CQs. */
	HNS_DOORBELL_CONSUMER = HNS_BITS(55, 32),
	HNS_DOORBELL_SOLICITED_ONLY = HNS_BIT(56),
	HNS_DOORBELL_SEQUENCE = HNS_BITS(58, 57),
};

enum hns_eq_doorbell_field {
	HNS_EQ_DOORBELL_CEQ = HNS_BITS(7, 0),
	HNS_EQ_DOORBELL_IS_CEQ = HNS_BIT(17),
	HNS_EQ_DOORBELL_CONSUMER = HNS_BITS(55, 32),
};

#endif /* HNS_FW_REGS_H */
