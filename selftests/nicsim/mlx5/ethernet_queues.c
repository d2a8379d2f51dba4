// SPDX-License-Identifier: GPL-2.0
/* The commands for SQs, RQs and what connects them to the port. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"
#include "mlx5/ethernet.h"

#define RQ_VLAN	       MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD
#define RQ_COUNTER_SET MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID

bool mlx5_create_tis(struct mlx5_command *command)
{
	struct mlx5_tis *tis = mlx5_create(command, sizeof(*tis));

	if (!tis)
		return false;
	tis->domain = IN(create_tis, ctx.transport_domain);
	return mlx5_use(command, MLX5_TRANSPORT_DOMAIN, tis->domain);
}

static bool check_transition(struct mlx5_command *command, u8 state, u8 from,
			     u8 to)
{
	bool is_legal =
		to == MLX5_SQC_STATE_RST || to == MLX5_SQC_STATE_ERR ||
		(to == MLX5_SQC_STATE_RDY && from != MLX5_SQC_STATE_ERR);

	/* A driver cannot know that an error has just struck. */
	if (state != from && state == MLX5_SQC_STATE_ERR)
		return mlx5_refuse(command, MLX5_BAD_RESOURCE_STATE);
	if (state != from || !is_legal)
		return mlx5_violation(
			command, MLX5_BAD_RESOURCE_STATE,
			"illegal transition from %u to %u in state %u", from,
			to, state);
	return true;
}

static void release_sq(struct mlx5_object *object)
{
	struct mlx5_sq *sq = container_of(object, struct mlx5_sq, object);

	mlx5_sq_reset(&sq->sq);
	free(sq->sq.ring.pages);
}

bool mlx5_create_sq(struct mlx5_command *command)
{
	const u8 *sqc = IN_AT(create_sq, ctx), *wq = IFC_AT(sqc, sqc, wq);
	struct mlx5_sq *sq = mlx5_create(command, sizeof(*sq));

	if (!sq)
		return false;
	sq->object.release = release_sq;
	mlx5_sq_init(&sq->sq, &sq->object, mlx5_transmit);
	memcpy(sq->context, sqc, sizeof(sq->context));
	sq->sq.uar = IFC_GET(wq, wq, uar_page);
	sq->sq.record = IFC_GET(wq, wq, dbr_addr);
	sq->cq = mlx5_use(command, MLX5_CQ, IFC_GET(sqc, sqc, cqn));

	/* An SQ without a TIS runs only NOPs, and needs no PD. */
	if (IFC_GET(sqc, sqc, tis_lst_sz)) {
		sq->tis = mlx5_use(command, MLX5_TIS,
				   IFC_GET(sqc, sqc, tis_num_0));
		if (!sq->tis ||
		    !mlx5_use(command, MLX5_PD, IFC_GET(wq, wq, pd)))
			return false;
	}
	return sq->cq && IFC_GET(sqc, sqc, state) == MLX5_SQC_STATE_RST &&
	       IFC_GET(wq, wq, log_wq_stride) == MLX5_LOG_BLOCK_SIZE &&
	       mlx5_use(command, MLX5_UAR, sq->sq.uar) &&
	       mlx5_check_record(command, sq->sq.record) &&
	       mlx5_ring_map_wq(command, &sq->sq.ring, wq);
}

bool mlx5_modify_sq(struct mlx5_command *command)
{
	struct mlx5_sq *sq = command->object;
	u8 state = IN(modify_sq, ctx.state);

	if (IN(modify_sq, modify_bitmask) ||
	    !check_transition(command, sq->state, IN(modify_sq, sq_state),
			      state))
		return false;
	sq->state = state;
	if (state == MLX5_SQC_STATE_RST)
		mlx5_sq_reset(&sq->sq);
	return true;
}

bool mlx5_query_sq(struct mlx5_command *command)
{
	struct mlx5_sq *sq = command->object;

	memcpy(OUT_AT(query_sq, sq_context), sq->context, sizeof(sq->context));
	OUT(query_sq, sq_context.state, sq->state);
	return true;
}

static void release_rq(struct mlx5_object *object)
{
	free(container_of(object, struct mlx5_rq, object)->rq.ring.pages);
}

bool mlx5_create_rq(struct mlx5_command *command)
{
	const u8 *rqc = IN_AT(create_rq, ctx), *wq = IFC_AT(rqc, rqc, wq);
	struct mlx5_rq *rq = mlx5_create(command, sizeof(*rq));

	if (!rq)
		return false;
	rq->object.release = release_rq;
	memcpy(rq->context, rqc, sizeof(rq->context));
	rq->rq.mlx5 = command->mlx5;
	rq->rq.record = IFC_GET(wq, wq, dbr_addr);
	rq->cq = mlx5_use(command, MLX5_CQ, IFC_GET(rqc, rqc, cqn));

	if (IFC_GET(wq, wq, wq_type) != MLX5_WQ_TYPE_CYCLIC ||
	    IFC_GET(rqc, rqc, mem_rq_type))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "only cyclic RQs were offered");
	if (IFC_GET(rqc, rqc, scatter_fcs) &&
	    !mlx5_require(command, MLX5_HAS_SCATTER_FCS))
		return false;
	/* An RQ that only drops frames never takes a buffer, and needs no PD. */
	if (IFC_GET(wq, wq, pd) &&
	    !mlx5_use(command, MLX5_PD, IFC_GET(wq, wq, pd)))
		return false;
	return rq->cq && IFC_GET(rqc, rqc, state) == MLX5_RQC_STATE_RST &&
	       mlx5_check_counter_set(command,
				      IFC_GET(rqc, rqc, counter_set_id)) &&
	       mlx5_check_record(command, rq->rq.record) &&
	       mlx5_ring_map_wq(command, &rq->rq.ring, wq);
}

