// SPDX-License-Identifier: GPL-2.0
/* Memory regions. No page is unpinned before firmware has given up its key. */
#include <core/pages.h>

#include "hns.h"

#define POINTERS_PER_PAGE (BIT(HNS_MR_POINTER_SHIFT) / sizeof(__le64))

/* Takes the largest pages and the fewest hops that will do. */
static struct hns_buffer *pin(struct hns_dev *dev, struct hns_mr_layout *layout,
			      u64 start, u64 length, u64 iova, int access)
{
	struct hns_shape shape = { .pointer_shift = HNS_MR_POINTER_SHIFT };
	struct verbena_pages pages;
	struct hns_buffer *buffer;
	struct ib_umem *umem;
	u64 reach;

	umem = ib_umem_get_va(&dev->vdev.ibdev, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);

	if (verbena_pages_init(&pages, umem, dev->fw.caps.page_sizes, iova) ||
	    pages.count > U32_MAX) {
		ib_umem_release(umem);
		return ERR_PTR(
			verbena_refuse(dev, -EINVAL, "no page size fits"));
	}

	shape.page_shift = pages.shift;
	shape.sections[0].pages = pages.count;
	for (reach = 1; reach < pages.count; reach *= POINTERS_PER_PAGE)
		shape.sections[0].hops++;

	buffer = hns_buffer_adopt(&dev->fw, &shape, umem);
	if (!IS_ERR(buffer))
		*layout = (struct hns_mr_layout){
			.pages = pages.count,
			.hops = shape.sections[0].hops,
			.page_shift = buffer->place.page_shift,
			.pointer_shift = buffer->place.pointer_shift,
		};
	return buffer;
}

static void set_access(__le32 *context, int access)
{
	hns_set(context, HNS_MRC_LOCAL_WRITE,
		!!(access & IB_ACCESS_LOCAL_WRITE));
	hns_set(context, HNS_MRC_REMOTE_WRITE,
		!!(access & IB_ACCESS_REMOTE_WRITE));
	hns_set(context, HNS_MRC_REMOTE_READ,
		!!(access & IB_ACCESS_REMOTE_READ));
	hns_set(context, HNS_MRC_REMOTE_ATOMIC,
		!!(access & IB_ACCESS_REMOTE_ATOMIC));
}

void hns_mr_set_pages(__le32 *context, const struct hns_buffer *buffer,
		      const struct hns_mr_layout *layout)
{
	hns_set(context, HNS_MRC_PAGE_COUNT, layout->pages);
	hns_set(context, HNS_MRC_HOPS, layout->hops);
	hns_set_place(context, HNS_MRC_, &buffer->place);
}

static void set_memory(__le32 *context, const struct hns_buffer *buffer,
		       const struct hns_mr_layout *layout, u64 length, u64 iova)
{
	const dma_addr_t *first = buffer->place.starts[0];

	hns_mr_set_pages(context, buffer, layout);
	hns_set(context, HNS_MRC_LENGTH, length);
	hns_set(context, HNS_MRC_IOVA, iova);
	hns_set(context, HNS_MRC_HAS_INLINE_PAGES, true);
	hns_set(context, HNS_MRC_INLINE_PAGE0,
		first[0] >> HNS_INLINE_PAGE_SHIFT);
	hns_set(context, HNS_MRC_INLINE_PAGE1,
		first[1] >> HNS_INLINE_PAGE_SHIFT);
}

static void release(struct hns_dev *dev, struct hns_mr *mr, struct ib_pd *ibpd)
{
	if (mr->object.is_held)
		hns_hold(&to_hns_pd(ibpd)->object);
	hns_object_remove(dev, &mr->object);
	hns_buffer_release(&dev->fw, mr->buffer, mr->object.is_held);
	kfree(mr);
}

