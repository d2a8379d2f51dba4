// SPDX-License-Identifier: GPL-2.0
/* Decodes the send WQEs of QPs into work requests. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/mlx5.h"

#define QKEY_IS_THE_QPS BIT(31)
#define SERVICE_LEVEL	GENMASK(3, 0)

static const struct operation {
	bool is_known;
	enum wr_opcode opcode;
	bool has_immediate;
	bool invalidates;
} operations[UINT8_MAX + 1] = {
	[MLX5_WQE_NOP] = { true, WR_NOTHING },
	[MLX5_WQE_SEND] = { true, WR_SEND },
	[MLX5_WQE_SEND_IMMEDIATE] = { true, WR_SEND, .has_immediate = true },
	[MLX5_WQE_SEND_INVALIDATE] = { true, WR_SEND, .invalidates = true },
	[MLX5_WQE_WRITE] = { true, WR_WRITE },
	[MLX5_WQE_WRITE_IMMEDIATE] = { true, WR_WRITE, .has_immediate = true },
	[MLX5_WQE_READ] = { true, WR_READ },
	[MLX5_WQE_COMPARE_SWAP] = { true, WR_COMPARE_SWAP },
	[MLX5_WQE_FETCH_ADD] = { true, WR_FETCH_ADD },
	[MLX5_WQE_UMR] = { true, WR_LOCAL },
};

static bool take_address(struct mlx5_qp *qp, struct destination *to)
{
	struct mlx5 *mlx5 = qp->object.mlx5;
	struct mlx5_address_segment address;
	u32 global;

	if (!mlx5_wqe_take(&qp->wqe, &address, sizeof(address)) ||
	    !(be32toh(address.qp) & MLX5_ADDRESS_IS_LONG))
		return false;
	global = be32toh(address.global);
	to->qp_number = be32toh(address.qp) & MLX5_NUMBER_MASK;
	to->target_key = be64toh(address.key);
	to->qkey = to->target_key >> 32;
	if (to->qkey & QKEY_IS_THE_QPS)
		to->qkey = qp->qp.qkey;

	to->route = (struct route){
		.link_target = mlx5->is_ethernet ? get_be(address.mac,
							  sizeof(address.mac)) :
						   be16toh(address.lid),
		.service_level =
			field_get(SERVICE_LEVEL, address.rate_and_level),
		.flow_label = field_get(MLX5_ADDRESS_FLOW_LABEL, global),
		.traffic_class = address.traffic_class,
		.hop_limit = address.hop_limit,
	};
	memcpy(&to->route.target, address.gid, sizeof(address.gid));
	mlx5_route_from(mlx5, field_get(MLX5_ADDRESS_GID_INDEX, global),
			global & MLX5_ADDRESS_HAS_GRH, &to->route);
	if (qp->qp.manages_subnet)
		mlx5_route_smp(mlx5, &to->route);
	return true;
}

static bool take_destination(struct mlx5_qp *qp, struct destination *to)
{
	struct mlx5_xrc_segment xrc;

	if (qp->qp.service == SERVICE_UNRELIABLE_DATAGRAM ||
	    qp->type == MLX5_QPC_ST_DCI)
		return take_address(qp, to);
	*to = qp->qp.connection.peer;
	if (qp->type != MLX5_QPC_ST_XRC)
		return true;
	if (!mlx5_wqe_take(&qp->wqe, &xrc, sizeof(xrc)))
		return false;
	to->srq_number = be32toh(xrc.srq) & MLX5_NUMBER_MASK;
	return true;
}

static bool is_atomic(enum wr_opcode opcode)
{
	return opcode == WR_COMPARE_SWAP || opcode == WR_FETCH_ADD;
}

static bool take_operands(struct mlx5_wqe *wqe, struct send_wr *wr)
{
	struct mlx5_atomic_segment atomic = {};
	struct mlx5_remote_segment remote;

	if (wr->opcode == WR_SEND)
		return true;
	if (!mlx5_wqe_take(wqe, &remote, sizeof(remote)) ||
	    (is_atomic(wr->opcode) &&
	     !mlx5_wqe_take(wqe, &atomic, sizeof(atomic))))
		return false;
	wr->remote_address = be64toh(remote.address);
	wr->remote_key = be32toh(remote.key);
	wr->swap_or_add = be64toh(atomic.swap_or_add);
	wr->compare = be64toh(atomic.compare);
	return true;
}

static bool is_supported(const struct mlx5_qp *qp,
			 const struct operation *operation)
{
	if (!operation->is_known)
		return false;
	if (is_atomic(operation->opcode) &&
	    !mlx5_has(qp->object.mlx5, MLX5_HAS_ATOMICS))
		return false;
	if (qp->type == MLX5_QPC_ST_REG_UMR)
		return operation->opcode == WR_LOCAL ||
		       operation->opcode == WR_NOTHING;
	return !operation->invalidates ||
	       qp->qp.service != SERVICE_UNRELIABLE_DATAGRAM;
}

static enum wc_status decode(struct mlx5_qp *qp, struct send_wr *wr)
{
	const struct mlx5_control_segment *control = &qp->wqe.control;
	const struct operation *operation = &operations[control->opcode];

	if (!qp->wqe.size)
		return WC_LOCAL_MALFORMED;
	if (!is_supported(qp, operation))
		return WC_LOCAL_UNSUPPORTED;
	wr->opcode = operation->opcode;
	wr->has_immediate = operation->has_immediate;
	wr->invalidates = operation->invalidates;
	wr->immediate = be32toh(control->immediate);
	wr->signalled = control->flags & MLX5_CONTROL_SIGNALLED;
	wr->solicited = control->flags & MLX5_CONTROL_SOLICITED;
	if (wr->opcode == WR_NOTHING || wr->opcode == WR_LOCAL)
		return WC_SUCCESS;

	if (!take_destination(qp, &wr->destination) ||
	    !take_operands(&qp->wqe, wr))
		return WC_LOCAL_MALFORMED;
	return mlx5_wqe_take_payload(&qp->wqe, wr);
}

static bool is_the_kernels(const struct mlx5_qp *qp)
{
	return IFC_GET(qpc, qp->context, rlky) ||
	       qp->type == MLX5_QPC_ST_REG_UMR || qp->type == MLX5_QPC_ST_QP0 ||
	       qp->type == MLX5_QPC_ST_QP1;
}

/* These are the driver's work as much as its commands are. */
static void trace_wqe(struct mlx5_qp *qp)
{
	struct trace *trace;
	u8 *list = NULL;
	u32 size = 0;

	if (qp->wqe.control.opcode == MLX5_WQE_UMR && qp->qp.state == QP_RTS)
		list = mlx5_umr_copy_list(qp, &size);
	trace = host_begin_event(qp->object.mlx5->host, "kernel-wqe");
	trace_number(trace, "qp", qp->object.number);
	trace_hex(trace, "wqe", qp->wqe.bytes, qp->wqe.size);
	if (list)
		trace_hex(trace, "translations", list, size);
	trace_end(trace);
	free(list);
}

bool mlx5_next_send(struct qp *engine_qp, struct send_wr *wr)
{
	struct mlx5_qp *qp = mlx5_qp_of(engine_qp);

	if (!mlx5_sq_fetch(&qp->sq, &qp->wqe))
		return false;
	wr->id = qp->wqe.index;
	wr->status = decode(qp, wr);
	if (is_the_kernels(qp))
		trace_wqe(qp);
	return true;
}
