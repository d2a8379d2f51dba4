// SPDX-License-Identifier: GPL-2.0
/* The buffers that admin commands point to, directly or through chunks. */
#include <stdlib.h>
#include <string.h>

#include "efa/command.h"

#define MAX_TRACED_BUFFER MIB

static bool read_blob(struct efa_command *command, const char *what,
		      struct efa_blob *blob, struct efa_buffer buffer)
{
	blob->size = le32toh(buffer.length);
	blob->bytes = zalloc(blob->size);
	return pci_dma_read(&command->efa->nic.pci, what,
			    le64toh(buffer.address), blob->bytes, blob->size);
}

/* Reads the blocks that @chunk lists into the buffer, from @offset on. */
static enum efa_admin_status read_blocks(struct efa_command *command,
					 const struct efa_chunk *chunk,
					 size_t count, size_t offset)
{
	struct efa_blob *buffer = &command->buffer;

	for (size_t i = 0; i < count; i++, offset += EFA_BLOCK_SIZE) {
		u64 address = le64toh(chunk->blocks[i]);

		if (address % EFA_BLOCK_SIZE)
			return efa_violation(
				command,
				"block %#llx of an indirect buffer is misaligned",
				address);
		if (!pci_dma_read(&command->efa->nic.pci,
				  "a block of an indirect buffer", address,
				  buffer->bytes + offset,
				  min_u64(EFA_BLOCK_SIZE,
					  buffer->size - offset)))
			return EFA_ADMIN_BAD_PARAMETER;
	}
	return EFA_ADMIN_OK;
}

/* The size decides how many chunks there are, so a loop of them cannot hang us. */
static enum efa_admin_status read_indirect(struct efa_command *command,
					   struct efa_buffer next, size_t size)
{
	size_t blocks = div_round_up(size, EFA_BLOCK_SIZE);

	command->buffer = (struct efa_blob){ zalloc(size), size };
	command->chunks = zalloc(div_round_up(blocks, EFA_CHUNK_BLOCKS) *
				 sizeof(*command->chunks));

	for (size_t done = 0; done < blocks; done += EFA_CHUNK_BLOCKS) {
		size_t count = min_u64(blocks - done, EFA_CHUNK_BLOCKS);
		size_t length = count * sizeof(__le64) + sizeof(next);
		struct efa_chunk chunk = {};
		enum efa_admin_status status;
		struct efa_blob *blob;

		if (le32toh(next.length) != length)
			return efa_violation(command,
					     "chunk %zu has %u bytes, not %zu",
					     command->chunk_count,
					     le32toh(next.length), length);
		blob = &command->chunks[command->chunk_count++];
		if (!read_blob(command, "a chunk of an indirect buffer", blob,
			       next))
			return EFA_ADMIN_BAD_PARAMETER;
		memcpy(&chunk, blob->bytes, length);
		memcpy(&next, blob->bytes + length - sizeof(next),
		       sizeof(next));

		status = read_blocks(command, &chunk, count,
				     done * EFA_BLOCK_SIZE);
		if (status)
			return status;
	}
	if (!is_zero(&next, sizeof(next)))
		return efa_violation(command, "the last chunk has a successor");
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_read_buffer(struct efa_command *command,
				      struct efa_buffer buffer, size_t size)
{
	u8 flags = command->entry.header.flags;

	if (!(flags & EFA_AQ_BUFFER))
		return efa_violation(command,
				     "the flag for its buffer is not set");
	if (flags & EFA_AQ_BUFFER_INDIRECT)
		return read_indirect(command, buffer, size);
	if (le32toh(buffer.length) != size)
		return efa_violation(command,
				     "its buffer has %u bytes, not %zu",
				     le32toh(buffer.length), size);
	return read_blob(command, "a command's buffer", &command->buffer,
			 buffer) ?
		       EFA_ADMIN_OK :
		       EFA_ADMIN_BAD_PARAMETER;
}

void efa_trace_buffers(const struct efa_command *command, struct trace *trace)
{
	const struct efa_blob *buffer = &command->buffer;

	if (command->chunks) {
		trace_begin_array(trace, "chunks");
		for (size_t i = 0; i < command->chunk_count; i++)
			trace_hex(trace, NULL, command->chunks[i].bytes,
				  command->chunks[i].size);
		trace_end_array(trace);
	}
	if (buffer->bytes && buffer->size <= MAX_TRACED_BUFFER)
		trace_hex(trace, "buffer", buffer->bytes, buffer->size);
}

void efa_free_buffers(struct efa_command *command)
{
	for (size_t i = 0; i < command->chunk_count; i++)
		free(command->chunks[i].bytes);
	free(command->chunks);
	free(command->buffer.bytes);
}
