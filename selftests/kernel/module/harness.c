// SPDX-License-Identifier: GPL-2.0
/* Runs a case in a thread, and cleans up after it. */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "harness.h"

#define MAX_DEFERRED 256

int case_state;
char case_report[REPORT_SIZE];

static DECLARE_COMPLETION(ended);
static bool abandoned;

/* Only the case's thread touches these. */
static char current_step[64];
static unsigned int deferred_count;
static struct deferred {
	enum stage stage;
	int (*undo)(void *object);
	void *object;
} deferred[MAX_DEFERRED];

#define report(format, ...) \
	snprintf(case_report, REPORT_SIZE, format, __VA_ARGS__)

static int undo_once(struct deferred *entry)
{
	void *object = entry->object;

	entry->object = NULL;
	return object ? entry->undo(object) : 0;
}

static __noreturn void end_case(enum case_state verdict)
{
	int err;

	for (enum stage stage = 0; stage < STAGES; stage++) {
		for (int i = deferred_count - 1; i >= 0; i--) {
			if (deferred[i].stage != stage)
				continue;

			err = undo_once(&deferred[i]);
			if (err && verdict != CASE_FAILED) {
				report("%ps: error %d", deferred[i].undo, err);
				verdict = CASE_FAILED;
			}
		}
	}

	/* Whoever sees the verdict must see its report. */
	smp_store_release(&case_state, verdict);
	kthread_complete_and_exit(&ended, 0);
}

static void (*case_body)(void);

static int case_thread(void *unused)
{
	case_body();
	end_case(CASE_PASSED);
}

int case_start(void (*body)(void))
{
	case_body = body;
	return PTR_ERR_OR_ZERO(kthread_run(case_thread, NULL, "kverbs"));
}

void case_abandon(void)
{
	WRITE_ONCE(abandoned, true);
}

void case_join(void)
{
	wait_for_completion(&ended);
}

void defer(enum stage stage, int (*undo)(void *object), void *object)
{
	if (deferred_count == MAX_DEFERRED)
		undo(object);
	assert_true(deferred_count < MAX_DEFERRED);
	deferred[deferred_count++] = (struct deferred){ stage, undo, object };
}

void release_now(void *object)
{
	for (unsigned int i = 0; i < deferred_count; i++)
		if (deferred[i].object == object)
			assert_ok(undo_once(&deferred[i]));
}

static int free_memory(void *memory)
{
	kvfree(memory);
	return 0;
}

void *case_alloc(size_t size)
{
	void *memory = assert_created(kvzalloc(size, GFP_KERNEL));

	defer(STAGE_MEMORY, free_memory, memory);
	return memory;
}

void step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_step, sizeof(current_step), format, args);
	va_end(args);
}

void skip_unless(bool holds, const char *reason)
{
	if (holds)
		return;

	report("%s", reason);
	end_case(CASE_SKIPPED);
}

void check_eq(const char *at, const char *text, s64 left, s64 right)
{
	if (left == right)
		return;

	report("%s: %s: got %lld, not %lld [%s]", at, text, left, right,
	       current_step);
	end_case(CASE_FAILED);
}

void *check_created(const char *at, void *object)
{
	check_eq(at, "creating", object ? PTR_ERR_OR_ZERO(object) : -ENOMEM, 0);
	return object;
}

void pause_for(const char *at, const char *condition)
{
	report("%s: %s [%s]", at, condition, current_step);
	if (READ_ONCE(abandoned))
		end_case(CASE_FAILED);
	usleep_range(200, 1000);
}
