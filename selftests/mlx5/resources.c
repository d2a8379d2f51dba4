// SPDX-License-Identifier: GPL-2.0
/* What "rdma resource" shows of the objects. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/mlx5.h"

static const char *show_qp(uint32_t number)
{
	return run_program("rdma -dd resource show qp link %s/1 lqpn %u",
			   device_name(), number);
}

static void shows_the_peer_and_the_owner_of_a_connected_qp(void)
{
	struct pair pair = mlx5_pair(RC);
	const char *line = show_qp(pair.sender.qp->qp_num);

	assert_true(strstr(line, " type RC state RTS "));
	assert_eq(number_after(line, "rqpn"), pair.receiver.qp->qp_num);
	assert_eq(number_after(line, "sq-psn"), TEST_PSN);
	assert_eq(number_after(line, "pid"), getpid());
}

static void shows_the_ports_own_qp1(void)
{
	require_mlx5();
	assert_true(strstr(show_qp(1), " type GSI state RTS "));
}

static void shows_the_subtype_of_a_dci(void)
{
	struct pair pair = mlx5_pair(DC);
	const char *line = show_qp(pair.sender.qp->qp_num);

	assert_true(strstr(line, " state RTS "));

	/* Netlink has had subtypes since Linux 6.10. */
	if (kernel_is_at_least("6.10"))
		assert_true(strstr(line, " subtype DCI "));
}

static void shows_a_region_and_a_cq(void)
{
	struct nic nic = mlx5_open();
	struct buffer buffer = buffer_alloc(nic.pd, 1234, 0);
	struct ibv_cq *cq = nic_create_cq(&nic, 100);
	const char *line =
		run_program("rdma -dd resource show mr dev %s pid %d",
			    device_name(), getpid());

	assert_eq(number_after(line, "mrlen"), buffer.size);
	assert_eq(number_after(line, "lkey"), buffer.mr->lkey);
	line = run_program("rdma -dd resource show cq dev %s pid %d",
			   device_name(), getpid());
	assert_eq(number_after(line, "cqe"), cq->cqe);
}

/* Firmware's dump of some object of @kind must hold @word. */
static void assert_dump_has(const char *kind, uint32_t word)
{
	const char *text = run_program("rdma -j -r resource show %s", kind);
	char bytes[32];

	snprintf(bytes, sizeof(bytes), ",%u,%u,%u,%u,", word >> 24,
		 word >> 16 & 0xff, word >> 8 & 0xff, word & 0xff);
	test_step("%s", kind);
	assert_true(strstr(text, bytes));
}

static void shows_raw_dumps_from_firmware(void)
{
	struct nic nic = mlx5_open();
	struct ibv_qp *qp = ud_create(&nic);

	/* Not all firmware has them. */
	require_model();
	qp_bring_to(qp, IBV_QPS_INIT);
	buffer_alloc(nic.pd, 0x12345, 0);
	assert_dump_has("qp", TEST_QKEY);
	assert_dump_has("mr", 0x12345);
	assert_dump_has("cq", cq_number(qp->send_cq));
}

const struct test tests[] = {
	TEST(shows_the_peer_and_the_owner_of_a_connected_qp),
	TEST(shows_the_ports_own_qp1),
	TEST(shows_the_subtype_of_a_dci),
	TEST(shows_a_region_and_a_cq),
	TEST(shows_raw_dumps_from_firmware),
	{},
};
