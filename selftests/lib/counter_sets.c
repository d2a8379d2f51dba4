// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "counter_sets.h"
#include "host.h"

#define RDMA(verb) "rdma statistic qp " verb " link %s/1"

void require_counter_sets(void)
{
	static bool checked;

	require_disruption();
	if (!checked && *run_program(RDMA("show"), device_name()))
		test_skip("the port has counter sets already");
	checked = true;
}

bool set_try_bind(const struct ibv_qp *qp, int set)
{
	if (set)
		return try_program(RDMA("bind") " lqpn %u cntn %d",
				   device_name(), qp->qp_num, set);
	return try_program(RDMA("bind") " lqpn %u", device_name(), qp->qp_num);
}

int set_bind(const struct ibv_qp *qp)
{
	int set;

	assert_true(set_try_bind(qp, 0));
	set = set_of(qp);
	assert_ne(set, 0);
	return set;
}

bool set_try_unbind(const struct ibv_qp *qp, int set)
{
	return try_program(RDMA("unbind") " cntn %d lqpn %u", device_name(),
			   set, qp->qp_num);
}

/* The tool's own filter by QP misses the sets that have several. */
int set_of(const struct ibv_qp *qp)
{
	const char *entry = run_program(RDMA("show"), device_name());

	while (strstr(entry, "LQPN: <")) {
		int set = number_after(entry, "cntn");
		char *rest = strchr(entry, '<');

		while (*rest == '<' || *rest == ',')
			if (strtoul(rest + 1, &rest, 10) == qp->qp_num)
				return set;
		entry = rest;
	}
	return 0;
}

long set_counter(int set, const char *name)
{
	return number_after(
		run_program(RDMA("show") " cntn %d", device_name(), set), name);
}

static void stop_binding(const char *device)
{
	run_program(RDMA("set") " auto off", device);
}

void sets_bind_automatically(const char *criteria)
{
	test_defer(stop_binding, device_name());
	run_program(RDMA("set") " auto %s on", device_name(), criteria);
}
