// SPDX-License-Identifier: GPL-2.0
/* The registers behind ACCESS_REG. */
#include <string.h>

#include "mlx5/command.h"
#include "transport/ethernet.h"

enum {
	REGISTER_PCAP = 0x5001,
	REGISTER_PMTU = 0x5003,
	REGISTER_PTYS = 0x5004,
	REGISTER_PAOS = 0x5006,
	REGISTER_PPCNT = 0x5008,
	REGISTER_PVLC = 0x500f,
	REGISTER_PCAM = 0x507f,
	REGISTER_NODE_DESCRIPTION = 0x6001,
	REGISTER_HOST_ENDIANNESS = 0x7004,
	REGISTER_RESOURCE_DUMP = 0xc000,
	REGISTER_DEFAULT_TIMEOUTS = 0xc00e,
};

#define STATUS_UP		1
#define STATUS_DOWN		2
#define ETHERNET_100G_CR4	BIT(20)
#define ETHERNET_25G_CR		BIT(27)
#define IB_WIDTH_1X		BIT(0)
#define IB_WIDTH_4X		BIT(2)
#define IB_SPEED_EDR		BIT(5)
#define IB_VL_0_TO_3		4
#define GROUP_IEEE_802_3	0
#define GROUP_ETHERNET_EXTENDED 5
#define GROUP_INFINIBAND	0x20
#define PCAP_MASK_OFFSET	4
#define HOST_IS_LITTLE_ENDIAN	0

static bool access_mtu(struct mlx5 *mlx5, const u8 *given, u8 *out)
{
	u32 most = mlx5->is_ethernet ? MAX_FRAME_SIZE : MLX5_IB_MTU;

	if (given) {
		if (IFC_GET(pmtu_reg, given, admin_mtu) > most)
			return false;
		mlx5->state.port_mtu = IFC_GET(pmtu_reg, given, admin_mtu);
	}
	IFC_SET(pmtu_reg, out, max_mtu, most);
	IFC_SET(pmtu_reg, out, admin_mtu, mlx5->state.port_mtu);
	IFC_SET(pmtu_reg, out, oper_mtu, mlx5->state.port_mtu);
	return true;
}

static void read_speeds(struct mlx5 *mlx5, u8 *out)
{
	bool is_narrow = mlx5->settings.has_one_lane;
	u32 mode = is_narrow ? ETHERNET_25G_CR : ETHERNET_100G_CR4;

	if (mlx5->is_ethernet) {
		IFC_SET(ptys_reg, out, eth_proto_capability, mode);
		IFC_SET(ptys_reg, out, eth_proto_admin, mode);
		IFC_SET(ptys_reg, out, eth_proto_oper, mode);
	} else {
		IFC_SET(ptys_reg, out, ib_link_width_oper,
			is_narrow ? IB_WIDTH_1X : IB_WIDTH_4X);
		IFC_SET(ptys_reg, out, ib_proto_oper, IB_SPEED_EDR);
	}
}

static void access_status(struct mlx5 *mlx5, const u8 *given, u8 *out)
{
	if (given && IFC_GET(paos_reg, given, ase)) {
		mlx5->state.port_disabled =
			IFC_GET(paos_reg, given, admin_status) != STATUS_UP;
		mlx5_port_update(mlx5);
	}
	IFC_SET(paos_reg, out, admin_status,
		mlx5->state.port_disabled ? STATUS_DOWN : STATUS_UP);
	IFC_SET(paos_reg, out, oper_status,
		mlx5->port.up ? STATUS_UP : STATUS_DOWN);
}

#define PUT_802_3(set, member, value) \
	put_be64(IFC_AT(eth_802_3_cntrs_grp_data_layout, set, member), value)

static void count_frames(struct mlx5 *mlx5, u8 *set)
{
	struct traffic sent = {}, received = {};

	for (unsigned int i = 0; i < MLX5_CAST_COUNT; i++) {
		sent.count += mlx5->state.frames_out[i].count;
		sent.bytes += mlx5->state.frames_out[i].bytes;
		received.count += mlx5->state.frames_in[i].count;
		received.bytes += mlx5->state.frames_in[i].bytes;
	}
	PUT_802_3(set, a_frames_transmitted_ok_high, sent.count);
	PUT_802_3(set, a_octets_transmitted_ok_high, sent.bytes);
	PUT_802_3(set, a_frames_received_ok_high, received.count);
	PUT_802_3(set, a_octets_received_ok_high, received.bytes);
}

/* The other groups count errors of the wire, of which the fabric has none. */
static void read_counters(struct mlx5 *mlx5, u32 group, u8 *out)
{
	u8 *set = IFC_AT(ppcnt_reg, out, counter_set);

	if (group == GROUP_IEEE_802_3)
		count_frames(mlx5, set);
	else if (group == GROUP_ETHERNET_EXTENDED)
		mlx5_report_quiet_counters(mlx5, MLX5_GROUP_ETHERNET_EXTENDED,
					   set);
	else if (group == GROUP_INFINIBAND)
		mlx5_report_quiet_counters(mlx5, MLX5_GROUP_INFINIBAND, set);
}

static bool read_port_features(struct mlx5_command *command, u8 *out)
{
	IFC_SET(pcam_reg, out, port_access_reg_cap_mask.regs_5000_to_507f.ppcnt,
		1);
	IFC_SET(pcam_reg, out,
		feature_cap_mask.enhanced_features.rx_icrc_encapsulated_counter,
		1);
	return mlx5_require(command, MLX5_HAS_ICRC_COUNTER);
}

bool mlx5_access_register(struct mlx5_command *command)
{
	bool is_write = command->modifier ==
			MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE;
	const u8 *in = IN_AT(access_register, register_data);
	u8 *out = OUT_AT(access_register, register_data);
	struct mlx5 *mlx5 = command->mlx5;
	u8 *description = mlx5->state.node_description;

	switch (IN(access_register, register_id)) {
	case REGISTER_PCAP:
		if (is_write)
			mlx5_set_port_services(mlx5, UINT32_MAX,
					       get_be32(in + PCAP_MASK_OFFSET));
		put_be32(out + PCAP_MASK_OFFSET,
			 mlx5_port_info(mlx5).capabilities);
		return true;
	case REGISTER_PCAM:
		return !is_write && read_port_features(command, out);
	case REGISTER_PMTU:
		return access_mtu(mlx5, is_write ? in : NULL, out);
	case REGISTER_PAOS:
		access_status(mlx5, is_write ? in : NULL, out);
		return true;
	case REGISTER_PTYS:
		read_speeds(mlx5, out);
		return !is_write;
	case REGISTER_PPCNT:
		read_counters(mlx5, IFC_GET(ppcnt_reg, in, grp), out);
		return !is_write;
	case REGISTER_PVLC:
		IFC_SET(pvlc_reg, out, vl_hw_cap, IB_VL_0_TO_3);
		return !is_write;
	case REGISTER_DEFAULT_TIMEOUTS:
		/* Zeroes leave the driver its own. */
		return !is_write;
	case REGISTER_NODE_DESCRIPTION:
		if (is_write)
			memcpy(description, in,
			       sizeof(mlx5->state.node_description));
		memcpy(out, description, sizeof(mlx5->state.node_description));
		return true;
	case REGISTER_RESOURCE_DUMP:
		return mlx5_dump_resource(command, in, out);
	case REGISTER_HOST_ENDIANNESS:
		return !is_write || *in == HOST_IS_LITTLE_ENDIAN;
	}
	return false;
}
