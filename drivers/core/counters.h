/* SPDX-License-Identifier: GPL-2.0 */
/* What every driver's get_hw_stats has in common. */
#ifndef VERBENA_CORE_COUNTERS_H
#define VERBENA_CORE_COUNTERS_H

#include <rdma/ib_verbs.h>

/*
 * The result of get_hw_stats for a port. Only registration passes an index
 * beyond the last counter. ib_core warns if that read is short, and in Linux
 * 6.12 leaks @stats if it fails. Its values soon expire, so it always succeeds.
 */
static inline int verbena_port_stats_result(const struct rdma_hw_stats *stats,
					    int index, int result)
{
	return index == stats->num_counters ? index : result;
}

#endif
