// SPDX-License-Identifier: GPL-2.0
/* The hardware counters in sysfs. Nothing else may use the device meanwhile. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/counters.h"
#include "lib/efa.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define SIZE  300
#define COUNT 7

/* The port counters that only work requests move. */
static const char *const work_counters[] = {
	"send_bytes",	     "send_wrs",
	"recv_bytes",	     "recv_wrs",
	"rdma_read_wrs",     "rdma_read_bytes",
	"rdma_read_wr_err",  "rdma_read_resp_bytes",
	"rdma_write_wrs",    "rdma_write_bytes",
	"rdma_write_wr_err", "rdma_write_recv_bytes",
};

struct snapshot {
	uint64_t values[ARRAY_SIZE(work_counters)];
};

struct change {
	const char *counter;
	uint64_t amount;
};

static struct snapshot take_snapshot(void)
{
	struct snapshot snapshot;

	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(work_counters); i++)
		snapshot.values[i] = port_counter(work_counters[i]);
	return snapshot;
}

/* Firmware may account for a request some time after completing it. */
static uint64_t wait_for_counter(const char *name, uint64_t at_least)
{
	uint64_t value;

	test_step("%s", name);
	while ((value = port_counter(name)) < at_least)
		test_wait_for("the counter to catch up");
	return value;
}

/* The counters in @changes moved by their amounts, and the others not at all. */
static void assert_changes(const struct snapshot *before,
			   const struct change *changes)
{
	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(work_counters); i++) {
		uint64_t expected = before->values[i];

		for (const struct change *c = changes; c->counter; c++)
			if (!strcmp(c->counter, work_counters[i]))
				expected += c->amount;
		assert_eq(wait_for_counter(work_counters[i], expected),
			  expected);
	}
}

static void sends_and_receives(void)
{
	struct pair pair = srd_pair();
	struct snapshot before = take_snapshot();

	for (int i = 0; i < COUNT; i++)
		assert_delivers(&pair, SIZE);
	assert_changes(&before, (struct change[]){
					{ "send_wrs", COUNT },
					{ "send_bytes", COUNT * SIZE },
					{ "recv_wrs", COUNT },
					{ "recv_bytes", COUNT * SIZE },
					{},
				});
}

static struct snapshot transfer_many(enum efa_feature feature,
				     enum ibv_wr_opcode opcode, int access)
{
	struct pair pair = srd_pair();
	struct buffer local, remote;
	struct snapshot before;

	require_feature(&pair.nic, feature);
	local = buffer_alloc(pair.nic.pd, SIZE, IBV_ACCESS_LOCAL_WRITE);
	remote = buffer_alloc(pair.nic.pd, SIZE, access);
	before = take_snapshot();
	for (int i = 0; i < COUNT; i++)
		rdma_transfer(&pair, opcode, &local, &remote);
	return before;
}

static void rdma_reads(void)
{
	struct snapshot before = transfer_many(
		FEATURE_RDMA_READ, IBV_WR_RDMA_READ, REMOTE_READABLE);

	assert_changes(&before,
		       (struct change[]){
			       { "rdma_read_wrs", COUNT },
			       { "rdma_read_bytes", COUNT * SIZE },
			       { "rdma_read_resp_bytes", COUNT * SIZE },
			       {},
		       });
}

static void rdma_writes(void)
{
	struct snapshot before = transfer_many(
		FEATURE_RDMA_WRITE, IBV_WR_RDMA_WRITE, REMOTE_WRITABLE);

	assert_changes(&before,
		       (struct change[]){
			       { "rdma_write_wrs", COUNT },
			       { "rdma_write_bytes", COUNT * SIZE },
			       { "rdma_write_recv_bytes", COUNT * SIZE },
			       {},
		       });
}

