// SPDX-License-Identifier: GPL-2.0
#include "objects.h"

static struct nic nic;
static struct ibv_xrcd *domain;
static struct ibv_qp_init_attr_ex rc_attr;

void objects_belong_to(const struct nic *owner)
{
	nic = *owner;
	rc_attr = connection_defaults(&nic, RC);
	if (nic.limits.device_cap_flags & IBV_DEVICE_XRC)
		domain = assert_created(object_create_xrcd());
}

void *object_create_pd(void)
{
	return ibv_alloc_pd(nic.context);
}

int object_destroy_pd(void *pd)
{
	return ibv_dealloc_pd(pd);
}

void *object_create_cq(void)
{
	return ibv_create_cq(nic.context, 512, NULL, NULL, 0);
}

int object_destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

void *object_create_srq(void)
{
	struct ibv_srq_init_attr attr = { .attr = { 512, 1, 0 } };

	return ibv_create_srq(nic.pd, &attr);
}

void *object_create_xrc_srq(void)
{
	return xrc_srq_try_create(&nic, domain, rc_attr.recv_cq);
}

int object_destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

void *object_create_xrcd(void)
{
	return xrcd_try_open(&nic, -1);
}

int object_destroy_xrcd(void *xrcd)
{
	return ibv_close_xrcd(xrcd);
}

void *object_create_qp(void)
{
	struct ibv_qp_init_attr_ex attr = rc_attr;

	return ibv_create_qp_ex(nic.context, &attr);
}

void *object_create_xrc_target(void)
{
	return xrc_target_try_create(&nic, domain);
}

int object_destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}
