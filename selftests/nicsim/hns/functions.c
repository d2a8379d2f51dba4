// SPDX-License-Identifier: GPL-2.0
/*
 * What a physical function shares out among itself, as number 0, and its VFs.
 * Those exist only as numbers here. The chip has one share for each function.
 */
#include "hns/command.h"

static const struct resource {
	const char *name;
	u8 descriptor;
	unsigned int first, total, own;
	u32 share;
	bool needs_hip09;
} resources[] = {
#define ROW(label, index, one, all, mine, ...) \
	{ label,                               \
	  index,                               \
	  HNS_RESOURCE##index##_FIRST_##one,   \
	  HNS_RESOURCE##index##_##all,         \
	  HNS_RESOURCE##index##_##mine,        \
	  .share = __VA_ARGS__ }
	ROW("QP roots", 0, QP_ROOT, QP_ROOTS, QP_ROOTS, HNS_QP_ROOTS),
	ROW("SRQ roots", 0, SRQ_ROOT, SRQ_ROOTS, SRQ_ROOTS, HNS_OTHER_ROOTS),
	ROW("CQ roots", 0, CQ_ROOT, CQ_ROOTS, CQ_ROOTS, HNS_OTHER_ROOTS),
	ROW("MR roots", 0, MR_ROOT, MR_ROOTS, MR_ROOTS, HNS_OTHER_ROOTS),
	ROW("EQs", 0, EQ, EQS, EQS, HNS_CEQS + 1),
	ROW("MACs", 1, MAC, MACS, MACS, HNS_MACS_HIP08),
	ROW("GIDs", 1, GID, GIDS, GIDS, HNS_GIDS_HIP08),
	ROW("service levels", 1, SERVICE_LEVEL, SERVICE_LEVELS,
	    OWN_SERVICE_LEVELS, HNS_SERVICE_LEVELS),
	ROW("SCC roots", 1, SCC_ROOT, SCC_ROOTS, SCC_ROOTS, HNS_OTHER_ROOTS),
	ROW("address pages", 1, ADDRESS_PAGE, ADDRESS_PAGES, OWN_ADDRESS_PAGES,
	    HNS_ADDRESS_PAGES, .needs_hip09 = true),
};

static_assert(ARRAY_SIZE(resources) == HNS_RESOURCES);

static u32 function_count(const struct hns *hns)
{
	return hns->roce.function_count ?: 1;
}

static bool check_function(struct hns *hns, u32 number)
{
	return number < function_count(hns) ||
	       hns_violation(hns, "there is no function %u", number);
}

static u32 total(const struct hns *hns, const struct resource *resource)
{
	if (resource->needs_hip09 && !hns->is_hip09)
		return 0;
	return resource->share * function_count(hns);
}

bool hns_functions(struct hns_command *command)
{
	struct hns *hns = command->hns;

	hns->roce.function_count = hns->settings.functions;
	hns_set(command->payload, HNS_FUNCTIONS_COUNT, function_count(hns));
	return true;
}

bool hns_switch(struct hns_command *command)
{
	return check_function(command->hns,
			      hns_get(command->payload, HNS_SWITCH_FUNCTION));
}

bool hns_resources(struct hns_command *command)
{
	struct hns *hns = command->hns;

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		const struct resource *resource = &resources[i];

		hns_set(command->descriptors[resource->descriptor].payload,
			hns->is_vf ? resource->own : resource->total,
			total(hns, resource));
	}
	/* Linux 6.1 never asks for a VF's capabilities, but assumes them. */
	if (hns->is_vf)
		hns_offer(hns);
	return true;
}

static bool overlap(struct hns_share a, struct hns_share b)
{
	return a.first < a.end && b.first < b.end && a.first < b.end &&
	       b.first < a.end;
}

static bool check_share(struct hns *hns, u32 number, size_t index,
			struct hns_share share)
{
	const struct resource *resource = &resources[index];

	if (share.end > total(hns, resource))
		return hns_violation(hns, "it takes more %s than there are",
				     resource->name);
	for (u32 other = 0; other < function_count(hns); other++) {
		struct hns_share taken =
			hns->roce.functions[other].shares[index];

		if (other != number && overlap(share, taken))
			return hns_violation(hns,
					     "function %u has those %s already",
					     other, resource->name);
	}
	return true;
}

bool hns_assign_resources(struct hns_command *command)
{
	u32 number = hns_get(command->payload, HNS_RESOURCE0_FUNCTION);
	struct hns_function assigned = {};
	struct hns *hns = command->hns;

	if (!check_function(hns, number))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		const __le32 *words =
			command->descriptors[resources[i].descriptor].payload;
		struct hns_share *share = &assigned.shares[i];

		share->first = hns_get(words, resources[i].first);
		share->end = share->first + hns_get(words, resources[i].own);
		if (!check_share(hns, number, i, *share))
			return false;
		assigned.may_be_in_use |= share->end != share->first;
	}
	if (!assigned.may_be_in_use &&
	    hns->roce.functions[number].may_be_in_use &&
	    !hns_unless_excused(hns, "function %u was not cleared", number))
		return false;
	hns->roce.functions[number] = assigned;
	return true;
}

/* Linux 6.1 takes HIP09's number of QPs from here. */
bool hns_qp_share(struct hns_command *command)
{
	struct hns *hns = command->hns;
	u32 qps = HNS_QPS * function_count(hns);
	__le32 *words = command->payload;

	if (command->reads) {
		hns_set(words, HNS_QP_SHARE_INDEXED, qps);
		hns_set(words, HNS_QP_SHARE_COUNT, qps);
		return true;
	}
	if (hns->is_vf)
		return hns_violation(hns, "a VF can only read it");
	if (hns_get(words, HNS_QP_SHARE_FIRST) +
		    hns_get(words, HNS_QP_SHARE_COUNT) >
	    qps)
		return hns_violation(hns, "it takes more QPs than there are");
	return check_function(hns, hns_get(words, HNS_QP_SHARE_FUNCTION));
}

static void clear_own_function(struct hns *hns)
{
	for (u32 number = 1; number < function_count(hns); number++) {
		if (hns->roce.functions[number].may_be_in_use)
			hns_unless_excused(hns, "function %u was not cleared",
					   number);
	}
	hns_check_no_objects(hns, "in the function");
	hns_roce_clear(hns);
}

bool hns_clear_function(struct hns_command *command)
{
	u32 number = hns_get(command->payload, HNS_CLEAR_FUNCTION_NUMBER);
	struct hns *hns = command->hns;
	struct hns_function *function;

	if (!check_function(hns, number))
		return false;
	function = &hns->roce.functions[number];
	if (command->reads) {
		hns_set(command->payload, HNS_CLEAR_FUNCTION_DONE,
			function->is_cleared);
		return true;
	}
	if (!number)
		clear_own_function(hns);
	function->may_be_in_use = false;
	function->is_cleared = true;
	return true;
}
