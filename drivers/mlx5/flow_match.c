// SPDX-License-Identifier: GPL-2.0
/* Translates a flow's specifications into the fields that firmware matches. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/in.h>
#include <net/inet_ecn.h>
#include <net/mpls.h>

#include "ethernet.h"

#define OUTER(match, field, value) \
	MLX5_SET(fte_match_param, match, outer_headers.field, value)
#define OUTER_BYTES(match, field, bytes)                                  \
	memcpy(MLX5_ADDR_OF(fte_match_param, match, outer_headers.field), \
	       &(bytes), sizeof(bytes))

#define USES(mask, part)                                         \
	memchr_inv(MLX5_ADDR_OF(fte_match_param, mask, part), 0, \
		   MLX5_FLD_SZ_BYTES(fte_match_param, part))

/* A flow's specifications, of which each layer has one at most. */
struct layers {
	const union ib_flow_spec *link, *network, *transport, *tag, *drop;
};

/* Each of these writes one half of a match: its mask, or its value. */
static void encode_link(u32 *match, const struct ib_flow_eth_filter *filter)
{
	OUTER_BYTES(match, dmac_47_16, filter->dst_mac);
	OUTER_BYTES(match, smac_47_16, filter->src_mac);
	OUTER(match, ethertype, be16_to_cpu(filter->ether_type));
}

static void encode_vlan(u32 *match, u16 tag)
{
	OUTER(match, cvlan_tag, 1);
	OUTER(match, first_prio, tag >> VLAN_PRIO_SHIFT);
	OUTER(match, first_cfi, !!(tag & VLAN_CFI_MASK));
	OUTER(match, first_vid, tag & VLAN_VID_MASK);
}

static void encode_traffic_class(u32 *match, u8 class)
{
	OUTER(match, ip_dscp, class >> 2);
	OUTER(match, ip_ecn, class & INET_ECN_MASK);
}

static void encode_ipv4(u32 *match, const struct ib_flow_ipv4_filter *filter)
{
	OUTER_BYTES(match, src_ipv4_src_ipv6.ipv4_layout.ipv4, filter->src_ip);
	OUTER_BYTES(match, dst_ipv4_dst_ipv6.ipv4_layout.ipv4, filter->dst_ip);
	encode_traffic_class(match, filter->tos);
}

static void encode_ipv6(u32 *match, const struct ib_flow_ipv6_filter *filter)
{
	OUTER_BYTES(match, src_ipv4_src_ipv6, filter->src_ip);
	OUTER_BYTES(match, dst_ipv4_dst_ipv6, filter->dst_ip);
	encode_traffic_class(match, filter->traffic_class);
	MLX5_SET(fte_match_param, match, misc_parameters.outer_ipv6_flow_label,
		 be32_to_cpu(filter->flow_label));
}

static void encode_ports(u32 *match,
			 const struct ib_flow_tcp_udp_filter *filter,
			 u8 protocol)
{
	if (protocol == IPPROTO_TCP) {
		OUTER(match, tcp_sport, be16_to_cpu(filter->src_port));
		OUTER(match, tcp_dport, be16_to_cpu(filter->dst_port));
	} else {
		OUTER(match, udp_sport, be16_to_cpu(filter->src_port));
		OUTER(match, udp_dport, be16_to_cpu(filter->dst_port));
	}
}

static void match_link(struct mlx5_flow_spec *spec,
		       const struct ib_flow_spec_eth *eth)
{
	encode_link(spec->match_criteria, &eth->mask);
	encode_link(spec->match_value, &eth->val);
	if (eth->mask.vlan_tag) {
		encode_vlan(spec->match_criteria,
			    be16_to_cpu(eth->mask.vlan_tag));
		encode_vlan(spec->match_value, be16_to_cpu(eth->val.vlan_tag));
	}
}

/* Returns false if the flow already asks for another protocol. */
static bool match_protocol(struct mlx5_flow_spec *spec, u8 mask, u8 value)
{
	void *masks = spec->match_criteria, *values = spec->match_value;
	u8 earlier =
		MLX5_GET(fte_match_param, masks, outer_headers.ip_protocol);

	if (earlier)
		return earlier == mask &&
		       value == MLX5_GET(fte_match_param, values,
					 outer_headers.ip_protocol);

	OUTER(masks, ip_protocol, mask);
	OUTER(values, ip_protocol, mask ? value : 0);
	return true;
}

/* Returns false if the link's type rules this version of IP out. */
static bool match_version(struct mlx5r_dev *dev, struct mlx5_flow_spec *spec,
			  const union ib_flow_spec *link, bool is_ipv6)
{
	bool by_version = MLX5_CAP_FLOWTABLE_NIC_RX(
		dev->mdev, ft_field_support.outer_ip_version);
	u16 type = is_ipv6 ? ETH_P_IPV6 : ETH_P_IP;
	__be16 asked;

	if (by_version) {
		OUTER(spec->match_criteria, ip_version, 0xf);
		OUTER(spec->match_value, ip_version, is_ipv6 ? 6 : 4);
	} else {
		OUTER(spec->match_criteria, ethertype, U16_MAX);
		OUTER(spec->match_value, ethertype, type);
	}
	if (!link || !link->eth.mask.ether_type)
		return true;

	/* By its version, IP is also found behind MPLS labels. */
	asked = link->eth.val.ether_type;
	return link->eth.mask.ether_type == cpu_to_be16(U16_MAX) &&
	       (asked == cpu_to_be16(type) ||
		(by_version && eth_p_mpls(asked)));
}

