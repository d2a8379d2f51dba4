// SPDX-License-Identifier: GPL-2.0
/* The port's addresses and state. */
#include <string.h>

#include "mlx5/command.h"

/* Locally administered, with the host's number plus one in the last byte. */
#define MAC_BASE	     0x0200c9000000ULL
#define GUID_BASE	     0x0200c9fffe000000ULL
#define SUBNET_PREFIX	     0xfe80000000000000ULL
#define DEFAULT_ETHERNET_MTU 1522

#define ROCE_VERSION_1 0
#define ROCE_VERSION_2 2
#define ROCE_L3_IPV4   0

u64 mlx5_guid(const struct mlx5 *mlx5)
{
	return GUID_BASE + mlx5->host->index + 1;
}

u64 mlx5_mac(const struct mlx5 *mlx5)
{
	return MAC_BASE + mlx5->host->index + 1;
}

struct gid mlx5_port_gid(unsigned int host)
{
	struct gid gid;

	put_be64(gid.bytes, SUBNET_PREFIX);
	put_be64(gid.bytes + sizeof(u64), GUID_BASE + host + 1);
	return gid;
}

void mlx5_port_reset(struct mlx5 *mlx5)
{
	mlx5->port.gid = mlx5_port_gid(mlx5->host->index);
	mlx5->port.up = false;
	mlx5->port.counters = (struct port_counters){};
	mlx5->state.port_mtu = mlx5->is_ethernet ? DEFAULT_ETHERNET_MTU :
						   MLX5_IB_MTU;
	mlx5->state.vport_mtu = mlx5->state.port_mtu;
}

void mlx5_port_event(struct mlx5 *mlx5, enum mlx5_port_change change)
{
	struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_PORT_CHANGE,
		.subtype = change,
		.port.number = MLX5_PORT_NUMBER << 4,
	};

	mlx5_event(mlx5, &eqe);
}

void mlx5_port_update(struct mlx5 *mlx5)
{
	bool up = mlx5->state.phase == MLX5_RUNNING &&
		  !mlx5->state.port_disabled && !mlx5->settings.link_down;

	if (up == mlx5->port.up)
		return;
	mlx5->port.up = up;
	if (!up) {
		mlx5_port_event(mlx5, MLX5_PORT_WENT_DOWN);
		return;
	}
	mlx5_subnet_join(mlx5);
	mlx5_port_event(mlx5, mlx5->state.setup.state == MLX5_STATE_ACTIVE ?
				      MLX5_PORT_WENT_ACTIVE :
				      MLX5_PORT_INITIALIZED);
}

void mlx5_route_from(struct mlx5 *mlx5, u32 gid_index, bool has_grh,
		     struct route *route)
{
	const struct mlx5_roce_address *address;

	if (!mlx5->is_ethernet) {
		if (mlx5->state.setup.state == MLX5_STATE_ACTIVE &&
		    !(has_grh && gid_index))
			route->link_source = mlx5_lid(mlx5);
		route->source = mlx5->port.gid;
		route->header = has_grh ? ROUTE_GRH : ROUTE_LOCAL;
	} else if (gid_index < MLX5_ROCE_ADDRESSES &&
		   mlx5->state.roce_enabled) {
		address = &mlx5->state.addresses[gid_index];
		route->link_source = address->mac;
		route->source = address->gid;
		route->header = address->header;
		route->vlan = address->vlan;
	}
}

bool mlx5_is_addressed(struct port *port, const struct route *route)
{
	struct mlx5 *mlx5 = mlx5_of_port(port);

	if (!route->link_source || !route->link_target)
		return false;
	if (!mlx5->is_ethernet)
		return mlx5_subnet_delivers(mlx5, route);

	for (size_t i = 0; mlx5->state.roce_enabled && i < MLX5_ROCE_ADDRESSES;
	     i++) {
		const struct mlx5_roce_address *address =
			&mlx5->state.addresses[i];

		if (address->mac == route->link_target &&
		    address->vlan == route->vlan &&
		    address->header == route->header &&
		    gid_equal(&address->gid, &route->target))
			return true;
	}
	return false;
}

/* Zero stands for the function's own port. */
bool mlx5_check_own_port(struct mlx5_command *command, u32 number)
{
	return number <= MLX5_PORT_NUMBER ||
	       mlx5_violation(command, MLX5_BAD_PARAMETER,
			      "there is no port %u", number);
}

/* All vport commands have this bit in the same place. */
bool mlx5_check_own_vport(struct mlx5_command *command)
{
	return !IN(query_vport_state, other_vport) ||
	       mlx5_violation(command, MLX5_BAD_PARAMETER,
			      "other vports were not offered");
}