/* Completes @context and creates the region, which is freed on any failure. */
struct ib_mr *hns_mr_create(struct ib_pd *ibpd, struct hns_mr *mr,
			    __le32 *context)
{
	struct hns_dev *dev = to_hns_dev(ibpd->device);
	int err;

	err = hns_object_add(dev, &mr->object, HNS_MR, HNS_ANY_BANK);
	if (err) {
		hns_buffer_release(&dev->fw, mr->buffer, false);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->object.number << HNS_KEY_NUMBER_SHIFT;
	mr->ibmr.rkey = mr->ibmr.lkey;
	hns_set(context, HNS_MRC_PD, hns_pdn(ibpd));
	if (mr->page_list) {
		hns_set(context, HNS_MRC_STATE, HNS_STATE_FREE);
	} else {
		hns_set(context, HNS_MRC_STATE, HNS_STATE_VALID);
		hns_set(context, HNS_MRC_KEY, mr->ibmr.lkey);
		set_access(context, mr->access);
	}

	err = hns_object_create(dev, &mr->object, context);
	if (err) {
		release(dev, mr, ibpd);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static struct ib_mr *hns_get_dma_mr(struct ib_pd *ibpd, int access)
{
	__le32 context[HNS_CONTEXT_WORDS] = {};
	struct hns_mr *mr = kzalloc_obj(*mr);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->access = access;
	hns_set(context, HNS_MRC_IS_PHYSICAL, true);
	return hns_mr_create(ibpd, mr, context);
}

struct ib_mr *hns_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
			      u64 iova, int access, struct ib_dmah *dmah,
			      struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibpd->device);
	__le32 context[HNS_CONTEXT_WORDS] = {};
	struct hns_buffer *buffer;
	struct hns_mr *mr;

	if (dmah)
		return ERR_PTR(verbena_refuse(dev, -EOPNOTSUPP,
					      "MR with a DMA handle"));

	mr = kzalloc_obj(*mr);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	buffer = pin(dev, &mr->layout, start, length, iova, access);
	if (IS_ERR(buffer)) {
		kfree(mr);
		return ERR_CAST(buffer);
	}

	mr->buffer = buffer;
	mr->access = access;
	set_memory(context, buffer, &mr->layout, length, iova);
	return hns_mr_create(ibpd, mr, context);
}

static int hns_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibmr->device);
	struct hns_mr *mr = to_hns_mr(ibmr);
	int err;

	hns_mr_fence_pass(dev);
	err = mr->is_gone ? 0 : hns_object_destroy(dev, &mr->object, udata);
	if (!err)
		release(dev, mr, ibmr->pd);
	return err;
}

const struct ib_device_ops hns_mr_ops = {
	.get_dma_mr = hns_get_dma_mr,
	.dereg_mr = hns_dereg_mr,
};

/**
 * replace() - Give a region another context, or leave it the one it had
 * @dev: the device
 * @mr: the region
 * @old: its context
 * @new: what that is to become
 * @in_doubt: set if firmware may be using @new despite an error
 *
 * Return: 0 or an errno.
 */
static int replace(struct hns_dev *dev, struct hns_mr *mr, const __le32 *old,
		   const __le32 *new, bool *in_doubt)
{
	u32 number = mr->object.number;
	struct hns_fw *fw = &dev->fw;
	int err, undone;

	err = hns_mail_send(fw, HNS_MAIL_DESTROY_MR, number, NULL, 0);
	if (err)
		return err;

	err = hns_mail_send(fw, HNS_MAIL_CREATE_MR, number, new,
			    HNS_CONTEXT_SIZE);
	*in_doubt = hns_outcome_is_unknown(fw, err);
	if (!err || *in_doubt)
		return err;

	undone = hns_mail_send(fw, HNS_MAIL_CREATE_MR, number, old,
			       HNS_CONTEXT_SIZE);
	mr->is_gone = undone && !hns_outcome_is_unknown(fw, undone);
	return err;
}

static struct ib_mr *hns_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				       u64 length, u64 iova, int access,
				       struct ib_pd *ibpd,
				       struct ib_udata *udata)
{
	__le32 old[HNS_CONTEXT_WORDS], new[HNS_CONTEXT_WORDS];
	struct hns_dev *dev = to_hns_dev(ibmr->device);
	struct hns_mr *mr = to_hns_mr(ibmr);
	struct hns_mr_layout layout;
	struct hns_buffer *buffer = NULL;
	bool in_doubt = false;
	int err;

	if (mr->is_gone)
		return ERR_PTR(
			verbena_refuse(dev, -EINVAL, "the MR is invalid"));
	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (!(flags & IB_MR_REREG_PD))
		ibpd = ibmr->pd;

	if (flags & IB_MR_REREG_TRANS)
		buffer = pin(dev, &layout, start, length, iova, access);
	else if (ib_access_writable(access) && !mr->buffer->umem->writable)
		return ERR_PTR(verbena_refuse(
			dev, -EACCES, "the pages are pinned read-only"));
	if (IS_ERR(buffer))
		return ERR_CAST(buffer);

	err = hns_mail_query(&dev->fw, HNS_MAIL_QUERY_MR, mr->object.number,
			     old, sizeof(old));
	if (!err) {
		memcpy(new, old, sizeof(new));
		hns_set(new, HNS_MRC_STATE, HNS_STATE_VALID);
		hns_set(new, HNS_MRC_PD, hns_pdn(ibpd));
		set_access(new, access);
		if (buffer)
			set_memory(new, buffer, &layout, length, iova);
		err = replace(dev, mr, old, new, &in_doubt);
	}

	if (!err)
		mr->access = access;
	if (!err && buffer) {
		swap(mr->buffer, buffer);
		mr->layout = layout;
	}
	if (in_doubt)
		hns_hold(&to_hns_pd(ibpd)->object);
	hns_buffer_release(&dev->fw, buffer, in_doubt);
	return ERR_PTR(err);
}

const struct ib_device_ops hns_rereg_ops = {
	.rereg_user_mr = hns_rereg_user_mr,
};
