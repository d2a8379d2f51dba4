// SPDX-License-Identifier: GPL-2.0
/* Every optional feature, from its capability to its firmware encoding. */
#include "efa.h"

/* Found at probe; the lower 32 bits are firmware's own. */
#define EFA_CAP_EVENT_QUEUES BIT_ULL(32)

static const struct verbena_feature efa_features[] = {
	{
		.objects = EFA_OBJECT_MR,
		.flag = IB_ACCESS_LOCAL_WRITE,
		.encoding = EFA_MR_LOCAL_WRITE,
	},
	{
		.needs = EFA_CAP_RDMA_READ,
		.reported = EFA_QUERY_DEVICE_CAPS_RDMA_READ,
		.objects = EFA_OBJECT_MR,
		.flag = IB_ACCESS_REMOTE_READ,
		.encoding = EFA_MR_REMOTE_READ,
	},
	{
		.needs = EFA_CAP_RDMA_WRITE,
		.reported = EFA_QUERY_DEVICE_CAPS_RDMA_WRITE,
		.objects = EFA_OBJECT_MR,
		.flag = IB_ACCESS_REMOTE_WRITE,
		.encoding = EFA_MR_REMOTE_WRITE,
	},
	{
		.needs = EFA_CAP_UNSOLICITED_WRITE_RECV | EFA_CAP_RDMA_WRITE,
		.reported = EFA_QUERY_DEVICE_CAPS_UNSOLICITED_WRITE_RECV,
		.objects = EFA_OBJECT_SRD,
		.flag = EFA_CREATE_QP_WITH_UNSOLICITED_WRITE_RECV,
		.encoding = EFA_QP_UNSOLICITED_WRITE_RECV,
	},
	{
		.needs = EFA_CAP_64_BIT_REQ_ID,
		.reported = EFA_QUERY_DEVICE_CAPS_SQ_64_BIT_REQ_ID,
		.objects = EFA_OBJECT_UD | EFA_OBJECT_SRD,
		.flag = EFA_CREATE_QP_WITH_SQ_64_BIT_REQ_ID,
		.encoding = EFA_QP_64_BIT_REQ_ID,
	},
	{
		.needs = EFA_CAP_64_BIT_REQ_ID,
		.objects = EFA_OBJECT_CQ,
		.flag = EFA_CREATE_CQ_WITH_SQ_COMP_64_BIT_REQ_ID,
		.encoding = EFA_CQ_64_BIT_REQ_ID,
	},
	{
		.reported = EFA_QUERY_DEVICE_CAPS_CQ_WITH_SGID,
		.objects = EFA_OBJECT_CQ,
		.flag = EFA_CREATE_CQ_WITH_SGID,
		.encoding = EFA_CQ_SOURCE_GID,
	},
	{
		/* cq.c encodes this one, together with the EQ. */
		.needs = EFA_CAP_EVENT_QUEUES,
		.reported = EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS,
		.objects = EFA_OBJECT_CQ,
		.flag = EFA_CREATE_CQ_WITH_COMPLETION_CHANNEL,
	},
	{
		.needs = EFA_CAP_RNR_RETRY,
		.reported = EFA_QUERY_DEVICE_CAPS_RNR_RETRY,
	},
	{
		.needs = EFA_CAP_DATA_POLLING_128,
		.reported = EFA_QUERY_DEVICE_CAPS_DATA_POLLING_128,
	},
};

void efa_features_init(struct efa_dev *dev)
{
	dev->features.rows = efa_features;
	dev->features.count = ARRAY_SIZE(efa_features);
	dev->features.caps = le32_to_cpu(dev->fw.attrs.device.caps);
	if (dev->fw.eq_count)
		dev->features.caps |= EFA_CAP_EVENT_QUEUES;
}

int efa_features_encode(struct efa_dev *dev, enum efa_object object, u32 flags,
			u32 *encoding)
{
	int err;

	err = verbena_features_encode(&dev->features, object, flags, encoding);
	if (err)
		return verbena_refuse(
			dev, err, "not all of flags %#x are offered", flags);
	return 0;
}
