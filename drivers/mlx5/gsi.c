// SPDX-License-Identifier: GPL-2.0
/*
 * The general services QP. Verbs let each of its sends choose a P_Key, but the
 * device has one for each QP. So where firmware lets other QPs sign as QP1,
 * there is such a sender for each P_Key, and the real QP1 only receives. Their
 * completions are gathered on a CQ of our own, and handed on in posting order.
 */
#include "queues.h"

struct gsi_send {
	struct ib_cqe cqe;
	u64 wr_id;
	enum ib_wc_status status;
	u32 vendor_err;
	bool done;
};

struct mlx5r_gsi {
	struct ib_qp *ibqp; /* as its user sees it */
	struct ib_qp_cap cap;
	struct ib_qp *qp1;
	struct ib_cq *send_cq;
	/* By P_Key index. Each is set once, under mlx5r_dev.gsi_lock. */
	struct ib_qp **senders;
	u32 sender_count;

	/* Guards the rest. Disables interrupts. */
	spinlock_t lock;
	struct gsi_send *sends;
	u32 size;
	u32 head;
	u32 tail;
};

static struct gsi_send *send_at(struct mlx5r_gsi *gsi, u32 index)
{
	return &gsi->sends[index & (gsi->size - 1)];
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct gsi_send *send = container_of(wc->wr_cqe, struct gsi_send, cqe);
	struct mlx5r_gsi *gsi = cq->cq_context;
	unsigned long flags;

	spin_lock_irqsave(&gsi->lock, flags);
	send->status = wc->status;
	send->vendor_err = wc->vendor_err;
	send->done = true;
	spin_unlock_irqrestore(&gsi->lock, flags);
	mlx5r_cq_kick(gsi->ibqp->send_cq);
}

static bool oldest_is_done(struct mlx5r_gsi *gsi)
{
	return gsi->tail != gsi->head && send_at(gsi, gsi->tail)->done;
}

/* This and the next are called with interrupts off, under the user's CQ's lock. */
int mlx5r_gsi_poll(struct mlx5r_gsi *gsi, int room, struct ib_wc *wc)
{
	int count;

	spin_lock(&gsi->lock);
	for (count = 0; count < room && oldest_is_done(gsi); count++) {
		const struct gsi_send *send = send_at(gsi, gsi->tail++);

		wc[count] = (struct ib_wc){
			.wr_id = send->wr_id,
			.status = send->status,
			.vendor_err = send->vendor_err,
			.opcode = IB_WC_SEND,
			.qp = gsi->ibqp,
		};
	}
	spin_unlock(&gsi->lock);
	return count;
}

bool mlx5r_gsi_can_poll(struct mlx5r_gsi *gsi)
{
	bool can;

	spin_lock(&gsi->lock);
	can = oldest_is_done(gsi);
	spin_unlock(&gsi->lock);
	return can;
}

static struct ib_qp *sender_for(struct mlx5r_gsi *gsi, u16 pkey_index)
{
	if (!gsi->sender_count)
		return gsi->qp1;
	if (pkey_index >= gsi->sender_count)
		return NULL;
	/* Pairs with the release in add_sender(). */
	return smp_load_acquire(&gsi->senders[pkey_index]);
}

static int post_one(struct mlx5r_gsi *gsi, struct ib_ud_wr wr, bool *dropped)
{
	struct ib_qp *sender = sender_for(gsi, wr.pkey_index);
	struct gsi_send *send = send_at(gsi, gsi->head);
	const struct ib_send_wr *unused;
	int err = 0;

	if (gsi->head - gsi->tail == gsi->cap.max_send_wr)
		return -ENOMEM;

	/* A packet with an invalid P_Key would be dropped on its way anyhow. */
	*send = (struct gsi_send){
		.cqe.done = sent,
		.wr_id = wr.wr.wr_id,
		.done = !sender,
	};
	*dropped |= !sender;

	wr.wr.next = NULL;
	wr.wr.wr_cqe = &send->cqe;
	if (sender)
		err = mlx5r_post_send(sender, &wr.wr, &unused);
	if (!err)
		gsi->head++;
	return err;
}

