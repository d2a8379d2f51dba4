// SPDX-License-Identifier: GPL-2.0
/* What libmlx5 asks of a context beyond the common verbs. */
#include <unistd.h>

#include "lib/mlx5.h"
#include "lib/mlx5_uverbs.h"

static void objects_can_be_imported(void)
{
	struct nic owner = mlx5_open(), guest = owner;
	struct buffer region = buffer_alloc(owner.pd, 100, REMOTE_READABLE);
	struct pair pair;

	guest.context =
		assert_created(ibv_import_device(dup(owner.context->cmd_fd)));
	guest.pd =
		assert_created(ibv_import_pd(guest.context, owner.pd->handle));
	region.mr = assert_created(ibv_import_mr(guest.pd, region.mr->handle));
	assert_eq(region.mr->length, region.size);
	pair = connected_pair(&guest, RC);
	assert_readable(&pair, &region);
}

/* A thread domain takes doorbells of its own, from further UARs. */
static void thread_domains_have_doorbells(void)
{
	bool has_blueflame = mlx5_raw_open().context.bf_reg_size;
	struct nic nic = mlx5_open();

	for (int i = 0; i < 5; i++) {
		struct ibv_parent_domain_init_attr attr = { .pd = nic.pd };
		struct nic own = nic;
		struct pair pair;

		attr.td =
			ibv_alloc_td(nic.context, &(struct ibv_td_init_attr){});

		/* Some releases of libmlx5 make none without BlueFlame. */
		if (!attr.td && !has_blueflame) {
			assert_eq(errno, EOPNOTSUPP);
			return;
		}
		assert_created(attr.td);
		own.pd = assert_created(
			ibv_alloc_parent_domain(nic.context, &attr));
		pair = connected_pair(&own, RC);
		assert_delivers(&pair, 100 + i);
	}
}

static void the_port_is_no_switch_port(void)
{
	struct nic nic = mlx5_open();
	struct mlx5dv_port port = { .flags = ~0ULL };

	assert_ok(mlx5dv_query_port(nic.context, NIC_PORT, &port));
	assert_eq(port.flags, 0);
	assert_errno(mlx5dv_query_port(nic.context, 99, &port), EINVAL);
}

const struct test tests[] = {
	TEST(objects_can_be_imported),
	TEST(thread_domains_have_doorbells),
	TEST(the_port_is_no_switch_port),
	{},
};
