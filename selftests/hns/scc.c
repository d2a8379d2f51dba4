// SPDX-License-Identifier: GPL-2.0
/*
 * Clearing the congestion context of each new QP on HIP08. The trace shows what
 * firmware was asked, and the model objects to sequences that overlap.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "lib/hns.h"
#include "lib/objects.h"

#define THREADS	       4
#define QPS_PER_THREAD 5

/* The in-tree driver gives up after six pauses of 20 ms. */
#define DEADLINE_MS 120

static struct nic nic;

/* The first QP pins the page of records that later ones use. */
static void open_device(void)
{
	nic = hns_open();
	require_model();
	objects_belong_to(&nic);
	assert_created(object_create_qp());
	trace_ignore();
}

static void open_hip08(void)
{
	require_hip08();
	open_device();
}

static void done_after(unsigned int queries)
{
	char setting[32];

	snprintf(setting, sizeof(setting), "scc-done-after=%u", queries);
	lab_set_until_end(setting, "scc-done-after=1");
}

static struct ibv_qp *create(void)
{
	return assert_created(object_create_qp());
}

/* The model lets no QP leave RESET that it has not seen cleared. */
static void assert_works(struct ibv_qp *qp)
{
	struct pair pair = plain_pair_of(&nic, qp, qp);

	assert_delivers(&pair, 100);
}

/* The trace is read in little-endian order, so a swapped number would differ. */
static void each_new_qp_is_cleared_once(void)
{
	open_hip08();
	for (int i = 0; i < 3; i++) {
		struct ibv_qp *qp = create();

		trace_expect("scc flag clear=%u done", qp->qp_num);
		assert_works(qp);
		assert_ok(qp_try_move(qp, IBV_QPS_RESET));
		assert_works(qp);
		assert_ok(ibv_destroy_qp(qp));
		trace_expect("scc nothing");
	}
}

static void the_drivers_own_qps_are_cleared(void)
{
	require_hip08();
	require_model();
	device_rebind_at_end();
	assert_ok(device_unbind());
	trace_ignore();
	device_rebind();
	trace_expect("scc (flag clear=\\d+ done ){8}flag clear=1 done");
}

static void not_without_the_capability(void)
{
	require_hip08();
	trace_ignore();
	reload_with("no-cap=flow-control", "cap=flow-control");
	assert_device_works();
	trace_expect("scc nothing");
}

static void not_on_hip09(void)
{
	require_hip09();
	open_device();
	assert_works(create());
	trace_expect("scc nothing");
}

static void polling_stops_when_done(long queries)
{
	struct ibv_qp *qp;

	open_hip08();
	if (queries > 6)
		require_verbena("polls six times, 20 ms apart");
	done_after(queries);
	qp = create();
	trace_expect("scc flag clear=%u (miss ){%ld}done", qp->qp_num,
		     queries - 1);
	assert_works(qp);
}

static void *create_several(void *start)
{
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);

	pthread_barrier_wait(start);
	for (int i = 0; i < QPS_PER_THREAD; i++)
		connection_bring_to(create(), &attr, IBV_QPS_INIT);
	return NULL;
}

/* Each sequence sleeps twice, which invites the other threads in. */
static void one_sequence_at_a_time(void)
{
	pthread_t threads[THREADS];
	pthread_barrier_t start;

	open_hip08();
	done_after(3);
	assert_ok(pthread_barrier_init(&start, NULL, THREADS));
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&threads[i], NULL, create_several,
					 &start));
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
	trace_expect("scc (flag clear=\\d+ (miss ){2}done ){%d}",
		     THREADS * QPS_PER_THREAD);
}

static int64_t now_ms(void)
{
	struct timespec now;

	assert_ok(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Pauses that did not grow would take thousands of queries to the deadline. */
static void a_time_out_leaks_nothing(void)
{
	int64_t start;
	long pinned;

	open_hip08();
	pinned = pinned_pages();
	done_after(0);
	start = now_ms();
	assert_refused(object_create_qp(), ETIMEDOUT);
	assert_ge(now_ms() - start, DEADLINE_MS);
	trace_expect("scc flag clear=\\d+ (miss ){6,30}");
	assert_eq(pinned_pages(), pinned);

	lab_set("scc-done-after=1");
	assert_works(create());
}

/* Only once the old clear is done can the flag speak for the next one. */
static void a_late_flag_does_not_satisfy_the_next_qp(void)
{
	struct ibv_qp *qp;

	open_hip08();
	require_verbena("takes the old clear's flag for the new one's");
	lab_set_until_end("scc-late-done=on", "scc-late-done=off");
	done_after(0);
	assert_refused(object_create_qp(), ETIMEDOUT);

	trace_ignore();
	assert_refused(object_create_qp(), ETIMEDOUT);
	trace_expect("scc (miss )+");

	lab_set("scc-done-after=2");
	qp = create();
	trace_expect("scc done flag clear=%u miss done", qp->qp_num);
	assert_works(qp);
}

/* Slow commands leave a busy guest time to take the reset's interrupt. */
static void a_reset_ends_the_wait(void)
{
	ino_t incarnation = device_incarnation();

	open_hip08();
	require_verbena("waits out its polls, and reports a time-out");

	/* In time for the deadline, so that the probe after the reset passes. */
	done_after(14);
	lab_set_until_end("fw-latency-us=25000", "fw-latency-us=0");
	lab_set("reset-at-command=scc_query@2");
	assert_refused(object_create_qp(), EIO);
	trace_expect("scc flag clear=\\d+ (miss ){1,13}(reset .*)?");

	model_apply("scc-done-after=1 fw-latency-us=0");
	await_successor(incarnation);
	assert_device_works();
}

static void a_refused_command_fails_the_verb(long step)
{
	static const char *const names[] = { "scc_reset_flag", "scc_clear",
					     "scc_query" };
	static const char *const earlier[] = { "", "flag ",
					       "flag clear=\\d+ " };
	long pinned;

	open_hip08();
	pinned = pinned_pages();
	refuse_next(names[step]);
	assert_refused(object_create_qp(), EIO);
	trace_expect("scc %srefused", earlier[step]);
	assert_eq(pinned_pages(), pinned);
	assert_works(create());
}

const struct test tests[] = {
	TEST(each_new_qp_is_cleared_once),
	TEST(the_drivers_own_qps_are_cleared),
	TEST(not_without_the_capability),
	TEST(not_on_hip09),
	TEST_WITH(polling_stops_when_done, "second", 2),
	TEST_WITH(polling_stops_when_done, "sixth", 6),
	TEST_WITH(polling_stops_when_done, "twelfth", 12),
	TEST(one_sequence_at_a_time),
	TEST(a_time_out_leaks_nothing),
	TEST(a_late_flag_does_not_satisfy_the_next_qp),
	TEST(a_reset_ends_the_wait),
	TEST_WITH(a_refused_command_fails_the_verb, "flag", 0),
	TEST_WITH(a_refused_command_fails_the_verb, "clear", 1),
	TEST_WITH(a_refused_command_fails_the_verb, "query", 2),
	{},
};
