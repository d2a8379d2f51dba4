// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware answers too late. The verb must give up, and must leave alone whatever
 * the command may still reach.
 */
#include <pthread.h>

#include "lib/hns_objects.h"

static void set_up(void)
{
	require_hns();
	require_verbena("frees what a late command goes on to use");
	isolate_faults();
	test_defer(model_apply, "release-commands=1");
}

static void the_queue_is_busy_until_it_answers(void)
{
	struct ibv_srq_attr attr;
	struct ibv_srq *srq;
	struct pair pair;

	set_up();
	pair = hns_pair(RC);
	srq = srq_create(&pair.nic);
	lab_set("drop-command=mailbox_status");
	assert_errno(ibv_query_srq(srq, &attr), EBUSY);
	assert_errno(ibv_query_srq(srq, &attr), EBUSY);

	lab_set("release-commands=1");
	assert_ok(ibv_query_srq(srq, &attr));
	assert_delivers(&pair, 100);
}

static void *create_in_vain(void *kind)
{
	assert_refused(((struct object_kind *)kind)->create(), ETIMEDOUT);
	return NULL;
}

/* Each takes ten seconds, so they wait side by side. */
static void late_objects_keep_their_memory(void)
{
	pthread_t threads[HNS_QP];
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;
	struct nic nic;
	long pinned;

	set_up();
	nic = hns_objects_prepare();
	attr = connection_attributes(&nic, 0);
	qp = connection_create(&nic, RC);
	pinned = pinned_pages();
	for (int i = 0; i < HNS_QP; i++) {
		lab_set("drop-command=%s", hns_kinds[i].create_command);
		assert_ok(pthread_create(&threads[i], NULL, create_in_vain,
					 (void *)&hns_kinds[i]));
	}
	lab_set("drop-command=modify_qp");
	assert_errno(connection_try_move(qp, &attr, IBV_QPS_INIT), ETIMEDOUT);
	for (int i = 0; i < HNS_QP; i++)
		assert_ok(pthread_join(threads[i], NULL));
	assert_true(pinned_pages() > pinned);

	test_step("the late command could still bring the QP out of RESET");
	assert_errno(ibv_destroy_qp(qp), EBUSY);
	lab_set("release-commands=1");
	while (ibv_destroy_qp(qp))
		test_wait_for("the late answers");
	assert_device_works();

	assert_ok(device_unbind());
	assert_eq(pinned_pages(), 0);
}

const struct test tests[] = {
	TEST(the_queue_is_busy_until_it_answers),
	TEST(late_objects_keep_their_memory),
	{},
};
