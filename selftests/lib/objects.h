/* SPDX-License-Identifier: GPL-2.0 */
/* Objects behind one interface, for cases that treat all kinds alike. */
#ifndef SELFTESTS_OBJECTS_H
#define SELFTESTS_OBJECTS_H

#include "connection.h"

struct object_kind {
	/* Returns NULL with errno set on failure. */
	void *(*create)(void);
	/* Returns 0 or an errno. */
	int (*destroy)(void *object);
	/* The commands that do so, by their names in the trace. */
	const char *create_command, *destroy_command;
};

/* Choose the context and the PD that the objects are made in. */
void objects_belong_to(const struct nic *owner);

void *object_create_pd(void);
void *object_create_cq(void);
void *object_create_srq(void);
void *object_create_xrc_srq(void);
void *object_create_xrcd(void);
void *object_create_qp(void);
void *object_create_xrc_target(void);

int object_destroy_pd(void *pd);
int object_destroy_cq(void *cq);
int object_destroy_srq(void *srq);
int object_destroy_xrcd(void *xrcd);
int object_destroy_qp(void *qp);

#endif
