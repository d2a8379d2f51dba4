// SPDX-License-Identifier: GPL-2.0
/*
 * The context tables in host memory. Firmware keeps the roots, and is told of
 * each page below them. Contexts are written there whenever a command sets them.
 */
#include <string.h>

#include "hns/command.h"

#define POINTER_SIZE_SHIFT 3
/* Reaches beyond every number, and does not overflow. */
#define ENDLESS_SHIFT 32
/* A table command's opcode: the table, whether it drops, and the level. */
#define OPCODE_TABLE GENMASK(5, 4)
#define OPCODE_LEVEL GENMASK(1, 0)

static const struct {
	const char *name;
	const char *what;
	u32 objects;
	u32 roots;
} kinds[HNS_TABLE_COUNT] = {
	[HNS_QP_TABLE] = { "QP", "the QP table", HNS_QPS, HNS_QP_ROOTS },
	[HNS_SRQ_TABLE] = { "SRQ", "the SRQ table", HNS_SRQS, HNS_OTHER_ROOTS },
	[HNS_CQ_TABLE] = { "CQ", "the CQ table", HNS_CQS, HNS_OTHER_ROOTS },
	[HNS_MR_TABLE] = { "MR", "the MR table", HNS_MRS, HNS_OTHER_ROOTS },
	[HNS_SCC_TABLE] = { "SCC context", "the SCC table", HNS_QPS,
			    HNS_OTHER_ROOTS },
};

static bool is_live(struct hns *hns, enum hns_table_kind kind, u32 number)
{
	switch (kind) {
	case HNS_SRQ_TABLE:
		return hns->roce.srqs[number];
	case HNS_CQ_TABLE:
		return hns->roce.cqs[number];
	case HNS_MR_TABLE:
		return hns->roce.mrs[number];
	default:
		return hns->roce.qps[number];
	}
}

/* How many objects lie behind one page of @level. */
static u64 reach(const struct hns_table *table, unsigned int level)
{
	unsigned int shift = (table->hops - level) *
			     (table->pointer_shift - POINTER_SIZE_SHIFT);

	return BIT_ULL(table->page_shift) / table->entry_size
	       << min_u64(shift, ENDLESS_SHIFT);
}

static bool check_number(struct hns *hns, enum hns_table_kind kind, u64 number)
{
	const struct hns_table *table = &hns->roce.tables[kind];

	if (!table->entry_size)
		return hns_violation(hns, "the tables have no geometry");
	if (number >= kinds[kind].objects ||
	    number / reach(table, 0) >= kinds[kind].roots)
		return hns_violation(hns, "%s has no room for number %llu",
				     kinds[kind].what, number);
	return true;
}

u64 hns_table_root(const struct hns *hns, enum hns_table_kind kind, u32 number)
{
	const struct hns_table *table = &hns->roce.tables[kind];

	if (!table->entry_size || number / reach(table, 0) >= kinds[kind].roots)
		return 0;
	return table->roots[number / reach(table, 0)];
}

/* Follows the driver's pointers to the page of @level that @number lies behind. */
static bool find_page(struct hns *hns, enum hns_table_kind kind, u32 number,
		      unsigned int level, u64 *page)
{
	const struct hns_table *table = &hns->roce.tables[kind];

	*page = table->roots[number / reach(table, 0)];
	for (unsigned int i = 0; *page && i < level; i++) {
		u64 index = number % reach(table, i) / reach(table, i + 1);
		__le64 pointer;

		if (!pci_dma_read(&hns->nic.pci, kinds[kind].what,
				  *page + index * sizeof(pointer), &pointer,
				  sizeof(pointer)))
			return false;
		*page = le64toh(pointer);
	}
	return *page || hns_violation(hns, "%s %u has no page in its table",
				      kinds[kind].name, number);
}

