/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that keep the device busy while a case takes it away from them. */
#ifndef SELFTESTS_APPLICATION_H
#define SELFTESTS_APPLICATION_H

#include "harness.h"

struct applications;

/*
 * Returns once each holds many objects, passes messages and sends commands.
 * Until applications_expect_trouble(), any error fails the case.
 */
struct applications *applications_start(void);
void applications_expect_trouble(struct applications *all);

/* Wait until each has had IBV_EVENT_DEVICE_FATAL and lost its context. */
void applications_await_cut_off(struct applications *all);
long applications_pinned_pages(const struct applications *all);

/* Have them post once more, check that it touches no memory, and exit. */
void applications_finish(struct applications *all);

#endif
