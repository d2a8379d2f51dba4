// SPDX-License-Identifier: GPL-2.0
/* User contexts. */
#include <linux/mlx5/vport.h>

#define UVERBS_MODULE_NAME mlx5_ib
#include <rdma/uverbs_named_ioctl.h>

#include "context.h"

static int parse(struct mlx5r_dev *dev, struct ib_udata *udata,
		 struct mlx5_ib_alloc_ucontext_req_v2 *request)
{
	if (udata->inlen != sizeof(struct mlx5_ib_alloc_ucontext_req) &&
	    udata->inlen < offsetofend(typeof(*request), comp_mask))
		return verbena_refuse(dev, -EINVAL, "short context request");

	/* Libraries rely on an unknown tail being ignored here. */
	if (copy_from_user(request, udata->inbuf,
			   min(udata->inlen, sizeof(*request))))
		return -EFAULT;

	/* The only flag asks for DEVX. The library then tries without it. */
	if (request->flags || request->comp_mask || request->reserved0 ||
	    request->reserved1 || request->reserved2)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "context with DEVX or unknown options");

	if (request->num_low_latency_bfregs >
	    ALIGN(request->total_num_bfregs, MLX5_NON_FP_BFREGS_PER_UAR) - 1)
		return verbena_refuse(
			dev, -EINVAL,
			"no register is left for plain doorbells");
	return 0;
}

static bool has_real_time(u8 formats)
{
	return formats == MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME ||
	       formats == MLX5_TIMESTAMP_FORMAT_CAP_FREE_RUNNING_AND_REAL_TIME;
}

static u32 options(struct mlx5_core_dev *mdev)
{
	u32 mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_MKEY_UPDATE_TAG;

	if (MLX5_CAP_GEN(mdev, dump_fill_mkey))
		mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY;
	if (MLX5_CAP_GEN(mdev, ece_support))
		mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE;
	if (MLX5_CAP_GEN(mdev, drain_sigerr))
		mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_SQD2RTS;
	if (has_real_time(MLX5_CAP_GEN(mdev, sq_ts_format)) &&
	    has_real_time(MLX5_CAP_GEN(mdev, rq_ts_format)) &&
	    has_real_time(MLX5_CAP_ROCE(mdev, qp_ts_format)))
		mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_REAL_TIME_TS;
	return mask;
}

static void describe(struct mlx5r_context *context, size_t room,
		     struct mlx5_ib_alloc_ucontext_resp *resp)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(context->ibcontext.device);
	const struct mlx5r_legacy_uars *legacy = &context->legacy;
	struct mlx5_core_dev *mdev = dev->mdev;

	*resp = (struct mlx5_ib_alloc_ucontext_resp){
		.response_length = min(room, sizeof(*resp)),
		.comp_mask = options(mdev),
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE |
				 MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.num_ports = 1,
		.cache_line_size = cache_line_size(),
		.cqe_version = context->cqe_version,
		.qp_tab_size = 1U << MLX5_CAP_GEN(mdev, log_max_qp),
		.max_sq_desc_sz = MLX5_CAP_GEN(mdev, max_wqe_sz_sq),
		.max_rq_desc_sz = MLX5_CAP_GEN(mdev, max_wqe_sz_rq),
		.max_send_wqebb = 1U << MLX5_CAP_GEN(mdev, log_max_qp_sz),
		.max_recv_wr = 1U << MLX5_CAP_GEN(mdev, log_max_qp_sz),
		.max_srq_recv_wr = 1U << MLX5_CAP_GEN(mdev, log_max_srq_sz),
		.tot_bfregs = legacy->fixed_pages * legacy->per_page,
		.num_dyn_bfregs = legacy->extra_pages * legacy->per_page,
		.log_uar_size = PAGE_SHIFT,
		.num_uars_per_page = 1,
	};
	if (MLX5_CAP_GEN(mdev, uar_4k)) {
		resp->log_uar_size = MLX5_ADAPTER_PAGE_SHIFT;
		resp->num_uars_per_page =
			MLX5_CAP_GEN(mdev, num_of_uars_per_page);
	}
	if (mlx5_wc_support_get(mdev))
		resp->bf_reg_size = 1U << MLX5_CAP_GEN(mdev, log_bf_reg_size);
	if (MLX5_CAP_GEN(mdev, dump_fill_mkey))
		resp->dump_fill_mkey = dev->dump_fill_mkey;
	if (mdev->clock_info)
		resp->clock_info_versions = BIT(MLX5_IB_CLOCK_INFO_V1);
	if (MLX5R_CAN_MAP_CLOCK) {
		resp->comp_mask |=
			MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
		resp->hca_core_clock_offset =
			offset_in_page(MLX5R_CLOCK_OFFSET);
	}
	if (dev->port.is_roce) {
		/* The ABI keeps 0 for "unknown". */
		mlx5_query_min_inline(mdev, &resp->eth_min_inline);
		resp->eth_min_inline++;
	}
}

