/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The KTAP harness. Every case runs in a process of its own under a watchdog,
 * so a failed assertion ends only that case, and a case need not release what
 * the kernel releases at exit.
 */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

#define __noreturn		__attribute__((noreturn))
#define __printf(format_, rest) __attribute__((format(printf, format_, rest)))

struct test {
	const char *name;
	void (*run)(void);
	void (*run_with)(long argument);
	long argument;
};

#define TEST(function) { .name = #function, .run = function }
#define TEST_WITH(function, variant, value) \
	{ .name = #function "." variant,    \
	  .run_with = function,             \
	  .argument = value }

/* Each program defines its cases here and ends them with an empty entry. */
extern const struct test tests[];

/*
 * Run the cases that @names selects, or all if it is empty, and return the
 * program's exit status. @names ends with NULL.
 */
int run_tests(const struct test *cases, char *const *names);

__noreturn __printf(1, 2) void test_skip(const char *format, ...);

/* Say what the case is doing, for the report if it fails or hangs. */
__printf(1, 2) void test_step(const char *format, ...);

/* Pause inside a polling loop. The watchdog is the only deadline. */
void test_wait_for(const char *condition);

/*
 * Call @undo with a copy of @argument once the case is over, however it ends.
 * The calls run last to first in a new process, and can fail the case.
 */
void test_defer(void (*undo)(const char *argument), const char *argument);

/* Fork a process that cannot outlive the case, nor use its CQs and QPs. */
pid_t test_fork(void);

/* Wait for a process from test_fork() and assert that it exited with 0. */
void test_join(pid_t pid);

struct assertion {
	const char *file;
	int line;
	const char *text;
};

#define ASSERTION(text) (&(const struct assertion){ __FILE__, __LINE__, text })

__noreturn __printf(2, 3) void fail_at(const struct assertion *at,
				       const char *format, ...);
void check_true(const struct assertion *at, bool holds);
void check_eq(const struct assertion *at, int64_t left, int64_t right);
void check_ne(const struct assertion *at, int64_t left, int64_t right);
void check_ge(const struct assertion *at, int64_t left, int64_t right);
void check_errno(const struct assertion *at, long result, int expected);
void check_refused(const struct assertion *at, const void *object,
		   int expected);
void *check_created(const struct assertion *at, void *object);

/* As with assert(), the process ends if one of these does not hold. */
#define assert_true(holds) check_true(ASSERTION(#holds), holds)
#define assert_eq(a, b)	   check_eq(ASSERTION(#a " == " #b), a, b)
#define assert_ne(a, b)	   check_ne(ASSERTION(#a " != " #b), a, b)
#define assert_ge(a, b)	   check_ge(ASSERTION(#a " >= " #b), a, b)

/* For calls that return 0, and on failure an errno or -1 with errno set. */
#define assert_ok(call)		  check_errno(ASSERTION(#call), call, 0)
#define assert_errno(call, error) check_errno(ASSERTION(#call), call, error)

/* For calls that return an object, and on failure NULL with errno set. */
#define assert_created(call)	    check_created(ASSERTION(#call), call)
#define assert_refused(call, error) check_refused(ASSERTION(#call), call, error)

#endif
