// SPDX-License-Identifier: GPL-2.0
/*
 * Finds each RoCE port's netdev, and follows its link. One notifier serves all
 * ports: a device can be removed by a dying network namespace, and taking a
 * notifier off from there would deadlock.
 */
#include <linux/rtnetlink.h>

#include <core/event.h>

#include "mlx5r.h"

/* Guarded by RTNL. */
static LIST_HEAD(followers);

static void set_netdev(struct mlx5r_dev *dev, struct net_device *netdev)
{
	spin_lock(&dev->port.netdev_lock);
	dev->port.netdev = netdev;
	spin_unlock(&dev->port.netdev_lock);
	dev->port.was_up = netdev && verbena_link_is_up(netdev);
	ib_device_set_netdev(&dev->vdev.ibdev, netdev, MLX5R_PORT);
}

static void consider(struct mlx5r_dev *dev, struct net_device *netdev)
{
	if (!dev->port.netdev && netdev->dev.parent == dev->mdev->device)
		set_netdev(dev, netdev);
}

static int netdev_event(struct notifier_block *block, unsigned long event,
			void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct mlx5r_dev *dev;

	list_for_each_entry(dev, &followers, port.in_followers) {
		if (event == NETDEV_REGISTER)
			consider(dev, netdev);
		if (netdev != dev->port.netdev)
			continue;

		mlx5r_forget_speed(dev);
		if (event == NETDEV_UNREGISTER)
			set_netdev(dev, NULL);
		else if (event == NETDEV_UP || event == NETDEV_DOWN ||
			 event == NETDEV_CHANGE)
			verbena_report_link(&dev->vdev.ibdev, MLX5R_PORT,
					    netdev, &dev->port.was_up);
	}
	return NOTIFY_DONE;
}

struct notifier_block mlx5r_netdev_events = {
	.notifier_call = netdev_event,
	/* ib_core must know of a new netdev before it looks for its GIDs. */
	.priority = 1,
};

int mlx5r_netdev_follow(struct mlx5r_dev *dev)
{
	struct net_device *netdev;
	struct net *net;
	int err;

	/* This makes ib_core's port data now, where a failure can be told. */
	err = ib_device_set_netdev(&dev->vdev.ibdev, NULL, MLX5R_PORT);
	if (err)
		return err;

	spin_lock_init(&dev->port.netdev_lock);
	rtnl_lock();
	list_add(&dev->port.in_followers, &followers);
	down_read(&net_rwsem);
	for_each_net(net) {
		for_each_netdev(net, netdev)
			consider(dev, netdev);
	}
	up_read(&net_rwsem);
	rtnl_unlock();
	return 0;
}

void mlx5r_netdev_forget(struct mlx5r_dev *dev)
{
	rtnl_lock();
	list_del(&dev->port.in_followers);
	set_netdev(dev, NULL);
	rtnl_unlock();
}
