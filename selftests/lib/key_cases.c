// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "host.h"
#include "key_cases.h"
#include "region_cases.h"

/* @region has a copy of its MR, because the real one may be gone. */
static void assert_denied(const struct nic *nic, enum ibv_wr_opcode opcode,
			  const struct buffer *region)
{
	struct pair pair = connected_pair(nic, RC);
	struct buffer local = buffer_alloc(nic->pd, 8, IBV_ACCESS_LOCAL_WRITE);

	assert_eq(rdma_outcome(&pair, opcode, &local, region),
		  IBV_WC_REM_ACCESS_ERR);
}

void a_deregistered_key_is_dead(void)
{
	struct nic nic = family->open();
	struct buffer region = buffer_alloc(nic.pd, PAGE, REMOTE_ANYTHING);
	struct ibv_mr old = *region.mr;

	assert_ok(ibv_dereg_mr(region.mr));
	region.mr = &old;
	assert_denied(&nic, IBV_WR_RDMA_READ, &region);
	assert_denied(&nic, IBV_WR_RDMA_WRITE, &region);
}

/* The second region is likely to get the first one's key. */
void a_reused_key_keeps_no_rights(void)
{
	struct nic nic = family->open();
	struct buffer region = buffer_alloc(nic.pd, PAGE, REMOTE_ANYTHING);

	assert_ok(ibv_dereg_mr(region.mr));
	assert_created(
		buffer_try_register(nic.pd, &region, IBV_ACCESS_LOCAL_WRITE));
	assert_denied(&nic, IBV_WR_RDMA_READ, &region);
	assert_denied(&nic, IBV_WR_RDMA_WRITE, &region);
	assert_denied(&nic, IBV_WR_ATOMIC_FETCH_AND_ADD, &region);
}

struct assault {
	struct pair pair;
	struct buffer source, target;
	atomic_int writes;
};

static void *write_until_denied(void *argument)
{
	struct assault *assault = argument;
	enum ibv_wc_status status;

	while (!(status = rdma_outcome(&assault->pair, IBV_WR_RDMA_WRITE,
				       &assault->source, &assault->target)))
		assault->writes++;
	assert_eq(status, IBV_WC_REM_ACCESS_ERR);
	return NULL;
}

/* Under a strict IOMMU, a write between unpinning and revoking also faults. */
void no_write_lands_after_deregistration(void)
{
	struct assault assault = { .pair = family_pair(RC) };
	struct ibv_pd *pd = assault.pair.nic.pd;
	struct buffer region = buffer_alloc(pd, PAGE, REMOTE_WRITABLE);
	struct ibv_mr key = *region.mr;
	pthread_t writer;

	assault.source = buffer_alloc(pd, PAGE, 0);
	assault.target = region;
	assault.target.mr = &key;
	assert_ok(pthread_create(&writer, NULL, write_until_denied, &assault));
	while (assault.writes < 10)
		test_wait_for("the writes to begin");

	assert_ok(ibv_dereg_mr(region.mr));
	memset(region.data, 0, PAGE);
	assert_ok(pthread_join(writer, NULL));
	assert_filled(region.data, PAGE, 0);
}

static void *register_many(void *shared_nic)
{
	struct pair pair = connected_pair(shared_nic, RC);

	for (int round = 0; round < 12; round++)
		assert_page_list_works(&pair, 4 + round % 3);
	return NULL;
}

void threads_register_at_once(void)
{
	struct nic nic = family->open();
	pthread_t threads[3];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(
			pthread_create(&threads[i], NULL, register_many, &nic));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_join(threads[i], NULL));
}

void reregistration_changes_rights(void)
{
	struct pair pair = family_pair(RC);
	struct buffer region = buffer_alloc(pair.nic.pd, PAGE, REMOTE_WRITABLE);

	assert_ok(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL,
			       NULL, 0, REMOTE_READABLE));
	assert_readable(&pair, &region);
	assert_denied(&pair.nic, IBV_WR_RDMA_WRITE, &region);

	test_step("a right that mlx5's UMR may be unable to change");
	assert_ok(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL,
			       NULL, 0,
			       REMOTE_ANYTHING | IBV_ACCESS_RELAXED_ORDERING));
	assert_readable(&pair, &region);
}

void reregistration_changes_the_pd(void)
{
	struct nic old = family->open(), new = old;
	struct buffer region = buffer_alloc(old.pd, PAGE, REMOTE_READABLE);
	struct pair pair;

	new.pd = assert_created(ibv_alloc_pd(old.context));
	pair = connected_pair(&new, RC);
	assert_ok(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_PD, new.pd, NULL,
			       0, 0));
	assert_readable(&pair, &region);
	assert_denied(&old, IBV_WR_RDMA_READ, &region);
}

/* The second needs a longer page list than the others. */
void reregistration_changes_the_memory(void)
{
	static const size_t counts[] = { 2, 70, 3 };
	struct pair pair = family_pair(RC);
	struct buffer region = buffer_alloc(pair.nic.pd, PAGE, REMOTE_READABLE);
	long others = pinned_pages() - 1;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		test_step("%zu pages", counts[i]);
		region.size = counts[i] * PAGE - 100;
		region.data = memory_alloc(counts[i] * PAGE) + 50;
		region.iova = (uintptr_t)region.data;
		assert_ok(ibv_rereg_mr(region.mr,
				       IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
				       region.data, region.size, 0));
		assert_readable(&pair, &region);
		assert_eq(pinned_pages() - others, counts[i]);
	}
}

void failed_reregistration_changes_nothing(void)
{
	struct pair pair = family_pair(RC);
	struct buffer region = buffer_alloc(pair.nic.pd, PAGE, REMOTE_READABLE);
	uint8_t *hole = memory_alloc(PAGE);

	assert_ok(munmap(hole, PAGE));
	assert_eq(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			       hole, PAGE, 0),
		  IBV_REREG_MR_ERR_CMD);
	assert_readable(&pair, &region);
}
