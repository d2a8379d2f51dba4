/* SPDX-License-Identifier: GPL-2.0 */
/* Every kind of mlx5 object, for cases that treat them all alike. */
#ifndef SELFTESTS_MLX5_OBJECTS_H
#define SELFTESTS_MLX5_OBJECTS_H

#include "mlx5.h"
#include "objects.h"

enum {
	OBJECT_PD,
	OBJECT_UAR,
	OBJECT_CQ,
	OBJECT_SRQ,
	OBJECT_XRCD,
	OBJECT_XRC_SRQ,
	OBJECT_MW,
	OBJECT_QP,
	OBJECT_XRC_TARGET,
	OBJECT_DCT,
	OBJECT_KINDS,
};

extern const struct object_kind object_kinds[OBJECT_KINDS];

/*
 * Open the context that the objects are made in. One of each kind stays alive,
 * so that whatever a driver or the library sets up on first use exists.
 */
struct nic objects_prepare(void);

#endif