static int match_network(struct mlx5r_dev *dev, struct mlx5_flow_spec *spec,
			 const struct layers *layers)
{
	const struct ib_flow_spec_ipv4 *v4 = &layers->network->ipv4;
	const struct ib_flow_spec_ipv6 *v6 = &layers->network->ipv6;
	bool is_ipv6 = layers->network->type == IB_FLOW_SPEC_IPV6;

	if (is_ipv6 ? v6->mask.hop_limit : v4->mask.ttl || v4->mask.flags)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "flow by hop limit or by IP flags");
	if (!match_version(dev, spec, layers->link, is_ipv6))
		return verbena_refuse(dev, -EINVAL,
				      "flow of IP in frames of another type");

	if (is_ipv6) {
		encode_ipv6(spec->match_criteria, &v6->mask);
		encode_ipv6(spec->match_value, &v6->val);
		match_protocol(spec, v6->mask.next_hdr, v6->val.next_hdr);
	} else {
		encode_ipv4(spec->match_criteria, &v4->mask);
		encode_ipv4(spec->match_value, &v4->val);
		match_protocol(spec, v4->mask.proto, v4->val.proto);
	}
	return 0;
}

static int match_transport(struct mlx5r_dev *dev, struct mlx5_flow_spec *spec,
			   const struct ib_flow_spec_tcp_udp *ports)
{
	u8 protocol = ports->type == IB_FLOW_SPEC_TCP ? IPPROTO_TCP :
							IPPROTO_UDP;

	if (!match_protocol(spec, U8_MAX, protocol))
		return verbena_refuse(dev, -EINVAL,
				      "flow by the ports of another protocol");
	encode_ports(spec->match_criteria, &ports->mask, protocol);
	encode_ports(spec->match_value, &ports->val, protocol);
	return 0;
}

static int set_tag(struct mlx5r_dev *dev, struct mlx5_flow_spec *spec, u32 tag)
{
	if (tag >= BIT(__mlx5_bit_sz(flow_context, flow_tag)))
		return verbena_refuse(dev, -EINVAL, "flow tag %#x", tag);

	spec->flow_context.flags = FLOW_CONTEXT_HAS_TAG;
	spec->flow_context.flow_tag = tag;
	return 0;
}

static const union ib_flow_spec **slot_of(struct layers *layers, u32 type)
{
	switch (type) {
	case IB_FLOW_SPEC_ETH:
		return &layers->link;
	case IB_FLOW_SPEC_IPV4:
	case IB_FLOW_SPEC_IPV6:
		return &layers->network;
	case IB_FLOW_SPEC_TCP:
	case IB_FLOW_SPEC_UDP:
		return &layers->transport;
	case IB_FLOW_SPEC_ACTION_TAG:
		return &layers->tag;
	case IB_FLOW_SPEC_ACTION_DROP:
		return &layers->drop;
	default:
		return NULL;
	}
}

/* ib_uverbs has checked the sizes, and packed the specifications closely. */
static int sort_specs(struct mlx5r_dev *dev, const struct ib_flow_attr *attr,
		      struct layers *layers)
{
	const void *next = attr->flows;
	u32 i;

	for (i = 0; i < attr->num_of_specs; i++) {
		const union ib_flow_spec *spec = next;
		const union ib_flow_spec **slot = slot_of(layers, spec->type);

		if (!slot)
			return verbena_refuse(dev, -EOPNOTSUPP,
					      "flow specification %#x",
					      spec->type);
		if (*slot)
			return verbena_refuse(dev, -EINVAL,
					      "flow with a layer twice");
		*slot = spec;
		next += spec->size;
	}
	return 0;
}

/* Firmware must be told which parts of the mask to look at. */
static void enable_parts(struct mlx5_flow_spec *spec)
{
	if (USES(spec->match_criteria, outer_headers))
		spec->match_criteria_enable |= MLX5_MATCH_OUTER_HEADERS;
	if (USES(spec->match_criteria, misc_parameters))
		spec->match_criteria_enable |= MLX5_MATCH_MISC_PARAMETERS;
}

/* Fills in @rule, which is all zero, for a normal flow. */
int mlx5r_flow_rule_of(struct mlx5r_dev *dev, const struct ib_flow_attr *attr,
		       struct mlx5r_flow_rule *rule)
{
	struct mlx5_flow_spec *spec = &rule->spec;
	struct layers layers = {};
	int err;

	err = sort_specs(dev, attr, &layers);
	if (!err && layers.link)
		match_link(spec, &layers.link->eth);
	if (!err && layers.network)
		err = match_network(dev, spec, &layers);
	if (!err && layers.transport)
		err = match_transport(dev, spec, &layers.transport->tcp_udp);
	if (!err && layers.tag)
		err = set_tag(dev, spec, layers.tag->flow_tag.tag_id);

	enable_parts(spec);
	rule->drops = layers.drop;
	return err;
}

/* Makes @rule match all multicast frames, or all others. */
void mlx5r_flow_rule_by_cast(struct mlx5r_flow_rule *rule, bool multicast)
{
	const struct ib_flow_spec_eth eth = { .mask.dst_mac = { 1 },
					      .val.dst_mac = { multicast } };

	match_link(&rule->spec, &eth);
	enable_parts(&rule->spec);
}

/* Only the first specification counts, so that flows rank as they do in-tree. */
bool mlx5r_flow_is_multicast(const struct ib_flow_attr *attr)
{
	const union ib_flow_spec *first = attr->flows;

	if (!attr->num_of_specs)
		return false;
	if (first->type == IB_FLOW_SPEC_IPV4)
		return ipv4_is_multicast(first->ipv4.val.dst_ip);
	return first->type == IB_FLOW_SPEC_ETH &&
	       (first->eth.mask.dst_mac[0] & first->eth.val.dst_mac[0] & 1);
}
