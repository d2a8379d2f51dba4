// SPDX-License-Identifier: GPL-2.0
/*
 * The register that dumps an object into host memory, as a chain of segments.
 * An object's dump is what its query command returns.
 */
#include <string.h>

#include "mlx5/command.h"

enum {
	SEGMENT_FIRST_RESOURCE = 0x1000,
	SEGMENT_COMMAND = 0xfffa,
	SEGMENT_END = 0xfffb,
	SEGMENT_ERROR = 0xfffc,
	SEGMENT_INFO = 0xfffe,
	SEGMENT_MENU = 0xffff,
};

/* A resource's type of segment is SEGMENT_FIRST_RESOURCE plus its index. */
static const struct resource {
	const char *name;
	enum mlx5_kind kind;
	bool (*query)(struct mlx5_command *command);
	u32 size;
} resources[] = {
	{ "PRM_QUERY_QP", MLX5_QP, mlx5_query_qp, IFC_SIZE(query_qp_out) },
	{ "PRM_QUERY_CQ", MLX5_CQ, mlx5_query_cq, IFC_SIZE(query_cq_out) },
	{ "PRM_QUERY_MKEY", MLX5_MKEY, mlx5_query_mkey,
	  IFC_SIZE(query_mkey_out) },
};

struct dump {
	u8 bytes[KIB];
	u32 size;
};

static u8 *add_segment(struct dump *dump, u16 type, u32 size)
{
	u8 *segment = dump->bytes + dump->size;

	IFC_SET(resource_dump_segment_header, segment, length_dw,
		size / sizeof(u32));
	IFC_SET(resource_dump_segment_header, segment, segment_type, type);
	dump->size += size;
	return segment;
}

static void add_menu(struct dump *dump)
{
	u8 *menu = add_segment(
		dump, SEGMENT_MENU,
		IFC_SIZE(resource_dump_menu_segment) +
			ARRAY_SIZE(resources) *
				IFC_SIZE(resource_dump_menu_record));

	IFC_SET(resource_dump_menu_segment, menu, num_of_records,
		ARRAY_SIZE(resources));
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		u8 *record =
			IFC_AT(resource_dump_menu_segment, menu, record[i]);

		IFC_SET(resource_dump_menu_record, record, support_index1, 1);
		IFC_SET(resource_dump_menu_record, record, must_have_index1, 1);
		IFC_SET(resource_dump_menu_record, record, segment_type,
			SEGMENT_FIRST_RESOURCE + i);
		memcpy(IFC_AT(resource_dump_menu_record, record, segment_name),
		       resources[i].name, strlen(resources[i].name));
	}
}

/* The in-tree driver asks for QP1 as number 1, so a wrong one is no violation. */
static void add_object(struct dump *dump, struct mlx5 *mlx5, u16 type,
		       u32 number)
{
	const struct resource *resource =
		&resources[type - SEGMENT_FIRST_RESOURCE];
	struct mlx5_command query = {
		.mlx5 = mlx5,
		.object = mlx5_find(mlx5, resource->kind, number),
	};
	u8 *segment;

	if (!query.object) {
		add_segment(dump, SEGMENT_ERROR,
			    IFC_SIZE(resource_dump_error_segment));
		return;
	}
	segment = add_segment(dump, type,
			      IFC_SIZE(resource_dump_resource_segment) +
				      resource->size);
	IFC_SET(resource_dump_resource_segment, segment, index1, number);
	query.out = IFC_AT(resource_dump_resource_segment, segment, payload);
	resource->query(&query);
}

static bool deliver(struct mlx5_command *command, const struct dump *dump,
		    const u8 *request)
{
	struct sge sge = { IFC_GET(resource_dump, request, address), dump->size,
			   IFC_GET(resource_dump, request, mkey) };
	struct mlx5_mkey *mkey = mlx5_mkey_find(command->mlx5, sge.key);
	struct buffer target;

	if (!mkey || IFC_GET(resource_dump, request, size) < dump->size ||
	    !buffer_resolve(&target, &command->mlx5->port, mkey->mr.pd, &sge, 1,
			    ACCESS_LOCAL_WRITE))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "no writable room for a dump of %u bytes",
				      dump->size);
	return buffer_write(&target, 0, dump->bytes, dump->size);
}

bool mlx5_dump_resource(struct mlx5_command *command, const u8 *request,
			u8 *reply)
{
	u32 type = IFC_GET(resource_dump, request, segment_type);
	u32 number = IFC_GET(resource_dump, request, index1);
	struct dump dump = {};
	u8 *echo;

	if (!mlx5_require(command, MLX5_HAS_RESOURCE_DUMP))
		return false;
	add_segment(&dump, SEGMENT_INFO, IFC_SIZE(resource_dump_info_segment));
	echo = add_segment(&dump, SEGMENT_COMMAND,
			   IFC_SIZE(resource_dump_command_segment));
	IFC_SET(resource_dump_command_segment, echo, segment_called, type);
	IFC_SET(resource_dump_command_segment, echo, index1, number);
	if (type == SEGMENT_MENU)
		add_menu(&dump);
	else if (type - SEGMENT_FIRST_RESOURCE < ARRAY_SIZE(resources))
		add_object(&dump, command->mlx5, type, number);
	else
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "segment %#x is not on the menu", type);
	add_segment(&dump, SEGMENT_END,
		    IFC_SIZE(resource_dump_terminate_segment));

	IFC_SET(resource_dump, reply, size, dump.size);
	return deliver(command, &dump, request);
}
