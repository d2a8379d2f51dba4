// SPDX-License-Identifier: GPL-2.0
/* The details that "rdma resource" shows. */
#include <linux/mlx5/rsc_dump.h>
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>
#include <rdma/restrack.h>

#include "queues.h"

#define MAX_DUMP SZ_1K

/* Returns the length of firmware's dump of an object, or an errno. */
static int dump(struct mlx5_core_dev *mdev, struct mlx5_rsc_key *key,
		struct page *page, u8 *into)
{
	struct mlx5_rsc_dump_cmd *command;
	int length = 0, piece, more;

	command = mlx5_rsc_dump_cmd_create(mdev, key);
	if (IS_ERR(command))
		return PTR_ERR(command);

	do {
		more = mlx5_rsc_dump_next(mdev, command, page, &piece);
		if (more < 0)
			break;
		if (piece < more || piece > MAX_DUMP - length) {
			more = -EPROTO;
			break;
		}
		memcpy(into + length, page_address(page), piece);
		length += piece;
	} while (more);

	mlx5_rsc_dump_cmd_destroy(command);
	return more ?: length;
}

static int put_dump(struct sk_buff *message, struct ib_device *ibdev,
		    enum mlx5_sgmt_type type, u32 number)
{
	struct mlx5_rsc_key key = {
		.rsc = type,
		.index1 = number,
		.num_of_obj1 = 1,
		.size = PAGE_SIZE,
	};
	struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	u8 *bytes = kmalloc(MAX_DUMP, GFP_KERNEL);
	int result = -ENOMEM;

	if (page && bytes)
		result = dump(to_mlx5r_dev(ibdev)->mdev, &key, page, bytes);
	if (result >= 0)
		result = nla_put(message, RDMA_NLDEV_ATTR_RES_RAW, result,
				 bytes);
	kfree(bytes);
	if (page)
		__free_page(page);
	return result;
}

static int put_raw_cq(struct sk_buff *message, struct ib_cq *ibcq)
{
	return put_dump(message, ibcq->device, MLX5_SGMT_TYPE_PRM_QUERY_CQ,
			mlx5r_cqn(ibcq));
}

static int put_raw_mr(struct sk_buff *message, struct ib_mr *ibmr)
{
	return put_dump(message, ibmr->device, MLX5_SGMT_TYPE_PRM_QUERY_MKEY,
			mlx5_mkey_to_idx(ibmr->lkey));
}

static int put_raw_qp(struct sk_buff *message, struct ib_qp *ibqp)
{
	return put_dump(message, ibqp->device, MLX5_SGMT_TYPE_PRM_QUERY_QP,
			to_mlx5r_qp(ibqp)->qpn);
}

static int put_qp_details(struct sk_buff *message, struct ib_qp *ibqp)
{
	enum ib_qp_type type = to_mlx5r_qp(ibqp)->type;

	if (type != MLX5R_QPT_DCI && type != MLX5R_QPT_UMR)
		return 0;

	return ib_put_res_subtype(message, type == MLX5R_QPT_DCI ? "DCI" : "REG_UMR") ?:
		       nla_put_u8(message, RDMA_NLDEV_ATTR_RES_TYPE,
				  IB_QPT_DRIVER);
}

const struct ib_device_ops mlx5r_restrack_ops = {
	.fill_res_cq_entry_raw = put_raw_cq,
	.fill_res_mr_entry_raw = put_raw_mr,
	.fill_res_qp_entry_raw = put_raw_qp,
	.fill_res_qp_entry = put_qp_details,
};
