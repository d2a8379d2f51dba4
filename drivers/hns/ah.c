// SPDX-License-Identifier: GPL-2.0
/* Paths to peers. An AH is only a note, which each datagram's WQE repeats. */
#include <linux/random.h>
#include <rdma/ib_cache.h>

#include "hns.h"

#define ECN_BITS 2

/* Context: any. */
int hns_find_path(struct hns_dev *dev, const struct rdma_ah_attr *attr,
		  struct hns_path *path)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);
	int err;

	if (attr->type != RDMA_AH_ATTR_TYPE_ROCE || !route->sgid_attr)
		return verbena_refuse(dev, -EINVAL,
				      "a path needs a source GID");

	*path = (struct hns_path){
		.is_udp = route->sgid_attr->gid_type ==
			  IB_GID_TYPE_ROCE_UDP_ENCAP,
		.traffic_class = route->traffic_class,
		.service_level = rdma_ah_get_sl(attr),
	};
	err = rdma_read_gid_l2_fields(route->sgid_attr, &path->vlan, NULL);
	if (!err && path->is_udp) {
		/* The device takes the DSCP alone. */
		path->traffic_class >>= ECN_BITS;
		err = hns_nic_priority(&dev->fw, path->traffic_class,
				       &path->priority_mode,
				       &path->service_level);
	}
	if (!err && path->service_level >= hns_service_levels(dev))
		return verbena_refuse(dev, -EINVAL, "no service level %u",
				      path->service_level);
	return err;
}

static int hns_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibah->device);
	struct hns_roce_ib_create_ah_resp resp;
	struct hns_ah *ah = to_hns_ah(ibah);
	u32 flow = init->ah_attr->grh.flow_label;
	int err;

	if (udata && !hns_has(&dev->fw, HNS_HAS_USER_DATAGRAMS))
		return verbena_refuse(dev, -EOPNOTSUPP, "no user datagrams");

	err = hns_find_path(dev, init->ah_attr, &ah->path);
	if (err)
		return err;

	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	ah->udp_port = flow ? rdma_flow_label_to_udp_sport(flow) :
			      IB_ROCE_UDP_ENCAP_VALID_PORT_MIN |
				       get_random_u16();
	if (!udata)
		return 0;

	memcpy(resp.dmac, ah->attr.roce.dmac, ETH_ALEN);
	resp.priority = ah->path.service_level;
	resp.tc_mode = ah->path.priority_mode;
	return ib_respond_udata(udata, resp);
}

static int hns_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_hns_ah(ibah)->attr;
	return 0;
}

static int hns_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops hns_ah_ops = {
	.create_ah = hns_create_ah,
	.create_user_ah = hns_create_ah,
	.query_ah = hns_query_ah,
	.destroy_ah = hns_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hns_ah, ibah),
};
