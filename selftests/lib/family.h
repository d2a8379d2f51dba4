/* SPDX-License-Identifier: GPL-2.0 */
/* How the cases that NIC families share get their device and their QPs. */
#ifndef SELFTESTS_FAMILY_H
#define SELFTESTS_FAMILY_H

#include "connection.h"

/* Each of these opens a new context, or skips the case on another NIC. */
struct family {
	struct nic (*open)(void);
	struct pair (*unconnected_pair)(enum ibv_qp_type transport);
};

/* The program that lists such cases defines this. */
extern const struct family *const family;

static inline struct pair family_pair(enum ibv_qp_type transport)
{
	struct pair pair = family->unconnected_pair(transport);

	pair_connect(&pair, NULL);
	return pair;
}

#endif
