// SPDX-License-Identifier: GPL-2.0
/* Memory regions. Their page lists are read once, when they become valid. */
#include <stdlib.h>
#include <string.h>

#include "hns/command.h"

#define INLINE_PAGES 2

static void drop_pages(struct hns *hns, struct hns_mr *mr)
{
	hns->roce.mr_pages -= mr->page_count;
	mr->page_count = 0;
	free(mr->mr.pages);
	mr->mr.pages = NULL;
}

void hns_mr_free(struct hns *hns, u32 number)
{
	struct hns_mr *mr = hns->roce.mrs[number];

	if (!mr)
		return;
	drop_pages(hns, mr);
	free(mr);
	hns->roce.mrs[number] = NULL;
}

static u64 inline_page(const __le32 *context, u32 index)
{
	return hns_get(context,
		       index ? HNS_MRC_INLINE_PAGE1 : HNS_MRC_INLINE_PAGE0)
	       << HNS_INLINE_PAGE_SHIFT;
}

/* A region that fits its context's own pages needs no list. */
static bool read_pages(struct hns *hns, struct hns_mr *mr)
{
	const __le32 *context = mr->context;
	bool has_inline = hns_get(context, HNS_MRC_HAS_INLINE_PAGES);
	struct hns_buffer list =
		hns_buffer("an MR's page list", hns_get(context, HNS_MRC_ROOT),
			   hns_get(context, HNS_MRC_HOPS),
			   hns_get(context, HNS_MRC_POINTER_PAGE),
			   hns_get(context, HNS_MRC_DATA_PAGE));

	for (u32 i = 0; i < mr->page_count; i++) {
		u64 *page = &mr->mr.pages[i];

		if (has_inline && mr->page_count <= INLINE_PAGES)
			*page = inline_page(context, i);
		else if (!hns_buffer_find(hns, &list, (u64)i << list.page_shift,
					  page))
			return false;
		if (has_inline && i < INLINE_PAGES &&
		    *page != inline_page(context, i))
			return hns_violation(
				hns, "page %u differs between context and list",
				i);
		if (*page % BIT_ULL(list.page_shift))
			return hns_violation(hns, "page %#llx is misaligned",
					     *page);
	}
	return true;
}

static unsigned int access_of(const __le32 *context)
{
	return hns_get(context, HNS_MRC_LOCAL_WRITE) * ACCESS_LOCAL_WRITE |
	       hns_get(context, HNS_MRC_REMOTE_WRITE) * ACCESS_REMOTE_WRITE |
	       hns_get(context, HNS_MRC_REMOTE_READ) * ACCESS_REMOTE_READ |
	       hns_get(context, HNS_MRC_REMOTE_ATOMIC) * ACCESS_REMOTE_ATOMIC;
}

/* Makes a region of a valid context. After a failure it has no pages. */
static bool decode(struct hns *hns, struct hns_mr *mr)
{
	const __le32 *context = mr->context;
	struct mr *region = &mr->mr;
	u64 count = 0;

	*region = (struct mr){
		.pd = hns_get(context, HNS_MRC_PD),
		.access = access_of(context),
		.iova = hns_get(context, HNS_MRC_IOVA),
		.length = hns_get(context, HNS_MRC_LENGTH),
		.page_shift =
			HNS_PAGE_SHIFT + hns_get(context, HNS_MRC_DATA_PAGE),
	};
	if (hns_get(context, HNS_MRC_IS_PHYSICAL)) {
		region->kind = MR_PHYSICAL;
		region->iova = 0;
		region->length = UINT64_MAX;
		return true;
	}

	if (region->length && region->iova + region->length - 1 < region->iova)
		return false;
	if (region->length)
		count = mr_page_count(region->iova, region->length,
				      region->page_shift);
	/* An application can cause this, with an iova that is offset otherwise. */
	if (count > hns_get(context, HNS_MRC_PAGE_COUNT) ||
	    count > faults_pages_left(&hns->nic.faults, HNS_MAX_PAGES,
				      hns->roce.mr_pages))
		return false;

	region->pages = zalloc((count ?: 1) * sizeof(*region->pages));
	mr->page_count = count;
	hns->roce.mr_pages += count;
	if (read_pages(hns, mr))
		return true;
	drop_pages(hns, mr);
	return false;
}

static bool check_context(struct hns *hns, u32 number, const __le32 *context)
{
	u32 key = hns_get(context, HNS_MRC_KEY);
	u32 state = hns_get(context, HNS_MRC_STATE);

	if (hns_get(context, HNS_MRC_IS_WINDOW))
		return hns_violation(hns, "memory windows were not offered");
	if (hns_get(context, HNS_MRC_IS_FAST) && state == HNS_STATE_FREE)
		return hns_require(hns, HNS_HAS_FAST_REGISTRATION);
	if (state != HNS_STATE_VALID || key >> HNS_KEY_NUMBER_SHIFT != number)
		return hns_violation(hns, "wrong state or key");
	return true;
}

