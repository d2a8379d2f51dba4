// SPDX-License-Identifier: GPL-2.0
/* Brings the PCI function up, takes it down, and halts it when it fails. */
#include <linux/bitfield.h>
#include <linux/interrupt.h>

#include "fw.h"

static int claim_bar(struct efa_fw *fw, unsigned int index)
{
	struct pci_dev *pdev = fw->pdev;

	if (index >= PCI_STD_NUM_BARS ||
	    !(pci_resource_flags(pdev, index) & IORESOURCE_MEM) ||
	    !pci_resource_len(pdev, index)) {
		pci_err(pdev, "BAR %u is missing\n", index);
		return -ENODEV;
	}
	if (!devm_request_mem_region(
		    &pdev->dev, pci_resource_start(pdev, index),
		    pci_resource_len(pdev, index), KBUILD_MODNAME))
		return -EBUSY;
	return 0;
}

static int claim_doorbell_bar(struct efa_fw *fw)
{
	u16 index = le16_to_cpu(fw->attrs.device.doorbell_bar);
	int err = 0;

	if (index != EFA_BAR_REGS && index != EFA_BAR_LLQ)
		err = claim_bar(fw, index);
	if (!err)
		fw->doorbell_bar = &fw->pdev->resource[index];
	return err;
}

static int check_versions(struct efa_fw *fw)
{
	u32 controller;
	int err;

	err = efa_reg_read(fw, EFA_REG_VERSION, &fw->api_version);
	if (err)
		return err;

	err = efa_reg_read(fw, EFA_REG_CONTROLLER_VERSION, &controller);
	if (err)
		return err;

	if (fw->api_version < EFA_API_OLDEST ||
	    !(controller & EFA_CONTROLLER_VERSION)) {
		pci_err(fw->pdev, "API %#x on controller %#x is too old\n",
			fw->api_version, controller);
		return -EOPNOTSUPP;
	}
	return 0;
}

static int set_up_dma(struct efa_fw *fw)
{
	u32 caps, width;
	int err;

	err = efa_reg_read(fw, EFA_REG_CAPS, &caps);
	if (err)
		return err;

	width = FIELD_GET(EFA_CAPS_DMA_WIDTH, caps);
	if (width < 32 || width > 64) {
		pci_err(fw->pdev, "DMA addresses cannot have %u bits\n", width);
		return -EINVAL;
	}

	dma_set_max_seg_size(&fw->pdev->dev, UINT_MAX);
	return dma_set_mask_and_coherent(&fw->pdev->dev, DMA_BIT_MASK(width));
}

/* Leaves the device freshly reset and ready for its queues. */
static int greet(struct efa_fw *fw)
{
	u32 status;
	int err;

	err = claim_bar(fw, EFA_BAR_REGS);
	if (err)
		return err;

	err = claim_bar(fw, EFA_BAR_LLQ);
	if (err)
		return err;
	fw->llq_bar = &fw->pdev->resource[EFA_BAR_LLQ];

	err = efa_regs_init(fw);
	if (err)
		return err;

	/* Until now, a late reply could go to an earlier probe's buffer. */
	pci_set_master(fw->pdev);

	err = efa_regs_reset(fw, EFA_RESET_NORMAL);
	if (err)
		return dev_err_probe(&fw->pdev->dev,
				     err == -ETIMEDOUT ? -EPROBE_DEFER : err,
				     "cannot reset the device\n");

	err = check_versions(fw);
	if (err)
		return err;

	err = set_up_dma(fw);
	if (err)
		return err;

	err = efa_reg_read(fw, EFA_REG_STATUS, &status);
	if (err)
		return err;
	return status & EFA_STATUS_READY ? 0 : -ENODEV;
}

static irqreturn_t management_interrupt(int irq, void *fw)
{
	efa_admin_poll(fw);
	efa_aenq_poll(fw);
	return IRQ_HANDLED;
}

static int management_irq(const struct efa_fw *fw)
{
	return pci_irq_vector(fw->pdev, EFA_MANAGEMENT_VECTOR);
}

static int request_interrupts(struct efa_fw *fw)
{
	/* One EQ per CPU, as far as the command's 8-bit vector field goes. */
	unsigned int most = min(EFA_FIRST_EQ_VECTOR + num_online_cpus(), 256U);
	struct pci_dev *pdev = fw->pdev;
	const char *name;
	int vectors, err;

	name = devm_kasprintf(&pdev->dev, GFP_KERNEL, "efa-mgmnt@pci:%s",
			      pci_name(pdev));
	if (!name)
		return -ENOMEM;

	vectors = pci_alloc_irq_vectors(pdev, 1, most, PCI_IRQ_MSIX);
	if (vectors < 0)
		return vectors;
	fw->vectors = vectors;

	err = request_irq(management_irq(fw), management_interrupt, 0, name,
			  fw);
	if (err)
		pci_free_irq_vectors(pdev);
	return err;
}

