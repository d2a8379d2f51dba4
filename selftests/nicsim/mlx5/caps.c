// SPDX-License-Identifier: GPL-2.0
/* The capabilities. Whatever is not listed here is not offered. */
#include "mlx5/command.h"

enum cap_type {
	CAP_GENERAL = 0,
	CAP_OFFLOADS = 1,
	CAP_ODP = 2,
	CAP_ATOMIC = 3,
	CAP_ROCE = 4,
	CAP_FLOW_TABLE = 7,
	CAP_DEBUG = 13,
};

/* What a row needs: options, and the conditions that follow them. */
#define ALWAYS		0
#define WITH(option)	BIT_ULL(MLX5_HAS_##option)
#define WITHOUT(option) (WITH(option) | OPTIONS_ARE_OFF)
#define ON_ETHERNET	BIT_ULL(MLX5_OPTION_COUNT)
#define OPTIONS_ARE_OFF BIT_ULL(MLX5_OPTION_COUNT + 1)

struct cap {
	enum cap_type type;
	struct ifc_field field;
	u32 value;
	u64 needs;
};

#define GENERAL(member, value, needs) \
	{ CAP_GENERAL, IFC_FIELD(cmd_hca_cap, member), value, needs }
#define ATOMIC(member, value) \
	{ CAP_ATOMIC, IFC_FIELD(atomic_caps, member), value, WITH(ATOMICS) }
#define ROCE(member, value) \
	{ CAP_ROCE, IFC_FIELD(roce_cap, member), value, ON_ETHERNET }
#define OFFLOAD(member, value, needs)                                     \
	{ CAP_OFFLOADS,                                                   \
	  IFC_FIELD(per_protocol_networking_offload_caps, member), value, \
	  ON_ETHERNET | (needs) }
#define RECEIVE_TABLE(member, value, needs)                    \
	{ CAP_FLOW_TABLE,                                      \
	  IFC_FIELD(flow_table_nic_cap,                        \
		    flow_table_properties_nic_receive.member), \
	  value, ON_ETHERNET | (needs) }

#define COMPARE_SWAP_AND_FETCH_ADD (BIT(0) | BIT(1))
#define ROCE_V1_AND_V2		   (BIT(0) | BIT(2))
#define GRH_IPV4_AND_IPV6	   (BIT(0) | BIT(1) | BIT(2))
#define ROCE_UDP_PORT		   4791

