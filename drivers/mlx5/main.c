// SPDX-License-Identifier: GPL-2.0
/* The auxiliary driver for the RDMA side of mlx5_core's devices. */
#include <linux/auxiliary_bus.h>
#include <linux/module.h>

#include "ethernet.h"

/* Whether sizes, shifts and offsets can be worked out from the capabilities. */
static bool has_usable_limits(struct mlx5_core_dev *mdev)
{
	u32 largest_shift = max3(MLX5_CAP_GEN(mdev, log_max_qp_sz),
				 MLX5_CAP_GEN(mdev, log_max_srq_sz),
				 MLX5_CAP_GEN(mdev, log_pg_sz));

	return largest_shift <= ilog2(INT_MAX) &&
	       MLX5_CAP_GEN(mdev, max_wqe_sz_sq) >= MLX5_SEND_WQE_BB &&
	       MLX5_CAP_GEN(mdev, max_wqe_sz_rq) >= MLX5_SEND_WQE_DS &&
	       BIT_ULL(MLX5_CAP_GEN(mdev, log_bf_reg_size)) <=
		       (MLX5_ADAPTER_PAGE_SIZE - MLX5_BF_OFFSET) /
			       MLX5_BFREGS_PER_UAR;
}

/* Says why the driver cannot serve a function, or returns NULL. */
static const char *obstacle(struct mlx5_core_dev *mdev)
{
	if (!mdev->issi || MLX5_CAP_GEN(mdev, num_ports) != 1)
		return "Connect-IB's firmware interface is not supported";
	if (!has_usable_limits(mdev))
		return "firmware describes unusable limits";
	if (MLX5_CAP_GEN(mdev, port_type) != MLX5_CAP_PORT_TYPE_ETH)
		return NULL;
	if (!mlx5_get_roce_state(mdev))
		return "RoCE is disabled";
	if (mlx5_core_mp_enabled(mdev))
		return "dual-port RoCE is not supported";
	if (mlx5_lag_is_active(mdev))
		return "bonded ports are not supported";
	return NULL;
}

static int read_special_mkeys(struct mlx5r_dev *dev)
{
	struct mlx5_core_dev *mdev = dev->mdev;
	bool has_terminator = MLX5R_MORE_CAP(mdev, terminator_mkey);
	void *out;

	dev->terminator_mkey = MLX5R_DEFAULT_TERMINATOR;
	if (!has_terminator && !MLX5_CAP_GEN(mdev, dump_fill_mkey))
		return 0;

	out = mlx5r_cmd_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, 0,
			      MLX5_ST_SZ_BYTES(query_special_contexts_out));
	if (IS_ERR(out))
		return PTR_ERR(out);

	dev->dump_fill_mkey =
		MLX5_GET(query_special_contexts_out, out, dump_fill_mkey);
	if (has_terminator)
		dev->terminator_mkey =
			MLX5_GET(more_special_contexts, out, terminator_mkey);
	kfree(out);
	return 0;
}

static int alloc_doorbells(struct mlx5r_dev *dev)
{
	int err;

	err = mlx5_alloc_bfreg(dev->mdev, &dev->doorbell, false, false);
	if (err || MLX5R_MORE_CAP(dev->mdev, no_latency_sensitive_qps))
		return err;

	err = mlx5_alloc_bfreg(dev->mdev, &dev->fast_doorbell, false, true);
	if (err)
		mlx5_free_bfreg(dev->mdev, &dev->doorbell);
	return err;
}

static void free_doorbells(struct mlx5r_dev *dev)
{
	if (dev->fast_doorbell.map)
		mlx5_free_bfreg(dev->mdev, &dev->fast_doorbell);
	mlx5_free_bfreg(dev->mdev, &dev->doorbell);
}

static void init_device(struct mlx5r_dev *dev, struct mlx5_core_dev *mdev)
{
	dev->mdev = mdev;
	dev->vdev.ibdev.dev.parent = mdev->device;
	dev->vdev.ibdev.phys_port_cnt = 1;
	xa_init(&dev->uars);
	spin_lock_init(&dev->kernel_cqs_lock);
	INIT_LIST_HEAD(&dev->kernel_cqs);
	mutex_init(&dev->gsi_lock);
	mutex_init(&dev->flows.lock);
	INIT_WORK(&dev->pkeys_changed, mlx5r_gsi_pkeys_changed);
	mlx5r_features_init(dev);
	mlx5r_umr_init(&dev->umr);
	mlx5r_mkey_pool_init(&dev->mkey_pool);
}

