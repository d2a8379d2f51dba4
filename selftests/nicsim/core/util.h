/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers, named as in the kernel where it has them. */
#ifndef NICSIM_CORE_UTIL_H
#define NICSIM_CORE_UTIL_H

#include <endian.h>
#include <linux/bits.h>
#include <linux/types.h>

#define __printf(string, first) \
	__attribute__((__format__(printf, string, first)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

#define KIB 1024U
#define MIB (1024U * KIB)
#define GIB (1024U * MIB)

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 div_round_up(u64 value, u64 divisor)
{
	return value / divisor + !!(value % divisor);
}

static inline bool is_power_of_2(u64 value)
{
	return value && !(value & (value - 1));
}

static inline u64 field_get(u64 mask, u64 word)
{
	return (word & mask) >> __builtin_ctzll(mask);
}

static inline u64 field_prep(u64 mask, u64 value)
{
	return (value << __builtin_ctzll(mask)) & mask;
}

/* Whether [offset, offset + length) lies in [0, size), without overflow. */
static inline bool range_fits(u64 offset, u64 length, u64 size)
{
	return offset <= size && length <= size - offset;
}

static inline bool is_zero(const void *data, size_t size)
{
	const u8 *bytes = data;

	while (size && !bytes[size - 1])
		size--;
	return !size;
}

/* Zeroed memory. Callers bound the size, so a failure ends the program. */
void *zalloc(size_t size);

/* One line of explanation for whoever made a request. */
struct message {
	char text[2048];
};

/* Appends what fits. Returns -1, for a caller that is about to fail. */
__printf(2, 3) int message_add(struct message *message, const char *format,
			       ...);

/* Parses a decimal number that fills the whole of @text. */
bool parse_number(const char *text, u64 max, u64 *number);

#endif /* NICSIM_CORE_UTIL_H */
