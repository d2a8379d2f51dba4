// SPDX-License-Identifier: GPL-2.0
/* Completion queues: create, change and destroy. */
#include <linux/interrupt.h>

#define UVERBS_MODULE_NAME mlx5_ib
#include <rdma/uverbs_named_ioctl.h>

#include <core/event.h>

#include "queues.h"

#define VERBS_FLAGS                                \
	(IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | \
	 IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)
#define DV_FLAGS                                  \
	(MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD |   \
	 MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX | \
	 MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS)

static void completed(struct mlx5_core_cq *core, struct mlx5_eqe *eqe)
{
	struct ib_cq *ibcq = &container_of(core, struct mlx5r_cq, core)->ibcq;

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void failed(struct mlx5_core_cq *core, enum mlx5_event code)
{
	struct ib_cq *ibcq = &container_of(core, struct mlx5r_cq, core)->ibcq;

	if (code == MLX5_EVENT_TYPE_CQ_ERROR)
		verbena_report_cq_error(ibcq);
}

/* Returns the size of the ring, which keeps one entry free; or an errno. */
static int entries_for(struct mlx5r_dev *dev, unsigned int cqes)
{
	if (cqes > dev->vdev.ibdev.attrs.max_cqe)
		return verbena_refuse(dev, -EINVAL, "CQ of %u entries", cqes);
	return roundup_pow_of_two(cqes + 1);
}

static void encode_ring(void *cqc, const struct mlx5r_cq *cq, u32 entries,
			struct mlx5r_ring_layout layout)
{
	MLX5_SET(cqc, cqc, cqe_sz, cq->stride);
	MLX5_SET(cqc, cqc, log_cq_size, ilog2(entries));
	MLX5_SET(cqc, cqc, log_page_size, layout.log_page_size);
	MLX5_SET(cqc, cqc, page_offset, layout.page_offset);
}

/* Through mlx5_core, which then routes the CQ's events. */
static int create_in_firmware(struct mlx5r_dev *dev, struct mlx5r_cq *cq,
			      const struct ib_cq_init_attr *attr, u32 uar)
{
	size_t size = MLX5_ST_SZ_BYTES(create_cq_in);
	u32 out[MLX5_ST_SZ_DW(create_cq_out)];
	void *in, *cqc;
	int eqn, err;

	err = mlx5_comp_eqn_get(dev->mdev, attr->comp_vector, &eqn);
	if (err)
		return err;

	in = mlx5r_ring_command(&cq->ring, &size);
	if (!in)
		return -ENOMEM;

	cqc = MLX5_ADDR_OF(create_cq_in, in, cq_context);
	encode_ring(cqc, cq, cq->ibcq.cqe + 1, mlx5r_ring_layout(&cq->ring));
	MLX5_SET64(cqc, cqc, dbr_addr, cq->ring.record_dma);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, eqn);
	MLX5_SET(cqc, cqc, uar_page, uar);
	MLX5_SET(cqc, cqc, oi,
		 !!(attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN));

	cq->core.comp = completed;
	cq->core.event = failed;
	err = mlx5r_traced(dev->mdev, MLX5_CMD_OP_CREATE_CQ,
			   mlx5_core_create_cq(dev->mdev, &cq->core, in, size,
					       out, sizeof(out)));
	kvfree(in);
	return err;
}

static int parse(struct mlx5r_dev *dev, struct mlx5r_cq *cq, u32 verbs_flags,
		 const struct mlx5_ib_create_cq *request)
{
	u32 padding = request->flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD;

	if (verbs_flags & ~VERBS_FLAGS)
		return verbena_refuse(dev, -EOPNOTSUPP, "CQ flags %#x",
				      verbs_flags);
	if ((request->flags & ~DV_FLAGS) || request->reserved0 ||
	    request->reserved1 ||
	    (request->cqe_size != 64 && request->cqe_size != 128))
		return verbena_refuse(dev, -EINVAL, "malformed CQ request");
	if (request->cqe_comp_en)
		return verbena_refuse(dev, -EOPNOTSUPP, "CQE compression");
	if (verbena_features_encode(&dev->dv_features, MLX5R_OBJECT_CQ, padding,
				    &padding) ||
	    (padding && request->cqe_size != 128))
		return verbena_refuse(dev, -EOPNOTSUPP, "CQE padding");

	cq->core.cqe_sz = request->cqe_size;
	cq->stride = cqe_sz_to_mlx_sz(request->cqe_size, padding);
	if (request->flags & MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS)
		cq->timestamps = MLX5R_TIMESTAMPS_REAL_TIME;
	else if (verbs_flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		cq->timestamps = MLX5R_TIMESTAMPS_FREE_RUNNING;
	return 0;
}

static int find_uar(struct uverbs_attr_bundle *attrs,
		    const struct mlx5_ib_create_cq *request, u32 *uar)
{
	struct mlx5r_context *context = mlx5r_context_of(&attrs->driver_udata);

	/* The attribute is for numbers that outgrow the request's 16 bits. */
	if (uverbs_attr_is_valid(attrs, MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX))
		return uverbs_copy_from(uar, attrs,
					MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX);

	if (request->flags & MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
		*uar = request->uar_page_index;
	else
		*uar = mlx5r_legacy_uar(context, 0, false);
	return 0;
}

int mlx5r_create_user_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			 struct uverbs_attr_bundle *attrs)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcq->device);
	struct ib_udata *udata = &attrs->driver_udata;
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	struct mlx5_ib_create_cq_resp resp = {};
	int entries = entries_for(dev, attr->cqe);
	struct mlx5_ib_create_cq request;
	struct ib_umem *umem;
	u32 uar;
	int err;

	if (entries < 0)
		return entries;

	err = ib_copy_validate_udata_in(udata, request, cqe_comp_res_format);
	if (!err)
		err = parse(dev, cq, attr->flags, &request);
	if (!err)
		err = find_uar(attrs, &request, &uar);
	if (err)
		return err;

	ibcq->cqe = entries - 1;
	mutex_init(&cq->resize_lock);
	umem = ib_umem_get_cq_buf_or_va(ibcq->device, attrs, request.buf_addr,
					(size_t)entries * request.cqe_size,
					IB_ACCESS_LOCAL_WRITE);
	err = mlx5r_ring_adopt(&cq->ring, mlx5r_context_of(udata), umem, true,
			       request.db_addr);
	if (err)
		return err;

	err = mlx5r_ring_hold_uar(&cq->ring, uar) ?:
		      create_in_firmware(dev, cq, attr, uar);
	if (err) {
		mlx5r_undo_create(dev, err, &cq->ring);
		return err;
	}

	resp.cqn = cq->core.cqn;
	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_destroy_cq(ibcq, NULL);
	return err;
}

