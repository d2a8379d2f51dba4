// SPDX-License-Identifier: GPL-2.0
/* The creation of QPs. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"

#define ECE_VERSION GENMASK(31, 28)

static void release_qp(struct mlx5_object *object)
{
	struct mlx5_qp *qp = container_of(object, struct mlx5_qp, object);

	qp_set_state(&qp->qp, QP_RESET);
	mlx5_sq_reset(&qp->sq);
	timer_stop(&qp->flush_poll);
	free(qp->sq.ring.pages);
	free(qp->rq.ring.pages);
	if (object->mlx5->state.gsi == qp)
		object->mlx5->state.gsi = NULL;
	if (object->mlx5->state.smi == qp)
		object->mlx5->state.smi = NULL;
}

static void start_sending(struct mlx5_send_queue *sq)
{
	qp_kick(&container_of(sq, struct mlx5_qp, sq)->qp);
}

struct mlx5_qp *mlx5_qp_create(struct mlx5_command *command)
{
	struct mlx5_qp *qp = mlx5_create(command, sizeof(*qp));

	if (!qp)
		return NULL;
	qp->object.release = release_qp;
	qp_init(&qp->qp, &command->mlx5->port);
	qp->qp.number = qp->object.number;
	qp->qp.send_depth = 1;
	qp->qp.ignores_unused_room = true;
	qp->rq.mlx5 = command->mlx5;
	mlx5_sq_init(&qp->sq, &qp->object, start_sending);
	timer_init(&qp->flush_poll, mlx5_qp_poll_flush);
	return qp;
}

bool mlx5_check_ece(struct mlx5_command *command, u32 wanted)
{
	return !wanted || mlx5_require(command, MLX5_HAS_ECE);
}

u32 mlx5_qp_agree_ece(struct mlx5_qp *qp, u32 wanted)
{
	if (wanted)
		qp->ece = wanted & MLX5_ECE_OPTIONS;
	return qp->ece;
}

u32 mlx5_qp_offer_ece(struct mlx5_qp *qp, u32 wanted)
{
	if (mlx5_has(qp->object.mlx5, MLX5_HAS_ECE))
		qp->ece = MLX5_ECE_OPTIONS;
	return mlx5_qp_agree_ece(qp, wanted & ~ECE_VERSION ? wanted : 0);
}

static bool make_special(struct mlx5_command *command, struct mlx5_qp **role,
			 u32 number)
{
	struct mlx5_qp *qp = command->object;

	if (*role)
		return mlx5_violation(command, MLX5_BAD_RESOURCE_STATE,
				      "the port has a QP%u already", number);
	*role = qp;
	qp->qp.number = number;
	qp->qp.service = SERVICE_UNRELIABLE_DATAGRAM;
	qp->qp.manages_subnet = number == MLX5_SMI_NUMBER;
	return true;
}

static bool choose_service(struct mlx5_command *command, struct mlx5_qp *qp)
{
	switch (qp->type) {
	case MLX5_QPC_ST_RC:
	case MLX5_QPC_ST_REG_UMR:
		qp->qp.service = SERVICE_RELIABLE_CONNECTION;
		return true;
	case MLX5_QPC_ST_UC:
		qp->qp.service = SERVICE_UNRELIABLE_CONNECTION;
		return true;
	case MLX5_QPC_ST_XRC:
		qp->qp.service = SERVICE_EXTENDED_CONNECTION;
		return mlx5_use(command, MLX5_XRCD,
				IFC_GET(qpc, qp->context, xrcd));
	case MLX5_QPC_ST_DCI:
		qp->qp.service = SERVICE_DYNAMIC_CONNECTION;
		return mlx5_require(command, MLX5_HAS_DC);
	case MLX5_QPC_ST_QP1:
		return make_special(command, &command->mlx5->state.gsi,
				    MLX5_GSI_NUMBER);
	case MLX5_QPC_ST_QP0:
		return make_special(command, &command->mlx5->state.smi,
				    MLX5_SMI_NUMBER);
	case MLX5_QPC_ST_UD:
		qp->qp.alias = IFC_GET(qpc, qp->context, deth_sqpn);
		if (qp->qp.alias && !mlx5_require(command, MLX5_HAS_SOURCE_QP))
			return false;
		qp->qp.ignores_own_multicast =
			IFC_GET(qpc, qp->context, block_lb_mc);
		qp->qp.service = SERVICE_UNRELIABLE_DATAGRAM;
		return true;
	}
	return mlx5_violation(command, MLX5_BAD_PARAMETER,
			      "service type %#x was not offered", qp->type);
}

static bool check_features(struct mlx5_command *command,
			   const struct mlx5_qp *qp)
{
	const u8 *qpc = qp->context;

	if (IFC_GET(qpc, qpc, offload_type) || IFC_GET(qpc, qpc, cd_master) ||
	    IFC_GET(qpc, qpc, cd_slave_send) ||
	    IFC_GET(qpc, qpc, cd_slave_receive) ||
	    IFC_GET(qpc, qpc, ulp_stateless_offload_mode) ||
	    IN(create_qp, wq_umem_valid))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "an offload that was not offered");
	if (!mlx5_check_ece(command, IN(create_qp, ece)) ||
	    (IFC_GET(qpc, qpc, block_lb_mc) &&
	     !mlx5_require(command, MLX5_HAS_BLOCK_LOOPBACK)))
		return false;
	if (!IFC_GET(qpc, qpc, req_e2e_credit_mode))
		return true;
	if (qp->type != MLX5_QPC_ST_RC)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "packet-based credits are for RC only");
	return mlx5_require(command, MLX5_HAS_PACKET_CREDITS);
}

/* The receive queue comes first in the buffer, and the send queue follows. */
static bool map_queues(struct mlx5_command *command, struct mlx5_qp *qp)
{
	const u8 *qpc = qp->context;
	struct mlx5_page_list list = {
		.addresses = IN_AT(create_qp, pas),
		.log_page_size = IFC_GET(qpc, qpc, log_page_size),
		.page_offset = IFC_GET(qpc, qpc, page_offset),
	};
	struct mlx5_ring *rq = &qp->rq.ring, *sq = &qp->sq.ring;
	u64 rq_size = 0;

	qp->rq.record = IFC_GET(qpc, qpc, dbr_addr);
	qp->sq.record = qp->rq.record;
	if (!mlx5_check_record(command, qp->rq.record))
		return false;

	if (IFC_GET(qpc, qpc, rq_type) == MLX5_RQ_OWN) {
		rq->log_entries = IFC_GET(qpc, qpc, log_rq_size);
		rq->log_stride = MLX5_LOG_SEGMENT_SIZE +
				 IFC_GET(qpc, qpc, log_rq_stride);
		qp->rq.has_signature = IFC_GET(qpc, qpc, wq_signature);
		rq_size = BIT(rq->log_entries + rq->log_stride);
		if (rq->log_stride > MLX5_LOG_MAX_RECV_WQE ||
		    !mlx5_ring_map(command, rq, &list, 0))
			return false;
	}
	if (IFC_GET(qpc, qpc, no_sq))
		return true;

	sq->log_entries = IFC_GET(qpc, qpc, log_sq_size);
	sq->log_stride = MLX5_LOG_BLOCK_SIZE;
	qp->sq.uar = IFC_GET(qpc, qpc, uar_page);
	return !(rq_size % MLX5_BLOCK_SIZE) &&
	       mlx5_use(command, MLX5_UAR, qp->sq.uar) &&
	       mlx5_ring_map(command, sq, &list, rq_size);
}

