// SPDX-License-Identifier: GPL-2.0
/* User contexts. Each has a UAR, which keeps its doorbells from the others'. */
#include "efa.h"

/* A library that does not know of a limit would break it. */
static u32 limits_to_obey(const struct efa_feature_queues *queues)
{
	u32 limits = 0;

	if (queues->max_tx_batch)
		limits |= EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_TX_BATCH;
	if (queues->min_sq_depth)
		limits |= EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_MIN_SQ_WR;
	return limits;
}

static int respond(const struct efa_attrs *attrs, struct ib_udata *udata)
{
	struct efa_ibv_alloc_ucontext_resp resp = {
		.cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE |
					EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
		.sub_cqs_per_cq = le16_to_cpu(attrs->queues.sub_cqs),
		.inline_buf_size = le32_to_cpu(attrs->queues.max_inline),
		.inline_buf_size_ex = attrs->max_inline,
		.max_llq_size = le32_to_cpu(attrs->queues.max_llq_bytes),
		.max_tx_batch = le16_to_cpu(attrs->queues.max_tx_batch),
		.min_sq_wr = le16_to_cpu(attrs->queues.min_sq_depth),
	};

	return ib_respond_udata(udata, resp);
}

static int alloc_context(struct efa_dev *dev, struct efa_context *context,
			 struct ib_udata *udata)
{
	struct efa_ibv_alloc_ucontext_cmd req = {};
	u32 ignored;
	int err;

	/* The request only lists abilities, so unknown ones do no harm. */
	err = ib_copy_from_udata(&req, udata, min(udata->inlen, sizeof(req)));
	if (err)
		return err;

	ignored = limits_to_obey(&dev->fw.attrs.queues) & ~req.supported_caps;
	if (ignored)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "the library ignores limits %#x",
				      ignored);

	err = efa_admin_alloc_number(&dev->fw, EFA_OP_ALLOC_UAR, &context->uar);
	if (err)
		return err;

	err = respond(&dev->fw.attrs, udata);
	if (err)
		efa_dealloc_ucontext(&context->ibcontext);
	return err;
}

int efa_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct efa_dev *dev = to_efa_dev(ibcontext->device);
	int err = alloc_context(dev, to_efa_context(ibcontext), udata);

	return efa_count_error(&dev->errors.alloc_ucontext, err);
}

void efa_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	efa_admin_discard_number(&to_efa_dev(ibcontext->device)->fw,
				 EFA_OP_DEALLOC_UAR,
				 to_efa_context(ibcontext)->uar);
}

int efa_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	return efa_count_error(&to_efa_dev(ibcontext->device)->errors.mmap,
			       verbena_mmap(ibcontext, vma));
}

/* The offset is as firmware gave it, within the doorbell BAR. */
int efa_offer_doorbell(struct verbena_mmap *map, struct efa_context *context,
		       __le32 offset)
{
	struct efa_dev *dev = to_efa_dev(context->ibcontext.device);

	return verbena_mmap_offer_io(map, &context->ibcontext,
				     dev->fw.doorbell_bar, le32_to_cpu(offset),
				     sizeof(u32), VERBENA_MMAP_UNCACHED, NULL);
}
