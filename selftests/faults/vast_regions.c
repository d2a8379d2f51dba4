// SPDX-License-Identifier: GPL-2.0
/* MRs of gigabytes. Every case needs the model, in a guest with 6 GiB. */
#include <sys/mman.h>

#include "lib/backing.h"
#include "lib/connection.h"
#include "lib/efa.h"
#include "lib/host.h"

#define GIB (1UL << 30)

/* The same few pages over and over, so that it takes no memory. */
#define ALIASED_SIZE (8 * GIB)
#define STRETCH_SIZE (64UL << 20)

static struct pair reading_pair(void)
{
	struct nic nic;

	require_model();
	if (sysconf(_SC_PHYS_PAGES) * PAGE < 5 * GIB)
		test_skip("needs 6 GiB of memory");
	if (is_efa())
		return srd_pair();
	nic = nic_open();
	return connected_pair(&nic, RC);
}

static void assert_ends_are_readable(const struct pair *pair, uint8_t *data,
				     size_t size)
{
	struct buffer region = buffer_register(
		pair->nic.pd, data, size, (uintptr_t)data, REMOTE_READABLE);

	assert_readable_at(pair, &region, 0);
	assert_readable_at(pair, &region, size - SAMPLE_SIZE);
	assert_ok(ibv_dereg_mr(region.mr));
}

/* The budget has no room for them with any smaller pages. */
static void huge_pages_around_4_gib(void)
{
	struct pair pair = reading_pair();
	uint8_t *data = alloc_huge_pages(4 * GIB / HUGE_PAGE + 1);

	lab_set_until_end("page-budget=4090", "page-budget=0");
	for (int excess = -1; excess <= 1; excess++) {
		test_step("%d huge pages more than 4 GiB", excess);
		assert_ends_are_readable(&pair, data,
					 4 * GIB + excess * HUGE_PAGE);
	}
}

/* If the driver keeps the CPU, the kernel reports a soft lockup. */
static void millions_of_small_pages(void)
{
	struct pair pair = reading_pair();
	int fd = create_memfd(STRETCH_SIZE);
	uint8_t *data = mmap(NULL, ALIASED_SIZE, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			     0);

	assert_true(data != MAP_FAILED);
	for (size_t at = 0; at < ALIASED_SIZE; at += STRETCH_SIZE)
		map_shared(data + at, STRETCH_SIZE, fd, 0);
	tune_kernel("/proc/sys/kernel/watchdog_thresh", "4");
	assert_ends_are_readable(&pair, data, ALIASED_SIZE);
}

const struct test tests[] = {
	TEST(huge_pages_around_4_gib),
	TEST(millions_of_small_pages),
	{},
};
