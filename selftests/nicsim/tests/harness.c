// SPDX-License-Identifier: GPL-2.0
/* Runs the tests whose names contain the argument, or all, and prints TAP. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harness.h"

#define MAX_TESTS	 256
#define SECONDS_PER_TEST 120

static struct test {
	char name[128];
	void (*run)(void);
} tests[MAX_TESTS];
static unsigned int test_count;

void test_register(const char *file, const char *name, void (*run)(void))
{
	const char *subject = basename(file);
	struct test *test = &tests[test_count];

	assert(test_count < MAX_TESTS);
	snprintf(test->name, sizeof(test->name), "%.*s.%s",
		 (int)strcspn(subject, "."), subject, name);
	test->run = run;
	test_count++;
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	_exit(1);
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

static bool passes(const struct test *test)
{
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		alarm(SECONDS_PER_TEST);
		test->run();
		/* Runs the fixtures' last checks, then the leak checker. */
		exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) != child)
		return false;
	if (WIFSIGNALED(status))
		printf("# %s\n", strsignal(WTERMSIG(status)));
	return !status;
}

int main(int argc, char **argv)
{
	unsigned int count = 0, failures = 0;

	puts("TAP version 13");
	for (unsigned int i = 0; i < test_count; i++) {
		bool passed;

		if (argc > 1 && !strstr(tests[i].name, argv[1]))
			continue;
		passed = passes(&tests[i]);
		printf("%s %u %s\n", passed ? "ok" : "not ok", ++count,
		       tests[i].name);
		failures += !passed;
	}
	printf("1..%u\n", count);
	return failures || !count;
}