static const struct cap caps[] = {
	GENERAL(num_ports, 1, ALWAYS),
	GENERAL(ib_virt, 1, WITH(IB_VIRT)),
	GENERAL(log_pg_sz, MLX5_PAGE_SHIFT, ALWAYS),
	GENERAL(uar_sz, 5, ALWAYS), /* 2^5 MiB */
	GENERAL(uar_4k, 1, WITH(UAR_4K)),
	GENERAL(device_frequency_khz, MLX5_CLOCK_KHZ, ALWAYS),
	GENERAL(device_frequency_mhz, MLX5_CLOCK_KHZ / 1000, ALWAYS),
	GENERAL(local_ca_ack_delay, 16, ALWAYS),
	GENERAL(bf, 1, WITH(BLUEFLAME)),
	GENERAL(log_bf_reg_size, MLX5_LOG_BLUEFLAME_REGISTER, ALWAYS),

	GENERAL(log_max_eq, MLX5_LOG_EQS, ALWAYS),
	GENERAL(log_max_eq_sz, MLX5_LOG_MAX_EQ_SIZE, ALWAYS),
	GENERAL(log_max_cq, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_cq_sz, MLX5_LOG_MAX_CQ_SIZE, ALWAYS),
	GENERAL(cqe_version, 1, WITH(CQE_VERSION_1)),
	GENERAL(cq_oi, 1, ALWAYS),
	GENERAL(cq_moderation, 1, ALWAYS),
	GENERAL(cq_resize, 1, WITH(CQ_RESIZE)),
	GENERAL(sctr_data_cqe, 1, WITH(SCATTER_TO_CQE)),

	GENERAL(log_max_pd, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_xrcd, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_mkey, MLX5_LOG_MKEYS, ALWAYS),
	GENERAL(log_max_mrw_sz, 64, ALWAYS),
	GENERAL(log_max_klm_list_size, MLX5_LOG_MAX_KLMS, ALWAYS),
	GENERAL(max_indirection, 1, ALWAYS),
	GENERAL(imaicl, 1, ALWAYS),
	GENERAL(umr_modify_entity_size_disabled, 1, WITHOUT(UMR_PAGE_SIZE)),
	GENERAL(umr_modify_atomic_disabled, 1, WITHOUT(UMR_ATOMIC)),
	GENERAL(relaxed_ordering_write, 1, WITH(RELAXED_ORDERING)),
	GENERAL(relaxed_ordering_read, 1, WITH(RELAXED_ORDERING)),
	GENERAL(relaxed_ordering_read_pci_enabled, 1, WITH(RELAXED_ORDERING)),
	GENERAL(relaxed_ordering_write_umr, 1,
		WITH(RELAXED_ORDERING) | WITH(UMR_RELAXED_ORDERING)),
	GENERAL(relaxed_ordering_read_umr, 1,
		WITH(RELAXED_ORDERING) | WITH(UMR_RELAXED_ORDERING)),
	GENERAL(dump_fill_mkey, 1, WITH(SPECIAL_MKEYS)),
	GENERAL(terminate_scatter_list_mkey, 1, WITH(SPECIAL_MKEYS)),

	GENERAL(log_max_qp, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_qp_sz, MLX5_LOG_MAX_WQ_SIZE, ALWAYS),
	GENERAL(log_max_srq, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_rmp, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_srq_sz, MLX5_LOG_MAX_WQ_SIZE, ALWAYS),
	GENERAL(max_wqe_sz_sq, MLX5_MAX_WQE_SIZE, ALWAYS),
	GENERAL(max_wqe_sz_rq, BIT(MLX5_LOG_MAX_RECV_WQE), ALWAYS),
	GENERAL(log_max_msg, MLX5_LOG_MAX_MESSAGE, ALWAYS),
	GENERAL(log_max_ra_req_qp, MLX5_LOG_MAX_READS, ALWAYS),
	GENERAL(log_max_ra_res_qp, MLX5_LOG_MAX_READS, ALWAYS),
	GENERAL(rc, 1, ALWAYS),
	GENERAL(uc, 1, ALWAYS),
	GENERAL(ud, 1, ALWAYS),
	GENERAL(xrc, 1, ALWAYS),
	GENERAL(stat_rate_support, MLX5_STATIC_RATES, ALWAYS),
	GENERAL(set_deth_sqpn, 1, WITH(SOURCE_QP)),
	GENERAL(apm, 1, WITH(PATH_MIGRATION)),
	GENERAL(ece_support, 1, WITH(ECE)),
	GENERAL(log_max_mcg, MLX5_LOG_GROUPS, WITH(MULTICAST)),
	GENERAL(max_qp_mcg, MLX5_QPS_PER_GROUP, WITH(MULTICAST)),
	GENERAL(block_lb_mc, 1, WITH(BLOCK_LOOPBACK)),
	GENERAL(qp_packet_based, 1, WITH(PACKET_CREDITS)),
	GENERAL(dct, 1, WITH(DC)),
	GENERAL(dc_req_scat_data_cqe, 1, WITH(DC) | WITH(DCI_SHORT_SCATTER)),
	GENERAL(max_wqe_sz_sq_dc, MLX5_MAX_WQE_SIZE, WITH(DC)),
	GENERAL(log_max_ra_req_dc, MLX5_LOG_MAX_READS, WITH(DC)),
	GENERAL(log_max_ra_res_dc, MLX5_LOG_MAX_READS, WITH(DC)),

	GENERAL(max_qp_cnt, MLX5_COUNTER_SETS, WITH(COUNTER_SETS)),
	GENERAL(roce_accl, 1, WITH(ROCE_ACCL_COUNTERS)),
	GENERAL(cc_query_allowed, 1, WITH(CONGESTION_COUNTERS)),
	GENERAL(pcam_reg, 1, WITH(ICRC_COUNTER)),
	GENERAL(qkv, 1, ALWAYS),
	GENERAL(pkv, 1, ALWAYS),
	GENERAL(out_of_seq_cnt, 1, WITH(SEQUENCE_COUNTER)),
	GENERAL(retransmission_q_counters, 1, WITH(RETRANSMISSION_COUNTERS)),
	GENERAL(enhanced_error_q_counters, 1, WITH(ERROR_COUNTERS)),
	GENERAL(vport_counters, 1, WITH(VPORT_COUNTERS)),
	GENERAL(rts2rts_qp_counters_set_id, 1, WITH(COUNTER_REBIND)),

	GENERAL(atomic, 1, WITH(ATOMICS)),
	ATOMIC(atomic_operations, COMPARE_SWAP_AND_FETCH_ADD),
	ATOMIC(atomic_size_qp, ATOMIC_SIZE),
	ATOMIC(atomic_size_dc, ATOMIC_SIZE),
	ATOMIC(supported_atomic_req_8B_endianness_mode_1, 1),
	ATOMIC(atomic_req_8B_endianness_mode, 1),

	GENERAL(debug, 1, WITH(RESOURCE_DUMP)),
	{ CAP_DEBUG, IFC_FIELD(debug_cap, resource_dump), 1,
	  WITH(RESOURCE_DUMP) },

	/* No operation may fault, but the in-tree driver wants it for dma-buf. */
	GENERAL(pg, 1, WITH(ODP)),
	{ CAP_ODP, IFC_FIELD(odp_cap, transport_page_fault_scheme_cap.sig), 0,
	  WITH(ODP) },

	/* mlx5_core tests BlueFlame with an SQ, on InfiniBand too. */
	GENERAL(log_max_sq, MLX5_LOG_OBJECTS, ALWAYS),
	GENERAL(log_max_wq_sz, MLX5_LOG_MAX_WQ_SIZE, ALWAYS),

	GENERAL(port_type, 1, ON_ETHERNET),
	GENERAL(roce, 1, ON_ETHERNET),
	GENERAL(eth_net_offloads, 1, ON_ETHERNET),
	GENERAL(nic_flow_table, 1, ON_ETHERNET),
	GENERAL(log_max_transport_domain, MLX5_LOG_OBJECTS, ON_ETHERNET),
	GENERAL(log_max_tis, MLX5_LOG_OBJECTS, ON_ETHERNET),
	GENERAL(log_max_tir, MLX5_LOG_OBJECTS, ON_ETHERNET),
	GENERAL(log_max_rq, MLX5_LOG_OBJECTS, ON_ETHERNET),
	GENERAL(log_max_rqt, MLX5_LOG_OBJECTS, ON_ETHERNET),
	GENERAL(log_max_rqt_size, MLX5_LOG_MAX_RQT_SIZE, ON_ETHERNET),
	GENERAL(log_max_current_uc_list, 7, ON_ETHERNET),
	GENERAL(log_max_current_mc_list, 7, ON_ETHERNET),
	GENERAL(log_max_vlan_list, 7, ON_ETHERNET),
	GENERAL(disable_local_lb_uc, 1, ON_ETHERNET | WITH(LOOPBACK_CONTROL)),
	GENERAL(disable_local_lb_mc, 1, ON_ETHERNET | WITH(LOOPBACK_CONTROL)),
	OFFLOAD(csum_cap, 1, ALWAYS),
	OFFLOAD(vlan_cap, 1, ALWAYS),
	OFFLOAD(max_lso_cap, MLX5_LOG_MAX_LSO, ALWAYS),
	OFFLOAD(rss_ind_tbl_cap, MLX5_LOG_MAX_RQT_SIZE, ALWAYS),
	OFFLOAD(self_lb_en_modifiable, 1, ALWAYS),
	OFFLOAD(scatter_fcs, 1, WITH(SCATTER_FCS)),
	GENERAL(modify_rq_counter_set_id, 1,
		ON_ETHERNET | WITH(RQ_COUNTER_SET)),
	ROCE(roce_version, ROCE_V1_AND_V2),
	ROCE(l3_type, GRH_IPV4_AND_IPV6),
	ROCE(roce_address_table_size, MLX5_ROCE_ADDRESSES),
	ROCE(r_roce_dest_udp_port, ROCE_UDP_PORT),
	ROCE(r_roce_min_src_udp_port, 0xc000),
	ROCE(r_roce_max_src_udp_port, 0xffff),
	RECEIVE_TABLE(ft_support, 1, ALWAYS),
	RECEIVE_TABLE(modify_root, 1, ALWAYS),
	RECEIVE_TABLE(flow_modify_en, 1, ALWAYS),
	/* mlx5_core has a namespace for RDMA's flows only with these two. */
	RECEIVE_TABLE(identified_miss_table_mode, 1, WITH(FLOW_STEERING)),
	RECEIVE_TABLE(flow_table_modify, 1, WITH(FLOW_STEERING)),
	/* A flow may name TIRs and the next table at once. */
	{ CAP_FLOW_TABLE, IFC_FIELD(flow_table_nic_cap, nic_rx_multi_path_tirs),
	  1, ON_ETHERNET | WITH(FLOW_STEERING) },
	RECEIVE_TABLE(ft_field_support.outer_ip_version, 1,
		      WITH(MATCH_IP_VERSION)),
	RECEIVE_TABLE(max_ft_level, MLX5_MAX_FLOW_LEVEL, ALWAYS),
	RECEIVE_TABLE(log_max_ft_size, MLX5_LOG_MAX_FLOWS, ALWAYS),
};

