// SPDX-License-Identifier: GPL-2.0
/* Work queues: RQs that stand alone, for indirection tables to name. */
#include "ethernet.h"

struct mlx5r_work_queue {
	struct ib_wq ibwq;
	/* Guards the states of ibwq and of rq. Held across commands. */
	struct mutex lock;
	struct mlx5r_eth_queue rq;
};

#define to_work_queue(ptr) container_of(ptr, struct mlx5r_work_queue, ibwq)

/* ib_uverbs lets no other state through. */
static const enum mlx5r_eth_state states[] = {
	[IB_WQS_RESET] = MLX5R_ETH_RESET,
	[IB_WQS_RDY] = MLX5R_ETH_READY,
	[IB_WQS_ERR] = MLX5R_ETH_ERROR,
};

static bool has_right_size(struct mlx5_core_dev *mdev,
			   const struct ib_wq_init_attr *init,
			   const struct mlx5_ib_create_wq *user)
{
	u64 most = BIT_ULL(MLX5_CAP_GEN(mdev, log_max_wq_sz));

	return init->max_wr <= most && user->rq_wqe_count <= most &&
	       is_power_of_2(user->rq_wqe_count) &&
	       mlx5r_is_receive_stride(mdev, user->rq_wqe_shift);
}

static int parse(struct mlx5r_dev *dev, const struct ib_wq_init_attr *init,
		 struct ib_udata *udata, struct mlx5_ib_create_wq *user,
		 struct mlx5r_eth_request *request)
{
	int err;

	if (udata->outlen &&
	    udata->outlen < sizeof(struct mlx5_ib_create_wq_resp))
		return verbena_refuse(dev, -EINVAL, "no room for a response");
	if (init->wq_type != IB_WQT_RQ)
		return verbena_refuse(dev, -EINVAL, "work queue of type %d",
				      init->wq_type);

	/* The only bit of the mask asks for a striding RQ. */
	err = ib_copy_validate_udata_in_cm(udata, *user,
					   single_stride_log_num_of_bytes, 0);
	if (err)
		return err;
	if (!has_right_size(dev->mdev, init, user))
		return verbena_refuse(dev, -EINVAL,
				      "work queue of %u receives of 2^%u",
				      user->rq_wqe_count, user->rq_wqe_shift);
	if (!user->buf_addr || (user->flags & ~MLX5_WQ_FLAG_SIGNATURE) ||
	    user->user_index > MLX5R_NO_NUMBER)
		return verbena_refuse(dev, -EINVAL,
				      "malformed work queue request");
	if (verbena_features_encode(&dev->raw_features, MLX5R_OBJECT_WQ,
				    init->create_flags, &request->flags))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "work queue with flags %#x",
				      init->create_flags);

	request->entries = user->rq_wqe_count;
	request->log_stride = user->rq_wqe_shift;
	request->user_index = user->user_index;
	request->signature = user->flags & MLX5_WQ_FLAG_SIGNATURE;
	return 0;
}

static int mlx5r_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct mlx5r_work_queue *wq = to_work_queue(ibwq);
	int err;

	err = mlx5r_eth_queue_destroy(to_mlx5r_dev(ibwq->device), &wq->rq,
				      verbena_is_teardown(udata));
	if (!err)
		kfree(wq);
	return err;
}

static struct ib_wq *mlx5r_create_wq(struct ib_pd *pd,
				     struct ib_wq_init_attr *init,
				     struct ib_udata *udata)
{
	struct mlx5r_eth_request request = { .pd = pd, .cq = init->cq };
	struct mlx5_ib_create_wq_resp resp = {
		.response_length = sizeof(resp.response_length),
	};
	struct mlx5_ib_create_wq user;
	struct mlx5r_work_queue *wq;
	struct ib_umem *umem;
	int err;

	if (!udata)
		return ERR_PTR(verbena_refuse_ib(pd->device, -EOPNOTSUPP,
						 "work queue for the kernel"));
	err = parse(to_mlx5r_dev(pd->device), init, udata, &user, &request);
	if (err)
		return ERR_PTR(err);

	wq = kzalloc_obj(*wq);
	if (!wq)
		return ERR_PTR(-ENOMEM);
	mutex_init(&wq->lock);
	wq->ibwq.device = pd->device;
	wq->ibwq.event_handler = init->event_handler;
	wq->rq.wq = &wq->ibwq;

	umem = ib_umem_get_va(pd->device, user.buf_addr,
			      (size_t)request.entries << request.log_stride, 0);
	err = mlx5r_ring_adopt(&wq->rq.ring, mlx5r_context_of(udata), umem,
			       false, user.db_addr);
	if (!err)
		err = mlx5r_rq_create(&wq->rq, &request);
	if (!err && udata->outlen)
		err = ib_respond_udata(udata, resp);
	if (err) {
		mlx5r_destroy_wq(&wq->ibwq, NULL);
		return ERR_PTR(err);
	}

	wq->ibwq.wq_num = wq->rq.number;
	return &wq->ibwq;
}

static int modify(struct mlx5r_work_queue *wq, const struct ib_wq_attr *attr,
		  u32 mask, struct mlx5r_eth_change *change)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(wq->ibwq.device);
	enum ib_wq_state from, to;
	int err;

	lockdep_assert_held(&wq->lock);

	/* ib_uverbs fills in what is not given, but under no lock. */
	from = mask & IB_WQ_CUR_STATE ? attr->curr_wq_state : wq->ibwq.state;
	to = mask & IB_WQ_STATE ? attr->wq_state : from;

	/* The caller may know of an error that the driver has not seen. */
	if ((mask & IB_WQ_CUR_STATE) && states[from] != wq->rq.state) {
		err = mlx5r_eth_queue_refresh(dev, &wq->rq);
		if (err)
			return err;
		if (states[from] != wq->rq.state)
			return verbena_refuse(dev, -EINVAL,
					      "work queue is not in state %d",
					      from);
	}

	change->to = states[to];
	change->names_set = from == IB_WQS_RESET && to == IB_WQS_RDY;
	change->set = dev->counters.default_set;
	err = mlx5r_eth_queue_change(dev, &wq->rq, change);
	if (!err)
		wq->ibwq.state = to;
	return err;
}

static int mlx5r_modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr,
			   u32 mask, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibwq->device);
	u32 flags = mask & IB_WQ_FLAGS ? attr->flags_mask : 0, unused;
	struct mlx5r_work_queue *wq = to_work_queue(ibwq);
	struct mlx5r_eth_change change = {
		.changes_stripping = flags,
		.strips_vlan = attr->flags & IB_WQ_FLAGS_CVLAN_STRIPPING,
	};
	struct mlx5_ib_modify_wq request;
	int err;

	err = ib_copy_validate_udata_in_cm(udata, request, reserved, 0);
	if (err)
		return err;
	if (request.reserved || (flags & ~IB_WQ_FLAGS_CVLAN_STRIPPING) ||
	    verbena_features_encode(&dev->raw_features, MLX5R_OBJECT_WQ, flags,
				    &unused))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "change of a work queue's flags %#x",
				      flags);

	mutex_lock(&wq->lock);
	err = modify(wq, attr, mask, &change);
	mutex_unlock(&wq->lock);
	return err;
}

const struct ib_device_ops mlx5r_work_queue_ops = {
	.create_wq = mlx5r_create_wq,
	.modify_wq = mlx5r_modify_wq,
	.destroy_wq = mlx5r_destroy_wq,
};
