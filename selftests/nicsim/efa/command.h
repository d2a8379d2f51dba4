/* SPDX-License-Identifier: GPL-2.0 */
/* An admin command on its way through firmware, and the code that serves it. */
#ifndef NICSIM_EFA_COMMAND_H
#define NICSIM_EFA_COMMAND_H

#include "efa/efa.h"

/* Guest memory that a command pointed to, kept for the trace. */
struct efa_blob {
	u8 *bytes;
	size_t size;
};

struct efa_command {
	struct list node;
	struct efa *efa;
	u64 due_us;
	struct fault fault;

	/* As the driver wrote it. The header is the same in both sizes. */
	union {
		struct efa_aq_header header;
		struct efa_aq_entry narrow;
		struct efa_aq_wide_entry wide;
	} entry;
	size_t entry_size;

	union {
		struct efa_cmd_number number;
		struct efa_cmd_create_qp create_qp;
		struct efa_cmd_modify_qp modify_qp;
		struct efa_cmd_qp qp;
		struct efa_cmd_create_ah create_ah;
		struct efa_cmd_destroy_ah destroy_ah;
		struct efa_cmd_reg_mr reg_mr;
		struct efa_cmd_dereg_mr dereg_mr;
		struct efa_cmd_create_cq create_cq;
		struct efa_cmd_create_eq create_eq;
		struct efa_cmd_feature feature;
		struct efa_cmd_get_stats get_stats;
		u8 bytes[sizeof(((struct efa_aq_wide_entry *)0)->payload)];
	} in;

	union {
		struct efa_reply_number number;
		struct efa_reply_create_qp create_qp;
		struct efa_reply_query_qp query_qp;
		struct efa_reply_reg_mr reg_mr;
		struct efa_reply_create_cq create_cq;
		struct efa_feature_device device;
		struct efa_feature_aenq aenq;
		struct efa_feature_network network;
		struct efa_feature_queues queues;
		struct efa_feature_queues_2 queues_2;
		struct efa_feature_hints hints;
		struct efa_feature_event_queues event_queues;
		union efa_reply_stats stats;
		u8 bytes[sizeof(((struct efa_acq_entry *)0)->payload)];
	} out;

	struct efa_blob buffer;
	struct efa_blob *chunks;
	size_t chunk_count;
};

/* commands.c */
enum efa_admin_status efa_execute(struct efa_command *command);

/*
 * Refuses a command that no correct driver sends, as a violation. What an
 * application can get past a correct driver is refused with a bare status.
 */
__printf(2, 3) enum efa_admin_status
	efa_violation(struct efa_command *command, const char *format, ...);
enum efa_admin_status efa_reserved_violation(struct efa_command *command);
/* Refuses to destroy the object @number, which has @users. */
enum efa_admin_status efa_busy(struct efa_command *command, u32 number,
			       u32 users);

/* objects.c */
/* Returns the PD, UAR, AH, CQ or EQ @number, or NULL after a violation. */
void *efa_find(struct efa_command *command, enum efa_kind kind, u32 number);

/* buffers.c */
/* Reads @size bytes, directly or through chunks, into command->buffer. */
enum efa_admin_status efa_read_buffer(struct efa_command *command,
				      struct efa_buffer buffer, size_t size);
void efa_trace_buffers(const struct efa_command *command, struct trace *trace);
void efa_free_buffers(struct efa_command *command);

/* Each reads command->in and, if it succeeds, fills command->out. */
enum efa_admin_status efa_create_qp(struct efa_command *command);
enum efa_admin_status efa_modify_qp(struct efa_command *command);
enum efa_admin_status efa_query_qp(struct efa_command *command);
enum efa_admin_status efa_destroy_qp(struct efa_command *command);
enum efa_admin_status efa_create_ah(struct efa_command *command);
enum efa_admin_status efa_destroy_ah(struct efa_command *command);
enum efa_admin_status efa_reg_mr(struct efa_command *command);
enum efa_admin_status efa_dereg_mr(struct efa_command *command);
enum efa_admin_status efa_create_cq(struct efa_command *command);
enum efa_admin_status efa_destroy_cq(struct efa_command *command);
enum efa_admin_status efa_get_feature(struct efa_command *command);
enum efa_admin_status efa_set_feature(struct efa_command *command);
enum efa_admin_status efa_get_stats(struct efa_command *command);
enum efa_admin_status efa_alloc_pd(struct efa_command *command);
enum efa_admin_status efa_dealloc_pd(struct efa_command *command);
enum efa_admin_status efa_alloc_uar(struct efa_command *command);
enum efa_admin_status efa_dealloc_uar(struct efa_command *command);
enum efa_admin_status efa_create_eq(struct efa_command *command);
enum efa_admin_status efa_destroy_eq(struct efa_command *command);

#endif /* NICSIM_EFA_COMMAND_H */
