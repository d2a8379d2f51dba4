// SPDX-License-Identifier: GPL-2.0
/*
 * What a process without privileges must be refused: more than its limits,
 * and all that belongs to another process, which the case starts for that.
 */
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/connection.h"
#include "lib/efa.h"
#include "lib/host.h"
#include "lib/uverbs.h"

#define SIZE	     256
#define MAX_MAPPINGS 64
/* More than the neighbour has handles, and so than anybody's highest. */
#define HANDLES 32

#define ALL_RIGHTS (REMOTE_READABLE | REMOTE_WRITABLE)

struct mappings {
	size_t count;
	struct {
		size_t length;
		off_t offset;
	} each[MAX_MAPPINGS];
};

/* A process with live objects, and all that it knows about them. */
struct neighbour {
	pid_t pid;
	sem_t is_ready, may_leave;
	uint32_t lkey, rkey, highest_handle;
	uint64_t address;
	struct mappings mappings;
};

static struct pair rdma_pair(void)
{
	struct nic nic;

	if (is_efa())
		return srd_pair();
	nic = nic_open();
	return connected_pair(&nic, RC);
}

static void list_mappings(struct mappings *mappings)
{
	FILE *maps = assert_created(fopen("/proc/self/maps", "re"));
	unsigned long start, end, offset;
	char line[512];

	while (fgets(line, sizeof(line), maps)) {
		if (!strstr(line, " /dev/infiniband/"))
			continue;
		if (sscanf(line, "%lx-%lx %*s %lx", &start, &end, &offset) != 3)
			fail_at(ASSERTION("a mapping"), "cannot parse %s",
				line);
		assert_true(mappings->count < MAX_MAPPINGS);
		mappings->each[mappings->count].length = end - start;
		mappings->each[mappings->count++].offset = offset;
	}
	fclose(maps);
}

static void be_neighbour(struct neighbour *self)
{
	struct pair pair = rdma_pair();
	struct buffer secret = buffer_alloc(pair.nic.pd, SIZE, ALL_RIGHTS);

	pattern_fill(secret.data, SIZE, 0);
	self->lkey = secret.mr->lkey;
	self->rkey = secret.mr->rkey;
	self->address = secret.iova;
	self->highest_handle = secret.mr->handle;
	list_mappings(&self->mappings);

	assert_ok(sem_post(&self->is_ready));
	assert_ok(sem_wait(&self->may_leave));
	assert_pattern(secret.data, SIZE, 0);
	assert_true(!is_readable(pair.nic.context->async_fd));
	assert_delivers(&pair, 100);
	assert_readable(&pair, &secret);
}

/* Returns with the caller's privileges dropped. */
static struct neighbour *meet_neighbour(void)
{
	struct neighbour *neighbour;
	pid_t pid;

