// SPDX-License-Identifier: GPL-2.0
/*
 * Processes whose threads create, change, use and destroy the same objects, and
 * are killed at it, while events and counter sets are aimed at those objects.
 * It lasts for TEST_SECONDS. TEST_SEED repeats each thread's choices, but not
 * how they interleave.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/connection.h"
#include "lib/mlx5_host.h"
#include "lib/nldev.h"
#include "lib/random.h"

#define PROCESSES 3
#define THREADS	  2
#define SLOTS	  3

/* Between two kills, the workers do up to this many operations. */
#define LIFETIME     200
#define FEWEST_KILLS (2 * PROCESSES)

#define MESSAGE_SIZE 256
#define MAX_MR_PAGES 24

/* What the processes share. The numbers are often stale, as they should be. */
static struct board {
	atomic_uint qps[PROCESSES * SLOTS];
	atomic_ulong operations, messages, events_heard;
	atomic_ulong events_raised, binds;
	atomic_bool is_over;
} *board;

/* One QP that sends to itself, with all that it needs. */
struct slot {
	/*
	 * Shared for calls that only the kernel has to order. Exclusive for
	 * those that change the slot, or the library's side of its queues.
	 */
	pthread_rwlock_t lock;
	atomic_uint *published;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	struct buffer buffer;
};

/* A worker's own. */
static struct nic nic;
static struct ibv_comp_channel *channel;
static struct slot slots[SLOTS];

static int try_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = connection_attributes(&nic, qp->qp_num);
	/* Another thread may be moving it, so the mask must come from a copy. */
	struct ibv_qp before = *qp;

	if (qp->qp_type == IBV_QPT_UD)
		return qp_try_move(qp, state);
	attr.qp_state = state;
	return ibv_modify_qp(qp, &attr, connection_mask(&before, state));
}

/* An event or another thread may have changed the state first. */
static void move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	int error = try_move(qp, state);

	if (error != EINVAL && error != EIO)
		assert_ok(error);
}

static void build(struct slot *slot)
{
	bool is_datagram = is_efa() || (has_datagrams() && random_one_in(3));
	int vector = random_below(nic.context->num_comp_vectors);
	struct ibv_qp_init_attr attr = {
		.qp_type = is_datagram ? IBV_QPT_UD : IBV_QPT_RC,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};

	slot->cq = assert_created(ibv_create_cq(nic.context, 4 * QUEUE_DEPTH,
						NULL, channel, vector));
	if (nic.limits.max_srq && random_one_in(2))
		slot->srq = srq_create(&nic);
	attr.send_cq = slot->cq;
	attr.recv_cq = slot->cq;
	attr.srq = slot->srq;
	slot->qp = assert_created(ibv_create_qp(nic.pd, &attr));
	*slot->published = slot->qp->qp_num;

	if (is_datagram)
		slot->ah = nic_create_ah(&nic);
	slot->buffer = buffer_alloc(nic.pd, 4096, IBV_ACCESS_LOCAL_WRITE);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		move(slot->qp, state);
}

/* Work may well be outstanding, and its memory may go first. */
static void demolish(struct slot *slot)
{
	bool memory_goes_first = random_one_in(2);

	if (memory_goes_first)
		buffer_free(&slot->buffer);
	assert_ok(ibv_destroy_qp(slot->qp));
	if (slot->srq)
		assert_ok(ibv_destroy_srq(slot->srq));
	if (slot->ah)
		assert_ok(ibv_destroy_ah(slot->ah));
	assert_ok(ibv_destroy_cq(slot->cq));
	if (!memory_goes_first)
		buffer_free(&slot->buffer);
	slot->srq = NULL;
	slot->ah = NULL;
}

static void rebuild(struct slot *slot)
{
	demolish(slot);
	build(slot);
}

static void restart(struct slot *slot)
{
	/* libefa crashes over a completion from before a reset. */
	if (is_efa())
		return;

	assert_ok(try_move(slot->qp, IBV_QPS_RESET));
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		move(slot->qp, state);
}

