// SPDX-License-Identifier: GPL-2.0
/* The port's counters in sysfs. */
#include "lib/counters.h"
#include "lib/mlx5.h"

#define STANDARD "/sys/class/infiniband/%s/ports/1/counters/%s"

struct change {
	const char *name;
	uint64_t by, before;
};

static void note(struct change *changes)
{
	counters_refresh();
	for (; changes->name; changes++)
		changes->before = port_counter(changes->name);
}

static void assert_changed(const struct change *changes)
{
	counters_refresh();
	for (; changes->name; changes++) {
		test_step("%s", changes->name);
		assert_eq(port_counter(changes->name) - changes->before,
			  changes->by);
	}
}

static void requests_are_counted(long transport)
{
	struct change changes[] = {
		{ "rx_write_requests", .by = 3 },
		{ "rx_read_requests", .by = 2 },
		{ "rx_atomic_requests", .by = 1 },
		{ "req_cqe_error", .by = 0 },
		{},
	};
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct pair pair = mlx5_pair(transport);
	struct buffer buffer = buffer_alloc(pair.nic.pd, 8, REMOTE_ANYTHING);

	note(changes);
	for (size_t kind = 0; kind < ARRAY_SIZE(opcodes); kind++)
		for (uint64_t i = 0; i < changes[kind].by; i++)
			rdma_transfer(&pair, opcodes[kind], &buffer, &buffer);
	assert_changed(changes);
}

static void errors_are_counted(void)
{
	struct change changes[] = {
		{ "req_remote_access_errors", .by = 1 },
		{ "resp_remote_access_errors", .by = 1 },
		{ "req_cqe_flush_error", .by = 2 },
		{ "req_cqe_error", .by = 3 },
		{ "req_remote_invalid_request", .by = 0 },
		{},
	};
	struct pair pair = mlx5_pair(RC);
	struct buffer buffer = buffer_alloc(pair.nic.pd, 8, 0);

	note(changes);
	for (int i = 0; i < 3; i++)
		assert_ne(rdma_outcome(&pair, IBV_WR_RDMA_WRITE, &buffer,
				       &buffer),
			  IBV_WC_SUCCESS);
	assert_changed(changes);
}

static void packets_are_counted(void)
{
	static const char *const names[] = {
		"port_xmit_packets",	"port_rcv_packets",
		"unicast_xmit_packets", "unicast_rcv_packets",
		"port_xmit_data",	"port_rcv_data",
	};
	struct pair pair = mlx5_pair(RC);
	uint64_t before[ARRAY_SIZE(names)];

	/* Loopback need not count on a real port. */
	require_model();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		before[i] = read_number(STANDARD, device_name(), names[i]);
	assert_delivers(&pair, 400);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		test_step("%s", names[i]);
		assert_eq(read_number(STANDARD, device_name(), names[i]) -
				  before[i],
			  i < 4 ? 1 : 100);
	}
}

static void clear_counter(const char *name)
{
	lab_set("counter=%s:0", name);
}

static void set_counter(const char *name, unsigned int value)
{
	require_model();
	test_step("%s", name);
	test_defer(clear_counter, name);
	lab_set("counter=%s:%u", name, value);
}

static void each_comes_from_its_own_field(void)
{
	/* InfiniBand has only the first two. */
	static const char *const names[] = {
		"duplicate_request", "implied_nak_seq_err",
		"roce_adp_retrans",  "roce_slow_restart_trans",
		"rp_cnp_handled",    "np_cnp_sent",
	};
	struct nic nic = mlx5_open();

	for (size_t i = 0; i < (is_roce(&nic) ? ARRAY_SIZE(names) : 2); i++) {
		uint64_t before = port_counter(names[i]);

		set_counter(names[i], 1000 + i);
		counters_refresh();
		assert_eq(port_counter(names[i]) - before, 1000 + i);
	}
}

static void link_errors_come_from_their_own_fields(void)
{
	static const char *const names[][2] = {
		{ "symbol_error_counter", "symbol_error" },
		{ "link_downed_counter", "link_downed" },
		{ "port_rcv_errors", "port_rcv_errors" },
		{ "port_xmit_discards", "port_xmit_discards" },
		{ "vl_15_dropped", "VL15_dropped" },
		{ "port_xmit_wait", "port_xmit_wait" },
	};

	require_mlx5();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		set_counter(names[i][0], 100 + i);
		assert_eq(read_number(STANDARD, device_name(), names[i][1]),
			  100 + i);
	}
}

const struct test tests[] = {
	TEST_WITH(requests_are_counted, "rc", RC),
	TEST_WITH(requests_are_counted, "dc", DC),
	TEST(errors_are_counted),
	TEST(packets_are_counted),
	TEST(each_comes_from_its_own_field),
	TEST(link_errors_come_from_their_own_fields),
	{},
};