int mlx5r_create_kernel_cq(struct ib_cq *ibcq,
			   const struct ib_cq_init_attr *attr,
			   struct uverbs_attr_bundle *attrs)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcq->device);
	int entries = entries_for(dev, attr->cqe);
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	int err;

	if (entries < 0)
		return entries;

	ibcq->cqe = entries - 1;
	/* The device then never writes part of a cache line. */
	cq->core.cqe_sz = cache_line_size() == 128 ? 128 : 64;
	cq->stride = cqe_sz_to_mlx_sz(cq->core.cqe_sz, false);
	spin_lock_init(&cq->lock);
	xa_init_flags(&cq->qps, XA_FLAGS_LOCK_IRQ);

	err = mlx5r_ring_alloc(dev, &cq->ring,
			       (size_t)entries * cq->core.cqe_sz);
	if (err)
		return err;

	mlx5r_cq_init_entries(cq);
	cq->core.set_ci_db = &cq->ring.record.db[0];
	cq->core.arm_db = &cq->ring.record.db[1];
	err = create_in_firmware(dev, cq, attr,
				 mlx5_kernel_uar(dev->mdev)->index);
	if (err) {
		mlx5r_undo_create(dev, err, &cq->ring);
		return err;
	}

	spin_lock_irq(&dev->kernel_cqs_lock);
	list_add(&cq->in_device, &dev->kernel_cqs);
	spin_unlock_irq(&dev->kernel_cqs_lock);
	return 0;
}

/* Returns the format in which CQEs get what the CQ wants, or an errno. */
int mlx5r_cq_timestamps(struct ib_cq *ibcq, u8 offered)
{
	bool both = offered ==
		    MLX5_TIMESTAMP_FORMAT_CAP_FREE_RUNNING_AND_REAL_TIME;
	enum mlx5r_timestamps wanted = ibcq ? to_mlx5r_cq(ibcq)->timestamps :
					      MLX5R_TIMESTAMPS_NONE;

	if (wanted == MLX5R_TIMESTAMPS_REAL_TIME) {
		if (both || offered == MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME)
			return MLX5_TIMESTAMP_FORMAT_REAL_TIME;
	} else if (both || offered == MLX5_TIMESTAMP_FORMAT_CAP_FREE_RUNNING) {
		return MLX5_TIMESTAMP_FORMAT_FREE_RUNNING;
	} else if (!wanted) {
		return MLX5_TIMESTAMP_FORMAT_DEFAULT;
	}
	return verbena_refuse_ib(ibcq->device, -EOPNOTSUPP,
				 "firmware lacks the CQ's kind of timestamps");
}

int mlx5r_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcq->device);

	if (!MLX5_CAP_GEN(dev->mdev, cq_moderation))
		return verbena_refuse(dev, -EOPNOTSUPP, "CQ moderation");
	if (period > MLX5_MAX_CQ_PERIOD)
		return verbena_refuse(dev, -EINVAL, "CQ period %u", period);

	return mlx5r_traced(dev->mdev, MLX5_CMD_OP_MODIFY_CQ,
			    mlx5_core_modify_cq_moderation(
				    dev->mdev, &to_mlx5r_cq(ibcq)->core, period,
				    count));
}

