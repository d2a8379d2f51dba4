// SPDX-License-Identifier: GPL-2.0
/* The command set, and the checks that every command goes through. */
#include <string.h>

#include "efa/command.h"

struct command_type {
	const char *name;
	enum efa_admin_status (*execute)(struct efa_command *command);
	size_t payload_size;
	u8 buffer_flags;
	bool destroys;
};

#define COMMAND(verb, payload, ...)               \
	{ .name = #verb,                          \
	  .execute = efa_##verb,                  \
	  .payload_size = sizeof(struct payload), \
	  __VA_ARGS__ }

static const struct command_type types[] = {
	[EFA_OP_CREATE_QP] = COMMAND(create_qp, efa_cmd_create_qp),
	[EFA_OP_MODIFY_QP] = COMMAND(modify_qp, efa_cmd_modify_qp),
	[EFA_OP_QUERY_QP] = COMMAND(query_qp, efa_cmd_qp),
	[EFA_OP_DESTROY_QP] = COMMAND(destroy_qp, efa_cmd_qp, .destroys = true),
	[EFA_OP_CREATE_AH] = COMMAND(create_ah, efa_cmd_create_ah),
	[EFA_OP_DESTROY_AH] =
		COMMAND(destroy_ah, efa_cmd_destroy_ah, .destroys = true),
	[EFA_OP_REG_MR] =
		COMMAND(reg_mr, efa_cmd_reg_mr,
			.buffer_flags = EFA_AQ_BUFFER | EFA_AQ_BUFFER_INDIRECT),
	[EFA_OP_DEREG_MR] =
		COMMAND(dereg_mr, efa_cmd_dereg_mr, .destroys = true),
	[EFA_OP_CREATE_CQ] = COMMAND(create_cq, efa_cmd_create_cq),
	[EFA_OP_DESTROY_CQ] =
		COMMAND(destroy_cq, efa_cmd_number, .destroys = true),
	[EFA_OP_GET_FEATURE] = COMMAND(get_feature, efa_cmd_feature),
	[EFA_OP_SET_FEATURE] = COMMAND(set_feature, efa_cmd_feature,
				       .buffer_flags = EFA_AQ_BUFFER),
	[EFA_OP_GET_STATS] = COMMAND(get_stats, efa_cmd_get_stats),
	[EFA_OP_ALLOC_PD] = { .name = "alloc_pd", .execute = efa_alloc_pd },
	[EFA_OP_DEALLOC_PD] =
		COMMAND(dealloc_pd, efa_cmd_number, .destroys = true),
	[EFA_OP_ALLOC_UAR] = { .name = "alloc_uar", .execute = efa_alloc_uar },
	[EFA_OP_DEALLOC_UAR] =
		COMMAND(dealloc_uar, efa_cmd_number, .destroys = true),
	[EFA_OP_CREATE_EQ] = COMMAND(create_eq, efa_cmd_create_eq),
	[EFA_OP_DESTROY_EQ] =
		COMMAND(destroy_eq, efa_cmd_number, .destroys = true),
};

/* Opcodes up to here exist in newer firmware, for event counters and the like. */
#define LAST_KNOWN_OPCODE 29

const char *efa_command_name(unsigned int opcode)
{
	return opcode < ARRAY_SIZE(types) ? types[opcode].name : NULL;
}

enum efa_admin_status efa_violation(struct efa_command *command,
				    const char *format, ...)
{
	va_list args;

	if (command->efa->state.is_misled)
		return EFA_ADMIN_BAD_PARAMETER;
	va_start(args, format);
	host_vviolation(command->efa->host,
			efa_command_name(command->entry.header.opcode), format,
			args);
	va_end(args);
	return EFA_ADMIN_BAD_PARAMETER;
}

enum efa_admin_status efa_reserved_violation(struct efa_command *command)
{
	efa_violation(command, "reserved or unused bits are set");
	return EFA_ADMIN_MALFORMED;
}

enum efa_admin_status efa_busy(struct efa_command *command, u32 number,
			       u32 users)
{
	if (!command->efa->state.leaks_excused)
		efa_violation(command, "%#x is still in use, %u times", number,
			      users);
	return EFA_ADMIN_BUSY;
}

static enum efa_admin_status unpack(struct efa_command *command)
{
	struct efa_aq_wide_entry wide = command->entry.wide;

	if (command->entry_size == sizeof(struct efa_aq_entry)) {
		memcpy(&command->in, command->entry.narrow.payload,
		       sizeof(command->entry.narrow.payload));
		return EFA_ADMIN_OK;
	}

	wide.checksum = 0;
	if (efa_checksum(&wide, sizeof(wide)) !=
	    le16toh(command->entry.wide.checksum)) {
		efa_violation(command, "bad checksum");
		return EFA_ADMIN_MALFORMED;
	}
	if (wide.payload_version ||
	    !is_zero(wide.reserved, sizeof(wide.reserved)))
		return efa_reserved_violation(command);
	memcpy(&command->in, wide.payload, sizeof(wide.payload));
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_execute(struct efa_command *command)
{
	const struct efa_aq_header *header = &command->entry.header;
	enum efa_admin_status status = unpack(command);
	const struct command_type *type;

	if (status)
		return status;
	if (!efa_command_name(header->opcode))
		return header->opcode && header->opcode <= LAST_KNOWN_OPCODE ?
			       EFA_ADMIN_UNSUPPORTED :
			       EFA_ADMIN_BAD_OPCODE;

	type = &types[header->opcode];
	if (le16toh(header->id) & ~EFA_COMMAND_ID ||
	    header->flags & ~(EFA_PHASE | type->buffer_flags) ||
	    !is_zero(command->in.bytes + type->payload_size,
		     sizeof(command->in.bytes) - type->payload_size))
		return efa_reserved_violation(command);

	if (command->fault.kind == FAULT_FAIL) {
		command->efa->state.leaks_excused |= type->destroys;
		return command->fault.status;
	}
	return type->execute(command);
}
