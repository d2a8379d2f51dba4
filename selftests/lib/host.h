/* SPDX-License-Identifier: GPL-2.0 */
/* The device under test as the host shows it: sysfs, procfs and the lab. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include "harness.h"

/* Choose RDMA_DEV, or else the first device. False if there is none. */
bool host_select_device(void);

const char *device_name(void);
const char *driver_module(void);
bool driver_is_verbena(void);
bool in_lab(void);

/* Each of these skips the case unless its condition holds. */
void require_verbena(const char *intree_behaviour);
void require_model(void);
void require_disruption(void);

/* Paths are printf formats. The text is valid until the next read. */
__printf(1, 2) bool file_exists(const char *path, ...);
__printf(1, 2) const char *read_text(const char *path, ...);
__printf(1, 2) uint64_t read_number(const char *path, ...);

/* Returns 0 or an errno. */
__printf(2, 3) int write_text(const char *text, const char *path, ...);

/* Write @text to a kernel tunable, and put the old value back afterwards. */
void tune_kernel(const char *path, const char *text);

/* The pages that this process has pinned for DMA. */
long pinned_pages(void);

/* Run a program from PATH and assert that it succeeds. */
void run_program(const char *const *argv);

/* Change a model setting. The caller undoes it. */
__printf(1, 2) void lab_set(const char *format, ...);

/* Apply @setting to the model, and @restore once the case is over. */
void lab_set_until_end(const char *setting, const char *restore);

/* Unbinding and binding return 0 or an errno. */
int device_unbind(void);
int device_bind(void);

void device_unbind_if_bound(void);
void device_wait_until_active(void);
void device_rebind(void);

/* Give later cases a freshly probed device, whatever this one does to it. */
void device_rebind_at_end(void);

#endif
