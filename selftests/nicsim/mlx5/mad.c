// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's management agents, which MAD_IFC reaches. The layouts are those of
 * the InfiniBand specification. Only the port and its P_Keys can be set.
 */
#include <string.h>

#include "mlx5/command.h"

enum {
	CLASS_SUBNET = 0x01,
	CLASS_PERFORMANCE = 0x04,
	CLASS_SUBNET_DIRECTED = 0x81,
};

enum {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_RESPONSE = 0x81,
};

enum mad_status {
	MAD_DONE = 0,
	MAD_UNSUPPORTED = 0x0c,
	MAD_BAD_VALUE = 0x1c,
	MAD_IS_RETURNING = 0x8000, /* on a directed route */
};

struct mad {
	u8 base_version;
	u8 class;
	u8 class_version;
	u8 method;
	__be16 status;
	u8 reserved0[10];
	__be16 attribute;
	u8 reserved1[2];
	__be32 modifier;
	u8 reserved2[40];
	u8 data[64];
	u8 rest[128];
};

struct node_info {
	u8 base_version;
	u8 class_version;
	u8 type;
	u8 ports;
	__be64 system_guid;
	__be64 node_guid;
	__be64 port_guid;
	__be16 pkeys;
	__be16 device;
	__be32 revision;
	__be32 port_and_vendor;
} __packed;

/* A byte with two names has the first in its high bits. */
struct port_info {
	__be64 management_key;
	u8 subnet_prefix[8];
	__be16 lid;
	__be16 manager_lid;
	__be32 capabilities;
	u8 reserved0[4];
	u8 number;
	u8 widths_enabled;
	u8 widths_supported;
	u8 width;
	u8 speeds_supported_and_state;
	u8 physical_state_and_default;
	u8 lmc;
	u8 speed_and_speeds_enabled;
	u8 mtu_and_manager_level;
	u8 lanes_and_init_type;
	u8 reserved1[3];
	u8 init_reply_and_max_mtu;
	u8 stall_and_lifetime;
	u8 lanes_in_use_and_filters;
	u8 reserved2[4];
	__be16 qkey_violations;
	u8 guids;
	u8 subnet_timeout;
	u8 reserved3[10];
	u8 extended_speed_and_supported;
	u8 extended_speeds_enabled;
};

struct port_traffic {
	__be64 words_out, words_in;
	__be64 packets_out, packets_in;
	__be64 unicast_out, unicast_in;
	__be64 multicast_out, multicast_in;
};

static_assert(sizeof(struct mad) == MAD_SIZE);
static_assert(sizeof(struct node_info) == 40);
static_assert(sizeof(struct port_info) == 64);

#define NODE_IS_ADAPTER	   1
#define WIDTH_4X	   2
#define SPEED_QDR	   4
#define EXTENDED_SPEED_EDR 2
#define MTU_4096	   5
#define LANES_0_TO_7	   4
#define REREGISTER	   BIT(7)
#define SUBNET_TIMEOUT	   GENMASK(4, 0)
#define HAS_WIDE_COUNTERS  BIT(9)
#define CLASS_VERSIONS	   0x0101
#define PKEYS_PER_BLOCK	   32
/* Counters follow the numbers of the port and of those to be cleared. */
#define COUNTERS_AT	 4
#define WIDE_COUNTERS_AT 8

static enum mad_status get_description(struct mlx5 *mlx5, u32 block, u8 *data)
{
	memcpy(data, mlx5->state.node_description,
	       sizeof(mlx5->state.node_description));
	return MAD_DONE;
}

static enum mad_status get_node(struct mlx5 *mlx5, u32 block, u8 *data)
{
	struct node_info node = {
		.base_version = 1,
		.class_version = 1,
		.type = NODE_IS_ADAPTER,
		.ports = 1,
		.system_guid = htobe64(mlx5_guid(mlx5)),
		.node_guid = htobe64(mlx5_guid(mlx5)),
		.port_guid = htobe64(mlx5_guid(mlx5)),
		.pkeys = htobe16(MLX5_PKEYS),
		.device = htobe16(mlx5->nic.pci.device_id),
		.port_and_vendor =
			htobe32(MLX5_PORT_NUMBER << 24 | MLX5_IEEE_VENDOR),
	};

	memcpy(data, &node, sizeof(node));
	return MAD_DONE;
}

static enum mad_status get_guids(struct mlx5 *mlx5, u32 block, u8 *data)
{
	if (block)
		return MAD_BAD_VALUE;
	put_be64(data, mlx5_guid(mlx5));
	return MAD_DONE;
}

