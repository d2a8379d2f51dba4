// SPDX-License-Identifier: GPL-2.0
/* Taking the device away, with and without an application on it. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "lib/endpoint.h"
#include "lib/host.h"

static void require_unbind_in_use(void)
{
	require_disruption();
	if (!strcmp(driver_module(), "efa"))
		require_verbena(
			"blocks an unbind until every application has left");
	device_rebind_at_end();
}

static void works_after_rebind(void)
{
	require_disruption();
	device_rebind_at_end();

	assert_ok(device_unbind());
	assert_refused(nic_try_context(), ENODEV);
	device_rebind();
	assert_device_works();
}

static void works_after_reload(void)
{
	bool was_verbena = driver_is_verbena();

	require_disruption();
	device_rebind_at_end();

	run_program("rmmod %s", driver_module());
	assert_refused(nic_try_context(), ENODEV);
	run_program("modprobe %s", driver_module());
	device_wait_until_active();
	assert_eq(driver_is_verbena(), was_verbena);
	assert_device_works();
}

/* The mappings are now backed by a dummy page, so none of this may fault. */
static void touch_queues(const struct pair *pair, const struct buffer *buffer)
{
	post_receive(&pair->receiver, buffer);
	post_send(pair, buffer);
	assert_ge(ibv_poll_cq(pair->sender.qp->send_cq, 1, &(struct ibv_wc){}),
		  0);
}

static void unbind_under_an_application(void)
{
	struct buffer buffer;
	struct pair pair;

	require_unbind_in_use();
	pair = plain_pair();
	buffer = buffer_alloc(pair.nic.pd, 256, IBV_ACCESS_LOCAL_WRITE);
	assert_delivers(&pair, 100);
	post_receive(&pair.receiver, &buffer);

	assert_ok(device_unbind());
	await_async_event(pair.nic.context, IBV_EVENT_DEVICE_FATAL);
	assert_eq(pinned_pages(), 0);
	assert_refused(ibv_alloc_pd(pair.nic.context), EIO);
	assert_errno(qp_try_move(pair.sender.qp, IBV_QPS_ERR), EIO);
	touch_queues(&pair, &buffer);

	/* The stale doorbells must not reach the queues of the new instance. */
	device_rebind();
	assert_device_works();
	touch_queues(&pair, &buffer);
	assert_device_works();
	assert_filled(buffer.data, buffer.size, POISON);
	assert_ok(ibv_close_device(pair.nic.context));
}

struct churn {
	struct nic nic;
	sem_t started;
};

static void *register_until_unplugged(void *argument)
{
	struct churn *churn = argument;
	uint8_t *memory = memory_alloc(1 << 16);
	int error = 0;

	for (int round = 0; !error; round++) {
		struct ibv_mr *mr =
			ibv_reg_mr(churn->nic.pd, memory, 1 << 16, 0);

		error = mr ? ibv_dereg_mr(mr) : errno;
		if (!round) {
			assert_ok(error);
			assert_ok(sem_post(&churn->started));
		}
	}
	assert_errno(error, EIO);
	return NULL;
}

static void unbind_during_commands(void)
{
	pthread_t threads[2];
	struct churn churn;

	require_unbind_in_use();
	churn.nic = nic_open();
	assert_ok(sem_init(&churn.started, 0, 0));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		assert_ok(pthread_create(&threads[i], NULL,
					 register_until_unplugged, &churn));
		assert_ok(sem_wait(&churn.started));
	}

	assert_ok(device_unbind());
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_join(threads[i], NULL));
	assert_eq(pinned_pages(), 0);

	device_rebind();
	assert_device_works();
}

const struct test tests[] = {
	TEST(works_after_rebind),
	TEST(works_after_reload),
	TEST(unbind_under_an_application),
	TEST(unbind_during_commands),
	{},
};
