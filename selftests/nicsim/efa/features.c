// SPDX-License-Identifier: GPL-2.0
/* What firmware says about itself, and the two things that it can be told. */
#include <string.h>

#include "efa/command.h"

#define FIRMWARE_VERSION     0x04030201
#define ADMIN_VERSION	     1
#define DEVICE_VERSION	     6
#define VIRTUAL_ADDRESS_BITS 64

/* The model is a process that can be kept waiting for a CPU. */
#define READ_TIMEOUT_MS	 5000
#define POLL_INTERVAL_MS 10

#define AENQ_GROUPS                                    \
	(BIT(EFA_AENQ_FATAL) | BIT(EFA_AENQ_WARNING) | \
	 BIT(EFA_AENQ_NOTIFICATION) | BIT(EFA_AENQ_KEEP_ALIVE))

static u64 if_offered(const struct efa *efa, enum efa_option option, u64 value)
{
	return efa_has(efa, option) ? value : 0;
}

static u64 offered_features(const struct efa *efa)
{
	return BIT(EFA_FEATURE_DEVICE) | BIT(EFA_FEATURE_AENQ) |
	       BIT(EFA_FEATURE_NETWORK) | BIT(EFA_FEATURE_QUEUES) |
	       if_offered(efa, EFA_HAS_HINTS, BIT(EFA_FEATURE_HINTS)) |
	       if_offered(efa, EFA_HAS_HOST_INFO, BIT(EFA_FEATURE_HOST_INFO)) |
	       if_offered(efa, EFA_HAS_EVENT_QUEUES,
			  BIT(EFA_FEATURE_EVENT_QUEUES)) |
	       if_offered(efa, EFA_HAS_QUEUES_2, BIT(EFA_FEATURE_QUEUES_2));
}

static u32 offered_caps(const struct efa *efa)
{
	return if_offered(efa, EFA_HAS_RDMA_READ, EFA_CAP_RDMA_READ) |
	       if_offered(efa, EFA_HAS_RNR_RETRY, EFA_CAP_RNR_RETRY) |
	       if_offered(efa, EFA_HAS_DATA_POLLING_128,
			  EFA_CAP_DATA_POLLING_128) |
	       if_offered(efa, EFA_HAS_RDMA_WRITE, EFA_CAP_RDMA_WRITE) |
	       if_offered(efa, EFA_HAS_UNSOLICITED_WRITE_RECV,
			  EFA_CAP_UNSOLICITED_WRITE_RECV) |
	       if_offered(efa, EFA_HAS_64_BIT_REQ_ID, EFA_CAP_64_BIT_REQ_ID);
}

static void describe_device(const struct efa *efa,
			    struct efa_feature_device *device)
{
	const u8 *interface_id =
		efa->port.gid.bytes + EFA_GID_SIZE - sizeof(device->guid);

	*device = (struct efa_feature_device){
		.features = htole64(offered_features(efa)),
		.page_sizes = htole64(EFA_PAGE_SIZES),
		.fw_version = htole32(FIRMWARE_VERSION),
		.admin_version = htole32(ADMIN_VERSION),
		.device_version = htole32(DEVICE_VERSION),
		.doorbell_bar = htole16(EFA_BAR_DOORBELLS),
		.phys_addr_bits = EFA_DMA_BITS,
		.virt_addr_bits = VIRTUAL_ADDRESS_BITS,
		.caps = htole32(offered_caps(efa)),
		.max_rdma_size = htole32(EFA_MAX_RDMA_SIZE),
		.link_gbps = htole16(if_offered(efa, EFA_HAS_LINK_SPEED,
						efa->profile.link_gbps)),
	};
	memcpy(&device->guid, interface_id, sizeof(device->guid));
}

static void describe_queues(const struct efa *efa,
			    struct efa_feature_queues *queues)
{
	*queues = (struct efa_feature_queues){
		.max_qp = htole32(EFA_MAX_QP),
		.max_sq_depth = htole32(EFA_MAX_SQ_DEPTH),
		.max_inline = htole32(EFA_WQE_INLINE),
		.max_rq_depth = htole32(EFA_MAX_RQ_DEPTH),
		.max_cq = htole32(EFA_MAX_CQ),
		.max_cq_depth = htole32(EFA_MAX_CQ_DEPTH),
		.sub_cqs = htole16(EFA_SUB_CQS),
		.min_sq_depth = htole16(if_offered(efa, EFA_HAS_MIN_SQ_DEPTH,
						   EFA_MIN_SQ_DEPTH)),
		.max_send_sge = htole16(EFA_WQE_SEND_SGES),
		.max_recv_sge = htole16(EFA_MAX_RECV_SGES),
		.max_mr = htole32(EFA_MAX_MR),
		.max_mr_pages = htole32(EFA_MAX_MR_PAGES),
		.max_pd = htole32(EFA_MAX_PD),
		.max_ah = htole32(EFA_MAX_AH),
		.max_llq_bytes = htole32(EFA_MAX_LLQ_BYTES),
		.max_rdma_sge = htole16(EFA_WQE_RDMA_SGES),
		.max_tx_batch = htole16(
			if_offered(efa, EFA_HAS_TX_BATCH, EFA_MAX_TX_BATCH)),
	};
}