/* It waits for nothing, so that the next operation meets work in flight. */
static void pass_message(struct slot *slot)
{
	struct buffer from = buffer_slice(&slot->buffer, 0, MESSAGE_SIZE);
	struct buffer to = buffer_slice(&slot->buffer, 1024, 1024);
	struct endpoint self = { .qp = slot->qp, .ah = slot->ah };
	struct pair pair = { nic, self, self };
	struct ibv_sge source = buffer_sge(&from), sink = buffer_sge(&to);
	struct ibv_send_wr send = send_request(&pair, &source, 1);
	struct ibv_wc wc;

	while (ibv_poll_cq(slot->cq, 1, &wc) == 1) {
		if (wc.status || wc.opcode != IBV_WC_RECV)
			continue;
		assert_pattern(to.data + header_size(&self), MESSAGE_SIZE, 0);
		board->messages++;
	}
	if (slot->qp->state != IBV_QPS_RTS)
		return;

	pattern_fill(from.data, from.size, 0);
	assert_ok(ibv_req_notify_cq(slot->cq, 0));
	if (!try_post_receive(&self, &sink, 1, 0))
		try_post_send(&self, &send);
}

static void change_state(struct slot *slot)
{
	move(slot->qp, random_one_in(3) ? IBV_QPS_ERR : IBV_QPS_RTS);
}

static void query(struct slot *slot)
{
	assert_ge(IBV_QPS_ERR, qp_state(slot->qp));
}

static void arm_srq(struct slot *slot)
{
	struct ibv_srq_attr attr = { .srq_limit = SRQ_DEPTH / 2 };

	if (slot->srq)
		assert_ok(ibv_modify_srq(slot->srq, &attr, IBV_SRQ_LIMIT));
}

static void register_memory(struct slot *slot)
{
	size_t size = 1 + random_below(MAX_MR_PAGES * 4096);
	struct buffer buffer = buffer_alloc(slot->qp->pd, size, 0);

	buffer_free(&buffer);
}

static const struct operation {
	void (*run)(struct slot *slot);
	bool is_exclusive;
} operations[] = {
	{ rebuild, true },	 { rebuild, true },
	{ restart, true },	 { pass_message, true },
	{ pass_message, true },	 { pass_message, true },
	{ change_state, false }, { query, false },
	{ arm_srq, false },	 { register_memory, false },
};

static void *operate(void *stream)
{
	random_start((uintptr_t)stream);
	for (;;) {
		const struct operation *next = &random_element(operations);
		struct slot *slot = &random_element(slots);

		if (next->is_exclusive)
			assert_ok(pthread_rwlock_wrlock(&slot->lock));
		else
			assert_ok(pthread_rwlock_rdlock(&slot->lock));
		next->run(slot);
		assert_ok(pthread_rwlock_unlock(&slot->lock));
		board->operations++;
	}
	return NULL;
}

static void *take_completion_events(void *unused)
{
	struct ibv_cq *cq;

	while (!ibv_get_cq_event(channel, &cq, &unused))
		ibv_ack_cq_events(cq, 1);
	fail_at(ASSERTION("ibv_get_cq_event"), "%s", strerror(errno));
}

static __noreturn void work(unsigned int place, uintptr_t first_stream)
{
	struct ibv_async_event event;
	pthread_t thread;

	random_start(first_stream);
	nic = nic_open();
	channel = assert_created(ibv_create_comp_channel(nic.context));
	for (int i = 0; i < SLOTS; i++) {
		assert_ok(pthread_rwlock_init(&slots[i].lock, NULL));
		slots[i].published = &board->qps[place * SLOTS + i];
		build(&slots[i]);
	}

	assert_ok(pthread_create(&thread, NULL, take_completion_events, NULL));
	for (uintptr_t i = 1; i <= THREADS; i++)
		assert_ok(pthread_create(&thread, NULL, operate,
					 (void *)(first_stream + i)));
	for (;;) {
		assert_ok(ibv_get_async_event(nic.context, &event));
		assert_ne(event.event_type, IBV_EVENT_DEVICE_FATAL);
		ibv_ack_async_event(&event);
		board->events_heard++;
	}
}

static void raise_any_event(void)
{
	static const char *const of_efa[] = { "keep-alive", "notification" };
	static const char *const of_qps[] = { "established", "last-wqe",
					      "qp-fatal", "access-error" };
	uint32_t qp = random_element(board->qps);

	if (is_efa())
		lab_set("async-event=%s", random_element(of_efa));
	else if (qp)
		raise_event(random_element(of_qps), qp);
	board->events_raised++;
}

