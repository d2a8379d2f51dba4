// SPDX-License-Identifier: GPL-2.0
/* Register access, and the reset handshake. */
#include <linux/bitfield.h>
#include <linux/iopoll.h>

#include "fw.h"

#define EFA_READ_TIMEOUT_MS 500
#define EFA_READ_POLL_US    10

static void announce_reply_buffer(struct efa_fw *fw)
{
	dma_addr_t dma = fw->regs.reply_dma;

	efa_reg_write(fw, EFA_REG_READ_REPLY_HI, upper_32_bits(dma));
	efa_reg_write(fw, EFA_REG_READ_REPLY_LO, lower_32_bits(dma));
}

int efa_regs_init(struct efa_fw *fw)
{
	const struct resource *bar = &fw->pdev->resource[EFA_BAR_REGS];
	struct device *dev = &fw->pdev->dev;
	struct efa_regs *regs = &fw->regs;

	if (resource_size(bar) < EFA_REG_EQ_DOORBELL + sizeof(u32))
		return -ENODEV;

	regs->timeout_ms = EFA_READ_TIMEOUT_MS;
	regs->base = devm_ioremap(dev, bar->start, resource_size(bar));
	regs->reply = dmam_alloc_coherent(dev, sizeof(*regs->reply),
					  &regs->reply_dma, GFP_KERNEL);
	if (!regs->base || !regs->reply)
		return -ENOMEM;

	announce_reply_buffer(fw);
	return 0;
}

/* The driver never loads from the BAR: it asks, and the value comes by DMA. */
int efa_reg_read(struct efa_fw *fw, enum efa_reg reg, u32 *value)
{
	struct efa_read_reply *reply = fw->regs.reply;
	u16 id = ++fw->regs.read_id;
	__le16 answered;
	int err;

	WRITE_ONCE(reply->id, cpu_to_le16(~id));
	efa_reg_write(fw, EFA_REG_READ_REQUEST,
		      FIELD_PREP(EFA_READ_OFFSET, reg) |
			      FIELD_PREP(EFA_READ_ID, id));

	err = read_poll_timeout(READ_ONCE, answered,
				le16_to_cpu(answered) == id, EFA_READ_POLL_US,
				fw->regs.timeout_ms * USEC_PER_MSEC, false,
				reply->id);
	if (err)
		return -EIO;

	/* The id vouches for the rest of the reply. */
	dma_rmb();
	*value = le32_to_cpu(reply->value);
	return le16_to_cpu(reply->offset) == reg ? 0 : -EPROTO;
}

/* A device in the middle of a reset may not answer at all. */
static bool is_resetting(struct efa_fw *fw)
{
	u32 status;

	return efa_reg_read(fw, EFA_REG_STATUS, &status) ||
	       (status & EFA_STATUS_RESETTING);
}

static int wait_for_resetting(struct efa_fw *fw, bool wanted, u32 ticks)
{
	const unsigned long tick_us = EFA_CAPS_TICK_MS * USEC_PER_MSEC;
	bool resetting;

	return read_poll_timeout(is_resetting, resetting, resetting == wanted,
				 tick_us, ticks * tick_us, false, fw);
}

/* Destroys every object and queue. -ETIMEDOUT if the device takes too long. */
int efa_regs_reset(struct efa_fw *fw, enum efa_reset_reason reason)
{
	u32 status, caps, ticks;
	int err;

	err = efa_reg_read(fw, EFA_REG_STATUS, &status);
	if (err)
		return err;

	err = efa_reg_read(fw, EFA_REG_CAPS, &caps);
	if (err)
		return err;

	ticks = FIELD_GET(EFA_CAPS_RESET_TIMEOUT, caps);
	if (!(status & EFA_STATUS_READY) || !ticks)
		return -ENODEV;

	efa_reg_write(fw, EFA_REG_CONTROL,
		      FIELD_PREP(EFA_CONTROL_RESET_REASON, reason) |
			      EFA_CONTROL_RESET);
	/* The device has just forgotten where to answer. */
	announce_reply_buffer(fw);

	err = wait_for_resetting(fw, true, ticks);
	if (err)
		return err;

	efa_reg_write(fw, EFA_REG_CONTROL, 0);
	return wait_for_resetting(fw, false, ticks);
}

/* For the AQ, the ACQ and the AENQ. */
void efa_regs_announce_ring(struct efa_fw *fw, const struct efa_ring *ring,
			    enum efa_reg base_lo, enum efa_reg caps)
{
	/* That leaves EFA_RING_VECTOR zero, which also suits the AQ. */
	BUILD_BUG_ON(EFA_MANAGEMENT_VECTOR != 0);

	efa_reg_write(fw, base_lo, lower_32_bits(ring->dma));
	efa_reg_write(fw, base_lo + sizeof(u32), upper_32_bits(ring->dma));
	efa_reg_write(fw, caps,
		      FIELD_PREP(EFA_RING_ENTRY_SIZE, ring->entry_size) |
			      FIELD_PREP(EFA_RING_DEPTH, ring->depth));
}