static enum efa_admin_status check_feature(struct efa_command *command)
{
	const struct efa_cmd_feature *in = &command->in.feature;

	if (in->reserved0 || in->reserved1)
		return efa_reserved_violation(command);
	if (in->feature >= 64 ||
	    !(offered_features(command->efa) & BIT_ULL(in->feature)))
		return efa_violation(command, "feature %u was not offered",
				     in->feature);
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_get_feature(struct efa_command *command)
{
	const struct efa_cmd_feature *in = &command->in.feature;
	enum efa_admin_status status = check_feature(command);
	const struct efa *efa = command->efa;

	if (status)
		return status;
	if (!is_zero(&in->buffer, sizeof(in->buffer)) ||
	    !is_zero(&in->aenq, sizeof(in->aenq)))
		return efa_reserved_violation(command);

	switch (in->feature) {
	case EFA_FEATURE_DEVICE:
		describe_device(efa, &command->out.device);
		break;
	case EFA_FEATURE_AENQ:
		command->out.aenq.supported = htole32(AENQ_GROUPS);
		command->out.aenq.enabled = htole32(efa->aenq.enabled_groups);
		break;
	case EFA_FEATURE_NETWORK:
		memcpy(command->out.network.gid, &efa->port.gid, EFA_GID_SIZE);
		command->out.network.mtu = htole32(EFA_MTU);
		break;
	case EFA_FEATURE_QUEUES:
		describe_queues(efa, &command->out.queues);
		break;
	case EFA_FEATURE_HINTS:
		command->out.hints = (struct efa_feature_hints){
			.read_timeout_ms = htole16(READ_TIMEOUT_MS),
			.admin_timeout_ms =
				htole16(efa->profile.admin_timeout_ms),
			.poll_interval_ms = htole16(POLL_INTERVAL_MS),
		};
		break;
	case EFA_FEATURE_EVENT_QUEUES:
		command->out.event_queues = (struct efa_feature_event_queues){
			.max_eq = htole32(EFA_MAX_EQ),
			.max_eq_depth = htole32(EFA_MAX_EQ_DEPTH),
			.events = htole32(EFA_EQ_COMPLETIONS),
		};
		break;
	case EFA_FEATURE_QUEUES_2:
		command->out.queues_2.max_inline = htole16(EFA_WQE_WIDE_INLINE);
		break;
	default:
		return efa_violation(command, "feature %u cannot be read",
				     in->feature);
	}
	efa_misreport(command->efa, in->feature, command->out.bytes);
	return EFA_ADMIN_OK;
}

static enum efa_admin_status enable_events(struct efa_command *command)
{
	const struct efa_cmd_feature *in = &command->in.feature;
	u32 groups = le32toh(in->aenq.enabled);

	if (command->entry.header.flags & EFA_AQ_BUFFER ||
	    !is_zero(&in->buffer, sizeof(in->buffer)) || in->aenq.supported)
		return efa_reserved_violation(command);
	if (groups & ~AENQ_GROUPS)
		return efa_violation(command,
				     "event groups %#x were not all offered",
				     groups);
	command->efa->aenq.enabled_groups = groups;
	return EFA_ADMIN_OK;
}

/* Firmware keeps the host's description for its makers; here the trace does. */
static enum efa_admin_status take_host_info(struct efa_command *command)
{
	const struct efa_cmd_feature *in = &command->in.feature;
	enum efa_admin_status status;
	struct efa_host_info info;

	if (!is_zero(&in->aenq, sizeof(in->aenq)))
		return efa_reserved_violation(command);
	status = efa_read_buffer(command, in->buffer, sizeof(info));
	if (status)
		return status;
	memcpy(&info, command->buffer.bytes, sizeof(info));
	if (le32toh(info.flags) & ~(EFA_HOST_INTREE | EFA_HOST_GPU_DIRECT))
		return efa_reserved_violation(command);
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_set_feature(struct efa_command *command)
{
	enum efa_admin_status status = check_feature(command);
	u8 feature = command->in.feature.feature;

	if (status)
		return status;
	if (feature == EFA_FEATURE_AENQ)
		return enable_events(command);
	if (feature == EFA_FEATURE_HOST_INFO)
		return take_host_info(command);
	return efa_violation(command, "feature %u cannot be set", feature);
}
