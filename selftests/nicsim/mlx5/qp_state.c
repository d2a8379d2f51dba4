// SPDX-License-Identifier: GPL-2.0
/*
 * The transitions of QPs. Each takes from the driver's context only the fields
 * that it requires, and those of its optional ones that the mask selects.
 */
#include <string.h>

#include "mlx5/command.h"

#define LOG_SMALLEST_MTU 7 /* which has code 0 */

#define ANY_STATE  (~0U)
#define OPT_ACCESS (MLX5_OPT_READ | MLX5_OPT_WRITE | MLX5_OPT_ATOMIC)
#define OPT_IN_INIT \
	(OPT_ACCESS | MLX5_OPT_PKEY_INDEX | MLX5_OPT_QKEY | MLX5_OPT_PORT)
#define OPT_IN_RTS                                         \
	(OPT_ACCESS | MLX5_OPT_QKEY | MLX5_OPT_RNR_TIMER | \
	 MLX5_OPT_MIGRATION_STATE | MLX5_OPT_ALTERNATE_PATH)
#define OPT_ON_RESUMING (OPT_ACCESS | MLX5_OPT_QKEY | MLX5_OPT_RNR_TIMER)

/* The required fields of a transition, beside the bits of the option mask. */
#define FOR_INIT BIT_ULL(32)
#define FOR_RTR	 BIT_ULL(33)
#define FOR_RTS	 BIT_ULL(34)

static const struct transition {
	u16 opcode;
	unsigned int from;
	enum qp_state to;
	u64 required;
	u32 optional;
} transitions[] = {
	{ MLX5_CMD_OP_RST2INIT_QP, BIT(QP_RESET), QP_INIT, FOR_INIT,
	  OPT_IN_INIT },
	{ MLX5_CMD_OP_INIT2INIT_QP, BIT(QP_INIT), QP_INIT, 0, OPT_IN_INIT },
	{ MLX5_CMD_OP_INIT2RTR_QP, BIT(QP_INIT), QP_RTR, FOR_RTR,
	  OPT_ACCESS | MLX5_OPT_PKEY_INDEX | MLX5_OPT_QKEY |
		  MLX5_OPT_ALTERNATE_PATH },
	{ MLX5_CMD_OP_RTR2RTS_QP, BIT(QP_RTR), QP_RTS, FOR_RTS, OPT_IN_RTS },
	{ MLX5_CMD_OP_RTS2RTS_QP, BIT(QP_RTS), QP_RTS, 0,
	  OPT_IN_RTS | MLX5_OPT_COUNTER_SET },
	{ MLX5_CMD_OP_SQERR2RTS_QP, BIT(QP_SQE), QP_RTS, 0, OPT_ON_RESUMING },
	{ MLX5_CMD_OP_SQD_RTS_QP, BIT(QP_SQD), QP_RTS, 0, OPT_ON_RESUMING },
	{ MLX5_CMD_OP_2ERR_QP, ANY_STATE, QP_ERR, 0, 0 },
	{ MLX5_CMD_OP_2RST_QP, ANY_STATE, QP_RESET, 0, 0 },
};

#define QPC(member)  IFC_FIELD(qpc, member)
#define PATH(member) QPC(primary_address_path.member)

static const struct {
	struct ifc_field field;
	u64 taken;
} fields[] = {
	{ QPC(rlky), FOR_INIT },
	{ QPC(counter_set_id), FOR_INIT | MLX5_OPT_COUNTER_SET },
	{ QPC(q_key), FOR_INIT | MLX5_OPT_QKEY },
	{ QPC(rre), FOR_INIT | MLX5_OPT_READ },
	{ QPC(rwe), FOR_INIT | MLX5_OPT_WRITE },
	{ QPC(rae), FOR_INIT | MLX5_OPT_ATOMIC },
	{ QPC(atomic_mode), FOR_INIT | MLX5_OPT_ATOMIC },
	{ PATH(pkey_index), FOR_INIT | MLX5_OPT_PKEY_INDEX },
	{ PATH(vhca_port_num), FOR_INIT | MLX5_OPT_PORT },

	{ QPC(mtu), FOR_RTR },
	{ QPC(log_msg_max), FOR_RTR },
	{ QPC(remote_qpn), FOR_RTR },
	{ QPC(next_rcv_psn), FOR_RTR },
	{ QPC(log_rra_max), FOR_RTR },
	{ QPC(min_rnr_nak), FOR_RTR | MLX5_OPT_RNR_TIMER },
	{ PATH(grh), FOR_RTR },
	{ PATH(mlid), FOR_RTR },
	{ PATH(rlid), FOR_RTR },
	{ PATH(src_addr_index), FOR_RTR },
	{ PATH(stat_rate), FOR_RTR },
	{ PATH(hop_limit), FOR_RTR },
	{ PATH(tclass), FOR_RTR },
	{ PATH(flow_label), FOR_RTR },
	{ PATH(rgid_rip), FOR_RTR },
	{ PATH(dscp), FOR_RTR },
	{ PATH(udp_sport), FOR_RTR },
	{ PATH(eth_prio), FOR_RTR },
	{ PATH(sl), FOR_RTR },
	{ PATH(rmac_47_32), FOR_RTR },
	{ PATH(rmac_31_0), FOR_RTR },

	{ QPC(next_send_psn), FOR_RTS },
	{ QPC(log_sra_max), FOR_RTS },
	{ QPC(retry_count), FOR_RTS },
	{ QPC(rnr_retry), FOR_RTS },
	{ QPC(log_ack_req_freq), FOR_RTS },
	{ PATH(ack_timeout), FOR_RTS },

	{ QPC(pm_state), MLX5_OPT_MIGRATION_STATE },
	{ QPC(secondary_address_path), MLX5_OPT_ALTERNATE_PATH },
};

