// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "counters.h"
#include "efa.h"
#include "host.h"

/* A capability bit of 0 is one that this rdma-core does not know. */
static const struct {
	const char *name;
	uint32_t capability;
} features[] = {
	[FEATURE_RDMA_READ] = { "RDMA read", EFADV_DEVICE_ATTR_CAPS_RDMA_READ },
	[FEATURE_RDMA_WRITE] = { "RDMA write",
				 EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE },
	[FEATURE_RNR_RETRY] = { "RNR retry", EFADV_DEVICE_ATTR_CAPS_RNR_RETRY },
	[FEATURE_SOURCE_GID] = { "source GIDs",
				 EFADV_DEVICE_ATTR_CAPS_CQ_WITH_SGID },
	[FEATURE_UNSOLICITED] = { "unsolicited write receive",
				  EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV },
};

void require_efa(void)
{
	if (strcmp(driver_module(), "efa"))
		test_skip("needs an EFA device");
}

void require_library(bool has_feature, const char *feature)
{
	if (!has_feature)
		test_skip("rdma-core lacks %s", feature);
}

void require_feature(const struct nic *nic, enum efa_feature feature)
{
	require_library(features[feature].capability, features[feature].name);
	if (!efa_has(nic, feature))
		test_skip("the device lacks %s", features[feature].name);
}

struct nic efa_open(void)
{
	require_efa();
	return nic_open();
}

struct efadv_device_attr efa_limits(const struct nic *nic)
{
	struct efadv_device_attr limits;

	assert_ok(efadv_query_device(nic->context, &limits, sizeof(limits)));
	return limits;
}

bool efa_has(const struct nic *nic, enum efa_feature feature)
{
	return efa_limits(nic).device_caps & features[feature].capability;
}

uint64_t firmware_commands(void)
{
	counters_refresh();
	return device_counter("submitted_cmds");
}

struct ibv_qp_init_attr_ex srd_defaults(const struct nic *nic)
{
	struct ibv_qp_init_attr_ex attr = qp_defaults(nic);

	attr.qp_type = IBV_QPT_DRIVER;
	attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	attr.send_ops_flags = IBV_QP_EX_WITH_SEND |
			      IBV_QP_EX_WITH_SEND_WITH_IMM;
	if (efa_has(nic, FEATURE_RDMA_READ))
		attr.send_ops_flags |= IBV_QP_EX_WITH_RDMA_READ;
	if (efa_has(nic, FEATURE_RDMA_WRITE))
		attr.send_ops_flags |= IBV_QP_EX_WITH_RDMA_WRITE |
				       IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	return attr;
}

struct ibv_qp *srd_try_create(struct ibv_qp_init_attr_ex *attr, uint16_t flags,
			      uint8_t service_level)
{
	struct efadv_qp_init_attr efa_attr = {
		.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD,
	};

	efadv_set_qp_flags(&efa_attr, flags);
	efadv_set_qp_sl(&efa_attr, service_level);
	return efadv_create_qp_ex(attr->pd->context, attr, &efa_attr,
				  sizeof(efa_attr));
}

struct ibv_qp *srd_create(const struct nic *nic)
{
	struct ibv_qp_init_attr_ex attr = srd_defaults(nic);

	return assert_created(srd_try_create(&attr, 0, 0));
}

struct endpoint srd_start_with_retries(const struct nic *nic, struct ibv_qp *qp,
				       uint8_t rnr_retry)
{
	int mask = qp_required_mask(IBV_QPS_RTR, IBV_QPS_RTS);
	struct ibv_qp_attr attr = qp_attributes(IBV_QPS_RTS);

	require_feature(nic, FEATURE_RNR_RETRY);
	qp_bring_to(qp, IBV_QPS_RTR);
	attr.rnr_retry = rnr_retry;
	assert_ok(ibv_modify_qp(qp, &attr, mask | IBV_QP_RNR_RETRY));
	return (struct endpoint){ .qp = qp, .ah = nic_create_ah(nic) };
}

struct pair srd_pair(void)
{
	struct pair pair = { .nic = efa_open() };

	pair.sender = endpoint_start(&pair.nic, srd_create(&pair.nic));
	pair.receiver = endpoint_start(&pair.nic, srd_create(&pair.nic));
	return pair;
}

enum efa_completion_code rdma_failure(const struct pair *pair,
				      const struct rdma_request *request)
{
	struct ibv_wc wc = rdma_execute(pair, request);

	assert_ne(wc.status, IBV_WC_SUCCESS);
	return wc.vendor_err;
}
