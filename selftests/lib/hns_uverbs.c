// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "backing.h"
#include "hns.h"
#include "hns_uverbs.h"

/* Enough for the three parts of a QP, each in pages of its own. */
#define RING_SIZE    (3 * PAGE)
#define LOG_WQE_SIZE 6

const struct hns_roce_ib_alloc_ucontext hns_context_request = {
	.config = HNS_ROCE_EXSGE_FLAGS,
};

struct uverbs hns_raw_open_file(void)
{
	struct uverbs file;

	require_hns();
	assert_ok(uverbs_open(&file, device_name(), RDMA_DRIVER_HNS));
	return file;
}

struct hns_raw hns_raw_open(void)
{
	struct hns_raw raw = { .file = hns_raw_open_file() };

	assert_ok(uverbs_get_context(&raw.file, UVERBS_IO(&hns_context_request,
							  &raw.context)));
	assert_ok(uverbs_alloc_pd(&raw.file, &raw.pd, NULL));
	raw.cq = hns_raw_cq_defaults(&raw);
	assert_ok(hns_raw_create_cq(&raw, &raw.cq, NULL));
	return raw;
}

struct hns_raw_cq hns_raw_cq_defaults(const struct hns_raw *raw)
{
	return (struct hns_raw_cq){
		.core.cqe = HNS_RAW_DEPTH,
		.core.comp_channel = -1,
		.request.buf_addr = zeroed_memory(RING_SIZE),
		.request.db_addr = zeroed_memory(4),
		.request.cqe_size = raw->context.cqe_size,
	};
}

struct hns_raw_srq hns_raw_srq_defaults(const struct hns_raw *raw)
{
	return (struct hns_raw_srq){
		.core.pd_handle = raw->pd,
		.core.max_wr = HNS_RAW_DEPTH,
		.core.max_sge = 2,
		.request.buf_addr = zeroed_memory(RING_SIZE),
		.request.que_addr = zeroed_memory(RING_SIZE),
		.request.db_addr = zeroed_memory(4),
		.request.req_cap_flags = HNS_ROCE_SRQ_CAP_RECORD_DB,
	};
}

struct hns_raw_qp hns_raw_qp_defaults(const struct hns_raw *raw)
{
	return (struct hns_raw_qp){
		.core.pd_handle = raw->pd,
		.core.send_cq_handle = raw->cq.handle,
		.core.recv_cq_handle = raw->cq.handle,
		.core.max_send_wr = HNS_RAW_DEPTH,
		.core.max_recv_wr = HNS_RAW_DEPTH,
		.core.max_send_sge = 1,
		.core.max_recv_sge = 2,
		.core.qp_type = IB_UVERBS_QPT_RC,
		.request.buf_addr = zeroed_memory(RING_SIZE),
		.request.db_addr = zeroed_memory(4),
		.request.sdb_addr = zeroed_memory(4),
		.request.log_sq_bb_count = HNS_RAW_LOG_DEPTH,
		.request.log_sq_stride = LOG_WQE_SIZE,
	};
}

int hns_raw_create_cq(const struct hns_raw *raw, struct hns_raw_cq *cq,
		      const struct uverbs_io *driver)
{
	return uverbs_create_cq(&raw->file, &cq->core, &cq->handle,
				driver ?:
					 UVERBS_IO(&cq->request, &cq->response));
}

int hns_raw_create_srq(const struct hns_raw *raw, struct hns_raw_srq *srq,
		       const struct uverbs_io *driver)
{
	struct ib_uverbs_create_srq_resp created = {};
	int error = uverbs_command(
		&raw->file, IB_USER_VERBS_CMD_CREATE_SRQ,
		UVERBS_IO(&srq->core, &created),
		driver ?: UVERBS_IO(&srq->request, &srq->response));

	srq->handle = created.srq_handle;
	return error;
}

int hns_raw_create_qp(const struct hns_raw *raw, struct hns_raw_qp *qp,
		      const struct uverbs_io *driver)
{
	struct ib_uverbs_create_qp_resp created;
	int error = uverbs_create_qp(
		&raw->file, &qp->core, &created,
		driver ?: UVERBS_IO(&qp->request, &qp->response));

	qp->handle = created.qp_handle;
	qp->number = created.qpn;
	return error;
}

int hns_raw_advance_qp(const struct hns_raw *raw, const struct hns_raw_qp *qp,
		       uint8_t state, const struct uverbs_io *driver)
{
	const struct ibv_qp before = { .qp_type = RC, .state = state - 1 };
	struct ib_uverbs_modify_qp request = {
		.qp_handle = qp->handle,
		.attr_mask = connection_mask(&before, state),
		.qp_state = state,
		.port_num = NIC_PORT,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->number,
		.dest.is_global = 1,
		.dest.hop_limit = 1,
		.dest.port_num = NIC_PORT,
		.dest.sgid_index = gid_index(),
	};

	assert_eq(inet_pton(AF_INET6, device_gid(), request.dest.dgid), 1);
	return uverbs_command(&raw->file, IB_USER_VERBS_CMD_MODIFY_QP,
			      UVERBS_IN(&request), driver);
}
