// SPDX-License-Identifier: GPL-2.0
/*
 * HIP08 can destroy an MR while packets that use it are still in its pipelines.
 * An empty write on each service level, looped back, pushes them out first.
 * ib_core knows nothing of the QPs for that: they are needed before it starts.
 */
#include "queues.h"

#define DEPTH	    128
#define SGES	    2
#define PSN	    0x0808
#define RETRIES	    7
#define ACK_TIMEOUT 18

struct hns_mr_fence {
	/* Held from posting the writes until they have completed. */
	struct mutex lock;
	unsigned long stuck; /* the QPs whose last write has timed out */
	struct hns_object pd; /* no context names it, so it stays unused */
	struct hns_cq cq;
	unsigned int qp_count;
	struct hns_qp qps[HNS_MAX_SERVICE_LEVELS];
};

static int add_qp(struct hns_dev *dev, struct hns_mr_fence *fence)
{
	struct hns_qp *qp = &fence->qps[fence->qp_count];
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.send_cq = &fence->cq.ibcq,
		.recv_cq = &fence->cq.ibcq,
		.cap.max_send_wr = DEPTH,
		.cap.max_recv_wr = DEPTH,
		.cap.max_send_sge = SGES,
		.cap.max_recv_sge = SGES,
	};
	int err;

	qp->ibqp.device = &dev->vdev.ibdev;
	qp->ibqp.qp_type = attr.qp_type;
	qp->ibqp.send_cq = attr.send_cq;
	qp->ibqp.recv_cq = attr.recv_cq;
	qp->is_mr_fence = true;
	err = hns_create_qp(&qp->ibqp, &attr, NULL);
	if (!err)
		fence->qp_count++;
	return err;
}

static int connect_to_itself(struct hns_qp *qp, u8 service_level)
{
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			       IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			       IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			       IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct ib_qp_attr attr = {
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE,
		.ah_attr.sl = service_level,
		.path_mtu = IB_MTU_256,
		.dest_qp_num = qp->object.number,
		.rq_psn = PSN,
		.sq_psn = PSN,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = RETRIES,
	};
	int state, err = 0;

	/* This is the only way in which these QPs are known to work. */
	qp->state = IB_QPS_INIT;
	for (state = IB_QPS_INIT; !err && state <= IB_QPS_RTS; state++) {
		attr.qp_state = state;
		err = hns_modify_qp(&qp->ibqp, &attr,
				    masks[state] | IB_QP_STATE, NULL);
	}
	return err;
}

/* hns_mr_fence_destroy() also undoes a failure. */
int hns_mr_fence_create(struct hns_dev *dev)
{
	const struct ib_cq_init_attr cq_attr = { .cqe = DEPTH };
	struct hns_mr_fence *fence;
	unsigned int i;
	int err;

	if (!hns_has(&dev->fw, HNS_NEEDS_MR_FENCE))
		return 0;

	fence = kvzalloc_objs(*fence, 1);
	if (!fence)
		return -ENOMEM;

	mutex_init(&fence->lock);
	fence->cq.ibcq.device = &dev->vdev.ibdev;
	err = hns_object_add(dev, &fence->pd, HNS_PD, HNS_ANY_BANK) ?:
		      hns_create_cq(&fence->cq.ibcq, &cq_attr, NULL);
	if (err) {
		kvfree(fence);
		return err;
	}

	dev->mr_fence = fence;
	while (!err && fence->qp_count < hns_service_levels(dev))
		err = add_qp(dev, fence);
	for (i = 0; !err && i < fence->qp_count; i++)
		err = connect_to_itself(&fence->qps[i], i);
	return err;
}

/* The PD's number goes with its pool. */
void hns_mr_fence_destroy(struct hns_dev *dev)
{
	struct hns_mr_fence *fence = dev->mr_fence;
	unsigned int i;

	if (!fence)
		return;

	for (i = 0; i < fence->qp_count; i++)
		hns_destroy_qp(&fence->qps[i].ibqp, NULL);
	hns_destroy_cq(&fence->cq.ibcq, NULL);
	kvfree(fence);
}

/* Returns a bit for each QP whose write has not completed. */
static unsigned long busy_qps(struct hns_mr_fence *fence)
{
	unsigned long busy = 0;
	struct ib_wc wc;
	unsigned int i;

	while (hns_poll_cq(&fence->cq.ibcq, 1, &wc))
		;
	for (i = 0; i < fence->qp_count; i++) {
		if (fence->qps[i].sq.head != fence->qps[i].sq.tail)
			busy |= BIT(i);
	}
	return busy;
}

static int wait_for_writes(struct hns_dev *dev, struct hns_mr_fence *fence)
{
	struct hns_back_off pace = {
		.spins = 100,
		.pause = 16,
		.longest_pause = 1024,
		.time_left = 4500 * USEC_PER_MSEC,
	};
	int err = 0;

	while (!err && (busy_qps(fence) & ~fence->stuck))
		err = hns_back_off(&dev->fw, &pace);
	return err;
}

/* Nothing is to be gained by failing a deregistration over this. */
void hns_mr_fence_pass(struct hns_dev *dev)
{
	const struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };
	struct hns_mr_fence *fence = dev->mr_fence;
	const struct ib_send_wr *refused;
	unsigned int i;

	if (!fence || !READ_ONCE(dev->is_in_service) || hns_is_down(&dev->fw))
		return;

	mutex_lock(&fence->lock);
	/* Or else each of a process's MRs would wait for the same writes. */
	if (fence->stuck)
		fence->stuck &= busy_qps(fence);

	for (i = 0; i < fence->qp_count; i++) {
		if (!(fence->stuck & BIT(i)))
			hns_post_send(&fence->qps[i].ibqp, &write.wr, &refused);
	}
	if (wait_for_writes(dev, fence) == -ETIMEDOUT) {
		fence->stuck = busy_qps(fence);
		dev_err_ratelimited(
			dev->fw.dev,
			"the writes before a deregistration have not completed\n");
	}
	mutex_unlock(&fence->lock);
}
