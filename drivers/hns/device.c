// SPDX-License-Identifier: GPL-2.0
/* What ib_core is told of the device: its limits and its verbs. */
#include "queues.h"

static void fill_device_attr(struct hns_dev *dev, struct ib_device_attr *attr)
{
	struct hns_fw *fw = &dev->fw;
	const struct hns_caps *caps = &fw->caps;
	unsigned int halved = hns_has(fw, HNS_HAS_HALF_THE_BANKS);

	*attr = (struct ib_device_attr){
		.fw_ver = caps->firmware_version,
		.hw_ver = caps->hardware_version,
		.vendor_id = fw->pdev->vendor,
		.vendor_part_id = fw->pdev->device,
		.sys_image_guid = dev->vdev.ibdev.node_guid,
		.device_cap_flags =
			verbena_features_report(&dev->verbs_features),
		.atomic_cap = hns_has(fw, HNS_HAS_ATOMICS) ? IB_ATOMIC_HCA :
							     IB_ATOMIC_NONE,
		.local_ca_ack_delay = caps->ack_delay,
		.max_pkeys = 1,
		.max_pd = caps->pds.count,
		.max_ah = INT_MAX,
		.max_mr = caps->mrs.count,
		.max_mr_size = U64_MAX,
		.page_size_cap = caps->page_sizes,
		.max_cq = caps->cqs.count >> halved,
		.max_cqe = caps->max_cqes,
		.cq_caps.max_cq_moderation_count = U16_MAX,
		.cq_caps.max_cq_moderation_period =
			hns_has(fw, HNS_HAS_FAST_CLOCK) ?
				HNS_MAX_FAST_PERIOD_US :
				U16_MAX,
		.max_qp = caps->qps.count >> halved,
		.max_qp_wr = caps->max_wqes,
		.max_send_sge = caps->send_sges,
		.max_sge_rd = caps->send_sges,
		.max_recv_sge = caps->receive_sges,
		.max_qp_rd_atom = caps->reads,
		.max_qp_init_rd_atom = caps->reads,
	};

	if (attr->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS)
		attr->max_fast_reg_page_list_len = HNS_MAX_FAST_PAGES;
	if (hns_has(fw, HNS_HAS_SRQ)) {
		attr->max_srq = caps->srqs.count;
		attr->max_srq_wr = caps->max_srq_wqes;
		attr->max_srq_sge = caps->srq_sges;
	}
}

static int hns_query_device(struct ib_device *ibdev,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	int err = ib_is_udata_in_empty(udata);
	u8 nothing = 0;

	if (err)
		return err;

	fill_device_attr(to_hns_dev(ibdev), attr);
	return udata && udata->outlen ? ib_respond_udata(udata, nothing) : 0;
}

static int hns_modify_device(struct ib_device *ibdev, int mask,
			     struct ib_device_modify *change)
{
	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return verbena_refuse_ib(ibdev, -EOPNOTSUPP,
					 "device attributes %#x", mask);
	if (mask)
		memcpy(ibdev->node_desc, change->node_desc,
		       sizeof(ibdev->node_desc));
	return 0;
}

static void hns_get_fw_version(struct ib_device *ibdev, char *text)
{
	u32 version = to_hns_dev(ibdev)->fw.caps.firmware_version;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "0.%u.%04u",
		 upper_16_bits(version), lower_16_bits(version));
}

static const struct ib_device_ops hns_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_HNS,
	/* libhns finds its devices by their PCI ids. */
	.uverbs_no_driver_id_binding = 1,
	.uverbs_abi_ver = 1,

	.query_device = hns_query_device,
	.modify_device = hns_modify_device,
	.get_dev_fw_str = hns_get_fw_version,
};

static const struct verbena_ops hns_verbena_ops = {
	.alloc_ucontext = hns_alloc_ucontext,
	.create_user_cq = hns_create_cq,
	.create_cq = hns_create_cq,
	.reg_user_mr = hns_reg_user_mr,
	.fill_res_srq_entry = hns_put_srq_details,
	.fill_res_srq_entry_raw = hns_put_raw_srq,
};

static const struct {
	const struct ib_device_ops *ops;
	u64 needs;
} verbs[] = {
	{ &hns_device_ops },
	{ &hns_port_ops },
	{ &hns_context_ops },
	{ &hns_pd_ops },
	{ &hns_ah_ops },
	{ &hns_mr_ops },
	{ &hns_cq_ops },
	{ &hns_qp_ops },
	{ &hns_restrack_ops },
	{ &hns_srq_ops, BIT_ULL(HNS_HAS_SRQ) },
	{ &hns_xrcd_ops, BIT_ULL(HNS_HAS_XRC) },
	{ &hns_counter_ops, BIT_ULL(HNS_HAS_COUNTERS) },
	{ &hns_rereg_ops, BIT_ULL(HNS_HAS_REREGISTRATION) },
	{ &hns_fast_mr_ops,
	  BIT_ULL(HNS_HAS_FAST_REGISTRATION) | BIT_ULL(HNS_HAS_REGISTER_WQE) },
};

int hns_register_device(struct hns_dev *dev)
{
	struct ib_device *ibdev = &dev->vdev.ibdev;
	struct hns_fw *fw = &dev->fw;
	unsigned int i;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = fw->caps.ceqs;
	dma_set_max_seg_size(fw->dev, SZ_2G);

	verbena_set_device_ops(&dev->vdev, &hns_verbena_ops);
	for (i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!(verbs[i].needs & ~fw->caps.features))
			ib_set_device_ops(ibdev, verbs[i].ops);
	}

	return ib_device_set_netdev(ibdev, hns_nic_netdev(fw), HNS_PORT) ?:
		       ib_register_device(ibdev, "hns_%d", fw->dev);
}
