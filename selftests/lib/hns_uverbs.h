/* SPDX-License-Identifier: GPL-2.0 */
/* Valid raw requests for hns, for tests that go on to change one thing. */
#ifndef SELFTESTS_HNS_UVERBS_H
#define SELFTESTS_HNS_UVERBS_H

#include <verbena/hns-abi.h>

#include "uverbs.h"

#define HNS_RAW_LOG_DEPTH 6
#define HNS_RAW_DEPTH	  (1 << HNS_RAW_LOG_DEPTH)

/* A user context with a PD and a CQ. */
struct hns_raw {
	struct uverbs file;
	struct hns_roce_ib_alloc_ucontext_resp context;
	uint32_t pd;
	struct hns_raw_cq {
		struct ib_uverbs_ex_create_cq core;
		struct hns_roce_ib_create_cq request;
		struct hns_roce_ib_create_cq_resp response;
		uint32_t handle;
	} cq;
};

struct hns_raw_srq {
	struct ib_uverbs_create_srq core;
	struct hns_roce_ib_create_srq request;
	struct hns_roce_ib_create_srq_resp response;
	uint32_t handle;
};

struct hns_raw_qp {
	struct ib_uverbs_ex_create_qp core;
	struct hns_roce_ib_create_qp request;
	struct hns_roce_ib_create_qp_resp response;
	uint32_t handle, number;
};

extern const struct hns_roce_ib_alloc_ucontext hns_context_request;

/* These two skip the case on any other NIC. The file has no context yet. */
struct uverbs hns_raw_open_file(void);
struct hns_raw hns_raw_open(void);

/* Each of these comes with new rings and records. The QP is RC. */
struct hns_raw_cq hns_raw_cq_defaults(const struct hns_raw *raw);
struct hns_raw_srq hns_raw_srq_defaults(const struct hns_raw *raw);
struct hns_raw_qp hns_raw_qp_defaults(const struct hns_raw *raw);

/*
 * These return 0 or an errno. @driver replaces the object's own request and
 * response unless it is NULL.
 */
int hns_raw_create_cq(const struct hns_raw *raw, struct hns_raw_cq *cq,
		      const struct uverbs_io *driver);
int hns_raw_create_srq(const struct hns_raw *raw, struct hns_raw_srq *srq,
		       const struct uverbs_io *driver);
int hns_raw_create_qp(const struct hns_raw *raw, struct hns_raw_qp *qp,
		      const struct uverbs_io *driver);

/* Take the QP to @state from the one before it. It is its own peer. */
int hns_raw_advance_qp(const struct hns_raw *raw, const struct hns_raw_qp *qp,
		       uint8_t state, const struct uverbs_io *driver);

#endif
