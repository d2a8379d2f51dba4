/* SPDX-License-Identifier: GPL-2.0 */
/* Big-endian numbers at any alignment. */
#ifndef NICSIM_CORE_BYTES_H
#define NICSIM_CORE_BYTES_H

#include "core/util.h"

static inline u64 get_be(const u8 *bytes, unsigned int size)
{
	u64 value = 0;

	for (unsigned int i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

static inline void put_be(u8 *bytes, unsigned int size, u64 value)
{
	for (; size; value >>= 8)
		bytes[--size] = value;
}

#define get_be16(bytes)	       ((u16)get_be(bytes, 2))
#define get_be32(bytes)	       ((u32)get_be(bytes, 4))
#define get_be64(bytes)	       get_be(bytes, 8)
#define put_be16(bytes, value) put_be(bytes, 2, value)
#define put_be32(bytes, value) put_be(bytes, 4, value)
#define put_be64(bytes, value) put_be(bytes, 8, value)

#endif /* NICSIM_CORE_BYTES_H */
