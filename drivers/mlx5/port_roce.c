// SPDX-License-Identifier: GPL-2.0
/* A RoCE port, which follows the Ethernet driver's netdev. */
#include <linux/if_vlan.h>
#include <linux/mlx5/vport.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include <core/event.h>

#include "mlx5r.h"

static void *query_vport(struct mlx5r_dev *dev)
{
	return mlx5r_cmd_query(dev->mdev, MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT,
			       0,
			       MLX5_ST_SZ_BYTES(query_nic_vport_context_out));
}

#define VPORT(out) \
	MLX5_ADDR_OF(query_nic_vport_context_out, out, nic_vport_context)

static int roce_identify(struct mlx5r_dev *dev)
{
	const u8 both = MLX5_ROCE_L3_TYPE_IPV4_CAP | MLX5_ROCE_L3_TYPE_IPV6_CAP;
	u8 versions = MLX5_CAP_ROCE(dev->mdev, roce_version);
	struct mlx5r_port *port = &dev->port;
	void *out;
	int err;

	if (versions & MLX5_ROCE_VERSION_1_CAP)
		port->core_flags |= RDMA_CORE_PORT_IBA_ROCE;
	if (versions & MLX5_ROCE_VERSION_2_CAP)
		port->core_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	/* ib_core would fill the GID table with addresses of both kinds. */
	if (!port->core_flags ||
	    (MLX5_CAP_ROCE(dev->mdev, l3_type) & both) != both)
		return dev_err_probe(dev->mdev->device, -ENODEV,
				     "firmware lacks RoCE on IPv4 and IPv6\n");
	if (mlx5r_has(dev, MLX5R_CAP_RAW_PACKETS))
		port->core_flags |= RDMA_CORE_PORT_RAW_PACKET;

	err = mlx5r_identify_node(dev);
	if (err)
		return err;

	out = query_vport(dev);
	if (IS_ERR(out))
		return PTR_ERR(out);
	dev->vdev.ibdev.node_guid =
		MLX5_GET64_BE(nic_vport_context, VPORT(out), node_guid);
	port->system_guid =
		MLX5_GET64_BE(nic_vport_context, VPORT(out), system_image_guid);
	kfree(out);
	return 0;
}

static int roce_query(struct mlx5r_dev *dev, struct ib_port_attr *attr)
{
	struct mlx5r_port *port = &dev->port;
	void *out;
	int err;

	*attr = (struct ib_port_attr){
		.state = IB_PORT_DOWN,
		.phys_state = IB_PORT_PHYS_STATE_DISABLED,
		.port_cap_flags = IB_PORT_CM_SUP,
		.ip_gids = true,
		.gid_tbl_len =
			MLX5_CAP_ROCE(dev->mdev, roce_address_table_size),
		.pkey_tbl_len = 1,
		.max_mtu = IB_MTU_4096,
	};

	spin_lock(&port->netdev_lock);
	if (port->netdev) {
		attr->active_mtu = iboe_get_mtu(READ_ONCE(port->netdev->mtu));
		if (verbena_link_is_up(port->netdev)) {
			attr->state = IB_PORT_ACTIVE;
			attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
		}
	}
	spin_unlock(&port->netdev_lock);

	err = mlx5r_query_speed(dev, attr);
	if (err)
		return err;

	/* ib_core would keep a stale state if one counter failed the query. */
	out = query_vport(dev);
	if (!IS_ERR(out)) {
		attr->qkey_viol_cntr = MLX5_GET(nic_vport_context, VPORT(out),
						qkey_violation_counter);
		kfree(out);
	}
	return 0;
}

const struct mlx5r_port_source mlx5r_roce_source = {
	.identify = roce_identify,
	.query = roce_query,
	.query_pkey = mlx5r_query_vport_pkey,
};

/* An entry without @gid is empty. */
static int write_gid(const struct ib_gid_attr *attr, const union ib_gid *gid,
		     const u8 *mac, u16 vlan)
{
	u8 version = MLX5_ROCE_VERSION_1, network = 0;

	if (attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		version = MLX5_ROCE_VERSION_2;
		network = MLX5_ROCE_L3_TYPE_IPV6;
		if (gid && ipv6_addr_v4mapped((const struct in6_addr *)gid))
			network = MLX5_ROCE_L3_TYPE_IPV4;
	}
	return mlx5_core_roce_gid_set(to_mlx5r_dev(attr->device)->mdev,
				      attr->index, version, network,
				      gid ? gid->raw : NULL, mac,
				      vlan < VLAN_N_VID, vlan, MLX5R_PORT);
}

static int mlx5r_add_gid(const struct ib_gid_attr *attr, void **unused)
{
	u8 mac[ETH_ALEN] __aligned(2);
	u16 vlan;

	return rdma_read_gid_l2_fields(attr, &vlan, mac) ?:
		       write_gid(attr, &attr->gid, mac, vlan);
}

static int mlx5r_del_gid(const struct ib_gid_attr *attr, void **unused)
{
	return write_gid(attr, NULL, NULL, VLAN_N_VID);
}

const struct ib_device_ops mlx5r_roce_ops = {
	.add_gid = mlx5r_add_gid,
	.del_gid = mlx5r_del_gid,
};

int mlx5r_roce_start(struct mlx5r_dev *dev)
{
	int err = mlx5r_netdev_follow(dev);

	if (err)
		return err;

	err = mlx5_nic_vport_enable_roce(dev->mdev);
	if (err)
		mlx5r_netdev_forget(dev);
	return err;
}

void mlx5r_roce_stop(struct mlx5r_dev *dev)
{
	mlx5_nic_vport_disable_roce(dev->mdev);
	mlx5r_netdev_forget(dev);
}

/* Some firmware loops frames back only on request: ask while any could arrive. */
static bool needs_loopback(const struct mlx5r_port *port)
{
	return port->contexts > 1 || port->self_listeners;
}

/* Adds @step to one of those counts. Only an increase can fail. */
static int count_for_loopback(struct mlx5r_dev *dev, unsigned int *count,
			      int step)
{
	struct mlx5r_port *port = &dev->port;
	bool was_needed;
	int err = 0;

	mutex_lock(&port->lock);
	was_needed = needs_loopback(port);
	*count += step;
	if (needs_loopback(port) != was_needed)
		err = mlx5_nic_vport_update_local_lb(dev->mdev, !was_needed);
	if (err && step > 0)
		*count -= step;
	mutex_unlock(&port->lock);
	return err;
}

int mlx5r_roce_add_context(struct mlx5r_dev *dev)
{
	return count_for_loopback(dev, &dev->port.contexts, 1);
}

void mlx5r_roce_remove_context(struct mlx5r_dev *dev)
{
	count_for_loopback(dev, &dev->port.contexts, -1);
}

int mlx5r_roce_add_self_listener(struct mlx5r_dev *dev)
{
	return count_for_loopback(dev, &dev->port.self_listeners, 1);
}

void mlx5r_roce_remove_self_listener(struct mlx5r_dev *dev)
{
	count_for_loopback(dev, &dev->port.self_listeners, -1);
}
