// SPDX-License-Identifier: GPL-2.0
/*
 * The RoCE client of hnae3. The Ethernet driver calls it for one function at a
 * time, and around each reset takes the RDMA device away and asks for a new one.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <net/addrconf.h>

#include <hnae3.h>

#include "queues.h"

/* What is left of the device's DMA may take this long after a reset. */
#define RESET_SETTLE_MS 100

#define IS_VF 1

static const struct pci_device_id hns_ids[] = {
	{ PCI_VDEVICE(HUAWEI, 0xa222) },
	{ PCI_VDEVICE(HUAWEI, 0xa223) },
	{ PCI_VDEVICE(HUAWEI, 0xa224) },
	{ PCI_VDEVICE(HUAWEI, 0xa225) },
	{ PCI_VDEVICE(HUAWEI, 0xa226) },
	{ PCI_VDEVICE(HUAWEI, 0xa228) },
	{ PCI_VDEVICE(HUAWEI, 0xa22f), .driver_data = IS_VF },
	{},
};
MODULE_DEVICE_TABLE(pci, hns_ids);

static void stop_engine(struct hns_dev *dev)
{
	hns_mr_fence_destroy(dev);
	hns_fw_stop(&dev->fw);
	hns_destinations_destroy(dev);
	hns_pools_destroy(dev);
}

static int start_engine(struct hns_dev *dev)
{
	int err = hns_fw_start(&dev->fw);

	if (err)
		return err;

	mutex_init(&dev->contexts_lock);
	mutex_init(&dev->destinations_lock);
	xa_init(&dev->destinations);
	xa_init(&dev->windows);
	hns_features_init(dev);
	hns_pools_init(dev);

	err = hns_mr_fence_create(dev) ?: hns_scratch_give(&dev->fw);
	if (err)
		stop_engine(dev);
	return err;
}

static void withdraw_device(struct hns_dev *dev)
{
	WRITE_ONCE(dev->is_in_service, false);
	hns_watch_for_death(dev);
	ib_unregister_device(&dev->vdev.ibdev);
	cancel_delayed_work_sync(&dev->death_watch);
}

static int add_device(struct hnae3_handle *nic, bool after_reset)
{
	const struct pci_device_id *id = pci_match_id(hns_ids, nic->pdev);
	struct hns_dev *dev;
	int err;

	/* The virtual functions of HIP08 have no RoCE. */
	if (!id || (id->driver_data == IS_VF &&
		    nic->pdev->revision < HNS_REVISION_HIP09))
		return 0;

	dev = ib_alloc_device(hns_dev, vdev.ibdev);
	if (!dev)
		return -ENOMEM;

	hns_nic_attach(&dev->fw, nic);
	dev->vdev.ibdev.dev.parent = &nic->pdev->dev;
	dev->fw.is_vf = id->driver_data == IS_VF;
	dev->fw.hears_of_resets = after_reset;
	addrconf_addr_eui48((u8 *)&dev->vdev.ibdev.node_guid,
			    hns_nic_netdev(&dev->fw)->dev_addr);

	err = hns_events_init(dev);
	if (err)
		goto free_device;
	err = start_engine(dev);
	if (err)
		goto destroy_events;
	err = hns_register_device(dev);
	if (err)
		goto stop;
	err = hns_port_follow(dev);
	if (err)
		goto unregister;

	WRITE_ONCE(dev->fw.hears_of_resets, true);
	WRITE_ONCE(dev->is_in_service, true);
	nic->priv = dev;
	ibdev_info(&dev->vdev.ibdev, "driven by Verbena " VERBENA_VERSION "\n");
	return 0;

unregister:
	withdraw_device(dev);
stop:
	stop_engine(dev);
destroy_events:
	hns_events_destroy(dev);
free_device:
	ib_dealloc_device(&dev->vdev.ibdev);
	dev_err(&nic->pdev->dev, "no RDMA device: %pe\n", ERR_PTR(err));
	return err;
}

static void remove_device(struct hnae3_handle *nic)
{
	struct hns_dev *dev = nic->priv;

	nic->priv = NULL;
	WRITE_ONCE(dev->fw.hears_of_resets, false);
	hns_port_forget(dev);
	withdraw_device(dev);
	stop_engine(dev);
	hns_events_destroy(dev);
	ib_dealloc_device(&dev->vdev.ibdev);
}

static int hns_attach(struct hnae3_handle *nic)
{
	nic->priv = NULL;
	if (!hns_nic_is_resetting(nic))
		return add_device(nic, false);

	dev_err(&nic->pdev->dev,
		"no RDMA device: the function is being reset\n");
	return -EBUSY;
}

static void hns_detach(struct hnae3_handle *nic, bool reset)
{
	if (nic->priv)
		remove_device(nic);
}

/* Nobody may ring a doorbell during a reset, and that includes applications. */
static void silence(struct hns_dev *dev)
{
	hns_go_down(&dev->fw);
	rdma_user_mmap_disassociate(&dev->vdev.ibdev);
	hns_watch_for_death(dev);
}

static int hns_follow_reset(struct hnae3_handle *nic,
			    enum hnae3_reset_notify_type step)
{
	struct hns_dev *dev = nic->priv;

	if (!dev)
		return step == HNAE3_INIT_CLIENT ? add_device(nic, true) : 0;

	if (step == HNAE3_DOWN_CLIENT || step == HNAE3_UNINIT_CLIENT)
		silence(dev);
	if (step == HNAE3_UNINIT_CLIENT) {
		msleep(RESET_SETTLE_MS);
		hns_declare_death(dev);
		remove_device(nic);
	}
	return 0;
}

static const struct hnae3_client_ops hns_client_ops = {
	.init_instance = hns_attach,
	.uninit_instance = hns_detach,
	.reset_notify = hns_follow_reset,
};

static struct hnae3_client hns_client = {
	.name = "verbena_hns",
	.type = HNAE3_CLIENT_ROCE,
	.ops = &hns_client_ops,
};

static int __init hns_init(void)
{
	return hnae3_register_client(&hns_client);
}
module_init(hns_init);

static void __exit hns_exit(void)
{
	hnae3_unregister_client(&hns_client);
}
module_exit(hns_exit);

MODULE_DESCRIPTION("Verbena RDMA driver for HiSilicon HIP08 and HIP09");
MODULE_LICENSE("GPL");
MODULE_VERSION(VERBENA_VERSION);