static void failed_rdma(long opcode)
{
	bool reads = opcode == IBV_WR_RDMA_READ;
	const char *errors = reads ? "rdma_read_wr_err" : "rdma_write_wr_err";
	struct pair pair = srd_pair();
	struct buffer local_only =
		buffer_alloc(pair.nic.pd, SIZE, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request request =
		rdma_request(opcode, &local_only, &local_only);
	uint64_t expected;

	require_feature(&pair.nic,
			reads ? FEATURE_RDMA_READ : FEATURE_RDMA_WRITE);
	counters_refresh();
	expected = port_counter(errors) + 1;
	assert_eq(rdma_failure(&pair, &request), CODE_BAD_REMOTE_ADDRESS);
	assert_eq(wait_for_counter(errors, expected), expected);
}

/* These include the transport's own headers and packets, so only a floor. */
static void packets_on_the_wire(void)
{
	static const struct change floors[] = {
		{ "tx_pkts", 1 },
		{ "rx_pkts", 1 },
		{ "tx_bytes", SIZE },
		{ "rx_bytes", SIZE },
	};
	struct pair pair = srd_pair();
	uint64_t before[ARRAY_SIZE(floors)];

	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(floors); i++)
		before[i] = port_counter(floors[i].counter);
	assert_delivers(&pair, SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(floors); i++)
		wait_for_counter(floors[i].counter,
				 before[i] + floors[i].amount);
}

static void admin_commands(void)
{
	struct nic nic = efa_open();
	uint64_t submitted = firmware_commands();
	uint64_t completed = device_counter("completed_cmds");
	uint64_t failed = device_counter("cmds_err");

	for (int i = 0; i < COUNT; i++)
		assert_ok(ibv_dealloc_pd(
			assert_created(ibv_alloc_pd(nic.context))));

	assert_eq(firmware_commands() - submitted, 2 * COUNT);
	assert_eq(device_counter("completed_cmds") - completed, 2 * COUNT);
	assert_eq(device_counter("cmds_err"), failed);
}

/* Each verb fails a different number of times, so that a mix-up shows. */
static void refused_verbs(void)
{
	static const char *const counters[] = {
		"alloc_ucontext_err", "alloc_pd_err",  "create_ah_err",
		"reg_mr_err",	      "create_cq_err", "create_qp_err",
		"mmap_err",
	};
	static const uint8_t garbage[64] = { [63] = 1 };
	const struct uverbs_io *refused = UVERBS_IN(&garbage);
	struct raw_context raw = raw_open();
	struct uverbs file = raw_open_file();
	struct raw_cq cq = raw_cq_defaults(&raw);
	struct raw_qp qp = raw_srd_defaults(&raw);
	uint64_t before[ARRAY_SIZE(counters)];
	uint32_t handle;

	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		before[i] = device_counter(counters[i]);

	assert_errno(uverbs_get_context(&file,
					&(struct uverbs_io){ .in_size = 16 }),
		     EFAULT);
	for (int i = 0; i < 2; i++)
		assert_errno(uverbs_alloc_pd(&raw.file, &handle, refused),
			     EOPNOTSUPP);
	for (int i = 0; i < 3; i++)
		assert_errno(raw_create_ah(&raw, &handle, refused), EOPNOTSUPP);
	for (int i = 0; i < 4; i++)
		assert_errno(uverbs_reg_mr(&raw.file, raw.pd, &handle, refused),
			     EOPNOTSUPP);
	for (int i = 0; i < 5; i++)
		assert_errno(raw_create_cq(&raw, &cq, refused), EOPNOTSUPP);
	for (int i = 0; i < 6; i++)
		assert_errno(raw_create_qp(&raw, &qp, refused), EOPNOTSUPP);
	for (int i = 0; i < 7; i++)
		assert_true(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
				 raw.file.fd, 1ULL << 40) == MAP_FAILED);

	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		test_step("%s", counters[i]);
		assert_eq(device_counter(counters[i]) - before[i], i + 1);
	}
}

const struct test tests[] = {
	TEST(sends_and_receives),
	TEST(rdma_reads),
	TEST(rdma_writes),
	TEST_WITH(failed_rdma, "read", IBV_WR_RDMA_READ),
	TEST_WITH(failed_rdma, "write", IBV_WR_RDMA_WRITE),
	TEST(packets_on_the_wire),
	TEST(admin_commands),
	TEST(refused_verbs),
	{},
};
