// SPDX-License-Identifier: GPL-2.0
/*
 * Installs a struct verbena_ops on any kernel. The adapters are typed
 * functions because kCFI traps a call through a cast pointer.
 */
#include <linux/export.h>

#include "ops.h"

static inline const struct verbena_ops *ops_of(struct ib_device *ibdev)
{
	return container_of(ibdev, struct verbena_device, ibdev)->ops;
}

#ifndef HAVE_CREATE_USER_CQ
#ifdef HAVE_CREATE_CQ_ATTRS
static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
	if (!attrs)
		return -EOPNOTSUPP;
	return ops_of(cq->device)->create_user_cq(cq, attr, attrs);
}
#else
static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct ib_udata *udata)
{
	const struct verbena_ops *ops = ops_of(cq->device);

	if (!udata)
		return -EOPNOTSUPP;
	return ops->create_user_cq(cq, attr,
				   rdma_udata_to_uverbs_attr_bundle(udata));
}
#endif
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
	const struct ib_device_ops adapted = {
#ifdef HAVE_QUERY_PORT_SPEED
		.query_port_speed = ops->query_port_speed,
#endif
#ifdef HAVE_CREATE_USER_CQ
		.create_user_cq = ops->create_user_cq,
#else
		.create_cq = create_cq,
#endif
#ifdef HAVE_REG_MR_DMAH
		.reg_user_mr = ops->reg_user_mr,
		.reg_user_mr_dmabuf = ops->reg_user_mr_dmabuf,
#else
		.reg_user_mr = reg_user_mr,
		.reg_user_mr_dmabuf = reg_dmabuf,
#endif
	};

	vdev->ops = ops;
	ib_set_device_ops(&vdev->ibdev, &adapted);
}
EXPORT_SYMBOL_GPL(verbena_set_device_ops);
