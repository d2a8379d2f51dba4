// SPDX-License-Identifier: GPL-2.0
/* The device as ib_core sees it. */
#include <linux/module.h>

#include <core/mmap.h>

#include "ethernet.h"

/* Verbs count in ints. */
#define LIMIT(field)  (1U << min_t(u32, MLX5_CAP_GEN(mdev, field), 30))
#define PRODUCT(a, b) min_t(u64, mul_u32_u32(a, b), INT_MAX)

/* Blocks that the longest work request with one SGE takes, an XRC UMR. */
#define BLOCKS_PER_SEND 4
/* A UMR counts its list in 16 bits, of two pages each. */
#define MAX_FAST_PAGES SZ_64K

static bool has_atomics(struct mlx5_core_dev *mdev)
{
	const u8 both = MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD;

	/* Verbs want 8-byte operands, and results in the host's byte order. */
	return (MLX5_CAP_ATOMIC(mdev, atomic_operations) & both) == both &&
	       (MLX5_CAP_ATOMIC(mdev, atomic_size_qp) & sizeof(u64)) &&
	       MLX5_CAP_ATOMIC(mdev, atomic_req_8B_endianness_mode);
}

static void fill_queue_limits(struct mlx5_core_dev *mdev,
			      struct ib_device_attr *attr)
{
	const u32 sge = sizeof(struct mlx5_wqe_data_seg);
	u32 send_wqe = min_t(u32, MLX5_CAP_GEN(mdev, max_wqe_sz_sq),
			     MLX5R_MAX_RDMA_WQE);

	attr->max_qp = LIMIT(log_max_qp);
	attr->max_qp_wr = LIMIT(log_max_qp_sz) / BLOCKS_PER_SEND;
	/* The control segment and the remote address take an SGE's room each. */
	attr->max_send_sge = send_wqe / sge - 2;
	attr->max_sge_rd = MLX5_MAX_SGE_RD;
	attr->max_sgl_rd =
		MLX5_CAP_GEN(mdev, max_sgl_for_optimized_performance);
	attr->max_recv_sge = MLX5_CAP_GEN(mdev, max_wqe_sz_rq) / sge;
	attr->max_qp_rd_atom = LIMIT(log_max_ra_req_qp);
	attr->max_qp_init_rd_atom = LIMIT(log_max_ra_res_qp);
	attr->max_res_rd_atom = PRODUCT(attr->max_qp_rd_atom, attr->max_qp);

	attr->max_srq = LIMIT(log_max_srq);
	attr->max_srq_wr = LIMIT(log_max_srq_sz) - 1;
	attr->max_srq_sge = attr->max_recv_sge - 1;

	attr->max_cq = LIMIT(log_max_cq);
	attr->max_cqe = LIMIT(log_max_cq_sz) - 1;
	if (MLX5_CAP_GEN(mdev, cq_moderation)) {
		attr->cq_caps.max_cq_moderation_count = MLX5_MAX_CQ_COUNT;
		attr->cq_caps.max_cq_moderation_period = MLX5_MAX_CQ_PERIOD;
	}
}

static void fill_ethernet_limits(struct mlx5r_dev *dev,
				 struct ib_device_attr *attr)
{
	struct mlx5_core_dev *mdev = dev->mdev;

	attr->raw_packet_caps = verbena_features_report(&dev->raw_features);
	attr->max_wq_type_rq = LIMIT(log_max_rq);
	attr->rss_caps = (struct ib_rss_caps){
		.supported_qpts = BIT(IB_QPT_RAW_PACKET),
		.max_rwq_indirection_tables = LIMIT(log_max_rqt),
		.max_rwq_indirection_table_size = LIMIT(log_max_rqt_size),
	};
}

static void fill_device_attr(struct mlx5r_dev *dev, struct ib_device_attr *attr)
{
	struct mlx5_core_dev *mdev = dev->mdev;

	*attr = (struct ib_device_attr){
		.fw_ver = (u64)fw_rev_maj(mdev) << 32 |
			  (u64)fw_rev_min(mdev) << 16 | fw_rev_sub(mdev),
		.sys_image_guid = dev->port.system_guid,
		.vendor_id = dev->port.vendor_id,
		.vendor_part_id = mdev->pdev->device,
		.hw_ver = mdev->pdev->revision,
		.device_cap_flags =
			verbena_features_report(&dev->verbs_features),
		.atomic_cap = has_atomics(mdev) ? IB_ATOMIC_HCA :
						  IB_ATOMIC_NONE,
		.page_size_cap = U64_MAX << MLX5_CAP_GEN(mdev, log_pg_sz),
		.max_mr_size = U64_MAX,
		.max_mr = LIMIT(log_max_mkey),
		.max_pd = LIMIT(log_max_pd),
		.max_ah = INT_MAX,
		.max_pkeys = dev->port.pkeys,
		.max_mcast_grp = LIMIT(log_max_mcg),
		.max_mcast_qp_attach = MLX5_CAP_GEN(mdev, max_qp_mcg),
		.local_ca_ack_delay = MLX5_CAP_GEN(mdev, local_ca_ack_delay),
		.hca_core_clock = MLX5_CAP_GEN(mdev, device_frequency_khz),
		.timestamp_mask = S64_MAX,
	};
	attr->max_total_mcast_qp_attach =
		PRODUCT(attr->max_mcast_qp_attach, attr->max_mcast_grp);
	if (mlx5r_has(dev, MLX5R_CAP_WINDOWS))
		attr->max_mw = attr->max_mr;
	if (mlx5r_has(dev, MLX5R_CAP_UMR_PAGES))
		attr->max_fast_reg_page_list_len =
			min(LIMIT(log_max_klm_list_size), MAX_FAST_PAGES);
	if (mlx5r_has(dev, MLX5R_CAP_BLOCK_LOOPBACK))
		attr->kernel_cap_flags |= IBK_BLOCK_MULTICAST_LOOPBACK;
	if (mlx5r_has(dev, MLX5R_CAP_RAW_PACKETS))
		fill_ethernet_limits(dev, attr);
	fill_queue_limits(mdev, attr);
}

