/* SPDX-License-Identifier: GPL-2.0 */
/* Hardware counters from sysfs. They count for every user of the device. */
#ifndef SELFTESTS_COUNTERS_H
#define SELFTESTS_COUNTERS_H

#include <stdint.h>

/* Let ib_core's cached values lapse, so that the next reads are current. */
void counters_refresh(void);

uint64_t device_counter(const char *name);
uint64_t port_counter(const char *name);

#endif
