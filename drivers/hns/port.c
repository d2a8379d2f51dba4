// SPDX-License-Identifier: GPL-2.0
/* The one port: its state follows the netdev, and so do its source addresses. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include <core/event.h>

#include "hns.h"

/* Returns 0 if the netdev's MTU is too small for RoCE. */
enum ib_mtu hns_active_mtu(struct hns_dev *dev)
{
	return min_t(int, dev->fw.caps.mtu,
		     iboe_get_mtu(READ_ONCE(hns_nic_netdev(&dev->fw)->mtu)));
}

static int hns_query_port(struct ib_device *ibdev, u32 port,
			  struct ib_port_attr *attr)
{
	struct hns_dev *dev = to_hns_dev(ibdev);
	bool up = verbena_link_is_up(hns_nic_netdev(&dev->fw));

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP :
				IB_PORT_PHYS_STATE_DISABLED;
	attr->port_cap_flags = IB_PORT_CM_SUP | IB_PORT_BOOT_MGMT_SUP |
			       IB_PORT_VENDOR_CLASS_SUP | IB_PORT_REINIT_SUP;
	attr->max_mtu = dev->fw.caps.mtu;
	attr->active_mtu = hns_active_mtu(dev) ?: IB_MTU_256;
	attr->max_msg_sz = SZ_2G;
	attr->gid_tbl_len = dev->fw.caps.gids;
	attr->pkey_tbl_len = 1;

	/* A port whose speed is unknown still works. */
	ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
	return 0;
}

static int hns_get_port_immutable(struct ib_device *ibdev, u32 port,
				  struct ib_port_immutable *fixed)
{
	struct hns_fw *fw = &to_hns_dev(ibdev)->fw;

	fixed->gid_tbl_len = fw->caps.gids;
	fixed->pkey_tbl_len = 1;
	fixed->max_mad_size = IB_MGMT_MAD_SIZE;
	fixed->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE;
	if (hns_has(fw, HNS_HAS_ROCE_V2))
		fixed->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	return 0;
}

static enum rdma_link_layer hns_get_link_layer(struct ib_device *ibdev,
					       u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int hns_query_pkey(struct ib_device *ibdev, u32 port, u16 index,
			  u16 *pkey)
{
	if (index)
		return verbena_refuse_ib(ibdev, -EINVAL, "P_Key index %u",
					 index);

	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

/* All zero for an entry that is not in use. */
struct source_address {
	union ib_gid gid;
	enum hns_gid_kind kind;
	bool has_vlan;
	u16 vlan;
	u8 mac[ETH_ALEN];
};

static int set_source(struct hns_fw *fw, u16 index,
		      const struct source_address *source)
{
	struct hns_descriptor command[2] = {};
	__le32 *first = command[0].payload, *second = command[1].payload;

	if (!hns_has(fw, HNS_HAS_ADDRESS_TABLE)) {
		memcpy((u8 *)first + HNS_GID_OFFSET, &source->gid,
		       sizeof(source->gid));
		hns_set(first, HNS_GID_KIND, source->kind);
		hns_set(first, HNS_GID_INDEX, index);
		return hns_tell(fw, HNS_OP_SET_GID, command, 1);
	}

	memcpy((u8 *)first + HNS_ADDRESS0_OFFSET, &source->gid,
	       sizeof(source->gid));
	hns_set(first, HNS_ADDRESS0_KIND, source->kind);
	hns_set(first, HNS_ADDRESS0_HAS_VLAN, source->has_vlan);
	hns_set(first, HNS_ADDRESS0_VLAN, source->vlan);
	hns_set_bytes(second, HNS_ADDRESS1_MAC, source->mac);
	hns_set(second, HNS_ADDRESS1_INDEX, index);
	return hns_tell(fw, HNS_OP_SET_ADDRESS, command, ARRAY_SIZE(command));
}

static int hns_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct source_address source = { .gid = attr->gid };
	int err = rdma_read_gid_l2_fields(attr, &source.vlan, source.mac);

	if (err)
		return err;

	source.has_vlan = source.vlan < VLAN_N_VID;
	if (attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		source.kind = HNS_GID_ROCE_V1;
	else if (ipv6_addr_v4mapped((const struct in6_addr *)&attr->gid))
		source.kind = HNS_GID_UDP_IPV4;
	else
		source.kind = HNS_GID_UDP_IPV6;
	return set_source(&to_hns_dev(attr->device)->fw, attr->index, &source);
}

static int hns_del_gid(const struct ib_gid_attr *attr, void **context)
{
	const struct source_address none = {};

	return set_source(&to_hns_dev(attr->device)->fw, attr->index, &none);
}

const struct ib_device_ops hns_port_ops = {
	.query_port = hns_query_port,
	.get_port_immutable = hns_get_port_immutable,
	.get_link_layer = hns_get_link_layer,
	.query_pkey = hns_query_pkey,
	.add_gid = hns_add_gid,
	.del_gid = hns_del_gid,
};

/* Without an address table, one MAC serves all GIDs. */
static int update_mac(struct hns_dev *dev)
{
	const u8 *mac = hns_nic_netdev(&dev->fw)->dev_addr;
	struct hns_descriptor command = {};
	int err;

	ASSERT_RTNL();

	if (hns_has(&dev->fw, HNS_HAS_ADDRESS_TABLE) ||
	    ether_addr_equal_unaligned(mac, dev->mac))
		return 0;

	hns_set_bytes(command.payload, HNS_MAC_ADDRESS, mac);
	err = hns_tell(&dev->fw, HNS_OP_SET_MAC, &command, 1);
	if (!err)
		memcpy(dev->mac, mac, ETH_ALEN);
	return err;
}

static int netdev_event(struct notifier_block *block, unsigned long event,
			void *info)
{
	struct hns_dev *dev =
		container_of(block, struct hns_dev, netdev_events);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);

	if (netdev != hns_nic_netdev(&dev->fw))
		return NOTIFY_DONE;

	/* The link's events give a failed update another chance. */
	if (event == NETDEV_CHANGEADDR || event == NETDEV_UP ||
	    event == NETDEV_CHANGE)
		update_mac(dev);
	if (event == NETDEV_UP || event == NETDEV_DOWN ||
	    event == NETDEV_CHANGE)
		verbena_report_link(&dev->vdev.ibdev, HNS_PORT, netdev,
				    &dev->link_was_up);
	return NOTIFY_DONE;
}

int hns_port_follow(struct hns_dev *dev)
{
	int err;

	rtnl_lock();
	dev->link_was_up = verbena_link_is_up(hns_nic_netdev(&dev->fw));
	err = update_mac(dev);
	rtnl_unlock();

	dev->netdev_events.notifier_call = netdev_event;
	return err ?: register_netdevice_notifier(&dev->netdev_events);
}

void hns_port_forget(struct hns_dev *dev)
{
	unregister_netdevice_notifier(&dev->netdev_events);
}
