// SPDX-License-Identifier: GPL-2.0
/*
 * Installs a struct verbena_ops on any kernel. The adapters are typed
 * functions because kCFI traps a call through a cast pointer.
 */
#include <linux/export.h>
#include <linux/sched/task.h>

#include <core/refuse.h>

#include "ops.h"

static inline const struct verbena_ops *ops_of(struct ib_device *ibdev)
{
	return container_of(ibdev, struct verbena_device, ibdev)->ops;
}

/*
 * Older cores never drop a refused context's reference to its task, and some
 * libraries are refused once in every open. No probe can see that, but a core
 * that does drop the task accepts finding none.
 */
static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	int err = ops_of(context->device)->alloc_ucontext(context, udata);

	if (err && context->res.task) {
		put_task_struct(context->res.task);
		context->res.task = NULL;
	}
	return err;
}

#ifndef HAVE_CREATE_USER_CQ
#ifdef HAVE_CREATE_CQ_ATTRS
static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
#else
static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct ib_udata *udata)
{
	struct uverbs_attr_bundle *attrs =
		udata ? rdma_udata_to_uverbs_attr_bundle(udata) : NULL;
#endif
	const struct verbena_ops *ops = ops_of(cq->device);

	if (attrs)
		return ops->create_user_cq(cq, attr, attrs);
	if (!ops->create_cq)
		return verbena_refuse_ib(cq->device, -EOPNOTSUPP,
					 "CQ for the kernel");
	return ops->create_cq(cq, attr, NULL);
}
#endif

#ifndef HAVE_RESIZE_USER_CQ
static int resize_cq(struct ib_cq *cq, int cqe, struct ib_udata *udata)
{
	if (!udata)
		return verbena_refuse_ib(cq->device, -EOPNOTSUPP,
					 "resizing a kernel CQ");
	if (cqe < 1)
		return verbena_refuse_ib(cq->device, -EINVAL,
					 "CQ of %d entries", cqe);
	return ops_of(cq->device)->resize_user_cq(cq, cqe, udata);
}
#endif

#ifndef HAVE_COUNTER_PORT
static int counter_bind_qp(struct rdma_counter *counter, struct ib_qp *qp)
{
	return ops_of(qp->device)->counter_bind_qp(counter, qp, counter->port);
}

static int counter_unbind_qp(struct ib_qp *qp)
{
	return ops_of(qp->device)->counter_unbind_qp(qp, qp->port);
}
#endif

#ifdef HAVE_COUNTER_INIT
/* Drivers keep nothing in a counter, since older cores leave no room there. */
static void counter_init(struct rdma_counter *counter)
{
}
#endif

#ifndef HAVE_REG_MR_DMAH
static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				 u64 iova, int access, struct ib_udata *udata)
{
	const struct verbena_ops *ops = ops_of(pd->device);

	return ops->reg_user_mr(pd, start, length, iova, access, NULL, udata);
}

#ifdef HAVE_REG_DMABUF_ATTRS
static struct ib_mr *reg_dmabuf(struct ib_pd *pd, u64 offset, u64 length,
				u64 iova, int fd, int access,
				struct uverbs_attr_bundle *attrs)
{
	const struct verbena_ops *ops = ops_of(pd->device);

	return ops->reg_user_mr_dmabuf(pd, offset, length, iova, fd, access,
				       NULL, attrs);
}
#else
static struct ib_mr *reg_dmabuf(struct ib_pd *pd, u64 offset, u64 length,
				u64 iova, int fd, int access,
				struct ib_udata *udata)
{
	const struct verbena_ops *ops = ops_of(pd->device);

	return ops->reg_user_mr_dmabuf(pd, offset, length, iova, fd, access,
				       NULL,
				       rdma_udata_to_uverbs_attr_bundle(udata));
}
#endif
#endif

void verbena_set_device_ops(struct verbena_device *vdev,
			    const struct verbena_ops *ops)
{
	const bool counts __maybe_unused = ops->counter_bind_qp;
	const struct ib_device_ops adapted = {
		.alloc_ucontext = ops->alloc_ucontext ? alloc_ucontext : NULL,
#ifdef HAVE_QUERY_PORT_SPEED
		.query_port_speed = ops->query_port_speed,
#endif
#ifdef HAVE_CREATE_USER_CQ
		.create_user_cq = ops->create_user_cq,
		.create_cq = ops->create_cq,
#else
		.create_cq = create_cq,
#endif
#ifdef HAVE_RESIZE_USER_CQ
		.resize_user_cq = ops->resize_user_cq,
#else
		.resize_cq = ops->resize_user_cq ? resize_cq : NULL,
#endif
#ifdef HAVE_COUNTER_PORT
		.counter_bind_qp = ops->counter_bind_qp,
		.counter_unbind_qp = ops->counter_unbind_qp,
#else
		.counter_bind_qp = counts ? counter_bind_qp : NULL,
		.counter_unbind_qp = counts ? counter_unbind_qp : NULL,
#endif
#ifdef HAVE_COUNTER_INIT
		.counter_init = counter_init,
		.size_rdma_counter = sizeof(struct rdma_counter),
#endif
#ifdef HAVE_REG_MR_DMAH
		.reg_user_mr = ops->reg_user_mr,
		.reg_user_mr_dmabuf = ops->reg_user_mr_dmabuf,
#else
		.reg_user_mr = reg_user_mr,
		.reg_user_mr_dmabuf = ops->reg_user_mr_dmabuf ? reg_dmabuf :
								NULL,
#endif
#ifdef HAVE_FILL_RES_SRQ
		.fill_res_srq_entry = ops->fill_res_srq_entry,
		.fill_res_srq_entry_raw = ops->fill_res_srq_entry_raw,
#endif
	};

	vdev->ops = ops;
	ib_set_device_ops(&vdev->ibdev, &adapted);
}
EXPORT_SYMBOL_GPL(verbena_set_device_ops);
