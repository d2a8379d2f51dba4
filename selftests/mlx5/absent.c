// SPDX-License-Identifier: GPL-2.0
/*
 * What our driver lacks is not advertised, and is refused. The errno is
 * EOPNOTSUPP, or EINVAL where libmlx5 sees a limit of 0 and does not even ask.
 */
#include "lib/mlx5_ethernet.h"

/* The model lacks these too, so the in-tree driver is the judge there. */
static struct nic open_plain_device(struct ibv_device_attr_ex *limits)
{
	struct nic nic = mlx5_open();

	if (!in_lab())
		require_verbena("has this feature");
	assert_ok(ibv_query_device_ex(nic.context, NULL, limits));
	return nic;
}

static void devx(void)
{
	struct mlx5dv_context_attr attr = { .flags =
						    MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);
	uint32_t in[4] = { htobe32(0x01000000) }, out[4];

	assert_true(!mlx5dv_open_device(nic.context->device, &attr));
	assert_ne(mlx5dv_devx_general_cmd(nic.context, in, sizeof(in), out,
					  sizeof(out)),
		  0);
	assert_device_works();
}

static void on_demand_paging(void)
{
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);

	assert_eq(limits.odp_caps.general_caps, 0);
	assert_true(!ibv_reg_mr(nic.pd, memory_alloc(64), 64,
				IBV_ACCESS_ON_DEMAND));

	/* ib_core refuses before the driver is asked, on 6.1 with EINVAL. */
	assert_true(errno == EOPNOTSUPP || errno == EINVAL);
}

static void device_memory(void)
{
	struct ibv_alloc_dm_attr attr = { .length = 64 };
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);

	assert_eq(limits.max_dm_size, 0);
	assert_refused(ibv_alloc_dm(nic.context, &attr), EINVAL);
}

static void tag_matching(void)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = SRQ_DEPTH, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_TM,
		.srq_type = IBV_SRQT_TM,
		.tm_cap = { .max_num_tags = 8, .max_ops = 8 },
	};
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);

	assert_eq(limits.tm_caps.max_num_tags, 0);
	attr.pd = nic.pd;
	attr.cq = nic_create_cq(&nic, 8);
	assert_refused(ibv_create_srq_ex(nic.context, &attr), EINVAL);
}

static void cqe_compression(void)
{
	struct mlx5dv_context caps = {
		.comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION
	};
	struct mlx5dv_cq_init_attr compressed = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE,
		.cqe_comp_res_format = MLX5DV_CQE_RES_FORMAT_HASH,
	};
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);

	assert_ok(mlx5dv_query_device(nic.context, &caps));
	assert_eq(caps.cqe_comp_caps.max_num, 0);
	assert_true(!mlx5dv_create_cq(nic.context,
				      &(struct ibv_cq_init_attr_ex){ .cqe = 8 },
				      &compressed));
}

static void raw_packets_on_infiniband(void)
{
	struct ibv_device_attr_ex limits;
	struct nic nic = open_plain_device(&limits);
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);

	if (is_roce(&nic))
		test_skip("needs InfiniBand");
	require_verbena("asks firmware for the parts of such a QP");
	assert_eq(limits.raw_packet_caps, 0);
	assert_eq(limits.max_wq_type_rq, 0);
	assert_refused(ibv_create_qp_ex(nic.context, &attr), EOPNOTSUPP);
	assert_refused(wq_try_create(&nic, attr.recv_cq, 0), EOPNOTSUPP);
}

static void other_flows(void)
{
	struct flow plain = flow_of_tests(), sniffer = flow_empty();
	struct flow egress = plain, tunnel = plain;
	struct nic nic = ethernet_open();
	struct ibv_qp *qp = raw_qp(&nic);

	require_verbena("has tunnels, and takes flows for UD QPs");
	sniffer.attr.type = IBV_FLOW_ATTR_SNIFFER;
	egress.attr.flags = IBV_FLOW_ATTR_FLAGS_EGRESS;
	flow_add(&tunnel, tunnel, VXLAN_TUNNEL);
	assert_refused(ibv_create_flow(qp, &sniffer.attr), EOPNOTSUPP);
	assert_refused(ibv_create_flow(qp, &egress.attr), EOPNOTSUPP);
	assert_refused(ibv_create_flow(qp, &tunnel.attr), EOPNOTSUPP);
	assert_refused(ibv_create_flow(ud_create(&nic), &plain.attr),
		       EOPNOTSUPP);
}

const struct test tests[] = {
	TEST(devx),
	TEST(on_demand_paging),
	TEST(device_memory),
	TEST(tag_matching),
	TEST(cqe_compression),
	TEST(raw_packets_on_infiniband),
	TEST(other_flows),
	{},
};
