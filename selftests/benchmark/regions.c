// SPDX-License-Identifier: GPL-2.0
/* Registration by size. Long regions map the same memory again and again. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define LARGEST	  (4 * GIB)
#define BACKING	  (64 * MIB)
#define HUGE_PAGE (2 * MIB)

/* Linux gives the size of a huge page as its logarithm, from this bit on. */
#define HUGE_2MIB (21U << 26)

static const struct {
	const char *name;
	size_t bytes;
	/* Long ones get fewer samples. */
	unsigned int thinning;
} sizes[] = {
	{ "4 KiB", 4 * KIB, 1 },
	{ "2 MiB", 2 * MIB, 1 },
	{ "64 MiB", 64 * MIB, 5 },
	{ "4 GiB", LARGEST, 50 },
};

/* Returns NULL if the system has too few such pages. */
static char *map_repeatedly(char *window, int fd)
{
	char *start = window + -(uintptr_t)window % HUGE_PAGE;
	bool mapped = fd >= 0 && !fallocate(fd, 0, 0, BACKING);

	for (size_t at = 0; mapped && at < LARGEST; at += BACKING)
		mapped = mmap(start + at, BACKING, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
			      0) != MAP_FAILED;
	close(fd);
	return mapped ? start : NULL;
}

static void register_each_size(const struct nic *nic, char *start,
			       const char *pages)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_mr *mr;
		char name[48];

		snprintf(name, sizeof(name), "reg_mr %s, %s pages",
			 sizes[i].name, pages);
		for_each_sample(options.samples / sizes[i].thinning ?: 1) {
			measure(name, mr = reg_mr(nic, start, sizes[i].bytes));
			check(ibv_dereg_mr(mr), "dereg_mr");
		}
	}
}

static void on_pages(const struct nic *nic, const char *pages, int fd)
{
	char *window = mmap(NULL, LARGEST + HUGE_PAGE, PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start;

	need(window == MAP_FAILED ? NULL : window, "room for the regions");
	start = map_repeatedly(window, fd);
	if (!start)
		err(EXIT_FAILURE, "regions need %lu MiB of %s pages",
		    BACKING / MIB, pages);

	register_each_size(nic, start, pages);
	munmap(window, LARGEST + HUGE_PAGE);
}

/* How scattered these pages are decides much of what they cost. */
static int small_pages(void)
{
	int fd;

	if (!options.backing)
		return memfd_create("region", 0);

	fd = open(options.backing, O_RDWR | O_CREAT, 0600);
	check(fd < 0 ? -1 : 0, options.backing);
	return fd;
}

void bench_regions(void)
{
	struct nic nic;

	nic_open(&nic);
	on_pages(&nic, "small", small_pages());
	on_pages(&nic, "huge", memfd_create("region", MFD_HUGETLB | HUGE_2MIB));
	nic_close(&nic);
}
