// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "connection.h"

#define UC_OPERATIONS                                         \
	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | \
	 IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define ATOMICS                              \
	(IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

#define PLACE	  (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define RIGHTS	  (PLACE | IBV_QP_ACCESS_FLAGS)
#define PATH	  (IBV_QP_AV | IBV_QP_PATH_MTU)
#define PEER	  (PATH | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDER (PEER | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTER                                            \
	(IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | \
	 IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)

/* What the transitions out of RESET, INIT and RTR require. */
static const int required[][IBV_QPS_RTS] = {
	[IBV_QPT_RC] = { RIGHTS, RESPONDER, REQUESTER },
	[IBV_QPT_UC] = { RIGHTS, PEER, IBV_QP_SQ_PSN },
	[IBV_QPT_XRC_SEND] = { RIGHTS, PEER, REQUESTER },
	[IBV_QPT_XRC_RECV] = { RIGHTS, RESPONDER,
			       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT },
};

static const int dci_required[] = { PLACE, PATH, REQUESTER };
static const int dct_required[] = { RIGHTS, PATH | IBV_QP_MIN_RNR_TIMER, 0 };

struct ibv_qp_init_attr_ex connection_defaults(const struct nic *nic,
					       enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = qp_defaults(nic);

	attr.qp_type = type;
	attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	attr.send_ops_flags = UC_OPERATIONS;
	if (type == IBV_QPT_UC)
		return attr;

	attr.send_ops_flags |= IBV_QP_EX_WITH_RDMA_READ |
			       IBV_QP_EX_WITH_SEND_WITH_INV;
	if (nic->limits.atomic_cap)
		attr.send_ops_flags |= ATOMICS;
	if (type != IBV_QPT_RC) {
		attr.cap.max_recv_wr = 0;
		attr.cap.max_recv_sge = 0;
	}
	return attr;
}

struct ibv_qp *connection_create(const struct nic *nic, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, type);

	return assert_created(ibv_create_qp_ex(nic->context, &attr));
}

struct ibv_qp_attr connection_attributes(const struct nic *nic, uint32_t peer)
{
	struct ibv_qp_attr attr = {
		.port_num = NIC_PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ |
				   IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = nic_address(nic),
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer,
		.rq_psn = TEST_PSN,
		.sq_psn = TEST_PSN,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = 2,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	if (nic->limits.atomic_cap)
		attr.qp_access_flags |= IBV_ACCESS_REMOTE_ATOMIC;
	return attr;
}

static bool is_dct(const struct ibv_qp *qp)
{
	return qp->qp_type == IBV_QPT_DRIVER && qp->srq;
}

int connection_mask(const struct ibv_qp *qp, enum ibv_qp_state state)
{
	if (state != qp->state + 1 || state > IBV_QPS_RTS)
		return IBV_QP_STATE;
	if (qp->qp_type == IBV_QPT_DRIVER)
		return IBV_QP_STATE |
		       (is_dct(qp) ? dct_required : dci_required)[qp->state];
	return IBV_QP_STATE | required[qp->qp_type][qp->state];
}

int connection_try_move(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			enum ibv_qp_state state)
{
	struct ibv_qp_attr copy = *attr;

	copy.qp_state = state;
	return ibv_modify_qp(qp, &copy, connection_mask(qp, state));
}

void connection_bring_to(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			 enum ibv_qp_state state)
{
	enum ibv_qp_state last = state == IBV_QPS_ERR ? IBV_QPS_INIT : state;

	while (qp->state < last)
		assert_ok(connection_try_move(qp, attr, qp->state + 1));
	if (state == IBV_QPS_ERR)
		assert_ok(connection_try_move(qp, attr, state));
}

void pair_connect(const struct pair *pair, const struct ibv_qp_attr *attr)
{
	struct ibv_qp *from = pair->sender.qp, *to = pair->receiver.qp;
	struct ibv_qp_attr own = attr ? *attr :
					connection_attributes(&pair->nic, 0);

	own.dest_qp_num = from->qp_num;
	connection_bring_to(to, &own, is_dct(to) ? IBV_QPS_RTR : IBV_QPS_RTS);
	own.dest_qp_num = to->qp_num;
	connection_bring_to(from, &own, IBV_QPS_RTS);
}

struct ibv_srq *srq_create(const struct nic *nic)
{
	struct ibv_srq_init_attr attr = {
		.attr = { .max_wr = SRQ_DEPTH, .max_sge = 2 },
	};

	return assert_created(ibv_create_srq(nic->pd, &attr));
}

struct ibv_xrcd *xrcd_try_open(const struct nic *nic, int fd)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(nic->context, &attr);
}

struct ibv_srq *xrc_srq_try_create(const struct nic *nic, struct ibv_xrcd *xrcd,
				   struct ibv_cq *cq)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = SRQ_DEPTH, .max_sge = 2 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = nic->pd,
		.xrcd = xrcd,
		.cq = cq,
	};

	return ibv_create_srq_ex(nic->context, &attr);
}

struct ibv_qp *xrc_target_try_create(const struct nic *nic,
				     struct ibv_xrcd *xrcd)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = xrcd,
	};

	return ibv_create_qp_ex(nic->context, &attr);
}

struct endpoint xrc_target(const struct nic *nic, struct ibv_xrcd *xrcd)
{
	struct ibv_cq *cq = nic_create_cq(nic, 2 * QUEUE_DEPTH);

	return (struct endpoint){
		.qp = assert_created(xrc_target_try_create(nic, xrcd)),
		.xrc_srq = assert_created(xrc_srq_try_create(nic, xrcd, cq)),
		.xrc_cq = cq,
	};
}

static void address_xrc_srq(struct ibv_qp_ex *qp, const struct pair *pair)
{
	uint32_t number;

	assert_ok(ibv_get_srq_num(pair->receiver.xrc_srq, &number));
	ibv_wr_set_xrc_srqn(qp, number);
}

struct pair unconnected_pair(const struct nic *nic, enum ibv_qp_type type)
{
	struct pair pair = { .nic = *nic,
			     .sender.qp = connection_create(nic, type) };

	if (type == IBV_QPT_XRC_SEND) {
		pair.sender.address = address_xrc_srq;
		pair.receiver =
			xrc_target(nic, assert_created(xrcd_try_open(nic, -1)));
	} else {
		pair.receiver.qp = connection_create(nic, type);
	}
	return pair;
}

struct pair connected_pair(const struct nic *nic, enum ibv_qp_type type)
{
	struct pair pair = unconnected_pair(nic, type);

	pair_connect(&pair, NULL);
	return pair;
}
