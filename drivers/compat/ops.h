/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_COMPAT_OPS_H
#define VERBENA_COMPAT_OPS_H

#include <rdma/ib_verbs.h>

/*
 * The members of struct ib_device_ops that older kernels lack, declare
 * differently or mishandle, as the newest kernel has them. All are optional but
 * create_user_cq and reg_user_mr.
 */
struct verbena_ops {
	int (*alloc_ucontext)(struct ib_ucontext *context,
			      struct ib_udata *udata);
	int (*query_port_speed)(struct ib_device *ibdev, u32 port, u64 *speed);
	int (*create_user_cq)(struct ib_cq *cq,
			      const struct ib_cq_init_attr *attr,
			      struct uverbs_attr_bundle *attrs);
	struct ib_mr *(*reg_user_mr)(struct ib_pd *pd, u64 start, u64 length,
				     u64 iova, int access, struct ib_dmah *dmah,
				     struct ib_udata *udata);
	struct ib_mr *(*reg_user_mr_dmabuf)(struct ib_pd *pd, u64 offset,
					    u64 length, u64 iova, int fd,
					    int access, struct ib_dmah *dmah,
					    struct uverbs_attr_bundle *attrs);
	int (*create_cq)(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
			 struct uverbs_attr_bundle *attrs);
	int (*resize_user_cq)(struct ib_cq *cq, unsigned int cqe,
			      struct ib_udata *udata);
	int (*counter_bind_qp)(struct rdma_counter *counter, struct ib_qp *qp,
			       u32 port);
	int (*counter_unbind_qp)(struct ib_qp *qp, u32 port);
	int (*fill_res_srq_entry)(struct sk_buff *message, struct ib_srq *srq);
	int (*fill_res_srq_entry_raw)(struct sk_buff *message,
				      struct ib_srq *srq);
};

struct verbena_device {
	struct ib_device ibdev;
	const struct verbena_ops *ops;
};

void verbena_set_device_ops(struct verbena_device *vdev,
			    const struct verbena_ops *ops);

#endif
