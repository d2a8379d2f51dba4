// SPDX-License-Identifier: GPL-2.0
/* The commands that firmware knows, and the checks that all of them get. */
#include <string.h>

#include "mlx5/command.h"

/* Most commands name their object, and return a new one, in this word. */
#define NUMBER_OFFSET 8

enum subject {
	NO_OBJECT,
	NEW_OBJECT,
	OLD_OBJECT,
};

struct row {
	u16 opcode;
	const char *name;
	u32 in_size;
	bool (*handle)(struct mlx5_command *command);
	unsigned int phases;
	enum subject subject;
	enum mlx5_kind kind;
	u32 number_offset;
};

#define ROW(code, layout, handler, ...)                                       \
	{ MLX5_CMD_OP_##code, #layout, IFC_SIZE(layout##_in), mlx5_##handler, \
	  __VA_ARGS__ }
#define SETUP(code, layout, allowed) \
	ROW(code, layout, layout, .phases = (allowed))
#define PLAIN(code, layout, handler) \
	ROW(code, layout, handler, .phases = MLX5_RUNNING)
#define MAKES(code, layout, handler, kind)                                \
	ROW(code, layout, handler, MLX5_RUNNING, NEW_OBJECT, MLX5_##kind, \
	    NUMBER_OFFSET)
#define NAMES_AT(code, layout, handler, kind, offset)                     \
	ROW(code, layout, handler, MLX5_RUNNING, OLD_OBJECT, MLX5_##kind, \
	    offset)
#define NAMES(code, layout, handler, kind) \
	NAMES_AT(code, layout, handler, kind, NUMBER_OFFSET)
