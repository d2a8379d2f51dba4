// SPDX-License-Identifier: GPL-2.0
/*
 * Per-QP counter sets. A QP's context names the set that it counts into, and
 * firmware changes that only on leaving RESET and in RTS. So the set that a QP
 * is bound to and the one that it names can differ for a while. Firmware does
 * not mind a set being freed under a QP, and would hand its number to someone
 * else: a set is therefore held both by its counter and by those that name it.
 *
 * A raw packet QP's set is that of its RQ, which can change it whenever it is
 * ready: from INIT on. A QP without an RQ has nothing to count.
 *
 * Here, set 0 stands for the port's default one, which is never freed.
 */
#include <rdma/rdma_counter.h>

#include "ethernet.h"
#include "trace.h"

#define dev_of(qp) to_mlx5r_dev((qp)->ibqp.device)

/* A shared set may also be named by objects that DEVX makes. */
int mlx5r_counter_set_alloc(struct mlx5r_dev *dev, bool shared, u8 *set)
{
	u32 in[MLX5_ST_SZ_DW(alloc_q_counter_in)] = {};
	u32 number;
	int err;

	if (shared)
		MLX5_SET(alloc_q_counter_in, in, uid, MLX5_SHARED_RESOURCE_UID);
	err = mlx5r_cmd_create(dev->mdev, MLX5_CMD_OP_ALLOC_Q_COUNTER, in,
			       sizeof(in), &number);
	if (!err)
		*set = number;
	return err;
}

static void hold(struct mlx5r_dev *dev, u8 set)
{
	if (!set)
		return;

	mutex_lock(&dev->counters.lock);
	dev->counters.holders[set]++;
	mutex_unlock(&dev->counters.lock);
}

static void drop(struct mlx5r_dev *dev, u8 set)
{
	if (!set)
		return;

	mutex_lock(&dev->counters.lock);
	if (!--dev->counters.holders[set])
		mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DEALLOC_Q_COUNTER, set,
				  true);
	mutex_unlock(&dev->counters.lock);
}

static int give_set(struct mlx5r_dev *dev, struct rdma_counter *counter)
{
	u8 set;
	int err;

	err = mlx5r_counter_set_alloc(dev, true, &set);
	if (err)
		return err;
	if (!set || set == dev->counters.default_set)
		return verbena_refuse(dev, -EPROTO,
				      "firmware gives counter set %u", set);

	hold(dev, set);
	counter->id = set;
	return 0;
}

int mlx5r_counter_dealloc(struct rdma_counter *counter)
{
	drop(to_mlx5r_dev(counter->device), counter->id);
	return 0;
}

/* Returns the number for a context that is written now. */
u8 mlx5r_qp_wanted_set(struct mlx5r_qp *qp)
{
	return qp->bound_set ?: dev_of(qp)->counters.default_set;
}

/* Records what firmware's context names from now on. */
void mlx5r_qp_note_set(struct mlx5r_qp *qp, u8 set)
{
	lockdep_assert_held(&qp->lock);

	if (set == qp->named_set)
		return;

	hold(dev_of(qp), set);
	drop(dev_of(qp), qp->named_set);
	qp->named_set = set;
	trace_verbena_counter_switch(qp, 0);
}

/* Whether firmware can change the QP's set now. */
static bool is_live(const struct mlx5r_qp *qp)
{
	if (qp->raw)
		return qp->raw->rq.state == MLX5R_ETH_READY;
	return qp->state == IB_QPS_RTS;
}

static int send_set(struct mlx5r_qp *qp)
{
	u32 in[MLX5_ST_SZ_DW(rts2rts_qp_in)] = {};

	MLX5_SET(rts2rts_qp_in, in, opcode, MLX5_CMD_OP_RTS2RTS_QP);
	MLX5_SET(rts2rts_qp_in, in, qpn, qp->qpn);
	MLX5_SET(rts2rts_qp_in, in, opt_param_mask,
		 MLX5_QP_OPTPAR_COUNTER_SET_ID);
	MLX5_SET(rts2rts_qp_in, in, qpc.counter_set_id,
		 mlx5r_qp_wanted_set(qp));
	return mlx5r_cmd_tell(dev_of(qp)->mdev, in, sizeof(in));
}

static int name_bound_set(struct mlx5r_qp *qp)
{
	int err;

	if (qp->named_set == qp->bound_set || !is_live(qp))
		return 0;

	err = qp->raw ? mlx5r_raw_qp_name_set(qp) : send_set(qp);
	if (!err)
		mlx5r_qp_note_set(qp, qp->bound_set);
	return err;
}

/*
 * For a QP that has just reached RTS. It is there whatever happens here, so a
 * failure is not its caller's; the next transition to RTS tries again.
 */
void mlx5r_qp_catch_up_set(struct mlx5r_qp *qp)
{
	if (MLX5_CAP_GEN(dev_of(qp)->mdev, rts2rts_qp_counters_set_id) &&
	    name_bound_set(qp))
		ibdev_warn_ratelimited(qp->ibqp.device,
				       "QP %#x still counts into its old set\n",
				       qp->qpn);
}

static int check_rebind(struct mlx5r_qp *qp, bool binds)
{
	struct mlx5r_dev *dev = dev_of(qp);

	/* ib_core checks this too, but under no lock. */
	if (binds == !!qp->ibqp.counter)
		return verbena_refuse(dev, -EINVAL, "QP %u has %s counter",
				      qp->ibqp.qp_num, binds ? "a" : "no");

	/* Firmware has no QP for these, whose context could be changed. */
	if (qp->type == MLX5R_QPT_DCT || qp->type == IB_QPT_GSI)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "counter on a DCT or on QP1");
	if (qp->is_going)
		return verbena_refuse(dev, -EINVAL,
				      "counter on a destroyed QP");
	if (qp->type == IB_QPT_RAW_PACKET &&
	    !mlx5r_has(dev, MLX5R_CAP_RQ_COUNTER_SET))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "firmware takes no counter on an RQ");
	if (qp->state != IB_QPS_RESET &&
	    !MLX5_CAP_GEN(dev->mdev, rts2rts_qp_counters_set_id))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "firmware takes counters only in RESET");
	return 0;
}

static int rebind(struct mlx5r_qp *qp, struct rdma_counter *counter)
{
	u8 previous = qp->bound_set;
	int err;

	qp->bound_set = counter ? counter->id : 0;
	err = name_bound_set(qp);
	if (err)
		qp->bound_set = previous;
	else
		qp->ibqp.counter = counter;
	return err;
}

int mlx5r_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp,
			  u32 port)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	bool is_new = !counter->id;
	int err;

	mutex_lock(&qp->lock);
	err = check_rebind(qp, true);
	if (!err && is_new)
		err = give_set(dev_of(qp), counter);
	if (!err)
		err = rebind(qp, counter);
	trace_verbena_counter_bind(qp, err);
	mutex_unlock(&qp->lock);

	if (err && is_new) {
		mlx5r_counter_dealloc(counter);
		counter->id = 0;
	}
	return err;
}

int mlx5r_counter_unbind_qp(struct ib_qp *ibqp, u32 port)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	int err;

	mutex_lock(&qp->lock);
	err = check_rebind(qp, false);
	if (!err)
		err = rebind(qp, NULL);
	trace_verbena_counter_unbind(qp, err);
	mutex_unlock(&qp->lock);
	return err;
}
