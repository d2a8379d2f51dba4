// SPDX-License-Identifier: GPL-2.0
/* What the rings of CQs, SRQs and QPs have in common. */
#include "queues.h"

/**
 * hns_ring_shape() - Shape the buffer of a CQ or an SRQ
 * @dev: the device
 * @size: the buffer's size in bytes
 * @most_entries: what the pointer pages are to be large enough for
 * @entry_size: the size of each of those
 *
 * Return: the shape.
 */
struct hns_shape hns_ring_shape(struct hns_dev *dev, size_t size,
				u32 most_entries, u32 entry_size)
{
	u8 hop, hops = dev->fw.caps.buffer_hops;
	u64 reach = PAGE_SIZE / entry_size;

	for (hop = 0; hop < hops; hop++)
		reach *= PAGE_SIZE / sizeof(__le64);
	return hns_simple_shape(
		size, hops,
		PAGE_SHIFT + ilog2(DIV_ROUND_UP(most_entries, reach)));
}

/* Pins the caller's memory at @address, or allocates the kernel's. */
struct hns_buffer *hns_ring_buffer(struct hns_dev *dev,
				   const struct hns_shape *shape,
				   struct ib_udata *udata, u64 address)
{
	if (!udata)
		return hns_buffer_alloc(&dev->fw, shape);

	/* Contexts have no room for an offset. */
	if (!PAGE_ALIGNED(address))
		return ERR_PTR(verbena_refuse(dev, -EINVAL,
					      "a queue must start a page"));

	return hns_buffer_adopt(&dev->fw, shape,
				ib_umem_get_va(&dev->vdev.ibdev, address,
					       hns_shape_size(shape),
					       IB_ACCESS_LOCAL_WRITE));
}

int hns_ring_add_record(struct hns_dev *dev, struct hns_buffer *buffer,
			struct ib_udata *udata, u64 address)
{
	return hns_buffer_add_record(
		&dev->fw, buffer,
		udata ? &hns_context_of(udata)->records : NULL, address);
}

/* Sizes the WQEs of an RQ or an SRQ, for @sges of at most @limit. */
int hns_size_receives(struct hns_dev *dev, struct hns_wq *wq, u32 sges,
		      u32 limit, bool is_user)
{
	u32 slots, end_marks = hns_has(&dev->fw, HNS_NEEDS_END_SGE);

	/* The library has counted its mark, and rounded up. */
	if (end_marks && is_user) {
		limit *= 2;
		end_marks = 0;
	}
	if (sges > limit)
		return verbena_refuse(dev, -EINVAL, "%u receive SGEs", sges);

	slots = roundup_pow_of_two(max(sges, 1U) + end_marks);
	wq->wqe_size = slots * HNS_SGE_SIZE;
	wq->sges = slots - end_marks;
	return 0;
}

int hns_wq_alloc_ids(struct hns_wq *wq)
{
	wq->wr_ids = kvzalloc_objs(*wq->wr_ids, wq->depth);
	return wq->wr_ids ? 0 : -ENOMEM;
}

/* A poster that this does not count sees all that was written before it. */
u32 hns_wq_head(struct hns_wq *wq)
{
	u32 head;

	spin_lock_irq(&wq->lock);
	head = wq->head;
	spin_unlock_irq(&wq->lock);
	return head;
}
