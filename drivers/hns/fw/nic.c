// SPDX-License-Identifier: GPL-2.0
/*
 * The Ethernet driver, which owns the PCI function and resets it.
 *
 * A function is "down" from the first sign of a reset: it gets no more commands
 * or doorbells, but may still reach memory. It has "forgotten" once the reset is
 * over or it has been cleared: it reaches nothing then. Neither is ever undone;
 * after a reset the driver starts again with a new struct hns_fw.
 */
#include <hnae3.h>
#include <linux/delay.h>

#include "fw.h"

/* Of enum hnae3_tc_map_mode, which hnae3.ko's BTF does not have. */
#define HNS_TC_MAP_MODE_DSCP 1

static const struct hnae3_ae_ops *ops_of(struct hns_fw *fw)
{
	return fw->nic->ae_algo->ops;
}

void hns_nic_attach(struct hns_fw *fw, struct hnae3_handle *nic)
{
	fw->nic = nic;
	fw->pdev = nic->pdev;
	fw->dev = &nic->pdev->dev;
	fw->registers = nic->rinfo.roce_io_base;
	fw->sq_windows = nic->rinfo.roce_mem_base;
	fw->resets_at_start = ops_of(fw)->ae_dev_reset_cnt(nic);
	init_waitqueue_head(&fw->went_down);
}

bool hns_nic_is_resetting(struct hnae3_handle *nic)
{
	const struct hnae3_ae_ops *ops = nic->ae_algo->ops;

	return ops->ae_dev_resetting(nic) || ops->get_hw_reset_stat(nic);
}

bool hns_has_forgotten(struct hns_fw *fw)
{
	return READ_ONCE(fw->is_cleared) ||
	       ops_of(fw)->ae_dev_reset_cnt(fw->nic) != fw->resets_at_start;
}

bool hns_is_down(struct hns_fw *fw)
{
	if (READ_ONCE(fw->is_down))
		return true;

	/* A client that is coming or going is not told of resets. */
	if (hns_has_forgotten(fw) || ops_of(fw)->get_cmdq_stat(fw->nic) ||
	    (!READ_ONCE(fw->hears_of_resets) &&
	     ops_of(fw)->ae_dev_resetting(fw->nic))) {
		WRITE_ONCE(fw->is_down, true);
		return true;
	}
	return false;
}

/* Tells whether a command that gave @err may have taken effect all the same. */
bool hns_outcome_is_unknown(struct hns_fw *fw, int err)
{
	return (err == -ETIMEDOUT || (err && hns_is_down(fw))) &&
	       !hns_has_forgotten(fw);
}

/* Ends every wait for firmware. */
void hns_go_down(struct hns_fw *fw)
{
	WRITE_ONCE(fw->is_down, true);
	wake_up_all(&fw->went_down);
	hns_mailbox_wake(fw);
}

/* Returns 0 after the time, or -EIO as soon as the function is down. */
int hns_sleep(struct hns_fw *fw, unsigned int microseconds)
{
	wait_event_hrtimeout(fw->went_down, READ_ONCE(fw->is_down),
			     ns_to_ktime((u64)microseconds * NSEC_PER_USEC));
	return hns_is_down(fw) ? -EIO : 0;
}

/* Waits before the next poll. Returns 0, -ETIMEDOUT, or as hns_sleep(). */
int hns_back_off(struct hns_fw *fw, struct hns_back_off *pace)
{
	unsigned int pause = pace->pause;

	if (pace->spins) {
		pace->spins--;
		udelay(1);
		return 0;
	}
	if (pace->time_left <= 0)
		return -ETIMEDOUT;

	pace->time_left -= pause;
	pace->pause = min(2 * pause, pace->longest_pause);
	return hns_sleep(fw, pause);
}

/* The registers show a reset before its interrupt has been handled. */
bool hns_may_ring(struct hns_fw *fw)
{
	return !READ_ONCE(fw->is_down) &&
	       !ops_of(fw)->get_hw_reset_stat(fw->nic);
}

/* The device sees all earlier writes to memory before the doorbell. */
void hns_ring(struct hns_fw *fw, void __iomem *target, const __le32 *doorbell)
{
	if (hns_may_ring(fw))
		writeq(hns_get(doorbell, HNS_BITS(63, 0)), target);
}

/* Resets the whole function, with its netdev. */
void hns_nic_request_reset(struct hns_fw *fw)
{
	const struct hnae3_ae_ops *ops = ops_of(fw);

	if (ops->set_default_reset_request)
		ops->set_default_reset_request(pci_get_drvdata(fw->pdev),
					       fw->is_vf ? HNAE3_VF_FUNC_RESET :
							   HNAE3_FUNC_RESET);
	if (ops->reset_event)
		ops->reset_event(fw->pdev, NULL);
}

unsigned int hns_nic_vectors(struct hns_fw *fw)
{
	return max(fw->nic->rinfo.num_vectors, 0);
}

int hns_nic_irq(struct hns_fw *fw, unsigned int vector)
{
	return pci_irq_vector(fw->pdev, fw->nic->rinfo.base_vector + vector);
}

/* It is registered for as long as we are the function's client. */
struct net_device *hns_nic_netdev(struct hns_fw *fw)
{
	return fw->nic->rinfo.netdev;
}

/**
 * hns_nic_priority() - Apply the port's DCB settings to a path over UDP
 * @fw: the function
 * @dscp: the path's DSCP
 * @mode: receives how the port classifies traffic, for libhns
 * @priority: the service level; replaced if the port classifies by DSCP
 *
 * Context: any.
 * Return: 0 or an errno.
 */
int hns_nic_priority(struct hns_fw *fw, u8 dscp, u8 *mode, u8 *priority)
{
	u8 by_dscp;
	int err;

	if (!ops_of(fw)->get_dscp_prio)
		return 0;

	err = ops_of(fw)->get_dscp_prio(fw->nic, dscp, mode, &by_dscp);
	if (!err && *mode == HNS_TC_MAP_MODE_DSCP)
		*priority = by_dscp;
	return err == -EOPNOTSUPP ? 0 : err;
}
