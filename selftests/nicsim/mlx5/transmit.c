// SPDX-License-Identifier: GPL-2.0
/* Sends the frames of SQs. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/ethernet.h"

/* A tiny MSS must not turn one WQE into a flood. */
#define MIN_MSS 32

static bool loops_back(const struct mlx5 *mlx5, const u8 *frame)
{
	if (frame[0] & 1)
		return !mlx5->state.no_multicast_loopback;
	return !mlx5->state.no_unicast_loopback &&
	       get_be(frame, ETH_ALEN) == mlx5_mac(mlx5);
}

static void emit(void *context, const u8 *frame, u32 size)
{
	struct mlx5_sq *sq = context;
	struct mlx5 *mlx5 = sq->object.mlx5;

	if (size > mlx5->state.port_mtu)
		return;
	mlx5_count_frame(mlx5->state.frames_out, frame, size);
	fabric_send_frame(&mlx5->port, frame, size);
	if (loops_back(mlx5, frame))
		mlx5_take_frame(mlx5, frame, size, sq->tis->domain);
}

static enum wc_status offload(struct mlx5_sq *sq, u8 opcode,
			      const struct mlx5_ethernet_segment *ethernet,
			      u8 *packet, u32 size)
{
	u16 mss = be16toh(ethernet->mss);

	if (opcode == MLX5_WQE_LSO)
		return mss >= MIN_MSS && frame_segment(packet, size, mss, emit,
						       sq) ?
			       WC_SUCCESS :
			       WC_LOCAL_MALFORMED;
	frame_fill_checksums(packet, size,
			     ethernet->checksums & MLX5_CHECKSUM_NETWORK,
			     ethernet->checksums & MLX5_CHECKSUM_TRANSPORT);
	emit(sq, packet, size);
	return WC_SUCCESS;
}

/* The headers that the Ethernet segment holds become the first inline data. */
static bool take_headers(struct mlx5_wqe *wqe,
			 struct mlx5_ethernet_segment *ethernet,
			 struct send_wr *wr)
{
	if (!mlx5_wqe_take(wqe, ethernet,
			   offsetof(struct mlx5_ethernet_segment, header)))
		return false;
	wr->inline_length = be16toh(ethernet->header_size);
	if (!mlx5_wqe_take(wqe, wr->inline_data, wr->inline_length))
		return false;
	wqe->read =
		div_round_up(wqe->read, MLX5_SEGMENT_SIZE) * MLX5_SEGMENT_SIZE;
	return true;
}

static enum wc_status send_packet(struct mlx5_sq *sq, struct mlx5_wqe *wqe)
{
	struct mlx5 *mlx5 = sq->object.mlx5;
	struct mlx5_ethernet_segment ethernet;
	enum wc_status status = WC_LOCAL_DMA_FAULT;
	struct send_wr wr = {};
	struct buffer body;
	u8 *packet;
	u64 size;

	if (!take_headers(wqe, &ethernet, &wr) ||
	    mlx5_wqe_take_payload(wqe, &wr))
		return WC_LOCAL_MALFORMED;
	if (!buffer_resolve(&body, &mlx5->port,
			    IFC_GET(sqc, sq->context, wq.pd), wr.sges,
			    wr.sge_count, ACCESS_LOCAL_READ))
		return WC_LOCAL_PROTECTION;
	size = wr.inline_length + body.length;
	if (size < ETH_HLEN || size > BIT(MLX5_LOG_MAX_LSO))
		return WC_LOCAL_LENGTH;

	packet = zalloc(size);
	memcpy(packet, wr.inline_data, wr.inline_length);
	if (buffer_read(&body, packet + wr.inline_length))
		status = offload(sq, wqe->control.opcode, &ethernet, packet,
				 size);
	free(packet);
	return status;
}

static enum wc_status execute(struct mlx5_sq *sq, struct mlx5_wqe *wqe)
{
	u8 opcode = wqe->control.opcode;

	if (sq->state == MLX5_SQC_STATE_ERR)
		return WC_FLUSHED;
	if (!wqe->size)
		return WC_LOCAL_MALFORMED;
	if (opcode == MLX5_WQE_NOP)
		return WC_SUCCESS;
	if ((opcode != MLX5_WQE_SEND && opcode != MLX5_WQE_LSO) || !sq->tis)
		return WC_LOCAL_UNSUPPORTED;
	return send_packet(sq, wqe);
}

void mlx5_transmit(struct mlx5_send_queue *queue)
{
	struct mlx5_sq *sq = container_of(queue, struct mlx5_sq, sq);
	struct mlx5_wqe wqe = {};

	while (sq->state != MLX5_SQC_STATE_RST && mlx5_sq_fetch(queue, &wqe)) {
		enum wc_status status = execute(sq, &wqe);
		struct mlx5_cqe cqe = {
			.user_index =
				htobe32(IFC_GET(sqc, sq->context, user_index)),
			.opcode_and_queue =
				htobe32(field_prep(MLX5_CQE_WQE_OPCODE,
						   wqe.control.opcode) |
					queue->number),
			.wqe_index = htobe16(wqe.index),
			.syndrome = mlx5_syndrome(status),
			.flags = field_prep(MLX5_CQE_KIND,
					    status ? MLX5_CQE_SEND_ERROR :
						     MLX5_CQE_SENT),
		};

		if (!status && !(wqe.control.flags & MLX5_CONTROL_SIGNALLED))
			continue;
		if (!mlx5_cq_post(sq->cq, &cqe, NULL) || status)
			sq->state = MLX5_SQC_STATE_ERR;
	}
}
