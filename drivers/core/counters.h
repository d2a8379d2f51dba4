/* SPDX-License-Identifier: GPL-2.0 */
/* What every driver's get_hw_stats has in common. */
#ifndef VERBENA_CORE_COUNTERS_H
#define VERBENA_CORE_COUNTERS_H

#include <rdma/ib_verbs.h>

/*
 * The result of get_hw_stats for a port. Only registration passes an index
 * beyond the last counter. Linux 6.12 leaks @stats if that read fails, and
 * its values expire within a lifespan, so the port comes up without them.
 */
static inline int verbena_port_stats_result(const struct rdma_hw_stats *stats,
					    int index, int result)
{
	return result < 0 && index == stats->num_counters ? index : result;
}

#endif
