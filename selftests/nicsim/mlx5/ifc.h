/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Access to the layouts of the kernel's mlx5_ifc.h. Its structures have one
 * byte for each bit of the real thing, most significant first.
 */
#ifndef NICSIM_MLX5_IFC_H
#define NICSIM_MLX5_IFC_H

#include "core/bytes.h"

/* A flexible array may not stand in a union, but an empty one may. */
#define DECLARE_FLEX_ARRAY(type, name) \
	struct {                       \
		type name[0];          \
	}
#include <mlx5_ifc.h>

#define IFC_TYPE(layout)	      struct mlx5_ifc_##layout##_bits
#define IFC_SIZE(layout)	      (sizeof(IFC_TYPE(layout)) / 8)
#define IFC_BIT(layout, member)	      offsetof(IFC_TYPE(layout), member)
#define IFC_WIDTH(layout, member)     sizeof((*(IFC_TYPE(layout) *)0).member)
#define IFC_AT(layout, bytes, member) ((bytes) + IFC_BIT(layout, member) / 8)

#define IFC_GET(layout, bytes, member) \
	bits_get(bytes, IFC_BIT(layout, member), IFC_WIDTH(layout, member))
#define IFC_SET(layout, bytes, member, value)                               \
	bits_set(bytes, IFC_BIT(layout, member), IFC_WIDTH(layout, member), \
		 value)

/* For tables: the initializer of a struct ifc_field. */
#define IFC_FIELD(layout, member) \
	{ IFC_BIT(layout, member), IFC_WIDTH(layout, member) }

struct ifc_field {
	u32 bit;
	u32 width;
};

static inline u64 bits_get(const u8 *bytes, size_t bit, size_t width)
{
	u64 value = 0;

	for (; width; width--, bit++)
		value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

static inline void bits_set(u8 *bytes, size_t bit, size_t width, u64 value)
{
	for (size_t at = bit + width; at-- > bit; value >>= 1) {
		u8 mask = 0x80 >> at % 8;

		bytes[at / 8] = (bytes[at / 8] & ~mask) |
				(value & 1 ? mask : 0);
	}
}

#endif /* NICSIM_MLX5_IFC_H */
