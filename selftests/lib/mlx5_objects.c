// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "mlx5_objects.h"
#include "mlx5_uverbs.h"

static struct nic nic;
static struct ibv_xrcd *domain;
static struct ibv_qp_init_attr_ex rc_attr, dct_attr;

static void *create_pd(void)
{
	return ibv_alloc_pd(nic.context);
}

static int destroy_pd(void *pd)
{
	return ibv_dealloc_pd(pd);
}

/* libmlx5 keeps the UARs that it allocates, so this goes around it. */
static void *create_uar(void)
{
	struct uverbs file = { nic.context->cmd_fd, RDMA_DRIVER_MLX5 };
	struct mlx5_raw_uar *uar = assert_created(malloc(sizeof(*uar)));

	errno = mlx5_raw_alloc_uar(&file, MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC, uar);
	return errno ? NULL : uar;
}

static int destroy_uar(void *uar)
{
	struct uverbs file = { nic.context->cmd_fd, RDMA_DRIVER_MLX5 };

	return mlx5_raw_free_uar(&file, uar);
}

static void *create_cq(void)
{
	return ibv_create_cq(nic.context, 512, NULL, NULL, 0);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static void *create_srq(void)
{
	struct ibv_srq_init_attr attr = { .attr = { 512, 1, 0 } };

	return ibv_create_srq(nic.pd, &attr);
}

static void *create_xrc_srq(void)
{
	return xrc_srq_try_create(&nic, domain, rc_attr.recv_cq);
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

static void *create_xrcd(void)
{
	return xrcd_try_open(&nic, -1);
}

static int destroy_xrcd(void *xrcd)
{
	return ibv_close_xrcd(xrcd);
}

static void *create_mw(void)
{
	return ibv_alloc_mw(nic.pd, IBV_MW_TYPE_2);
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
}

static void *create_qp(void)
{
	struct ibv_qp_init_attr_ex attr = rc_attr;

	return ibv_create_qp_ex(nic.context, &attr);
}

static void *create_xrc_target(void)
{
	return xrc_target_try_create(&nic, domain);
}

/* Firmware hears of a DCT only when it goes to RTR. */
static void *create_dct(void)
{
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	struct ibv_qp *dct = mlx5_try_create_qp(&dct_attr, 0);
	int error;

	if (!dct)
		return NULL;
	error = connection_try_move(dct, &attr, IBV_QPS_INIT) ?:
			connection_try_move(dct, &attr, IBV_QPS_RTR);
	if (!error)
		return dct;
	assert_ok(ibv_destroy_qp(dct));
	errno = error;
	return NULL;
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

const struct object_kind object_kinds[] = {
	[OBJECT_PD] = { create_pd, destroy_pd, "alloc_pd", "dealloc_pd" },
	[OBJECT_UAR] = { create_uar, destroy_uar, "alloc_uar", "dealloc_uar" },
	[OBJECT_CQ] = { create_cq, destroy_cq, "create_cq", "destroy_cq" },
	[OBJECT_SRQ] = { create_srq, destroy_srq, "create_rmp", "destroy_rmp" },
	[OBJECT_XRCD] = { create_xrcd, destroy_xrcd, "alloc_xrcd",
			  "dealloc_xrcd" },
	[OBJECT_XRC_SRQ] = { create_xrc_srq, destroy_srq, "create_xrc_srq",
			     "destroy_xrc_srq" },
	[OBJECT_MW] = { create_mw, destroy_mw, "create_mkey", "destroy_mkey" },
	[OBJECT_QP] = { create_qp, destroy_qp, "create_qp", "destroy_qp" },
	[OBJECT_XRC_TARGET] = { create_xrc_target, destroy_qp, "create_qp",
				"destroy_qp" },
	[OBJECT_DCT] = { create_dct, destroy_qp, "create_dct", "destroy_dct" },
};

struct nic objects_prepare(void)
{
	nic = mlx5_open();
	domain = assert_created(create_xrcd());
	rc_attr = connection_defaults(&nic, RC);
	dct_attr = dct_defaults(&nic);
	for (int kind = 0; kind < OBJECT_KINDS; kind++)
		assert_created(object_kinds[kind].create());
	return nic;
}
