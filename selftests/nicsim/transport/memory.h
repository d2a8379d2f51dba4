/* SPDX-License-Identifier: GPL-2.0 */
/* Memory regions: keys, bounds and access rights, and copies between them. */
#ifndef NICSIM_TRANSPORT_MEMORY_H
#define NICSIM_TRANSPORT_MEMORY_H

#include "transport/fabric.h"

#define MAX_SGES 64

enum mr_access {
	ACCESS_LOCAL_READ = 0, /* always granted */
	ACCESS_LOCAL_WRITE = BIT(0),
	ACCESS_REMOTE_WRITE = BIT(1),
	ACCESS_REMOTE_READ = BIT(2),
	ACCESS_REMOTE_ATOMIC = BIT(3),
};

struct sge {
	u64 address;
	u32 length;
	u32 key;
};

enum mr_kind {
	MR_PAGES,
	MR_PHYSICAL, /* its addresses are DMA addresses */
	MR_WINDOW, /* its bytes are those of parts of other regions */
	MR_NOTHING, /* of every PD: it reads as zeros, and loses what is written */
};

struct mr {
	u32 pd;
	unsigned int access;
	u64 iova;
	u64 length;
	unsigned int page_shift;
	u64 *pages; /* DMA addresses of mr_page_count() pages */

	enum mr_kind kind;
	struct sge *parts; /* of a window; they may not name windows */
	u32 part_count;
	u32 only_qp; /* if not 0, other QPs' peers have no access */
};

/*
 * Checked memory that a message comes from or goes to. It points at regions, so
 * it must not be kept while a firmware command could run.
 */
struct buffer {
	struct port *port;
	u64 length;
	const u8 *inline_data; /* of a source; it comes before the spans */
	u64 inline_length;
	u8 *landing; /* of a target; if set, there are no spans */
	struct {
		const struct mr *mr;
		u64 address;
		u32 length;
	} spans[MAX_SGES];
};

enum copy_result {
	COPY_DONE,
	COPY_SOURCE_FAULT,
	COPY_TARGET_FAULT,
};

/* The pages that a region touches. Its end must not wrap around. */
u64 mr_page_count(u64 iova, u64 length, unsigned int page_shift);

/* Fails unless each SGE lies in a region of @pd that grants @access. */
bool buffer_resolve(struct buffer *buffer, struct port *port, u32 pd,
		    const struct sge *sges, unsigned int count,
		    enum mr_access access);

/* Puts the model's own memory at the start of a source, once. */
void buffer_prepend(struct buffer *source, const void *data, u64 size);

/* Copies all of @source to @target, which has room for it from @offset on. */
enum copy_result buffer_copy(const struct buffer *target, u64 offset,
			     const struct buffer *source);

/* Copies between a buffer and the model's own memory. False after a fault. */
bool buffer_read(const struct buffer *source, void *data);
bool buffer_write(const struct buffer *target, u64 offset, const void *data,
		  u64 size);

#endif /* NICSIM_TRANSPORT_MEMORY_H */