static bool is_offered(const struct mlx5 *mlx5, const struct cap *cap)
{
	u64 met = mlx5->state.options | (mlx5->is_ethernet ? ON_ETHERNET : 0);

	if (cap->needs & OPTIONS_ARE_OFF)
		return !(cap->needs & met);
	return !(cap->needs & ~met);
}

/* Returns false if nothing of @type is offered. */
static bool fill(const struct mlx5 *mlx5, unsigned int type, u8 *bytes)
{
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		const struct cap *cap = &caps[i];

		if (cap->type != type || !is_offered(mlx5, cap))
			continue;
		bits_set(bytes, cap->field.bit, cap->field.width, cap->value);
		any = true;
	}
	return any;
}

static bool refuse_type(struct mlx5_command *command)
{
	return mlx5_violation(command, MLX5_BAD_PARAMETER,
			      "capabilities of type %#x were not offered",
			      command->modifier >> 1);
}

bool mlx5_query_hca_cap(struct mlx5_command *command)
{
	u8 *bytes = OUT_AT(query_hca_cap, capability);
	unsigned int type = command->modifier >> 1;
	bool is_current = command->modifier & 1;

	if (!fill(command->mlx5, type, bytes))
		return refuse_type(command);
	if (type == CAP_GENERAL && is_current) {
		IFC_SET(cmd_hca_cap, bytes, log_max_qp,
			command->mlx5->state.log_max_qp);
		IFC_SET(cmd_hca_cap, bytes, uar_4k,
			command->mlx5->state.uses_4k_uars);
	}
	if (type == CAP_GENERAL)
		mlx5_misreport(command->mlx5, bytes);
	return true;
}

