// SPDX-License-Identifier: GPL-2.0
/* Runs each case in its own process and reports the results as KTAP. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define DEFAULT_TIMEOUT_S 180
#define POLL_INTERVAL_US  200
#define TEXT_SIZE	  160

/* The exit statuses of kselftest. */
enum verdict {
	PASSED = 0,
	FAILED = 1,
	SKIPPED = 4,
	/* Ours: no other program should run either. */
	ABANDONED = 5,
};

/* What a case leaves for the harness, in memory that survives its crash. */
struct record {
	char step[TEXT_SIZE];
	char awaited[TEXT_SIZE];
	char skip_reason[TEXT_SIZE];
	unsigned int undo_count;
	struct {
		void (*call)(const char *argument);
		char argument[TEXT_SIZE];
	} undo[16];
};

/* The private one serves programs that assert without calling run_tests(). */
static struct record private_record;
static struct record *record = &private_record;

static sigset_t watched_signals;
static const char *bail_out_reason;

void fail_at(const struct assertion *at, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: %s: ", at->file, at->line, at->text);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	exit(FAILED);
}

void test_skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(record->skip_reason, TEXT_SIZE, format, args);
	va_end(args);
	exit(SKIPPED);
}

void test_step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(record->step, TEXT_SIZE, format, args);
	va_end(args);
	*record->awaited = '\0';
}

void test_wait_for(const char *condition)
{
	snprintf(record->awaited, TEXT_SIZE, "%s", condition);
	usleep(POLL_INTERVAL_US);
}

void test_defer(void (*undo)(const char *argument), const char *argument)
{
	unsigned int slot = record->undo_count;

	assert_true(slot < ARRAY_SIZE(record->undo));
	assert_true(strlen(argument) < TEXT_SIZE);
	record->undo[slot].call = undo;
	strcpy(record->undo[slot].argument, argument);
	record->undo_count++;
}

static pid_t fork_dependent(void)
{
	pid_t pid;

	/* The child would print what is buffered a second time. */
	fflush(stdout);
	pid = fork();
	assert_ge(pid, 0);
	if (!pid) {
		assert_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
		assert_ok(sigprocmask(SIG_UNBLOCK, &watched_signals, NULL));
	}
	return pid;
}

/* Copying these in a fork inverts a lock order in Linux 6.12's ib_uverbs. */
static void keep_device_mappings_private(void)
{
	FILE *maps = assert_created(fopen("/proc/self/maps", "re"));
	char line[512];
	void *start, *end;

	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%p-%p", &start, &end) == 2 &&
		    strstr(line, " /dev/infiniband/"))
			assert_ok(madvise(start, end - start, MADV_DONTFORK));
	}
	fclose(maps);
}

pid_t test_fork(void)
{
	keep_device_mappings_private();
	return fork_dependent();
}

void test_join(pid_t pid)
{
	int status;

	assert_eq(waitpid(pid, &status, 0), pid);
	assert_eq(status, 0);
}

static unsigned int timeout_seconds(void)
{
	const char *text = getenv("TEST_TIMEOUT");

	return text && atoi(text) > 0 ? atoi(text) : DEFAULT_TIMEOUT_S;
}

/* Returns 0 once @pid has ended, or the signal that cut the wait short. */
static int await_exit(pid_t pid, int *status)
{
	int signal = SIGCHLD;

	alarm(timeout_seconds());
	while (signal == SIGCHLD && waitpid(pid, status, WNOHANG) != pid)
		assert_ok(sigwait(&watched_signals, &signal));
	alarm(0);
	return signal == SIGCHLD ? 0 : signal;
}

static enum verdict supervise(pid_t pid)
{
	int status, signal;

	signal = await_exit(pid, &status);
	if (signal == SIGALRM)
		printf("# timed out after %u s%s%s\n", timeout_seconds(),
		       *record->awaited ? "; last waited for " : "",
		       record->awaited);
	else if (signal)
		bail_out_reason = "Interrupted.";

