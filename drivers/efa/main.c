// SPDX-License-Identifier: GPL-2.0
/* The PCI driver for AWS Elastic Fabric Adapters. */
#include <linux/module.h>

#include <core/event.h>

#include "efa.h"

static void efa_failed(struct efa_fw *fw)
{
	struct efa_dev *dev = container_of(fw, struct efa_dev, fw);

	verbena_report_device_event(&dev->vdev.ibdev, IB_EVENT_DEVICE_FATAL);
}

static const struct efa_fw_ops efa_fw_ops = {
	.completion = efa_cq_notify,
	.failed = efa_failed,
};

static int efa_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct efa_dev *dev;
	int err;

	dev = ib_alloc_device(efa_dev, vdev.ibdev);
	if (!dev)
		return -ENOMEM;
	pci_set_drvdata(pdev, dev);

	err = efa_fw_start(&dev->fw, pdev, &efa_fw_ops);
	if (err)
		goto free_device;

	err = efa_register_device(dev);
	if (err)
		goto stop_fw;

	ibdev_info(&dev->vdev.ibdev, "driven by Verbena " VERBENA_VERSION "\n");
	return 0;

stop_fw:
	efa_fw_stop(&dev->fw, EFA_RESET_INIT_ERROR);
free_device:
	ib_dealloc_device(&dev->vdev.ibdev);
	return err;
}

static void efa_remove(struct pci_dev *pdev)
{
	struct efa_dev *dev = pci_get_drvdata(pdev);

	ib_unregister_device(&dev->vdev.ibdev);
	efa_fw_stop(&dev->fw, EFA_RESET_NORMAL);
	ib_dealloc_device(&dev->vdev.ibdev);
}

/* A kexec must not inherit interrupts or DMA. Applications may still run. */
static void efa_shutdown(struct pci_dev *pdev)
{
	struct efa_dev *dev = pci_get_drvdata(pdev);

	efa_fw_stop(&dev->fw, EFA_RESET_SHUTDOWN);
}

static const struct pci_device_id efa_pci_ids[] = {
	{ PCI_VDEVICE(AMAZON, 0xefa0) }, { PCI_VDEVICE(AMAZON, 0xefa1) },
	{ PCI_VDEVICE(AMAZON, 0xefa2) }, { PCI_VDEVICE(AMAZON, 0xefa3) },
	{ PCI_VDEVICE(AMAZON, 0xefa4) }, {}
};
MODULE_DEVICE_TABLE(pci, efa_pci_ids);

static struct pci_driver efa_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = efa_pci_ids,
	.probe = efa_probe,
	.remove = efa_remove,
	.shutdown = efa_shutdown,
};
module_pci_driver(efa_pci_driver);

MODULE_DESCRIPTION("Verbena driver for AWS Elastic Fabric Adapters");
MODULE_LICENSE("GPL");
MODULE_VERSION(VERBENA_VERSION);
