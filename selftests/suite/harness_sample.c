// SPDX-License-Identifier: GPL-2.0
/* A case for each way of ending, with which test_harness.py tests the harness. */
#include <signal.h>
#include <stdio.h>

#include "lib/buffer.h"

static void announce(const char *text)
{
	printf("# undo %s\n", text);
}

static void fail_to_undo(const char *text)
{
	assert_true(!text);
}

static void passes(void)
{
	assert_eq(1, 1);
}

static void skips(void)
{
	test_skip("on purpose");
}

static void crashes(void)
{
	test_defer(announce, "first");
	test_defer(announce, "second");
	raise(SIGSEGV);
}

static void hangs(void)
{
	test_step("number %d", 7);
	for (;;)
		test_wait_for("nothing");
}

static void cannot_undo(void)
{
	test_defer(fail_to_undo, "");
}

static void fails(long which)
{
	uint8_t bytes[16];

	pattern_fill(bytes, sizeof(bytes), 0);
	errno = EINVAL;
	assert_true(which != 0);
	assert_eq(which == 1, 0);
	assert_ne(which, 2);
	assert_ge(which == 3 ? -1 : 0, 0);
	assert_ok(which == 4 ? -1 : 0);
	assert_errno(which == 5 ? 0 : EINVAL, EINVAL);
	assert_created(which == 6 ? NULL : bytes);
	assert_refused(which == 7 ? bytes : NULL, EINVAL);
	assert_pattern(bytes, sizeof(bytes), which == 8);
	assert_filled(bytes, which == 9, POISON);
}

const struct test tests[] = {
	TEST(crashes),
	TEST(hangs),
	TEST(cannot_undo),
	TEST_WITH(fails, "true", 0),
	TEST_WITH(fails, "eq", 1),
	TEST_WITH(fails, "ne", 2),
	TEST_WITH(fails, "ge", 3),
	TEST_WITH(fails, "ok", 4),
	TEST_WITH(fails, "errno", 5),
	TEST_WITH(fails, "created", 6),
	TEST_WITH(fails, "refused", 7),
	TEST_WITH(fails, "pattern", 8),
	TEST_WITH(fails, "filled", 9),
	TEST(skips),
	TEST(passes),
	{},
};

int main(int argc, char **argv)
{
	return run_tests(tests, argv + (argc > 0));
}
