// SPDX-License-Identifier: GPL-2.0
/* hnae3 resets the function. Applications are cut off, and the device returns. */
#include <pthread.h>
#include <semaphore.h>

#include "lib/hns_objects.h"

enum reset {
	GLOBAL,
	FUNCTION,
	LOST_EVENTS,
};

static void under_an_application(long kind)
{
	struct nic nic = hns_objects_prepare();
	struct pair pair = connected_pair(&nic, RC);
	struct buffer source = buffer_alloc(nic.pd, 100, 0);
	struct buffer sink = buffer_alloc(nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);
	ino_t incarnation = device_incarnation();

	pattern_fill(source.data, source.size, 0);
	post_receive(&pair.receiver, &sink);
	if (kind == GLOBAL)
		model_apply("reset=global");
	else if (kind == LOST_EVENTS)
		model_apply("alarm=aeq-overflow");
	else
		function_reset();
	await_successor(incarnation);

	/* The new QPs get the old numbers, and must not hear the old doorbells. */
	hns_objects_prepare();
	post_send(&pair, &source);
	assert_device_works();
	assert_filled(sink.data, sink.size, POISON);
	await_async_event(nic.context, IBV_EVENT_DEVICE_FATAL);
	assert_refused(ibv_alloc_pd(nic.context), EIO);
	assert_ok(ibv_close_device(nic.context));
}

struct churn {
	const struct object_kind *kind;
	sem_t *started;
};

static void *churn_until_refused(void *argument)
{
	struct churn *churn = argument;
	void *object = assert_created(churn->kind->create());

	assert_ok(sem_post(churn->started));
	while (object && !churn->kind->destroy(object))
		object = churn->kind->create();
	return NULL;
}

static void during_commands(void)
{
	struct nic nic = hns_objects_prepare();
	ino_t incarnation = device_incarnation();
	struct churn churns[HNS_QP + 1];
	pthread_t threads[HNS_QP + 1];
	sem_t started;

	require_model();
	assert_ok(sem_init(&started, 0, 0));
	for (int i = 0; i <= HNS_QP; i++) {
		churns[i] = (struct churn){ &hns_kinds[i], &started };
		assert_ok(pthread_create(&threads[i], NULL, churn_until_refused,
					 &churns[i]));
		assert_ok(sem_wait(&started));
	}

	model_apply("reset=global");
	for (int i = 0; i <= HNS_QP; i++)
		assert_ok(pthread_join(threads[i], NULL));
	await_successor(incarnation);
	assert_cut_off(&nic);
	assert_device_works();
}

const struct test tests[] = {
	TEST_WITH(under_an_application, "function", FUNCTION),
	TEST_WITH(under_an_application, "global", GLOBAL),
	TEST_WITH(under_an_application, "lost_events", LOST_EVENTS),
	TEST(during_commands),
	{},
};
