// SPDX-License-Identifier: GPL-2.0
/* The comparisons behind the assert_*() macros. */
#include <inttypes.h>
#include <string.h>

#include "harness.h"

static const char *outcome(int error)
{
	return error ? strerror(error) : "success";
}

static __noreturn void fail_comparison(const struct assertion *at, int64_t left,
				       int64_t right)
{
	fail_at(at,
		"left is %" PRId64 " (%#" PRIx64 "), right is %" PRId64
		" (%#" PRIx64 ")",
		left, left, right, right);
}

void check_true(const struct assertion *at, bool holds)
{
	if (!holds)
		fail_at(at, "is false");
}

void check_eq(const struct assertion *at, int64_t left, int64_t right)
{
	if (left != right)
		fail_comparison(at, left, right);
}

void check_ne(const struct assertion *at, int64_t left, int64_t right)
{
	if (left == right)
		fail_comparison(at, left, right);
}

void check_ge(const struct assertion *at, int64_t left, int64_t right)
{
	if (left < right)
		fail_comparison(at, left, right);
}

void check_errno(const struct assertion *at, long result, int expected)
{
	int error = result == -1 ? errno : result;

	if (error != expected || (result && !error))
		fail_at(at, "returned %ld (%s), expected %s", result,
			outcome(error), outcome(expected));
}

void check_refused(const struct assertion *at, const void *object, int expected)
{
	check_errno(at, object ? 0 : -1, expected);
}

void *check_created(const struct assertion *at, void *object)
{
	if (!object)
		fail_at(at, "%s", strerror(errno));
	return object;
}
