/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of the modelled EFA device, and how it numbers and places things. */
#ifndef NICSIM_EFA_LIMITS_H
#define NICSIM_EFA_LIMITS_H

#include "core/util.h"
#include "efa/io_defs.h"

#define EFA_MAX_PD  256
#define EFA_MAX_UAR 256
#define EFA_MAX_AH  1024
#define EFA_MAX_MR  32768
#define EFA_MAX_CQ  512
#define EFA_MAX_QP  256
#define EFA_MAX_EQ  8

#define EFA_MAX_MR_PAGES    (1U << 24)
#define EFA_PAGE_SIZES	    GENMASK(31, 12)
#define EFA_MIN_SQ_DEPTH    32
#define EFA_MAX_SQ_DEPTH    4096
#define EFA_MAX_LLQ_BYTES   (EFA_MAX_SQ_DEPTH * EFA_WQE_SIZE)
#define EFA_MAX_TX_BATCH    64 /* in units of EFA_WQE_SIZE */
#define EFA_MAX_RQ_DEPTH    8192
#define EFA_MAX_RECV_SGES   4
#define EFA_MAX_CQ_DEPTH    32768
#define EFA_SUB_CQS	    2
#define EFA_MAX_EQ_DEPTH    1024
#define EFA_MAX_ADMIN_DEPTH 256
#define EFA_MAX_SL	    15
#define EFA_DMA_BITS	    48
#define EFA_MTU		    8928
#define EFA_MAX_RDMA_SIZE   GIB
#define EFA_VECTORS	    (1 + EFA_MAX_EQ)

/*
 * An object's number is its base plus its slot in a table. No two kinds share a
 * number, so a driver that takes one for another is caught.
 */
#define EFA_EQ_BASE  0x0030
#define EFA_PD_BASE  0x0100
#define EFA_UAR_BASE 0x0400
#define EFA_CQ_BASE  0x0800
#define EFA_AH_BASE  0x1000

/* Libraries index their QP tables by the low bits of a QP number. */
#define EFA_QPN_BASE	   0x4000
#define EFA_QPN_SLOT	   GENMASK(7, 0)
#define EFA_QPN_GENERATION GENMASK(13, 8)
#define EFA_QP_HANDLE_MASK 0x7100c3a5 /* XORed with the QP number */

#define EFA_KEY_BASE	   BIT(23)
#define EFA_KEY_SLOT	   GENMASK(22, 8)
#define EFA_KEY_GENERATION GENMASK(7, 0)
#define EFA_RKEY_MASK	   0x5a000055 /* XORed with the local key */

/* The largest page that a guest may use to map a BAR. */
#define EFA_GUEST_PAGE (64 * KIB)

/* Each QP has pages of its own in the LLQ BAR, and starts within the first. */
#define EFA_LLQ_STRIDE	 (EFA_MAX_LLQ_BYTES + EFA_GUEST_PAGE)
#define EFA_LLQ_BAR_SIZE (128 * MIB)

/* Each UAR has a page of doorbells, with 4 KiB for each kind of queue. */
#define EFA_BAR_DOORBELLS     4
#define EFA_DOORBELL_BAR_SIZE (EFA_MAX_UAR * EFA_GUEST_PAGE)

static_assert(EFA_MAX_QP * EFA_LLQ_STRIDE <= EFA_LLQ_BAR_SIZE);

#endif /* NICSIM_EFA_LIMITS_H */
