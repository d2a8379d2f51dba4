// SPDX-License-Identifier: GPL-2.0
/* Receives frames into RQs. */
#include <netinet/in.h>
#include <string.h>

#include "mlx5/ethernet.h"

#define CRC32_POLYNOMIAL 0xedb88320

void mlx5_count_frame(struct traffic *by_cast, const u8 *frame, u32 size)
{
	static const u8 everyone[ETH_ALEN] = { 0xff, 0xff, 0xff,
					       0xff, 0xff, 0xff };
	enum mlx5_cast cast = frame[0] & 1 ? MLX5_MULTICAST : MLX5_UNICAST;

	if (!memcmp(frame, everyone, sizeof(everyone)))
		cast = MLX5_BROADCAST;
	count_message(&by_cast[cast], size);
}

static __le32 frame_check_sequence(const u8 *frame, u32 size)
{
	u32 crc = UINT32_MAX;

	for (u32 i = 0; i < size; i++) {
		crc ^= frame[i];
		for (u32 bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	return htole32(~crc);
}

/* Returns the size of what the RQ's owner gets. */
static u32 edit(const struct mlx5_rq *rq, const struct mlx5_arrival *arrival,
		u8 *edited, struct mlx5_cqe *cqe)
{
	u32 size = arrival->size;
	__le32 fcs;

	memcpy(edited, arrival->frame, size);
	if (IFC_GET(rqc, rq->context, scatter_fcs)) {
		fcs = frame_check_sequence(edited, size);
		memcpy(edited + size, &fcs, sizeof(fcs));
		size += sizeof(fcs);
	}
	if (arrival->layout.has_vlan && !IFC_GET(rqc, rq->context, vsd)) {
		size -= VLAN_TAG_SIZE;
		memmove(edited + ETHERNET_TYPE,
			edited + ETHERNET_TYPE + VLAN_TAG_SIZE,
			size - ETHERNET_TYPE);
		cqe->headers |= MLX5_CQE_HAS_VLAN;
		cqe->vlan = htobe16(arrival->layout.vlan);
	}
	return size;
}

static bool has_right_checksum(const struct mlx5_arrival *arrival,
			       bool of_transport)
{
	u8 corrected[MAX_FRAME_SIZE];

	memcpy(corrected, arrival->frame, arrival->size);
	frame_fill_checksums(corrected, arrival->size, !of_transport,
			     of_transport);
	return !memcmp(corrected, arrival->frame, arrival->size);
}

static void describe(const struct mlx5_arrival *arrival, struct mlx5_cqe *cqe)
{
	const struct frame_layout *layout = &arrival->layout;

	if (!layout->network)
		return;
	cqe->checksum =
		htobe16(ones_sum(0, arrival->frame + layout->network,
				 layout->network_end - layout->network));
	cqe->headers |= field_prep(MLX5_CQE_NETWORK_TYPE,
				   layout->ip_version == 6 ? 1 : 2);
	if (has_right_checksum(arrival, false))
		cqe->verified |= MLX5_CQE_NETWORK_OK;
	if (!layout->transport)
		return;
	cqe->headers |= field_prep(MLX5_CQE_TRANSPORT_TYPE,
				   layout->protocol == IPPROTO_TCP ? 1 : 2);
	if (has_right_checksum(arrival, true))
		cqe->verified |= MLX5_CQE_TRANSPORT_OK;
}

static enum wc_status scatter(struct mlx5_rq *rq, const struct recv_wr *wr,
			      const u8 *frame, u32 size)
{
	struct buffer target;

	if (wr->status)
		return wr->status;
	if (!buffer_resolve(&target, &rq->object.mlx5->port,
			    IFC_GET(rqc, rq->context, wq.pd), wr->sges,
			    wr->sge_count, ACCESS_LOCAL_WRITE))
		return WC_LOCAL_PROTECTION;
	if (size > target.length)
		return WC_LOCAL_LENGTH;
	return buffer_write(&target, 0, frame, size) ? WC_SUCCESS :
						       WC_LOCAL_DMA_FAULT;
}

static bool complete(struct mlx5_rq *rq, const struct recv_wr *wr,
		     enum wc_status status, struct mlx5_cqe *cqe)
{
	cqe->user_index = htobe32(IFC_GET(rqc, rq->context, user_index));
	if (status || !cqe->opcode_and_queue)
		cqe->opcode_and_queue = htobe32(rq->object.number);
	cqe->wqe_index = htobe16(wr->id);
	cqe->syndrome = mlx5_syndrome(status);
	cqe->flags = field_prep(MLX5_CQE_KIND, status ? MLX5_CQE_RECEIVE_ERROR :
							MLX5_CQE_GOT_SEND);
	return mlx5_cq_post(rq->cq, cqe, NULL);
}

void mlx5_rq_fail(struct mlx5_rq *rq)
{
	rq->state = MLX5_RQC_STATE_ERR;
	mlx5_rq_refresh(&rq->rq);
	for (;;) {
		struct mlx5_cqe cqe = {};
		struct recv_wr wr = {};

		if (!mlx5_rq_fetch(&rq->rq, &wr) ||
		    !complete(rq, &wr, WC_FLUSHED, &cqe))
			return;
	}
}

static void deliver(struct mlx5_rq *rq, const struct mlx5_arrival *arrival,
		    struct mlx5_cqe *cqe)
{
	struct mlx5_counter_set *sets = rq->object.mlx5->state.counter_sets;
	u8 edited[MAX_FRAME_SIZE + ETH_FCS_LEN];
	struct recv_wr wr = {};
	enum wc_status status;
	u32 size;

	mlx5_rq_refresh(&rq->rq);
	if (!mlx5_rq_fetch(&rq->rq, &wr)) {
		sets[IFC_GET(rqc, rq->context, counter_set_id)]
			.transport.out_of_buffer++;
		return;
	}
	size = edit(rq, arrival, edited, cqe);
	describe(arrival, cqe);
	cqe->length = htobe32(size);
	status = scatter(rq, &wr, edited, size);
	if (!complete(rq, &wr, status, cqe) || status)
		mlx5_rq_fail(rq);
}

/* Whatever their names say, the bits let a domain's own frames in. */
static bool blocks(const struct mlx5_tir *tir,
		   const struct mlx5_arrival *arrival)
{
	u8 cast = arrival->frame[0] & 1 ?
			  MLX5_TIRC_SELF_LB_BLOCK_BLOCK_MULTICAST :
			  MLX5_TIRC_SELF_LB_BLOCK_BLOCK_UNICAST;

	return arrival->sender_domain ==
		       IFC_GET(tirc, tir->context, transport_domain) &&
	       !(IFC_GET(tirc, tir->context, self_lb_block) & cast);
}

void mlx5_tir_receive(struct mlx5_tir *tir, struct mlx5_arrival *arrival)
{
	struct mlx5_cqe cqe = { .opcode_and_queue =
					htobe32(arrival->flow_tag) };
	struct mlx5_rq *rq = tir->rq;
	u32 hash = 0;

	if (!rq) {
		if (mlx5_rss_hash(tir, arrival, &hash))
			cqe.hash_type = field_prep(
				MLX5_CQE_HASHED_NETWORK,
				arrival->layout.ip_version == 4 ? 1 : 2);
		cqe.hash = htobe32(hash);
		rq = mlx5_find(tir->object.mlx5, MLX5_RQ,
			       tir->rqt->rqs[hash % tir->rqt->size]);
	}
	if (!rq || rq->state != MLX5_RQC_STATE_RDY || blocks(tir, arrival))
		return;
	arrival->was_taken = true;
	deliver(rq, arrival, &cqe);
}

void mlx5_take_frame(struct mlx5 *mlx5, const u8 *frame, u32 size,
		     u32 sender_domain)
{
	struct mlx5_arrival arrival = {
		.frame = frame,
		.size = size,
		.layout = frame_parse(frame, size),
		.sender_domain = sender_domain,
	};

	/* The driver's MTU counts a VLAN tag and the FCS, and its buffers the tag. */
	if (size > MAX_FRAME_SIZE || size + ETH_FCS_LEN > mlx5->state.port_mtu)
		return;
	mlx5_steer(mlx5, &arrival);
	if (arrival.was_taken)
		mlx5_count_frame(mlx5->state.frames_in, frame, size);
}

void mlx5_receive_frame(struct port *port, const u8 *frame, u32 size)
{
	mlx5_take_frame(mlx5_of_port(port), frame, size, 0);
}
