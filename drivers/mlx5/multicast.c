// SPDX-License-Identifier: GPL-2.0
/* Memberships of multicast groups. */
#include "queues.h"

static int change_membership(struct ib_qp *ibqp, u16 opcode,
			     const union ib_gid *group)
{
	u32 in[MLX5_ST_SZ_DW(attach_to_mcg_in)] = {};

	/* The two commands have the same layout. */
	MLX5_SET(attach_to_mcg_in, in, opcode, opcode);
	MLX5_SET(attach_to_mcg_in, in, qpn, to_mlx5r_qp(ibqp)->qpn);
	memcpy(MLX5_ADDR_OF(attach_to_mcg_in, in, multicast_gid), group,
	       sizeof(*group));
	return mlx5r_cmd_tell(to_mlx5r_dev(ibqp->device)->mdev, in, sizeof(in));
}

int mlx5r_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return change_membership(ibqp, MLX5_CMD_OP_ATTACH_TO_MCG, gid);
}

/* ib_uverbs has forgotten the membership, so no caller can try again. */
int mlx5r_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	int err = change_membership(ibqp, MLX5_CMD_OP_DETACH_FROM_MCG, gid);

	if (err && err != -ETIMEDOUT)
		err = change_membership(ibqp, MLX5_CMD_OP_DETACH_FROM_MCG, gid);
	return err;
}
