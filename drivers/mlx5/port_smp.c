// SPDX-License-Identifier: GPL-2.0
/* An InfiniBand port without vports, asked as a subnet manager would ask it. */
#include <linux/bitfield.h>
#include <linux/mlx5/port.h>
#include <rdma/ib_smi.h>

#include "mlx5r.h"

#define HIGH(byte) ((byte) >> 4)
#define LOW(byte)  ((byte) & 0xf)

/* The PortInfo attribute, with the fields that struct ib_port_info predates. */
struct port_info {
	union {
		struct ib_port_info base;
		struct {
			u8 skip[56];
			u8 speed_ext2;
			u8 latency[3];
			__be16 cap_mask2;
			u8 speed_ext;
			u8 speed_ext_enabled;
		};
	};
};

/* Second capability mask: the second field of extended speeds, and XDR in it. */
#define CAP2_XDR	  (BIT(11) | BIT(12))
#define SPEED_EXT2_ACTIVE GENMASK(6, 5)

/* The vendor's own attribute tells FDR10 from QDR. */
struct extended_port_info {
	u8 skip[15];
	u8 speed;
};

#define GET(dev, attribute, modifier, data) \
	mlx5r_get_smp(dev, attribute, modifier, &(data), sizeof(data))

static int smp_identify(struct mlx5r_dev *dev)
{
	struct mlx5r_port *port = &dev->port;
	struct extended_port_info extended;
	struct ib_node_info node;
	int err;

	port->has_smi = true;
	port->core_flags = RDMA_CORE_PORT_IBA_IB;

	err = GET(dev, IB_SMP_ATTR_NODE_INFO, 0, node);
	if (err)
		return err;

	dev->vdev.ibdev.node_guid = node.node_guid;
	port->system_guid = node.sys_guid;
	port->pkeys = be16_to_cpu(node.partition_cap);
	port->vendor_id = node.vendor_id[1] << 8 | node.vendor_id[2];
	port->has_extended_info =
		!GET(dev, MLX5_ATTR_EXTENDED_PORT_INFO, MLX5R_PORT, extended);
	return GET(dev, IB_SMP_ATTR_NODE_DESC, 0, dev->vdev.ibdev.node_desc);
}

static u16 active_speed(const struct port_info *info, u32 caps, u16 caps2)
{
	if ((caps2 & CAP2_XDR) == CAP2_XDR &&
	    FIELD_GET(SPEED_EXT2_ACTIVE, info->speed_ext2) == 1)
		return IB_SPEED_XDR;

	if (caps & IB_PORT_EXTENDED_SPEEDS_SUP) {
		u8 extended = HIGH(info->speed_ext);

		if (extended == 8 && (caps2 & IB_PORT_LINK_SPEED_NDR_SUP))
			return IB_SPEED_NDR;
		if (extended == 4 && (caps2 & IB_PORT_LINK_SPEED_HDR_SUP))
			return IB_SPEED_HDR;
		if (extended == 2)
			return IB_SPEED_EDR;
		if (extended == 1)
			return IB_SPEED_FDR;
	}
	return HIGH(info->base.linkspeedactive_enabled);
}

static int smp_query(struct mlx5r_dev *dev, struct ib_port_attr *attr)
{
	struct extended_port_info extended;
	struct port_info info;
	const struct ib_port_info *base = &info.base;
	u16 caps2 = 0;
	u32 caps;
	int err;

	err = GET(dev, IB_SMP_ATTR_PORT_INFO, MLX5R_PORT, info);
	if (err)
		return err;

	caps = be32_to_cpu(base->cap_mask);
	if (caps & IB_PORT_CAP_MASK2_SUP)
		caps2 = be16_to_cpu(info.cap_mask2);

	*attr = (struct ib_port_attr){
		.state = LOW(base->linkspeed_portstate),
		.phys_state = HIGH(base->portphysstate_linkdown),
		.lid = be16_to_cpu(base->lid),
		.lmc = base->mkeyprot_resv_lmc & 0x7,
		.sm_lid = be16_to_cpu(base->sm_lid),
		.sm_sl = LOW(base->neighbormtu_mastersmsl),
		.subnet_timeout = base->clientrereg_resv_subnetto & 0x1f,
		.init_type_reply = HIGH(base->inittypereply_mtucap),
		.bad_pkey_cntr = be16_to_cpu(base->pkey_violations),
		.qkey_viol_cntr = be16_to_cpu(base->qkey_violations),
		.port_cap_flags = caps,
		.port_cap_flags2 = caps2,
		.max_vl_num = HIGH(base->vlcap_inittype),
		.pkey_tbl_len = dev->port.pkeys,
		.gid_tbl_len = base->guid_cap,
		.max_mtu = LOW(base->inittypereply_mtucap),
		.active_mtu = HIGH(base->neighbormtu_mastersmsl),
		.active_speed = active_speed(&info, caps, caps2),
		.active_width = LOW(base->link_width_active),
	};
	if (caps2 & IB_PORT_LINK_WIDTH_2X_SUP)
		attr->active_width |= base->link_width_active & IB_WIDTH_2X;

	if (attr->active_speed != IB_SPEED_QDR || !dev->port.has_extended_info)
		return 0;

	err = GET(dev, MLX5_ATTR_EXTENDED_PORT_INFO, MLX5R_PORT, extended);
	if (!err && (extended.speed & 1))
		attr->active_speed = IB_SPEED_FDR10;
	return err;
}

static int smp_query_gid(struct mlx5r_dev *dev, u16 index, union ib_gid *gid)
{
	struct port_info info;
	__be64 guids[8];
	int err;

	err = GET(dev, IB_SMP_ATTR_PORT_INFO, MLX5R_PORT, info) ?:
		      GET(dev, IB_SMP_ATTR_GUID_INFO, index / ARRAY_SIZE(guids),
			  guids);
	if (err)
		return err;

	gid->global.subnet_prefix = info.base.gid_prefix;
	gid->global.interface_id = guids[index % ARRAY_SIZE(guids)];
	return 0;
}

static int smp_query_pkey(struct mlx5r_dev *dev, u16 index, u16 *pkey)
{
	__be16 pkeys[32];
	int err;

	err = GET(dev, IB_SMP_ATTR_PKEY_TABLE, index / ARRAY_SIZE(pkeys),
		  pkeys);
	if (!err)
		*pkey = be16_to_cpu(pkeys[index % ARRAY_SIZE(pkeys)]);
	return err;
}

static int smp_set_caps(struct mlx5r_dev *dev, u32 set, u32 clear)
{
	struct ib_port_attr attr;
	int err;

	lockdep_assert_held(&dev->port.lock);

	err = smp_query(dev, &attr);
	if (err)
		return err;
	return mlx5_set_port_caps(dev->mdev, MLX5R_PORT,
				  (attr.port_cap_flags | set) & ~clear);
}

const struct mlx5r_port_source mlx5r_smp_source = {
	.identify = smp_identify,
	.query = smp_query,
	.query_gid = smp_query_gid,
	.query_pkey = smp_query_pkey,
	.set_caps = smp_set_caps,
};
