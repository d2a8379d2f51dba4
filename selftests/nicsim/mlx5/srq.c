// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues: RMPs for QPs and DCTs, and XRC SRQs. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"

static_assert(IFC_SIZE(xrc_srqc) <= IFC_SIZE(rmpc));

static void release_srq(struct mlx5_object *object)
{
	free(container_of(object, struct mlx5_srq, object)->rq.ring.pages);
}

static struct mlx5_srq *create_srq(struct mlx5_command *command, u32 pd,
				   u64 record)
{
	struct mlx5_srq *srq = mlx5_create(command, sizeof(*srq));

	if (!srq)
		return NULL;
	srq->object.release = release_srq;
	srq->pd = pd;
	srq->rq.mlx5 = command->mlx5;
	srq->rq.record = record;
	srq->rq.is_linked = true;
	return mlx5_use(command, MLX5_PD, pd) &&
			       mlx5_check_record(command, record) ?
		       srq :
		       NULL;
}

bool mlx5_create_rmp(struct mlx5_command *command)
{
	const u8 *wq = IN_AT(create_rmp, ctx.wq);
	struct mlx5_srq *srq;

	if (IN(create_rmp, ctx.state) != MLX5_RMPC_STATE_RDY ||
	    IFC_GET(wq, wq, wq_type) != MLX5_WQ_TYPE_LINKED_LIST)
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"an RMP starts as a linked list that is ready");
	srq = create_srq(command, IFC_GET(wq, wq, pd),
			 IFC_GET(wq, wq, dbr_addr));
	if (!srq)
		return false;
	memcpy(srq->context, IN_AT(create_rmp, ctx), IFC_SIZE(rmpc));
	srq->limit = IFC_GET(wq, wq, lwm);
	return mlx5_ring_map_wq(command, &srq->rq.ring, wq);
}

bool mlx5_modify_rmp(struct mlx5_command *command)
{
	struct mlx5_srq *srq = command->object;

	if (IN(modify_rmp, rmp_state) != MLX5_RMPC_STATE_RDY ||
	    IN(modify_rmp, ctx.state) != MLX5_RMPC_STATE_RDY)
		return mlx5_refuse(command, MLX5_BAD_RESOURCE_STATE);
	if (IN(modify_rmp, bitmask.lwm))
		srq->limit = IN(modify_rmp, ctx.wq.lwm);
	return true;
}

bool mlx5_query_rmp(struct mlx5_command *command)
{
	struct mlx5_srq *srq = command->object;

	memcpy(OUT_AT(query_rmp, rmp_context), srq->context, IFC_SIZE(rmpc));
	OUT(query_rmp, rmp_context.wq.lwm, srq->limit);
	return true;
}

/* Its context is an srqc with a user index, and only that has a whole dbr_addr. */
bool mlx5_create_xrc_srq(struct mlx5_command *command)
{
	const u8 *context = IN_AT(create_xrc_srq, xrc_srq_context_entry);
	struct mlx5_page_list list = {
		.addresses = IN_AT(create_xrc_srq, pas),
		.log_page_size = IFC_GET(xrc_srqc, context, log_page_size),
		.page_offset = IFC_GET(xrc_srqc, context, page_offset),
	};
	struct mlx5_srq *srq = create_srq(command,
					  IFC_GET(xrc_srqc, context, pd),
					  IFC_GET(srqc, context, dbr_addr));

	if (!srq)
		return false;
	memcpy(srq->context, context, IFC_SIZE(xrc_srqc));
	srq->limit = IFC_GET(xrc_srqc, context, lwm);
	srq->xrcd = IFC_GET(xrc_srqc, context, xrcd);
	srq->user_index = IFC_GET(xrc_srqc, context, user_index);
	srq->rq.ring.log_entries = IFC_GET(xrc_srqc, context, log_xrc_srq_size);
	srq->rq.ring.log_stride = MLX5_LOG_SEGMENT_SIZE +
				  IFC_GET(xrc_srqc, context, log_rq_stride);
	srq->cq = mlx5_use(command, MLX5_CQ, IFC_GET(xrc_srqc, context, cqn));
	return srq->cq && mlx5_use(command, MLX5_XRCD, srq->xrcd) &&
	       srq->rq.ring.log_stride <= MLX5_LOG_MAX_RECV_WQE &&
	       mlx5_ring_map(command, &srq->rq.ring, &list, 0);
}

bool mlx5_arm_xrc_srq(struct mlx5_command *command)
{
	struct mlx5_srq *srq = command->object;

	srq->limit = IN(arm_xrc_srq, lwm);
	return true;
}

bool mlx5_query_xrc_srq(struct mlx5_command *command)
{
	struct mlx5_srq *srq = command->object;

	memcpy(OUT_AT(query_xrc_srq, xrc_srq_context_entry), srq->context,
	       IFC_SIZE(xrc_srqc));
	OUT(query_xrc_srq, xrc_srq_context_entry.lwm, srq->limit);
	return true;
}

bool mlx5_srq_fetch(struct mlx5_srq *srq, struct recv_wr *wr)
{
	mlx5_rq_refresh(&srq->rq);
	if (!mlx5_rq_fetch(&srq->rq, wr))
		return false;
	wr->is_shared = true;
	wr->pd = srq->pd;
	if ((u16)(srq->rq.posted - srq->rq.fetched) < srq->limit) {
		srq->limit = 0;
		mlx5_object_event(&srq->object, MLX5_EVENT_SRQ_LIMIT);
	}
	return true;
}
