// SPDX-License-Identifier: GPL-2.0
/* The command queue. It has no interrupt, and runs one command at a time. */
#include <core/trace.h>

#include "fw.h"

#define DEPTH 1024

static const s16 errnos[] = {
	[HNS_RESULT_NOT_ALLOWED] = -EPERM,
	[HNS_RESULT_UNSUPPORTED] = -EOPNOTSUPP,
	[HNS_RESULT_QUEUE_FULL] = -EXFULL,
	[HNS_RESULT_BAD_CHAIN] = -ENOSR,
	[HNS_RESULT_NOT_RUN] = -ENOTBLK,
	[HNS_RESULT_BAD_PARAMETER] = -EINVAL,
	[HNS_RESULT_BAD_OUTCOME] = -ERANGE,
	[HNS_RESULT_TOO_SLOW] = -ETIME,
	[HNS_RESULT_LINK_ERROR] = -ENOLINK,
	[HNS_RESULT_BAD_INFORMATION] = -ENXIO,
	[HNS_RESULT_INVALID] = -EBADR,
};

static void __iomem *ring_register(struct hns_fw *fw,
				   enum hns_ring_register offset)
{
	return fw->registers + HNS_REG_COMMAND_RING + offset;
}

static bool has_caught_up(struct hns_fw *fw)
{
	return readl(ring_register(fw, HNS_RING_CONSUMER)) ==
	       fw->queue.producer;
}

static int wait_for_firmware(struct hns_fw *fw)
{
	/* Most commands take microseconds, which is not worth sleeping for. */
	struct hns_back_off pace = {
		.spins = 50,
		.pause = 16,
		.longest_pause = 1024,
		.time_left = USEC_PER_SEC,
	};
	int err = 0;

	while (!err && !has_caught_up(fw))
		err = hns_back_off(fw, &pace);
	return err;
}

static int exchange(struct hns_fw *fw, struct hns_descriptor *command,
		    unsigned int count)
{
	struct hns_command_queue *queue = &fw->queue;
	struct hns_descriptor *ring = queue->ring.cpu;
	u32 first = queue->producer;
	unsigned int i;
	int err;

	lockdep_assert_held(&queue->lock);

	if (hns_is_down(fw))
		return -EIO;
	if (queue->is_behind && !has_caught_up(fw))
		return -EBUSY;

	for (i = 0; i < count; i++)
		ring[(first + i) % DEPTH] = command[i];
	queue->producer = (first + count) % DEPTH;
	writel(queue->producer, ring_register(fw, HNS_RING_PRODUCER));

	err = wait_for_firmware(fw);
	queue->is_behind = err;
	if (err)
		return err;

	for (i = 0; i < count; i++) {
		u16 result;

		command[i] = ring[(first + i) % DEPTH];
		result = le16_to_cpu(command[i].result);
		if (result)
			err = result < ARRAY_SIZE(errnos) ? errnos[result] :
							    -EIO;
	}
	return err;
}

/**
 * hns_command() - Have firmware run a command
 * @fw: the function
 * @opcode: the command
 * @flags: HNS_DESCRIPTOR_READS or 0
 * @command: its descriptors, of which only the payloads matter; replaced by
 *	the reply
 * @count: how many there are
 *
 * Context: sleeps.
 * Return: 0 or an errno. After -ETIMEDOUT the command may yet run, and until it
 * has, others give -EBUSY. A function that is down gives -EIO.
 */
int hns_command(struct hns_fw *fw, u16 opcode, u16 flags,
		struct hns_descriptor *command, unsigned int count)
{
	unsigned int i;
	int err;

	for (i = 0; i < count; i++) {
		u16 more = i + 1 < count ? HNS_DESCRIPTOR_CONTINUES : 0;

		command[i].opcode = cpu_to_le16(opcode);
		command[i].flags =
			cpu_to_le16(HNS_DESCRIPTOR_VALID | flags | more);
		command[i].result = 0;
		command[i].reserved = 0;
	}

	trace_verbena_command_start(fw->dev, "command", opcode);
	mutex_lock(&fw->queue.lock);
	err = exchange(fw, command, count);
	mutex_unlock(&fw->queue.lock);
	trace_verbena_command_end(fw->dev, "command", opcode, err);

	if (err && !hns_is_down(fw))
		dev_err_ratelimited(fw->dev, "command %#x failed: %pe\n",
				    opcode, ERR_PTR(err));
	return err;
}

int hns_command_queue_start(struct hns_fw *fw)
{
	struct hns_dma *ring = &fw->queue.ring;
	int err;

	mutex_init(&fw->queue.lock);
	err = hns_dma_alloc(fw, ring, DEPTH * sizeof(struct hns_descriptor));
	if (err)
		return err;

	writel(lower_32_bits(ring->address),
	       ring_register(fw, HNS_RING_ADDRESS_LOW));
	writel(upper_32_bits(ring->address),
	       ring_register(fw, HNS_RING_ADDRESS_HIGH));
	writel(DEPTH / HNS_RING_DEPTH_UNIT, ring_register(fw, HNS_RING_DEPTH));
	/* In this order, or firmware would see commands that are not there. */
	writel(0, ring_register(fw, HNS_RING_CONSUMER));
	writel(0, ring_register(fw, HNS_RING_PRODUCER));
	return 0;
}

void hns_command_queue_stop(struct hns_fw *fw)
{
	/* Firmware would write its late reply into the ring. */
	if (fw->queue.is_behind && !hns_has_forgotten(fw) && !has_caught_up(fw))
		fw->keeps_memory = true;
	hns_dma_free(fw, &fw->queue.ring);
}
