// SPDX-License-Identifier: GPL-2.0
/* The NIC's receive flow tables, which match the outer headers of frames. */
#include <netinet/in.h>
#include <string.h>

#include "mlx5/command.h"
#include "mlx5/ethernet.h"

#define TABLE_TYPE_NIC_RECEIVE 0
#define MATCH_OUTER_HEADERS    BIT(0)
#define MATCH_MISCELLANEOUS    BIT(1)
#define MATCH_SIZE	       (IFC_BIT(fte_match_param, inner_headers) / 8)
#define MAX_TARGETS	       (MLX5_MAX_HOLDS - 1)
#define FTE_MODIFY	       1
#define ROOT_DISCONNECT	       1

struct flow_table {
	struct mlx5_object object;
	u32 level;
	u32 log_size;
	u32 miss_table; /* a number, or 0 to drop */
	struct list flows; /* by index */
};

struct flow_group {
	struct mlx5_object object;
	struct flow_table *table;
	u32 first, last;
	u8 mask[MATCH_SIZE];
};

/* Without any, the frame is dropped. */
struct targets {
	struct flow_table *table;
	struct mlx5_tir *tirs[MAX_TARGETS];
	u32 tir_count;
};

struct flow {
	struct mlx5_object object;
	struct list node;
	u32 index;
	struct flow_group *group;
	u8 value[MATCH_SIZE];
	u32 tag;
	struct targets targets;
};

#define flow_of(pointer) container_of(pointer, struct flow, node)

/* Levels only rise along a frame's way, so that way ends. */
static struct flow_table *find_later_table(struct mlx5_command *command,
					   const struct flow_table *from,
					   u32 number)
{
	struct flow_table *table =
		mlx5_lookup(command, MLX5_FLOW_TABLE, number);

	if (!table || table->level > from->level)
		return table;
	mlx5_violation(command, MLX5_BAD_PARAMETER,
		       "flow table %#x is not of a later level", number);
	return NULL;
}

static bool set_miss(struct mlx5_command *command, struct flow_table *table,
		     const u8 *context)
{
	u32 number = 0;

	if (IFC_GET(flow_table_context, context, table_miss_action)) {
		number = IFC_GET(flow_table_context, context, table_miss_id);
		if (!find_later_table(command, table, number))
			return false;
	}
	table->miss_table = number;
	return true;
}

bool mlx5_create_flow_table(struct mlx5_command *command)
{
	const u8 *context = IN_AT(create_flow_table, flow_table_context);
	struct flow_table *table;

	if (!command->mlx5->is_ethernet ||
	    IN(create_flow_table, table_type) != TABLE_TYPE_NIC_RECEIVE)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "that type of table was not offered");
	table = mlx5_create(command, sizeof(*table));
	if (!table)
		return false;
	list_init(&table->flows);
	table->level = IFC_GET(flow_table_context, context, level);
	table->log_size = IFC_GET(flow_table_context, context, log_size);
	return table->level <= MLX5_MAX_FLOW_LEVEL &&
	       table->log_size <= MLX5_LOG_MAX_FLOWS &&
	       set_miss(command, table, context);
}

bool mlx5_modify_flow_table(struct mlx5_command *command)
{
	return IN(modify_flow_table, modify_field_select) ==
		       MLX5_MODIFY_FLOW_TABLE_MISS_TABLE_ID &&
	       set_miss(command, command->object,
			IN_AT(modify_flow_table, flow_table_context));
}

bool mlx5_destroy_flow_table(struct mlx5_command *command)
{
	u32 *root = &command->mlx5->state.root_table;

	if (!mlx5_destroy(command))
		return false;
	if (*root == IN(destroy_flow_table, table_id))
		*root = 0;
	return true;
}

bool mlx5_set_flow_table_root(struct mlx5_command *command)
{
	u32 number = IN(set_flow_table_root, table_id);

	if (command->modifier == ROOT_DISCONNECT)
		number = 0;
	else if (!mlx5_lookup(command, MLX5_FLOW_TABLE, number))
		return false;
	command->mlx5->state.root_table = number;
	return true;
}

