// SPDX-License-Identifier: GPL-2.0
/* The settings of the hns model. docs/hns-model.md describes them. */
#include "hns/command.h"

#define MAX_BUFFER_HOPS 3

#define CONGESTION(algorithm) (HNS_FIRST_CONGESTION_OPTION + (algorithm))
#define OPTION_COUNT	      CONGESTION(HNS_CONGESTION_COUNT)

static const struct {
	const char *name;
	bool needs_hip09;
} options[OPTION_COUNT] = {
	[HNS_HAS_REREGISTRATION] = { "rereg-mr", false },
	[HNS_HAS_ROCE_V2] = { "roce-v2", false },
	[HNS_HAS_CQ_RECORD] = { "cq-record-doorbell", false },
	[HNS_HAS_QP_RECORD] = { "qp-record-doorbell", false },
	[HNS_HAS_SRQ] = { "srq", false },
	[HNS_HAS_XRC] = { "xrc", true },
	[HNS_HAS_FAST_REGISTRATION] = { "fast-registration", false },
	[HNS_HAS_FLOW_CONTROL] = { "flow-control", false },
	[HNS_HAS_ATOMICS] = { "atomic", false },
	[HNS_HAS_DIRECT_WQE] = { "direct-wqe", true },
	[HNS_HAS_SRQ_RECORD] = { "srq-record-doorbell", true },
	[CONGESTION(HNS_DCQCN)] = { "dcqcn", true },
	[CONGESTION(HNS_LDCP)] = { "ldcp", true },
	[CONGESTION(HNS_HC3)] = { "hc3", true },
	[CONGESTION(HNS_DIP)] = { "dip", true },
};

const char *hns_option_name(unsigned int option)
{
	return options[option].name;
}

static bool revision_has(const struct hns *hns, unsigned int option)
{
	return options[option].name &&
	       (hns->is_hip09 || !options[option].needs_hip09);
}

void hns_settings_init(struct hns *hns)
{
	hns->settings = (struct hns_settings){
		.scc_done_after = 1,
		.functions = 1,
		.table_hops = 1,
		.buffer_hops = 1,
		.wqe_hops = 2,
	};
	for (unsigned int i = 0; i < OPTION_COUNT; i++) {
		if (revision_has(hns, i))
			hns->settings.options |= BIT(i);
	}
}

static struct hns_settings *settings_of(struct nic *nic)
{
	return &hns_of_nic(nic)->settings;
}

static int switch_option(struct nic *nic, const char *value, bool on,
			 struct message *error)
{
	const char *names[OPTION_COUNT];
	int option;

	for (unsigned int i = 0; i < OPTION_COUNT; i++)
		names[i] = revision_has(hns_of_nic(nic), i) ? options[i].name :
							      NULL;
	option = setting_choice(value, names, OPTION_COUNT, error);
	if (option < 0)
		return -1;
	settings_of(nic)->options &= ~BIT(option);
	settings_of(nic)->options |= on ? BIT(option) : 0;
	return 0;
}

static int set_cap(struct nic *nic, const char *value, struct message *error)
{
	return switch_option(nic, value, true, error);
}

static int set_no_cap(struct nic *nic, const char *value, struct message *error)
{
	return switch_option(nic, value, false, error);
}

static int set_scc_done_after(struct nic *nic, const char *value,
			      struct message *error)
{
	return setting_number(value, UINT32_MAX,
			      &settings_of(nic)->scc_done_after, error);
}

static int set_scc_late_done(struct nic *nic, const char *value,
			     struct message *error)
{
	static const char *const names[] = { [false] = "off", [true] = "on" };
	int is_late = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (is_late < 0)
		return -1;
	settings_of(nic)->scc_is_late = is_late;
	return 0;
}

static int set_functions(struct nic *nic, const char *value,
			 struct message *error)
{
	static const char *const names[HNS_MAX_FUNCTIONS + 1] = { NULL, "1",
								  "2", "3",
								  "4" };
	int count = setting_choice(value, names, ARRAY_SIZE(names), error);
	struct hns *hns = hns_of_nic(nic);

	if (count < 0)
		return -1;
	if (count > 1 && (!hns->is_hip09 || hns->is_vf))
		return message_add(error, "only HIP09's PF has more than 1");
	hns->settings.functions = count;
	return 0;
}

static int set_table_hops(struct nic *nic, const char *value,
			  struct message *error)
{
	return setting_number(value, HNS_MAX_TABLE_HOPS,
			      &settings_of(nic)->table_hops, error);
}

/* An application's queues are not contiguous, so they need a hop. */
static int choose_hops(const char *value, u32 *hops, struct message *error)
{
	static const char *const names[MAX_BUFFER_HOPS + 1] = { NULL, "1", "2",
								"3" };
	int chosen = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (chosen < 0)
		return -1;
	*hops = chosen;
	return 0;
}

static int set_buffer_hops(struct nic *nic, const char *value,
			   struct message *error)
{
	return choose_hops(value, &settings_of(nic)->buffer_hops, error);
}

static int set_wqe_hops(struct nic *nic, const char *value,
			struct message *error)
{
	return choose_hops(value, &settings_of(nic)->wqe_hops, error);
}

static int set_link(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = { [false] = "up", [true] = "down" };
	int is_down = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (is_down < 0)
		return -1;
	settings_of(nic)->link_down = is_down;
	return 0;
}

static int set_trace_detail(struct nic *nic, const char *value,
			    struct message *error)
{
	static const char *const names[] = { [false] = "off", [true] = "on" };
	int is_on = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (is_on < 0)
		return -1;
	settings_of(nic)->traces_detail = is_on;
	return 0;
}

static int request_reset(struct nic *nic, const char *value,
			 struct message *error)
{
	static const char *const names[] = { "global" };
	struct hns *hns = hns_of_nic(nic);

	if (setting_choice(value, names, ARRAY_SIZE(names), error) < 0)
		return -1;
	if (!hns->state.nic_ring.depth)
		return message_add(error, "no Ethernet driver would finish it");
	hns_reset_request(hns, HNS_GLOBAL_RESET);
	return 0;
}

static int reset_at_command(struct nic *nic, const char *value,
			    struct message *error)
{
	return faults_arm(&nic->faults.resets, FAULT_RESET, value, error);
}

const struct setting hns_settings[] = {
	{ "alarm", SETTING_ON_THE_FLY, hns_inject_alarm },
	{ "async-event", SETTING_ON_THE_FLY, hns_inject_event },
	{ "buffer-hops", SETTING_ANY_TIME, set_buffer_hops },
	{ "cap", SETTING_ANY_TIME, set_cap },
	{ "ecc-error", SETTING_ON_THE_FLY, hns_inject_ecc_error },
	{ "functions", SETTING_ANY_TIME, set_functions },
	{ "link", SETTING_ON_THE_FLY, set_link },
	{ "no-cap", SETTING_ANY_TIME, set_no_cap },
	{ "reset", SETTING_ON_THE_FLY, request_reset },
	{ "reset-at-command", SETTING_ANY_TIME, reset_at_command },
	{ "scc-done-after", SETTING_ANY_TIME, set_scc_done_after },
	{ "scc-late-done", SETTING_ANY_TIME, set_scc_late_done },
	{ "table-hops", SETTING_ANY_TIME, set_table_hops },
	{ "trace-detail", SETTING_ANY_TIME, set_trace_detail },
	{ "wqe-hops", SETTING_ANY_TIME, set_wqe_hops },
	{ "wrong-token", SETTING_ANY_TIME, use_wrong_token },
	{},
};
