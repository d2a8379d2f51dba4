// SPDX-License-Identifier: GPL-2.0
/* The port's GIDs and MACs, and the routes that start and end at them. */
#include <string.h>

#include "hns/command.h"

/* Beyond every MAC, and plus the host's number. */
#define LOOPBACK_ADDRESS BIT_ULL(48)

static bool store(struct hns *hns, u32 index, const __le32 *gid, u32 kind,
		  u64 mac, u16 vlan)
{
	static const enum route_header headers[] = {
		[HNS_GID_ROCE_V1] = ROUTE_GRH,
		[HNS_GID_UDP_IPV4] = ROUTE_UDP_IPV4,
		[HNS_GID_UDP_IPV6] = ROUTE_UDP_IPV6,
	};
	struct hns_address *address = &hns->roce.addresses[index];

	if (kind >= ARRAY_SIZE(headers))
		return hns_violation(hns, "there is no GID type %u", kind);
	if (kind != HNS_GID_ROCE_V1 && !hns_require(hns, HNS_HAS_ROCE_V2))
		return false;
	memcpy(&address->gid, gid, sizeof(address->gid));
	address->header = is_zero(gid, sizeof(address->gid)) ? ROUTE_LOCAL :
							       headers[kind];
	address->mac = mac;
	address->vlan = vlan;
	return true;
}

bool hns_set_gid(struct hns_command *command)
{
	u32 index = hns_get(command->payload, HNS_GID_INDEX);

	if (index >= HNS_GIDS_HIP08)
		return hns_violation(command->hns, "there is no GID %u", index);
	return store(command->hns, index,
		     command->payload + WORDS(HNS_GID_OFFSET),
		     hns_get(command->payload, HNS_GID_KIND), 0, 0);
}

bool hns_set_mac(struct hns_command *command)
{
	u32 index = hns_get(command->payload, HNS_MAC_INDEX);

	if (index >= HNS_MACS_HIP08)
		return hns_violation(command->hns, "there is no MAC %u", index);
	command->hns->roce.macs[index] =
		hns_get(command->payload, HNS_MAC_ADDRESS);
	return true;
}

bool hns_set_address(struct hns_command *command)
{
	const __le32 *second = command->descriptors[1].payload;
	u32 index = hns_get(second, HNS_ADDRESS1_INDEX);
	bool has_vlan = hns_get(command->payload, HNS_ADDRESS0_HAS_VLAN);
	struct hns *hns = command->hns;

	if (!hns->roce.address_pages[index / HNS_ADDRESSES_PER_PAGE])
		return hns_violation(hns, "address %u has no page", index);
	return store(hns, index, command->payload + WORDS(HNS_ADDRESS0_OFFSET),
		     hns_get(command->payload, HNS_ADDRESS0_KIND),
		     hns_get(second, HNS_ADDRESS1_MAC),
		     has_vlan ? hns_get(command->payload, HNS_ADDRESS0_VLAN) :
				0);
}

bool hns_address_page(struct hns_command *command)
{
	u64 page = hns_get(command->payload, HNS_ADDRESS_PAGE)
		   << HNS_PAGE_SHIFT;
	u32 index = hns_get(command->payload, HNS_ADDRESS_PAGE_INDEX);
	struct hns *hns = command->hns;
	u64 size = 1;

	if (index >= HNS_ADDRESS_PAGES)
		return hns_violation(hns, "there is no address page %u", index);
	if (command->reads) {
		hns_set(command->payload, HNS_ADDRESS_PAGE,
			hns->roce.address_pages[index] >> HNS_PAGE_SHIFT);
		return true;
	}
	if (hns_repairs(hns, HNS_ECC_ADDRESS_PAGES, index, page))
		return true;
	if (!pci_dma_find(&hns->nic.pci, "an address page", page, DMA_WRITE,
			  &size))
		return false;
	hns->roce.address_pages[index] = page;
	return true;
}

static u64 mac_of(const struct hns *hns, const struct hns_address *address)
{
	return hns->is_hip09 ? address->mac : hns->roce.macs[0];
}

void hns_route_from(struct hns *hns, u32 gid_index, struct route *route)
{
	const struct hns_address *address;

	if (gid_index >= ARRAY_SIZE(hns->roce.addresses))
		return;
	address = &hns->roce.addresses[gid_index];
	if (address->header == ROUTE_LOCAL)
		return;
	route->link_source = mac_of(hns, address);
	route->source = address->gid;
	route->header = address->header;
	if (hns->is_hip09)
		route->vlan = address->vlan;
}

struct route hns_loopback_route(const struct hns *hns)
{
	u64 address = LOOPBACK_ADDRESS + hns->host->index;

	return (struct route){ .link_source = address, .link_target = address };
}

bool hns_is_addressed(struct port *port, const struct route *route)
{
	struct hns *hns = hns_of_port(port);

	if (route->link_target == hns_loopback_route(hns).link_target)
		return true;
	if (!route->link_source || !route->link_target || !hns_link_is_up(hns))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(hns->roce.addresses); i++) {
		const struct hns_address *address = &hns->roce.addresses[i];

		if (address->header == route->header &&
		    mac_of(hns, address) == route->link_target &&
		    gid_equal(&address->gid, &route->target))
			return true;
	}
	return false;
}
