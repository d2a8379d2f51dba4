// SPDX-License-Identifier: GPL-2.0
/* Objects that carry nothing, for the fields that a QP's context must fill. */
#include "queues.h"

static void free_xrcd(struct mlx5r_dev *dev, u32 xrcdn)
{
	mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DEALLOC_XRCD, xrcdn, true);
}

int mlx5r_spares_start(struct mlx5r_dev *dev)
{
	struct mlx5r_spares *spares = &dev->spares;
	int err;

	mutex_init(&spares->lock);
	if (!mlx5r_has(dev, MLX5R_CAP_XRC))
		return 0;

	err = mlx5r_cmd_alloc(dev->mdev, MLX5_CMD_OP_ALLOC_XRCD,
			      &spares->xrcd_with_srq);
	if (err)
		return err;

	err = mlx5r_cmd_alloc(dev->mdev, MLX5_CMD_OP_ALLOC_XRCD,
			      &spares->xrcd_without_srq);
	if (err)
		free_xrcd(dev, spares->xrcd_with_srq);
	return err;
}

/* What has been made stays, so a later attempt goes on from there. */
static int make_missing(struct mlx5r_dev *dev, struct mlx5r_spares *spares)
{
	const struct ib_cq_init_attr one_entry = { .cqe = 1 };
	struct ib_device *ibdev = &dev->vdev.ibdev;
	int err;

	if (!spares->pd) {
		struct ib_pd *pd = ib_alloc_pd(ibdev, 0);

		if (IS_ERR(pd))
			return PTR_ERR(pd);
		spares->pd = pd;
	}
	if (!spares->cq) {
		struct ib_cq *cq =
			ib_create_cq(ibdev, NULL, NULL, NULL, &one_entry);

		if (IS_ERR(cq))
			return PTR_ERR(cq);
		spares->cq = cq;
	}
	if (!spares->xrc_srq && mlx5r_has(dev, MLX5R_CAP_XRC)) {
		err = mlx5r_create_spare_srq(dev, true, &spares->xrc_srq);
		if (err)
			return err;
	}
	return spares->srq ? 0 :
			     mlx5r_create_spare_srq(dev, false, &spares->srq);
}

/* Making these takes verbs, which work only once the device is registered. */
int mlx5r_spares_complete(struct mlx5r_dev *dev)
{
	int err;

	mutex_lock(&dev->spares.lock);
	err = make_missing(dev, &dev->spares);
	mutex_unlock(&dev->spares.lock);
	return err;
}

void mlx5r_spares_stop(struct mlx5r_dev *dev)
{
	struct mlx5r_spares *spares = &dev->spares;

	mlx5r_destroy_spare_srq(dev, spares->srq);
	mlx5r_destroy_spare_srq(dev, spares->xrc_srq);
	if (mlx5r_has(dev, MLX5R_CAP_XRC)) {
		free_xrcd(dev, spares->xrcd_without_srq);
		free_xrcd(dev, spares->xrcd_with_srq);
	}
	if (spares->cq)
		ib_destroy_cq(spares->cq);
	if (spares->pd)
		ib_dealloc_pd(spares->pd);
}
