/* SPDX-License-Identifier: GPL-2.0 */
/* mlx5 through mlx5dv: creation flags, CQE sizes and DC. */
#ifndef SELFTESTS_MLX5_H
#define SELFTESTS_MLX5_H

#include <infiniband/mlx5dv.h>

#include "family.h"
#include "mlx5_host.h"

#define TEST_DC_KEY 0x1122334455667788

extern const struct family mlx5_family;

/* As nic_open(), but skips the case on any other NIC. */
struct nic mlx5_open(void);

/* What mlx5dv_query_device() reports in its flags. */
uint64_t mlx5_flags(const struct nic *nic);

struct ibv_cq *mlx5_create_cq(const struct nic *nic, uint16_t entry_size);

/*
 * A QP of type DC is a target if @attr has an SRQ. @flags are those of
 * MLX5DV_QP_CREATE_*. Returns NULL with errno set on failure.
 */
struct ibv_qp *mlx5_try_create_qp(struct ibv_qp_init_attr_ex *attr,
				  uint32_t flags);

/* The attributes of a DCT, with a new CQ and a new SRQ. */
struct ibv_qp_init_attr_ex dct_defaults(const struct nic *nic);

/* A new DCI for @dct. Neither is moved. */
struct pair dc_pair(const struct nic *nic, struct ibv_qp *dct);

/* A new context with two QPs in RESET, and the same ready for traffic. */
struct pair mlx5_unconnected_pair(enum ibv_qp_type transport);
struct pair mlx5_pair(enum ibv_qp_type transport);

/* The numbers by which firmware knows these objects. */
uint32_t cq_number(struct ibv_cq *cq);
uint32_t srq_number(struct ibv_srq *srq);

#endif
