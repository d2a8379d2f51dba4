// SPDX-License-Identifier: GPL-2.0
/* The files that ibstat and ibv_devinfo read in the device's folder. */
#include "mlx5r.h"

static struct mlx5_core_dev *mdev_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct mlx5r_dev, vdev.ibdev)
		->mdev;
}

#define SHOWN(name, format, ...)                                              \
	static ssize_t name##_show(struct device *device,                     \
				   struct device_attribute *attr, char *text) \
	{                                                                     \
		struct mlx5_core_dev *mdev = mdev_of(device);                 \
		return sysfs_emit(text, format "\n", __VA_ARGS__);            \
	}                                                                     \
	static DEVICE_ATTR_RO(name)

SHOWN(hca_type, "MT%u", mdev->pdev->device);
SHOWN(hw_rev, "%x", mdev->pdev->revision);
SHOWN(board_id, "%.*s", MLX5_BOARD_ID_LEN, mdev->board_id);
SHOWN(fw_pages, "%d", mdev->priv.fw_pages);
SHOWN(reg_pages, "%d", atomic_read(&mdev->priv.reg_pages));

static struct attribute *attributes[] = {
	&dev_attr_hca_type.attr,  &dev_attr_hw_rev.attr,
	&dev_attr_board_id.attr,  &dev_attr_fw_pages.attr,
	&dev_attr_reg_pages.attr, NULL,
};

const struct attribute_group mlx5r_attributes = { .attrs = attributes };
