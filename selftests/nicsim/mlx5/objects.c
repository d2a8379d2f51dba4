// SPDX-License-Identifier: GPL-2.0
/* The numbers of objects, and the references between them. */
#include "mlx5/command.h"

#define MANY BIT(MLX5_LOG_OBJECTS)

/* Where the fields are wide enough, no two kinds share a number. */
static const struct {
	const char *name;
	u32 first;
	u32 count;
} kinds[MLX5_KIND_COUNT] = {
	[MLX5_COUNTER_SET] = { "counter set", 1, MLX5_COUNTER_SETS },
	[MLX5_EQ] = { "EQ", 0x10, BIT(MLX5_LOG_EQS) },
	[MLX5_UAR] = { "UAR", MLX5_FIRST_UAR, BIT(MLX5_LOG_UARS) },
	[MLX5_QP] = { "QP", 0x2000, MANY },
	[MLX5_DCT] = { "DCT", 0x8000, MANY },
	[MLX5_CQ] = { "CQ", 0x10000, MANY },
	[MLX5_PD] = { "PD", 0x18000, MANY },
	[MLX5_RMP] = { "RMP", 0x20000, MANY },
	[MLX5_XRC_SRQ] = { "XRC SRQ", 0x28000, MANY },
	[MLX5_XRCD] = { "XRCD", 0x30000, MANY },
	[MLX5_TRANSPORT_DOMAIN] = { "transport domain", 0x38000, MANY },
	[MLX5_TIS] = { "TIS", 0x40000, MANY },
	[MLX5_SQ] = { "SQ", 0x48000, MANY },
	[MLX5_RQ] = { "RQ", 0x50000, MANY },
	[MLX5_RQT] = { "RQT", 0x58000, MANY },
	[MLX5_TIR] = { "TIR", 0x60000, MANY },
	[MLX5_FLOW_TABLE] = { "flow table", 0x68000, MANY },
	[MLX5_FLOW_GROUP] = { "flow group", 0x70000, MANY },
	[MLX5_FLOW] = { "flow", 0x78000, MANY },
	[MLX5_MEMBERSHIP] = { "multicast membership", 0x7c000, MANY },
	[MLX5_MKEY] = { "mkey", 0x80000, BIT(MLX5_LOG_MKEYS) },
};

void *mlx5_find(struct mlx5 *mlx5, enum mlx5_kind kind, u32 number)
{
	return table_get(&mlx5->objects[kind], number - kinds[kind].first);
}

void *mlx5_next(struct mlx5 *mlx5, enum mlx5_kind kind, u32 *cursor)
{
	const struct table *table = &mlx5->objects[kind];
	void *object = NULL;

	while (!object && table->used && *cursor < table->size)
		object = table_get(table, (*cursor)++);
	return object;
}

void *mlx5_lookup(struct mlx5_command *command, enum mlx5_kind kind, u32 number)
{
	void *object = mlx5_find(command->mlx5, kind, number);

	if (!object)
		mlx5_violation(command, MLX5_BAD_RESOURCE, "there is no %s %#x",
			       kinds[kind].name, number);
	return object;
}

void mlx5_hold(struct mlx5_object *holder, struct mlx5_object *held)
{
	size_t i = 0;

	while (i < MLX5_MAX_HOLDS && holder->holds[i])
		i++;
	assert(i < MLX5_MAX_HOLDS);
	holder->holds[i] = held;
	held->users++;
}

void mlx5_drop_holds(struct mlx5_object *holder)
{
	for (size_t i = 0; i < MLX5_MAX_HOLDS && holder->holds[i]; i++) {
		holder->holds[i]->users--;
		holder->holds[i] = NULL;
	}
}

void *mlx5_use(struct mlx5_command *command, enum mlx5_kind kind, u32 number)
{
	void *object = mlx5_lookup(command, kind, number);

	if (object)
		mlx5_hold(command->object, object);
	return object;
}

void *mlx5_create(struct mlx5_command *command, size_t size)
{
	struct mlx5 *mlx5 = command->mlx5;
	u32 most = mlx5->settings.most_objects ?: UINT32_MAX;
	struct mlx5_object *object = NULL;
	u32 slot;

	if (mlx5->state.object_count < most)
		object =
			table_alloc(&mlx5->objects[command->kind], size, &slot);
	if (!object) {
		mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);
		return NULL;
	}
	object->mlx5 = mlx5;
	object->kind = command->kind;
	object->number = kinds[command->kind].first + slot;
	mlx5->state.object_count++;
	command->object = object;
	return object;
}

void mlx5_free(struct mlx5_object *object)
{
	struct mlx5 *mlx5 = object->mlx5;

	if (object->release)
		object->release(object);
	mlx5_drop_holds(object);
	mlx5->state.object_count--;
	table_free(&mlx5->objects[object->kind],
		   object->number - kinds[object->kind].first);
}

bool mlx5_alloc_plain(struct mlx5_command *command)
{
	return mlx5_create(command, sizeof(struct mlx5_object));
}

bool mlx5_destroy(struct mlx5_command *command)
{
	struct mlx5_object *object = command->object;

	if (!object->users) {
		mlx5_free(object);
		command->object = NULL;
		return true;
	}
	if (command->mlx5->state.leaks_excused)
		return mlx5_refuse(command, MLX5_BAD_RESOURCE_STATE);
	return mlx5_violation(command, MLX5_BAD_RESOURCE_STATE,
			      "%s %#x is in use", kinds[object->kind].name,
			      object->number);
}

void mlx5_check_no_objects(struct mlx5 *mlx5, const char *when)
{
	struct message left = {};

	for (unsigned int kind = 0; kind < MLX5_KIND_COUNT; kind++) {
		if (mlx5->objects[kind].used)
			message_add(&left, "%s%u of kind %s",
				    *left.text ? ", " : "",
				    mlx5->objects[kind].used, kinds[kind].name);
	}
	if (*left.text && !mlx5->state.leaks_excused)
		host_violation(mlx5->host, "objects left %s: %s", when,
			       left.text);
}

void mlx5_objects_init(struct mlx5 *mlx5)
{
	for (unsigned int kind = 0; kind < MLX5_KIND_COUNT; kind++)
		table_init(&mlx5->objects[kind], kinds[kind].count);
}

void mlx5_objects_clear(struct mlx5 *mlx5)
{
	for (unsigned int kind = 0; kind < MLX5_KIND_COUNT; kind++) {
		struct mlx5_object *object;
		u32 cursor = 0;

		while ((object = mlx5_next(mlx5, kind, &cursor)))
			mlx5_free(object);
	}
}

void mlx5_objects_release(struct mlx5 *mlx5)
{
	mlx5_objects_clear(mlx5);
	for (unsigned int kind = 0; kind < MLX5_KIND_COUNT; kind++)
		table_release(&mlx5->objects[kind]);
}