#define NAMES_IN(code, layout, handler, kind, member) \
	NAMES_AT(code, layout, handler, kind,         \
		 IFC_BIT(layout##_in, member) / 32 * 4)

#define AWAKE (MLX5_ENABLED | MLX5_RUNNING)

static bool mlx5_nop(struct mlx5_command *command)
{
	return true;
}

static const struct row rows[] = {
	SETUP(ENABLE_HCA, enable_hca, MLX5_DISABLED | AWAKE),
	SETUP(DISABLE_HCA, disable_hca, MLX5_ENABLED),
	SETUP(INIT_HCA, init_hca, MLX5_ENABLED),
	SETUP(TEARDOWN_HCA, teardown_hca, MLX5_RUNNING),
	SETUP(QUERY_ISSI, query_issi, AWAKE),
	SETUP(SET_ISSI, set_issi, MLX5_ENABLED),
	SETUP(QUERY_HCA_CAP, query_hca_cap, AWAKE),
	SETUP(SET_HCA_CAP, set_hca_cap, MLX5_ENABLED),
	SETUP(QUERY_PAGES, query_pages, AWAKE),
	SETUP(MANAGE_PAGES, manage_pages, AWAKE),
	SETUP(QUERY_ADAPTER, query_adapter, AWAKE),
	SETUP(ACCESS_REG, access_register, AWAKE),
	SETUP(NOP, nop, AWAKE),
	PLAIN(QUERY_SPECIAL_CONTEXTS, query_special_contexts,
	      query_special_contexts),

	MAKES(ALLOC_PD, alloc_pd, alloc_plain, PD),
	NAMES(DEALLOC_PD, dealloc_pd, destroy, PD),
	MAKES(ALLOC_UAR, alloc_uar, alloc_uar, UAR),
	NAMES(DEALLOC_UAR, dealloc_uar, destroy, UAR),
	MAKES(ALLOC_XRCD, alloc_xrcd, alloc_plain, XRCD),
	NAMES(DEALLOC_XRCD, dealloc_xrcd, destroy, XRCD),
	MAKES(CREATE_EQ, create_eq, create_eq, EQ),
	NAMES(DESTROY_EQ, destroy_eq, destroy, EQ),
	MAKES(CREATE_CQ, create_cq, create_cq, CQ),
	NAMES(QUERY_CQ, query_cq, query_cq, CQ),
	NAMES(MODIFY_CQ, modify_cq, modify_cq, CQ),
	NAMES(DESTROY_CQ, destroy_cq, destroy, CQ),
	MAKES(CREATE_MKEY, create_mkey, create_mkey, MKEY),
	NAMES(QUERY_MKEY, query_mkey, query_mkey, MKEY),
	NAMES(DESTROY_MKEY, destroy_mkey, destroy, MKEY),

	MAKES(CREATE_QP, create_qp, create_qp, QP),
	NAMES(RST2INIT_QP, rst2init_qp, modify_qp, QP),
	NAMES(INIT2INIT_QP, init2init_qp, modify_qp, QP),
	NAMES(INIT2RTR_QP, init2rtr_qp, modify_qp, QP),
	NAMES(RTR2RTS_QP, rtr2rts_qp, modify_qp, QP),
	NAMES(RTS2RTS_QP, rts2rts_qp, modify_qp, QP),
	NAMES(SQERR2RTS_QP, sqerr2rts_qp, modify_qp, QP),
	NAMES(SQD_RTS_QP, sqd2rts_qp, modify_qp, QP),
	NAMES(2ERR_QP, qp_2err, modify_qp, QP),
	NAMES(2RST_QP, qp_2rst, modify_qp, QP),
	NAMES(QUERY_QP, query_qp, query_qp, QP),
	NAMES(DESTROY_QP, destroy_qp, destroy, QP),
	PLAIN(ATTACH_TO_MCG, attach_to_mcg, attach_to_mcg),
	PLAIN(DETACH_FROM_MCG, detach_from_mcg, detach_from_mcg),
	MAKES(CREATE_DCT, create_dct, create_dct, DCT),
	NAMES(DRAIN_DCT, drain_dct, drain_dct, DCT),
	NAMES(QUERY_DCT, query_dct, query_dct, DCT),
	NAMES(DESTROY_DCT, destroy_dct, destroy_dct, DCT),
	MAKES(CREATE_RMP, create_rmp, create_rmp, RMP),
	NAMES(MODIFY_RMP, modify_rmp, modify_rmp, RMP),
	NAMES(QUERY_RMP, query_rmp, query_rmp, RMP),
	NAMES(DESTROY_RMP, destroy_rmp, destroy, RMP),
	MAKES(CREATE_XRC_SRQ, create_xrc_srq, create_xrc_srq, XRC_SRQ),
	NAMES(ARM_XRC_SRQ, arm_xrc_srq, arm_xrc_srq, XRC_SRQ),
	NAMES(QUERY_XRC_SRQ, query_xrc_srq, query_xrc_srq, XRC_SRQ),
	NAMES(DESTROY_XRC_SRQ, destroy_xrc_srq, destroy, XRC_SRQ),

	MAKES(ALLOC_Q_COUNTER, alloc_q_counter, alloc_q_counter, COUNTER_SET),
	NAMES_IN(QUERY_Q_COUNTER, query_q_counter, query_q_counter, COUNTER_SET,
		 counter_set_id),
	NAMES(DEALLOC_Q_COUNTER, dealloc_q_counter, dealloc_q_counter,
	      COUNTER_SET),
	PLAIN(QUERY_VPORT_COUNTER, query_vport_counter, query_vport_counter),
	PLAIN(QUERY_CONG_STATISTICS, query_cong_statistics, query_congestion),

	PLAIN(QUERY_VPORT_STATE, query_vport_state, query_vport_state),
	PLAIN(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context,
	      query_nic_vport),
	PLAIN(MODIFY_NIC_VPORT_CONTEXT, modify_nic_vport_context,
	      modify_nic_vport),
	PLAIN(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context,
	      query_hca_vport),
	PLAIN(MODIFY_HCA_VPORT_CONTEXT, modify_hca_vport_context,
	      modify_hca_vport),
	PLAIN(MAD_IFC, mad_ifc, mad_ifc),
	PLAIN(QUERY_HCA_VPORT_GID, query_hca_vport_gid, query_gid),
	PLAIN(QUERY_HCA_VPORT_PKEY, query_hca_vport_pkey, query_pkey),
	PLAIN(SET_ROCE_ADDRESS, set_roce_address, set_roce_address),

	MAKES(ALLOC_TRANSPORT_DOMAIN, alloc_transport_domain, alloc_plain,
	      TRANSPORT_DOMAIN),
	NAMES(DEALLOC_TRANSPORT_DOMAIN, dealloc_transport_domain, destroy,
	      TRANSPORT_DOMAIN),
	MAKES(CREATE_TIS, create_tis, create_tis, TIS),
	NAMES(DESTROY_TIS, destroy_tis, destroy, TIS),
	MAKES(CREATE_SQ, create_sq, create_sq, SQ),
	NAMES(MODIFY_SQ, modify_sq, modify_sq, SQ),
	NAMES(QUERY_SQ, query_sq, query_sq, SQ),
	NAMES(DESTROY_SQ, destroy_sq, destroy, SQ),
	MAKES(CREATE_RQ, create_rq, create_rq, RQ),
	NAMES(MODIFY_RQ, modify_rq, modify_rq, RQ),
	NAMES(QUERY_RQ, query_rq, query_rq, RQ),
	NAMES(DESTROY_RQ, destroy_rq, destroy, RQ),
	MAKES(CREATE_RQT, create_rqt, create_rqt, RQT),
	NAMES(MODIFY_RQT, modify_rqt, modify_rqt, RQT),
	NAMES(DESTROY_RQT, destroy_rqt, destroy, RQT),
	MAKES(CREATE_TIR, create_tir, create_tir, TIR),
	NAMES(MODIFY_TIR, modify_tir, modify_tir, TIR),
	NAMES(DESTROY_TIR, destroy_tir, destroy, TIR),

	MAKES(CREATE_FLOW_TABLE, create_flow_table, create_flow_table,
	      FLOW_TABLE),
	NAMES_IN(MODIFY_FLOW_TABLE, modify_flow_table, modify_flow_table,
		 FLOW_TABLE, table_id),
	NAMES_IN(DESTROY_FLOW_TABLE, destroy_flow_table, destroy_flow_table,
		 FLOW_TABLE, table_id),
	PLAIN(SET_FLOW_TABLE_ROOT, set_flow_table_root, set_flow_table_root),
	MAKES(CREATE_FLOW_GROUP, create_flow_group, create_flow_group,
	      FLOW_GROUP),
	NAMES_IN(DESTROY_FLOW_GROUP, destroy_flow_group, destroy, FLOW_GROUP,
		 group_id),
	PLAIN(SET_FLOW_TABLE_ENTRY, set_fte, set_fte),
	PLAIN(DELETE_FLOW_TABLE_ENTRY, delete_fte, delete_fte),
};

static const struct row *find_row(unsigned int opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (rows[i].opcode == opcode)
			return &rows[i];
	}
	return NULL;
}

const char *mlx5_command_name(unsigned int opcode)
{
	const struct row *row = find_row(opcode);

	return row ? row->name : NULL;
}

bool mlx5_refuse(struct mlx5_command *command, enum mlx5_status status)
{
	command->status = command->status ?: status;
	return false;
}

bool mlx5_violation(struct mlx5_command *command, enum mlx5_status status,
		    const char *format, ...)
{
	va_list args;

	if (command->mlx5->state.is_misled)
		return mlx5_refuse(command, status);
	va_start(args, format);
	host_vviolation(command->mlx5->host, mlx5_command_name(command->opcode),
			format, args);
	va_end(args);
	return mlx5_refuse(command, status);
}

bool mlx5_require(struct mlx5_command *command, enum mlx5_option option)
{
	return mlx5_has(command->mlx5, option) ||
	       mlx5_violation(command, MLX5_BAD_PARAMETER,
			      "capability %s was not offered",
			      mlx5_option_name(option));
}

static bool check_command(struct mlx5_command *command, const struct row *row)
{
	if (!(row->phases & command->mlx5->state.phase)) {
		/* After a failed command, a driver goes on with its teardown. */
		if (command->mlx5->state.leaks_excused)
			return mlx5_refuse(command, MLX5_BAD_SYSTEM_STATE);
		return mlx5_violation(
			command, MLX5_BAD_SYSTEM_STATE,
			"not allowed at this stage of initialization");
	}
	if (command->in_size < row->in_size)
		return mlx5_violation(command, MLX5_BAD_INPUT_SIZE,
				      "%u bytes of input instead of %u",
				      command->in_size, row->in_size);
	if (row->subject == NEW_OBJECT &&
	    command->out_size < NUMBER_OFFSET + sizeof(u32))
		return mlx5_violation(command, MLX5_BAD_OUTPUT_SIZE,
				      "no room for the result");
	return true;
}

static void run_row(struct mlx5_command *command, const struct row *row)
{
	struct mlx5_object *object;

	command->kind = row->kind;
	if (row->subject == OLD_OBJECT) {
		command->object =
			mlx5_lookup(command, row->kind,
				    get_be32(command->in + row->number_offset) &
					    MLX5_NUMBER_MASK);
		if (!command->object)
			return;
	}
	if (!row->handle(command))
		mlx5_refuse(command, MLX5_BAD_PARAMETER);

	object = command->object;
	if (row->subject != NEW_OBJECT || !object)
		return;
	if (command->status) {
		mlx5_free(object);
		return;
	}
	put_be32(command->out + NUMBER_OFFSET, object->number);
	mlx5_pages_review(command->mlx5);
}

/* Only a failure to create or to query can leave nothing behind. */
static bool may_leak(const struct row *row)
{
	return row->subject != NEW_OBJECT &&
	       strncmp(row->name, "query", strlen("query"));
}

void mlx5_execute(struct mlx5_command *command, const struct fault *fault)
{
	const struct row *row;

	command->opcode = IN(nop, opcode);
	command->modifier = IN(nop, op_mod);
	row = find_row(command->opcode);
	if (!row) {
		command->status = MLX5_BAD_OPCODE;
	} else if (fault->kind == FAULT_FAIL) {
		command->status = fault->status;
		command->mlx5->state.leaks_excused |= may_leak(row);
	} else if (check_command(command, row)) {
		run_row(command, row);
	}

	if (command->status)
		memset(command->out, 0, command->out_size);
	OUT(nop, status, command->status);
}
