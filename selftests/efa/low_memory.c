// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation that a verb makes fails in turn, by fault injection. The
 * verb must fail cleanly or still work; the kernel's debuggers see the rest.
 */
#include <unistd.h>

#include "lib/efa.h"
#include "lib/efa_uverbs.h"
#include "lib/faults.h"

/* Enough for a page list of more than one page. */
#define MR_PAGES 600

/* Allocations of a single page are exempt, so the rings must be larger. */
#define RING_ENTRIES 512

/* Further into a probe, the allocations are those of ib_core and sysfs. */
#define PROBE_FAULTS 80

static struct raw_context raw;
static struct pair pair;
static struct ibv_qp_init_attr_ex qp_attr;
static struct ibv_comp_channel *channel;
static struct buffer region;

static void set_up(void)
{
	require_efa();
	faults_prepare();
}

static void *open_context(void)
{
	errno = raw_get_context(&raw.file, &raw.context);
	return errno ? NULL : &raw;
}

static void use_context(void *context)
{
	struct raw_context *opened = context;

	assert_ok(uverbs_alloc_pd(&opened->file, &opened->pd, NULL));
	assert_ok(close(raw.file.fd));
	raw.file = raw_open_file();
}

static void creating_context(void)
{
	set_up();
	raw.file = raw_open_file();
	faults_sweep(open_context, use_context);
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
	faults_sweep(create_ah, use_ah);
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
	faults_sweep(register_region, use_region);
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
	faults_sweep(create_cq, use_cq);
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
	faults_sweep(create_qp, use_qp);
}

static void probing(void)
{
	set_up();
	faults_sweep_probe(PROBE_FAULTS);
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
