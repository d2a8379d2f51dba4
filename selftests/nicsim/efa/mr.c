// SPDX-License-Identifier: GPL-2.0
/* Memory regions and their page lists. */
#include <stdlib.h>
#include <string.h>

#include "efa/command.h"

#define ALL_ACCESS \
	(EFA_MR_LOCAL_WRITE | EFA_MR_REMOTE_WRITE | EFA_MR_REMOTE_READ)

/* All differ, so that a driver which mixes them up is caught. */
static const struct efa_mr_interconnects interconnects = {
	.valid = EFA_MR_RECV_IC_VALID | EFA_MR_RDMA_READ_IC_VALID |
		 EFA_MR_RDMA_RECV_IC_VALID,
	.recv = 1,
	.rdma_read = 2,
	.rdma_recv = 3,
};

static u64 page_count(const struct mr *mr)
{
	return mr_page_count(mr->iova, mr->length, mr->page_shift);
}

static u64 pages_left(const struct efa *efa)
{
	return faults_pages_left(&efa->nic.faults, EFA_MAX_MR_PAGES,
				 efa->state.registered_pages);
}

static enum efa_admin_status parse_region(struct efa_command *command,
					  struct mr *mr)
{
	const struct efa_cmd_reg_mr *in = &command->in.reg_mr;
	const struct efa *efa = command->efa;

	*mr = (struct mr){
		.pd = le16toh(in->pd),
		.access =
			(in->access & EFA_MR_LOCAL_WRITE ? ACCESS_LOCAL_WRITE :
							   0) |
			(in->access & EFA_MR_REMOTE_WRITE ?
				 ACCESS_REMOTE_WRITE :
				 0) |
			(in->access & EFA_MR_REMOTE_READ ? ACCESS_REMOTE_READ :
							   0),
		.iova = le64toh(in->iova),
		.length = le64toh(in->length),
		.page_shift = field_get(EFA_MR_PAGE_SHIFT, in->flags),
	};

	if (in->reserved0 || in->reserved1 || in->flags & ~EFA_MR_PAGE_SHIFT ||
	    in->access & ~ALL_ACCESS)
		return efa_reserved_violation(command);
	if ((mr->access & ACCESS_REMOTE_READ &&
	     !efa_has(efa, EFA_HAS_RDMA_READ)) ||
	    (mr->access & ACCESS_REMOTE_WRITE &&
	     !efa_has(efa, EFA_HAS_RDMA_WRITE)))
		return efa_violation(
			command,
			"access %#x needs a capability that was not offered",
			in->access);
	if (!(BIT_ULL(mr->page_shift) & EFA_PAGE_SIZES))
		return efa_violation(command,
				     "pages of 2^%u bytes were not offered",
				     mr->page_shift);
	/* Applications choose both of these, and drivers pass them on. */
	if (!mr->length || mr->length - 1 > UINT64_MAX - mr->iova)
		return EFA_ADMIN_BAD_PARAMETER;
	if (in->page_count && le32toh(in->page_count) != page_count(mr))
		return efa_violation(command,
				     "the region has %llu pages, not %u",
				     page_count(mr), le32toh(in->page_count));
	return EFA_ADMIN_OK;
}

/* Points @list at the addresses of @count pages, wherever the driver put them. */
static enum efa_admin_status find_page_list(struct efa_command *command,
					    u64 count, const u8 **list)
{
	const struct efa_cmd_reg_mr *in = &command->in.reg_mr;
	const u8 *field =
		command->in.bytes + offsetof(struct efa_cmd_reg_mr, pages);
	bool is_inline = !(command->entry.header.flags & ~EFA_PHASE);
	size_t used = is_inline ? count * sizeof(__le64) :
				  sizeof(in->page_list);
	enum efa_admin_status status;

	if (used > sizeof(in->pages))
		return efa_violation(command,
				     "%llu pages do not fit into the command",
				     count);
	if (!is_zero(field + used, sizeof(in->pages) - used))
		return efa_reserved_violation(command);
	if (is_inline) {
		*list = field;
		return EFA_ADMIN_OK;
	}
	status =
		efa_read_buffer(command, in->page_list, count * sizeof(__le64));
	*list = command->buffer.bytes;
	return status;
}

static enum efa_admin_status load_pages(struct efa_command *command,
					struct mr *mr)
{
	u64 count = page_count(mr);
	enum efa_admin_status status;
	const u8 *list = NULL;

	status = find_page_list(command, count, &list);
	if (status)
		return status;

	mr->pages = zalloc(count * sizeof(*mr->pages));
	memcpy(mr->pages, list, count * sizeof(*mr->pages));
	for (u64 i = 0; i < count; i++) {
		u64 address = le64toh(mr->pages[i]);

		if (address % BIT_ULL(mr->page_shift) ||
		    address >> EFA_DMA_BITS) {
			free(mr->pages);
			return efa_violation(
				command,
				"page %llu at %#llx is misaligned or out of reach",
				i, address);
		}
		mr->pages[i] = address;
	}
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_reg_mr(struct efa_command *command)
{
	struct efa *efa = command->efa;
	struct table *table = &efa->objects[EFA_MRS];
	enum efa_admin_status status;
	struct efa_domain *pd;
	struct efa_mr *mr;
	struct mr region;
	u32 slot;

	status = parse_region(command, &region);
	if (status)
		return status;
	pd = efa_find(command, EFA_PDS, region.pd);
	if (!pd)
		return EFA_ADMIN_BAD_PARAMETER;
	if (page_count(&region) > pages_left(efa) || table->used == table->size)
		return EFA_ADMIN_NO_RESOURCES;
	status = load_pages(command, &region);
	if (status)
		return status;

	mr = table_alloc(table, sizeof(*mr), &slot);
	mr->mr = region;
	mr->pd = pd;
	mr->lkey = EFA_KEY_BASE | field_prep(EFA_KEY_SLOT, slot) |
		   table_generation(table, slot);
	pd->users++;
	efa->state.registered_pages += page_count(&region);

	command->out.reg_mr.lkey = htole32(mr->lkey);
	command->out.reg_mr.rkey = htole32(mr->lkey ^ EFA_RKEY_MASK);
	if (efa_offers_now(efa, EFA_HAS_INTERCONNECT_IDS))
		command->out.reg_mr.interconnects = interconnects;
	return EFA_ADMIN_OK;
}

struct efa_mr *efa_mr_by_lkey(struct efa *efa, u32 lkey)
{
	struct efa_mr *mr = table_get(&efa->objects[EFA_MRS],
				      field_get(EFA_KEY_SLOT, lkey));

	return mr && mr->lkey == lkey ? mr : NULL;
}

void efa_free_mr(struct efa *efa, u32 slot)
{
	struct efa_mr *mr = table_get(&efa->objects[EFA_MRS], slot);

	efa->state.registered_pages -= page_count(&mr->mr);
	mr->pd->users--;
	free(mr->mr.pages);
	table_free(&efa->objects[EFA_MRS], slot);
}

enum efa_admin_status efa_dereg_mr(struct efa_command *command)
{
	u32 lkey = le32toh(command->in.dereg_mr.lkey);

	if (!efa_mr_by_lkey(command->efa, lkey))
		return efa_violation(command, "MR %#x does not exist", lkey);
	efa_free_mr(command->efa, field_get(EFA_KEY_SLOT, lkey));
	return EFA_ADMIN_OK;
}
