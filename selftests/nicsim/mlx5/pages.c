// SPDX-License-Identifier: GPL-2.0
/*
 * The host memory that firmware asks for: to boot, to initialize, and by event
 * as objects multiply. It gives the pages back once it is torn down.
 */
#include <string.h>

#include "mlx5/command.h"

#define PAGE_MARK "nicsim's"

bool mlx5_check_pages(struct mlx5_command *command, u32 needed)
{
	u32 count = command->mlx5->state.page_count;

	return count >= needed ||
	       mlx5_violation(command, MLX5_BAD_SYSTEM_STATE,
			      "firmware has %u of the %u pages that it needs",
			      count, needed);
}

bool mlx5_query_pages(struct mlx5_command *command)
{
	struct mlx5_state *state = &command->mlx5->state;
	u32 total;

	if (command->modifier == MLX5_QUERY_PAGES_IN_OP_MOD_BOOT_PAGES)
		total = MLX5_BOOT_PAGES;
	else if (command->modifier == MLX5_QUERY_PAGES_IN_OP_MOD_INIT_PAGES)
		total = MLX5_BOOT_PAGES + MLX5_INIT_PAGES;
	else if (command->modifier == MLX5_QUERY_PAGES_IN_OP_MOD_REGULAR_PAGES)
		total = 0;
	else
		return false;

	if (state->pages_wanted < total)
		state->pages_wanted = total;
	OUT(query_pages, num_pages, state->pages_wanted - state->page_count);
	return true;
}

void mlx5_pages_review(struct mlx5 *mlx5)
{
	struct mlx5_state *state = &mlx5->state;
	struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_PAGE_REQUEST,
		.pages.count = htobe32(MLX5_PAGES_PER_REQUEST),
	};

	if (state->object_count / MLX5_OBJECTS_PER_REQUEST <=
		    state->page_requests ||
	    state->pages_wanted + MLX5_PAGES_PER_REQUEST > MLX5_MAX_PAGES ||
	    !mlx5_event(mlx5, &eqe))
		return;
	state->page_requests++;
	state->pages_wanted += MLX5_PAGES_PER_REQUEST;
}

static bool take_pages(struct mlx5_command *command, u32 count)
{
	struct mlx5_state *state = &command->mlx5->state;
	const u8 *list = IN_AT(manage_pages, pas);

	if (count > state->pages_wanted - state->page_count)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "more pages than were asked for");
	if (command->in_size < IFC_SIZE(manage_pages_in) + count * sizeof(u64))
		return mlx5_violation(command, MLX5_BAD_INPUT_SIZE,
				      "the page list is too short");

	for (u32 i = 0; i < count; i++) {
		u64 page = get_be64(list + i * sizeof(u64));

		if (page % MLX5_PAGE_SIZE)
			return mlx5_violation(command, MLX5_BAD_PARAMETER,
					      "page %#llx is misaligned", page);
		if (!pci_dma_write(&command->mlx5->nic.pci, "a firmware page",
				   page, PAGE_MARK, strlen(PAGE_MARK)))
			return false;
		state->pages[state->page_count + i] = page;
	}
	state->page_count += count;
	return true;
}

/* The mark shows whether the host has used a page that was not its own. */
static void check_mark(struct mlx5 *mlx5, u64 page)
{
	char mark[sizeof(PAGE_MARK)] = "";

	if (pci_dma_read(&mlx5->nic.pci, "a firmware page", page, mark,
			 strlen(PAGE_MARK)) &&
	    strcmp(mark, PAGE_MARK))
		host_violation(mlx5->host,
			       "the host wrote to firmware page %#llx", page);
}

static bool return_pages(struct mlx5_command *command, u32 count)
{
	struct mlx5_state *state = &command->mlx5->state;
	u8 *list = OUT_AT(manage_pages, pas);

	if (command->out_size <
	    IFC_SIZE(manage_pages_out) + count * sizeof(u64))
		return mlx5_violation(command, MLX5_BAD_OUTPUT_SIZE,
				      "no room for the pages");
	count = state->phase == MLX5_RUNNING ?
			0 :
			min_u64(count, state->page_count);

	for (u32 i = 0; i < count; i++) {
		u64 page = state->pages[--state->page_count];

		check_mark(command->mlx5, page);
		put_be64(list + i * sizeof(u64), page);
	}
	state->pages_wanted -= count;
	OUT(manage_pages, output_num_entries, count);
	return true;
}

bool mlx5_manage_pages(struct mlx5_command *command)
{
	u32 count = IN(manage_pages, input_num_entries);

	switch (command->modifier) {
	case MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_FAIL:
		return true;
	case MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS:
		return take_pages(command, count);
	case MLX5_MANAGE_PAGES_IN_OP_MOD_HCA_RETURN_PAGES:
		return return_pages(command, count);
	}
	return false;
}
