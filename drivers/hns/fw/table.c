// SPDX-License-Identifier: GPL-2.0
/*
 * The tables in which the device keeps its objects' contexts. Firmware holds the
 * roots. Below each is a tree of pages, with the contexts at level @hops.
 */
#include "fw.h"

#define POINTERS_PER_PAGE (PAGE_SIZE / sizeof(__le64))
#define MAX_LOG_PAGE_SIZE 22
#define LEVELS		  (HNS_MAX_TABLE_HOPS + 1)

/* Each opcode is that of level 0. */
struct hns_table_commands {
	u8 set;
	u8 drop;
	/* Firmware is told of the roots alone, by their index, and for good. */
	bool only_roots;
};

struct table_page {
	struct hns_dma dma;
	/* Pages below it, or objects. To or from 0 only under the table's lock. */
	atomic_t users;
	enum {
		PAGE_UNKNOWN_TO_FIRMWARE,
		PAGE_ANNOUNCED,
		/* After a command whose outcome is unknown. */
		PAGE_IN_DOUBT,
	} state;
};

static const struct hns_table_commands commands[HNS_TABLE_COUNT] = {
	[HNS_QP_TABLE] = { HNS_MAIL_SET_QP_TABLE, HNS_MAIL_DROP_QP_TABLE },
	[HNS_SRQ_TABLE] = { HNS_MAIL_SET_SRQ_TABLE, HNS_MAIL_DROP_SRQ_TABLE },
	[HNS_CQ_TABLE] = { HNS_MAIL_SET_CQ_TABLE, HNS_MAIL_DROP_CQ_TABLE },
	[HNS_MR_TABLE] = { HNS_MAIL_SET_MR_TABLE, HNS_MAIL_DROP_MR_TABLE },
	[HNS_SCC_TABLE] = { HNS_MAIL_SET_SCC_TABLE, .only_roots = true },
};

/* Which of all the pages of @level an object lies behind. */
static u32 index_at_level(const struct hns_table *table, u32 number,
			  unsigned int level)
{
	u32 index = number / (table->page_size / table->entry_size);

	for (; level < table->hops; level++)
		index /= POINTERS_PER_PAGE;
	return index;
}

static struct table_page *find_page(struct hns_table *table, u32 number,
				    unsigned int level)
{
	return xa_load(&table->pages[level],
		       index_at_level(table, number, level));
}

static void set_pointer(struct hns_table *table, u32 number, unsigned int level,
			dma_addr_t address)
{
	struct table_page *parent = find_page(table, number, level - 1);
	__le64 *pointers = parent->dma.cpu;

	pointers[index_at_level(table, number, level) % POINTERS_PER_PAGE] =
		cpu_to_le64(address);
	atomic_add(address ? 1 : -1, &parent->users);
}

static int add_page(struct hns_fw *fw, struct hns_table *table, u32 number,
		    unsigned int level)
{
	struct table_page *page = kzalloc_obj(*page);
	int err;

	if (!page)
		return -ENOMEM;

	err = hns_dma_alloc(fw, &page->dma,
			    level < table->hops ? PAGE_SIZE : table->page_size);
	if (!err)
		err = xa_insert(&table->pages[level],
				index_at_level(table, number, level), page,
				GFP_KERNEL);
	if (err) {
		hns_dma_free(fw, &page->dma);
		kfree(page);
		return err;
	}

	if (level)
		set_pointer(table, number, level, page->dma.address);
	return 0;
}

static int announce(struct hns_fw *fw, struct hns_table *table, u32 number,
		    unsigned int level)
{
	struct table_page *page = find_page(table, number, level);
	const struct hns_table_commands *how = table->commands;
	int err;

	if (!how || page->state == PAGE_ANNOUNCED || (how->only_roots && level))
		return 0;
	/* A late command could take the page away again. */
	if (page->state == PAGE_IN_DOUBT && hns_mailbox_is_behind(fw))
		return -EBUSY;

	err = hns_mail_page(fw, how->set + level,
			    how->only_roots ? index_at_level(table, number, 0) :
					      number,
			    page->dma.address);
	if (!err)
		page->state = PAGE_ANNOUNCED;
	else if (hns_outcome_is_unknown(fw, err))
		page->state = PAGE_IN_DOUBT;
	return err;
}

