// SPDX-License-Identifier: GPL-2.0
/* Encodes the completions of QPs and DCTs. */
#include <string.h>

#include "mlx5/mlx5.h"

#define SHORT_DATA_SIZE 32
#define NO_USER_INDEX	MLX5_NUMBER_MASK

u8 mlx5_syndrome(enum wc_status status)
{
	switch (status) {
	case WC_SUCCESS:
		return 0;
	case WC_FLUSHED:
		return MLX5_FLUSHED;
	case WC_LOCAL_LENGTH:
		return MLX5_LOCAL_LENGTH;
	case WC_LOCAL_PROTECTION:
	case WC_LOCAL_DMA_FAULT:
		return MLX5_LOCAL_PROTECTION;
	case WC_LOCAL_BAD_KEY_CHANGE:
		return MLX5_BIND_FAILED;
	case WC_REMOTE_ACCESS:
		return MLX5_REMOTE_ACCESS;
	case WC_REMOTE_INVALID:
	case WC_REMOTE_LENGTH:
		return MLX5_REMOTE_INVALID;
	case WC_REMOTE_ABORTED:
		return MLX5_REMOTE_OPERATION;
	case WC_REMOTE_NOT_READY:
		return MLX5_RNR_RETRIES_EXCEEDED;
	case WC_REMOTE_DOWN:
	case WC_REMOTE_UNREACHABLE:
	case WC_REMOTE_OUT_OF_SEQUENCE:
		return MLX5_RETRIES_EXCEEDED;
	default:
		return MLX5_LOCAL_OPERATION;
	}
}

static enum mlx5_cqe_kind kind_of(const struct completion *completion)
{
	if (completion->status)
		return completion->is_receive ? MLX5_CQE_RECEIVE_ERROR :
						MLX5_CQE_SEND_ERROR;
	if (!completion->is_receive)
		return MLX5_CQE_SENT;
	if (completion->opcode == WR_WRITE)
		return MLX5_CQE_GOT_WRITE;
	if (completion->invalidated)
		return MLX5_CQE_GOT_INVALIDATE;
	return completion->has_immediate ? MLX5_CQE_GOT_IMMEDIATE :
					   MLX5_CQE_GOT_SEND;
}

static void encode_arrival(const struct mlx5_qp *qp,
			   const struct completion *arrival,
			   struct mlx5_cqe *cqe)
{
	static const u8 roce_headers[] = {
		[ROUTE_GRH] = 0, [ROUTE_UDP_IPV6] = 1, [ROUTE_UDP_IPV4] = 2
	};
	const struct route *route = arrival->route;
	u32 source = arrival->source_qp;

	if (qp->qp.service == SERVICE_UNRELIABLE_DATAGRAM &&
	    route->header != ROUTE_LOCAL)
		source |= MLX5_CQE_SOURCE_HAS_GRH;
	if (qp->object.mlx5->is_ethernet) {
		source |= field_prep(MLX5_CQE_SOURCE_LEVEL,
				     roce_headers[route->header]);
		cqe->headers = route->vlan ? MLX5_CQE_HAS_VLAN : 0;
		cqe->vlan = htobe16(route->vlan);
	} else {
		source |=
			field_prep(MLX5_CQE_SOURCE_LEVEL, route->service_level);
		cqe->source_lid = htobe16(route->link_source);
	}
	cqe->source = htobe32(source);

	if (arrival->has_immediate || arrival->invalidated)
		cqe->immediate = htobe32(arrival->immediate);
	else if (qp->type == MLX5_QPC_ST_QP1)
		cqe->immediate = htobe32(MLX5_DEFAULT_PKEY);
	if (arrival->solicited)
		cqe->flags |= MLX5_CQE_SOLICITED;
}

/* Returns what goes into the first half of a long entry, if anything does. */
static const u8 *encode_data(const struct mlx5_qp *qp,
			     const struct completion *completion,
			     struct mlx5_cqe *cqe)
{
	const struct completion_data *data = &completion->data;

	if (!data->length)
		return NULL;
	/* The short form covers the source, which a DCT's application needs. */
	if (data->length > SHORT_DATA_SIZE || qp->type == MLX5_TYPE_DCT) {
		cqe->flags |= MLX5_CQE_DATA_64;
		return data->bytes;
	}
	cqe->flags |= MLX5_CQE_DATA_32;
	memcpy(cqe, data->bytes, data->length);
	return NULL;
}

/* Software without user indices finds an XRC SRQ by its number. */
static u32 user_index_of(const struct mlx5_qp *qp, const struct mlx5_srq *srq)
{
	u32 index = srq && srq == qp->xrc_srq ? srq->user_index :
						qp->user_index;

	if (index != NO_USER_INDEX &&
	    mlx5_has(qp->object.mlx5, MLX5_HAS_CQE_VERSION_1))
		return index;
	return srq ? srq->object.number : 0;
}

static void count_error(struct mlx5_qp *qp, bool is_receive, u8 syndrome)
{
	struct mlx5_counter_set *set =
		&qp->object.mlx5->state.counter_sets[qp->counter_set];

	(is_receive ? set->receive_errors : set->send_errors)[syndrome]++;
}

bool mlx5_complete(struct qp *engine_qp, const struct completion *completion)
{
	struct mlx5_qp *qp = mlx5_qp_of(engine_qp);
	struct mlx5_cqe cqe = {
		.flags = field_prep(MLX5_CQE_KIND, kind_of(completion)),
		.wqe_index = htobe16(completion->id),
	};
	struct mlx5_cq *cq = qp->send_cq;
	struct mlx5_srq *srq = NULL;
	u32 queue = qp->object.number;
	const u8 *data = NULL;

	if (completion->is_receive) {
		srq = qp->xrc_srq ?: qp->srq;
		cq = qp->xrc_srq ? srq->cq : qp->receive_cq;
	} else {
		queue |=
			field_prep(MLX5_CQE_WQE_OPCODE, qp->wqe.control.opcode);
	}
	cqe.opcode_and_queue = htobe32(queue);
	cqe.user_index = htobe32(user_index_of(qp, srq));

	if (completion->status) {
		cqe.syndrome = mlx5_syndrome(completion->status);
		count_error(qp, completion->is_receive, cqe.syndrome);
	} else {
		cqe.length = htobe32(completion->length);
		if (completion->is_receive)
			encode_arrival(qp, completion, &cqe);
		data = encode_data(qp, completion, &cqe);
	}

	if (mlx5_cq_post(cq, &cqe, data))
		return true;
	if (engine_qp->state != QP_ERR && qp->type != MLX5_TYPE_DCT)
		mlx5_object_event(&qp->object, MLX5_EVENT_QP_FATAL);
	return false;
}
