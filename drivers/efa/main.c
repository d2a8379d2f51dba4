// SPDX-License-Identifier: GPL-2.0
/*
 * The PCI driver for AWS Elastic Fabric Adapters. Around a reset, and after a
 * failure, it takes the RDMA device away and makes a new one, just as a remove
 * and a probe do.
 */
#include <linux/module.h>

#include <core/event.h>

#include "efa.h"

/* The pause before a restart doubles with each one that fails. */
#define RESTART_PAUSE HZ
#define MAX_DOUBLINGS 6U
/* A device that has worked for this long has its earlier restarts forgiven. */
#define PROBATION  (10 * 60 * HZ)
#define LOCK_RETRY (HZ / 10)

static unsigned int max_restarts = 5;
module_param(max_restarts, uint, 0644);
MODULE_PARM_DESC(max_restarts,
		 "How often in a row to restart a failed device (default: 5)");

/* Lasts while the driver is bound. The PCI device's lock guards it. */
struct efa_function {
	struct pci_dev *pdev;
	struct efa_dev *dev; /* NULL while stopped */
	struct delayed_work recovery;
	unsigned long started_at;
	unsigned int restarts;
	/* Starting or stopping, so that a reset now is the driver's own. */
	bool is_changing;
	/* No reset has worked, so DMA could reach memory that has been freed. */
	bool is_unsafe;
	bool is_shut_down;
};

static void efa_failed(struct efa_fw *fw)
{
	struct efa_dev *dev = container_of(fw, struct efa_dev, fw);
	struct efa_function *function = pci_get_drvdata(fw->pdev);

	verbena_report_device_event(&dev->vdev.ibdev, IB_EVENT_DEVICE_FATAL);
	queue_delayed_work(system_long_wq, &function->recovery, RESTART_PAUSE);
}

static const struct efa_fw_ops efa_fw_ops = {
	.completion = efa_cq_notify,
	.failed = efa_failed,
};

static int bring_up(struct efa_dev *dev, struct pci_dev *pdev)
{
	int err;

	err = efa_fw_start(&dev->fw, pdev, &efa_fw_ops);
	if (err)
		return err;

	err = efa_register_device(dev);
	if (err)
		efa_fw_stop(&dev->fw, EFA_RESET_INIT_ERROR);
	return err;
}

static void release(struct efa_function *function, struct efa_dev *dev)
{
	function->is_unsafe = dev->fw.reset_failed;
	devres_release_group(&function->pdev->dev, dev);
	ib_dealloc_device(&dev->vdev.ibdev);
}

static int start(struct efa_function *function)
{
	struct pci_dev *pdev = function->pdev;
	struct efa_dev *dev;
	int err;

	if (function->is_unsafe)
		return -ENOTRECOVERABLE;

	dev = ib_alloc_device(efa_dev, vdev.ibdev);
	if (!dev)
		return -ENOMEM;

	/* Its managed resources go with it, and not only with the binding. */
	if (!devres_open_group(&pdev->dev, dev, GFP_KERNEL)) {
		ib_dealloc_device(&dev->vdev.ibdev);
		return -ENOMEM;
	}

	function->is_changing = true;
	err = bring_up(dev, pdev);
	function->is_changing = false;
	devres_close_group(&pdev->dev, dev);
	if (err) {
		release(function, dev);
		return err;
	}

	function->dev = dev;
	function->started_at = jiffies;
	ibdev_info(&dev->vdev.ibdev, "driven by Verbena " VERBENA_VERSION "\n");
	return 0;
}

static void stop(struct efa_function *function)
{
	struct efa_dev *dev = function->dev;

	if (!dev)
		return;

	/* Do not wait for the replies of a device that has been pulled out. */
	if (!pci_device_is_present(function->pdev))
		efa_fw_fail(&dev->fw);

	function->is_changing = true;
	ib_unregister_device(&dev->vdev.ibdev);
	if (!function->is_shut_down)
		efa_fw_stop(&dev->fw, EFA_RESET_NORMAL);
	function->is_changing = false;
	function->dev = NULL;
	release(function, dev);
}