static void merge(u8 *context, const u8 *given, u64 taken)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		struct ifc_field field = fields[i].field;

		for (u32 bit = 0; fields[i].taken & taken && bit < field.width;
		     bit++)
			bits_set(context, field.bit + bit, 1,
				 bits_get(given, field.bit + bit, 1));
	}
}

static bool check_context(struct mlx5_command *command, const u8 *qpc,
			  u64 taken)
{
	if (taken & MLX5_OPT_COUNTER_SET &&
	    !mlx5_require(command, MLX5_HAS_COUNTER_REBIND))
		return false;
	if (taken & (FOR_INIT | MLX5_OPT_COUNTER_SET) &&
	    !mlx5_check_counter_set(command, IFC_GET(qpc, qpc, counter_set_id)))
		return false;
	if (IFC_GET(qpc, qpc, rae) && !mlx5_require(command, MLX5_HAS_ATOMICS))
		return false;
	return IFC_GET(qpc, qpc, primary_address_path.pkey_index) <
		       MLX5_PKEYS &&
	       IFC_GET(qpc, qpc, secondary_address_path.pkey_index) <
		       MLX5_PKEYS &&
	       IFC_GET(qpc, qpc, mtu) <= MLX5_QPC_MTU_4K_BYTES &&
	       IFC_GET(qpc, qpc, log_rra_max) <= MLX5_LOG_MAX_READS &&
	       IFC_GET(qpc, qpc, log_sra_max) <= MLX5_LOG_MAX_READS;
}

static void connect(struct mlx5_qp *qp)
{
	const u8 *path = IFC_AT(qpc, qp->context, primary_address_path);
	struct destination *peer = &qp->qp.connection.peer;
	struct mlx5 *mlx5 = qp->object.mlx5;

	peer->qp_number = IFC_GET(qpc, qp->context, remote_qpn);
	peer->route = (struct route){
		.link_target = mlx5->is_ethernet ?
				       get_be(IFC_AT(ads, path, rmac_47_32),
					      MLX5_MAC_SIZE) :
				       IFC_GET(ads, path, rlid),
		.service_level = IFC_GET(ads, path, sl),
	};
	memcpy(&peer->route.target, IFC_AT(ads, path, rgid_rip),
	       sizeof(struct gid));
	mlx5_route_from(mlx5, IFC_GET(ads, path, src_addr_index),
			IFC_GET(ads, path, grh), &peer->route);
}

/* Tells the engine what the context now says. */
static void apply(struct mlx5_qp *qp, u64 taken)
{
	struct connection *connection = &qp->qp.connection;
	const u8 *qpc = qp->context;

	qp->qp.qkey = IFC_GET(qpc, qpc, q_key);
	qp->qp.rnr_retry = IFC_GET(qpc, qpc, rnr_retry);
	mlx5_qp_use_counter_set(qp, IFC_GET(qpc, qpc, counter_set_id));
	connection->access =
		(IFC_GET(qpc, qpc, rre) ? ACCESS_REMOTE_READ : 0) |
		(IFC_GET(qpc, qpc, rwe) ? ACCESS_REMOTE_WRITE : 0) |
		(IFC_GET(qpc, qpc, rae) ? ACCESS_REMOTE_ATOMIC : 0);
	connection->mtu = BIT(LOG_SMALLEST_MTU + IFC_GET(qpc, qpc, mtu));
	connection->retry_count = IFC_GET(qpc, qpc, retry_count);
	connection->ack_timeout =
		IFC_GET(qpc, qpc, primary_address_path.ack_timeout);
	connection->min_rnr_timer = IFC_GET(qpc, qpc, min_rnr_nak);
	if (taken & FOR_RTR) {
		connection->receive_psn = IFC_GET(qpc, qpc, next_rcv_psn);
		connect(qp);
	}
	if (taken & FOR_RTS)
		connection->send_psn = IFC_GET(qpc, qpc, next_send_psn);
}