bool hns_create_mr(struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	struct hns_mr mr = {};

	if (hns_find(hns, mrs, mail->tag) &&
	    !hns_unless_excused(hns, "MR %u exists already", mail->tag))
		return false;
	memcpy(mr.context, mail->input, sizeof(mr.context));
	if (!check_context(hns, mail->tag, mr.context) ||
	    !hns_table_store(hns, HNS_MR_TABLE, mail->tag, mr.context))
		return false;
	if (hns_get(mr.context, HNS_MRC_STATE) == HNS_STATE_VALID &&
	    !decode(hns, &mr))
		return false;

	hns_mr_free(hns, mail->tag);
	hns->roce.mrs[mail->tag] = zalloc(sizeof(mr));
	*hns->roce.mrs[mail->tag] = mr;
	return true;
}

static struct hns_mr *named_mr(struct hns_mail *mail)
{
	struct hns_mr *mr = hns_find(mail->hns, mrs, mail->tag);

	if (!mr)
		hns_violation(mail->hns, "MR %u does not exist", mail->tag);
	return mr;
}

bool hns_query_mr(struct hns_mail *mail)
{
	struct hns_mr *mr = named_mr(mail);

	return mr && hns_mail_reply(mail, mr->context, sizeof(mr->context));
}

bool hns_destroy_mr(struct hns_mail *mail)
{
	if (!named_mr(mail))
		return false;
	hns_mr_free(mail->hns, mail->tag);
	return true;
}

static struct hns_mr *find_valid(struct hns *hns, u32 key)
{
	struct hns_mr *mr = hns_find(hns, mrs, key >> HNS_KEY_NUMBER_SHIFT);

	if (!mr || hns_get(mr->context, HNS_MRC_STATE) != HNS_STATE_VALID ||
	    hns_get(mr->context, HNS_MRC_KEY) != key)
		return NULL;
	return mr;
}

const struct mr *hns_find_mr(struct port *port, u32 key, enum key_kind kind)
{
	struct hns_mr *mr = find_valid(hns_of_port(port), key);

	return mr ? &mr->mr : NULL;
}

static void invalidate(struct hns *hns, struct hns_mr *mr)
{
	hns_set(mr->context, HNS_MRC_STATE, HNS_STATE_FREE);
	drop_pages(hns, mr);
}

/* There is no local invalidation, so a valid region is simply replaced. */
bool hns_fast_register(struct qp *engine_qp)
{
	static const unsigned int copied[][2] = {
		{ HNS_MRC_LENGTH, HNS_FAST_LENGTH },
		{ HNS_MRC_KEY, HNS_FAST_KEY },
		{ HNS_MRC_IOVA, HNS_FAST_IOVA },
		{ HNS_MRC_PAGE_COUNT, HNS_FAST_PAGE_COUNT },
		{ HNS_MRC_DATA_PAGE, HNS_FAST_DATA_PAGE },
		{ HNS_MRC_REMOTE_ATOMIC, HNS_FAST_REMOTE_ATOMIC },
		{ HNS_MRC_REMOTE_READ, HNS_FAST_REMOTE_READ },
		{ HNS_MRC_REMOTE_WRITE, HNS_FAST_REMOTE_WRITE },
		{ HNS_MRC_LOCAL_WRITE, HNS_FAST_LOCAL_WRITE },
	};
	struct hns_qp *qp = hns_qp_of(engine_qp);
	u32 number = hns_get(qp->wqe, HNS_FAST_KEY) >> HNS_KEY_NUMBER_SHIFT;
	struct hns_mr *mr = hns_find(qp->hns, mrs, number);

	if (!mr || !hns_get(mr->context, HNS_MRC_IS_FAST) ||
	    hns_get(mr->context, HNS_MRC_PD) != engine_qp->pd ||
	    !hns_get(qp->context, HNS_QPC_MAY_FAST_REGISTER))
		return false;
	invalidate(qp->hns, mr);
	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		hns_set(mr->context, copied[i][0],
			hns_get(qp->wqe, copied[i][1]));
	hns_set(mr->context, HNS_MRC_ROOT,
		hns_get(qp->wqe, HNS_FAST_ROOT) >> HNS_ROOT_SHIFT);
	if (!decode(qp->hns, mr))
		return false;
	hns_trace_mr(qp->hns, mr);
	hns_set(mr->context, HNS_MRC_STATE, HNS_STATE_VALID);
	return true;
}

bool hns_remote_invalidate(struct qp *engine_qp, u32 key)
{
	struct hns *hns = hns_qp_of(engine_qp)->hns;
	struct hns_mr *mr = find_valid(hns, key);

	if (!mr || !hns_get(mr->context, HNS_MRC_REMOTE_INVALIDATE) ||
	    mr->mr.pd != engine_qp->pd)
		return false;
	invalidate(hns, mr);
	return true;
}
