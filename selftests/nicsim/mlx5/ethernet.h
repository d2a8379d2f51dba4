/* SPDX-License-Identifier: GPL-2.0 */
/* The queues and the steering that carry the netdev's frames. */
#ifndef NICSIM_MLX5_ETHERNET_H
#define NICSIM_MLX5_ETHERNET_H

#include "mlx5/mlx5.h"
#include "transport/ethernet.h"

/* The states of SQs and RQs have the same codes. */
struct mlx5_sq {
	struct mlx5_object object;
	struct mlx5_send_queue sq;
	u8 context[IFC_SIZE(sqc)];
	u8 state;
	struct mlx5_cq *cq;
};

struct mlx5_rq {
	struct mlx5_object object;
	struct mlx5_receive_queue rq;
	u8 context[IFC_SIZE(rqc)];
	u8 state;
	struct mlx5_cq *cq;
};

struct mlx5_rqt {
	struct mlx5_object object;
	u32 max_size, size;
	u32 rqs[BIT(MLX5_LOG_MAX_RQT_SIZE)];
};

/* It leads to one of the two. */
struct mlx5_tir {
	struct mlx5_object object;
	struct mlx5_rq *rq;
	struct mlx5_rqt *rqt;
};

/* frames.c */
void mlx5_transmit(struct mlx5_send_queue *queue);
void mlx5_receive_frame(struct port *port, const u8 *frame, u32 size);

/* steering.c. Returns NULL for a frame that is to be dropped. */
struct mlx5_tir *mlx5_steer(struct mlx5 *mlx5, const u8 *frame,
			    const struct frame_layout *layout);

#endif /* NICSIM_MLX5_ETHERNET_H */