static enum mad_status get_port(struct mlx5 *mlx5, u32 number, u8 *data)
{
	struct mlx5_port_info now = mlx5_port_info(mlx5);
	struct port_info port = {
		.lid = htobe16(now.setup.lid),
		.manager_lid = htobe16(now.setup.manager_lid),
		.capabilities = htobe32(now.capabilities),
		.number = MLX5_PORT_NUMBER,
		.widths_enabled = WIDTH_4X,
		.widths_supported = WIDTH_4X,
		.width = WIDTH_4X,
		.speeds_supported_and_state = SPEED_QDR << 4 | now.setup.state,
		.physical_state_and_default = now.physical_state << 4,
		.speed_and_speeds_enabled = SPEED_QDR << 4 | SPEED_QDR,
		.mtu_and_manager_level = now.setup.mtu << 4,
		.lanes_in_use_and_filters = now.setup.lanes << 4,
		.lanes_and_init_type = LANES_0_TO_7 << 4,
		.init_reply_and_max_mtu = MTU_4096,
		.qkey_violations = htobe16(mlx5->port.counters.qkey_violations),
		.guids = MLX5_IB_GIDS,
		.subnet_timeout = now.setup.subnet_timeout,
		.extended_speed_and_supported = EXTENDED_SPEED_EDR << 4 |
						EXTENDED_SPEED_EDR,
		.extended_speeds_enabled = EXTENDED_SPEED_EDR,
	};

	/* The modifier's upper half has flags about the asker. */
	if ((u16)number > MLX5_PORT_NUMBER)
		return MAD_BAD_VALUE;
	memcpy(port.subnet_prefix, &mlx5->port.gid, sizeof(port.subnet_prefix));
	memcpy(data, &port, sizeof(port));
	return MAD_DONE;
}

static enum mad_status set_port(struct mlx5 *mlx5, u32 number, const u8 *data)
{
	struct mlx5_port_setup wanted;
	struct port_info port;

	memcpy(&port, data, sizeof(port));
	wanted = (struct mlx5_port_setup){
		.lid = be16toh(port.lid),
		.manager_lid = be16toh(port.manager_lid),
		.state = port.speeds_supported_and_state & 0xf,
		.mtu = port.mtu_and_manager_level >> 4,
		.lanes = port.lanes_in_use_and_filters >> 4,
		.subnet_timeout = port.subnet_timeout & SUBNET_TIMEOUT,
	};
	if ((u16)number > MLX5_PORT_NUMBER ||
	    !mlx5_subnet_configure(mlx5, wanted))
		return MAD_BAD_VALUE;
	if (port.subnet_timeout & REREGISTER)
		mlx5_port_event(mlx5, MLX5_PORT_REREGISTER);
	return MAD_DONE;
}

static enum mad_status set_pkeys(struct mlx5 *mlx5, u32 block, const u8 *data)
{
	if (block >= MLX5_PKEYS / PKEYS_PER_BLOCK)
		return MAD_BAD_VALUE;
	for (u32 i = 0; i < PKEYS_PER_BLOCK; i++)
		mlx5->settings.pkeys[block * PKEYS_PER_BLOCK + i] =
			get_be16(data + i * sizeof(u16));
	mlx5_port_event(mlx5, MLX5_PORT_NEW_PKEYS);
	return MAD_DONE;
}

static enum mad_status get_pkeys(struct mlx5 *mlx5, u32 block, u8 *data)
{
	if (block >= MLX5_PKEYS / PKEYS_PER_BLOCK)
		return MAD_BAD_VALUE;
	for (u32 i = 0; i < PKEYS_PER_BLOCK; i++)
		put_be16(data + i * sizeof(u16),
			 mlx5->settings.pkeys[block * PKEYS_PER_BLOCK + i]);
	return MAD_DONE;
}

static enum mad_status get_class(struct mlx5 *mlx5, u32 block, u8 *data)
{
	put_be32(data, CLASS_VERSIONS << 16 | HAS_WIDE_COUNTERS);
	return MAD_DONE;
}

/* PPCNT's group has the layout of this attribute. */
static enum mad_status get_errors(struct mlx5 *mlx5, u32 block, u8 *data)
{
	mlx5_report_quiet_counters(mlx5, MLX5_GROUP_INFINIBAND,
				   data + COUNTERS_AT);
	return MAD_DONE;
}

