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

/* One burst of samples is over too soon to outlast a busy spell of the host. */
#define BURSTS	 12
#define PAUSE_US 250000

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

static void sample_beside(const struct nic *nic, const struct kind *kind,
			  unsigned int live)
{
	char name[32];

	snprintf(name, sizeof(name), "%s beside %u", kind->name, live);
	for (int burst = 0; burst < BURSTS; burst++) {
		usleep(PAUSE_US);
		for_each_sample(options.samples)
			measure(name, kind->destroy(kind->create(nic)));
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
