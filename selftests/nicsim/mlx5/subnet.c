// SPDX-License-Identifier: GPL-2.0
/*
 * The InfiniBand port. It comes up as a subnet manager would have left it, with
 * the host's number plus one as its LID, unless a guest is to run that manager.
 */
#include <string.h>

#include "mlx5/command.h"

#define MANAGER_LID    0x100
#define SUBNET_TIMEOUT 18

#define MTU_4096     5
#define LANES_0_TO_7 4

#define PHYSICAL_POLLING 2
#define PHYSICAL_LINK_UP 5

#define CAP_MANAGER	      BIT(1)
#define CAP_SYSTEM_GUID	      BIT(11)
#define CAP_EXTENDED_SPEEDS   BIT(14)
#define CAP_CM		      BIT(16)
#define CAP_SNMP_TUNNEL	      BIT(17)
#define CAP_DEVICE_MANAGEMENT BIT(19)
#define CAP_VENDOR_CLASS      BIT(20)
#define SERVICES                                                          \
	(CAP_MANAGER | CAP_CM | CAP_SNMP_TUNNEL | CAP_DEVICE_MANAGEMENT | \
	 CAP_VENDOR_CLASS)

u16 mlx5_lid(const struct mlx5 *mlx5)
{
	if (mlx5->settings.guest_manages_subnet)
		return mlx5->state.setup.lid;
	return mlx5->settings.lid ?: mlx5->host->index + 1;
}

void mlx5_subnet_join(struct mlx5 *mlx5)
{
	struct mlx5_port_setup *setup = &mlx5->state.setup;

	setup->mtu = MTU_4096;
	setup->lanes = LANES_0_TO_7;
	if (mlx5->settings.guest_manages_subnet) {
		setup->state = MLX5_STATE_INIT;
		return;
	}
	setup->state = MLX5_STATE_ACTIVE;
	setup->manager_lid = MANAGER_LID;
	setup->subnet_timeout = SUBNET_TIMEOUT;
}

/* In PortInfo, zero stands for no change. */
bool mlx5_subnet_configure(struct mlx5 *mlx5, struct mlx5_port_setup wanted)
{
	struct mlx5_port_setup before = mlx5->state.setup;

	/* A link that is sent down trains again at once. */
	if (wanted.state == MLX5_STATE_DOWN)
		wanted.state = MLX5_STATE_INIT;
	else if (wanted.state && (wanted.state != before.state + 1 ||
				  wanted.state > MLX5_STATE_ACTIVE))
		return false;
	wanted.state = wanted.state ?: before.state;
	wanted.lanes = wanted.lanes ?: before.lanes;
	if (wanted.lid >= MLX5_FIRST_MULTICAST_LID || wanted.mtu > MTU_4096 ||
	    wanted.lanes > LANES_0_TO_7)
		return false;

	mlx5->state.setup = wanted;
	if (wanted.lid != before.lid)
		mlx5_port_event(mlx5, MLX5_PORT_NEW_LID);
	if (wanted.state == before.state || wanted.state == MLX5_STATE_ARMED)
		return true;
	mlx5_port_event(mlx5, wanted.state == MLX5_STATE_ACTIVE ?
				      MLX5_PORT_WENT_ACTIVE :
				      MLX5_PORT_INITIALIZED);
	return true;
}

/* For directed routes, hosts are cabled in pairs. */
void mlx5_route_smp(struct mlx5 *mlx5, struct route *route)
{
	route->manages_subnet = true;
	route->link_source = mlx5_lid(mlx5);
	if (route->link_target != MLX5_PERMISSIVE_LID)
		return;
	route->link_source = MLX5_PERMISSIVE_LID;
	route->target = mlx5_port_gid(mlx5->host->index ^ 1);
}

bool mlx5_subnet_delivers(struct mlx5 *mlx5, const struct route *route)
{
	bool has_gid = gid_equal(&route->target, &mlx5->port.gid);

	if (route->link_target == MLX5_PERMISSIVE_LID)
		return route->manages_subnet && has_gid;
	if (!route->manages_subnet &&
	    mlx5->state.setup.state == MLX5_STATE_INIT)
		return false;
	return route->link_target == mlx5_lid(mlx5) &&
	       (route->header == ROUTE_LOCAL || has_gid);
}

/* Only a virtualized port can be without. */
bool mlx5_has_smi(const struct mlx5 *mlx5)
{
	return !mlx5->is_ethernet && (mlx5_has(mlx5, MLX5_HAS_SMI) ||
				      !mlx5_has(mlx5, MLX5_HAS_IB_VIRT));
}

struct mlx5_port_info mlx5_port_info(const struct mlx5 *mlx5)
{
	struct mlx5_port_info port = {
		.setup = mlx5->state.setup,
		.capabilities = CAP_SYSTEM_GUID | CAP_EXTENDED_SPEEDS |
				mlx5->state.port_services,
		.physical_state = PHYSICAL_LINK_UP,
	};

	port.setup.lid = mlx5_lid(mlx5);
	if (!mlx5->port.up) {
		port.setup.state = MLX5_STATE_DOWN;
		port.physical_state = PHYSICAL_POLLING;
	}
	return port;
}

void mlx5_set_port_services(struct mlx5 *mlx5, u32 mask, u32 capabilities)
{
	mlx5->state.port_services &= ~mask;
	mlx5->state.port_services |= capabilities & mask & SERVICES;
}