/* XRC QPs and DCIs name an SRQ too, though they never take from it. */
static bool use_srq(struct mlx5_command *command, struct mlx5_qp *qp)
{
	u32 number = IFC_GET(qpc, qp->context, srqn_rmpn_xrqn);

	switch (IFC_GET(qpc, qp->context, rq_type)) {
	case MLX5_RQ_OWN:
	case MLX5_RQ_NONE:
		return qp->type != MLX5_QPC_ST_XRC;
	case MLX5_RQ_SHARED:
		qp->qp.has_shared_receives = true;
		if (qp->type == MLX5_QPC_ST_XRC)
			return mlx5_use(command, MLX5_XRC_SRQ, number);
		qp->srq = mlx5_use(command, MLX5_RMP, number);
		return qp->srq;
	}
	return false;
}

bool mlx5_check_scatter(struct mlx5_command *command, u32 room,
			const struct mlx5_cq *cq)
{
	if (room > BIT(cq->ring.log_stride) / 2)
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"scattering %u bytes takes CQEs of twice that size",
			room);
	return !room || mlx5_require(command, MLX5_HAS_SCATTER_TO_CQE);
}

static bool set_scatter(struct mlx5_command *command, struct mlx5_qp *qp)
{
	u32 send = IFC_GET(qpc, qp->context, cs_req);
	u32 receive = IFC_GET(qpc, qp->context, cs_res);

	if ((send && send != MLX5_QPC_CS_REQ_UP_TO_32B &&
	     send != MLX5_QPC_CS_REQ_UP_TO_64B) ||
	    receive > MLX5_QPC_CS_RES_UP_TO_64B)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "unknown mode of scatter to CQE");
	qp->qp.send_completion_room = send / MLX5_QPC_CS_REQ_UP_TO_32B * 32;
	qp->qp.receive_completion_room = receive * 32;
	return mlx5_check_scatter(command, qp->qp.send_completion_room,
				  qp->send_cq) &&
	       mlx5_check_scatter(command, qp->qp.receive_completion_room,
				  qp->receive_cq);
}

bool mlx5_qp_use_pd(struct mlx5_command *command, u32 number)
{
	struct mlx5_qp *qp = command->object;

	if (!mlx5_use(command, MLX5_PD, number))
		return false;
	qp->qp.pd = number;
	return true;
}

bool mlx5_create_qp(struct mlx5_command *command)
{
	const u8 *qpc = IN_AT(create_qp, qpc);
	struct mlx5 *mlx5 = command->mlx5;
	struct mlx5_qp *qp;

	if (mlx5->objects[MLX5_QP].used >= BIT(mlx5->state.log_max_qp))
		return mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);
	qp = mlx5_qp_create(command);
	if (!qp)
		return false;
	memcpy(qp->context, qpc, sizeof(qp->context));
	memcpy(qp->created, qpc, sizeof(qp->created));
	qp->type = IFC_GET(qpc, qpc, st);
	qp->user_index = IFC_GET(qpc, qpc, user_index);
	OUT(create_qp, ece, mlx5_qp_offer_ece(qp, IN(create_qp, ece)));
	qp->send_cq = mlx5_use(command, MLX5_CQ, IFC_GET(qpc, qpc, cqn_snd));
	qp->receive_cq = mlx5_use(command, MLX5_CQ, IFC_GET(qpc, qpc, cqn_rcv));

	/* The UMR QP names its PD only as it leaves RESET. */
	if (qp->type != MLX5_QPC_ST_REG_UMR &&
	    !mlx5_qp_use_pd(command, IFC_GET(qpc, qpc, pd)))
		return false;
	return qp->send_cq && qp->receive_cq && choose_service(command, qp) &&
	       check_features(command, qp) && use_srq(command, qp) &&
	       set_scatter(command, qp) && map_queues(command, qp);
}
