// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "backing.h"
#include "hns_objects.h"

/* DMA debugging objects to many regions on one page, so they take turns. */
#define REGIONS	    64
#define REGION_SIZE (3 * PAGE)

static struct nic nic;
static uint8_t *memory;

static void *create_mr(void)
{
	static unsigned int turn;

	return ibv_reg_mr(nic.pd, memory + turn++ % REGIONS * REGION_SIZE,
			  REGION_SIZE, REMOTE_READABLE);
}

static int destroy_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

/* The mailbox hears of a QP only when it leaves RESET. */
static void *initialize(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	int error;

	if (!qp)
		return NULL;
	error = connection_try_move(qp, &attr, IBV_QPS_INIT);
	if (!error)
		return qp;
	assert_ok(ibv_destroy_qp(qp));
	errno = error;
	return NULL;
}

static void *create_qp(void)
{
	return initialize(object_create_qp());
}

static void *create_xrc_target(void)
{
	return initialize(object_create_xrc_target());
}

const struct object_kind hns_kinds[] = {
	[HNS_CQ] = { object_create_cq, object_destroy_cq, "create_cq",
		     "destroy_cq" },
	[HNS_MR] = { create_mr, destroy_mr, "create_mr", "destroy_mr" },
	[HNS_SRQ] = { object_create_srq, object_destroy_srq, "create_srq",
		      "destroy_srq" },
	[HNS_QP] = { create_qp, object_destroy_qp, "modify_qp", "modify_qp" },
	[HNS_XRC_SRQ] = { object_create_xrc_srq, object_destroy_srq,
			  "create_srq", "destroy_srq" },
	[HNS_XRC_TARGET] = { create_xrc_target, object_destroy_qp, "modify_qp",
			     "modify_qp" },
};

int hns_kind_count(void)
{
	return is_hip08() ? HNS_XRC_SRQ : HNS_KINDS;
}

struct nic hns_objects_prepare(void)
{
	nic = hns_open();
	memory = mmap(NULL, REGIONS * REGION_SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(memory != MAP_FAILED);
	objects_belong_to(&nic);
	for (int kind = 0; kind < hns_kind_count(); kind++)
		assert_created(hns_kinds[kind].create());
	return nic;
}
