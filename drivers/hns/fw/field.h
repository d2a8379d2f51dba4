/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device's layouts are arrays of little-endian 32-bit words, in which bit N
 * is bit N % 32 of word N / 32. A field has up to 64 bits and may cross words.
 * The device model includes this too.
 */
#ifndef HNS_FW_FIELD_H
#define HNS_FW_FIELD_H

#include <linux/bits.h>
#include <linux/types.h>
#include <asm/byteorder.h>

#define HNS_BITS(high, low) ((low) << 8 | ((high) - (low) + 1))
#define HNS_BIT(bit)	    HNS_BITS(bit, bit)

/* Page sizes are given as shifts above this, and page addresses without it. */
#define HNS_PAGE_SHIFT 12

static inline unsigned int hns_field_start(unsigned int field)
{
	return field >> 8;
}

static inline unsigned int hns_field_width(unsigned int field)
{
	return field & 0xff;
}

/* The bits of a field that lie in the word in which @done of them have passed. */
static inline u32 hns_field_piece(unsigned int field, unsigned int done)
{
	unsigned int left = hns_field_width(field) - done;
	u32 mask = left < 32 ? BIT(left) - 1 : ~0U;

	return mask << (hns_field_start(field) + done) % 32;
}

static inline u64 hns_get(const __le32 *words, unsigned int field)
{
	unsigned int done = 0;
	u64 value = 0;

	while (done < hns_field_width(field)) {
		unsigned int bit = hns_field_start(field) + done;
		u32 piece = le32_to_cpu(words[bit / 32]) &
			    hns_field_piece(field, done);

		value |= (u64)(piece >> bit % 32) << done;
		done += 32 - bit % 32;
	}
	return value;
}

/* Bits of @value that do not fit are dropped. */
static inline void hns_set(__le32 *words, unsigned int field, u64 value)
{
	unsigned int done = 0;

	while (done < hns_field_width(field)) {
		unsigned int bit = hns_field_start(field) + done;
		u32 mask = hns_field_piece(field, done);
		u32 piece = (u32)(value >> done) << bit % 32;

		words[bit / 32] &= cpu_to_le32(~mask);
		words[bit / 32] |= cpu_to_le32(piece & mask);
		done += 32 - bit % 32;
	}
}

/* For a MAC, whose first byte goes into the lowest bits. */
static inline void hns_set_bytes(__le32 *words, unsigned int field,
				 const u8 *bytes)
{
	unsigned int byte = hns_field_width(field) / 8;
	u64 value = 0;

	while (byte--)
		value = value << 8 | bytes[byte];
	hns_set(words, field, value);
}

#endif /* HNS_FW_FIELD_H */