static int start_queues(struct efa_fw *fw)
{
	u32 caps;
	int err;

	efa_reg_write(fw, EFA_REG_INTR_MASK, EFA_INTR_MASKED);
	efa_regs_announce_ring(fw, &fw->admin.aq, EFA_REG_AQ_BASE_LO,
			       EFA_REG_AQ_CAPS);
	efa_regs_announce_ring(fw, &fw->admin.acq, EFA_REG_ACQ_BASE_LO,
			       EFA_REG_ACQ_CAPS);
	efa_regs_announce_ring(fw, &fw->aenq, EFA_REG_AENQ_BASE_LO,
			       EFA_REG_AENQ_CAPS);
	efa_reg_write(fw, EFA_REG_AENQ_DOORBELL, 0);

	err = efa_reg_read(fw, EFA_REG_CAPS, &caps);
	if (err)
		return err;

	efa_admin_open(fw, caps);
	efa_reg_write(fw, EFA_REG_INTR_MASK, 0);
	return 0;
}

static int configure(struct efa_fw *fw)
{
	int err;

	err = start_queues(fw);
	if (err)
		return err;

	err = efa_attrs_read(fw);
	if (err)
		return err;

	err = claim_doorbell_bar(fw);
	if (err)
		return err;

	err = efa_attrs_apply_hints(fw);
	if (err)
		return err;

	err = efa_events_start(fw);
	if (err)
		return err;

	/* Its failure does not matter, unless it was one of the device. */
	efa_attrs_describe_host(fw);
	return efa_fw_halted(fw) ? -ENODEV : 0;
}

int efa_fw_start(struct efa_fw *fw, struct pci_dev *pdev,
		 const struct efa_fw_ops *ops)
{
	int err;

	fw->pdev = pdev;
	fw->ops = ops;
	mutex_init(&fw->halt_lock);

	err = pci_enable_device_mem(pdev);
	if (err)
		return err;

	err = greet(fw);
	if (err)
		goto disable_device;

	err = efa_admin_init(fw);
	if (err)
		goto disable_device;

	err = efa_aenq_init(fw);
	if (err)
		goto disable_device;

	err = request_interrupts(fw);
	if (err)
		goto disable_device;

	err = configure(fw);
	if (err)
		efa_fw_stop(fw, EFA_RESET_INIT_ERROR);
	return err;

disable_device:
	pci_disable_device(pdev);
	return err;
}

/*
 * When this returns, the device can reach no memory, and will not again until
 * it is probed anew. Returns true to the one caller that halted it.
 */
static bool halt_device(struct efa_fw *fw, enum efa_reset_reason reason)
{
	bool first;

	mutex_lock(&fw->halt_lock);
	first = !fw->halted;
	if (first) {
		efa_admin_close(fw);
		disable_irq(management_irq(fw));

		fw->reset_failed = efa_regs_reset(fw, reason);

		/* This stops DMA even where the reset has not. */
		pci_clear_master(fw->pdev);
		WRITE_ONCE(fw->halted, true);
	}
	mutex_unlock(&fw->halt_lock);
	return first;
}

/* Halts a device that can no longer be trusted, and tells its users. */
void efa_fw_fail(struct efa_fw *fw)
{
	/* The in-tree driver resets a failed device for this reason too. */
	if (!halt_device(fw, EFA_RESET_NORMAL))
		return;

	pci_err(fw->pdev, "device halted\n");
	fw->ops->failed(fw);
}

/*
 * A device that firmware did not reset still has its objects, and the next
 * probe would give them DMA to memory that has since been freed.
 */
static int reset_function(struct pci_dev *pdev)
{
	int err;

	pci_warn(
		pdev,
		"firmware did not reset the device; resetting the PCI function\n");
	err = pci_reset_function_locked(pdev);
	if (err)
		pci_err(pdev,
			"that failed too; do not bind a driver again before a reboot\n");
	return err;
}

/*
 * Undoes efa_fw_start(). Commands may still be tried; they get -ENODEV. If
 * reset_failed is set afterwards, the device must never be given DMA again.
 */
void efa_fw_stop(struct efa_fw *fw, enum efa_reset_reason reason)
{
	efa_events_stop(fw);
	halt_device(fw, reason);
	cancel_work_sync(&fw->fatal_work);
	free_irq(management_irq(fw), fw);
	pci_free_irq_vectors(fw->pdev);
	if (fw->reset_failed && pci_device_is_present(fw->pdev))
		fw->reset_failed = reset_function(fw->pdev);
	pci_disable_device(fw->pdev);
}
