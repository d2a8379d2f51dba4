// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <poll.h>
#include <time.h>

#include "core/loop.h"

#define US_PER_SECOND 1000000

/* QEMU gives up on a server that is silent for seconds, so timers must yield. */
#define TIMER_SLICE_US 50000

static u64 clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * US_PER_SECOND + now.tv_nsec / 1000;
}

static struct timer *to_timer(struct list *node)
{
	return container_of(node, struct timer, node);
}

static struct timer *first_timer(struct loop *loop)
{
	return list_empty(&loop->timers) ? NULL : to_timer(loop->timers.next);
}

void timer_init(struct timer *timer, void (*fire)(struct timer *timer))
{
	list_init(&timer->node);
	timer->fire = fire;
}

void timer_start(struct loop *loop, struct timer *timer, u64 delay_us)
{
	u64 due_us = loop->now_us + delay_us;
	struct list *position = &loop->timers;

	timer->started_in_turn = loop->turn;
	if (!list_empty(&timer->node) && timer->due_us <= due_us)
		return;

	list_remove(&timer->node);
	timer->due_us = due_us;
	while (position->prev != &loop->timers &&
	       to_timer(position->prev)->due_us > due_us)
		position = position->prev;
	list_insert_before(position, &timer->node);
}

void timer_stop(struct timer *timer)
{
	list_remove(&timer->node);
}

/* Fires the earliest timer that is due and was not started in this turn. */
static bool fire_one_timer(struct loop *loop)
{
	for (struct list *node = loop->timers.next; node != &loop->timers;
	     node = node->next) {
		struct timer *timer = to_timer(node);

		if (timer->due_us > loop->now_us)
			break;
		if (timer->started_in_turn != loop->turn) {
			timer_stop(timer);
			timer->fire(timer);
			return true;
		}
	}
	return false;
}

void loop_init(struct loop *loop)
{
	*loop = (struct loop){ .now_us = clock_us() };
	list_init(&loop->timers);
}

void loop_watch(struct loop *loop, struct watch *watch,
		void (*ready)(struct watch *watch))
{
	assert(loop->watch_count < LOOP_MAX_WATCHES);
	*watch = (struct watch){ .fd = -1, .events = POLLIN, .ready = ready };
	loop->watches[loop->watch_count++] = watch;
}

static void wait_for_input(struct loop *loop, struct pollfd *fds)
{
	const struct timer *timer = first_timer(loop);
	struct timespec timeout = {};
	u64 now_us = clock_us();

	if (timer && timer->due_us > now_us) {
		timeout.tv_sec = (timer->due_us - now_us) / US_PER_SECOND;
		timeout.tv_nsec =
			(timer->due_us - now_us) % US_PER_SECOND * 1000;
	}
	for (unsigned int i = 0; i < loop->watch_count; i++) {
		fds[i] = (struct pollfd){
			.fd = loop->watches[i]->fd,
			.events = loop->watches[i]->events,
		};
	}
	/* An interrupted wait reports no input, which is harmless. */
	ppoll(fds, loop->watch_count, timer ? &timeout : NULL, NULL);
}

void loop_turn(struct loop *loop)
{
	struct pollfd fds[LOOP_MAX_WATCHES];

	wait_for_input(loop, fds);
	loop->turn++;
	loop->now_us = clock_us();

	for (unsigned int i = 0; i < loop->watch_count; i++) {
		struct watch *watch = loop->watches[i];

		if (fds[i].revents && fds[i].fd == watch->fd)
			watch->ready(watch);
	}
	while (fire_one_timer(loop)) {
		if (clock_us() - loop->now_us > TIMER_SLICE_US)
			break;
	}
}

void loop_advance(struct loop *loop, u64 delay_us)
{
	u64 end_us = loop->now_us + delay_us;
	const struct timer *timer;

	while ((timer = first_timer(loop)) && timer->due_us <= end_us) {
		if (timer->due_us > loop->now_us)
			loop->now_us = timer->due_us;
		loop->turn++;
		fire_one_timer(loop);
	}
	loop->now_us = end_us;
}