int mlx5r_gsi_post_send(struct mlx5r_gsi *gsi, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad_wr)
{
	bool dropped = false;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&gsi->lock, flags);
	for (; wr; wr = wr->next) {
		err = post_one(gsi, *ud_wr(wr), &dropped);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&gsi->lock, flags);

	if (dropped)
		mlx5r_cq_kick(gsi->ibqp->send_cq);
	return err;
}

struct ib_qp *mlx5r_gsi_receiver(struct mlx5r_gsi *gsi)
{
	return gsi->qp1;
}

/* Events of the QPs behind it are events of the one that its user knows. */
static void pass_on_event(struct ib_event *event, void *context)
{
	struct ib_qp *ibqp = context;
	struct ib_event ours = *event;

	ours.element.qp = ibqp;
	if (ibqp->event_handler)
		ibqp->event_handler(&ours, ibqp->qp_context);
}

static struct ib_qp *create_behind(struct mlx5r_gsi *gsi, enum ib_qp_type type,
				   bool sends, bool receives)
{
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.port_num = MLX5R_PORT,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.event_handler = pass_on_event,
		.qp_context = gsi->ibqp,
		.send_cq = gsi->send_cq,
		.recv_cq = gsi->ibqp->recv_cq,
		.cap = gsi->cap,
	};
	struct ib_qp *qp;

	if (!sends)
		init.cap.max_send_wr = 0;
	if (!receives)
		init.cap.max_recv_wr = 0;

	qp = ib_create_qp(gsi->ibqp->pd, &init);
	if (!IS_ERR(qp))
		to_mlx5r_qp(qp)->reported_as = gsi->ibqp;
	return qp;
}

static int add_sender(struct mlx5r_gsi *gsi, u16 pkey_index)
{
	struct ib_qp *qp;
	u16 pkey;
	int err;

	err = ib_query_pkey(gsi->ibqp->device, MLX5R_PORT, pkey_index, &pkey);
	if (err || !pkey || gsi->senders[pkey_index])
		return err;

	qp = create_behind(gsi, MLX5R_QPT_QP1_SENDER, true, false);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	err = mlx5r_start_kernel_qp(qp, pkey_index);
	if (err) {
		ib_destroy_qp(qp);
		return err;
	}

	/* Pairs with the acquire in sender_for(). */
	smp_store_release(&gsi->senders[pkey_index], qp);
	return 0;
}

/* One partition's failure is no reason to cut off the others. */
static void add_senders(struct mlx5r_dev *dev)
{
	struct mlx5r_gsi *gsi;
	int index, err;

	mutex_lock(&dev->gsi_lock);
	gsi = dev->gsi;
	for (index = 0; gsi && index < gsi->sender_count; index++) {
		err = add_sender(gsi, index);
		if (err)
			ibdev_warn_ratelimited(
				&dev->vdev.ibdev,
				"QP1 cannot send with P_Key %d: %pe\n", index,
				ERR_PTR(err));
	}
	mutex_unlock(&dev->gsi_lock);
}

void mlx5r_gsi_pkeys_changed(struct work_struct *work)
{
	add_senders(container_of(work, struct mlx5r_dev, pkeys_changed));
}

/* A failed send has stopped one of the senders, and not the real QP1. */
static int restart_senders(struct mlx5r_gsi *gsi, struct ib_qp_attr *attr,
			   int mask)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(gsi->ibqp->device);
	struct ib_qp_init_attr unused;
	struct ib_qp_attr now;
	int index, err = 0;

	mutex_lock(&dev->gsi_lock);
	for (index = 0; !err && index < gsi->sender_count; index++) {
		struct ib_qp *sender = gsi->senders[index];

		if (!sender)
			continue;
		err = ib_query_qp(sender, &now, IB_QP_STATE, &unused);
		if (!err && now.qp_state == IB_QPS_SQE)
			err = ib_modify_qp(sender, attr, mask);
	}
	mutex_unlock(&dev->gsi_lock);
	return err;
}

int mlx5r_gsi_modify(struct mlx5r_gsi *gsi, struct ib_qp_attr *attr, int mask)
{
	int err;

	if (gsi->sender_count && (mask & IB_QP_CUR_STATE) &&
	    attr->cur_qp_state == IB_QPS_SQE)
		return restart_senders(gsi, attr, mask);

	err = ib_modify_qp(gsi->qp1, attr, mask);
	if (!err && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_RTS)
		add_senders(to_mlx5r_dev(gsi->ibqp->device));
	return err;
}

