// SPDX-License-Identifier: GPL-2.0
/* The hash by which a TIR spreads frames over its RQs. */
#include <netinet/in.h>
#include <string.h>

#include "mlx5/ethernet.h"

#define SELECTOR(member) \
	IFC_GET(tirc, tir->context, rx_hash_field_selector_outer.member)

/* The bits of selected_fields, which are in the order of the headers. */
#define ADDRESSES GENMASK(1, 0)
#define PORTS	  GENMASK(3, 2)
#define FIELDS	  4

static u32 toeplitz(const u8 *key, const u8 *input, u32 size)
{
	u32 hash = 0;

	for (u32 bit = 0; bit < size * 8; bit++) {
		if (bits_get(input, bit, 1))
			hash ^= bits_get(key, bit, 32);
	}
	return hash;
}

static u32 inverted_xor(const u8 *input, u32 size)
{
	u8 hash = 0;

	for (u32 i = 0; i < size; i++)
		hash ^= input[i];
	return (u8)~hash;
}

bool mlx5_rss_hash(const struct mlx5_tir *tir,
		   const struct mlx5_arrival *arrival, u32 *hash)
{
	const struct frame_layout *layout = &arrival->layout;
	u32 function = IFC_GET(tirc, tir->context, rx_hash_fn);
	u32 selected = SELECTOR(selected_fields), size = 0;
	u8 input[2 * (sizeof(struct gid) + sizeof(u16))];
	bool is_udp = layout->protocol == IPPROTO_UDP;
	bool is_ipv6 = layout->ip_version == 6;
	u32 address_size = is_ipv6 ? sizeof(struct gid) : sizeof(u32);
	u32 addresses =
		layout->network + (is_ipv6 ? IPV6_ADDRESSES : IPV4_ADDRESSES);

	if (!layout->network || SELECTOR(l3_prot_type) != is_ipv6)
		selected &= ~ADDRESSES;
	if (!layout->transport || SELECTOR(l4_prot_type) != is_udp)
		selected &= ~PORTS;

	for (u32 field = 0; field < FIELDS; field++) {
		bool is_port = BIT(field) & PORTS;
		u32 width = is_port ? sizeof(u16) : address_size;
		u32 at = (is_port ? layout->transport : addresses) +
			 field % 2 * width;

		if (!(selected & BIT(field)))
			continue;
		memcpy(input + size, arrival->frame + at, width);
		size += width;
	}
	if (!size || function == MLX5_RX_HASH_FN_NONE)
		return false;
	*hash = function == MLX5_RX_HASH_FN_TOEPLITZ ?
			toeplitz(IFC_AT(tirc, tir->context,
					rx_hash_toeplitz_key),
				 input, size) :
			inverted_xor(input, size);
	return true;
}
