// SPDX-License-Identifier: GPL-2.0
/* DC targets. One serves requests from its creation until it is drained. */
#include <string.h>

#include "mlx5/command.h"

static_assert(IFC_SIZE(dctc) <= IFC_SIZE(qpc));

static bool check_context(struct mlx5_command *command, const u8 *dctc)
{
	u32 scatter = IFC_GET(dctc, dctc, cs_res);

	if (scatter != MLX5_DCTC_CS_RES_DISABLE &&
	    scatter != MLX5_DCTC_CS_RES_UP_TO_64B)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "a DCT scatters 64 bytes or none");
	if (IFC_GET(dctc, dctc, rae) &&
	    !mlx5_require(command, MLX5_HAS_ATOMICS))
		return false;
	return mlx5_require(command, MLX5_HAS_DC) &&
	       mlx5_check_ece(command, IFC_GET(dctc, dctc, ece)) &&
	       mlx5_check_own_port(command, IFC_GET(dctc, dctc, port)) &&
	       mlx5_check_counter_set(command,
				      IFC_GET(dctc, dctc, counter_set_id));
}

bool mlx5_create_dct(struct mlx5_command *command)
{
	const u8 *dctc = IN_AT(create_dct, dct_context_entry);
	struct mlx5_qp *dct = mlx5_qp_create(command);

	if (!dct || !check_context(command, dctc))
		return false;
	memcpy(dct->context, dctc, IFC_SIZE(dctc));
	dct->type = MLX5_TYPE_DCT;
	dct->user_index = IFC_GET(dctc, dctc, user_index);
	OUT(create_dct, ece, mlx5_qp_offer_ece(dct, IFC_GET(dctc, dctc, ece)));
	dct->qp.service = SERVICE_DYNAMIC_CONNECTION;
	dct->qp.pd = IFC_GET(dctc, dctc, pd);
	dct->qp.has_shared_receives = true;
	dct->qp.receive_completion_room =
		IFC_GET(dctc, dctc, cs_res) ? MAX_COMPLETION_DATA : 0;
	dct->qp.connection = (struct connection){
		.target_key = IFC_GET(dctc, dctc, dc_access_key),
		.min_rnr_timer = IFC_GET(dctc, dctc, min_rnr_nak),
		.access = (IFC_GET(dctc, dctc, rre) ? ACCESS_REMOTE_READ : 0) |
			  (IFC_GET(dctc, dctc, rwe) ? ACCESS_REMOTE_WRITE : 0) |
			  (IFC_GET(dctc, dctc, rae) ? ACCESS_REMOTE_ATOMIC : 0),
	};
	mlx5_qp_use_counter_set(dct, IFC_GET(dctc, dctc, counter_set_id));

	dct->receive_cq = mlx5_use(command, MLX5_CQ, IFC_GET(dctc, dctc, cqn));
	dct->srq = mlx5_use(command, MLX5_RMP, IFC_GET(dctc, dctc, srqn_xrqn));
	if (!dct->receive_cq || !dct->srq ||
	    !mlx5_use(command, MLX5_PD, dct->qp.pd) ||
	    !mlx5_check_scatter(command, dct->qp.receive_completion_room,
				dct->receive_cq))
		return false;
	qp_set_state(&dct->qp, QP_RTR);
	return true;
}

static bool is_drained(const struct mlx5_qp *dct)
{
	return dct->qp.state == QP_RESET;
}

/* Requests are served whole, so there is never one to wait for. */
bool mlx5_drain_dct(struct mlx5_command *command)
{
	struct mlx5_qp *dct = command->object;

	qp_set_state(&dct->qp, QP_RESET);
	mlx5_object_event(&dct->object, MLX5_EVENT_DCT_DRAINED);
	return true;
}

bool mlx5_query_dct(struct mlx5_command *command)
{
	u8 *dctc = OUT_AT(query_dct, dct_context_entry);
	struct mlx5_qp *dct = command->object;

	memcpy(dctc, dct->context, IFC_SIZE(dctc));
	IFC_SET(dctc, dctc, ece, dct->ece);
	IFC_SET(dctc, dctc, state,
		is_drained(dct) ? MLX5_DCTC_STATE_DRAINED :
				  MLX5_DCTC_STATE_ACTIVE);
	IFC_SET(dctc, dctc, dc_access_key_violation_count,
		dct->qp.key_violations);
	return true;
}

bool mlx5_destroy_dct(struct mlx5_command *command)
{
	if (is_drained(command->object))
		return mlx5_destroy(command);
	if (command->mlx5->state.leaks_excused)
		return mlx5_refuse(command, MLX5_BAD_RESOURCE_STATE);
	return mlx5_violation(command, MLX5_BAD_RESOURCE_STATE,
			      "the DCT was not drained");
}
