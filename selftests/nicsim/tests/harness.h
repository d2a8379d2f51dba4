/* SPDX-License-Identifier: GPL-2.0 */
/* Unit tests that need no guest. Each runs in a process of its own. */
#ifndef NICSIM_TESTS_HARNESS_H
#define NICSIM_TESTS_HARNESS_H

#include "core/util.h"

void test_register(const char *file, const char *name, void (*run)(void));

#define TEST(name)                                                     \
	static void name(void);                                        \
	static void __attribute__((constructor)) register_##name(void) \
	{                                                              \
		test_register(__FILE__, #name, name);                  \
	}                                                              \
	static void name(void)

__attribute__((noreturn)) __printf(3,
				   4) void test_fail(const char *file, int line,
						     const char *format, ...);
void test_equal(const char *file, int line, const char *text, u64 actual,
		u64 expected);
void test_contains(const char *file, int line, const char *text,
		   const char *part);

#define check(condition)         \
	((condition) ? (void)0 : \
		       test_fail(__FILE__, __LINE__, "%s", #condition))
#define check_eq(actual, expected) \
	test_equal(__FILE__, __LINE__, #actual, actual, expected)
#define check_contains(text, part) test_contains(__FILE__, __LINE__, text, part)

/* The same numbers in every run, so that a failure can be repeated. */
u32 random_below(u64 limit);
void random_fill(void *data, size_t size);

#endif /* NICSIM_TESTS_HARNESS_H */
