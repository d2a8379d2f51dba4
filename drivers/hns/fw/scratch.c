// SPDX-License-Identifier: GPL-2.0
/* Host memory that the device works in by itself, until it is cleared. */
#include "fw.h"

#define ADDRESS_PAGE_SIZE SZ_4K

/* What the link table must have room for. */
#define LINK_BYTES_PER_QP    8
#define LINK_PAGES_PER_LEVEL 4
#define LINK_SPARE_PAGES     2

/* Nobody has to free these but hns_fw_stop(). */
static struct hns_buffer *alloc_for_good(struct hns_fw *fw, size_t size,
					 bool contiguous)
{
	struct hns_shape shape =
		hns_simple_shape(size, !contiguous, PAGE_SHIFT);
	struct hns_buffer *buffer = hns_buffer_alloc(fw, &shape);

	hns_buffer_release(fw, buffer, true);
	return buffer;
}

static int give_address_pages(struct hns_fw *fw)
{
	size_t size =
		PAGE_ALIGN(DIV_ROUND_UP(fw->caps.gids, HNS_ADDRESSES_PER_PAGE) *
			   ADDRESS_PAGE_SIZE);
	u32 i, count = min_t(u32, size / ADDRESS_PAGE_SIZE,
			     fw->caps.shares[HNS_SHARE_ADDRESS_PAGES]);
	struct hns_buffer *pages = alloc_for_good(fw, size, false);
	int err = PTR_ERR_OR_ZERO(pages);

	for (i = 0; !err && i < count; i++) {
		dma_addr_t page =
			hns_buffer_address(pages, i * ADDRESS_PAGE_SIZE);
		struct hns_descriptor command = {};

		hns_set(command.payload, HNS_ADDRESS_PAGE,
			page >> HNS_PAGE_SHIFT);
		hns_set(command.payload, HNS_ADDRESS_PAGE_INDEX, i);
		err = hns_tell(fw, HNS_OP_SET_ADDRESS_PAGE, &command, 1);
	}
	return err;
}

static int give_timer_pages(struct hns_fw *fw, u8 opcode, u32 count)
{
	struct hns_buffer *pages;
	int err;
	u32 i;

	if (!count)
		return 0;

	pages = alloc_for_good(fw, count * PAGE_SIZE, false);
	err = PTR_ERR_OR_ZERO(pages);
	for (i = 0; !err && i < count; i++)
		err = hns_mail_page(fw, opcode, i,
				    hns_buffer_address(pages, i * PAGE_SIZE));
	return err;
}

static u32 count_links(const struct hns_caps *caps)
{
	u64 qps = (u64)caps->qps.count * caps->functions;
	u32 levels = caps->shares[HNS_SHARE_SERVICE_LEVELS] * caps->functions;

	return max_t(u64, PFN_UP(qps * LINK_BYTES_PER_QP),
		     levels * LINK_PAGES_PER_LEVEL + LINK_SPARE_PAGES);
}

static int give_link_table(struct hns_fw *fw)
{
	struct hns_descriptor command[2] = {};
	u32 i, count = count_links(&fw->caps);
	struct hns_buffer *pages, *table;
	__le32 *links, *link;

	if (count > HNS_MAX_LINKS)
		return -EPROTO;

	pages = alloc_for_good(fw, count * PAGE_SIZE, false);
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	table = alloc_for_good(fw, count * sizeof(__le64), true);
	if (IS_ERR(table))
		return PTR_ERR(table);

	links = hns_buffer_at(table, 0);
	for (i = 0; i < count; i++) {
		link = hns_buffer_at(table, i * sizeof(__le64));
		hns_set(link, HNS_LINK_PAGE,
			hns_buffer_address(pages, i * PAGE_SIZE) >>
				HNS_PAGE_SHIFT);
		hns_set(link, HNS_LINK_NEXT, (i + 1) % count);
	}

	hns_set(command[0].payload, HNS_LINK_TABLE_ADDRESS, table->place.root);
	hns_set(command[0].payload, HNS_LINK_TABLE_DEPTH, count);
	hns_set(command[0].payload, HNS_LINK_TABLE_DATA_PAGE,
		PAGE_SHIFT - HNS_PAGE_SHIFT);
	hns_set(command[0].payload, HNS_LINK_TABLE_STARTS, true);
	hns_set(command[0].payload, HNS_LINK_TABLE_HEAD,
		hns_get(links, HNS_BITS(63, 0)));
	hns_set(command[1].payload, HNS_LINK_TABLE1_TAIL_PAGE,
		hns_get(link, HNS_LINK_PAGE));
	hns_set(command[1].payload, HNS_LINK_TABLE1_TAIL_INDEX, count - 1);
	return hns_tell(fw, HNS_OP_SET_LINK_TABLE, command,
			ARRAY_SIZE(command));
}

/* After this, the device can carry traffic. */
int hns_scratch_give(struct hns_fw *fw)
{
	struct hns_descriptor command = {};
	int err;

	err = hns_tell(fw, HNS_OP_CLEAR_DOORBELL_LIST, &command, 1);
	if (!err && hns_has(fw, HNS_HAS_ADDRESS_TABLE))
		err = give_address_pages(fw);
	if (err || fw->is_vf)
		return err;

	err = give_timer_pages(fw, HNS_MAIL_SET_QP_TIMER_PAGE,
			       fw->caps.qp_timer_pages);
	if (!err)
		err = give_timer_pages(fw, HNS_MAIL_SET_CQ_TIMER_PAGE,
				       fw->caps.cq_timer_pages);
	return err ?: give_link_table(fw);
}
