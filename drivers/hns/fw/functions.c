// SPDX-License-Identifier: GPL-2.0
/* A physical function sets the chip up for itself, as number 0, and its VFs. */
#include <linux/delay.h>

#include "fw.h"

#define MAX_FUNCTIONS 256

#define CLEAR_PAUSE_US 20000
/* Firmware may clear 249 functions twice, at 100 ms each, before it is ours. */
#define CLEAR_POLLS 2490

#define RESET_PAUSE_MS 20
#define RESET_POLLS    250

/* Where the two descriptors of the resource commands have each share. */
static const struct {
	u8 descriptor;
	u32 first;
	u32 total;
	u32 own; /* in an assignment, and in what a VF reads */
} fields[HNS_SHARE_COUNT] = {
#define SHARE(index, one, all, mine)                \
	{ index, HNS_RESOURCE##index##_FIRST_##one, \
	  HNS_RESOURCE##index##_##all, HNS_RESOURCE##index##_##mine }
	[HNS_QP_TABLE] = SHARE(0, QP_ROOT, QP_ROOTS, QP_ROOTS),
	[HNS_SRQ_TABLE] = SHARE(0, SRQ_ROOT, SRQ_ROOTS, SRQ_ROOTS),
	[HNS_CQ_TABLE] = SHARE(0, CQ_ROOT, CQ_ROOTS, CQ_ROOTS),
	[HNS_MR_TABLE] = SHARE(0, MR_ROOT, MR_ROOTS, MR_ROOTS),
	[HNS_SCC_TABLE] = SHARE(1, SCC_ROOT, SCC_ROOTS, SCC_ROOTS),
	[HNS_SHARE_EQS] = SHARE(0, EQ, EQS, EQS),
	[HNS_SHARE_SERVICE_LEVELS] =
		SHARE(1, SERVICE_LEVEL, SERVICE_LEVELS, OWN_SERVICE_LEVELS),
	[HNS_SHARE_MACS] = SHARE(1, MAC, MACS, MACS),
	[HNS_SHARE_GIDS] = SHARE(1, GID, GIDS, GIDS),
	[HNS_SHARE_ADDRESS_PAGES] =
		SHARE(1, ADDRESS_PAGE, ADDRESS_PAGES, OWN_ADDRESS_PAGES),
};

int hns_functions_count(struct hns_fw *fw)
{
	struct hns_descriptor reply = {};
	u32 count;
	int err;

	fw->caps.functions = 1;
	if (!hns_has(fw, HNS_HAS_FUNCTIONS))
		return 0;

	err = hns_ask(fw, HNS_OP_FUNCTIONS, &reply, 1);
	if (err)
		return err;

	count = hns_get(reply.payload, HNS_FUNCTIONS_COUNT);
	if (!count || count > MAX_FUNCTIONS) {
		dev_err(fw->dev, "firmware counts %u functions\n", count);
		return -EPROTO;
	}

	fw->caps.functions = count;
	fw->caps.first_template = hns_get(reply.payload, HNS_FUNCTIONS_MAC_ID);
	return 0;
}

/* Lets the chip's switch carry RoCE packets between its own functions. */
int hns_functions_connect(struct hns_fw *fw)
{
	u32 function;
	int err = 0;

	for (function = 0; !err && function < fw->caps.functions; function++) {
		struct hns_descriptor port = {};

		hns_set(port.payload, HNS_SWITCH_OF_ROCE, true);
		hns_set(port.payload, HNS_SWITCH_FUNCTION, function);
		err = hns_ask(fw, HNS_OP_SWITCH, &port, 1);
		if (err)
			break;

		hns_set(port.payload, HNS_SWITCH_LOOPBACK, true);
		hns_set(port.payload, HNS_SWITCH_LOCAL_LOOPBACK, false);
		hns_set(port.payload, HNS_SWITCH_OVERRIDES_TARGET, true);
		err = hns_tell(fw, HNS_OP_SWITCH, &port, 1);
	}
	return err;
}

int hns_shares_read(struct hns_fw *fw)
{
	struct hns_descriptor reply[2] = {}, timers = {};
	struct hns_caps *caps = &fw->caps;
	unsigned int i;
	int err;

	err = hns_ask(fw, fw->is_vf ? HNS_OP_VF_RESOURCES : HNS_OP_RESOURCES,
		      reply, ARRAY_SIZE(reply));
	if (!err && !fw->is_vf)
		err = hns_ask(fw, HNS_OP_TIMER_RESOURCES, &timers, 1);
	if (err)
		return err;

	for (i = 0; i < HNS_SHARE_COUNT; i++)
		caps->shares[i] =
			hns_get(reply[fields[i].descriptor].payload,
				fw->is_vf ? fields[i].own : fields[i].total) /
			caps->functions;
	caps->qp_timer_pages = hns_get(timers.payload, HNS_TIMER_QP_PAGES);
	caps->cq_timer_pages = hns_get(timers.payload, HNS_TIMER_CQ_PAGES);
	return 0;
}

static bool is_shared_out(struct hns_fw *fw, enum hns_share share)
{
	if (hns_has(fw, HNS_HAS_ADDRESS_TABLE))
		return share != HNS_SHARE_MACS && share != HNS_SHARE_GIDS;
	return share != HNS_SHARE_ADDRESS_PAGES;
}

static int assign(struct hns_fw *fw, u32 function, bool anything)
{
	struct hns_descriptor command[2] = {};
	unsigned int i;

	hns_set(command[0].payload, HNS_RESOURCE0_FUNCTION, function);
	for (i = 0; anything && i < HNS_SHARE_COUNT; i++) {
		__le32 *words = command[fields[i].descriptor].payload;

		if (!is_shared_out(fw, i))
			continue;
		hns_set(words, fields[i].own, fw->caps.shares[i]);
		hns_set(words, fields[i].first, function * fw->caps.shares[i]);
	}
	return hns_tell(fw, HNS_OP_ASSIGN_RESOURCES, command,
			ARRAY_SIZE(command));
}

int hns_shares_assign(struct hns_fw *fw)
{
	u32 function;
	int err = 0;

	for (function = 0; !err && function < fw->caps.functions; function++)
		err = assign(fw, function, true);
	return err;
}

static int clear(struct hns_fw *fw, u32 function)
{
	struct hns_descriptor command = {};
	unsigned int poll;
	int err;

	hns_set(command.payload, HNS_CLEAR_FUNCTION_NUMBER, function);
	err = hns_tell(fw, HNS_OP_CLEAR_FUNCTION, &command, 1);
	/* Until then, the flag may still be that of the last clear. */
	if (!err)
		err = hns_sleep(fw, 2 * CLEAR_PAUSE_US);

	for (poll = 0; !err && poll < CLEAR_POLLS; poll++) {
		struct hns_descriptor reply = {};

		err = hns_sleep(fw, CLEAR_PAUSE_US);
		hns_set(reply.payload, HNS_CLEAR_FUNCTION_NUMBER, function);
		if (!hns_ask(fw, HNS_OP_CLEAR_FUNCTION, &reply, 1) &&
		    hns_get(reply.payload, HNS_CLEAR_FUNCTION_DONE))
			return 0;
	}
	return err ?: -ETIMEDOUT;
}

/* Makes the device forget all that it has of this function and its VFs. */
void hns_functions_clear(struct hns_fw *fw)
{
	bool is_stuck = false;
	unsigned int poll;
	u32 function;

	for (function = fw->caps.functions - 1; function; function--) {
		/* A time-out for each of hundreds of VFs would take hours. */
		if (!is_stuck)
			is_stuck = clear(fw, function) == -ETIMEDOUT;
		assign(fw, function, false);
	}
	if (!clear(fw, 0))
		WRITE_ONCE(fw->is_cleared, true);

	/* A reset does as much. */
	for (poll = 0; poll < RESET_POLLS; poll++) {
		if (hns_has_forgotten(fw) || !hns_is_down(fw))
			break;
		msleep(RESET_PAUSE_MS);
	}
}
