/* SPDX-License-Identifier: GPL-2.0 */
/* The model behind the device, when the tests run in the lab. */
#ifndef SELFTESTS_LAB_H
#define SELFTESTS_LAB_H

#include "harness.h"

bool in_lab(void);

/* True in the debug guests, where each DMA mapping takes milliseconds. */
bool iommu_is_emulated(void);

/* Skips the case on a real NIC. */
void require_model(void);

/* Change a model setting. The caller undoes it. */
__printf(1, 2) void lab_set(const char *format, ...);

/* The same, but returns the model's refusal, or NULL. */
const char *lab_try_set(const char *setting);

/* Skips the case on a real NIC. */
void lab_forget_faults_at_end(void);

/* Whether the faults that wait for a command have met it. If not, they go. */
bool lab_fault_has_struck(void);

/* Apply @setting to the model, and @restore once the case is over. */
void lab_set_until_end(const char *setting, const char *restore);

/* Have the model raise the event @name about the object or port @number. */
void raise_event(const char *name, uint32_t number);

/* Write a mark into the trace. Outside the lab, this does nothing. */
__printf(1, 2) void lab_mark(const char *format, ...);

/*
 * Say which commands the device must have got since the last of these two calls.
 * The host checks it against the trace; mlx5_trace.py and hns_marks.py in
 * selftests/suite/ have the syntax. A real NIC has no trace.
 */
#define trace_ignore() lab_mark("ignore")
#define trace_expect(format, ...) \
	lab_mark("expect %s:%d " format, __FILE__, __LINE__, ##__VA_ARGS__)

#endif