/* A driver may ask for fewer QPs, or 4 KiB UARs. The rest it can only repeat. */
static bool set_general(struct mlx5_command *command, const u8 *wanted,
			u8 *offered)
{
	u8 log_max_qp = IFC_GET(cmd_hca_cap, wanted, log_max_qp);

	mlx5_misreport(command->mlx5, offered);
	if (log_max_qp <= MLX5_LOG_OBJECTS)
		IFC_SET(cmd_hca_cap, offered, log_max_qp, log_max_qp);
	for (size_t bit = 0; bit < IFC_SIZE(cmd_hca_cap) * 8; bit++) {
		if (bits_get(wanted, bit, 1) > bits_get(offered, bit, 1))
			return mlx5_violation(
				command, MLX5_BAD_PARAMETER,
				"bit %#zx of the capabilities was not offered",
				bit);
	}
	command->mlx5->state.log_max_qp = log_max_qp;
	command->mlx5->state.uses_4k_uars =
		IFC_GET(cmd_hca_cap, wanted, uar_4k);
	return true;
}

bool mlx5_set_hca_cap(struct mlx5_command *command)
{
	u8 offered[IFC_WIDTH(set_hca_cap_in, capability) / 8] = {};
	const u8 *wanted = IN_AT(set_hca_cap, capability);
	unsigned int type = command->modifier >> 1;

	if (!mlx5_check_pages(command, MLX5_BOOT_PAGES))
		return false;
	if (!fill(command->mlx5, type, offered))
		return refuse_type(command);
	if (type == CAP_GENERAL)
		return set_general(command, wanted, offered);
	/* Results of atomics come in the host's byte order, and in no other. */
	return type == CAP_ATOMIC &&
	       IFC_GET(atomic_caps, wanted, atomic_req_8B_endianness_mode) == 1;
}
