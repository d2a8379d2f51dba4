// SPDX-License-Identifier: GPL-2.0
/* Sends the frames of SQs, and receives frames into RQs. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/ethernet.h"

/* A tiny MSS must not turn one WQE into a flood. */
#define MIN_MSS 32

static void count_frame(struct traffic *by_cast, const u8 *frame, u32 size)
{
	static const u8 everyone[ETH_ALEN] = { 0xff, 0xff, 0xff,
					       0xff, 0xff, 0xff };
	enum mlx5_cast cast = frame[0] & 1 ? MLX5_MULTICAST : MLX5_UNICAST;

	if (!memcmp(frame, everyone, sizeof(everyone)))
		cast = MLX5_BROADCAST;
	count_message(&by_cast[cast], size);
}

static void emit(void *context, const u8 *frame, u32 size)
{
	struct mlx5 *mlx5 = context;

	if (size > mlx5->state.port_mtu)
		return;
	count_frame(mlx5->state.frames_out, frame, size);
	fabric_send_frame(&mlx5->port, frame, size);
}

static enum wc_status offload(struct mlx5 *mlx5, u8 opcode,
			      const struct mlx5_ethernet_segment *ethernet,
			      u8 *packet, u32 size)
{
	u16 mss = be16toh(ethernet->mss);

	if (opcode == MLX5_WQE_LSO)
		return mss >= MIN_MSS && frame_segment(packet, size, mss, emit,
						       mlx5) ?
			       WC_SUCCESS :
			       WC_LOCAL_MALFORMED;
	frame_fill_checksums(packet, size,
			     ethernet->checksums & MLX5_CHECKSUM_NETWORK,
			     ethernet->checksums & MLX5_CHECKSUM_TRANSPORT);
	emit(mlx5, packet, size);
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
		status = offload(mlx5, wqe->control.opcode, &ethernet, packet,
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
	if ((opcode != MLX5_WQE_SEND && opcode != MLX5_WQE_LSO) ||
	    !IFC_GET(sqc, sq->context, tis_lst_sz))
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

static enum wc_status scatter(struct mlx5_rq *rq, const struct recv_wr *wr,
			      const u8 *frame, u32 size, u32 tag_size)
{
	const u8 *rest = frame + ETHERNET_TYPE + tag_size;
	struct buffer target;

	if (wr->status)
		return wr->status;
	if (!buffer_resolve(&target, &rq->object.mlx5->port,
			    IFC_GET(rqc, rq->context, wq.pd), wr->sges,
			    wr->sge_count, ACCESS_LOCAL_WRITE))
		return WC_LOCAL_PROTECTION;
	if (size - tag_size > target.length)
		return WC_LOCAL_LENGTH;
	if (!buffer_write(&target, 0, frame, ETHERNET_TYPE) ||
	    !buffer_write(&target, ETHERNET_TYPE, rest, frame + size - rest))
		return WC_LOCAL_DMA_FAULT;
	return WC_SUCCESS;
}

static void deliver(struct mlx5_rq *rq, const struct recv_wr *wr,
		    const u8 *frame, u32 size,
		    const struct frame_layout *layout)
{
	bool strips = layout->has_vlan && !IFC_GET(rqc, rq->context, vsd);
	u32 tag_size = strips ? VLAN_TAG_SIZE : 0;
	enum wc_status status = scatter(rq, wr, frame, size, tag_size);
	struct mlx5_cqe cqe = {
		.checksum = htobe16(
			ones_sum(0, frame + layout->network,
				 layout->network_end - layout->network)),
		.headers = strips ? MLX5_CQE_HAS_VLAN : 0,
		.vlan = htobe16(strips ? layout->vlan : 0),
		.user_index = htobe32(IFC_GET(rqc, rq->context, user_index)),
		.length = htobe32(size - tag_size),
		.opcode_and_queue = htobe32(rq->object.number),
		.wqe_index = htobe16(wr->id),
		.syndrome = mlx5_syndrome(status),
		.flags = field_prep(MLX5_CQE_KIND,
				    status ? MLX5_CQE_RECEIVE_ERROR :
					     MLX5_CQE_GOT_SEND),
	};

	if (!mlx5_cq_post(rq->cq, &cqe, NULL) || status)
		rq->state = MLX5_RQC_STATE_ERR;
}

void mlx5_receive_frame(struct port *port, const u8 *frame, u32 size)
{
	struct frame_layout layout = frame_parse(frame, size);
	struct mlx5 *mlx5 = mlx5_of_port(port);
	struct mlx5_tir *tir = mlx5_steer(mlx5, frame, &layout);
	struct recv_wr wr = {};
	struct mlx5_rq *rq;

	/* The driver's MTU counts a VLAN tag and the FCS, and its buffers the tag. */
	if (!tir || size + ETH_FCS_LEN > mlx5->state.port_mtu)
		return;
	rq = tir->rq ?: mlx5_find(mlx5, MLX5_RQ, tir->rqt->rqs[0]);
	if (!rq || rq->state != MLX5_RQC_STATE_RDY)
		return;

	count_frame(mlx5->state.frames_in, frame, size);
	mlx5_rq_refresh(&rq->rq);
	if (mlx5_rq_fetch(&rq->rq, &wr))
		deliver(rq, &wr, frame, size, &layout);
	else
		mlx5->state
			.counter_sets[IFC_GET(rqc, rq->context, counter_set_id)]
			.transport.out_of_buffer++;
}