static bool find_entry(struct hns *hns, enum hns_table_kind kind, u32 number,
		       u64 *address)
{
	const struct hns_table *table = &hns->roce.tables[kind];
	u64 per_page;

	if (!check_number(hns, kind, number) ||
	    !find_page(hns, kind, number, table->hops, address))
		return false;
	per_page = reach(table, table->hops);
	if (kind != HNS_SCC_TABLE && !table->announced[number / per_page])
		return hns_violation(hns, "the page of %s %u was not announced",
				     kinds[kind].name, number);
	*address += number % per_page * table->entry_size;
	return true;
}

bool hns_table_load(struct hns *hns, enum hns_table_kind kind, u32 number,
		    __le32 *context)
{
	u64 address;

	return find_entry(hns, kind, number, &address) &&
	       pci_dma_read(&hns->nic.pci, kinds[kind].what, address, context,
			    hns->roce.tables[kind].entry_size);
}

bool hns_table_store(struct hns *hns, enum hns_table_kind kind, u32 number,
		     const __le32 *context)
{
	u64 address;

	return find_entry(hns, kind, number, &address) &&
	       pci_dma_write(&hns->nic.pci, kinds[kind].what, address, context,
			     hns->roce.tables[kind].entry_size);
}

static bool check_unused(struct hns *hns, enum hns_table_kind kind, u64 first,
			 u64 count)
{
	u64 end = min_u64(first + count, kinds[kind].objects);

	for (u64 i = first; i < end; i++) {
		if (is_live(hns, kind, i))
			return hns_unless_excused(hns,
						  "%s %llu still lives there",
						  kinds[kind].name, i);
	}
	return true;
}

/* Forgets all that lies behind the page of @level which has @number. */
static bool vacate(struct hns *hns, enum hns_table_kind kind, u64 number,
		   unsigned int level)
{
	struct hns_table *table = &hns->roce.tables[kind];
	u64 count, first, end;

	if (!check_number(hns, kind, number))
		return false;
	if (level > table->hops)
		return hns_violation(hns, "%s has no level %u",
				     kinds[kind].what, level);
	count = reach(table, level);
	first = number - number % count;
	if (!check_unused(hns, kind, first, count))
		return false;

	end = min_u64(first + count, kinds[kind].objects);
	for (u64 i = first; i < end; i += reach(table, table->hops))
		table->announced[i / reach(table, table->hops)] = false;
	if (!level)
		table->roots[number / count] = 0;
	return true;
}

static bool check_page(struct hns *hns, u64 address)
{
	u64 size = 1;

	if (address % BIT(HNS_PAGE_SHIFT))
		return hns_violation(hns, "page %#llx is misaligned", address);
	return pci_dma_find(&hns->nic.pci, "a context page", address, DMA_WRITE,
			    &size);
}

static bool set_page(struct hns *hns, enum hns_table_kind kind, u64 number,
		     unsigned int level, u64 address)
{
	struct hns_table *table = &hns->roce.tables[kind];
	u64 linked;

	if (!check_page(hns, address) || !vacate(hns, kind, number, level))
		return false;
	if (!level)
		table->roots[number / reach(table, 0)] = address;
	if (!find_page(hns, kind, number, level, &linked))
		return false;
	if (linked != address)
		return hns_violation(hns, "page %#llx is not linked into %s",
				     address, kinds[kind].what);
	if (level == table->hops)
		table->announced[number / reach(table, level)] = true;
	return true;
}

static enum hns_table_kind kind_of(const struct hns_mail *mail)
{
	static const enum hns_table_kind by_opcode[] = {
		HNS_QP_TABLE, HNS_CQ_TABLE, HNS_MR_TABLE, HNS_SRQ_TABLE
	};

	return by_opcode[field_get(OPCODE_TABLE, mail->opcode)];
}

bool hns_set_table(struct hns_mail *mail)
{
	return set_page(mail->hns, kind_of(mail), mail->tag,
			mail->opcode & OPCODE_LEVEL, mail->input_address);
}

bool hns_drop_table(struct hns_mail *mail)
{
	return vacate(mail->hns, kind_of(mail), mail->tag,
		      mail->opcode & OPCODE_LEVEL);
}