static void start_or_retry(struct efa_function *function)
{
	unsigned int doublings = min(function->restarts, MAX_DOUBLINGS);
	int err = start(function);

	if (!err)
		return;

	pci_err(function->pdev, "cannot restart the device: %pe\n",
		ERR_PTR(err));
	if (!function->is_unsafe)
		mod_delayed_work(system_long_wq, &function->recovery,
				 RESTART_PAUSE << doublings);
}

static void restart(struct efa_function *function)
{
	device_lock_assert(&function->pdev->dev);

	if (function->dev &&
	    time_is_before_jiffies(function->started_at + PROBATION))
		function->restarts = 0;

	if (function->restarts >= READ_ONCE(max_restarts)) {
		pci_err(function->pdev,
			"giving up after %u restarts; rebind the driver to try again\n",
			function->restarts);
		return;
	}

	function->restarts++;
	pci_warn(function->pdev, "restarting the device, attempt %u\n",
		 function->restarts);
	stop(function);
	start_or_retry(function);
}

static bool needs_restart(const struct efa_function *function)
{
	return !function->is_shut_down && !function->is_unsafe &&
	       (!function->dev || efa_fw_halted(&function->dev->fw));
}

static void recover(struct work_struct *work)
{
	struct efa_function *function =
		container_of(work, struct efa_function, recovery.work);
	struct device *device = &function->pdev->dev;

	/* efa_remove() holds the lock while it waits for this work. */
	if (!device_trylock(device)) {
		queue_delayed_work(system_long_wq, &function->recovery,
				   LOCK_RETRY);
		return;
	}
	if (needs_restart(function))
		restart(function);
	device_unlock(device);
}

static int efa_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct efa_function *function;
	int err;

	function = devm_kzalloc(&pdev->dev, sizeof(*function), GFP_KERNEL);
	if (!function)
		return -ENOMEM;

	function->pdev = pdev;
	INIT_DELAYED_WORK(&function->recovery, recover);
	pci_set_drvdata(pdev, function);

	err = start(function);
	if (err)
		cancel_delayed_work_sync(&function->recovery);
	return err;
}

static void efa_remove(struct pci_dev *pdev)
{
	struct efa_function *function = pci_get_drvdata(pdev);

	/* In this order, because the device can still fail while it stops. */
	stop(function);
	cancel_delayed_work_sync(&function->recovery);
}

/* A kexec must not inherit interrupts or DMA. Applications may still run. */
static void efa_shutdown(struct pci_dev *pdev)
{
	struct efa_function *function = pci_get_drvdata(pdev);

	function->is_shut_down = true;
	if (function->dev)
		efa_fw_stop(&function->dev->fw, EFA_RESET_SHUTDOWN);
}

static bool follows_resets(const struct efa_function *function)
{
	return !function->is_changing && !function->is_shut_down;
}

static void efa_reset_prepare(struct pci_dev *pdev)
{
	struct efa_function *function = pci_get_drvdata(pdev);

	if (follows_resets(function))
		stop(function);
}

static void efa_reset_done(struct pci_dev *pdev)
{
	struct efa_function *function = pci_get_drvdata(pdev);

	if (!follows_resets(function))
		return;

	function->restarts = 0;
	start_or_retry(function);
}

static const struct pci_error_handlers efa_reset_handlers = {
	.reset_prepare = efa_reset_prepare,
	.reset_done = efa_reset_done,
};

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
	.err_handler = &efa_reset_handlers,
};
module_pci_driver(efa_pci_driver);

MODULE_DESCRIPTION("Verbena driver for AWS Elastic Fabric Adapters");
MODULE_LICENSE("GPL");
MODULE_VERSION(VERBENA_VERSION);
