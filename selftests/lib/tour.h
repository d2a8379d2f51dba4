/* SPDX-License-Identifier: GPL-2.0 */
/* Every verb that the device has, in an order in which each has what it needs. */
#ifndef SELFTESTS_TOUR_H
#define SELFTESTS_TOUR_H

#include "harness.h"

#define MAX_TOUR_STEPS 64

enum tour_trait {
	/* The device needs these. */
	TOUR_CONNECTIONS = 1 << 0,
	TOUR_DATAGRAMS = 1 << 1,
	TOUR_XRC = 1 << 2,
	TOUR_MLX5 = 1 << 3,
	/* It waits for completions, which a broken device never makes. */
	TOUR_TRAFFIC = 1 << 4,
	/* The kernel or the library leaks if memory runs out in it. */
	TOUR_NEEDS_MEMORY = 1 << 5,
	/* After a fault, verbs or the library promise nothing of the object. */
	TOUR_ONE_CHANCE = 1 << 6,
};

struct tour_step {
	const char *name;
	/* Returns 0 or an errno. Unless it is EFAULT, the step can be repeated. */
	int (*run)(void);
	unsigned int traits;
};

/* Fills @steps with those for this device, and returns their number. */
size_t tour_plan(struct tour_step steps[MAX_TOUR_STEPS]);

/* Take the whole tour in a new process. Every step must succeed. */
void assert_tour_succeeds(void);

#endif
