/* SPDX-License-Identifier: GPL-2.0 */
/* Valid raw requests for mlx5, for tests that go on to change one thing. */
#ifndef SELFTESTS_MLX5_UVERBS_H
#define SELFTESTS_MLX5_UVERBS_H

#include <verbena/mlx5-abi.h>

#include "uverbs.h"

#define RAW_DEPTH 16

/* A user context with a PD and a CQ. Its UARs are of the legacy kind. */
struct mlx5_raw {
	struct uverbs file;
	struct mlx5_ib_alloc_ucontext_resp context;
	uint32_t pd;
	struct mlx5_raw_cq {
		struct ib_uverbs_ex_create_cq core;
		struct mlx5_ib_create_cq request;
		struct mlx5_ib_create_cq_resp response;
		uint32_t handle;
	} cq;
};

struct mlx5_raw_qp {
	struct ib_uverbs_ex_create_qp core;
	struct mlx5_ib_create_qp request;
	struct mlx5_ib_create_qp_resp response;
	uint32_t handle, number;
};

struct mlx5_raw_uar {
	uint32_t handle, number, length;
	uint64_t offset;
};

extern const struct mlx5_ib_alloc_ucontext_req_v2 legacy_context_request;

/* These three skip the case on any other NIC. The file has no context yet. */
struct uverbs mlx5_raw_open_file(void);
struct mlx5_raw mlx5_raw_open(void);
struct mlx5_raw mlx5_raw_open_with(uint8_t cqe_version);

/* What query_device reports in the flags of its driver data. */
uint32_t mlx5_raw_device_flags(void);

/* Each of these comes with new rings. The QP is UD, and has no RQ. */
struct mlx5_raw_cq mlx5_raw_cq_defaults(void);
struct mlx5_raw_qp mlx5_raw_qp_defaults(const struct mlx5_raw *raw);

/*
 * These return 0 or an errno. @driver replaces the object's own request and
 * response unless it is NULL.
 */
int mlx5_raw_create_cq(const struct mlx5_raw *raw, struct mlx5_raw_cq *cq,
		       const struct uverbs_io *driver);
int mlx5_raw_create_qp(const struct mlx5_raw *raw, struct mlx5_raw_qp *qp,
		       const struct uverbs_io *driver);

int mlx5_raw_alloc_uar(const struct uverbs *file, uint64_t type,
		       struct mlx5_raw_uar *uar);
int mlx5_raw_free_uar(const struct uverbs *file,
		      const struct mlx5_raw_uar *uar);

/* Take a UD QP to @state from the one before it. */
int mlx5_raw_advance_qp(const struct mlx5_raw *raw,
			const struct mlx5_raw_qp *qp, uint8_t state,
			const struct uverbs_io *driver);

/* Tell the device that a send queue now holds @blocks of 64 bytes. */
void ring_send_doorbell(__be32 *record, uint16_t blocks, void *doorbell,
			const void *wqe);

#endif
