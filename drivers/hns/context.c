// SPDX-License-Identifier: GPL-2.0
/* User contexts. They all ring the same page of doorbells. */
#include "hns.h"

#define HALF_THE_CQ_BANKS (BIT(0) | BIT(3))

/* libhns maps the doorbells at offset 0 without asking. */
static const struct verbena_mmap_terms at_offset_zero;

/* All CQs of a context share a bank, and contexts are spread over the banks. */
static u8 join_cq_bank(struct hns_dev *dev)
{
	unsigned long banks = HNS_ANY_BANK;
	unsigned int bank, best = 0;

	if (hns_has(&dev->fw, HNS_HAS_HALF_THE_BANKS))
		banks = HALF_THE_CQ_BANKS;

	mutex_lock(&dev->contexts_lock);
	for_each_set_bit(bank, &banks, HNS_CQ_BANKS) {
		if (dev->contexts[bank] < dev->contexts[best])
			best = bank;
	}
	dev->contexts[best]++;
	mutex_unlock(&dev->contexts_lock);
	return best;
}

int hns_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct hns_context *context = to_hns_context(ibcontext);
	struct hns_dev *dev = to_hns_dev(ibcontext->device);
	struct hns_roce_ib_alloc_ucontext request = {};
	const struct hns_caps *caps = &dev->fw.caps;
	struct hns_roce_ib_alloc_ucontext_resp resp = {
		.qp_tab_size = caps->qps.count,
		.srq_tab_size = caps->srqs.count,
		.cqe_size = caps->cqe_size,
		.congest_type =
			verbena_features_report(&dev->congestion_features),
	};
	int err;

	if (hns_is_down(&dev->fw))
		return verbena_refuse(dev, -EAGAIN, "a reset is under way");

	/* Older libraries have nothing to say. */
	err = udata->inlen ?
		      ib_copy_validate_udata_in(udata, request, reserved) :
		      0;
	if (err)
		return err;

	context->config = request.config &
			  verbena_features_report(&dev->context_features);
	resp.config = context->config;
	if (context->config & HNS_ROCE_EXSGE_FLAGS)
		resp.max_inline_data = caps->inline_bytes;
	err = ib_respond_udata(udata, resp);
	if (err)
		return err;

	err = verbena_mmap_offer_io(&context->doorbell, ibcontext,
				    &dev->fw.pdev->resource[HNS_REGISTER_BAR],
				    0, PAGE_SIZE, VERBENA_MMAP_POSTED,
				    &at_offset_zero);
	if (err)
		return err;

	verbena_record_pages_init(&context->records, ibcontext->device);
	context->cq_bank = join_cq_bank(dev);
	return 0;
}

static void hns_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct hns_context *context = to_hns_context(ibcontext);
	struct hns_dev *dev = to_hns_dev(ibcontext->device);

	mutex_lock(&dev->contexts_lock);
	dev->contexts[context->cq_bank]--;
	mutex_unlock(&dev->contexts_lock);
	verbena_mmap_withdraw(&context->doorbell);
}

static int hns_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct hns_dev *dev = to_hns_dev(ibcontext->device);

	if (hns_is_down(&dev->fw))
		return verbena_refuse(dev, -EPERM, "a reset is under way");
	return verbena_mmap(ibcontext, vma);
}

const struct ib_device_ops hns_context_ops = {
	.dealloc_ucontext = hns_dealloc_ucontext,
	.disassociate_ucontext = verbena_disassociate_ucontext,
	.mmap = hns_mmap,
	.mmap_free = verbena_mmap_free,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, hns_context, ibcontext),
};
