// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "mlx5_objects.h"
#include "mlx5_uverbs.h"

static struct nic nic;
static struct ibv_qp_init_attr_ex dct_attr;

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

static void *create_mw(void)
{
	return ibv_alloc_mw(nic.pd, IBV_MW_TYPE_2);
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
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

const struct object_kind object_kinds[] = {
	[OBJECT_PD] = { object_create_pd, object_destroy_pd, "alloc_pd",
			"dealloc_pd" },
	[OBJECT_UAR] = { create_uar, destroy_uar, "alloc_uar", "dealloc_uar" },
	[OBJECT_CQ] = { object_create_cq, object_destroy_cq, "create_cq",
			"destroy_cq" },
	[OBJECT_SRQ] = { object_create_srq, object_destroy_srq, "create_rmp",
			 "destroy_rmp" },
	[OBJECT_XRCD] = { object_create_xrcd, object_destroy_xrcd, "alloc_xrcd",
			  "dealloc_xrcd" },
	[OBJECT_XRC_SRQ] = { object_create_xrc_srq, object_destroy_srq,
			     "create_xrc_srq", "destroy_xrc_srq" },
	[OBJECT_MW] = { create_mw, destroy_mw, "create_mkey", "destroy_mkey" },
	[OBJECT_QP] = { object_create_qp, object_destroy_qp, "create_qp",
			"destroy_qp" },
	[OBJECT_XRC_TARGET] = { object_create_xrc_target, object_destroy_qp,
				"create_qp", "destroy_qp" },
	[OBJECT_DCT] = { create_dct, object_destroy_qp, "create_dct",
			 "destroy_dct" },
};

struct nic objects_prepare(void)
{
	nic = mlx5_open();
	objects_belong_to(&nic);
	dct_attr = dct_defaults(&nic);
	for (int kind = 0; kind < OBJECT_KINDS; kind++)
		assert_created(object_kinds[kind].create());
	return nic;
}
