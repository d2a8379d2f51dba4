// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "endpoint.h"
#include "faults.h"
#include "host.h"

#define FAILSLAB    "/sys/kernel/debug/failslab/"
#define FAIL_PAGES  "/sys/kernel/debug/fail_page_alloc/"
#define FAIL_COPIES "/sys/kernel/debug/fail_usercopy/"

static int fail_nth_fd;

void faults_prepare(void)
{
	require_disruption();
	if (!file_exists(FAILSLAB) || !file_exists(FAIL_PAGES))
		test_skip("the kernel lacks fault injection");

	tune_kernel(FAILSLAB "verbose", "0");
	tune_kernel(FAILSLAB "ignore-gfp-wait", "N");
	tune_kernel(FAIL_PAGES "verbose", "0");
	tune_kernel(FAIL_PAGES "ignore-gfp-wait", "N");
	if (file_exists(FAIL_COPIES))
		tune_kernel(FAIL_COPIES "verbose", "0");
}

void faults_arm(int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%d", nth);

	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
	assert_ge(fail_nth_fd, 0);
	assert_eq(pwrite(fail_nth_fd, text, length, 0), length);
}

bool faults_disarm(void)
{
	char text[16] = "";

	/* The countdown may also run out inside one of these two calls. */
	if (pread(fail_nth_fd, text, sizeof(text) - 1, 0) >= 0) {
		while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
			assert_eq(errno, EFAULT);
	}
	close(fail_nth_fd);
	return !atoi(text);
}

void faults_sweep(void *(*create)(void), void (*use_and_destroy)(void *))
{
	long pinned = pinned_pages();
	bool injected = true;
	int failures = 0;

	for (int nth = 1; injected; nth++) {
		void *object;
		int error;

		test_step("fault %d", nth);
		faults_arm(nth);
		object = create();
		error = errno;
		injected = faults_disarm();

		if (object) {
			use_and_destroy(object);
		} else {
			/* Copies to and from user space fail in turn too. */
			assert_true(injected);
			assert_true(error == ENOMEM || error == EFAULT ||
				    error == EAGAIN);
			failures++;
		}
		assert_eq(pinned_pages(), pinned);
	}
	assert_ge(failures, 1);
}

void faults_sweep_probe(int count)
{
	int failures = 0;

	device_rebind_at_end();
	assert_ok(device_unbind());
	for (int nth = 1; nth <= count; nth++) {
		int error;

		test_step("fault %d", nth);
		faults_arm(nth);
		error = device_bind();
		faults_disarm();
		if (error)
			failures++;
		else
			assert_ok(device_unbind());
	}
	assert_ge(failures, 1);
	device_rebind();
	assert_device_works();
}
