// SPDX-License-Identifier: GPL-2.0
/* What the device and the driver tell each other at probe. */
#include <linux/utsname.h>
#include <linux/version.h>

#include "fw.h"

static bool has_feature(const struct efa_fw *fw, enum efa_feature feature)
{
	return feature == EFA_FEATURE_DEVICE ||
	       (le64_to_cpu(fw->attrs.device.features) & BIT_ULL(feature));
}

static int get_feature(struct efa_fw *fw, enum efa_feature feature, void *reply,
		       size_t size)
{
	struct efa_cmd_feature cmd = { .feature = feature };
	struct efa_command command = {
		.opcode = EFA_OP_GET_FEATURE,
		EFA_CMD(cmd),
		.reply = reply,
		.reply_size = size,
	};

	if (!has_feature(fw, feature)) {
		pci_err(fw->pdev, "firmware lacks feature %u\n", feature);
		return -EOPNOTSUPP;
	}
	return efa_admin_run(fw, &command);
}

static int set_feature(struct efa_fw *fw, const struct efa_cmd_feature *cmd)
{
	struct efa_command command = {
		.opcode = EFA_OP_SET_FEATURE,
		.flags = cmd->buffer.length ? EFA_AQ_BUFFER : 0,
		EFA_CMD(*cmd),
	};

	return efa_admin_run(fw, &command);
}

static int read_queue_limits(struct efa_fw *fw)
{
	struct efa_attrs *attrs = &fw->attrs;
	struct efa_feature_queues_2 more;
	int err;

	err = get_feature(fw, EFA_FEATURE_QUEUES, &attrs->queues,
			  sizeof(attrs->queues));
	if (err)
		return err;

	attrs->max_inline = le32_to_cpu(attrs->queues.max_inline);
	if (!has_feature(fw, EFA_FEATURE_QUEUES_2))
		return 0;

	err = get_feature(fw, EFA_FEATURE_QUEUES_2, &more, sizeof(more));
	if (!err)
		attrs->max_inline = le16_to_cpu(more.max_inline);
	return err;
}

int efa_attrs_read(struct efa_fw *fw)
{
	struct efa_attrs *attrs = &fw->attrs;
	int err;

	err = get_feature(fw, EFA_FEATURE_DEVICE, &attrs->device,
			  sizeof(attrs->device));
	if (err)
		return err;

	if (!attrs->device.admin_version) {
		pci_err(fw->pdev, "firmware's admin interface is too old\n");
		return -EINVAL;
	}

	err = read_queue_limits(fw);
	if (err)
		return err;

	err = get_feature(fw, EFA_FEATURE_NETWORK, &attrs->network,
			  sizeof(attrs->network));
	if (err || !has_feature(fw, EFA_FEATURE_EVENT_QUEUES))
		return err;

	return get_feature(fw, EFA_FEATURE_EVENT_QUEUES, &attrs->event_queues,
			   sizeof(attrs->event_queues));
}

int efa_attrs_apply_hints(struct efa_fw *fw)
{
	struct efa_feature_hints hints;
	int err;

	err = get_feature(fw, EFA_FEATURE_HINTS, &hints, sizeof(hints));
	if (err)
		return err;

	fw->regs.timeout_ms = max_t(unsigned int, fw->regs.timeout_ms,
				    le16_to_cpu(hints.read_timeout_ms));
	if (hints.admin_timeout_ms)
		fw->admin.timeout_ms = le16_to_cpu(hints.admin_timeout_ms);
	return 0;
}

int efa_attrs_subscribe(struct efa_fw *fw, u32 aenq_groups)
{
	struct efa_cmd_feature cmd = {
		.feature = EFA_FEATURE_AENQ,
		.aenq.enabled = cpu_to_le32(aenq_groups),
	};
	struct efa_feature_aenq aenq;
	int err;

	err = get_feature(fw, EFA_FEATURE_AENQ, &aenq, sizeof(aenq));
	if (err)
		return err;

	if (cmd.aenq.enabled & ~aenq.supported) {
		pci_err(fw->pdev, "firmware lacks async events\n");
		return -EOPNOTSUPP;
	}
	return set_feature(fw, &cmd);
}

/* The device works without this, so a failure is not passed on. */
void efa_attrs_describe_host(struct efa_fw *fw)
{
	struct efa_cmd_feature cmd = { .feature = EFA_FEATURE_HOST_INFO };
	struct device *dev = &fw->pdev->dev;
	struct efa_host_info *info;
	dma_addr_t dma;

	if (!has_feature(fw, EFA_FEATURE_HOST_INFO))
		return;

	info = dma_alloc_coherent(dev, sizeof(*info), &dma, GFP_KERNEL);
	if (!info)
		return;

	/*
	 * Firmware may act on who its driver is. It hears from us what it
	 * hears from the in-tree driver, so that is the one we name.
	 */
	*info = (struct efa_host_info){
		.flags = cpu_to_le32(EFA_HOST_INTREE),
		.spec_version = cpu_to_le16(EFA_HOST_SPEC_VERSION),
		.bdf = cpu_to_le16(pci_dev_id(fw->pdev)),
		.os_type = cpu_to_le32(EFA_HOST_OS_LINUX),
		.kernel_code = cpu_to_le32(LINUX_VERSION_CODE),
	};
	strscpy(info->os_release, utsname()->release, sizeof(info->os_release));
	strscpy(info->kernel_version, utsname()->version,
		sizeof(info->kernel_version));

	cmd.buffer.address = cpu_to_le64(dma);
	cmd.buffer.length = cpu_to_le32(sizeof(*info));
	set_feature(fw, &cmd);
	dma_free_coherent(dev, sizeof(*info), info, dma);
}