static void reset(struct mlx5_qp *qp)
{
	memcpy(qp->context, qp->created, sizeof(qp->context));
	qp->qp.connection = (struct connection){};
	mlx5_qp_use_counter_set(qp, 0);
	timer_stop(&qp->flush_poll);
	mlx5_sq_reset(&qp->sq);
	qp->rq.posted = 0;
	qp->rq.fetched = 0;
	qp->rq.head = 0;
}

static bool refuse_transition(struct mlx5_command *command, enum qp_state state)
{
	static const char *const names[] = {
		[QP_RESET] = "RESET",
		[QP_INIT] = "INIT",
		[QP_RTR] = "RTR",
		[QP_RTS] = "RTS",
	};

	/* A driver cannot know that an event has just struck. */
	if (state == QP_SQD || state == QP_SQE || state == QP_ERR)
		return mlx5_refuse(command, MLX5_BAD_QP_STATE);
	return mlx5_violation(command, MLX5_BAD_QP_STATE,
			      "illegal transition from %s", names[state]);
}

/* All transitions that have a context have it in the same place. */
static bool take_context(struct mlx5_command *command,
			 const struct transition *transition)
{
	u32 options = IN(rst2init_qp, opt_param_mask);
	u64 taken = transition->required | options;
	struct mlx5_qp *qp = command->object;
	u32 ece = IN(rst2init_qp, ece);
	u8 context[sizeof(qp->context)];

	if (options & ~transition->optional)
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"optional parameters %#x do not belong here",
			options & ~transition->optional);
	if (ece && transition->from & (BIT(QP_SQD) | BIT(QP_SQE)))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "ECE options do not belong here");
	memcpy(context, qp->context, sizeof(context));
	merge(context, IN_AT(rst2init_qp, qpc), taken);
	if (!check_context(command, context, taken) ||
	    !mlx5_check_ece(command, ece) ||
	    (!qp->qp.pd && !mlx5_qp_use_pd(command, IN(rst2init_qp, qpc.pd))))
		return false;

	memcpy(qp->context, context, sizeof(context));
	apply(qp, taken);
	OUT(rst2init_qp, ece, mlx5_qp_agree_ece(qp, ece));
	return true;
}

bool mlx5_modify_qp(struct mlx5_command *command)
{
	const struct transition *transition = transitions;
	struct mlx5_qp *qp = command->object;

	while (transition->opcode != command->opcode)
		transition++;
	if (!(transition->from & BIT(qp->qp.state)))
		return refuse_transition(command, qp->qp.state);

	if (transition->to == QP_RESET)
		reset(qp);
	else if (transition->to != QP_ERR && !take_context(command, transition))
		return false;
	qp_set_state(&qp->qp, transition->to);
	return true;
}

bool mlx5_query_qp(struct mlx5_command *command)
{
	static const u8 states[] = {
		[QP_RESET] = MLX5_QPC_STATE_RST,
		[QP_INIT] = MLX5_QPC_STATE_INIT,
		[QP_RTR] = MLX5_QPC_STATE_RTR,
		[QP_RTS] = MLX5_QPC_STATE_RTS,
		[QP_SQD] = MLX5_QPC_STATE_SQD,
		[QP_SQE] = MLX5_QPC_STATE_SQER,
		[QP_ERR] = MLX5_QPC_STATE_ERR,
	};
	struct mlx5_qp *qp = command->object;
	u8 *qpc = OUT_AT(query_qp, qpc);

	memcpy(qpc, qp->context, sizeof(qp->context));
	OUT(query_qp, ece, qp->ece);
	IFC_SET(qpc, qpc, state, states[qp->qp.state]);
	IFC_SET(qpc, qpc, next_send_psn, qp->qp.connection.send_psn);
	IFC_SET(qpc, qpc, next_rcv_psn, qp->qp.connection.receive_psn);
	IFC_SET(qpc, qpc, hw_sq_wqebb_counter, qp->sq.fetched);
	IFC_SET(qpc, qpc, hw_rq_counter, qp->rq.fetched);
	return true;
}