#define OFFLOAD(field, bits) (MLX5_CAP_ETH(mdev, field) ? (bits) : 0)

/* Besides RSS, these are what the library may put into an SQ's WQEs. */
static void describe_offloads(struct mlx5_core_dev *mdev,
			      struct mlx5_ib_query_device_resp *resp)
{
	u32 log_tso = MLX5_CAP_ETH(mdev, max_lso_cap);

	mlx5r_rss_describe(&resp->rss_caps);
	if (log_tso)
		resp->tso_caps = (struct mlx5_ib_tso_caps){
			.max_tso = BIT(log_tso),
			.supported_qpts = BIT(IB_QPT_RAW_PACKET),
		};
	if (MLX5_CAP_ETH(mdev, swp))
		resp->sw_parsing_caps = (struct mlx5_ib_sw_parsing_caps){
			.sw_parsing_offloads =
				MLX5_IB_SW_PARSING |
				OFFLOAD(swp_csum, MLX5_IB_SW_PARSING_CSUM) |
				OFFLOAD(swp_lso, MLX5_IB_SW_PARSING_LSO),
			.supported_qpts = BIT(IB_QPT_RAW_PACKET),
		};
	resp->mlx5_ib_support_multi_pkt_send_wqes =
		OFFLOAD(multi_pkt_send_wqe, MLX5_IB_ALLOW_MPW) |
		OFFLOAD(enhanced_multi_pkt_send_wqe, MLX5_IB_SUPPORT_EMPW);
}

#define END_OF(member) offsetofend(struct mlx5_ib_query_device_resp, member)

/* How much of the response fits, in whole members. */
static u32 response_length(size_t room)
{
	static const u8 ends[] = {
		END_OF(response_length),
		END_OF(tso_caps),
		END_OF(rss_caps),
		END_OF(cqe_comp_caps),
		END_OF(packet_pacing_caps),
		END_OF(mlx5_ib_support_multi_pkt_send_wqes),
		END_OF(flags),
		END_OF(sw_parsing_caps),
		END_OF(striding_rq_caps),
		END_OF(tunnel_offloads_caps),
		END_OF(dci_streams_caps),
		END_OF(reserved),
		END_OF(reg_c0),
	};
	u32 i, length = 0;

	for (i = 0; i < ARRAY_SIZE(ends) && ends[i] <= room; i++)
		length = ends[i];
	return length;
}

static int mlx5r_query_device(struct ib_device *ibdev,
			      struct ib_device_attr *attr,
			      struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	/* ib_core's own query has no udata, or an empty one. */
	size_t room = udata ? udata->outlen : 0;
	struct mlx5_ib_query_device_resp resp = {
		.response_length = response_length(room),
	};
	int err;

	if (room && !resp.response_length)
		return verbena_refuse(dev, -EINVAL, "no room for a response");

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	fill_device_attr(dev, attr);
	resp.flags = verbena_features_report(&dev->dv_features);
	if (mlx5r_has(dev, MLX5R_CAP_RAW_PACKETS))
		describe_offloads(dev->mdev, &resp);

	/* A member that fits only in part stays zero. */
	memset((void *)&resp + resp.response_length, 0,
	       sizeof(resp) - resp.response_length);
	return room ? ib_respond_udata(udata, resp) : 0;
}

static void mlx5r_get_fw_version(struct ib_device *ibdev, char *text)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(ibdev)->mdev;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%04u", fw_rev_maj(mdev),
		 fw_rev_min(mdev), fw_rev_sub(mdev));
}

