// SPDX-License-Identifier: GPL-2.0
/* Runs the tests whose names contain the argument, or all, and prints TAP. */
#include <assert.h>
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
