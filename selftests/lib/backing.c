// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "backing.h"
#include "host.h"

#define HUGE_POOL "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"

int create_memfd(size_t size)
{
	int fd = memfd_create("selftest", MFD_ALLOW_SEALING);

	assert_ge(fd, 0);
	assert_ok(ftruncate(fd, size));
	return fd;
}

uint8_t *map_shared(void *address, size_t size, int fd, off_t offset)
{
	int flags = MAP_SHARED | MAP_POPULATE | (address ? MAP_FIXED : 0);
	void *data =
		mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, offset);

	assert_true(data != MAP_FAILED);
	return data;
}

uint8_t *alloc_huge_pages(int count)
{
	char pool[24];
	void *memory;

	require_disruption();
	if (!file_exists(HUGE_POOL))
		test_skip("the kernel lacks 2 MiB pages");

	snprintf(pool, sizeof(pool), "%d", (int)read_number(HUGE_POOL) + count);
	tune_kernel(HUGE_POOL, pool);
	memory = mmap(NULL, count * HUGE_PAGE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB |
			      21 << MAP_HUGE_SHIFT,
		      -1, 0);
	assert_true(memory != MAP_FAILED);
	return memory;
}

int create_dmabuf(size_t size, uint8_t **data)
{
	int device = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create request = {
		.memfd = create_memfd(size),
		.size = size,
	};
	int fd;

	if (device < 0)
		test_skip("cannot open /dev/udmabuf");

	assert_ok(fcntl(request.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	fd = ioctl(device, UDMABUF_CREATE, &request);
	assert_ge(fd, 0);
	*data = map_shared(NULL, size, request.memfd, 0);
	return fd;
}
