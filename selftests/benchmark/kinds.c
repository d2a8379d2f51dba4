// SPDX-License-Identifier: GPL-2.0
/* Objects that parts create and destroy without caring what they are. */
#include "bench.h"

static void *new_cq(const struct nic *nic)
{
	return create_cq(nic);
}

static void end_cq(void *cq)
{
	check(ibv_destroy_cq(cq), "destroy_cq");
}

static void *new_mr(const struct nic *nic)
{
	return reg_page(nic);
}

static void end_mr(void *mr)
{
	check(ibv_dereg_mr(mr), "dereg_mr");
}

static void *new_qp(const struct nic *nic)
{
	return create_qp(nic);
}

static void end_qp(void *qp)
{
	check(ibv_destroy_qp(qp), "destroy_qp");
}

static void *new_srq(const struct nic *nic)
{
	return create_srq(nic);
}

static void end_srq(void *srq)
{
	check(ibv_destroy_srq(srq), "destroy_srq");
}

const struct kind cq_kind = { "CQ", new_cq, end_cq };
const struct kind mr_kind = { "MR", new_mr, end_mr };
const struct kind qp_kind = { "QP", new_qp, end_qp };
const struct kind srq_kind = { "SRQ", new_srq, end_srq };
