// SPDX-License-Identifier: GPL-2.0
/* The one port: up while the device runs, with one GID and one P_Key. */
#include <rdma/ib_mad.h>

#include "efa.h"

#define EFA_DEFAULT_GBPS 100

/* InfiniBand's nearest way to say each rate, fastest first. */
static const struct efa_rate {
	u16 gbps;
	enum ib_port_width width;
	enum ib_port_speed speed;
} efa_rates[] = {
	{ 1600, IB_WIDTH_8X, IB_SPEED_XDR },
	{ 800, IB_WIDTH_8X, IB_SPEED_NDR },
	{ 400, IB_WIDTH_8X, IB_SPEED_HDR },
	{ 200, IB_WIDTH_4X, IB_SPEED_HDR },
	{ 120, IB_WIDTH_12X, IB_SPEED_FDR10 },
	{ 100, IB_WIDTH_4X, IB_SPEED_EDR },
	{ 60, IB_WIDTH_12X, IB_SPEED_DDR },
	{ 50, IB_WIDTH_1X, IB_SPEED_HDR },
	{ 40, IB_WIDTH_4X, IB_SPEED_FDR10 },
	{ 30, IB_WIDTH_12X, IB_SPEED_SDR },
	{ 0, IB_WIDTH_1X, IB_SPEED_EDR },
};

static u16 link_gbps(const struct efa_dev *dev)
{
	return le16_to_cpu(dev->fw.attrs.device.link_gbps) ?: EFA_DEFAULT_GBPS;
}

int efa_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct efa_dev *dev = to_efa_dev(ibdev);
	u32 mtu = le32_to_cpu(dev->fw.attrs.network.mtu);
	const struct efa_rate *rate = efa_rates;

	while (rate->gbps > link_gbps(dev))
		rate++;

	*attr = (struct ib_port_attr){
		.state = IB_PORT_ACTIVE,
		.phys_state = IB_PORT_PHYS_STATE_LINK_UP,
		.active_width = rate->width,
		.active_speed = rate->speed,
		.max_mtu = ib_mtu_int_to_enum(mtu),
		.active_mtu = ib_mtu_int_to_enum(mtu),
		.max_msg_sz = mtu,
		.gid_tbl_len = 1,
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
		.lmc = 1,
	};
	if (efa_fw_halted(&dev->fw)) {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	}
	return 0;
}

/* In units of 100 Mb/s. */
int efa_query_port_speed(struct ib_device *ibdev, u32 port, u64 *speed)
{
	*speed = link_gbps(to_efa_dev(ibdev)) * 10;
	return 0;
}

int efa_get_port_immutable(struct ib_device *ibdev, u32 port,
			   struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = 1;
	return 0;
}

enum rdma_link_layer efa_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_UNSPECIFIED;
}

int efa_query_gid(struct ib_device *ibdev, u32 port, int index,
		  union ib_gid *gid)
{
	memcpy(gid->raw, to_efa_dev(ibdev)->fw.attrs.network.gid, EFA_GID_SIZE);
	return 0;
}

int efa_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return verbena_refuse_ib(ibdev, -EINVAL, "P_Key index %u",
					 index);

	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}
