// SPDX-License-Identifier: GPL-2.0
/* The NIC's receive flow tables, which match the outer headers of frames. */
#include <string.h>

#include "mlx5/command.h"
#include "mlx5/ethernet.h"

#define TABLE_TYPE_NIC_RECEIVE 0
#define MATCH_OUTER_HEADERS    BIT(0)
#define HEADERS_SIZE	       IFC_SIZE(fte_match_set_lyr_2_4)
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
	u8 mask[HEADERS_SIZE];
};

struct flow {
	struct mlx5_object object;
	struct list node;
	u32 index;
	struct flow_group *group;
	u8 value[HEADERS_SIZE];
	struct mlx5_object *target; /* a table, a TIR, or NULL to drop */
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
		       HEADERS_SIZE);
	return group->table && !(criteria & ~MATCH_OUTER_HEADERS) &&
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

static bool find_target(struct mlx5_command *command,
			const struct flow_table *table,
			struct mlx5_object **target)
{
	const u8 *context = IN_AT(set_fte, flow_context);
	const u8 *destination = IFC_AT(flow_context, context, destination);
	u32 number = IFC_GET(dest_format_struct, destination, destination_id);
	u32 action = IFC_GET(flow_context, context, action);

	*target = NULL;
	if (action == MLX5_FLOW_CONTEXT_ACTION_DROP)
		return true;
	if (action != MLX5_FLOW_CONTEXT_ACTION_FWD_DEST ||
	    IFC_GET(flow_context, context, destination_list_size) != 1)
		return false;

	switch (IFC_GET(dest_format_struct, destination, destination_type)) {
	case MLX5_IFC_FLOW_DESTINATION_TYPE_TIR:
		*target = mlx5_lookup(command, MLX5_TIR, number);
		break;
	case MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE:
		*target = (struct mlx5_object *)find_later_table(command, table,
								 number);
		break;
	}
	return *target;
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
	struct mlx5_object *target;
	struct flow *flow;

	if (!group || !find_target(command, group->table, &target))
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
	if (target)
		mlx5_hold(&flow->object, target);
	flow->group = group;
	flow->target = target;
	memcpy(flow->value,
	       IN_AT(set_fte, flow_context.match_value.outer_headers),
	       HEADERS_SIZE);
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

static void describe(const u8 *frame, const struct frame_layout *layout,
		     u8 *headers)
{
	memcpy(IFC_AT(fte_match_set_lyr_2_4, headers, dmac_47_16), frame,
	       ETH_ALEN);
	memcpy(IFC_AT(fte_match_set_lyr_2_4, headers, smac_47_16),
	       frame + ETH_ALEN, ETH_ALEN);
	IFC_SET(fte_match_set_lyr_2_4, headers, ethertype, layout->type);
	IFC_SET(fte_match_set_lyr_2_4, headers, cvlan_tag, layout->has_vlan);
	IFC_SET(fte_match_set_lyr_2_4, headers, first_vid, layout->vlan);
	IFC_SET(fte_match_set_lyr_2_4, headers, ip_version, layout->ip_version);
	IFC_SET(fte_match_set_lyr_2_4, headers, ip_protocol, layout->protocol);
}

static bool matches(const struct flow *flow, const u8 *headers)
{
	for (size_t i = 0; i < HEADERS_SIZE; i++) {
		if ((headers[i] ^ flow->value[i]) & flow->group->mask[i])
			return false;
	}
	return true;
}

static struct mlx5_object *look_up(struct flow_table *table, const u8 *headers)
{
	struct flow_table *next;

	for (struct list *node = table->flows.next; node != &table->flows;
	     node = node->next) {
		if (matches(flow_of(node), headers))
			return flow_of(node)->target;
	}
	/* The number may have gone to another table since it was set. */
	next = mlx5_find(table->object.mlx5, MLX5_FLOW_TABLE,
			 table->miss_table);
	return next && next->level > table->level ? &next->object : NULL;
}

struct mlx5_tir *mlx5_steer(struct mlx5 *mlx5, const u8 *frame,
			    const struct frame_layout *layout)
{
	struct mlx5_object *at =
		mlx5_find(mlx5, MLX5_FLOW_TABLE, mlx5->state.root_table);
	u8 headers[HEADERS_SIZE] = {};

	describe(frame, layout, headers);
	while (at && at->kind == MLX5_FLOW_TABLE)
		at = look_up(container_of(at, struct flow_table, object),
			     headers);
	return at ? container_of(at, struct mlx5_tir, object) : NULL;
}