bool hns_set_scc_table(struct hns_mail *mail)
{
	struct hns *hns = mail->hns;

	if (!hns_require(hns, HNS_HAS_FLOW_CONTROL) ||
	    !check_number(hns, HNS_SCC_TABLE, 0))
		return false;
	if (mail->tag >= kinds[HNS_SCC_TABLE].roots)
		return hns_violation(hns, "there is no root %u", mail->tag);
	return set_page(hns, HNS_SCC_TABLE,
			mail->tag * reach(&hns->roce.tables[HNS_SCC_TABLE], 0),
			0, mail->input_address);
}

/* The device's own scratch memory. The model only checks that it is there. */
bool hns_set_timer_page(struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	u64 *pages = mail->opcode == HNS_MAIL_SET_QP_TIMER_PAGE ?
			     hns->roce.qp_timer_pages :
			     hns->roce.cq_timer_pages;

	if (hns->is_vf || mail->tag >= HNS_TIMER_PAGES)
		return hns_violation(hns, "there is no timer page %u",
				     mail->tag);
	if (!check_page(hns, mail->input_address))
		return false;
	pages[mail->tag] = mail->input_address;
	return true;
}

bool hns_set_geometry(struct hns_command *command)
{
	static const u32 entry_sizes[HNS_TABLE_COUNT] = {
		[HNS_QP_TABLE] = HNS_QPC_SIZE_HIP08,
		[HNS_SCC_TABLE] = HNS_SCC_SIZE_HIP08,
	};
	struct hns *hns = command->hns;

	for (unsigned int kind = 0; kind < HNS_TABLE_COUNT; kind++) {
		if (hns_get(command->payload + kind, HNS_GEOMETRY_HOPS) >
		    HNS_MAX_TABLE_HOPS)
			return hns_violation(hns, "%s has too many hops",
					     kinds[kind].what);
		if (!check_unused(hns, kind, 0, kinds[kind].objects))
			return false;
	}
	for (unsigned int kind = 0; kind < HNS_TABLE_COUNT; kind++) {
		const __le32 *word = command->payload + kind;

		hns->roce.tables[kind] = (struct hns_table){
			.entry_size = entry_sizes[kind] ?: HNS_CONTEXT_SIZE,
			.hops = hns_get(word, HNS_GEOMETRY_HOPS),
			.pointer_shift =
				HNS_PAGE_SHIFT +
				hns_get(word, HNS_GEOMETRY_POINTER_PAGE),
			.page_shift = HNS_PAGE_SHIFT +
				      hns_get(word, HNS_GEOMETRY_DATA_PAGE),
		};
	}
	/* A VF has the entry sizes that its PF has set. */
	if (hns->is_vf) {
		hns->roce.tables[HNS_QP_TABLE].entry_size = HNS_QPC_SIZE_HIP09;
		hns->roce.tables[HNS_SCC_TABLE].entry_size = HNS_SCC_SIZE_HIP09;
	}
	memset(hns->roce.scc.grants, 0, sizeof(hns->roce.scc.grants));
	return true;
}

bool hns_set_entry_size(struct hns_command *command)
{
	u32 which = hns_get(command->payload, HNS_ENTRY_SIZE_TABLE);
	u32 size = hns_get(command->payload, HNS_ENTRY_SIZE_BYTES);
	struct hns *hns = command->hns;
	enum hns_table_kind kind;

	if (which == HNS_ENTRY_SIZE_OF_QP && size == HNS_QPC_SIZE_HIP09)
		kind = HNS_QP_TABLE;
	else if (which == HNS_ENTRY_SIZE_OF_SCC && size == HNS_SCC_SIZE_HIP09)
		kind = HNS_SCC_TABLE;
	else
		return hns_violation(hns, "table %u has no entries of %u bytes",
				     which, size);
	if (!check_number(hns, kind, 0) || !check_unused(hns, kind, 0, HNS_QPS))
		return false;
	hns->roce.tables[kind].entry_size = size;
	return true;
}
