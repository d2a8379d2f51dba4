/* SPDX-License-Identifier: GPL-2.0 */
/* Every kind of hns object that firmware knows, for cases that treat them alike. */
#ifndef SELFTESTS_HNS_OBJECTS_H
#define SELFTESTS_HNS_OBJECTS_H

#include "hns.h"
#include "objects.h"

/* HIP08 lacks those from HNS_XRC_SRQ on. */
enum {
	HNS_CQ,
	HNS_MR,
	HNS_SRQ,
	HNS_QP,
	HNS_XRC_SRQ,
	HNS_XRC_TARGET,
	HNS_KINDS,
};

extern const struct object_kind hns_kinds[HNS_KINDS];

int hns_kind_count(void);

/*
 * Open the context that the objects are made in. One of each kind stays alive,
 * so that whatever a driver or the library sets up on first use exists.
 */
struct nic hns_objects_prepare(void);

#endif
