// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "endpoint.h"
#include "mlx5_host.h"
#include "mlx5_uverbs.h"

#define RING_SIZE     (RAW_DEPTH * 128)
#define SEND_RECORD   1
#define NO_USER_INDEX 0xffffff

const struct mlx5_ib_alloc_ucontext_req_v2 legacy_context_request = {
	.total_num_bfregs = 4,
	.num_low_latency_bfregs = 2,
};

struct uverbs mlx5_raw_open_file(void)
{
	struct uverbs file;

	require_mlx5();
	assert_ok(uverbs_open(&file, device_name(), RDMA_DRIVER_MLX5));
	return file;
}

struct mlx5_raw mlx5_raw_open_with(uint8_t cqe_version)
{
	struct mlx5_ib_alloc_ucontext_req_v2 request = legacy_context_request;
	struct mlx5_raw raw = {
		.file = mlx5_raw_open_file(),
		.cq = mlx5_raw_cq_defaults(),
	};

	request.max_cqe_version = cqe_version;
	assert_ok(uverbs_get_context(&raw.file,
				     UVERBS_IO(&request, &raw.context)));
	assert_ok(uverbs_alloc_pd(&raw.file, &raw.pd, NULL));
	assert_ok(mlx5_raw_create_cq(&raw, &raw.cq, NULL));
	return raw;
}

struct mlx5_raw mlx5_raw_open(void)
{
	return mlx5_raw_open_with(0);
}

uint32_t mlx5_raw_device_flags(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	struct ib_uverbs_query_device_resp limits;
	struct mlx5_ib_query_device_resp response;

	assert_ok(
		uverbs_query_device(&raw.file, &limits, UVERBS_OUT(&response)));
	assert_ok(close(raw.file.fd));
	return response.flags;
}

struct mlx5_raw_cq mlx5_raw_cq_defaults(void)
{
	return (struct mlx5_raw_cq){
		.core.cqe = RAW_DEPTH - 1,
		.core.comp_channel = -1,
		.request.buf_addr = (uintptr_t)memory_alloc(RING_SIZE),
		.request.db_addr = zeroed_memory(8),
		.request.cqe_size = 64,
	};
}

struct mlx5_raw_qp mlx5_raw_qp_defaults(const struct mlx5_raw *raw)
{
	return (struct mlx5_raw_qp){
		.core.pd_handle = raw->pd,
		.core.send_cq_handle = raw->cq.handle,
		.core.recv_cq_handle = raw->cq.handle,
		.core.max_send_wr = RAW_DEPTH,
		.core.qp_type = IB_UVERBS_QPT_UD,
		.request.buf_addr = zeroed_memory(RING_SIZE),
		.request.db_addr = zeroed_memory(8),
		.request.sq_wqe_count = RAW_DEPTH,
		.request.uidx = NO_USER_INDEX,
	};
}

int mlx5_raw_create_cq(const struct mlx5_raw *raw, struct mlx5_raw_cq *cq,
		       const struct uverbs_io *driver)
{
	return uverbs_create_cq(&raw->file, &cq->core, &cq->handle,
				driver ?:
					 UVERBS_IO(&cq->request, &cq->response));
}

int mlx5_raw_create_qp(const struct mlx5_raw *raw, struct mlx5_raw_qp *qp,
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

int mlx5_raw_alloc_uar(const struct uverbs *file, uint64_t type,
		       struct mlx5_raw_uar *uar)
{
	struct ib_uverbs_attr attrs[] = {
		uverbs_attr_handle(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, 0),
		uverbs_attr_in(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE, &type,
			       sizeof(type)),
		uverbs_attr_out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
				&uar->number, sizeof(uar->number)),
		uverbs_attr_out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH,
				&uar->length, sizeof(uar->length)),
		uverbs_attr_out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET,
				&uar->offset, sizeof(uar->offset)),
	};
	int error = uverbs_method(file, MLX5_IB_OBJECT_UAR,
				  MLX5_IB_METHOD_UAR_OBJ_ALLOC, attrs,
				  ARRAY_SIZE(attrs));

	uar->handle = attrs[0].data;
	return error;
}

int mlx5_raw_free_uar(const struct uverbs *file, const struct mlx5_raw_uar *uar)
{
	struct ib_uverbs_attr handle = uverbs_attr_handle(
		MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, uar->handle);

	return uverbs_method(file, MLX5_IB_OBJECT_UAR,
			     MLX5_IB_METHOD_UAR_OBJ_DESTROY, &handle, 1);
}

int mlx5_raw_advance_qp(const struct mlx5_raw *raw,
			const struct mlx5_raw_qp *qp, uint8_t state,
			const struct uverbs_io *driver)
{
	struct ib_uverbs_modify_qp request = {
		.qp_handle = qp->handle,
		.attr_mask = qp_required_mask(state - 1, state),
		.qp_state = state,
		.port_num = NIC_PORT,
	};

	return uverbs_command(&raw->file, IB_USER_VERBS_CMD_MODIFY_QP,
			      UVERBS_IN(&request), driver);
}

void ring_send_doorbell(__be32 *record, uint16_t blocks, void *doorbell,
			const void *wqe)
{
	uint64_t start;

	memcpy(&start, wqe, sizeof(start));
	atomic_thread_fence(memory_order_seq_cst);
	record[SEND_RECORD] = htobe32(blocks);
	atomic_thread_fence(memory_order_seq_cst);
	*(volatile uint64_t *)doorbell = start;
	atomic_thread_fence(memory_order_seq_cst);
}
