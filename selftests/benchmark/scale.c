// SPDX-License-Identifier: GPL-2.0
/* What an object costs beside many live ones, and beside a tenth as many. */
#include <stdio.h>
#include <unistd.h>

#include "bench.h"

/*
 * On hns, the QPs of one CQ get a quarter of the numbers, and a context may have
 * all its CQs in one bank. Many contexts reach all banks, though not evenly, so
 * no more than 5/8 of a limit are used.
 */
#define CONTEXTS 16

#define YARDSTICK_CALLS 10

/* Adds up the numbers on the lines of a file that have a certain form. */
static int64_t sum_of(const char *path, const char *format)
{
	FILE *file = need(fopen(path, "r"), path);
	int64_t sum = 0;
	char line[256];
	long value;

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, format, &value) == 1)
			sum += value;
	}
	fclose(file);
	return sum;
}

/* Up to a constant: all memory that is neither free nor user space's. */
static int64_t kernel_bytes(void)
{
	const char *totals = "/proc/meminfo";
	int64_t kib = sum_of(totals, "MemFree: %ld") +
		      sum_of(totals, "AnonPages: %ld") +
		      sum_of(totals, "Cached: %ld");
	/* Each CPU keeps some free pages that MemFree leaves out. */
	int64_t pages = sum_of("/proc/zoneinfo", " count: %ld");

	return -kib * (int64_t)KIB - pages * sysconf(_SC_PAGESIZE);
}

/* No live object slows this down, so it shows how fast the machine is now. */
static void yardstick(const struct nic *nic)
{
	struct ibv_gid_entry entry;

	for (int i = 0; i < YARDSTICK_CALLS; i++)
		check(ibv_query_gid_ex(nic->context, NIC_PORT,
				       options.gid_index, &entry, 0),
		      "query_gid");
}

static void sample_beside(const struct nic *nic, const struct kind *kind,
			  unsigned int live)
{
	char name[32], reference[48];

	snprintf(name, sizeof(name), "%s beside %u", kind->name, live);
	snprintf(reference, sizeof(reference), "yardstick, %s", name);
	for_each_sample(options.samples) {
		measure(name, kind->destroy(kind->create(nic)));
		measure(reference, yardstick(nic));
	}
}

static void scale(const struct nic nics[CONTEXTS], const struct kind *kind,
		  unsigned int limit)
{
	unsigned int room = limit / 8 * 5;
	unsigned int few = (options.live < room ? options.live : room) / 10;
	unsigned int many = 10 * few, count = 0;
	void **live = need(calloc(many, sizeof(*live)), "room for objects");
	int64_t before;
	char name[48];

	for (; count < few; count++)
		live[count] = kind->create(&nics[count % CONTEXTS]);
	sample_beside(nics, kind, few);

	before = kernel_bytes();
	for (; count < many; count++)
		live[count] = kind->create(&nics[count % CONTEXTS]);
	snprintf(name, sizeof(name), "kernel memory per %s", kind->name);
	record(name, "bytes", (kernel_bytes() - before) / (many - few));
	sample_beside(nics, kind, many);

	while (count)
		kind->destroy(live[--count]);
	free(live);
}

void bench_scale(void)
{
	struct nic nics[CONTEXTS];

	for (int i = 0; i < CONTEXTS; i++)
		nic_open(&nics[i]);
	scale(nics, &mr_kind, nics->limits.max_mr);
	scale(nics, &qp_kind, nics->limits.max_qp);
	for (int i = 0; i < CONTEXTS; i++)
		nic_close(&nics[i]);
}
