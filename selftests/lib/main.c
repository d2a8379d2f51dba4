// SPDX-License-Identifier: GPL-2.0
/* The entry point of every program: say what is under test, then test it. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "host.h"

/* The library's file name ends in the rdma-core version. */
static void print_library(void)
{
	char path[PATH_MAX];
	Dl_info library;

	assert_true(dladdr(ibv_open_device, &library));
	assert_created(realpath(library.dli_fname, path));
	printf("# library: %s\n", basename(path));
}

int main(int argc, char **argv)
{
	const char *expected = getenv("RDMA_DRIVER") ?: "verbena";
	const char *loaded;

	setlinebuf(stdout);
	puts("KTAP version 1");
	if (!host_select_device()) {
		printf("Bail out! Found no RDMA device %s\n",
		       getenv("RDMA_DEV") ?: "at all");
		return EXIT_FAILURE;
	}

	/* The modules have equal names, so it is easy to test the wrong one. */
	loaded = driver_is_verbena() ? "verbena" : "intree";
	if (strcmp(loaded, expected)) {
		printf("Bail out! %s has the %s driver; set RDMA_DRIVER=%s to test it\n",
		       device_name(), loaded, loaded);
		return EXIT_FAILURE;
	}

	printf("# device: %s\n# driver: %s\n", device_name(), loaded);
	print_library();
	return run_tests(tests, argv + (argc > 0));
}
