// SPDX-License-Identifier: GPL-2.0
/* A RoCE port's speed, which cannot change while its link stays up. */
#include <linux/mlx5/port.h>

#include "mlx5r.h"

/* Ethernet link modes, as bits of PTYS, and their nearest InfiniBand links. */
struct mlx5r_link_mode {
	u32 modes;
	u32 extended_modes;
	u16 speed;
	u8 width;
};

static const struct mlx5r_link_mode link_modes[] = {
	/* Up to 1 Gb/s, 5, 10 and 40 */
	{ GENMASK(1, 0) | GENMASK(25, 24), GENMASK(1, 0), IB_SPEED_SDR,
	  IB_WIDTH_1X },
	{ 0, BIT(3), IB_SPEED_DDR, IB_WIDTH_1X },
	{ GENMASK(4, 2) | GENMASK(14, 12) | BIT(26), BIT(4), IB_SPEED_QDR,
	  IB_WIDTH_1X },
	{ GENMASK(7, 6) | GENMASK(16, 15), BIT(5), IB_SPEED_QDR, IB_WIDTH_4X },
	/* 56 */
	{ BIT(8), 0, IB_SPEED_FDR, IB_WIDTH_4X },
	/* Lanes of 25 */
	{ GENMASK(29, 27), BIT(6), IB_SPEED_EDR, IB_WIDTH_1X },
	{ 0, BIT(7), IB_SPEED_EDR, IB_WIDTH_2X },
	{ GENMASK(23, 20), BIT(9), IB_SPEED_EDR, IB_WIDTH_4X },
	/* Lanes of 50 */
	{ BIT(18) | GENMASK(31, 30), BIT(8), IB_SPEED_HDR, IB_WIDTH_1X },
	{ 0, BIT(10), IB_SPEED_HDR, IB_WIDTH_2X },
	{ 0, BIT(12), IB_SPEED_HDR, IB_WIDTH_4X },
	{ 0, BIT(15), IB_SPEED_HDR, IB_WIDTH_8X },
	/* Lanes of 100 */
	{ 0, BIT(11), IB_SPEED_NDR, IB_WIDTH_1X },
	{ 0, BIT(13), IB_SPEED_NDR, IB_WIDTH_2X },
	{ 0, BIT(16), IB_SPEED_NDR, IB_WIDTH_4X },
	{ 0, BIT(19), IB_SPEED_NDR, IB_WIDTH_8X },
	/* Lanes of 200 */
	{ 0, BIT(14), IB_SPEED_XDR, IB_WIDTH_1X },
	{ 0, BIT(17), IB_SPEED_XDR, IB_WIDTH_2X },
	{ 0, BIT(20), IB_SPEED_XDR, IB_WIDTH_4X },
	{ 0, BIT(23), IB_SPEED_XDR, IB_WIDTH_8X },
};

/* Returns NULL if there is no link, or an ERR_PTR(). */
static const struct mlx5r_link_mode *read_mode(struct mlx5_core_dev *mdev)
{
	u32 reg[MLX5_ST_SZ_DW(ptys_reg)] = {};
	u32 mode = 0, extended_mode = 0;
	int i, err;

	MLX5_SET(ptys_reg, reg, local_port, MLX5R_PORT);
	MLX5_SET(ptys_reg, reg, proto_mask, MLX5_PTYS_EN);
	err = mlx5r_read_register(mdev, MLX5_REG_PTYS, reg);
	if (err)
		return ERR_PTR(err);

	if (MLX5_GET(ptys_reg, reg, ext_eth_proto_capability))
		extended_mode = MLX5_GET(ptys_reg, reg, ext_eth_proto_oper);
	else
		mode = MLX5_GET(ptys_reg, reg, eth_proto_oper);

	for (i = ARRAY_SIZE(link_modes) - 1; i >= 0; i--) {
		if ((link_modes[i].modes & mode) ||
		    (link_modes[i].extended_modes & extended_mode))
			return &link_modes[i];
	}
	return NULL;
}

static const struct mlx5r_link_mode *recall_mode(struct mlx5r_dev *dev)
{
	struct mlx5r_speed *speed = &dev->port.speed;
	const struct mlx5r_link_mode *mode;
	unsigned int events;

	spin_lock_irq(&speed->lock);
	mode = speed->mode;
	events = speed->events;
	spin_unlock_irq(&speed->lock);
	if (mode)
		return mode;

	mode = read_mode(dev->mdev);
	if (IS_ERR(mode))
		return mode;

	/* The answer may be older than an event that has come meanwhile. */
	spin_lock_irq(&speed->lock);
	if (speed->events == events)
		speed->mode = mode;
	spin_unlock_irq(&speed->lock);
	return mode;
}

/* Adds the speed and the width to @attr, which has the port's state. */
int mlx5r_query_speed(struct mlx5r_dev *dev, struct ib_port_attr *attr)
{
	const struct mlx5r_link_mode *mode;

	/* No event need tell of the cable if a vport is held down, or up. */
	if (attr->state == IB_PORT_ACTIVE && mlx5_core_is_pf(dev->mdev))
		mode = recall_mode(dev);
	else
		mode = read_mode(dev->mdev);
	if (IS_ERR(mode))
		return PTR_ERR(mode);

	/* Verbs have no way to say that there is no link. */
	attr->active_speed = mode ? mode->speed : IB_SPEED_QDR;
	attr->active_width = mode ? mode->width : IB_WIDTH_4X;
	return 0;
}

/* For each event of the port or its netdev, before anybody else hears of it. */
void mlx5r_forget_speed(struct mlx5r_dev *dev)
{
	struct mlx5r_speed *speed = &dev->port.speed;
	unsigned long flags;

	spin_lock_irqsave(&speed->lock, flags);
	speed->mode = NULL;
	speed->events++;
	spin_unlock_irqrestore(&speed->lock, flags);
}
