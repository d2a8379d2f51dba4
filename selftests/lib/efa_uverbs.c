// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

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
	assert_ok(raw_query_device(&raw, &raw.limits, UVERBS_OUT(&raw.device)));
	assert_ok(raw_alloc_pd(&raw, &raw.pd, NULL));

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

int raw_query_device(const struct raw_context *raw,
		     struct ib_uverbs_query_device_resp *limits,
		     const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_query_device_resp response = {};
	struct ib_uverbs_ex_query_device request = {};
	int error;

	error = uverbs_command(
		&raw->file, UVERBS_EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE),
		UVERBS_IO(&request, &response), driver);
	*limits = response.base;
	return error;
}

int raw_alloc_pd(const struct raw_context *raw, uint32_t *handle,
		 const struct uverbs_io *driver)
{
	struct ib_uverbs_alloc_pd_resp response = {};
	struct ib_uverbs_alloc_pd request = {};
	int error;

	error = uverbs_command(&raw->file, IB_USER_VERBS_CMD_ALLOC_PD,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.pd_handle;
	return error;
}

int raw_create_ah(const struct raw_context *raw, uint32_t *handle,
		  const struct uverbs_io *driver)
{
	const char *gid = read_text("/sys/class/infiniband/%s/ports/%d/gids/0",
				    device_name(), NIC_PORT);
	struct ib_uverbs_create_ah_resp response = {};
	struct ib_uverbs_create_ah request = {
		.pd_handle = raw->pd,
		.attr.is_global = 1,
		.attr.port_num = NIC_PORT,
	};
	int error;

	assert_eq(inet_pton(AF_INET6, gid, request.attr.grh.dgid), 1);
	error = uverbs_command(&raw->file, IB_USER_VERBS_CMD_CREATE_AH,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.ah_handle;
	return error;
}

int raw_reg_mr(const struct raw_context *raw, uint32_t *handle,
	       const struct uverbs_io *driver)
{
	static char memory[256];
	struct ib_uverbs_reg_mr_resp response = {};
	struct ib_uverbs_reg_mr request = {
		.start = (uintptr_t)memory,
		.length = sizeof(memory),
		.hca_va = (uintptr_t)memory,
		.pd_handle = raw->pd,
		.access_flags = IB_UVERBS_ACCESS_LOCAL_WRITE,
	};
	int error;

	error = uverbs_command(&raw->file, IB_USER_VERBS_CMD_REG_MR,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.mr_handle;
	return error;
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
	struct ib_uverbs_ex_create_qp_resp response = {};
	int error;

	error = uverbs_command(
		&raw->file, UVERBS_EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_QP),
		UVERBS_IO(&qp->core, &response),
		driver ?: UVERBS_IO(&qp->request, &qp->response));
	qp->handle = response.base.qp_handle;
	return error;
}

void raw_destroy(const struct raw_context *raw, uint32_t command,
		 uint32_t handle)
{
	assert_ok(uverbs_destroy(&raw->file, command, handle, NULL));
}
