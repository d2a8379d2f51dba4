// SPDX-License-Identifier: GPL-2.0
/*
 * Address handles. Firmware takes one per destination and PD, so all of a
 * PD's handles to one GID share a struct efa_peer.
 */
#include <linux/slab.h>

#include "efa.h"

struct efa_peer {
	struct rb_node node;
	u8 gid[EFA_GID_SIZE];
	unsigned int users;
	/* Held while firmware creates the handle; guards what follows. */
	struct mutex lock;
	bool created;
	u16 handle;
};

#define to_efa_ah(ptr)	 container_of(ptr, struct efa_ah, ibah)
#define to_efa_peer(ptr) rb_entry(ptr, struct efa_peer, node)

static int compare_gid(const void *gid, const struct rb_node *node)
{
	return memcmp(gid, to_efa_peer(node)->gid, EFA_GID_SIZE);
}

static bool sorts_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_gid(to_efa_peer(node)->gid, other) < 0;
}

static struct efa_peer *find_or_add_peer(struct efa_pd *pd, const u8 *gid)
{
	struct rb_node *node = rb_find(gid, &pd->peers, compare_gid);
	struct efa_peer *peer;

	lockdep_assert_held(&pd->peers_lock);
	if (node)
		return to_efa_peer(node);

	peer = kzalloc_obj(*peer);
	if (!peer)
		return NULL;

	memcpy(peer->gid, gid, sizeof(peer->gid));
	mutex_init(&peer->lock);
	rb_add(&peer->node, &pd->peers, sorts_before);
	return peer;
}

static struct efa_peer *get_peer(struct efa_pd *pd, const u8 *gid)
{
	struct efa_peer *peer;

	mutex_lock(&pd->peers_lock);
	peer = find_or_add_peer(pd, gid);
	if (peer)
		peer->users++;
	mutex_unlock(&pd->peers_lock);
	return peer;
}

static int create_in_firmware(struct efa_pd *pd, struct efa_peer *peer)
{
	struct efa_cmd_create_ah cmd = { .pd = cpu_to_le16(pd->pdn) };
	struct efa_reply_number reply;
	struct efa_command command = {
		.opcode = EFA_OP_CREATE_AH,
		EFA_CMD(cmd),
		EFA_REPLY(reply),
	};
	int err;

	lockdep_assert_held(&peer->lock);

	memcpy(cmd.gid, peer->gid, sizeof(cmd.gid));
	err = efa_admin_run(&to_efa_dev(pd->ibpd.device)->fw, &command);
	if (err)
		return err;

	peer->handle = le16_to_cpu(reply.number);
	peer->created = true;
	return 0;
}

static void destroy_in_firmware(struct efa_pd *pd, struct efa_peer *peer)
{
	struct efa_cmd_destroy_ah cmd = {
		.ah = cpu_to_le16(peer->handle),
		.pd = cpu_to_le16(pd->pdn),
	};
	struct efa_command command = {
		.opcode = EFA_OP_DESTROY_AH,
		EFA_CMD(cmd),
	};

	efa_admin_discard(&to_efa_dev(pd->ibpd.device)->fw, &command);
}

static void put_peer(struct efa_pd *pd, struct efa_peer *peer)
{
	/* The lock keeps a new handle to this GID from overtaking the destroy. */
	mutex_lock(&pd->peers_lock);
	if (!--peer->users) {
		if (peer->created)
			destroy_in_firmware(pd, peer);
		rb_erase(&peer->node, &pd->peers);
		kfree(peer);
	}
	mutex_unlock(&pd->peers_lock);
}

static int create_ah(struct efa_ah *ah, const struct rdma_ah_attr *attr,
		     struct ib_udata *udata)
{
	struct efa_pd *pd = to_efa_pd(ah->ibah.pd);
	struct efa_ibv_create_ah_resp resp = {};
	int err;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	ah->peer = get_peer(pd, rdma_ah_read_grh(attr)->dgid.raw);
	if (!ah->peer)
		return -ENOMEM;

	mutex_lock(&ah->peer->lock);
	if (!ah->peer->created)
		err = create_in_firmware(pd, ah->peer);
	resp.efa_address_handle = ah->peer->handle;
	mutex_unlock(&ah->peer->lock);

	if (!err)
		err = ib_respond_udata(udata, resp);
	if (err)
		put_peer(pd, ah->peer);
	return err;
}

/* Only user space creates and destroys these, so both may sleep. */
int efa_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		  struct ib_udata *udata)
{
	int err = create_ah(to_efa_ah(ibah), init->ah_attr, udata);

	return efa_count_error(&to_efa_dev(ibah->device)->errors.create_ah,
			       err);
}

int efa_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	put_peer(to_efa_pd(ibah->pd), to_efa_ah(ibah)->peer);
	return 0;
}
