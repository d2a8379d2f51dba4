// SPDX-License-Identifier: GPL-2.0
#include "efa.h"
#include "efa_uverbs.h"
#include "host.h"

struct uverbs raw_open_file(void)
{
	struct uverbs file;

	require_efa();
	assert_ok(uverbs_open(&file, device_name(), RDMA_DRIVER_EFA));
	return file;
}

int raw_get_context(const struct uverbs *file,
		    struct efa_ibv_alloc_ucontext_resp *response)
{
	struct efa_ibv_alloc_ucontext_cmd request = {
		.supported_caps = EFA_CONTEXT_CAPS,
	};

	return uverbs_get_context(file, UVERBS_IO(&request, response));
}

struct raw_context raw_open(void)
{
	struct raw_context raw = { .file = raw_open_file() };
	struct raw_cq cq;

	assert_ok(raw_get_context(&raw.file, &raw.context));
	assert_ok(uverbs_query_device(&raw.file, &raw.limits,
				      UVERBS_OUT(&raw.device)));
	assert_ok(uverbs_alloc_pd(&raw.file, &raw.pd, NULL));

	cq = raw_cq_defaults(&raw);
	assert_ok(raw_create_cq(&raw, &cq, NULL));
	raw.cq = cq.handle;
	return raw;
}

struct raw_cq raw_cq_defaults(const struct raw_context *raw)
{
	return (struct raw_cq){
		.core.cqe = 2 * QUEUE_DEPTH,
		.core.comp_channel = -1,
		.request.cq_entry_size = EFA_EXTENDED_CQE_SIZE,
		.request.num_sub_cqs = raw->context.sub_cqs_per_cq,
	};
}

struct raw_qp raw_srd_defaults(const struct raw_context *raw)
{
	uint32_t depth = QUEUE_DEPTH;

	while (depth < raw->context.min_sq_wr)
		depth *= 2;

	return (struct raw_qp){
		.core.pd_handle = raw->pd,
		.core.send_cq_handle = raw->cq,
		.core.recv_cq_handle = raw->cq,
		.core.max_send_wr = depth,
		.core.max_recv_wr = depth,
		.core.max_send_sge = 1,
		.core.max_recv_sge = 1,
		.core.qp_type = IB_UVERBS_QPT_DRIVER,
		.request.rq_ring_size = depth * EFA_RECV_WQE_SIZE,
		.request.sq_ring_size = depth * EFA_SEND_WQE_SIZE,
		.request.driver_qp_type = EFA_QP_DRIVER_TYPE_SRD,
	};
}

int raw_create_ah(const struct raw_context *raw, uint32_t *handle,
		  const struct uverbs_io *driver)
{
	return uverbs_create_ah(&raw->file, raw->pd, gid_index(), device_gid(),
				handle, driver);
}

int raw_create_cq(const struct raw_context *raw, struct raw_cq *cq,
		  const struct uverbs_io *driver)
{
	return uverbs_create_cq(&raw->file, &cq->core, &cq->handle,
				driver ?:
					 UVERBS_IO(&cq->request, &cq->response));
}

int raw_create_qp(const struct raw_context *raw, struct raw_qp *qp,
		  const struct uverbs_io *driver)
{
	struct ib_uverbs_create_qp_resp created;
	int error = uverbs_create_qp(
		&raw->file, &qp->core, &created,
		driver ?: UVERBS_IO(&qp->request, &qp->response));

	qp->handle = created.qp_handle;
	return error;
}

void raw_destroy(const struct raw_context *raw, uint32_t command,
		 uint32_t handle)
{
	assert_ok(uverbs_destroy(&raw->file, command, handle, NULL));
}
