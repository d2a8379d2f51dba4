/* SPDX-License-Identifier: GPL-2.0 */
/* EFA through efadv: optional features, SRD QPs and RDMA operations. */
#ifndef SELFTESTS_EFA_H
#define SELFTESTS_EFA_H

#include "efadv_compat.h"
#include "rdma.h"

enum efa_feature {
	FEATURE_RDMA_READ,
	FEATURE_RDMA_WRITE,
	FEATURE_RNR_RETRY,
	FEATURE_SOURCE_GID,
	FEATURE_UNSOLICITED,
};

/* What vendor_err holds. Old libraries give some of these no status of their own. */
enum efa_completion_code {
	CODE_BAD_LOCAL_KEY = 5,
	CODE_BAD_REMOTE_ADDRESS = 7,
	CODE_FEATURE_MISMATCH = 18,
};

/* Each of these skips the case unless its condition holds. */
void require_efa(void);
void require_library(bool has_feature, const char *feature);
void require_feature(const struct nic *nic, enum efa_feature feature);

/* As nic_open(), but skips the case on any other NIC. */
struct nic efa_open(void);

struct efadv_device_attr efa_limits(const struct nic *nic);

/* True if both the library and the device offer @feature. */
bool efa_has(const struct nic *nic, enum efa_feature feature);

/* The admin commands that the driver has sent since it was bound. */
uint64_t firmware_commands(void);

/* As qp_defaults(), for SRD with every operation that the device offers. */
struct ibv_qp_init_attr_ex srd_defaults(const struct nic *nic);

/* Returns NULL with errno set on failure. */
struct ibv_qp *srd_try_create(struct ibv_qp_init_attr_ex *attr, uint16_t flags,
			      uint8_t service_level);
struct ibv_qp *srd_create(const struct nic *nic);

/* As endpoint_start(), but a send gives up after @rnr_retry retries. */
struct endpoint srd_start_with_retries(const struct nic *nic, struct ibv_qp *qp,
				       uint8_t rnr_retry);
struct pair srd_pair(void);

/* Post @request, and return the code of its completion, which must be an error. */
enum efa_completion_code rdma_failure(const struct pair *pair,
				      const struct rdma_request *request);

#endif
