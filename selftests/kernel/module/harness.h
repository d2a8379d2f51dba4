/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A case is a kernel thread. A failed assertion ends it, and whatever it has
 * created is released however it ends.
 */
#ifndef KVERBS_HARNESS_H
#define KVERBS_HARNESS_H

#include <rdma/ib_verbs.h>

#include "cases.h"

#define DECLARE_CASE(name, ...) void name(void);
KERNEL_CASES(DECLARE_CASE)
/* The benchmark's, which is no test. */
void time_data_path(void);

/* These two are the module's parameters. */
#define REPORT_SIZE 256
extern int case_state;
extern char case_report[REPORT_SIZE];

int case_start(void (*body)(void));

/* Ends the case at its next wait, if it is still running. */
void case_abandon(void);

/* Returns once the case has released everything. */
void case_join(void);

/* Things are released in this order, and last to first within each. */
enum stage {
	STAGE_QPS,
	STAGE_OBJECTS,
	STAGE_MEMORY,
	STAGES
};

/* @undo returns 0 or an errno, and must not assert. */
void defer(enum stage stage, int (*undo)(void *object), void *object);
void release_now(void *object);

/* Zeroed memory that lasts as long as the case. */
void *case_alloc(size_t size);

/* Say what the case is doing, for the report if it fails. */
__printf(1, 2) void step(const char *format, ...);

void skip_unless(bool holds, const char *reason);

#define HERE KBUILD_BASENAME ".c:" __stringify(__LINE__)

void check_eq(const char *at, const char *text, s64 left, s64 right);
void *check_created(const char *at, void *object);
void pause_for(const char *at, const char *condition);

#define assert_eq(a, b)	     check_eq(HERE, #a " == " #b, a, b)
#define assert_true(holds)   check_eq(HERE, #holds, !!(holds), true)
#define assert_ok(call)	     check_eq(HERE, #call, call, 0)
#define assert_created(call) check_created(HERE, call)

/* The program's watchdog is the only deadline. */
#define wait_until(condition)                        \
	do {                                         \
		while (!(condition))                 \
			pause_for(HERE, #condition); \
	} while (0)

/* The device under test and its port, from main.c. */
extern struct ib_device *nic;
extern unsigned int gid_index;

/* Has the program take the device away; returns within ib_core's removal. */
void await_removal(void);

#endif
