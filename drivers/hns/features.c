// SPDX-License-Identifier: GPL-2.0
/* Every optional feature, from its capability to the flags that ask for it. */
#include "hns.h"

#define CAP(name) BIT_ULL(HNS_HAS_##name)

#define USER_QP	  BIT(0)
#define KERNEL_QP BIT(1)

/* Reported in device_cap_flags, and asked for by a QP's type. */
static const struct verbena_feature verbs_features[] = {
	{
		.reported = IB_DEVICE_PORT_ACTIVE_EVENT |
			    IB_DEVICE_RC_RNR_NAK_GEN,
		.objects = USER_QP | KERNEL_QP,
		.flag = BIT(IB_QPT_RC),
	},
	{
		.objects = KERNEL_QP,
		.flag = BIT(IB_QPT_GSI) | BIT(IB_QPT_UD),
	},
	{
		.needs = CAP(USER_DATAGRAMS),
		.objects = USER_QP,
		.flag = BIT(IB_QPT_UD),
	},
	{
		.needs = CAP(XRC),
		.reported = IB_DEVICE_XRC,
		.objects = USER_QP,
		.flag = BIT(IB_QPT_XRC_INI),
	},
	{
		/* ib_core makes these itself, since they outlive their callers. */
		.needs = CAP(XRC),
		.objects = KERNEL_QP,
		.flag = BIT(IB_QPT_XRC_TGT),
	},
	{
		.needs = CAP(FAST_REGISTRATION) | CAP(REGISTER_WQE),
		.reported = IB_DEVICE_MEM_MGT_EXTENSIONS,
	},
};

/* Agreed to if a context asks for them; the response has the same bits. */
static const struct verbena_feature context_features[] = {
	{ .needs = CAP(INLINE_IN_SGES), .reported = HNS_ROCE_EXSGE_FLAGS },
	{ .needs = CAP(INLINE_RECEIVE), .reported = HNS_ROCE_RQ_INLINE_FLAGS },
	{ .needs = CAP(INLINE_CQE), .reported = HNS_ROCE_CQE_INLINE_FLAGS },
};

#define CONNECTED_QP BIT(0)
#define DATAGRAM_QP  BIT(1)

#define ALGORITHM(name, qps)                                      \
	{                                                         \
		.needs = CAP(CONGESTION_CHOICE) |                 \
			 BIT_ULL(HNS_HAS_ALGORITHM + HNS_##name), \
		.reported = BIT(HNS_ROCE_CREATE_QP_FLAGS_##name), \
		.objects = (qps),                                 \
		.flag = BIT(HNS_ROCE_CREATE_QP_FLAGS_##name),     \
		.encoding = HNS_##name,                           \
	}

/* Reported to a context, and asked for by hnsdv_create_qp(). */
static const struct verbena_feature congestion_features[] = {
	ALGORITHM(DCQCN, CONNECTED_QP | DATAGRAM_QP),
	ALGORITHM(LDCP, CONNECTED_QP),
	ALGORITHM(HC3, CONNECTED_QP),
	ALGORITHM(DIP, CONNECTED_QP),
};

static void offer(struct hns_dev *dev, struct verbena_features *features,
		  const struct verbena_feature *rows, size_t count)
{
	features->rows = rows;
	features->count = count;
	features->caps = dev->fw.caps.features;
}

void hns_features_init(struct hns_dev *dev)
{
	offer(dev, &dev->verbs_features, verbs_features,
	      ARRAY_SIZE(verbs_features));
	offer(dev, &dev->context_features, context_features,
	      ARRAY_SIZE(context_features));
	offer(dev, &dev->congestion_features, congestion_features,
	      ARRAY_SIZE(congestion_features));
}

int hns_check_qp_type(struct hns_dev *dev, enum ib_qp_type type, bool is_user)
{
	u32 unused;

	if (type >= BITS_PER_TYPE(unused) ||
	    verbena_features_encode(&dev->verbs_features,
				    is_user ? USER_QP : KERNEL_QP, BIT(type),
				    &unused))
		return verbena_refuse(dev, -EOPNOTSUPP, "no QPs of type %d",
				      type);
	return 0;
}

/* Returns the enum hns_congestion that user space asks for, or an errno. */
int hns_check_congestion(struct hns_dev *dev, bool is_datagram, u64 algorithm)
{
	u32 encoding;

	if (algorithm >= ARRAY_SIZE(congestion_features))
		return verbena_refuse(dev, -EINVAL, "unknown algorithm");
	if (verbena_features_encode(&dev->congestion_features,
				    is_datagram ? DATAGRAM_QP : CONNECTED_QP,
				    BIT(algorithm), &encoding))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "algorithm %llu is not offered",
				      algorithm);
	return encoding;
}
