// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "random.h"

static __thread unsigned short state[3];

unsigned long test_setting(const char *name, unsigned long fallback)
{
	const char *text = getenv(name);
	unsigned long value;
	char *end;

	if (!text)
		return fallback;

	value = strtoul(text, &end, 0);
	if (end == text || *end)
		fail_at(ASSERTION(name), "'%s' is not a number", text);
	return value;
}

void random_start(uint64_t stream)
{
	/* Odd and large, so that neighbouring numbers start far apart. */
	const uint64_t spread = 0x9e3779b97f4a7c15;
	uint64_t start =
		(test_setting("TEST_SEED", 1) * spread + stream) * spread >> 16;

	for (size_t i = 0; i < ARRAY_SIZE(state); i++)
		state[i] = start >> 16 * i;
}

uint64_t random_bits(void)
{
	uint64_t high = (uint32_t)jrand48(state);

	return high << 32 | (uint32_t)jrand48(state);
}

/* The generator's low bits have short periods. */
uint64_t random_below(uint64_t limit)
{
	return (random_bits() >> 16) % limit;
}

bool random_one_in(unsigned int cases)
{
	return !random_below(cases);
}

uint64_t random_awkward(uint64_t usual)
{
	static const unsigned int tops[] = { 7, 8, 15, 16, 24, 31, 32, 63 };
	uint64_t nudge = random_below(3) - 1;

	switch (random_below(7)) {
	case 0:
		return nudge;
	case 1:
		return random_below(32);
	case 2:
		return (1ULL << random_below(32)) + nudge;
	case 3:
		return (1ULL << random_element(tops)) + nudge;
	case 4:
		return usual + (nudge << random_below(13));
	case 5:
		return usual ^ 1ULL << random_below(64);
	default:
		return random_bits();
	}
}

void random_spoil(void *data, size_t size)
{
	static const size_t widths[] = { 1, 2, 4, 4, 4, 8 };
	size_t width = random_element(widths);
	uint64_t value = 0;

	if (size < width)
		return;

	/* The low bytes come first on every machine that Verbena supports. */
	data += random_below(size / width) * width;
	memcpy(&value, data, width);
	value = random_awkward(value);
	memcpy(data, &value, width);
}
