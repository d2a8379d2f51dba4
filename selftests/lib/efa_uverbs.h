/* SPDX-License-Identifier: GPL-2.0 */
/* Valid raw requests for EFA, for tests that go on to change one thing. */
#ifndef SELFTESTS_EFA_UVERBS_H
#define SELFTESTS_EFA_UVERBS_H

#include <verbena/efa-abi.h>

#include "uverbs.h"

#define EFA_CQE_SIZE	      16
#define EFA_EXTENDED_CQE_SIZE 32
#define EFA_SEND_WQE_SIZE     64
#define EFA_RECV_WQE_SIZE     16

#define EFA_CONTEXT_CAPS                             \
	(EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_TX_BATCH | \
	 EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_MIN_SQ_WR)

/* A user context with a PD and a CQ, and what the driver said about each. */
struct raw_context {
	struct uverbs file;
	struct efa_ibv_alloc_ucontext_resp context;
	struct ib_uverbs_query_device_resp limits;
	struct efa_ibv_ex_query_device_resp device;
	uint32_t pd;
	uint32_t cq;
};

struct raw_cq {
	struct ib_uverbs_ex_create_cq core;
	struct efa_ibv_create_cq request;
	struct efa_ibv_create_cq_resp response;
	uint32_t handle;
};

struct raw_qp {
	struct ib_uverbs_ex_create_qp core;
	struct efa_ibv_create_qp request;
	struct efa_ibv_create_qp_resp response;
	uint32_t handle;
};

/* These two skip the case on any other NIC. The file has no context yet. */
struct uverbs raw_open_file(void);
struct raw_context raw_open(void);

/* Make @file a context as libefa would. Returns 0 or an errno. */
int raw_get_context(const struct uverbs *file,
		    struct efa_ibv_alloc_ucontext_resp *response);

struct raw_cq raw_cq_defaults(const struct raw_context *raw);
struct raw_qp raw_srd_defaults(const struct raw_context *raw);

/*
 * These return 0 or an errno. For a CQ or a QP, @driver replaces the object's
 * own request and response unless it is NULL.
 */
int raw_create_ah(const struct raw_context *raw, uint32_t *handle,
		  const struct uverbs_io *driver);
int raw_create_cq(const struct raw_context *raw, struct raw_cq *cq,
		  const struct uverbs_io *driver);
int raw_create_qp(const struct raw_context *raw, struct raw_qp *qp,
		  const struct uverbs_io *driver);

/* Destroy an object and assert success. */
void raw_destroy(const struct raw_context *raw, uint32_t command,
		 uint32_t handle);

#endif