bool mlx5_modify_rq(struct mlx5_command *command)
{
	u64 mask = IN(modify_rq, modify_bitmask);
	struct mlx5_rq *rq = command->object;
	u8 state = IN(modify_rq, ctx.state);

	if (mask & ~(RQ_VLAN | RQ_COUNTER_SET) ||
	    !check_transition(command, rq->state, IN(modify_rq, rq_state),
			      state))
		return false;
	if (mask & RQ_COUNTER_SET) {
		u8 set = IN(modify_rq, ctx.counter_set_id);

		if (!mlx5_require(command, MLX5_HAS_RQ_COUNTER_SET) ||
		    !mlx5_check_counter_set(command, set))
			return false;
		IFC_SET(rqc, rq->context, counter_set_id, set);
	}
	if (mask & RQ_VLAN)
		IFC_SET(rqc, rq->context, vsd, IN(modify_rq, ctx.vsd));
	rq->state = state;
	if (state == MLX5_RQC_STATE_ERR)
		mlx5_rq_fail(rq);
	if (state == MLX5_RQC_STATE_RST) {
		rq->rq.posted = 0;
		rq->rq.fetched = 0;
		rq->rq.head = 0;
	}
	return true;
}

bool mlx5_query_rq(struct mlx5_command *command)
{
	struct mlx5_rq *rq = command->object;

	memcpy(OUT_AT(query_rq, rq_context), rq->context, sizeof(rq->context));
	OUT(query_rq, rq_context.state, rq->state);
	return true;
}

static bool fill_rqt(struct mlx5_command *command, struct mlx5_rqt *rqt,
		     const u8 *rqtc)
{
	u32 size = IFC_GET(rqtc, rqtc, rqt_actual_size);
	const u8 *list = IFC_AT(rqtc, rqtc, rq_num);
	u32 rqs[ARRAY_SIZE(rqt->rqs)] = {};

	if (!size || size > rqt->max_size)
		return false;
	for (u32 i = 0; i < size; i++) {
		rqs[i] = get_be32(list + i * sizeof(u32));
		if (!mlx5_lookup(command, MLX5_RQ, rqs[i]))
			return false;
	}
	memcpy(rqt->rqs, rqs, sizeof(rqs));
	rqt->size = size;
	return true;
}

bool mlx5_create_rqt(struct mlx5_command *command)
{
	struct mlx5_rqt *rqt = mlx5_create(command, sizeof(*rqt));

	if (!rqt)
		return false;
	rqt->max_size = IN(create_rqt, rqt_context.rqt_max_size);
	return rqt->max_size <= ARRAY_SIZE(rqt->rqs) &&
	       fill_rqt(command, rqt, IN_AT(create_rqt, rqt_context));
}

bool mlx5_modify_rqt(struct mlx5_command *command)
{
	return !IN(modify_rqt, bitmask.rqn_list) ||
	       fill_rqt(command, command->object, IN_AT(modify_rqt, ctx));
}

bool mlx5_create_tir(struct mlx5_command *command)
{
	struct mlx5_tir *tir = mlx5_create(command, sizeof(*tir));

	if (!tir || !mlx5_use(command, MLX5_TRANSPORT_DOMAIN,
			      IN(create_tir, ctx.transport_domain)))
		return false;
	memcpy(tir->context, IN_AT(create_tir, ctx), sizeof(tir->context));
	if (IN(create_tir, ctx.disp_type) == MLX5_TIRC_DISP_TYPE_DIRECT)
		tir->rq = mlx5_use(command, MLX5_RQ,
				   IN(create_tir, ctx.inline_rqn));
	else
		tir->rqt = mlx5_use(command, MLX5_RQT,
				    IN(create_tir, ctx.indirect_table));
	return tir->rq || tir->rqt;
}

#define TAKE(member)                               \
	memcpy(IFC_AT(tirc, tir->context, member), \
	       IN_AT(modify_tir, ctx.member), IFC_WIDTH(tirc, member) / 8)

bool mlx5_modify_tir(struct mlx5_command *command)
{
	struct mlx5_tir *tir = command->object;

	if (IN(modify_tir, ctx.packet_merge_mask))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "LRO was not offered");
	if (IN(modify_tir, bitmask.self_lb_en))
		IFC_SET(tirc, tir->context, self_lb_block,
			IN(modify_tir, ctx.self_lb_block));
	if (IN(modify_tir, bitmask.hash)) {
		IFC_SET(tirc, tir->context, rx_hash_fn,
			IN(modify_tir, ctx.rx_hash_fn));
		TAKE(rx_hash_toeplitz_key);
		TAKE(rx_hash_field_selector_outer);
	}
	return true;
}