static int resize_in_firmware(struct mlx5r_dev *dev, struct mlx5r_cq *cq,
			      u32 entries,
			      const struct mlx5r_user_buffer *buffer)
{
	struct mlx5r_ring_layout layout = mlx5r_user_buffer_layout(buffer);
	size_t size =
		MLX5_ST_SZ_BYTES(modify_cq_in) + layout.pages * sizeof(__be64);
	void *in = kvzalloc(size, GFP_KERNEL);
	int err;

	if (!in)
		return -ENOMEM;

	MLX5_SET(modify_cq_in, in, op_mod, MLX5_CQ_OPMOD_RESIZE);
	MLX5_SET(modify_cq_in, in, cqn, cq->core.cqn);
	MLX5_SET(resize_field_select,
		 MLX5_ADDR_OF(modify_cq_in, in,
			      modify_field_select_resize_field_select),
		 resize_field_select,
		 MLX5_MODIFY_CQ_MASK_LOG_SIZE | MLX5_MODIFY_CQ_MASK_PG_OFFSET |
			 MLX5_MODIFY_CQ_MASK_PG_SIZE);
	encode_ring(MLX5_ADDR_OF(modify_cq_in, in, cq_context), cq, entries,
		    layout);
	mlx5r_user_buffer_store(buffer, in + MLX5_ST_SZ_BYTES(modify_cq_in));

	err = mlx5r_traced(dev->mdev, MLX5_CMD_OP_MODIFY_CQ,
			   mlx5_core_modify_cq(dev->mdev, &cq->core, in, size));
	kvfree(in);
	return err;
}

static int move_to(struct mlx5r_dev *dev, struct mlx5r_cq *cq, u32 entries,
		   u64 address)
{
	struct mlx5r_user_buffer buffer;
	struct ib_umem *umem;
	int err;

	umem = ib_umem_get_va(cq->ibcq.device, address,
			      (size_t)entries * cq->core.cqe_sz,
			      IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return PTR_ERR(umem);

	err = mlx5r_user_buffer_init(&buffer, umem, true) ?:
		      resize_in_firmware(dev, cq, entries, &buffer);
	if (!err) {
		umem = cq->ring.user.pages.umem;
		cq->ring.user = buffer;
		cq->ibcq.cqe = entries - 1;
	}

	/* A command that timed out may yet move the CQ there. */
	if (err == -ETIMEDOUT)
		mlx5r_abandon(dev, "a resize of CQ", cq->core.cqn);
	else
		ib_umem_release(umem);
	return err;
}

/* The library copies the old entries; the device marks where they end. */
int mlx5r_resize_cq(struct ib_cq *ibcq, unsigned int cqes,
		    struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcq->device);
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	int entries = entries_for(dev, cqes);
	struct mlx5_ib_resize_cq request;
	int err;

	if (!MLX5_CAP_GEN(dev->mdev, cq_resize))
		return verbena_refuse(dev, -EOPNOTSUPP, "CQ resizing");
	if (entries < 0)
		return entries;

	err = ib_copy_validate_udata_in(udata, request, reserved1);
	if (err)
		return err;
	if (request.reserved0 || request.reserved1 ||
	    request.cqe_size != cq->core.cqe_sz)
		return verbena_refuse(dev, -EINVAL, "malformed resize request");

	mutex_lock(&cq->resize_lock);
	if (entries != ibcq->cqe + 1)
		err = move_to(dev, cq, entries, request.buf_addr);
	mutex_unlock(&cq->resize_lock);
	return err;
}

static int destroy_in_firmware(struct mlx5r_dev *dev, struct mlx5r_cq *cq,
			       bool insist)
{
	int err;

	if (cq->half_destroyed)
		return mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DESTROY_CQ,
					 cq->core.cqn, insist);

	err = mlx5r_traced(dev->mdev, MLX5_CMD_OP_DESTROY_CQ,
			   mlx5_core_destroy_cq(dev->mdev, &cq->core));
	if (!err)
		return 0;

	/* mlx5_core has stopped routing events, but not waited for the last. */
	synchronize_irq(cq->core.irqn);
	mlx5_cq_put(&cq->core);
	wait_for_completion(&cq->core.free);
	cq->half_destroyed = true;

	if (insist && err != -ETIMEDOUT)
		err = mlx5r_cmd_on(dev->mdev, MLX5_CMD_OP_DESTROY_CQ,
				   cq->core.cqn);
	return err;
}

int mlx5r_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcq->device);
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	bool insist = verbena_is_teardown(udata);

	if (!cq->ring.context) {
		spin_lock_irq(&dev->kernel_cqs_lock);
		list_del(&cq->in_device);
		spin_unlock_irq(&dev->kernel_cqs_lock);
	}

	return mlx5r_finish_destroy(dev, destroy_in_firmware(dev, cq, insist),
				    insist, &cq->ring, "CQ", cq->core.cqn);
}

ADD_UVERBS_ATTRIBUTES_SIMPLE(
	mlx5r_cq_object, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE,
	UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX,
			   UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

const struct uapi_definition mlx5r_cq_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_CQ, &mlx5r_cq_object),
	{},
};
