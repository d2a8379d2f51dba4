// SPDX-License-Identifier: GPL-2.0
/* What "rdma resource" shows of the objects. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/hns.h"

static const char *show_own(const char *kind)
{
	test_step("%s", kind);
	return run_program("rdma -dd resource show %s pid %d", kind, getpid());
}

/* Netlink has had a driver's details of SRQs since Linux 6.7. */
static bool shows_srq_details(void)
{
	return kernel_is_at_least("6.7");
}

static void shows_the_drivers_details(void)
{
	struct nic nic = hns_open();
	struct ibv_cq *cq = nic_create_cq(&nic, 200);
	struct ibv_qp_init_attr attr = {
		.qp_type = RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 256,
			 .max_recv_wr = 128,
			 .max_send_sge = 2,
			 .max_recv_sge = 1 },
	};
	struct ibv_srq_init_attr srq = { .attr = { 512, 1, 0 } };
	struct buffer region = buffer_of_small_pages(4);
	const char *line;

	assert_created(ibv_create_qp(nic.pd, &attr));
	assert_created(ibv_create_srq(nic.pd, &srq));
	assert_created(buffer_try_register(nic.pd, &region, 0));

	line = show_own("qp");
	assert_eq(number_after(line, "drv_sq_wqe_cnt"), 256);
	assert_eq(number_after(line, "drv_rq_wqe_cnt"), 128);
	line = show_own("cq");
	assert_eq(number_after(line, "drv_cq_depth"), 256);
	assert_eq(number_after(line, "drv_cqe_size"), is_hip08() ? 32 : 64);
	line = show_own("mr");
	assert_eq(number_after(line, "drv_pbl_hop_num"), 1);
	assert_eq(number_after(line, "drv_buf_pg_shift"), 12);
	if (shows_srq_details())
		assert_eq(number_after(show_own("srq"), "drv_wqe_cnt"), 512);
}

static void shows_the_ports_own_qp1(void)
{
	require_hns();
	assert_true(strstr(run_program("rdma resource show qp link %s/1 lqpn 1",
				       device_name()),
			   " type GSI state RTS "));
}

/* The context of some object of @kind must hold these 16 bits. */
static void assert_dump_has(const char *kind, uint16_t value)
{
	char bytes[32];

	snprintf(bytes, sizeof(bytes), ",%u,%u,", value & 0xff, value >> 8);
	test_step("%s", kind);
	assert_true(strstr(run_program("rdma -j -r resource show %s", kind),
			   bytes));
}

static void shows_contexts_from_firmware(void)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE,
						 { 0x5678, 0 } };
	struct ibv_srq_init_attr deep = { .attr = { 0x1000, 1, 0 } };
	struct ibv_srq_attr limit = { .srq_limit = 0xabc };
	struct nic nic = hns_open();
	struct ibv_qp_attr attr = connection_attributes(&nic, 0x4321);
	struct ibv_qp *qp = connection_create(&nic, RC);
	struct ibv_srq *srq = assert_created(ibv_create_srq(nic.pd, &deep));

	connection_bring_to(qp, &attr, IBV_QPS_RTR);
	buffer_alloc(nic.pd, 0x2345, 0);
	assert_ok(ibv_modify_cq(qp->send_cq, &moderation));
	assert_ok(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT));

	assert_dump_has("qp", attr.dest_qp_num);
	assert_dump_has("mr", 0x2345);
	assert_dump_has("cq", moderation.moderate.cq_count);
	if (shows_srq_details())
		assert_dump_has("srq", limit.srq_limit);
}

const struct test tests[] = {
	TEST(shows_the_drivers_details),
	TEST(shows_the_ports_own_qp1),
	TEST(shows_contexts_from_firmware),
	{},
};