static const struct ib_device_ops mlx5r_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MLX5,
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,

	.query_device = mlx5r_query_device,
	.get_dev_fw_str = mlx5r_get_fw_version,
	.device_group = &mlx5r_attributes,
	.process_mad = mlx5r_process_mad,

	.query_ucontext = mlx5r_query_ucontext,
	.dealloc_ucontext = mlx5r_dealloc_ucontext,
	.disassociate_ucontext = verbena_disassociate_ucontext,
	.mmap = mlx5r_mmap,
	.mmap_free = verbena_mmap_free,

	.alloc_pd = mlx5r_alloc_pd,
	.dealloc_pd = mlx5r_dealloc_pd,
	.create_ah = mlx5r_create_ah,
	.create_user_ah = mlx5r_create_ah,
	.query_ah = mlx5r_query_ah,
	.destroy_ah = mlx5r_destroy_ah,
	.get_dma_mr = mlx5r_get_dma_mr,
	.rereg_user_mr = mlx5r_rereg_user_mr,
	.dereg_mr = mlx5r_dereg_mr,

	.modify_cq = mlx5r_modify_cq,
	.poll_cq = mlx5r_poll_cq,
	.req_notify_cq = mlx5r_arm_cq,
	.destroy_cq = mlx5r_destroy_cq,
	.create_srq = mlx5r_create_srq,
	.modify_srq = mlx5r_modify_srq,
	.query_srq = mlx5r_query_srq,
	.destroy_srq = mlx5r_destroy_srq,
	.create_qp = mlx5r_create_qp,
	.modify_qp = mlx5r_modify_qp,
	.query_qp = mlx5r_query_qp,
	.destroy_qp = mlx5r_destroy_qp,
	.post_send = mlx5r_post_send,
	.post_recv = mlx5r_post_recv,
	.post_srq_recv = mlx5r_post_srq_recv,
	.attach_mcast = mlx5r_attach_mcast,
	.detach_mcast = mlx5r_detach_mcast,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, mlx5r_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, mlx5r_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ah, mlx5r_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, mlx5r_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_srq, mlx5r_srq, ibsrq),
	INIT_RDMA_OBJ_SIZE(ib_qp, mlx5r_qp, ibqp),
};

static const struct ib_device_ops mlx5r_window_ops = {
	.alloc_mw = mlx5r_alloc_mw,
	.dealloc_mw = mlx5r_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, mlx5r_mw, ibmw),
};

static const struct ib_device_ops mlx5r_xrc_ops = {
	.alloc_xrcd = mlx5r_alloc_xrcd,
	.dealloc_xrcd = mlx5r_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, mlx5r_xrcd, ibxrcd),
};

static const struct verbena_ops mlx5r_verbena_ops = {
	.alloc_ucontext = mlx5r_alloc_ucontext,
	.create_user_cq = mlx5r_create_user_cq,
	.create_cq = mlx5r_create_kernel_cq,
	.resize_user_cq = mlx5r_resize_cq,
	.reg_user_mr = mlx5r_reg_user_mr,
	.reg_user_mr_dmabuf = mlx5r_reg_dmabuf_mr,
	.counter_bind_qp = mlx5r_counter_bind_qp,
	.counter_unbind_qp = mlx5r_counter_unbind_qp,
};

static const struct uapi_definition mlx5r_methods[] = {
	UAPI_DEF_CHAIN(mlx5r_context_methods),
	UAPI_DEF_CHAIN(mlx5r_uar_methods),
	UAPI_DEF_CHAIN(mlx5r_port_methods),
	UAPI_DEF_CHAIN(mlx5r_pd_methods),
	UAPI_DEF_CHAIN(mlx5r_cq_methods),
	{},
};

int mlx5r_register_device(struct mlx5r_dev *dev)
{
	struct ib_device *ibdev = &dev->vdev.ibdev;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->num_comp_vectors = mlx5_comp_vectors_max(dev->mdev);
	ibdev->driver_def = mlx5r_methods;

	ib_set_device_ops(ibdev, &mlx5r_device_ops);
	ib_set_device_ops(ibdev, &mlx5r_port_ops);
	ib_set_device_ops(ibdev, &mlx5r_restrack_ops);
	verbena_set_device_ops(&dev->vdev, &mlx5r_verbena_ops);
	if (dev->port.is_roce)
		ib_set_device_ops(ibdev, &mlx5r_roce_ops);
	if (dev->counters.count)
		ib_set_device_ops(ibdev, &mlx5r_counter_ops);
	if (mlx5r_has(dev, MLX5R_CAP_WINDOWS))
		ib_set_device_ops(ibdev, &mlx5r_window_ops);
	if (mlx5r_has(dev, MLX5R_CAP_UMR_PAGES))
		ib_set_device_ops(ibdev, &mlx5r_fast_mr_ops);
	if (mlx5r_has(dev, MLX5R_CAP_XRC))
		ib_set_device_ops(ibdev, &mlx5r_xrc_ops);
	if (mlx5r_has(dev, MLX5R_CAP_RAW_PACKETS)) {
		ib_set_device_ops(ibdev, &mlx5r_work_queue_ops);
		ib_set_device_ops(ibdev, &mlx5r_rss_ops);
	}
	if (mlx5r_has(dev, MLX5R_CAP_FLOWS))
		ib_set_device_ops(ibdev, &mlx5r_flow_ops);

	return ib_register_device(ibdev, "mlx5_%d", &dev->mdev->pdev->dev);
}
