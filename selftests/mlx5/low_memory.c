// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation that a verb makes fails in turn, by fault injection. The
 * verb must fail cleanly or still work; the kernel's debuggers see the rest.
 */
#include <unistd.h>

#include "lib/faults.h"
#include "lib/mlx5_objects.h"
#include "lib/mlx5_uverbs.h"

/* Further into a probe, the allocations are those of ib_core and sysfs. */
#define PROBE_FAULTS 30

static const struct object_kind *kind;
static struct uverbs file;
static struct pair pair;
static struct buffer region;

static void set_up(void)
{
	require_mlx5();
	faults_prepare();
}

static void destroy_object(void *object)
{
	assert_ok(kind->destroy(object));
}

static void creating(long index)
{
	set_up();
	objects_prepare();
	kind = &object_kinds[index];
	faults_sweep(kind->create, destroy_object);
}

static void *open_context(void)
{
	struct mlx5_ib_alloc_ucontext_resp response;

	errno = uverbs_get_context(&file, UVERBS_IO(&legacy_context_request,
						    &response));
	return errno ? NULL : &file;
}

static void use_context(void *context)
{
	uint32_t pd;

	assert_ok(uverbs_alloc_pd(context, &pd, NULL));
	assert_ok(close(file.fd));
	file = mlx5_raw_open_file();
}

static void creating_context(void)
{
	set_up();
	file = mlx5_raw_open_file();
	faults_sweep(open_context, use_context);
}

static void *register_region(void)
{
	return buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE);
}

static void use_region(void *mr)
{
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
	assert_ok(ibv_dereg_mr(mr));
}

static void creating_mr(void)
{
	set_up();
	pair = mlx5_pair(RC);
	assert_delivers(&pair, 1);
	region = buffer_of_small_pages(600);
	faults_sweep(register_region, use_region);
}

/*
 * A CQ is not used again after a failure, because ib_uverbs may fail to copy
 * its response when the CQ has moved, and libmlx5 then frees the new ring.
 */
static void *grow_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(pair.nic.context, 8, NULL, NULL, 0);
	int error;

	if (!cq)
		return NULL;
	error = ibv_resize_cq(cq, 500);
	if (!error)
		return cq;
	assert_ok(ibv_destroy_cq(cq));
	errno = error;
	return NULL;
}

static void destroy_grown_cq(void *object)
{
	struct ibv_cq *cq = object;

	assert_ge(cq->cqe, 500);
	assert_ok(ibv_destroy_cq(cq));
}

static void resizing_cq(void)
{
	set_up();
	pair = mlx5_pair(RC);
	faults_sweep(grow_cq, destroy_grown_cq);
	assert_delivers(&pair, 100);
}

static void *initialize_qp(void)
{
	struct ibv_qp_attr attr = connection_attributes(&pair.nic, 0);

	errno = connection_try_move(pair.sender.qp, &attr, IBV_QPS_INIT);
	return errno ? NULL : pair.sender.qp;
}

static void reset_qp(void *qp)
{
	assert_eq(qp_state(qp), IBV_QPS_INIT);
	assert_ok(qp_try_move(qp, IBV_QPS_RESET));
}

static void modifying_qp(void)
{
	set_up();
	pair = mlx5_unconnected_pair(RC);
	faults_sweep(initialize_qp, reset_qp);
}

static void probing(void)
{
	set_up();
	faults_sweep_probe(PROBE_FAULTS);
}

/* No XRC target: if ib_core fails to open one, it never frees the domain. */
const struct test tests[] = {
	TEST(creating_context),
	TEST_WITH(creating, "pd", OBJECT_PD),
	TEST_WITH(creating, "uar", OBJECT_UAR),
	TEST_WITH(creating, "cq", OBJECT_CQ),
	TEST_WITH(creating, "srq", OBJECT_SRQ),
	TEST_WITH(creating, "xrc_srq", OBJECT_XRC_SRQ),
	TEST_WITH(creating, "mw", OBJECT_MW),
	TEST_WITH(creating, "qp", OBJECT_QP),
	TEST_WITH(creating, "dct", OBJECT_DCT),
	TEST(creating_mr),
	TEST(resizing_cq),
	TEST(modifying_qp),
	TEST(probing),
	{},
};