bool mlx5_create_flow_group(struct mlx5_command *command)
{
	u32 criteria = IN(create_flow_group, match_criteria_enable);
	struct flow_group *group = mlx5_create(command, sizeof(*group));

	if (!group)
		return false;
	group->table = mlx5_use(command, MLX5_FLOW_TABLE,
				IN(create_flow_group, table_id));
	group->first = IN(create_flow_group, start_flow_index);
	group->last = IN(create_flow_group, end_flow_index);
	if (criteria)
		memcpy(group->mask,
		       IN_AT(create_flow_group, match_criteria.outer_headers),
		       MATCH_SIZE);
	return group->table &&
	       !(criteria & ~(MATCH_OUTER_HEADERS | MATCH_MISCELLANEOUS)) &&
	       group->first <= group->last &&
	       group->last < BIT(group->table->log_size);
}

/* Returns the first flow from @index on, or the list's head. */
static struct list *seek(struct flow_table *table, u32 index)
{
	struct list *node = table->flows.next;

	while (node != &table->flows && flow_of(node)->index < index)
		node = node->next;
	return node;
}

static struct flow *find_flow(struct flow_table *table, u32 index)
{
	struct list *node = seek(table, index);

	return node != &table->flows && flow_of(node)->index == index ?
		       flow_of(node) :
		       NULL;
}

/* With one table at most, a frame's way does not branch. */
static bool add_target(struct mlx5_command *command,
		       const struct flow_table *table, const u8 *destination,
		       struct targets *targets)
{
	u32 number = IFC_GET(dest_format_struct, destination, destination_id);
	u32 type = IFC_GET(dest_format_struct, destination, destination_type);

	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_TIR) {
		targets->tirs[targets->tir_count] =
			mlx5_lookup(command, MLX5_TIR, number);
		return targets->tirs[targets->tir_count++];
	}
	if (type != MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE || targets->table)
		return false;
	targets->table = find_later_table(command, table, number);
	return targets->table;
}

static bool find_targets(struct mlx5_command *command,
			 const struct flow_table *table,
			 struct targets *targets)
{
	const u8 *context = IN_AT(set_fte, flow_context);
	const u8 *list = IFC_AT(flow_context, context, destination);
	u32 count = IFC_GET(flow_context, context, destination_list_size);
	u32 action = IFC_GET(flow_context, context, action);

	if (action == MLX5_FLOW_CONTEXT_ACTION_DROP)
		return true;
	if (action != MLX5_FLOW_CONTEXT_ACTION_FWD_DEST || !count)
		return false;
	if (count > MAX_TARGETS)
		return mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);
	for (u32 i = 0; i < count; i++) {
		if (!add_target(command, table,
				list + i * IFC_SIZE(dest_format_struct),
				targets))
			return false;
	}
	return true;
}

static void release_flow(struct mlx5_object *object)
{
	list_remove(&container_of(object, struct flow, object)->node);
}

static struct flow *add_flow(struct mlx5_command *command,
			     struct flow_table *table, u32 index)
{
	struct flow *flow;

	command->kind = MLX5_FLOW;
	flow = mlx5_create(command, sizeof(*flow));
	if (!flow)
		return NULL;
	flow->object.release = release_flow;
	flow->index = index;
	list_insert_before(seek(table, index), &flow->node);
	return flow;
}

bool mlx5_set_fte(struct mlx5_command *command)
{
	struct flow_group *group = mlx5_lookup(
		command, MLX5_FLOW_GROUP, IN(set_fte, flow_context.group_id));
	u32 index = IN(set_fte, flow_index);
	bool modifies = command->modifier == FTE_MODIFY;
	struct targets targets = {};
	struct flow *flow;

	if (!group || !find_targets(command, group->table, &targets))
		return false;
	flow = find_flow(group->table, index);
	if (group->table->object.number != IN(set_fte, table_id) ||
	    index < group->first || index > group->last || !flow == modifies)
		return mlx5_violation(
			command, MLX5_BAD_INDEX,
			"flow %u is taken, missing or outside its group",
			index);
	flow = flow ?: add_flow(command, group->table, index);
	if (!flow)
		return false;

	mlx5_drop_holds(&flow->object);
	mlx5_hold(&flow->object, &group->object);
	if (targets.table)
		mlx5_hold(&flow->object, &targets.table->object);
	for (u32 i = 0; i < targets.tir_count; i++)
		mlx5_hold(&flow->object, &targets.tirs[i]->object);
	flow->group = group;
	flow->targets = targets;
	flow->tag = IN(set_fte, flow_context.flow_tag);
	memcpy(flow->value,
	       IN_AT(set_fte, flow_context.match_value.outer_headers),
	       MATCH_SIZE);
	return true;
}

