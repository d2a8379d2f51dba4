/* SPDX-License-Identifier: GPL-2.0 */
/* The queues and the steering that carry the frames of the netdev and of raw QPs. */
#ifndef NICSIM_MLX5_ETHERNET_H
#define NICSIM_MLX5_ETHERNET_H

#include "mlx5/mlx5.h"
#include "transport/ethernet.h"

struct mlx5_tis {
	struct mlx5_object object;
	u32 domain;
};

/* The states of SQs and RQs have the same codes. */
struct mlx5_sq {
	struct mlx5_object object;
	struct mlx5_send_queue sq;
	u8 context[IFC_SIZE(sqc)];
	u8 state;
	struct mlx5_cq *cq;
	struct mlx5_tis *tis;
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

struct mlx5_tir {
	struct mlx5_object object;
	u8 context[IFC_SIZE(tirc)];
	/* It leads to one of the two. */
	struct mlx5_rq *rq;
	struct mlx5_rqt *rqt;
};

/* A frame on its way to RQs. */
struct mlx5_arrival {
	const u8 *frame;
	u32 size;
	struct frame_layout layout;
	u32 sender_domain; /* 0 unless it has looped back */
	u32 flow_tag;
	bool was_taken;
};

/* transmit.c */
void mlx5_transmit(struct mlx5_send_queue *queue);

/* receive.c */
void mlx5_count_frame(struct traffic *by_cast, const u8 *frame, u32 size);
void mlx5_take_frame(struct mlx5 *mlx5, const u8 *frame, u32 size,
		     u32 sender_domain);
void mlx5_receive_frame(struct port *port, const u8 *frame, u32 size);
void mlx5_tir_receive(struct mlx5_tir *tir, struct mlx5_arrival *arrival);
/* Enters the error state, and flushes what is posted by now. */
void mlx5_rq_fail(struct mlx5_rq *rq);

/* rss.c. Returns false if the TIR does not hash such a frame. */
bool mlx5_rss_hash(const struct mlx5_tir *tir,
		   const struct mlx5_arrival *arrival, u32 *hash);

/* steering.c. Gives the frame to each TIR that a flow names for it. */
void mlx5_steer(struct mlx5 *mlx5, struct mlx5_arrival *arrival);

#endif /* NICSIM_MLX5_ETHERNET_H */
