/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vfio-user messages that nicsim serves, in host byte order. Bodies that
 * equal their VFIO ioctl come from <linux/vfio.h>.
 */
#ifndef NICSIM_PCI_VFIO_PROTOCOL_H
#define NICSIM_PCI_VFIO_PROTOCOL_H

#include <linux/vfio.h>

#include "core/util.h"

#define VFIO_USER_MAJOR 0
#define VFIO_USER_MINOR 0

enum vfio_user_command {
	VFIO_USER_VERSION = 1,
	VFIO_USER_DMA_MAP = 2,
	VFIO_USER_DMA_UNMAP = 3,
	VFIO_USER_GET_INFO = 4,
	VFIO_USER_GET_REGION_INFO = 5,
	VFIO_USER_GET_IRQ_INFO = 7,
	VFIO_USER_SET_IRQS = 8,
	VFIO_USER_REGION_READ = 9,
	VFIO_USER_REGION_WRITE = 10,
	VFIO_USER_RESET = 13,
};

#define VFIO_USER_TYPE	     GENMASK(3, 0)
#define VFIO_USER_TYPE_REPLY 1
#define VFIO_USER_NO_REPLY   BIT(4)
#define VFIO_USER_ERROR	     BIT(5)

/* Limits that this server announces. */
#define VFIO_USER_MAX_FDS  8
#define VFIO_USER_MAX_DATA 4096

struct vfio_user_header {
	u16 id;
	u16 command;
	u32 size; /* with this header */
	u32 flags;
	u32 error;
};

struct vfio_user_version {
	u16 major;
	u16 minor;
	char capabilities[VFIO_USER_MAX_DATA]; /* JSON, with its NUL */
};

struct vfio_user_dma_map {
	u32 argsz;
	u32 flags;
	u64 offset;
	u64 address;
	u64 size;
};

struct vfio_user_dma_unmap {
	u32 argsz;
	u32 flags;
	u64 address;
	u64 size;
};

struct vfio_user_info {
	u32 argsz;
	u32 flags;
	u32 regions;
	u32 irqs;
};

struct vfio_user_set_irqs {
	u32 argsz;
	u32 flags;
	u32 index;
	u32 start;
	u32 count;
};

struct vfio_user_access {
	u64 offset;
	u32 region;
	u32 count;
	u8 data[VFIO_USER_MAX_DATA];
};

struct vfio_user_message {
	struct vfio_user_header header;
	union {
		struct vfio_user_version version;
		struct vfio_user_dma_map map;
		struct vfio_user_dma_unmap unmap;
		struct vfio_user_info info;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
		struct vfio_user_set_irqs set_irqs;
		struct vfio_user_access access;
	};
};

#endif /* NICSIM_PCI_VFIO_PROTOCOL_H */
