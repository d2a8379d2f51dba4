// SPDX-License-Identifier: GPL-2.0
/* The device as ib_core sees it. */
#include <linux/module.h>

#include "efa.h"

/* Verbs count in ints. */
static int count(__le32 limit)
{
	return min_t(u32, le32_to_cpu(limit), INT_MAX);
}

static void fill_device_attr(struct efa_dev *dev, struct ib_device_attr *attr)
{
	const struct efa_feature_queues *queues = &dev->fw.attrs.queues;
	const struct pci_dev *pdev = dev->fw.pdev;

	*attr = (struct ib_device_attr){
		.vendor_id = pdev->vendor,
		.vendor_part_id = pdev->device,
		.hw_ver = pdev->subsystem_device,
		.page_size_cap = le64_to_cpu(dev->fw.attrs.device.page_sizes),
		.max_mr_size = (u64)le32_to_cpu(queues->max_mr_pages)
			       << PAGE_SHIFT,
		.max_mr = count(queues->max_mr),
		.max_pd = count(queues->max_pd),
		.max_ah = count(queues->max_ah),
		.max_cq = count(queues->max_cq),
		.max_cqe = count(queues->max_cq_depth),
		.max_qp = count(queues->max_qp),
		.max_qp_wr = min(count(queues->max_sq_depth),
				 count(queues->max_rq_depth)),
		.max_send_sge = le16_to_cpu(queues->max_send_sge),
		.max_recv_sge = le16_to_cpu(queues->max_recv_sge),
		.max_sge_rd = le16_to_cpu(queues->max_rdma_sge),
		.max_pkeys = 1,
	};
}

static int efa_query_device(struct ib_device *ibdev,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct efa_dev *dev = to_efa_dev(ibdev);
	const struct efa_attrs *attrs = &dev->fw.attrs;
	struct efa_ibv_ex_query_device_resp resp = {
		.max_sq_wr = le32_to_cpu(attrs->queues.max_sq_depth),
		.max_rq_wr = le32_to_cpu(attrs->queues.max_rq_depth),
		.max_sq_sge = le16_to_cpu(attrs->queues.max_send_sge),
		.max_rq_sge = le16_to_cpu(attrs->queues.max_recv_sge),
		.max_rdma_size = le32_to_cpu(attrs->device.max_rdma_size),
		.device_caps = verbena_features_report(&dev->features),
	};
	int err;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	fill_device_attr(dev, attr);

	/* ib_core's own query has no udata, or an empty one. */
	return udata && udata->outlen ? ib_respond_udata(udata, resp) : 0;
}

static const struct ib_device_ops efa_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_EFA,
	.uverbs_abi_ver = EFA_UVERBS_ABI_VERSION,

	.query_device = efa_query_device,
	.query_port = efa_query_port,
	.query_gid = efa_query_gid,
	.query_pkey = efa_query_pkey,
	.get_port_immutable = efa_get_port_immutable,
	.get_link_layer = efa_get_link_layer,

	.alloc_hw_device_stats = efa_alloc_device_stats,
	.alloc_hw_port_stats = efa_alloc_port_stats,
	.get_hw_stats = efa_get_stats,

	.dealloc_ucontext = efa_dealloc_ucontext,
	.disassociate_ucontext = verbena_disassociate_ucontext,
	.mmap = efa_mmap,
	.mmap_free = verbena_mmap_free,

	.alloc_pd = efa_alloc_pd,
	.dealloc_pd = efa_dealloc_pd,
	.create_user_ah = efa_create_ah,
	.destroy_ah = efa_destroy_ah,
	.dereg_mr = efa_dereg_mr,
	.destroy_cq = efa_destroy_cq,
	.create_qp = efa_create_qp,
	.modify_qp = efa_modify_qp,
	.query_qp = efa_query_qp,
	.destroy_qp = efa_destroy_qp,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, efa_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, efa_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ah, efa_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, efa_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_qp, efa_qp, ibqp),
};

static const struct verbena_ops efa_verbena_ops = {
	.query_port_speed = efa_query_port_speed,
	.alloc_ucontext = efa_alloc_ucontext,
	.create_user_cq = efa_create_cq,
	.reg_user_mr = efa_reg_user_mr,
	.reg_user_mr_dmabuf = efa_reg_dmabuf_mr,
};

int efa_register_device(struct efa_dev *dev)
{
	struct ib_device *ibdev = &dev->vdev.ibdev;
	struct device *parent = &dev->fw.pdev->dev;

	efa_features_init(dev);

	ibdev->dev.parent = parent;
	ibdev->node_type = RDMA_NODE_UNSPECIFIED;
	ibdev->node_guid = dev->fw.attrs.device.guid;
	ibdev->phys_port_cnt = 1;
	/* A CQ that is only polled still has to name a vector. */
	ibdev->num_comp_vectors = max(dev->fw.eq_count, 1U);
	ibdev->driver_def = efa_mr_methods;
	ib_set_device_ops(ibdev, &efa_device_ops);
	verbena_set_device_ops(&dev->vdev, &efa_verbena_ops);

	return ib_register_device(ibdev, "efa_%d", parent);
}
