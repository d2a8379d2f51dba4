// SPDX-License-Identifier: GPL-2.0
/* The port's verbs, whatever its link. */
#include <linux/mlx5/vport.h>
#include <rdma/ib_mad.h>

#define UVERBS_MODULE_NAME mlx5_ib
#include <rdma/uverbs_named_ioctl.h>

#include "mlx5r.h"

/* The part of identify() that both kinds of vport share. */
int mlx5r_identify_node(struct mlx5r_dev *dev)
{
	struct mlx5_core_dev *mdev = dev->mdev;

	dev->port.pkeys =
		mlx5_to_sw_pkey_sz(MLX5_CAP_GEN(mdev, pkey_table_size));
	return mlx5r_read_register(mdev, MLX5_REG_NODE_DESC, dev->vdev.ibdev.node_desc) ?:
		       mlx5_core_query_vendor_id(mdev, &dev->port.vendor_id);
}

int mlx5r_query_vport_pkey(struct mlx5r_dev *dev, u16 index, u16 *pkey)
{
	return mlx5_query_hca_vport_pkey(dev->mdev, 0, MLX5R_PORT, 0, index,
					 pkey);
}

int mlx5r_port_start(struct mlx5r_dev *dev)
{
	struct mlx5r_port *port = &dev->port;
	int err;

	mutex_init(&port->lock);
	spin_lock_init(&port->speed.lock);
	port->is_roce = MLX5_CAP_GEN(dev->mdev, port_type) ==
			MLX5_CAP_PORT_TYPE_ETH;
	if (port->is_roce)
		port->source = &mlx5r_roce_source;
	else if (MLX5_CAP_GEN(dev->mdev, ib_virt))
		port->source = &mlx5r_vport_source;
	else
		port->source = &mlx5r_smp_source;

	err = port->source->identify(dev);
	if (err || !port->is_roce)
		return err;
	return mlx5r_roce_start(dev);
}

void mlx5r_port_stop(struct mlx5r_dev *dev)
{
	if (dev->port.is_roce)
		mlx5r_roce_stop(dev);
}

static int mlx5r_query_port(struct ib_device *ibdev, u32 port,
			    struct ib_port_attr *attr)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	int err;

	err = dev->port.source->query(dev, attr);
	if (err)
		return err;

	attr->max_msg_sz = 1U << MLX5_CAP_GEN(dev->mdev, log_max_msg);
	attr->gid_tbl_len -= mlx5_core_reserved_gids_count(dev->mdev);
	return 0;
}

static int mlx5r_get_port_immutable(struct ib_device *ibdev, u32 port,
				    struct ib_port_immutable *immutable)
{
	struct ib_port_attr attr = {};
	int err;

	err = mlx5r_query_port(ibdev, port, &attr);
	if (err)
		return err;

	*immutable = (struct ib_port_immutable){
		.pkey_tbl_len = attr.pkey_tbl_len,
		.gid_tbl_len = attr.gid_tbl_len,
		.core_cap_flags = to_mlx5r_dev(ibdev)->port.core_flags,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	};
	return 0;
}

static enum rdma_link_layer mlx5r_get_link_layer(struct ib_device *ibdev,
						 u32 port)
{
	return to_mlx5r_dev(ibdev)->port.is_roce ? IB_LINK_LAYER_ETHERNET :
						   IB_LINK_LAYER_INFINIBAND;
}

static int mlx5r_query_gid(struct ib_device *ibdev, u32 port, int index,
			   union ib_gid *gid)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);

	/* RoCE's table is ib_core's own. */
	if (!dev->port.source->query_gid)
		return verbena_refuse(dev, -EINVAL,
				      "firmware has no GIDs to report");
	return dev->port.source->query_gid(dev, index, gid);
}

static int mlx5r_query_pkey(struct ib_device *ibdev, u32 port, u16 index,
			    u16 *pkey)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);

	if (index >= dev->port.pkeys)
		return verbena_refuse(dev, -EINVAL, "P_Key index %u", index);
	return dev->port.source->query_pkey(dev, index, pkey);
}

static int mlx5r_modify_port(struct ib_device *ibdev, u32 port, int mask,
			     struct ib_port_modify *change)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	int err;

	/* The CM announces itself on RoCE too, where nobody can ask. */
	if (!dev->port.source->set_caps)
		return 0;

	mutex_lock(&dev->port.lock);
	err = dev->port.source->set_caps(dev, change->set_port_cap_mask,
					 change->clr_port_cap_mask);
	mutex_unlock(&dev->port.lock);
	return err;
}

static int mlx5r_modify_device(struct ib_device *ibdev, int mask,
			       struct ib_device_modify *change)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	u8 unused[IB_DEVICE_NODE_DESC_MAX];
	int err;

	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return verbena_refuse(dev, -EOPNOTSUPP, "device attributes %#x",
				      mask);
	if (!mask)
		return 0;

	/* Firmware answers the subnet manager, so it has to know. */
	mutex_lock(&dev->port.lock);
	err = mlx5_core_access_reg(dev->mdev, change->node_desc, sizeof(unused),
				   unused, sizeof(unused), MLX5_REG_NODE_DESC,
				   0, 1);
	if (!err)
		memcpy(ibdev->node_desc, change->node_desc, sizeof(unused));
	mutex_unlock(&dev->port.lock);
	return err;
}

const struct ib_device_ops mlx5r_port_ops = {
	.query_port = mlx5r_query_port,
	.query_gid = mlx5r_query_gid,
	.query_pkey = mlx5r_query_pkey,
	.get_port_immutable = mlx5r_get_port_immutable,
	.get_link_layer = mlx5r_get_link_layer,
	.modify_port = mlx5r_modify_port,
	.modify_device = mlx5r_modify_device,
};

/* mlx5dv_query_port(). All that it can tell is about e-switches: nothing. */
static int
UVERBS_HANDLER(MLX5_IB_METHOD_QUERY_PORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	const struct mlx5_ib_uapi_query_port nothing = {};
	u32 port;
	int err;

	if (IS_ERR(context))
		return PTR_ERR(context);

	err = uverbs_copy_from(&port, attrs, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	if (err)
		return err;
	if (port != MLX5R_PORT)
		return verbena_refuse_ib(context->device, -EINVAL, "port %u",
					 port);
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_PORT,
					     &nothing, sizeof(nothing));
}

DECLARE_UVERBS_NAMED_METHOD(
	MLX5_IB_METHOD_QUERY_PORT,
	UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_QUERY_PORT_PORT_NUM,
			   UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_PORT,
			    UVERBS_ATTR_STRUCT(struct mlx5_ib_uapi_query_port,
					       reg_c0),
			    UA_MANDATORY));

ADD_UVERBS_METHODS(mlx5r_port_object, UVERBS_OBJECT_DEVICE,
		   &UVERBS_METHOD(MLX5_IB_METHOD_QUERY_PORT));

const struct uapi_definition mlx5r_port_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &mlx5r_port_object),
	{},
};
