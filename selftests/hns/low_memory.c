// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation that a verb makes fails in turn, by fault injection. The
 * verb must fail cleanly or still work; the kernel's debuggers see the rest.
 */
#include <unistd.h>

#include "lib/faults.h"
#include "lib/hns_objects.h"
#include "lib/hns_uverbs.h"

static const struct object_kind *kind;
static struct uverbs file;
static struct pair pair;
static struct buffer region;

static void set_up(void)
{
	require_hns();
	faults_prepare();
}

static void destroy_object(void *object)
{
	assert_ok(kind->destroy(object));
}

static void creating(long index)
{
	set_up();
	hns_objects_prepare();
	kind = &hns_kinds[index];
	faults_sweep(kind->create, destroy_object);
}

static void *open_context(void)
{
	struct hns_roce_ib_alloc_ucontext_resp response;

	errno = uverbs_get_context(&file,
				   UVERBS_IO(&hns_context_request, &response));
	return errno ? NULL : &file;
}

static void reopen(void *context)
{
	assert_ok(close(((struct uverbs *)context)->fd));
	file = hns_raw_open_file();
}

static void creating_context(void)
{
	set_up();
	file = hns_raw_open_file();
	faults_sweep(open_context, reopen);
}

static void *register_region(void)
{
	return buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE);
}

static void read_and_deregister(void *mr)
{
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
	assert_ok(ibv_dereg_mr(mr));
}

static void creating_two_hops(void)
{
	set_up();
	pair = hns_pair(RC);
	region = buffer_of_small_pages(520);
	faults_sweep(register_region, read_and_deregister);
}

/* XRC targets are left out: ib_core leaks their domain when it runs short. */
const struct test tests[] = {
	TEST(creating_context),
	TEST_WITH(creating, "cq", HNS_CQ),
	TEST_WITH(creating, "mr", HNS_MR),
	TEST_WITH(creating, "srq", HNS_SRQ),
	TEST_WITH(creating, "qp", HNS_QP),
	TEST(creating_two_hops),
	{},
};
