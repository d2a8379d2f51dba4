// SPDX-License-Identifier: GPL-2.0
#include <sys/times.h>
#include <unistd.h>

#include "counters.h"
#include "host.h"

#define DEVICE_COUNTERS "/sys/class/infiniband/%s/hw_counters/%s"
#define PORT_COUNTERS	"/sys/class/infiniband/%s/ports/1/hw_counters/%s"

/* The cache ages in jiffies. times() counts them, and other clocks may lag. */
void counters_refresh(void)
{
	long lifespan = port_counter("lifespan") * sysconf(_SC_CLK_TCK) / 1000;
	clock_t start = times(NULL);

	/* One more tick, since both numbers are rounded down. */
	while (times(NULL) - start <= lifespan + 1)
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
