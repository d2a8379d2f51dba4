// SPDX-License-Identifier: GPL-2.0
/* Queues in host memory, as the page lists of commands describe them. */
#include "mlx5/command.h"

#define OFFSET_UNITS_PER_PAGE 64

bool mlx5_ring_map(struct mlx5_command *command, struct mlx5_ring *ring,
		   const struct mlx5_page_list *list, u64 skip)
{
	u64 listed = (command->in + command->in_size - list->addresses) /
		     sizeof(u64);
	u64 page_size, needed;

	if (list->log_page_size >= 64 - MLX5_PAGE_SHIFT)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "impossible page size");
	ring->page_shift = MLX5_PAGE_SHIFT + list->log_page_size;
	page_size = BIT_ULL(ring->page_shift);
	ring->offset =
		page_size / OFFSET_UNITS_PER_PAGE * list->page_offset + skip;
	needed = div_round_up(
		ring->offset + BIT_ULL(ring->log_entries + ring->log_stride),
		page_size);
	if (listed < needed)
		return mlx5_violation(
			command, MLX5_BAD_INPUT_SIZE,
			"a queue of %llu pages has a list of %llu", needed,
			listed);

	ring->pages = zalloc(needed * sizeof(*ring->pages));
	for (u64 i = 0; i < needed; i++) {
		ring->pages[i] = get_be64(list->addresses + i * sizeof(u64));
		if (ring->pages[i] % MLX5_PAGE_SIZE)
			return mlx5_violation(command, MLX5_BAD_PARAMETER,
					      "queue page %#llx is misaligned",
					      ring->pages[i]);
	}
	return true;
}

bool mlx5_ring_map_wq(struct mlx5_command *command, struct mlx5_ring *ring,
		      const u8 *wq)
{
	struct mlx5_page_list list = {
		.addresses = IFC_AT(wq, wq, pas),
		.log_page_size = IFC_GET(wq, wq, log_wq_pg_sz),
		.page_offset = IFC_GET(wq, wq, page_offset),
	};

	ring->log_entries = IFC_GET(wq, wq, log_wq_sz);
	ring->log_stride = IFC_GET(wq, wq, log_wq_stride);
	if (ring->log_entries > MLX5_LOG_MAX_WQ_SIZE ||
	    ring->log_stride < MLX5_LOG_SEGMENT_SIZE ||
	    ring->log_stride > MLX5_LOG_MAX_RECV_WQE)
		return mlx5_refuse(command, MLX5_BAD_PARAMETER);
	return mlx5_ring_map(command, ring, &list, 0);
}

/* What is found there is contiguous only to the end of its segment or block. */
u64 mlx5_ring_address(const struct mlx5_ring *ring, u32 index, u32 offset)
{
	u64 entry = index & (BIT(ring->log_entries) - 1);
	u64 at = ring->offset + (entry << ring->log_stride) + offset;

	return ring->pages[at >> ring->page_shift] +
	       (at & (BIT_ULL(ring->page_shift) - 1));
}

/* Applications choose where a record lies, so this is no violation. */
bool mlx5_check_record(struct mlx5_command *command, u64 address)
{
	return !(address % sizeof(u32)) ||
	       mlx5_refuse(command, MLX5_BAD_PARAMETER);
}