/* The QP may be in any state or gone, so any of this may be refused. */
static void bind_any_qp(struct nldev *nldev)
{
	static uint32_t set, last;
	uint32_t qp = random_element(board->qps);

	if (random_one_in(16))
		nldev_bind_automatically(nldev, random_one_in(3));
	if (random_one_in(2))
		nldev_unbind(nldev, last, set);
	if (random_one_in(2))
		set = 0;
	if (!nldev_bind(nldev, qp, &set)) {
		last = qp;
		board->binds++;
	}
}

/* It keeps pace with the workers, however fast the machine is. */
static void disturb(void)
{
	struct nldev nldev = nldev_open();
	unsigned long seen = 0;

	random_start(1);
	while (!board->is_over) {
		if (board->operations < seen + 4) {
			usleep(2000);
			continue;
		}
		seen = board->operations;
		raise_any_event();
		if (is_mlx5())
			bind_any_qp(&nldev);
		if (random_one_in(4))
			nldev_read_everything(&nldev);
	}
}

static pid_t start_worker(unsigned int place, unsigned long generation)
{
	pid_t pid = test_fork();

	if (!pid)
		work(place, 2 + generation * (THREADS + 1));
	return pid;
}

static void kill_worker(pid_t pid)
{
	int status;

	assert_ok(kill(pid, SIGKILL));
	assert_eq(waitpid(pid, &status, 0), pid);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void let_them_work(void)
{
	unsigned long goal = board->operations + random_below(LIFETIME);

	while (board->operations < goal) {
		int status = 0;

		/* None of the processes ends by itself. */
		if (waitpid(-1, &status, WNOHANG))
			fail_at(ASSERTION("a process"), "ended with %#x",
				status);
		test_wait_for("the workers to get on");
		usleep(2000);
	}
}

static bool has_covered_everything(unsigned long kills)
{
	return kills >= FEWEST_KILLS && board->messages &&
	       (is_efa() || board->events_heard) &&
	       (!is_mlx5() || board->binds);
}

static void stop_binding(const char *unused __attribute__((unused)))
{
	struct nldev nldev = nldev_open();

	assert_ok(nldev_bind_automatically(&nldev, false));
}

static unsigned long race(void)
{
	time_t end = time(NULL) + test_setting("TEST_SECONDS", 0);
	pid_t workers[PROCESSES], disturber = test_fork();
	unsigned long kills = 0;

	if (!disturber) {
		disturb();
		_exit(0);
	}
	for (int i = 0; i < PROCESSES; i++)
		workers[i] = start_worker(i, i);

	random_start(0);
	while (time(NULL) < end || !has_covered_everything(kills)) {
		unsigned int place = random_below(PROCESSES);

		test_step("after %lu kills", kills);
		let_them_work();
		kill_worker(workers[place]);
		workers[place] = start_worker(place, PROCESSES + kills++);
	}

	for (int i = 0; i < PROCESSES; i++)
		kill_worker(workers[i]);
	board->is_over = true;
	test_join(disturber);
	return kills;
}

static void nothing_is_lost_or_left(void)
{
	unsigned long kills, resources;
	struct pair bystander;
	struct nldev nldev;

	require_model();
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(board != MAP_FAILED);
	if (is_mlx5())
		test_defer(stop_binding, "");

	/* This also has the driver make what it makes on first use. */
	bystander = plain_pair();
	assert_delivers(&bystander, 100);
	nldev = nldev_open();
	resources = nldev_count_resources(&nldev);

	kills = race();
	printf("# operations: %lu, kills: %lu, messages: %lu, events: %lu, binds: %lu\n",
	       board->operations, kills, board->messages, board->events_raised,
	       board->binds);

	/* A process's file may be closed after it is reaped. */
	while (nldev_count_resources(&nldev) != resources)
		test_wait_for("the workers' objects to go");
	assert_true(!is_readable(bystander.nic.context->async_fd));
	assert_delivers(&bystander, 101);
	assert_device_works();
}

const struct test tests[] = {
	TEST(nothing_is_lost_or_left),
	{},
};