bool mlx5_set_roce_address(struct mlx5_command *command)
{
	const u8 *given = IN_AT(set_roce_address, roce_address);
	u32 version = IFC_GET(roce_addr_layout, given, roce_version);
	u32 index = IN(set_roce_address, roce_address_index);
	struct mlx5_roce_address *address;

	if (!command->mlx5->is_ethernet || index >= MLX5_ROCE_ADDRESSES ||
	    (version != ROCE_VERSION_1 && version != ROCE_VERSION_2))
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"address %u of RoCE version code %u was not offered",
			index, version);

	address = &command->mlx5->state.addresses[index];
	address->mac = get_be(IFC_AT(roce_addr_layout, given, source_mac_47_32),
			      MLX5_MAC_SIZE);
	memcpy(&address->gid,
	       IFC_AT(roce_addr_layout, given, source_l3_address),
	       sizeof(address->gid));
	address->vlan = IFC_GET(roce_addr_layout, given, vlan_valid) ?
				IFC_GET(roce_addr_layout, given, vlan_id) :
				0;
	if (version == ROCE_VERSION_1)
		address->header = ROUTE_GRH;
	else if (IFC_GET(roce_addr_layout, given, roce_l3_type) == ROCE_L3_IPV4)
		address->header = ROUTE_UDP_IPV4;
	else
		address->header = ROUTE_UDP_IPV6;
	return true;
}

bool mlx5_query_vport_state(struct mlx5_command *command)
{
	OUT(query_vport_state, admin_state, 1);
	OUT(query_vport_state, state, command->mlx5->port.up);
	return mlx5_check_own_vport(command);
}

bool mlx5_query_nic_vport(struct mlx5_command *command)
{
	u8 *context = OUT_AT(query_nic_vport_context, nic_vport_context);
	struct mlx5 *mlx5 = command->mlx5;

	IFC_SET(nic_vport_context, context, roce_en, mlx5->state.roce_enabled);
	IFC_SET(nic_vport_context, context, disable_uc_local_lb,
		mlx5->state.no_unicast_loopback);
	IFC_SET(nic_vport_context, context, disable_mc_local_lb,
		mlx5->state.no_multicast_loopback);
	IFC_SET(nic_vport_context, context, mtu, mlx5->state.vport_mtu);
	IFC_SET(nic_vport_context, context, system_image_guid, mlx5_guid(mlx5));
	IFC_SET(nic_vport_context, context, node_guid, mlx5_guid(mlx5));
	IFC_SET(nic_vport_context, context, port_guid, mlx5_guid(mlx5));
	IFC_SET(nic_vport_context, context, qkey_violation_counter,
		mlx5->port.counters.qkey_violations);
	IFC_SET(nic_vport_context, context, permanent_address, mlx5_mac(mlx5));
	return mlx5_check_own_vport(command);
}

static bool set_loopback(struct mlx5_command *command, const u8 *select)
{
	bool unicast = IFC_GET(modify_nic_vport_field_select, select,
			       disable_uc_local_lb);
	bool multicast = IFC_GET(modify_nic_vport_field_select, select,
				 disable_mc_local_lb);
	const u8 *context = IN_AT(modify_nic_vport_context, nic_vport_context);
	struct mlx5_state *state = &command->mlx5->state;

	if ((unicast || multicast) &&
	    !mlx5_require(command, MLX5_HAS_LOOPBACK_CONTROL))
		return false;
	if (unicast)
		state->no_unicast_loopback = IFC_GET(nic_vport_context, context,
						     disable_uc_local_lb);
	if (multicast)
		state->no_multicast_loopback = IFC_GET(
			nic_vport_context, context, disable_mc_local_lb);
	return true;
}

/* Address lists and promiscuity are for an e-switch; flow tables filter here. */
bool mlx5_modify_nic_vport(struct mlx5_command *command)
{
	const u8 *select = IN_AT(modify_nic_vport_context, field_select);
	struct mlx5_state *state = &command->mlx5->state;

	if (!mlx5_check_own_vport(command) ||
	    IFC_GET(modify_nic_vport_field_select, select, affiliation) ||
	    IFC_GET(modify_nic_vport_field_select, select, node_guid) ||
	    IFC_GET(modify_nic_vport_field_select, select, port_guid) ||
	    IFC_GET(modify_nic_vport_field_select, select, permanent_address) ||
	    !set_loopback(command, select))
		return false;
	if (IFC_GET(modify_nic_vport_field_select, select, roce_en))
		state->roce_enabled =
			IN(modify_nic_vport_context, nic_vport_context.roce_en);
	if (IFC_GET(modify_nic_vport_field_select, select, mtu))
		state->vport_mtu =
			IN(modify_nic_vport_context, nic_vport_context.mtu);
	return true;
}
