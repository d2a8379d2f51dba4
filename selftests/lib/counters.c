// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "counters.h"
#include "host.h"

#define DEVICE_COUNTERS "/sys/class/infiniband/%s/hw_counters/%s"
#define PORT_COUNTERS	"/sys/class/infiniband/%s/ports/1/hw_counters/%s"

/* The cache ages in jiffies, and this clock steps with them. */
static uint64_t tick_time_ms(void)
{
	struct timespec now;

	assert_ok(clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void counters_refresh(void)
{
	uint64_t lapse = tick_time_ms() + 1 + port_counter("lifespan");

	while (tick_time_ms() <= lapse)
		test_wait_for("cached counters to lapse");
}

uint64_t device_counter(const char *name)
{
	return read_number(DEVICE_COUNTERS, device_name(), name);
}

uint64_t port_counter(const char *name)
{
	return read_number(PORT_COUNTERS, device_name(), name);
}