bool mlx5_delete_fte(struct mlx5_command *command)
{
	struct flow_table *table =
		mlx5_lookup(command, MLX5_FLOW_TABLE, IN(delete_fte, table_id));
	u32 index = IN(delete_fte, flow_index);

	if (!table)
		return false;
	command->object = find_flow(table, index);
	if (!command->object)
		return mlx5_violation(command, MLX5_BAD_INDEX,
				      "there is no flow %u", index);
	return mlx5_destroy(command);
}

#define SET(member, value) \
	IFC_SET(fte_match_param, headers, outer_headers.member, value)
#define AT(member) IFC_AT(fte_match_param, headers, outer_headers.member)

static void describe_network(const struct frame_layout *layout, const u8 *ip,
			     u8 *headers)
{
	u32 size = layout->ip_version == 4 ? sizeof(u32) : sizeof(struct gid);
	const u8 *addresses = ip + IPV6_ADDRESSES;
	u8 traffic_class = get_be16(ip) >> 4;

	if (layout->ip_version == 4) {
		addresses = ip + IPV4_ADDRESSES;
		traffic_class = ip[1];
	} else {
		IFC_SET(fte_match_param, headers,
			misc_parameters.outer_ipv6_flow_label, get_be32(ip));
	}
	memcpy(AT(src_ipv4_src_ipv6) + sizeof(struct gid) - size, addresses,
	       size);
	memcpy(AT(dst_ipv4_dst_ipv6) + sizeof(struct gid) - size,
	       addresses + size, size);
	SET(ip_version, layout->ip_version);
	SET(ip_protocol, layout->protocol);
	SET(ip_dscp, traffic_class >> 2);
	SET(ip_ecn, traffic_class);
}

static void describe(const u8 *frame, const struct frame_layout *layout,
		     u8 *headers)
{
	memcpy(AT(dmac_47_16), frame, ETH_ALEN);
	memcpy(AT(smac_47_16), frame + ETH_ALEN, ETH_ALEN);
	SET(ethertype, layout->type);
	SET(cvlan_tag, layout->has_vlan);
	SET(first_prio, layout->vlan >> 13);
	SET(first_cfi, layout->vlan >> 12);
	SET(first_vid, layout->vlan);
	if (layout->network)
		describe_network(layout, frame + layout->network, headers);
	if (layout->transport)
		memcpy(layout->protocol == IPPROTO_TCP ? AT(tcp_sport) :
							 AT(udp_sport),
		       frame + layout->transport, 2 * sizeof(u16));
}

static bool matches(const struct flow *flow, const u8 *headers)
{
	for (size_t i = 0; i < MATCH_SIZE; i++) {
		if ((headers[i] ^ flow->value[i]) & flow->group->mask[i])
			return false;
	}
	return true;
}

/* Returns the table in which the frame goes on, if any. */
static struct flow_table *pass(struct flow_table *table, const u8 *headers,
			       struct mlx5_arrival *arrival)
{
	struct flow_table *next;

	for (struct list *node = table->flows.next; node != &table->flows;
	     node = node->next) {
		const struct flow *flow = flow_of(node);

		if (!matches(flow, headers))
			continue;
		arrival->flow_tag = flow->tag;
		for (u32 i = 0; i < flow->targets.tir_count; i++)
			mlx5_tir_receive(flow->targets.tirs[i], arrival);
		return flow->targets.table;
	}
	/* The number may have gone to another table since it was set. */
	next = mlx5_find(table->object.mlx5, MLX5_FLOW_TABLE,
			 table->miss_table);
	return next && next->level > table->level ? next : NULL;
}

void mlx5_steer(struct mlx5 *mlx5, struct mlx5_arrival *arrival)
{
	struct flow_table *table =
		mlx5_find(mlx5, MLX5_FLOW_TABLE, mlx5->state.root_table);
	u8 headers[MATCH_SIZE] = {};

	describe(arrival->frame, &arrival->layout, headers);
	while (table)
		table = pass(table, headers, arrival);
}