	if (signal) {
		kill(pid, SIGKILL);
		if (await_exit(pid, &status))
			bail_out_reason = "A case is stuck in the kernel.";
		return FAILED;
	}
	if (WIFSIGNALED(status)) {
		printf("# killed: %s\n", strsignal(WTERMSIG(status)));
		return FAILED;
	}
	if (WEXITSTATUS(status) == SKIPPED && *record->skip_reason)
		return SKIPPED;
	return WEXITSTATUS(status) ? FAILED : PASSED;
}

static enum verdict run_body(const struct test *test)
{
	pid_t pid = fork_dependent();

	if (pid)
		return supervise(pid);

	if (test->run)
		test->run();
	else
		test->run_with(test->argument);
	exit(PASSED);
}

static enum verdict run_last_undo(void)
{
	unsigned int slot = --record->undo_count;
	pid_t pid = fork_dependent();

	if (pid)
		return supervise(pid);

	*record->awaited = '\0';
	record->undo[slot].call(record->undo[slot].argument);
	exit(PASSED);
}

static enum verdict run_case(const struct test *test, unsigned int number)
{
	enum verdict verdict;

	memset(record, 0, sizeof(*record));
	verdict = run_body(test);
	if (verdict == FAILED && *record->step)
		printf("# at step: %s\n", record->step);

	while (record->undo_count) {
		if (run_last_undo() != PASSED) {
			puts("# could not restore the host");
			verdict = FAILED;
		}
	}

	printf("%s %u %s", verdict == FAILED ? "not ok" : "ok", number,
	       test->name);
	if (verdict == SKIPPED)
		printf(" # SKIP %s", record->skip_reason);
	putchar('\n');
	return verdict;
}

/* A name selects the case of that name, or all of its variants. */
static bool matches(const struct test *test, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(test->name, name, length) &&
	       (!test->name[length] || test->name[length] == '.');
}

static bool is_selected(const struct test *test, char *const *names)
{
	for (char *const *name = names; *name; name++)
		if (matches(test, *name))
			return true;
	return !*names;
}

static unsigned int count_selected(const struct test *cases, char *const *names)
{
	unsigned int count = 0;

	for (const struct test *test = cases; test->name; test++)
		count += is_selected(test, names);
	return count;
}

static bool names_are_known(const struct test *cases, char *const *names)
{
	for (; *names; names++) {
		if (count_selected(cases, (char *[]){ *names, NULL }))
			continue;

		printf("Bail out! No case is called %s. There are:\n", *names);
		for (const struct test *test = cases; test->name; test++)
			printf("#   %s\n", test->name);
		return false;
	}
	return true;
}

static void prepare_supervision(void)
{
	record = mmap(NULL, sizeof(*record), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(record != MAP_FAILED);

	sigemptyset(&watched_signals);
	sigaddset(&watched_signals, SIGALRM);
	sigaddset(&watched_signals, SIGCHLD);
	sigaddset(&watched_signals, SIGINT);
	sigaddset(&watched_signals, SIGTERM);
	assert_ok(sigprocmask(SIG_BLOCK, &watched_signals, NULL));
}

int run_tests(const struct test *cases, char *const *names)
{
	unsigned int totals[SKIPPED + 1] = {};
	unsigned int number = 0;

	if (!names_are_known(cases, names))
		return FAILED;

	prepare_supervision();
	printf("1..%u\n", count_selected(cases, names));
	for (const struct test *test = cases; test->name; test++) {
		if (is_selected(test, names))
			totals[run_case(test, ++number)]++;
		if (bail_out_reason) {
			printf("Bail out! %s\n", bail_out_reason);
			return ABANDONED;
		}
	}

	printf("# Totals: pass:%u fail:%u skip:%u\n", totals[PASSED],
	       totals[FAILED], totals[SKIPPED]);
	if (totals[FAILED])
		return FAILED;
	return totals[PASSED] ? PASSED : SKIPPED;
}
