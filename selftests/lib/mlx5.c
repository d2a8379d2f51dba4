// SPDX-License-Identifier: GPL-2.0
#include "mlx5.h"

struct nic mlx5_open(void)
{
	require_mlx5();
	return nic_open();
}

uint64_t mlx5_flags(const struct nic *nic)
{
	struct mlx5dv_context attr = {};

	assert_ok(mlx5dv_query_device(nic->context, &attr));
	return attr.flags;
}

struct ibv_cq *mlx5_create_cq(const struct nic *nic, uint16_t entry_size)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 2 * QUEUE_DEPTH };
	struct mlx5dv_cq_init_attr size = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
		.cqe_size = entry_size,
	};

	return ibv_cq_ex_to_cq(
		assert_created(mlx5dv_create_cq(nic->context, &attr, &size)));
}

struct ibv_qp *mlx5_try_create_qp(struct ibv_qp_init_attr_ex *attr,
				  uint32_t flags)
{
	struct mlx5dv_qp_init_attr extra = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = flags,
	};

	if (attr->qp_type == DC) {
		extra.comp_mask |= MLX5DV_QP_INIT_ATTR_MASK_DC;
		extra.dc_init_attr.dc_type = attr->srq ? MLX5DV_DCTYPE_DCT :
							 MLX5DV_DCTYPE_DCI;
		extra.dc_init_attr.dct_access_key = attr->srq ? TEST_DC_KEY : 0;
	}
	return mlx5dv_create_qp(attr->send_cq->context, attr, &extra);
}

struct ibv_qp_init_attr_ex dct_defaults(const struct nic *nic)
{
	struct ibv_cq *cq = nic_create_cq(nic, 2 * QUEUE_DEPTH);

	return (struct ibv_qp_init_attr_ex){
		.qp_type = DC,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = nic->pd,
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq_create(nic),
	};
}

static void address_dct(struct ibv_qp_ex *qp, const struct pair *pair)
{
	mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(qp), pair->sender.ah,
			      pair->receiver.qp->qp_num, TEST_DC_KEY);
}

struct pair dc_pair(const struct nic *nic, struct ibv_qp *dct)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, DC);

	return (struct pair){
		.nic = *nic,
		.sender.qp = assert_created(mlx5_try_create_qp(&attr, 0)),
		.sender.ah = nic_create_ah(nic),
		.sender.address = address_dct,
		.receiver.qp = dct,
	};
}

struct pair mlx5_unconnected_pair(enum ibv_qp_type transport)
{
	struct nic nic = mlx5_open();
	struct ibv_qp_init_attr_ex attr;

	if (transport != DC)
		return unconnected_pair(&nic, transport);
	attr = dct_defaults(&nic);
	return dc_pair(&nic, assert_created(mlx5_try_create_qp(&attr, 0)));
}

struct pair mlx5_pair(enum ibv_qp_type transport)
{
	struct pair pair = mlx5_unconnected_pair(transport);

	pair_connect(&pair, NULL);
	return pair;
}

const struct family mlx5_family = { mlx5_open, mlx5_unconnected_pair };

uint32_t cq_number(struct ibv_cq *cq)
{
	struct mlx5dv_cq details = {};

	assert_ok(mlx5dv_init_obj(
		&(struct mlx5dv_obj){ .cq = { cq, &details } }, MLX5DV_OBJ_CQ));
	return details.cqn;
}

uint32_t srq_number(struct ibv_srq *srq)
{
	struct mlx5dv_srq details = { .comp_mask = MLX5DV_SRQ_MASK_SRQN };

	assert_ok(mlx5dv_init_obj(
		&(struct mlx5dv_obj){ .srq = { srq, &details } },
		MLX5DV_OBJ_SRQ));
	return details.srqn;
}
