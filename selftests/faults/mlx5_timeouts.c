// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware carries out a command after mlx5_core has given up on it. Every case
 * needs the model. The memory of late objects is lost, as kmemleak would report.
 */
#include <pthread.h>

#include "lib/mlx5_objects.h"
#include "lib/tour.h"

#define LATE_AT_ONCE 8
/* Together, more than the 32 slots that mlx5_core has. */
#define ROUNDS 5

static struct nic set_up(void)
{
	require_mlx5();
	require_verbena("unpins what a late command goes on to use");
	core_reload_at_end();
	lab_set_until_end("admin-timeout-ms=2000", "admin-timeout-ms=0");
	lab_set_until_end("release-commands=1", "release-commands=1");
	core_reload();
	return objects_prepare();
}

static void late_queues_keep_their_memory(long index)
{
	const struct object_kind *kind = &object_kinds[index];
	long pinned;

	set_up();
	pinned = pinned_pages();
	lab_set("drop-command=%s", kind->create_command);
	assert_refused(kind->create(), ETIMEDOUT);
	assert_true(pinned_pages() > pinned);

	lab_set("release-commands=1");
	assert_tour_succeeds();
}

/* Without UMRs, the command that makes a key has its pages in it. */
static void a_late_key_keeps_its_pages(void)
{
	struct buffer region = buffer_of_small_pages(8);
	struct nic nic;
	long pinned;

	require_mlx5();
	require_model();
	lab_set_until_end("no-cap=umr-page-size", "cap=umr-page-size");
	nic = set_up();
	pinned = pinned_pages();
	lab_set("drop-command=create_mkey");
	assert_refused(buffer_try_register(nic.pd, &region, 0), ETIMEDOUT);
	assert_eq(pinned_pages(), pinned + 8);
	lab_set("release-commands=1");
}

static void *start_in_vain(void *dct)
{
	struct ibv_qp_attr attr =
		connection_attributes(((struct ibv_qp *)dct)->qp_context, 0);

	assert_errno(connection_try_move(dct, &attr, IBV_QPS_RTR), ETIMEDOUT);
	return NULL;
}

static void late_replies_reach_nobody(void)
{
	struct nic nic = set_up();
	struct ibv_qp_init_attr_ex init = dct_defaults(&nic);
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	pthread_t threads[LATE_AT_ONCE];
	struct ibv_qp *dcts[LATE_AT_ONCE];

	for (int i = 0; i < LATE_AT_ONCE; i++) {
		dcts[i] = assert_created(mlx5_try_create_qp(&init, 0));
		dcts[i]->qp_context = &nic;
		assert_ok(connection_try_move(dcts[i], &attr, IBV_QPS_INIT));
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < LATE_AT_ONCE; i++) {
			lab_set("drop-command=create_dct");
			assert_ok(pthread_create(&threads[i], NULL,
						 start_in_vain, dcts[i]));
		}
		for (int i = 0; i < LATE_AT_ONCE; i++)
			assert_ok(pthread_join(threads[i], NULL));
		lab_set("release-commands=1");
	}

	for (int i = 0; i < LATE_AT_ONCE; i++) {
		struct pair pair = dc_pair(&nic, dcts[i]);

		pair_connect(&pair, NULL);
		assert_delivers(&pair, 100);
	}
}

const struct test tests[] = {
	TEST_WITH(late_queues_keep_their_memory, "cq", OBJECT_CQ),
	TEST_WITH(late_queues_keep_their_memory, "srq", OBJECT_SRQ),
	TEST_WITH(late_queues_keep_their_memory, "xrc_srq", OBJECT_XRC_SRQ),
	TEST_WITH(late_queues_keep_their_memory, "qp", OBJECT_QP),
	TEST(a_late_key_keeps_its_pages),
	TEST(late_replies_reach_nobody),
	{},
};
