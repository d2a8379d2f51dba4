// SPDX-License-Identifier: GPL-2.0
/*
 * A warm loop of creating and destroying, beside more and more live objects.
 * At some levels, the object is the only one in a page of the device's table.
 */
#include <stdio.h>

#include "bench.h"

/* A 4 KiB page has 64 contexts. */
#define LEVELS 72

static void at_each_level(const struct nic *nic, const struct kind *kind)
{
	void *live[LEVELS];
	char name[32];

	snprintf(name, sizeof(name), "%s churn", kind->name);
	for (int level = 0; level < LEVELS; level++) {
		kind->destroy(kind->create(nic));
		measure(name, kind->destroy(kind->create(nic)));
		live[level] = kind->create(nic);
	}

	snprintf(name, sizeof(name), "%s churn: emptying", kind->name);
	tally_begin(name);
	for (int level = 0; level < LEVELS; level++)
		kind->destroy(live[level]);
	tally_end(name, LEVELS);
}

void bench_churn(void)
{
	struct nic nic;

	nic_open(&nic);
	at_each_level(&nic, &cq_kind);
	at_each_level(&nic, &mr_kind);
	if (nic.limits.max_srq)
		at_each_level(&nic, &srq_kind);
	nic_close(&nic);
}