static int alloc_transport_domain(struct mlx5r_dev *dev, u32 *number)
{
	int err;

	if (!MLX5_CAP_GEN(dev->mdev, log_max_transport_domain))
		return 0;

	err = mlx5r_cmd_alloc(dev->mdev, MLX5_CMD_OP_ALLOC_TRANSPORT_DOMAIN,
			      number);
	if (err || !dev->port.is_roce)
		return err;

	err = mlx5r_roce_add_context(dev);
	if (err)
		mlx5r_cmd_destroy(dev->mdev,
				  MLX5_CMD_OP_DEALLOC_TRANSPORT_DOMAIN, *number,
				  true);
	return err;
}

static void free_transport_domain(struct mlx5r_dev *dev, u32 number)
{
	if (!MLX5_CAP_GEN(dev->mdev, log_max_transport_domain))
		return;

	mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DEALLOC_TRANSPORT_DOMAIN,
			  number, true);
	if (dev->port.is_roce)
		mlx5r_roce_remove_context(dev);
}

int mlx5r_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mlx5r_context *context = to_mlx5r_context(ibcontext);
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcontext->device);
	struct mlx5_ib_alloc_ucontext_req_v2 request = {};
	struct mlx5_ib_alloc_ucontext_resp resp;
	int err;

	err = parse(dev, udata, &request);
	if (err)
		return err;

	context->cqe_version = min_t(u8, request.max_cqe_version,
				     MLX5_CAP_GEN(dev->mdev, cqe_version));
	mutex_init(&context->legacy.lock);
	verbena_record_pages_init(&context->record_pages, ibcontext->device);

	if (!(request.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		err = mlx5r_legacy_uars_alloc(
			context, &request,
			udata->inlen >
				sizeof(struct mlx5_ib_alloc_ucontext_req));
	if (!err)
		err = alloc_transport_domain(dev, &context->transport_domain);
	if (err) {
		mlx5r_legacy_uars_free(context);
		return err;
	}

	describe(context, udata->outlen, &resp);
	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_dealloc_ucontext(ibcontext);
	return err;
}

void mlx5r_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct mlx5r_context *context = to_mlx5r_context(ibcontext);

	free_transport_domain(to_mlx5r_dev(ibcontext->device),
			      context->transport_domain);
	mlx5r_legacy_uars_free(context);
}

/* For a process that has been handed the context's file. */
int mlx5r_query_ucontext(struct ib_ucontext *ibcontext,
			 struct uverbs_attr_bundle *attrs)
{
	const u16 id = MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX;
	struct mlx5_ib_alloc_ucontext_resp resp;

	describe(to_mlx5r_context(ibcontext), uverbs_attr_get_len(attrs, id),
		 &resp);
	return uverbs_copy_to_struct_or_zero(attrs, id, &resp, sizeof(resp));
}

/* From CQE version 1 on, CQEs name a queue by an index of the library's. */
int mlx5r_check_user_index(struct mlx5r_context *context, u32 index)
{
	if (context->cqe_version ? index < MLX5R_NO_NUMBER :
				   index == MLX5R_NO_NUMBER)
		return 0;
	return verbena_refuse(to_mlx5r_dev(context->ibcontext.device), -EINVAL,
			      "user index %#x with CQE version %u", index,
			      context->cqe_version);
}

ADD_UVERBS_ATTRIBUTES_SIMPLE(
	mlx5r_context_object, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT,
	UVERBS_ATTR_PTR_OUT(
		MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX,
		UVERBS_ATTR_STRUCT(struct mlx5_ib_alloc_ucontext_resp,
				   dump_fill_mkey),
		UA_MANDATORY));

const struct uapi_definition mlx5r_context_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &mlx5r_context_object),
	{},
};
