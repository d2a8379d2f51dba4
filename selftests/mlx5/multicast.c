// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast among the QPs of one port. No subnet manager is asked, because the
 * device itself loops such messages back.
 */
#include <arpa/inet.h>

#include "lib/host.h"
#include "lib/mlx5.h"

#define GROUP_LID 0xc123
#define GROUP_QP  0xffffff
#define SIZE	  100

struct group {
	struct pair pair;
	union ibv_gid gid;
	struct buffer message;
};

static struct group set_up(void)
{
	struct group group = { .pair.nic = mlx5_open() };
	const struct nic *nic = &group.pair.nic;
	struct ibv_ah_attr address = nic_address(nic);
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(nic->gid.raw);

	/* A message to a group also leaves the host. */
	require_disruption();
	assert_eq(inet_pton(AF_INET6,
			    is_ipv4 ? "::ffff:239.1.2.3" : "ff12::123",
			    &group.gid),
		  1);
	address.grh.dgid = group.gid;
	address.dlid = GROUP_LID;
	group.pair.sender = endpoint_start(nic, ud_create(nic));
	group.pair.sender.ah = assert_created(ibv_create_ah(nic->pd, &address));
	group.message = buffer_alloc(nic->pd, SIZE, 0);
	return group;
}

static struct endpoint join(const struct group *group, struct ibv_qp *qp)
{
	struct endpoint member = endpoint_start(&group->pair.nic, qp);

	assert_ok(ibv_attach_mcast(qp, &group->gid, GROUP_LID));
	return member;
}

/* Send to the group, of which the last of @members must still be one. */
static void assert_reaches(struct group *group,
			   const struct endpoint members[2], bool first_too)
{
	struct buffer sinks[2];

	pattern_fill(group->message.data, SIZE, first_too);
	for (int i = 0; i < 2; i++) {
		sinks[i] = buffer_alloc(group->pair.nic.pd, 2 * SIZE,
					IBV_ACCESS_LOCAL_WRITE);
		post_receive(&members[i], &sinks[i]);
	}
	group->pair.receiver.qp = &(struct ibv_qp){ .qp_num = GROUP_QP };
	post_send(&group->pair, &group->message);
	group->pair.receiver.qp = NULL;
	assert_completion(group->pair.sender.qp->send_cq, IBV_WC_SUCCESS);

	for (int i = !first_too; i < 2; i++) {
		assert_completion(members[i].qp->recv_cq, IBV_WC_SUCCESS);
		assert_pattern(sinks[i].data + header_size(&members[i]), SIZE,
			       first_too);
	}
	assert_no_completion(members[0].qp->recv_cq);
}

static void members_receive_until_they_leave(void)
{
	struct group group = set_up();
	struct endpoint members[] = {
		join(&group, ud_create(&group.pair.nic)),
		join(&group, ud_create(&group.pair.nic)),
	};

	assert_reaches(&group, members, true);
	assert_errno(ibv_destroy_qp(members[0].qp), EBUSY);
	assert_ok(ibv_detach_mcast(members[0].qp, &group.gid, GROUP_LID));
	assert_reaches(&group, members, false);
}

static void a_sender_can_block_its_own_messages(void)
{
	struct group group = set_up();
	struct ibv_qp_init_attr_ex attr = qp_defaults(&group.pair.nic);
	struct endpoint members[2];

	attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
	members[0] = join(&group, assert_created(ibv_create_qp_ex(
					  group.pair.nic.context, &attr)));
	members[1] = join(&group, ud_create(&group.pair.nic));
	group.pair.sender.qp = members[0].qp;
	assert_reaches(&group, members, false);
}

static void a_refused_join_leaves_the_qp_free(void)
{
	struct group group = set_up();
	struct ibv_qp *qp = group.pair.sender.qp;

	fail_next_command("attach_to_mcg");
	assert_errno(ibv_attach_mcast(qp, &group.gid, GROUP_LID),
		     FIRMWARE_ERRNO);
	assert_ok(ibv_destroy_qp(qp));
}

const struct test tests[] = {
	TEST(members_receive_until_they_leave),
	TEST(a_sender_can_block_its_own_messages),
	TEST(a_refused_join_leaves_the_qp_free),
	{},
};