static int start_device(struct mlx5r_dev *dev)
{
	int err;

	err = read_special_mkeys(dev) ?: mlx5r_port_start(dev);
	if (err)
		return err;

	err = mlx5r_spares_start(dev);
	if (err)
		goto stop_port;

	err = mlx5r_counters_start(dev);
	if (err)
		goto stop_spares;

	err = alloc_doorbells(dev);
	if (err)
		goto stop_counters;

	mlx5r_events_start(dev);
	return 0;

stop_counters:
	mlx5r_counters_stop(dev);
stop_spares:
	mlx5r_spares_stop(dev);
stop_port:
	mlx5r_port_stop(dev);
	return err;
}

/* Also frees what the device has made on first use. */
static void stop_device(struct mlx5r_dev *dev)
{
	mlx5r_flows_stop(dev);
	mlx5r_uars_forget(dev);
	mlx5r_mkey_pool_empty(dev);
	mlx5r_umr_stop(dev);
	mlx5r_events_stop(dev);
	free_doorbells(dev);
	mlx5r_counters_stop(dev);
	mlx5r_spares_stop(dev);
	mlx5r_port_stop(dev);
}

static int mlx5r_probe(struct auxiliary_device *adev,
		       const struct auxiliary_device_id *id)
{
	struct mlx5_core_dev *mdev =
		container_of(adev, struct mlx5_adev, adev)->mdev;
	const char *reason = obstacle(mdev);
	struct mlx5r_dev *dev;
	int err;

	if (reason) {
		dev_warn(mdev->device, "no RDMA device: %s\n", reason);
		return -ENODEV;
	}

	dev = ib_alloc_device_with_net(mlx5r_dev, vdev.ibdev,
				       mlx5_core_net(mdev));
	if (!dev)
		return -ENOMEM;
	auxiliary_set_drvdata(adev, dev);
	init_device(dev, mdev);

	err = start_device(dev);
	if (err)
		goto free_device;

	err = mlx5r_register_device(dev);
	if (err)
		goto stop;

	err = mlx5r_umr_alloc_pd(dev);
	if (err)
		goto unregister;

	ibdev_info(&dev->vdev.ibdev, "driven by Verbena " VERBENA_VERSION "\n");
	return 0;

unregister:
	ib_unregister_device(&dev->vdev.ibdev);
stop:
	stop_device(dev);
free_device:
	ib_dealloc_device(&dev->vdev.ibdev);
	return err;
}

static void mlx5r_remove(struct auxiliary_device *adev)
{
	struct mlx5r_dev *dev = auxiliary_get_drvdata(adev);

	mlx5r_events_watch_for_death(dev);
	ib_unregister_device(&dev->vdev.ibdev);
	stop_device(dev);
	ib_dealloc_device(&dev->vdev.ibdev);
}

static const struct auxiliary_device_id mlx5r_ids[] = {
	{ .name = MLX5_ADEV_NAME ".rdma" }, {}
};
MODULE_DEVICE_TABLE(auxiliary, mlx5r_ids);

static struct auxiliary_driver mlx5r_driver = {
	.name = "rdma",
	.id_table = mlx5r_ids,
	.probe = mlx5r_probe,
	.remove = mlx5r_remove,
};

static int __init mlx5r_init(void)
{
	int err = register_netdevice_notifier(&mlx5r_netdev_events);

	if (err)
		return err;

	err = auxiliary_driver_register(&mlx5r_driver);
	if (err)
		unregister_netdevice_notifier(&mlx5r_netdev_events);
	return err;
}
module_init(mlx5r_init);

static void __exit mlx5r_exit(void)
{
	auxiliary_driver_unregister(&mlx5r_driver);
	unregister_netdevice_notifier(&mlx5r_netdev_events);
}
module_exit(mlx5r_exit);

MODULE_DESCRIPTION("Verbena RDMA driver for NVIDIA ConnectX adapters");
MODULE_LICENSE("GPL");
MODULE_VERSION(VERBENA_VERSION);
