// SPDX-License-Identifier: GPL-2.0
/* The counters in sysfs, which only HIP09 has. */
#include "lib/counters.h"
#include "lib/hns.h"

#define COUNTERS "/sys/class/infiniband/%s/ports/1/hw_counters"

#define MESSAGES 3

static const char *const names[] = {
	"rx_rc_pkt",
	"rx_uc_pkt",
	"rx_ud_pkt",
	"rx_xrc_pkt",
	"rx_pkt",
	"rx_err_pkt",
	"rx_cnp_pkt",
	"tx_rc_pkt",
	"tx_uc_pkt",
	"tx_ud_pkt",
	"tx_xrc_pkt",
	"tx_pkt",
	"tx_err_pkt",
	"tx_cnp_pkt",
	"trp_get_mpt_err_pkt",
	"trp_get_irrl_err_pkt",
	"ecn_doorbell",
	"rx_buffer",
	"trp_rx_sof",
	"cq_cqe",
	"cq_poe",
	"cq_notify",
};

static void only_hip09_has_them(void)
{
	require_hns();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		test_step("%s", names[i]);
		assert_eq(file_exists(COUNTERS "/%s", device_name(), names[i]),
			  !is_hip08());
	}
}

static void traffic_is_counted(void)
{
	static const struct {
		const char *name;
		int per_message;
	} counted[] = {
		{ "tx_pkt", 1 },
		{ "rx_pkt", 1 },
		{ "cq_cqe", 2 },
		{ "rx_err_pkt", 0 },
	};
	uint64_t before[ARRAY_SIZE(counted)];
	struct pair pair;

	require_hip09();
	pair = ud_pair();
	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(counted); i++)
		before[i] = port_counter(counted[i].name);
	for (int i = 0; i < MESSAGES; i++)
		assert_delivers(&pair, 100);

	counters_refresh();
	for (size_t i = 0; i < ARRAY_SIZE(counted); i++) {
		test_step("%s", counted[i].name);
		assert_eq(port_counter(counted[i].name) - before[i],
			  MESSAGES * counted[i].per_message);
	}
}

static void a_refused_query_is_an_error(void)
{
	require_hip09();
	counters_refresh();
	refuse_next("counters");
	assert_true(!try_read_text(COUNTERS "/tx_pkt", device_name()));
	assert_true(try_read_text(COUNTERS "/tx_pkt", device_name()));
}

const struct test tests[] = {
	TEST(only_hip09_has_them),
	TEST(traffic_is_counted),
	TEST(a_refused_query_is_an_error),
	{},
};
