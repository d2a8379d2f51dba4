/* SPDX-License-Identifier: GPL-2.0 */
/* Firmware commands: what their handlers are given, and what they share. */
#ifndef NICSIM_MLX5_COMMAND_H
#define NICSIM_MLX5_COMMAND_H

#include "mlx5/mlx5.h"

/* Both buffers have this much room, whatever the driver said. */
#define MLX5_COMMAND_ROOM (8 * KIB)

struct mlx5_command {
	struct mlx5 *mlx5;
	u8 *in, *out;
	u32 in_size, out_size;
	u16 opcode, modifier;
	enum mlx5_status status;

	/* The object that the command is about, as its row of the table says. */
	enum mlx5_kind kind;
	void *object;
};

#define IN(layout, member)    IFC_GET(layout##_in, command->in, member)
#define IN_AT(layout, member) IFC_AT(layout##_in, command->in, member)
#define OUT(layout, member, value) \
	IFC_SET(layout##_out, command->out, member, value)
#define OUT_AT(layout, member) IFC_AT(layout##_out, command->out, member)

void mlx5_execute(struct mlx5_command *command, const struct fault *fault);

/* These set the status, unless it is set already, and return false. */
bool mlx5_refuse(struct mlx5_command *command, enum mlx5_status status);
__printf(3, 4) bool mlx5_violation(struct mlx5_command *command,
				   enum mlx5_status status, const char *format,
				   ...);
bool mlx5_require(struct mlx5_command *command, enum mlx5_option option);
const char *mlx5_option_name(enum mlx5_option option);

/* These fail the command when they return NULL. */
void *mlx5_lookup(struct mlx5_command *command, enum mlx5_kind kind,
		  u32 number);
/* Also keeps the object alive for as long as the command's own. */
void *mlx5_use(struct mlx5_command *command, enum mlx5_kind kind, u32 number);
/* Makes the command's object, which goes again if the command fails. */
void *mlx5_create(struct mlx5_command *command, size_t size);

/* The geometry of a queue, in the units of its context. */
struct mlx5_page_list {
	const u8 *addresses; /* in the command's input, to its end */
	u32 log_page_size;
	u32 page_offset;
};

/* @skip bytes of the buffer come before the ring, whose sizes are set. */
bool mlx5_ring_map(struct mlx5_command *command, struct mlx5_ring *ring,
		   const struct mlx5_page_list *list, u64 skip);
/* The same for a `wq` structure, whose limits it checks. */
bool mlx5_ring_map_wq(struct mlx5_command *command, struct mlx5_ring *ring,
		      const u8 *wq);
bool mlx5_check_record(struct mlx5_command *command, u64 address);
bool mlx5_check_counter_set(struct mlx5_command *command, u32 number);
bool mlx5_check_scatter(struct mlx5_command *command, u32 room,
			const struct mlx5_cq *cq);
bool mlx5_check_pages(struct mlx5_command *command, u32 needed);
bool mlx5_check_own_port(struct mlx5_command *command, u32 number);
bool mlx5_check_own_vport(struct mlx5_command *command);
bool mlx5_dump_resource(struct mlx5_command *command, const u8 *request,
			u8 *reply);

/* What QPs and DCTs share. Returns NULL after failing the command. */
struct mlx5_qp *mlx5_qp_create(struct mlx5_command *command);
bool mlx5_qp_use_pd(struct mlx5_command *command, u32 number);
bool mlx5_check_ece(struct mlx5_command *command, u32 wanted);
/* Returns the options that are now in force. Asking for none changes none. */
u32 mlx5_qp_agree_ece(struct mlx5_qp *qp, u32 wanted);
/* The same for a new one, to which a bare version means all options. */
u32 mlx5_qp_offer_ece(struct mlx5_qp *qp, u32 wanted);

/* A handler returns whether it succeeded. */
bool mlx5_query_hca_cap(struct mlx5_command *command);
bool mlx5_set_hca_cap(struct mlx5_command *command);
bool mlx5_enable_hca(struct mlx5_command *command);
bool mlx5_disable_hca(struct mlx5_command *command);
bool mlx5_init_hca(struct mlx5_command *command);
bool mlx5_teardown_hca(struct mlx5_command *command);
bool mlx5_query_issi(struct mlx5_command *command);
bool mlx5_set_issi(struct mlx5_command *command);
bool mlx5_query_adapter(struct mlx5_command *command);
bool mlx5_query_special_contexts(struct mlx5_command *command);
bool mlx5_query_pages(struct mlx5_command *command);
bool mlx5_manage_pages(struct mlx5_command *command);

bool mlx5_alloc_plain(struct mlx5_command *command);
bool mlx5_destroy(struct mlx5_command *command);
bool mlx5_alloc_uar(struct mlx5_command *command);
bool mlx5_create_eq(struct mlx5_command *command);
bool mlx5_create_cq(struct mlx5_command *command);
bool mlx5_query_cq(struct mlx5_command *command);
bool mlx5_modify_cq(struct mlx5_command *command);
bool mlx5_create_mkey(struct mlx5_command *command);
bool mlx5_query_mkey(struct mlx5_command *command);
bool mlx5_create_qp(struct mlx5_command *command);
bool mlx5_modify_qp(struct mlx5_command *command);
bool mlx5_query_qp(struct mlx5_command *command);
bool mlx5_attach_to_mcg(struct mlx5_command *command);
bool mlx5_detach_from_mcg(struct mlx5_command *command);
bool mlx5_create_dct(struct mlx5_command *command);
bool mlx5_drain_dct(struct mlx5_command *command);
bool mlx5_query_dct(struct mlx5_command *command);
bool mlx5_destroy_dct(struct mlx5_command *command);
bool mlx5_create_rmp(struct mlx5_command *command);
bool mlx5_modify_rmp(struct mlx5_command *command);
bool mlx5_query_rmp(struct mlx5_command *command);
bool mlx5_create_xrc_srq(struct mlx5_command *command);
bool mlx5_arm_xrc_srq(struct mlx5_command *command);
bool mlx5_query_xrc_srq(struct mlx5_command *command);
bool mlx5_alloc_q_counter(struct mlx5_command *command);
bool mlx5_dealloc_q_counter(struct mlx5_command *command);
bool mlx5_query_q_counter(struct mlx5_command *command);
bool mlx5_query_vport_counter(struct mlx5_command *command);
bool mlx5_query_congestion(struct mlx5_command *command);

bool mlx5_access_register(struct mlx5_command *command);
bool mlx5_query_vport_state(struct mlx5_command *command);
bool mlx5_query_nic_vport(struct mlx5_command *command);
bool mlx5_modify_nic_vport(struct mlx5_command *command);
bool mlx5_query_hca_vport(struct mlx5_command *command);
bool mlx5_modify_hca_vport(struct mlx5_command *command);
bool mlx5_mad_ifc(struct mlx5_command *command);
bool mlx5_query_gid(struct mlx5_command *command);
bool mlx5_query_pkey(struct mlx5_command *command);
bool mlx5_set_roce_address(struct mlx5_command *command);

bool mlx5_create_tis(struct mlx5_command *command);
bool mlx5_create_sq(struct mlx5_command *command);
bool mlx5_modify_sq(struct mlx5_command *command);
bool mlx5_query_sq(struct mlx5_command *command);
bool mlx5_create_rq(struct mlx5_command *command);
bool mlx5_modify_rq(struct mlx5_command *command);
bool mlx5_query_rq(struct mlx5_command *command);
bool mlx5_create_rqt(struct mlx5_command *command);
bool mlx5_modify_rqt(struct mlx5_command *command);
bool mlx5_create_tir(struct mlx5_command *command);
bool mlx5_modify_tir(struct mlx5_command *command);
bool mlx5_create_flow_table(struct mlx5_command *command);
bool mlx5_destroy_flow_table(struct mlx5_command *command);
bool mlx5_modify_flow_table(struct mlx5_command *command);
bool mlx5_set_flow_table_root(struct mlx5_command *command);
bool mlx5_create_flow_group(struct mlx5_command *command);
bool mlx5_set_fte(struct mlx5_command *command);
bool mlx5_delete_fte(struct mlx5_command *command);

#endif /* NICSIM_MLX5_COMMAND_H */