int mlx5r_gsi_query(struct mlx5r_qp *qp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err = -ENODEV;

	/* Older cores let netlink find a QP while it is being destroyed. */
	mutex_lock(&dev->gsi_lock);
	if (dev->gsi == qp->gsi) {
		err = mlx5r_query_qp(qp->gsi->qp1, attr, mask, init);
		attr->cap = qp->gsi->cap;
		init->cap = qp->gsi->cap;
		init->qp_type = IB_QPT_GSI;
		init->qp_context = qp->ibqp.qp_context;
		init->send_cq = qp->ibqp.send_cq;
	}
	mutex_unlock(&dev->gsi_lock);
	return err;
}

static void set_source(struct ib_cq *ibcq, struct mlx5r_gsi *gsi)
{
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);

	spin_lock_irq(&cq->lock);
	cq->gsi = gsi;
	spin_unlock_irq(&cq->lock);
}

static void free_gsi(struct mlx5r_gsi *gsi)
{
	u32 i;

	if (!IS_ERR_OR_NULL(gsi->qp1))
		ib_destroy_qp(gsi->qp1);
	for (i = 0; gsi->senders && i < gsi->sender_count; i++) {
		if (gsi->senders[i])
			ib_destroy_qp(gsi->senders[i]);
	}
	if (!IS_ERR_OR_NULL(gsi->send_cq))
		ib_free_cq(gsi->send_cq);
	kfree(gsi->senders);
	kvfree(gsi->sends);
	kfree(gsi);
}

static int fill_gsi(struct mlx5r_dev *dev, struct mlx5r_gsi *gsi)
{
	if (!dev->port.is_roce && MLX5_CAP_GEN(dev->mdev, set_deth_sqpn))
		gsi->sender_count = dev->port.pkeys;

	spin_lock_init(&gsi->lock);
	gsi->size = roundup_pow_of_two(gsi->cap.max_send_wr);
	gsi->sends = kvzalloc_objs(*gsi->sends, gsi->size);
	gsi->senders =
		kcalloc(gsi->sender_count, sizeof(*gsi->senders), GFP_KERNEL);
	if (!gsi->sends || !gsi->senders)
		return -ENOMEM;

	gsi->send_cq = ib_alloc_cq(&dev->vdev.ibdev, gsi, gsi->cap.max_send_wr,
				   0, IB_POLL_SOFTIRQ);
	if (IS_ERR(gsi->send_cq))
		return PTR_ERR(gsi->send_cq);

	gsi->qp1 = create_behind(gsi, MLX5R_QPT_QP1, !gsi->sender_count, true);
	return PTR_ERR_OR_ZERO(gsi->qp1);
}

int mlx5r_gsi_create(struct mlx5r_qp *qp, const struct ib_qp_init_attr *init)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	struct mlx5r_gsi *gsi;
	int err;

	if (!init->cap.max_send_wr || !qp->signals_all)
		return verbena_refuse(dev, -EINVAL,
				      "QP1 must send, and signal every send");

	gsi = kzalloc_obj(*gsi);
	if (!gsi)
		return -ENOMEM;
	gsi->ibqp = &qp->ibqp;
	gsi->cap = init->cap;

	mutex_lock(&dev->gsi_lock);
	if (dev->gsi)
		err = verbena_refuse(dev, -EBUSY, "the port has a QP1");
	else
		err = fill_gsi(dev, gsi);
	if (!err)
		dev->gsi = gsi;
	mutex_unlock(&dev->gsi_lock);
	if (err) {
		free_gsi(gsi);
		return err;
	}

	qp->gsi = gsi;
	qp->qpn = to_mlx5r_qp(gsi->qp1)->qpn;
	qp->ibqp.qp_num = 1;
	set_source(init->send_cq, gsi);
	return 0;
}

void mlx5r_gsi_destroy(struct mlx5r_gsi *gsi)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(gsi->ibqp->device);

	mutex_lock(&dev->gsi_lock);
	dev->gsi = NULL;
	mutex_unlock(&dev->gsi_lock);

	set_source(gsi->ibqp->send_cq, NULL);
	free_gsi(gsi);
}