/* Returns whether the device has let go of the page. */
static bool withdraw(struct hns_fw *fw, struct hns_table *table, u32 number,
		     unsigned int level)
{
	struct table_page *page = find_page(table, number, level);
	int err;

	if (page->state == PAGE_UNKNOWN_TO_FIRMWARE)
		return true;
	if (page->state == PAGE_IN_DOUBT || table->commands->only_roots)
		return false;

	err = hns_mail_page(fw, table->commands->drop + level, number, 0);
	if (hns_outcome_is_unknown(fw, err))
		page->state = PAGE_IN_DOUBT;
	return !err;
}

/* Frees the unused pages on the way to an object, as far as firmware agrees. */
static void prune(struct hns_fw *fw, struct hns_table *table, u32 number)
{
	int level;

	for (level = table->hops; level >= 0; level--) {
		struct table_page *page = find_page(table, number, level);

		if (!page)
			continue;
		if (atomic_read(&page->users) ||
		    !withdraw(fw, table, number, level))
			return;

		if (level)
			set_pointer(table, number, level, 0);
		xa_erase(&table->pages[level],
			 index_at_level(table, number, level));
		hns_dma_free(fw, &page->dma);
		kfree(page);
	}
}

/* A page with an object in it is ready for more, whatever firmware is doing. */
static bool join_page(struct hns_table *table, u32 number)
{
	struct table_page *page;
	bool joined;

	xa_lock(&table->pages[table->hops]);
	page = find_page(table, number, table->hops);
	joined = page && atomic_inc_not_zero(&page->users);
	xa_unlock(&table->pages[table->hops]);
	return joined;
}

static int open_page(struct hns_fw *fw, struct hns_table *table, u32 number)
{
	unsigned int level;
	int err = 0;

	mutex_lock(&table->lock);
	for (level = 0; !err && level <= table->hops; level++) {
		if (!find_page(table, number, level))
			err = add_page(fw, table, number, level);
	}
	for (level = 0; !err && level <= table->hops; level++)
		err = announce(fw, table, number, level);

	if (err)
		prune(fw, table, number);
	else
		atomic_inc(&find_page(table, number, table->hops)->users);
	mutex_unlock(&table->lock);
	return err;
}

/**
 * hns_table_get() - Give an object its place in a table
 * @fw: the function
 * @table: the table
 * @number: the object
 * @entry: receives the address of the place, unless NULL
 *
 * Return: 0 or an errno.
 */
int hns_table_get(struct hns_fw *fw, struct hns_table *table, u32 number,
		  dma_addr_t *entry)
{
	u32 per_page = table->page_size / table->entry_size;
	int err;

	if (index_at_level(table, number, 0) >= table->roots)
		return -ENOMEM;

	err = join_page(table, number) ? 0 : open_page(fw, table, number);
	if (!err && entry)
		*entry = find_page(table, number, table->hops)->dma.address +
			 number % per_page * table->entry_size;
	return err;
}

/*
 * The page that has emptied last stays, as it would with a neighbour in it. So a
 * short-lived object needs no page to be zeroed, announced and withdrawn.
 */
void hns_table_put(struct hns_fw *fw, struct hns_table *table, u32 number)
{
	struct table_page *page = find_page(table, number, table->hops);

	if (!atomic_dec_and_mutex_lock(&page->users, &table->lock))
		return;

	if (page != find_page(table, table->spare, table->hops))
		prune(fw, table, table->spare);
	table->spare = number;
	mutex_unlock(&table->lock);
}

/* Firmware gives each page back before the function is cleared, as in-tree. */
void hns_tables_drop_spares(struct hns_fw *fw)
{
	struct hns_table *table;

	for (table = fw->tables; table < fw->tables + HNS_TABLE_COUNT;
	     table++) {
		mutex_lock(&table->lock);
		/* One that the device lacks may have no entry size. */
		if (!xa_empty(&table->pages[0]))
			prune(fw, table, table->spare);
		mutex_unlock(&table->lock);
	}
}

static void init_table(struct hns_table *table)
{
	unsigned int level;

	mutex_init(&table->lock);
	for (level = 0; level < LEVELS; level++)
		xa_init(&table->pages[level]);
}

void hns_tables_init(struct hns_fw *fw)
{
	unsigned int kind;

	for (kind = 0; kind < HNS_TABLE_COUNT; kind++)
		init_table(&fw->tables[kind]);
	init_table(&fw->sent_reads);
	init_table(&fw->served_reads);
}

