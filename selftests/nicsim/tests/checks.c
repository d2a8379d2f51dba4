// SPDX-License-Identifier: GPL-2.0
/* What unit tests and fuzzers assert with, and their seeded numbers. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness.h"

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	abort();
}

void test_equal(const char *file, int line, const char *text, u64 actual,
		u64 expected)
{
	if (actual != expected)
		test_fail(file, line, "%s is %#llx, not %#llx", text, actual,
			  expected);
}

void test_contains(const char *file, int line, const char *text,
		   const char *part)
{
	if (!strstr(text, part))
		test_fail(file, line, "'%s' is not in '%s'", part, text);
}

u32 random_below(u64 limit)
{
	static unsigned short state[3] = { 1, 2, 3 };

	return (u32)jrand48(state) * limit >> 32;
}

void random_fill(void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((u8 *)data)[i] = random_below(256);
}
