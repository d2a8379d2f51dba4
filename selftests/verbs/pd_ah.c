// SPDX-License-Identifier: GPL-2.0
/* Protection domains and address handles. */
#include <pthread.h>

#include "lib/endpoint.h"
#include "lib/mlx5_host.h"

enum victim {
	OLDER,
	NEWER
};

static void pd_outlives_its_objects(void)
{
	struct nic nic = nic_open();
	struct buffer buffer = buffer_alloc(nic.pd, 64, 0);
	struct ibv_ah *ah;

	assert_errno(ibv_dealloc_pd(nic.pd), EBUSY);
	ah = nic_create_ah(&nic);
	buffer_free(&buffer);

	/* On InfiniBand, libmlx5 makes an AH without telling the kernel. */
	if (!is_mlx5() || nic.port.link_layer == IBV_LINK_LAYER_ETHERNET)
		assert_errno(ibv_dealloc_pd(nic.pd), EBUSY);
	assert_ok(ibv_destroy_ah(ah));
	assert_ok(ibv_dealloc_pd(nic.pd));
}

static void key_of_another_pd_does_not_work(void)
{
	struct pair pair = plain_pair();
	struct ibv_pd *other = assert_created(ibv_alloc_pd(pair.nic.context));
	struct buffer foreign = buffer_alloc(other, 64, 0);

	post_send(&pair, &foreign);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_LOC_PROT_ERR);
}

static void ah_needs_a_valid_port(void)
{
	struct nic nic = nic_open();
	struct ibv_ah_attr address = nic_address(&nic);

	require_datagrams();
	address.port_num = nic.limits.phys_port_cnt + 1;
	assert_true(!ibv_create_ah(nic.pd, &address));

	/* libmlx5 refuses by itself, and sets no errno. */
	if (!is_mlx5())
		assert_eq(errno, EINVAL);
}

/* The two handles may share one firmware object, which must stay. */
static void twin_ah_survives_in_one_pd(long victim)
{
	struct pair pair = ud_pair();

	assert_ok(ibv_destroy_ah(victim == OLDER ? pair.sender.ah :
						   pair.receiver.ah));
	if (victim == OLDER)
		pair.sender.ah = pair.receiver.ah;
	assert_delivers(&pair, 64);

	assert_ok(ibv_destroy_ah(pair.sender.ah));
	pair.sender.ah = nic_create_ah(&pair.nic);
	assert_delivers(&pair, 65);
}

static void twin_ah_survives_in_another_pd(long victim)
{
	struct nic nics[2] = { nic_open() };
	struct endpoint endpoints[2];
	int survivor = !victim;

	nics[NEWER] = nics[OLDER];
	nics[NEWER].pd = assert_created(ibv_alloc_pd(nics[OLDER].context));
	for (int i = OLDER; i <= NEWER; i++)
		endpoints[i] = endpoint_start(&nics[i], ud_create(&nics[i]));

	endpoint_destroy(&endpoints[victim]);
	assert_ok(ibv_dealloc_pd(nics[victim].pd));
	assert_delivers(&(struct pair){ nics[survivor], endpoints[survivor],
					endpoints[survivor] },
			64);
}

static void *send_through_new_ahs(void *shared_nic)
{
	struct pair pair = { .nic = *(struct nic *)shared_nic };

	pair.sender.qp = ud_create(&pair.nic);
	pair.receiver = pair.sender;
	qp_bring_to(pair.sender.qp, IBV_QPS_RTS);
	for (int round = 0; round < 8; round++) {
		pair.sender.ah = nic_create_ah(&pair.nic);
		assert_delivers(&pair, round);
		assert_ok(ibv_destroy_ah(pair.sender.ah));
	}
	return NULL;
}

/* One thread's last destroy races with another's first create. */
static void threads_share_a_peer(void)
{
	struct nic nic = nic_open();
	pthread_t threads[3];

	require_datagrams();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_create(&threads[i], NULL,
					 send_through_new_ahs, &nic));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_join(threads[i], NULL));
}

const struct test tests[] = {
	TEST(pd_outlives_its_objects),
	TEST(key_of_another_pd_does_not_work),
	TEST(ah_needs_a_valid_port),
	TEST_WITH(twin_ah_survives_in_one_pd, "older_destroyed", OLDER),
	TEST_WITH(twin_ah_survives_in_one_pd, "newer_destroyed", NEWER),
	TEST_WITH(twin_ah_survives_in_another_pd, "older_destroyed", OLDER),
	TEST_WITH(twin_ah_survives_in_another_pd, "newer_destroyed", NEWER),
	TEST(threads_share_a_peer),
	{},
};
