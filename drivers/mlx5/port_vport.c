// SPDX-License-Identifier: GPL-2.0
/* An InfiniBand port that firmware virtualizes: each function has a vport. */
#include <linux/mlx5/port.h>
#include <linux/mlx5/vport.h>
#include <rdma/ib_mad.h>

#include "mlx5r.h"

static int query_vport(struct mlx5r_dev *dev,
		       struct mlx5_hca_vport_context *vport)
{
	memset(vport, 0, sizeof(*vport));
	return mlx5_query_hca_vport_context(dev->mdev, 0, MLX5R_PORT, 0, vport);
}

static int check_planes(struct mlx5r_dev *dev)
{
	u8 planes;
	void *out;

	if (!MLX5R_MORE_CAP_2(dev->mdev, multiplane))
		return 0;

	out = mlx5r_cmd_query(dev->mdev, MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT, 0,
			      MLX5_ST_SZ_BYTES(query_hca_vport_context_out));
	if (IS_ERR(out))
		return PTR_ERR(out);
	planes = MLX5_GET(more_hca_vport, out, planes);
	kfree(out);

	if (!planes)
		return 0;
	return dev_err_probe(dev->mdev->device, -ENODEV,
			     "no RDMA device: the port has several planes\n");
}

static int vport_identify(struct mlx5r_dev *dev)
{
	struct mlx5_hca_vport_context vport;
	struct mlx5r_port *port = &dev->port;
	u8 lanes;
	int err;

	err = check_planes(dev) ?: query_vport(dev, &vport);
	if (err)
		return err;

	err = mlx5r_identify_node(dev) ?:
		      mlx5_query_port_vl_hw_cap(dev->mdev, &lanes, MLX5R_PORT);
	if (err)
		return err;

	dev->vdev.ibdev.node_guid = cpu_to_be64(vport.node_guid);
	port->system_guid = cpu_to_be64(vport.sys_image_guid);
	port->has_smi = vport.has_smi;
	port->core_flags = RDMA_CORE_PORT_IBA_IB;
	if (vport.grh_required)
		port->core_flags |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
	/* The codes 1 to 5 stand for 1, 2, 4, 8 and 15 lanes. */
	port->max_vls = lanes >= 15 ? 5 : fls(lanes);
	return 0;
}

static int query_link(struct mlx5r_dev *dev, struct ib_port_attr *attr)
{
	/* In the order of the register's bits. */
	static const u8 widths[] = { IB_WIDTH_1X, IB_WIDTH_2X, IB_WIDTH_4X,
				     IB_WIDTH_8X, IB_WIDTH_12X };
	u32 link[MLX5_ST_SZ_DW(ptys_reg)] = {};
	u32 mtu[MLX5_ST_SZ_DW(pmtu_reg)] = {};
	u32 width;
	int err;

	MLX5_SET(ptys_reg, link, local_port, MLX5R_PORT);
	MLX5_SET(ptys_reg, link, proto_mask, MLX5_PTYS_IB);
	MLX5_SET(pmtu_reg, mtu, local_port, MLX5R_PORT);
	err = mlx5r_read_register(dev->mdev, MLX5_REG_PTYS, link) ?:
		      mlx5r_read_register(dev->mdev, MLX5_REG_PMTU, mtu);
	if (err)
		return err;

	width = MLX5_GET(ptys_reg, link, ib_link_width_oper) &
		GENMASK(ARRAY_SIZE(widths) - 1, 0);
	attr->active_width = width ? widths[__ffs(width)] : IB_WIDTH_4X;
	attr->active_speed = MLX5_GET(ptys_reg, link, ib_proto_oper);
	attr->max_mtu = ib_mtu_int_to_enum(MLX5_GET(pmtu_reg, mtu, max_mtu));
	attr->active_mtu =
		ib_mtu_int_to_enum(MLX5_GET(pmtu_reg, mtu, oper_mtu));
	return 0;
}

static int vport_query(struct mlx5r_dev *dev, struct ib_port_attr *attr)
{
	struct mlx5_hca_vport_context vport;
	int err;

	err = query_vport(dev, &vport);
	if (err)
		return err;

	*attr = (struct ib_port_attr){
		.state = vport.vport_state,
		.phys_state = vport.port_physical_state,
		.lid = vport.lid,
		.lmc = vport.lmc,
		.sm_lid = vport.sm_lid,
		.sm_sl = vport.sm_sl,
		.subnet_timeout = vport.subnet_timeout,
		.init_type_reply = vport.init_type_reply,
		.bad_pkey_cntr = vport.pkey_violation_counter,
		.qkey_viol_cntr = vport.qkey_violation_counter,
		.port_cap_flags = vport.cap_mask1,
		.max_vl_num = dev->port.max_vls,
		.pkey_tbl_len = dev->port.pkeys,
		.gid_tbl_len = mlx5_get_gid_table_len(
			MLX5_CAP_GEN(dev->mdev, gid_table_size)),
	};
	if (vport.cap_mask1 & IB_PORT_CAP_MASK2_SUP)
		attr->port_cap_flags2 = vport.cap_mask2;
	return query_link(dev, attr);
}

static int vport_query_gid(struct mlx5r_dev *dev, u16 index, union ib_gid *gid)
{
	return mlx5_query_hca_vport_gid(dev->mdev, 0, MLX5R_PORT, 0, index,
					gid);
}

static int vport_set_caps(struct mlx5r_dev *dev, u32 set, u32 clear)
{
	struct mlx5_hca_vport_context vport;
	int err;

	err = query_vport(dev, &vport);
	if (err)
		return err;

	if ((set | clear) & ~vport.cap_mask1_perm)
		return verbena_refuse(dev, -EINVAL,
				      "only port capabilities %#x may change",
				      vport.cap_mask1_perm);

	/* On the way in, the same field selects the bits to change. */
	vport.cap_mask1_perm = set | clear;
	vport.cap_mask1 = set | ~clear;
	return mlx5_core_modify_hca_vport_context(dev->mdev, 0, MLX5R_PORT, 0,
						  &vport);
}

const struct mlx5r_port_source mlx5r_vport_source = {
	.identify = vport_identify,
	.query = vport_query,
	.query_gid = vport_query_gid,
	.query_pkey = mlx5r_query_vport_pkey,
	.set_caps = vport_set_caps,
};