bool mlx5_query_hca_vport(struct mlx5_command *command)
{
	u8 *context = OUT_AT(query_hca_vport_context, hca_vport_context);
	struct mlx5 *mlx5 = command->mlx5;
	struct mlx5_port_info port = mlx5_port_info(mlx5);

	IFC_SET(hca_vport_context, context, has_smi, mlx5_has_smi(mlx5));
	IFC_SET(hca_vport_context, context, port_state, port.setup.state);
	IFC_SET(hca_vport_context, context, vport_state, port.setup.state);
	IFC_SET(hca_vport_context, context, port_physical_state,
		port.physical_state);
	IFC_SET(hca_vport_context, context, system_image_guid, mlx5_guid(mlx5));
	IFC_SET(hca_vport_context, context, node_guid, mlx5_guid(mlx5));
	IFC_SET(hca_vport_context, context, port_guid, mlx5_guid(mlx5));
	IFC_SET(hca_vport_context, context, cap_mask1, port.capabilities);
	IFC_SET(hca_vport_context, context, cap_mask1_field_select, SERVICES);
	IFC_SET(hca_vport_context, context, lid, port.setup.lid);
	IFC_SET(hca_vport_context, context, sm_lid, port.setup.manager_lid);
	IFC_SET(hca_vport_context, context, subnet_timeout,
		port.setup.subnet_timeout);
	IFC_SET(hca_vport_context, context, qkey_violation_counter,
		mlx5->port.counters.qkey_violations);
	return mlx5_check_own_vport(command) &&
	       mlx5_check_own_port(command,
				   IN(query_hca_vport_context, port_num));
}

static bool check_virtual(struct mlx5_command *command)
{
	return mlx5_require(command, MLX5_HAS_IB_VIRT) &&
	       mlx5_check_own_vport(command);
}

bool mlx5_modify_hca_vport(struct mlx5_command *command)
{
	const u8 *context = IN_AT(modify_hca_vport_context, hca_vport_context);
	u32 mask = IFC_GET(hca_vport_context, context, cap_mask1_field_select);

	if (!check_virtual(command) ||
	    !mlx5_check_own_port(command,
				 IN(modify_hca_vport_context, port_num)))
		return false;
	if (mask & ~SERVICES ||
	    IFC_GET(hca_vport_context, context, field_select))
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"that part of the port cannot be changed");
	mlx5_set_port_services(command->mlx5, mask,
			       IFC_GET(hca_vport_context, context, cap_mask1));
	return true;
}

/* Only the first entry has a GUID. */
bool mlx5_query_gid(struct mlx5_command *command)
{
	u32 index = IN(query_hca_vport_gid, gid_index);

	if (index >= MLX5_IB_GIDS)
		return mlx5_refuse(command, MLX5_BAD_INDEX);
	OUT(query_hca_vport_gid, gids_num, 1);
	memcpy(OUT_AT(query_hca_vport_gid, gid), &command->mlx5->port.gid,
	       index ? sizeof(u64) : sizeof(struct gid));
	return check_virtual(command);
}

bool mlx5_query_pkey(struct mlx5_command *command)
{
	u32 index = IN(query_hca_vport_pkey, pkey_index);

	if (index >= MLX5_PKEYS)
		return mlx5_refuse(command, MLX5_BAD_INDEX);
	OUT(query_hca_vport_pkey, pkey[0].pkey,
	    command->mlx5->settings.pkeys[index]);
	return command->mlx5->is_ethernet ? mlx5_check_own_vport(command) :
					    check_virtual(command);
}

int mlx5_set_subnet_manager(struct nic *nic, const char *value,
			    struct message *error)
{
	static const char *const names[] = {
		[false] = "model", [true] = "guest"
	};
	int by_guest = setting_choice(value, names, ARRAY_SIZE(names), error);
	struct mlx5 *mlx5 = mlx5_of_nic(nic);

	if (by_guest < 0)
		return -1;
	if (mlx5->is_ethernet)
		return message_add(error, "RoCE has no subnet manager");
	mlx5->settings.guest_manages_subnet = by_guest;
	return 0;
}

int mlx5_set_lid(struct nic *nic, const char *value, struct message *error)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);
	u32 lid;

	if (mlx5->is_ethernet)
		return message_add(error, "RoCE has no LIDs");
	if (mlx5->settings.guest_manages_subnet)
		return message_add(error,
				   "the guest's subnet manager sets LIDs");
	if (setting_number(value, MLX5_FIRST_MULTICAST_LID - 1, &lid, error))
		return -1;
	mlx5->settings.lid = lid;
	mlx5_port_event(mlx5, MLX5_PORT_NEW_LID);
	return 0;
}

int mlx5_set_pkey(struct nic *nic, const char *value, struct message *error)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);
	char first[SETTING_WORD_SIZE];
	const char *second = setting_split(value, first);
	u64 index, pkey;

	if (mlx5->is_ethernet)
		return message_add(error, "RoCE has only the default P_Key");
	if (!parse_number(first, MLX5_PKEYS - 1, &index) ||
	    !parse_number(second, UINT16_MAX, &pkey))
		return message_add(
			error,
			"valid values: INDEX:PKEY, in decimal and up to %u:%u",
			MLX5_PKEYS - 1, UINT16_MAX);
	mlx5->settings.pkeys[index] = pkey;
	mlx5_port_event(mlx5, MLX5_PORT_NEW_PKEYS);
	return 0;
}
