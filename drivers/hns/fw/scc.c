// SPDX-License-Identifier: GPL-2.0
/*
 * HIP08 leaves a QP number's congestion (SCC) context as its last owner left it,
 * so each new QP has it cleared: reset the done flag, clear, poll the flag.
 */
#include "fw.h"

static int wait_until_done(struct hns_fw *fw)
{
	struct hns_back_off pace = {
		.pause = 10,
		.longest_pause = 20 * USEC_PER_MSEC,
		.time_left = 120 * USEC_PER_MSEC,
	};

	for (;;) {
		struct hns_descriptor reply = {};
		int err = hns_ask(fw, HNS_OP_SCC_QUERY, &reply, 1);

		if (err)
			return err;
		if (hns_get(reply.payload, HNS_SCC_QUERY_DONE)) {
			fw->scc.is_clearing = false;
			return 0;
		}

		err = hns_back_off(fw, &pace);
		if (err == -ETIMEDOUT)
			dev_err_ratelimited(fw->dev,
					    "an SCC clear has not finished\n");
		if (err)
			return err;
	}
}

static int start_clearing(struct hns_fw *fw, u32 qpn)
{
	struct hns_descriptor reset_flag = {}, clear = {};
	int err;

	err = hns_tell(fw, HNS_OP_SCC_RESET_FLAG, &reset_flag, 1);
	if (err)
		return err;

	hns_set(clear.payload, HNS_SCC_CLEAR_QP, qpn);
	err = hns_tell(fw, HNS_OP_SCC_CLEAR, &clear, 1);
	fw->scc.is_clearing = !err || err == -ETIMEDOUT;
	return err;
}

/**
 * hns_scc_clear() - Clear the congestion context of a new QP, if it needs that
 * @fw: the function
 * @qpn: the QP, which has its page in the SCC table and is still in RESET
 *
 * Return: 0; -ETIMEDOUT if this clear or an earlier one has not finished; -EIO
 * if a reset has begun; or what a command gave.
 */
int hns_scc_clear(struct hns_fw *fw, u32 qpn)
{
	int err = 0;

	if (!hns_has(fw, HNS_NEEDS_SCC_CLEAR))
		return 0;

	mutex_lock(&fw->scc.lock);
	/* A clear that was given up would set the flag in the place of ours. */
	if (fw->scc.is_clearing)
		err = wait_until_done(fw);
	if (!err)
		err = start_clearing(fw, qpn);
	if (!err)
		err = wait_until_done(fw);
	mutex_unlock(&fw->scc.lock);
	return err;
}
