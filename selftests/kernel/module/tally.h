/* SPDX-License-Identifier: GPL-2.0 */
/* A QP as most kernel clients use one: ib_core polls, and calls them back. */
#ifndef KVERBS_TALLY_H
#define KVERBS_TALLY_H

#include "objects.h"

struct tally;

/* Returns a QP with sends and receives that cannot complete. */
struct tally *tally_create(enum ib_poll_context context);

/* When ib_drain_qp() returns, each must have been flushed exactly once. */
void tally_drain(struct tally *tally);

#endif