static enum mad_status get_traffic(struct mlx5 *mlx5, u32 block, u8 *data)
{
	const struct port_counters *counted = &mlx5->port.counters;
	u64 multicast_out = counted->multicast_transmitted.count;
	u64 multicast_in = counted->multicast_received.count;
	struct port_traffic traffic = {
		.words_out = htobe64(counted->transmitted.bytes / sizeof(u32)),
		.words_in = htobe64(counted->received.bytes / sizeof(u32)),
		.packets_out = htobe64(counted->transmitted.count),
		.packets_in = htobe64(counted->received.count),
		.unicast_out =
			htobe64(counted->transmitted.count - multicast_out),
		.unicast_in = htobe64(counted->received.count - multicast_in),
		.multicast_out = htobe64(multicast_out),
		.multicast_in = htobe64(multicast_in),
	};

	memcpy(data + WIDE_COUNTERS_AT, &traffic, sizeof(traffic));
	return MAD_DONE;
}

static const struct attribute {
	u8 class;
	u16 id;
	enum mad_status (*get)(struct mlx5 *mlx5, u32 modifier, u8 *data);
	enum mad_status (*set)(struct mlx5 *mlx5, u32 modifier, const u8 *data);
} attributes[] = {
	{ CLASS_SUBNET, 0x10, get_description, NULL },
	{ CLASS_SUBNET, 0x11, get_node, NULL },
	{ CLASS_SUBNET, 0x14, get_guids, NULL },
	{ CLASS_SUBNET, 0x15, get_port, set_port },
	{ CLASS_SUBNET, 0x16, get_pkeys, set_pkeys },
	{ CLASS_PERFORMANCE, 0x01, get_class, NULL },
	{ CLASS_PERFORMANCE, 0x12, get_errors, NULL },
	{ CLASS_PERFORMANCE, 0x1d, get_traffic, NULL },
};

/* A Set is answered with what is now in force, as a Get is. */
static enum mad_status serve(struct mlx5 *mlx5,
			     const struct attribute *attribute, struct mad *mad)
{
	u8 *data = (u8 *)mad + offsetof(struct mad, data);
	u32 modifier = be32toh(mad->modifier);
	enum mad_status status = MAD_DONE;

	if (mad->method == METHOD_SET && attribute->set &&
	    mlx5->settings.guest_manages_subnet)
		status = attribute->set(mlx5, modifier, data);
	else if (mad->method != METHOD_GET)
		return MAD_UNSUPPORTED;

	/* The rest of an SMP has its paths, which the reply needs. */
	memset(mad->data, 0, sizeof(mad->data));
	if (attribute->class != CLASS_SUBNET)
		memset(mad->rest, 0, sizeof(mad->rest));
	return attribute->get(mlx5, modifier, data) ?: status;
}

static void answer(struct mlx5 *mlx5, u8 class, struct mad *mad)
{
	enum mad_status status = MAD_UNSUPPORTED;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		if (attributes[i].class == class &&
		    attributes[i].id == be16toh(mad->attribute))
			status = serve(mlx5, &attributes[i], mad);
	}
	if (mad->class == CLASS_SUBNET_DIRECTED)
		status |= MAD_IS_RETURNING;
	mad->status = htobe16(status);
	mad->method = METHOD_RESPONSE;
}

/* Drivers count on never seeing a request for counters from the fabric. */
bool mlx5_answer_mad(struct port *port, u8 *bytes)
{
	struct mlx5 *mlx5 = mlx5_of_port(port);
	struct mad mad;

	memcpy(&mad, bytes, sizeof(mad));
	if (mlx5->is_ethernet || mad.class != CLASS_PERFORMANCE ||
	    (mad.method != METHOD_GET && mad.method != METHOD_SET))
		return false;
	answer(mlx5, mad.class, &mad);
	memcpy(bytes, &mad, sizeof(mad));
	return true;
}

bool mlx5_mad_ifc(struct mlx5_command *command)
{
	struct mad mad;
	u8 class;

	memcpy(&mad, IN_AT(mad_ifc, mad), sizeof(mad));
	class = mad.class == CLASS_SUBNET_DIRECTED ? CLASS_SUBNET : mad.class;
	if (!mlx5_check_own_port(command, IN(mad_ifc, port)))
		return false;
	if (class == CLASS_SUBNET && !mlx5_has_smi(command->mlx5))
		return mlx5_violation(
			command, MLX5_BAD_PARAMETER,
			"the port has no subnet management interface");
	answer(command->mlx5, class, &mad);
	memcpy(OUT_AT(mad_ifc, response_mad_packet), &mad, sizeof(mad));
	return true;
}