/* Pages of contexts grow until the roots reach all @objects. */
static void lay_out(struct hns_fw *fw, enum hns_table_kind kind, u32 objects)
{
	struct hns_table *table = &fw->tables[kind];
	unsigned int level;
	u64 capacity;

	table->commands = &commands[kind];
	table->entry_size = fw->caps.entry_sizes[kind];
	table->roots = fw->caps.shares[kind];
	table->hops = fw->caps.table_hops;
	table->page_size = PAGE_SIZE;
	if (!objects)
		return;

	capacity = table->roots * (PAGE_SIZE / table->entry_size);
	for (level = 0; level < table->hops; level++)
		capacity *= POINTERS_PER_PAGE;
	table->page_size <<= min(ilog2(DIV_ROUND_UP(objects, capacity)),
				 MAX_LOG_PAGE_SIZE - PAGE_SHIFT);
}

/* The device finds these through each QP's context, so they need no commands. */
static void lay_out_reads(struct hns_fw *fw, struct hns_table *table,
			  u32 entry_size)
{
	table->entry_size = entry_size;
	table->page_size = fw->caps.reads_chunk_size;
	table->roots = U32_MAX;
}

static int set_entry_size(struct hns_fw *fw, u32 code, enum hns_table_kind kind)
{
	struct hns_descriptor command = {};

	hns_set(command.payload, HNS_ENTRY_SIZE_TABLE, code);
	hns_set(command.payload, HNS_ENTRY_SIZE_BYTES,
		fw->tables[kind].entry_size);
	return hns_tell(fw, HNS_OP_SET_ENTRY_SIZE, &command, 1);
}

/* Lays the tables out, and tells firmware how. */
int hns_tables_describe(struct hns_fw *fw)
{
	const struct hns_caps *caps = &fw->caps;
	struct hns_descriptor command = {};
	unsigned int kind;
	int err;

	lay_out(fw, HNS_QP_TABLE, caps->qps.count);
	lay_out(fw, HNS_CQ_TABLE, caps->cqs.count);
	lay_out(fw, HNS_MR_TABLE, caps->mrs.count);
	lay_out(fw, HNS_SRQ_TABLE,
		hns_has(fw, HNS_HAS_SRQ) ? caps->srqs.count : 0);
	lay_out(fw, HNS_SCC_TABLE,
		hns_has(fw, HNS_HAS_FLOW_CONTROL) ? caps->qps.count : 0);
	lay_out_reads(fw, &fw->sent_reads, caps->sent_reads_size);
	lay_out_reads(fw, &fw->served_reads, caps->served_reads_size);

	for (kind = 0; kind < HNS_TABLE_COUNT; kind++) {
		__le32 *word = &command.payload[kind];

		hns_set(word, HNS_GEOMETRY_POINTER_PAGE,
			PAGE_SHIFT - HNS_PAGE_SHIFT);
		hns_set(word, HNS_GEOMETRY_DATA_PAGE,
			ilog2(fw->tables[kind].page_size) - HNS_PAGE_SHIFT);
		hns_set(word, HNS_GEOMETRY_HOPS, caps->table_hops);
	}

	err = hns_tell(fw, HNS_OP_SET_GEOMETRY, &command, 1);
	if (err || fw->is_vf || !hns_has(fw, HNS_HAS_LONG_ENTRIES))
		return err;
	return set_entry_size(fw, HNS_ENTRY_SIZE_OF_QP, HNS_QP_TABLE) ?:
		       set_entry_size(fw, HNS_ENTRY_SIZE_OF_SCC, HNS_SCC_TABLE);
}

static void free_table(struct hns_fw *fw, struct hns_table *table)
{
	struct table_page *page;
	unsigned long index;
	unsigned int level;

	for (level = 0; level < LEVELS; level++) {
		xa_for_each(&table->pages[level], index, page) {
			hns_dma_free(fw, &page->dma);
			kfree(page);
		}
		xa_destroy(&table->pages[level]);
	}
}

/* Firmware is not told: the function has been cleared. */
void hns_tables_free(struct hns_fw *fw)
{
	unsigned int kind;

	for (kind = 0; kind < HNS_TABLE_COUNT; kind++)
		free_table(fw, &fw->tables[kind]);
	free_table(fw, &fw->sent_reads);
	free_table(fw, &fw->served_reads);
}
