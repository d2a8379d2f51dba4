/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of the modelled ConnectX-5. */
#ifndef NICSIM_MLX5_LIMITS_H
#define NICSIM_MLX5_LIMITS_H

#define MLX5_BAR_SIZE  (32 * MIB)
#define MLX5_VECTORS   16
#define MLX5_CLOCK_KHZ 156250

#define MLX5_LOG_SLOTS	      5
#define MLX5_SLOTS	      (1U << MLX5_LOG_SLOTS)
#define MLX5_MAX_COMMAND_SIZE (64 * MIB)

/* UAR n is page n of the BAR. Registers and the MSI-X table come first. */
#define MLX5_FIRST_UAR		    16
#define MLX5_LOG_UARS		    12
#define MLX5_LOG_BLUEFLAME_REGISTER 9
/* A register has two of these, which software takes in turn. */
#define MLX5_BLUEFLAME_SIZE    256
#define MLX5_BLUEFLAME_BUFFERS 8

#define MLX5_LOG_EQS	  6
#define MLX5_LOG_MKEYS	  17
#define MLX5_LOG_OBJECTS  14 /* of most other kinds */
#define MLX5_COUNTER_SETS 255

#define MLX5_LOG_MAX_EQ_SIZE  22
#define MLX5_LOG_MAX_CQ_SIZE  22
#define MLX5_LOG_MAX_WQ_SIZE  15
#define MLX5_LOG_MAX_RECV_WQE 9
#define MLX5_LOG_MAX_RQT_SIZE 8
#define MLX5_LOG_MAX_MESSAGE  30
#define MLX5_LOG_MAX_READS    4
#define MLX5_LOG_MAX_LSO      18
#define MLX5_LOG_MAX_KLMS     9
#define MLX5_LOG_MAX_FLOWS    16
#define MLX5_MAX_FLOW_LEVEL   127
/* What all mkeys together may have, in segments of two MTTs or one KLM. */
#define MLX5_TRANSLATION_BUDGET (16 * MIB)

#define MLX5_LOG_GROUPS	    10
#define MLX5_QPS_PER_GROUP  16
#define MLX5_QUIET_COUNTERS 32
/* Version 1 and four options, whose meaning is the vendor's secret. */
#define MLX5_ECE_OPTIONS 0x1000000fU
/* The codes of all static rates but 200 and 400 Gb/s. */
#define MLX5_STATIC_RATES 0xffaf

#define MLX5_PORT_NUMBER    1
#define MLX5_ROCE_ADDRESSES 16
#define MLX5_IB_GIDS	    8
#define MLX5_PKEYS	    128
#define MLX5_DEFAULT_PKEY   0xffff
#define MLX5_IB_MTU	    4096

/* Host pages that firmware asks for. */
#define MLX5_BOOT_PAGES		 6
#define MLX5_INIT_PAGES		 600
#define MLX5_PAGES_PER_REQUEST	 16
#define MLX5_OBJECTS_PER_REQUEST 1024
#define MLX5_MAX_PAGES		 16384

#endif /* NICSIM_MLX5_LIMITS_H */
