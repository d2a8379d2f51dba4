// SPDX-License-Identifier: GPL-2.0
/* Each verb by itself, on a device that has run it before. */
#include <errno.h>

#include "bench.h"

/* Runs while no other context is open, as at the start of a job. */
static void opening(void)
{
	struct ibv_device *device = find_device();
	struct ibv_context *context;

	measure("open", context = need(ibv_open_device(device), "open"));
	measure("close", check(ibv_close_device(context), "close"));
}

/* For a verb that returns its status. */
#define measure_call(name, call) measure(name, check(call, name))

static void queries(struct nic *nic)
{
	struct ibv_context *context = nic->context;
	struct ibv_device_attr_ex device;
	union ibv_gid gid;

	measure_call("query_device",
		     ibv_query_device(context, &device.orig_attr));
	measure_call("query_device_ex",
		     ibv_query_device_ex(context, NULL, &device));
	measure_call("query_port",
		     ibv_query_port(context, NIC_PORT, &nic->port));
	measure_call("query_gid",
		     ibv_query_gid(context, NIC_PORT, options.gid_index, &gid));
}

static void memory(struct nic *nic)
{
	struct ibv_pd *pd;
	struct ibv_mr *mr;

	measure("alloc_pd", pd = need(ibv_alloc_pd(nic->context), "alloc_pd"));
	measure_call("dealloc_pd", ibv_dealloc_pd(pd));
	measure("reg_mr", mr = reg_page(nic));
	measure_call("dereg_mr", ibv_dereg_mr(mr));
}

static void completion_queue(struct nic *nic)
{
	struct ibv_cq *cq;

	measure("create_cq", cq = create_cq(nic));
	measure_call("destroy_cq", ibv_destroy_cq(cq));
}

static void shared_queue(struct nic *nic)
{
	struct ibv_srq_attr attr = {};
	struct ibv_srq *srq;

	if (!nic->limits.max_srq)
		return;

	measure("create_srq", srq = create_srq(nic));
	measure_call("modify_srq", ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
	measure_call("query_srq", ibv_query_srq(srq, &attr));
	measure_call("destroy_srq", ibv_destroy_srq(srq));
}

static void queue_pair(struct nic *nic)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;

	measure("create_qp", qp = create_qp(nic));
	measure("modify_qp to INIT", modify_qp(nic, qp, IBV_QPS_INIT));
	measure("modify_qp to RTR", modify_qp(nic, qp, IBV_QPS_RTR));
	measure("modify_qp to RTS", modify_qp(nic, qp, IBV_QPS_RTS));
	measure_call("query_qp", ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	measure_call("destroy_qp", ibv_destroy_qp(qp));
}

static struct ibv_ah *create_ah(struct nic *nic)
{
	return need(ibv_create_ah(nic->pd, &nic->self), "create_ah");
}

static void address_handles(struct nic *nic)
{
	struct ibv_ah *first, *second;

	/* HIP08's library makes none, and sets no errno. */
	errno = 0;
	first = ibv_create_ah(nic->pd, &nic->self);
	if (!first && !errno)
		return;
	check(ibv_destroy_ah(need(first, "create_ah")), "destroy_ah");

	measure("create_ah", first = create_ah(nic));
	measure("create_ah, known peer", second = create_ah(nic));
	check(ibv_destroy_ah(second), "destroy_ah");
	measure_call("destroy_ah", ibv_destroy_ah(first));
}

void bench_verbs(void)
{
	struct nic nic;

	for_each_sample(options.samples)
		opening();

	nic_open(&nic);
	for_each_sample(options.samples) {
		queries(&nic);
		memory(&nic);
		completion_queue(&nic);
		shared_queue(&nic);
		queue_pair(&nic);
		address_handles(&nic);
	}
	nic_close(&nic);
}

void bench_qps(void)
{
	struct ibv_qp *qp;
	struct nic nic;

	nic_open(&nic);
	for_each_sample(options.samples) {
		measure("create_qp", qp = create_qp(&nic));
		check(ibv_destroy_qp(qp), "destroy_qp");
	}
	nic_close(&nic);
}
