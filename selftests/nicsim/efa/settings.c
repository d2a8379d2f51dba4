// SPDX-License-Identifier: GPL-2.0
/* The settings of the EFA model. docs/models.md describes them. */
#include "efa/efa.h"

#define DEFAULT_LINK_GBPS 200

static const char *const option_names[EFA_OPTION_COUNT] = {
	[EFA_HAS_RDMA_READ] = "rdma-read",
	[EFA_HAS_RNR_RETRY] = "rnr-retry",
	[EFA_HAS_DATA_POLLING_128] = "data-polling-128",
	[EFA_HAS_RDMA_WRITE] = "rdma-write",
	[EFA_HAS_UNSOLICITED_WRITE_RECV] = "unsolicited-write-recv",
	[EFA_HAS_64_BIT_REQ_ID] = "sq-64-bit-req-id",
	[EFA_HAS_EVENT_QUEUES] = "event-queues",
	[EFA_HAS_HINTS] = "hw-hints",
	[EFA_HAS_HOST_INFO] = "host-info",
	[EFA_HAS_QUEUES_2] = "queue-attr-2",
	[EFA_HAS_INTERCONNECT_IDS] = "interconnect-ids",
	[EFA_HAS_LINK_SPEED] = "link-speed",
	[EFA_HAS_CQ_DOORBELL] = "cq-doorbell",
	[EFA_HAS_TX_BATCH] = "tx-batch",
	[EFA_HAS_MIN_SQ_DEPTH] = "min-sq-depth",
};

static struct efa_settings *settings_of(struct nic *nic)
{
	return &efa_of_nic(nic)->settings;
}

void efa_settings_init(struct efa_settings *settings)
{
	*settings = (struct efa_settings){
		.profile.options = BIT(EFA_OPTION_COUNT) - 1,
		.profile.api_version = EFA_API_WIDE_COMMANDS,
		.profile.link_gbps = DEFAULT_LINK_GBPS,
	};
}

static int set_cap(struct nic *nic, const char *value, struct message *error)
{
	int option =
		setting_choice(value, option_names, EFA_OPTION_COUNT, error);

	if (option < 0)
		return -1;
	settings_of(nic)->profile.options |= BIT(option);
	return 0;
}

static int set_no_cap(struct nic *nic, const char *value, struct message *error)
{
	int option =
		setting_choice(value, option_names, EFA_OPTION_COUNT, error);

	if (option < 0)
		return -1;
	settings_of(nic)->profile.options &= ~BIT(option);
	return 0;
}

static int set_api_version(struct nic *nic, const char *value,
			   struct message *error)
{
	static const char *const names[] = {
		[EFA_API_OLDEST] = "0.1",
		[EFA_API_REPLY_CHECKSUM] = "0.2",
		[EFA_API_WIDE_COMMANDS] = "0.3",
	};
	int version = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (version < 0)
		return -1;
	settings_of(nic)->profile.api_version = version;
	return 0;
}

static int set_pci_id(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = { "efa0", "efa1", "efa2", "efa3",
					     "efa4" };
	int index = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (index < 0)
		return -1;
	nic->pci.device_id = EFA_FIRST_DEVICE_ID + index;
	return 0;
}

static int set_link(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = { [false] = "up", [true] = "down" };
	int is_down = setting_choice(value, names, ARRAY_SIZE(names), error);
	struct efa *efa = efa_of_nic(nic);

	if (is_down < 0)
		return -1;
	efa->settings.link_down = is_down;
	efa->port.up = !is_down && efa->admin.commands.depth;
	return 0;
}

static int set_link_gbps(struct nic *nic, const char *value,
			 struct message *error)
{
	return setting_number(value, UINT16_MAX,
			      &settings_of(nic)->profile.link_gbps, error);
}

static int set_admin_timeout(struct nic *nic, const char *value,
			     struct message *error)
{
	return setting_number(value, UINT16_MAX,
			      &settings_of(nic)->profile.admin_timeout_ms,
			      error);
}

static int ignore_reads(struct nic *nic, const char *value,
			struct message *error)
{
	static const char *const names[] = { "1" };

	if (setting_choice(value, names, ARRAY_SIZE(names), error) < 0)
		return -1;
	efa_of_nic(nic)->state.ignores_reads = true;
	return 0;
}

static int post_async_event(struct nic *nic, const char *value,
			    struct message *error)
{
	static const char *const names[] = {
		[EFA_AENQ_FATAL] = "fatal",
		[EFA_AENQ_WARNING] = "warning",
		[EFA_AENQ_NOTIFICATION] = "notification",
		[EFA_AENQ_KEEP_ALIVE] = "keep-alive",
	};
	int group = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (group < 0)
		return -1;
	if (!efa_aenq_post(efa_of_nic(nic), group))
		return message_add(error, "the driver's event queue is full");
	return 0;
}

const struct setting efa_settings[] = {
	{ "admin-timeout-ms", SETTING_ANY_TIME, set_admin_timeout },
	{ "api-version", SETTING_ANY_TIME, set_api_version },
	{ "async-event", SETTING_ON_THE_FLY, post_async_event },
	{ "cap", SETTING_ANY_TIME, set_cap },
	{ "ignore-reads", SETTING_ON_THE_FLY, ignore_reads },
	{ "link", SETTING_ON_THE_FLY, set_link },
	{ "link-gbps", SETTING_ANY_TIME, set_link_gbps },
	{ "no-cap", SETTING_ANY_TIME, set_no_cap },
	{ "pci-id", SETTING_AT_START, set_pci_id },
	{ "wrong-token", SETTING_ANY_TIME, use_wrong_token },
	{},
};
