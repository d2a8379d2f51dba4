// SPDX-License-Identifier: GPL-2.0
/* Regions that kernel users give their pages by a work request. */
#include "hns.h"

#define FAST_OFFSET_ALIGNMENT 128
#define MAX_FAST_PAGE_SIZE    SZ_128M

static struct ib_mr *hns_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
				  u32 pages)
{
	struct hns_dev *dev = to_hns_dev(ibpd->device);
	__le32 context[HNS_CONTEXT_WORDS] = {};
	struct hns_buffer *buffer;
	struct hns_shape shape;
	struct hns_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG || !pages || pages > HNS_MAX_FAST_PAGES)
		return ERR_PTR(verbena_refuse(dev, -EINVAL,
					      "MR of type %d with %u pages",
					      type, pages));

	mr = kzalloc_obj(*mr);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	shape = hns_simple_shape(pages * PAGE_SIZE, 1, HNS_MR_POINTER_SHIFT);
	buffer = hns_buffer_alloc_list(&dev->fw, &shape, &mr->page_list);
	if (IS_ERR(buffer)) {
		kfree(mr);
		return ERR_CAST(buffer);
	}

	mr->buffer = buffer;
	mr->layout = (struct hns_mr_layout){
		.pages = pages,
		.hops = 1,
		.page_shift = buffer->place.page_shift,
		.pointer_shift = buffer->place.pointer_shift,
	};
	hns_mr_set_pages(context, buffer, &mr->layout);
	hns_set(context, HNS_MRC_IS_FAST, true);
	hns_set(context, HNS_MRC_BOUND_TO_PD, true);
	hns_set(context, HNS_MRC_REMOTE_ACCESS, true);
	hns_set(context, HNS_MRC_REMOTE_INVALIDATE, true);
	return hns_mr_create(ibpd, mr, context);
}

static int add_fast_page(struct ib_mr *ibmr, u64 address)
{
	struct hns_mr *mr = to_hns_mr(ibmr);

	if (mr->mapped_pages == mr->layout.pages)
		return -ENOBUFS;

	mr->page_list[mr->mapped_pages++] = cpu_to_le64(address);
	return 0;
}

static int hns_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *list,
			 int count, unsigned int *offset)
{
	struct hns_mr *mr = to_hns_mr(ibmr);

	if ((offset && !IS_ALIGNED(*offset, FAST_OFFSET_ALIGNMENT)) ||
	    ibmr->page_size < BIT(HNS_PAGE_SHIFT) ||
	    ibmr->page_size > MAX_FAST_PAGE_SIZE)
		return verbena_refuse_ib(
			ibmr->device, -EINVAL,
			"misaligned offset, or pages of %u bytes",
			ibmr->page_size);

	mr->mapped_pages = 0;
	mr->layout.page_shift = ilog2(ibmr->page_size);
	return ib_sg_to_pages(ibmr, list, count, offset, add_fast_page);
}

const struct ib_device_ops hns_fast_mr_ops = {
	.alloc_mr = hns_alloc_mr,
	.map_mr_sg = hns_map_mr_sg,
};