	drop_privileges();
	neighbour = mmap(NULL, sizeof(*neighbour), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(neighbour != MAP_FAILED);
	assert_ok(sem_init(&neighbour->is_ready, true, 0));
	assert_ok(sem_init(&neighbour->may_leave, true, 0));
	pid = test_fork();
	if (!pid) {
		be_neighbour(neighbour);
		_exit(0);
	}
	neighbour->pid = pid;
	assert_ok(sem_wait(&neighbour->is_ready));
	return neighbour;
}

static void assert_undisturbed(struct neighbour *neighbour)
{
	assert_ok(sem_post(&neighbour->may_leave));
	test_join(neighbour->pid);
}

/* Which of the two it is depends on the kernel. */
static void assert_unknown(int error)
{
	if (error != ENOENT)
		assert_errno(error, EINVAL);
}

static void handles_of_another_process(void)
{
	static const uint32_t destroys[] = {
		IB_USER_VERBS_CMD_DESTROY_QP, IB_USER_VERBS_CMD_DESTROY_AH,
		IB_USER_VERBS_CMD_DEREG_MR,   IB_USER_VERBS_CMD_DESTROY_CQ,
		IB_USER_VERBS_CMD_DEALLOC_PD,
	};
	struct neighbour *neighbour = meet_neighbour();
	struct uverbs file = uverbs_of(assert_created(nic_try_context()));

	assert_true(neighbour->highest_handle < HANDLES);
	for (uint32_t handle = 0; handle < HANDLES; handle++) {
		struct ib_uverbs_modify_qp stop = { .qp_handle = handle,
						    .attr_mask = IBV_QP_STATE,
						    .qp_state = IBV_QPS_ERR };
		uint32_t mr;

		test_step("handle %u", handle);
		assert_unknown(uverbs_command(&file,
					      IB_USER_VERBS_CMD_MODIFY_QP,
					      UVERBS_IN(&stop), NULL));
		assert_unknown(uverbs_reg_mr(&file, handle, &mr, NULL));
		for (size_t i = 0; i < ARRAY_SIZE(destroys); i++)
			assert_unknown(uverbs_destroy(&file, destroys[i],
						      handle, NULL));
	}
	assert_undisturbed(neighbour);
}

static void rkey_of_another_process(long opcode)
{
	struct neighbour *neighbour = meet_neighbour();
	struct pair pair = rdma_pair();
	struct buffer own = buffer_alloc(pair.nic.pd, SIZE, ALL_RIGHTS);
	struct rdma_request request = rdma_request(opcode, &own, &own);

	if (is_efa() && opcode == IBV_WR_RDMA_WRITE)
		require_feature(&pair.nic, FEATURE_RDMA_WRITE);
	assert_eq(rdma_execute(&pair, &request).status, IBV_WC_SUCCESS);

	request.rkey = neighbour->rkey;
	request.remote_address = neighbour->address;
	assert_ne(rdma_execute(&pair, &request).status, IBV_WC_SUCCESS);
	assert_filled(own.data, SIZE, POISON);
	assert_undisturbed(neighbour);
}

static void lkey_of_another_process(long opcode)
{
	struct neighbour *neighbour = meet_neighbour();
	struct pair pair = rdma_pair();
	struct buffer own = buffer_alloc(pair.nic.pd, SIZE, ALL_RIGHTS);
	struct rdma_request request = rdma_request(opcode, &own, &own);

	post_receive(&pair.receiver, &own);
	request.local.lkey = neighbour->lkey;
	request.local.addr = neighbour->address;
	assert_eq(rdma_execute(&pair, &request).status, IBV_WC_LOC_PROT_ERR);
	assert_filled(own.data, SIZE, POISON);
	assert_undisturbed(neighbour);
}

static bool has_offset(const struct mappings *mappings, off_t offset)
{
	for (size_t i = 0; i < mappings->count; i++) {
		if (mappings->each[i].offset == offset)
			return true;
	}
	return false;
}

/* An offset that a new context has too names that context's own page. */
static void offsets_of_another_process(void)
{
	struct neighbour *neighbour = meet_neighbour();
	struct ibv_context *context = assert_created(nic_try_context());
	const struct mappings *theirs = &neighbour->mappings;
	struct mappings own = {};
	int tried = 0;

	list_mappings(&own);
	for (size_t i = 0; i < theirs->count; i++) {
		if (has_offset(&own, theirs->each[i].offset))
			continue;
		test_step("offset %#lx", theirs->each[i].offset);
		assert_true(mmap(NULL, theirs->each[i].length, PROT_WRITE,
				 MAP_SHARED, context->cmd_fd,
				 theirs->each[i].offset) == MAP_FAILED);
		assert_eq(errno, EINVAL);
		tried++;
	}
	assert_undisturbed(neighbour);
	if (!tried)
		test_skip("the device maps nothing for a queue");
}

static void limit_locked_memory(size_t bytes)
{
	assert_ok(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
}

/* It is refused before a single page is touched, and so at once. */
static void more_than_may_be_locked(void)
{
	size_t size = 1UL << 36, page = getpagesize();
	unsigned char is_resident;
	struct nic nic;
	long pinned;
	void *vast;

	drop_privileges();
	nic = nic_open();
	pinned = pinned_pages();
	limit_locked_memory((pinned + 16) * page);
	vast = mmap(NULL, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert_true(vast != MAP_FAILED);

	assert_refused(ibv_reg_mr(nic.pd, vast, size, ALL_RIGHTS), ENOMEM);
	assert_refused(ibv_reg_mr(nic.pd, vast, 17 * page, ALL_RIGHTS), ENOMEM);
	assert_ok(mincore(vast, page, &is_resident));
	assert_eq(is_resident & 1, 0);
	assert_eq(pinned_pages(), pinned);

	assert_created(ibv_reg_mr(nic.pd, vast, 16 * page, ALL_RIGHTS));
	assert_refused(ibv_reg_mr(nic.pd, vast, 1, ALL_RIGHTS), ENOMEM);
}

/* EFA's queues are the kernel's memory, which this limit does not cover. */
static void queues_count_as_locked(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct nic nic;
	long pinned;

	if (is_efa())
		test_skip("the device has no queues in user memory");
	drop_privileges();
	nic = nic_open();
	attr = plain_defaults(&nic);
	pinned = pinned_pages();
	limit_locked_memory(pinned * getpagesize());

	assert_refused(ibv_create_cq(nic.context, 64, NULL, NULL, 0), ENOMEM);
	assert_refused(ibv_create_qp_ex(nic.context, &attr), ENOMEM);
	assert_eq(pinned_pages(), pinned);
}

static void regions_that_wrap_around(void)
{
	uint64_t page = getpagesize(), own = zeroed_memory(4 * page);
	const struct {
		uint64_t start, length, iova;
	} regions[] = {
		{ own, 0, own },
		{ own, -own, own },
		{ own, page - own, own },
		{ own + 1, UINT64_MAX, own + 1 },
		{ own, (1ULL << 32) * page + page, own },
		{ -page, page, 0 },
		{ -page, 2 * page, 0 },
		{ own, 2 * page, -page },
		{ own + 1, page, 1 - page },
	};
	struct uverbs file;
	struct nic nic;

	drop_privileges();
	nic = nic_open();
	file = uverbs_of(nic.context);
	for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
		struct ib_uverbs_reg_mr_resp response;
		struct ib_uverbs_reg_mr request = {
			.start = regions[i].start,
			.length = regions[i].length,
			.hca_va = regions[i].iova,
			.pd_handle = nic.pd->handle,
			.access_flags = ALL_RIGHTS,
		};
		int error;

		test_step("region %zu", i);
		error = uverbs_command(&file, IB_USER_VERBS_CMD_REG_MR,
				       UVERBS_IO(&request, &response), NULL);
		/* That is what EFA gives where no page size fits. */
		if (!is_efa() || error != EOPNOTSUPP)
			assert_errno(error, EINVAL);
		assert_eq(pinned_pages(), 0);
	}
	assert_device_works();
}

const struct test tests[] = {
	TEST(handles_of_another_process),
	TEST_WITH(rkey_of_another_process, "read", IBV_WR_RDMA_READ),
	TEST_WITH(rkey_of_another_process, "write", IBV_WR_RDMA_WRITE),
	TEST_WITH(lkey_of_another_process, "send", IBV_WR_SEND),
	TEST_WITH(lkey_of_another_process, "read", IBV_WR_RDMA_READ),
	TEST(offsets_of_another_process),
	TEST(more_than_may_be_locked),
	TEST(queues_count_as_locked),
	TEST(regions_that_wrap_around),
	{},
};
