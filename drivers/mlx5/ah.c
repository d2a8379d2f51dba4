// SPDX-License-Identifier: GPL-2.0
/* Address handles, which firmware never sees: each send carries a copy. */
#include <linux/bitfield.h>
#include <net/inet_ecn.h>

#include "mlx5r.h"

/* The device's codes for the newer rates. The others follow, in verbs' order. */
static const u8 coded_rates[] = {
	IB_RATE_PORT_CURRENT, IB_RATE_56_GBPS,	IB_RATE_25_GBPS,
	IB_RATE_100_GBPS,     IB_RATE_200_GBPS, IB_RATE_50_GBPS,
	IB_RATE_400_GBPS,
};

static u8 code_of(u8 rate)
{
	const u8 *found = memchr(coded_rates, rate, sizeof(coded_rates));

	return found ? found - coded_rates : rate + MLX5_STAT_RATE_OFFSET;
}

/* Returns the code of the rate or of the next that the device has, or an errno. */
int mlx5r_encode_rate(struct mlx5r_dev *dev, u8 rate)
{
	u32 supported = MLX5_CAP_GEN(dev->mdev, stat_rate_support);

	/* No code is that fast, so these are as good as no limit. */
	if (rate == IB_RATE_800_GBPS || rate == IB_RATE_1600_GBPS)
		return 0;
	if (rate && (rate < IB_RATE_2_5_GBPS || rate > IB_RATE_1600_GBPS))
		return verbena_refuse(dev, -EINVAL, "static rate %u", rate);

	for (; rate; rate--) {
		if (supported & BIT(code_of(rate)))
			break;
	}
	return code_of(rate);
}

u8 mlx5r_decode_rate(u8 code)
{
	if (code < ARRAY_SIZE(coded_rates))
		return coded_rates[code];
	return code - MLX5_STAT_RATE_OFFSET;
}

static void fill_grh(struct mlx5_av *av, const struct ib_global_route *grh)
{
	memcpy(av->rgid, grh->dgid.raw, sizeof(av->rgid));
	av->hop_limit = grh->hop_limit;
	av->tclass = grh->traffic_class;
	av->grh_gid_fl = cpu_to_be32(
		MLX5R_AV_GRH | FIELD_PREP(MLX5R_AV_GID_INDEX, grh->sgid_index) |
		FIELD_PREP(MLX5R_AV_FLOW_LABEL, grh->flow_label));
}

static void fill_roce(struct mlx5r_dev *dev, struct mlx5_av *av,
		      const struct rdma_ah_attr *attr)
{
	u32 flow = attr->grh.flow_label & IB_GRH_FLOWLABEL_MASK;

	memcpy(av->rmac, attr->roce.dmac, ETH_ALEN);
	av->stat_rate_sl |= FIELD_PREP(MLX5R_AV_PRIORITY, attr->sl);
	if (attr->grh.sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return;

	av->tclass |= INET_ECN_ECT_0;
	av->udp_sport = cpu_to_be16(
		flow ? rdma_flow_label_to_udp_sport(flow) :
		       MLX5_CAP_ROCE(dev->mdev, r_roce_min_src_udp_port));
}

/* On RoCE, the library cannot finish its own copy without the peer's MAC. */
static int respond(struct mlx5r_dev *dev, struct ib_udata *udata,
		   const struct rdma_ah_attr *attr)
{
	struct mlx5_ib_create_ah_resp resp = {
		.response_length = offsetofend(typeof(resp), dmac),
	};

	if (udata->outlen < resp.response_length)
		return verbena_refuse(dev, -EINVAL,
				      "no room for the MAC in the response");
	memcpy(resp.dmac, attr->roce.dmac, ETH_ALEN);
	return ib_respond_udata(udata, resp);
}

int mlx5r_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibah->device);
	const struct rdma_ah_attr *attr = init->ah_attr;
	struct mlx5_av *av = &to_mlx5r_ah(ibah)->av;
	int rate = mlx5r_encode_rate(dev, attr->static_rate);

	if (rate < 0)
		return rate;

	av->stat_rate_sl = FIELD_PREP(MLX5R_AV_RATE, rate);
	if (attr->ah_flags & IB_AH_GRH)
		fill_grh(av, &attr->grh);

	/* ib_core has seen to it that a RoCE address has a GRH. */
	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE) {
		fill_roce(dev, av, attr);
		return udata ? respond(dev, udata, attr) : 0;
	}

	av->stat_rate_sl |= FIELD_PREP(MLX5R_AV_SL, attr->sl);
	av->rlid = cpu_to_be16(rdma_ah_get_dlid(attr));
	av->fl_mlid =
		FIELD_PREP(MLX5R_AV_PATH_BITS, rdma_ah_get_path_bits(attr));
	return 0;
}

int mlx5r_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	const struct mlx5_av *av = &to_mlx5r_ah(ibah)->av;
	u32 route = be32_to_cpu(av->grh_gid_fl);

	*attr = (struct rdma_ah_attr){
		.type = ibah->type,
		.port_num = MLX5R_PORT,
		.static_rate = mlx5r_decode_rate(
			FIELD_GET(MLX5R_AV_RATE, av->stat_rate_sl)),
	};
	if (route & MLX5R_AV_GRH)
		rdma_ah_set_grh(attr, (union ib_gid *)av->rgid,
				FIELD_GET(MLX5R_AV_FLOW_LABEL, route),
				FIELD_GET(MLX5R_AV_GID_INDEX, route),
				av->hop_limit, av->tclass);

	if (ibah->type == RDMA_AH_ATTR_TYPE_ROCE) {
		attr->sl = FIELD_GET(MLX5R_AV_PRIORITY, av->stat_rate_sl);
		memcpy(attr->roce.dmac, av->rmac, ETH_ALEN);
	} else {
		attr->sl = FIELD_GET(MLX5R_AV_SL, av->stat_rate_sl);
		rdma_ah_set_dlid(attr, be16_to_cpu(av->rlid));
		rdma_ah_set_path_bits(attr, av->fl_mlid);
	}
	return 0;
}

int mlx5r_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
