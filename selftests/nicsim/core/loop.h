/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event loop. Everything in nicsim runs from it, on one thread, so there
 * are no locks and no callback may block.
 */
#ifndef NICSIM_CORE_LOOP_H
#define NICSIM_CORE_LOOP_H

#include "core/list.h"

#define LOOP_MAX_WATCHES 256

struct watch {
	int fd; /* negative while there is nothing to watch */
	short events;
	void (*ready)(struct watch *watch);
};

struct timer {
	struct list node;
	u64 due_us;
	u64 started_in_turn;
	void (*fire)(struct timer *timer);
};

struct loop {
	struct watch *watches[LOOP_MAX_WATCHES];
	unsigned int watch_count;
	struct list timers; /* earliest first */
	u64 now_us;
	u64 turn;
};

void loop_init(struct loop *loop);

/* Watches stay for the life of the loop; their owners change fd and events. */
void loop_watch(struct loop *loop, struct watch *watch,
		void (*ready)(struct watch *watch));

/* Waits for input or a timer, then serves the input and the timers. */
void loop_turn(struct loop *loop);

/* Fires timers on a made-up clock, for tests that must not sleep. */
void loop_advance(struct loop *loop, u64 delay_us);

void timer_init(struct timer *timer, void (*fire)(struct timer *timer));

/*
 * Makes the timer fire after @delay_us, unless it is due sooner already.
 *
 * Even with no delay, all sockets are read once more first. QEMU posts register
 * writes, so this is what lets a receive that one guest posted arrive before
 * the send that it then asked of another guest.
 */
void timer_start(struct loop *loop, struct timer *timer, u64 delay_us);
void timer_stop(struct timer *timer);

#endif /* NICSIM_CORE_LOOP_H */
