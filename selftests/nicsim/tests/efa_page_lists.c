// SPDX-License-Identifier: GPL-2.0
/* Direct and indirect page lists, proven by a write through their last entry. */
#include <string.h>

#include "tests/efa_rig.h"

#define PAGES_PER_BLOCK (EFA_BLOCK_SIZE / sizeof(u64))
#define INDIRECT	(EFA_AQ_BUFFER | EFA_AQ_BUFFER_INDIRECT)

static struct rig *rig;
static struct efa_cmd_reg_mr command;
static struct efa_chunk *chunks[2];
static u64 last_page;

/* Every page but the last is at address 0, which is unmapped. */
static u64 set_up(u64 pages)
{
	u64 list;

	rig = rig_open(NULL);
	command = rig_mr_command(rig);
	last_page = command.iova;
	command.length = pages * PAGE;
	list = machine_alloc(rig->machine, pages * sizeof(u64));
	((u64 *)machine_at(rig->machine, list))[pages - 1] = last_page;
	command.page_list = (struct efa_buffer){ pages * sizeof(u64), list };
	return list;
}

static void set_up_indirect(u64 pages)
{
	u64 blocks = div_round_up(pages, PAGES_PER_BLOCK);
	u64 list = set_up(pages);
	struct efa_buffer *link = &command.page_list;

	for (u64 done = 0, i = 0; done < blocks;
	     done += EFA_CHUNK_BLOCKS, i++) {
		u64 count = min_u64(blocks - done, EFA_CHUNK_BLOCKS);

		link->length = count * sizeof(u64) + sizeof(*link);
		link->address = machine_alloc(rig->machine, PAGE);
		chunks[i] = machine_at(rig->machine, link->address);
		for (u64 block = 0; block < count; block++)
			chunks[i]->blocks[block] =
				list + (done + block) * EFA_BLOCK_SIZE;
		link = &chunks[i]->next;
	}
}

static u8 try_register(u8 flags)
{
	return rig_execute(rig, EFA_OP_REG_MR, flags, &command,
			   sizeof(command));
}

static void check_reaches_last_page(u8 flags)
{
	struct endpoint end = endpoint_open(rig, rig);
	struct efa_send_wqe wqe = endpoint_write_wqe(&end, &end, 4);

	check_eq(try_register(flags), EFA_ADMIN_OK);
	wqe.rdma.remote.key = rig_reply(rig, efa_reply_reg_mr).rkey;
	wqe.rdma.remote.address = command.iova + command.length - 4;
	memcpy(machine_at(rig->machine, end.buffer), "end", 4);
	check_eq(endpoint_run(&end, wqe), EFA_IO_OK);
	check_contains(machine_at(rig->machine, last_page + PAGE - 4), "end");
}

TEST(direct_list_is_used_and_traced)
{
	set_up(5);
	check_reaches_last_page(EFA_AQ_BUFFER);
	check_eq(trace_count("\"buffer\": \"0000"), 1);
	check_eq(trace_count("chunks"), 0);
}

TEST(indirect_list_is_used_and_traced)
{
	set_up_indirect(PAGES_PER_BLOCK + 1);
	check_reaches_last_page(INDIRECT);
	check_eq(trace_count("\"chunks\": [\""), 1);
	check_eq(trace_count("\"], \"buffer\": \"0000"), 1);
}

TEST(indirect_list_fills_a_chunk_exactly)
{
	set_up_indirect(EFA_CHUNK_BLOCKS * PAGES_PER_BLOCK);
	check_reaches_last_page(INDIRECT);
}

TEST(indirect_list_spans_chunks)
{
	set_up_indirect(EFA_CHUNK_BLOCKS * PAGES_PER_BLOCK + 1);
	check_reaches_last_page(INDIRECT);
	check_eq(trace_count("\"buffer\""), 0);
}

TEST(bad_direct_lists_are_violations)
{
	set_up(5);
	check(try_register(EFA_AQ_BUFFER_INDIRECT));
	check_violation(rig->machine, "flag for its buffer");
	command.page_list.length = UINT32_MAX;
	check(try_register(EFA_AQ_BUFFER));
	check_violation(rig->machine, "not 40");
	command.page_list = (struct efa_buffer){ 40, UNMAPPED };
	check(try_register(EFA_AQ_BUFFER));
	check_violation(rig->machine, "unmapped");
}

TEST(bad_chunks_are_violations)
{
	set_up_indirect(2 * EFA_CHUNK_BLOCKS * PAGES_PER_BLOCK);
	chunks[1]->next = command.page_list;
	check(try_register(INDIRECT));
	check_violation(rig->machine, "the last chunk has a successor");
	chunks[1]->blocks[3] += 8;
	check(try_register(INDIRECT));
	check_violation(rig->machine, "misaligned");
	chunks[1]->blocks[3] = UNMAPPED;
	check(try_register(INDIRECT));
	check_violation(rig->machine, "unmapped");
	chunks[0]->next.length = PAGE;
	check(try_register(INDIRECT));
	check_violation(rig->machine, "chunk 1 has 4096 bytes");
}
