// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation that a verb makes fails in turn, by fault injection. The
 * verb must fail cleanly or still work; the kernel's debuggers see the rest.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/efa.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define FAILSLAB    "/sys/kernel/debug/failslab/"
#define FAIL_PAGES  "/sys/kernel/debug/fail_page_alloc/"
#define FAIL_COPIES "/sys/kernel/debug/fail_usercopy/"

/* Enough for a page list of more than one page. */
#define MR_PAGES 600

/* Allocations of a single page are exempt, so the rings must be larger. */
#define RING_ENTRIES 512

/* Further into a probe, the allocations are those of ib_core and sysfs. */
#define PROBE_FAULTS 80

static int fail_nth_fd;
static struct raw_context raw;
static struct pair pair;
static struct ibv_qp_init_attr_ex qp_attr;
static struct ibv_comp_channel *channel;
static struct buffer region;

static void set_up(void)
{
	require_efa();
	require_disruption();
	if (!file_exists(FAILSLAB) || !file_exists(FAIL_PAGES))
		test_skip("the kernel lacks fault injection");

	tune_kernel(FAILSLAB "verbose", "0");
	tune_kernel(FAILSLAB "ignore-gfp-wait", "N");
	tune_kernel(FAIL_PAGES "verbose", "0");
	tune_kernel(FAIL_PAGES "ignore-gfp-wait", "N");
	if (file_exists(FAIL_COPIES))
		tune_kernel(FAIL_COPIES "verbose", "0");
	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
	assert_ge(fail_nth_fd, 0);
}

static void arm(int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%d", nth);

	assert_eq(pwrite(fail_nth_fd, text, length, 0), length);
}

/* Returns whether the fault was injected. */
static bool disarm(void)
{
	char text[16] = "";

	/* The countdown may also run out inside one of these two calls. */
	if (pread(fail_nth_fd, text, sizeof(text) - 1, 0) < 0)
		return true;
	while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
		assert_eq(errno, EFAULT);
	return !atoi(text);
}

static void sweep(void *(*create)(void), void (*use_and_destroy)(void *))
{
	bool injected = true;
	int failures = 0;

	for (int nth = 1; injected; nth++) {
		void *object;
		int error;

		test_step("fault %d", nth);
		arm(nth);
		object = create();
		error = errno;
		injected = disarm();

		if (object) {
			use_and_destroy(object);
		} else {
			/* Copies to and from user space fail in turn too. */
			assert_true(injected);
			assert_true(error == ENOMEM || error == EFAULT ||
				    error == EAGAIN);
			failures++;
		}
		assert_eq(pinned_pages(), 0);
	}
	assert_ge(failures, 1);
}

static void *open_context(void)
{
	errno = raw_get_context(&raw.file, &raw.context);
	return errno ? NULL : &raw;
}

static void use_context(void *context)
{
	assert_ok(raw_alloc_pd(context, &raw.pd, NULL));
	assert_ok(close(raw.file.fd));
	raw.file = raw_open_file();
}

static void creating_context(void)
{
	set_up();
	raw.file = raw_open_file();
	sweep(open_context, use_context);
}

static void *create_ah(void)
{
	struct ibv_ah_attr address = nic_address(&pair.nic);

	return ibv_create_ah(pair.nic.pd, &address);
}

static void use_ah(void *ah)
{
	pair.sender.ah = ah;
	assert_delivers(&pair, 10);
	assert_ok(ibv_destroy_ah(ah));
}

static void creating_ah(void)
{
	set_up();
	pair = srd_pair();
	assert_ok(ibv_destroy_ah(pair.sender.ah));
	assert_ok(ibv_destroy_ah(pair.receiver.ah));
	sweep(create_ah, use_ah);
}

static void *register_region(void)
{
	return buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE);
}

static void use_region(void *mr)
{
	assert_readable(&pair, &region);
	assert_ok(ibv_dereg_mr(mr));
}

/* One of these faults makes the driver fall back to an indirect page list. */
static void creating_mr(void)
{
	set_up();
	pair = srd_pair();
	require_feature(&pair.nic, FEATURE_RDMA_READ);
	region = buffer_of_small_pages(MR_PAGES);
	sweep(register_region, use_region);
}

static void *create_cq(void)
{
	return ibv_create_cq(pair.nic.context, RING_ENTRIES, NULL, channel, 0);
}

static void use_cq(void *cq)
{
	assert_no_completion(cq);
	assert_ok(ibv_destroy_cq(cq));
}

static void creating_cq(void)
{
	set_up();
	pair.nic = efa_open();
	channel = assert_created(ibv_create_comp_channel(pair.nic.context));
	sweep(create_cq, use_cq);
}

static void *create_qp(void)
{
	return srd_try_create(&qp_attr, 0, 0);
}

static void use_qp(void *qp)
{
	pair.receiver.qp = qp;
	qp_bring_to(qp, IBV_QPS_RTS);
	assert_delivers(&pair, 10);
	assert_ok(ibv_destroy_qp(qp));
}

static void creating_qp(void)
{
	set_up();
	pair = srd_pair();
	qp_attr = srd_defaults(&pair.nic);
	qp_attr.cap.max_recv_wr = RING_ENTRIES;
	sweep(create_qp, use_qp);
}

static void probing(void)
{
	int failures = 0;

	set_up();
	device_rebind_at_end();
	assert_ok(device_unbind());
	for (int nth = 1; nth <= PROBE_FAULTS; nth++) {
		int error;

		test_step("fault %d", nth);
		arm(nth);
		error = device_bind();
		disarm();
		if (error)
			failures++;
		else
			assert_ok(device_unbind());
	}
	assert_ge(failures, 1);
	device_rebind();
	assert_device_works();
}

const struct test tests[] = {
	TEST(creating_context),
	TEST(creating_ah),
	TEST(creating_mr),
	TEST(creating_cq),
	TEST(creating_qp),
	TEST(probing),
	{},
};
