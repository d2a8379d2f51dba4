// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "application.h"
#include "connection.h"
#include "host.h"

#define PROCESSES 2
/* So many that a time-out for each of them would outlast any case. */
#define REGIONS	     40
#define IN_FLIGHT    4
#define MESSAGE_SIZE 512
#define PAUSE_US     2000

/* Shared with the processes. */
struct applications {
	pid_t pids[PROCESSES];
	atomic_int busy_threads;
	atomic_int cut_off;
	atomic_bool trouble_is_expected;
	atomic_bool may_exit;
};

struct application {
	struct applications *all;
	struct pair pair;
	struct buffer source, sink;
	/* In no other MR, to which the debug kernel would object. */
	void *spare_page;
	unsigned long posted, sent, received;
};

static void check_outcome(const struct application *self, int error)
{
	if (!self->all->trouble_is_expected)
		assert_ok(error);
}

static int create_and_destroy(const struct application *self)
{
	struct ibv_qp *model = self->pair.sender.qp;
	struct ibv_qp_init_attr attr = {
		.qp_type = model->qp_type,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};
	struct ibv_mr *mr;
	struct ibv_qp *qp;

	attr.send_cq = ibv_create_cq(model->context, 64, NULL, NULL, 0);
	attr.recv_cq = attr.send_cq;
	qp = attr.send_cq ? ibv_create_qp(model->pd, &attr) : NULL;
	mr = qp ? ibv_reg_mr(model->pd, self->spare_page, MESSAGE_SIZE, 0) :
		  NULL;
	if (!mr)
		return errno ?: EIO;
	return ibv_dereg_mr(mr)		  ?:
		       ibv_destroy_qp(qp) ?:
					    ibv_destroy_cq(attr.send_cq);
}

static void *send_commands(void *argument)
{
	struct application *self = argument;
	int error;

	assert_ok(create_and_destroy(self));
	self->all->busy_threads++;
	do {
		usleep(PAUSE_US);
		error = create_and_destroy(self);
	} while (!error);
	check_outcome(self, error);
	return NULL;
}

static struct ibv_qp *create_qp(const struct nic *nic,
				struct ibv_comp_channel *channel)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = is_efa() ? IBV_QPT_UD : IBV_QPT_RC,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};

	attr.send_cq = assert_created(
		ibv_create_cq(nic->context, 4 * QUEUE_DEPTH, NULL, channel, 0));
	attr.recv_cq = attr.send_cq;
	return assert_created(ibv_create_qp(nic->pd, &attr));
}

static void set_up(struct application *self)
{
	struct nic nic = nic_open();
	struct ibv_comp_channel *channel =
		assert_created(ibv_create_comp_channel(nic.context));
	struct ibv_qp *from = create_qp(&nic, channel);

	self->pair = plain_pair_of(&nic, from, create_qp(&nic, channel));
	self->source = buffer_alloc(nic.pd, MESSAGE_SIZE, 0);
	self->sink = buffer_alloc(
		nic.pd, header_size(&self->pair.receiver) + MESSAGE_SIZE,
		IBV_ACCESS_LOCAL_WRITE);
	self->spare_page = memory_alloc(MESSAGE_SIZE);
	pattern_fill(self->source.data, MESSAGE_SIZE, 0);

	for (int i = 0; i < REGIONS / PROCESSES; i++)
		buffer_alloc(nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);
	if (nic.limits.max_srq)
		srq_create(&nic);
}

static void post_message(struct application *self)
{
	struct ibv_sge from = buffer_sge(&self->source);
	struct ibv_sge to = buffer_sge(&self->sink);
	struct ibv_send_wr send = send_request(&self->pair, &from, 1);

	check_outcome(self, try_post_receive(&self->pair.receiver, &to, 1, 0));
	check_outcome(self, try_post_send(&self->pair.sender, &send));
	self->posted++;
}

/* Arming rings a doorbell even when nothing completes any more. */
static bool completes(const struct application *self, struct ibv_cq *cq)
{
	struct ibv_wc wc;

	check_outcome(self, ibv_req_notify_cq(cq, 0));
	if (ibv_poll_cq(cq, 1, &wc) != 1)
		return false;
	check_outcome(self, wc.status ? EIO : 0);
	return !wc.status;
}

static void pass_messages(struct application *self)
{
	const struct pair *pair = &self->pair;

	if (self->posted - self->sent < IN_FLIGHT &&
	    self->posted - self->received < IN_FLIGHT)
		post_message(self);
	self->sent += completes(self, pair->sender.qp->send_cq);
	if (completes(self, pair->receiver.qp->recv_cq)) {
		assert_pattern(self->sink.data + header_size(&pair->receiver),
			       MESSAGE_SIZE, 0);
		self->received++;
	}
	usleep(PAUSE_US);
}

/* This query asks no firmware, and fails only once the context has gone. */
static bool has_context(const struct nic *nic)
{
	struct ibv_gid_entry entry;

	return ibv_query_gid_ex(nic->context, NIC_PORT, nic->gid_index, &entry,
				0) != EIO;
}

static void run(struct applications *all)
{
	struct application self = { .all = all };
	const struct nic *nic = &self.pair.nic;
	pthread_t commands;

	set_up(&self);
	assert_ok(pthread_create(&commands, NULL, send_commands, &self));
	while (!self.received)
		pass_messages(&self);
	all->busy_threads++;

	while (has_context(nic))
		pass_messages(&self);
	assert_ok(pthread_join(commands, NULL));
	await_async_event(nic->context, IBV_EVENT_DEVICE_FATAL);
	assert_refused(ibv_alloc_pd(nic->context), EIO);
	memset(self.sink.data, POISON, self.sink.size);
	all->cut_off++;

	while (!all->may_exit) {
		ibv_req_notify_cq(self.pair.sender.qp->send_cq, 0);
		usleep(10 * PAUSE_US);
	}
	post_message(&self);
	assert_filled(self.sink.data, self.sink.size, POISON);
	assert_ok(ibv_close_device(nic->context));
}

static void await_count(const struct applications *all, atomic_int *count,
			int goal, const char *what)
{
	while (*count < goal) {
		for (int i = 0; i < PROCESSES; i++)
			assert_eq(waitpid(all->pids[i], NULL, WNOHANG), 0);
		test_wait_for(what);
		usleep(PAUSE_US);
	}
}

struct applications *applications_start(void)
{
	struct applications *all = mmap(NULL, sizeof(*all),
					PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_true(all != MAP_FAILED);
	for (int i = 0; i < PROCESSES; i++) {
		pid_t pid = test_fork();

		if (!pid) {
			run(all);
			_exit(0);
		}
		all->pids[i] = pid;
	}
	await_count(all, &all->busy_threads, 2 * PROCESSES,
		    "the applications to be busy");
	return all;
}

void applications_expect_trouble(struct applications *all)
{
	all->trouble_is_expected = true;
}

void applications_await_cut_off(struct applications *all)
{
	await_count(all, &all->cut_off, PROCESSES,
		    "the applications to be cut off");
}

long applications_pinned_pages(const struct applications *all)
{
	long pages = 0;

	for (int i = 0; i < PROCESSES; i++)
		pages += pages_pinned_by(all->pids[i]);
	return pages;
}

void applications_finish(struct applications *all)
{
	all->may_exit = true;
	for (int i = 0; i < PROCESSES; i++)
		test_join(all->pids[i]);
	assert_ok(munmap(all, sizeof(*all)));
}
