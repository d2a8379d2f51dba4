// SPDX-License-Identifier: GPL-2.0
/* Starts and stops the RoCE engine. */
#include <linux/dmapool.h>

#include "fw.h"

#define TICKS_PER_US 1000

static int set_globals(struct hns_fw *fw)
{
	struct hns_descriptor command = {};

	/* HIP08's RNR timer is only usable when it counts nanoseconds. */
	hns_set(command.payload, HNS_GLOBALS_TICKS,
		hns_has(fw, HNS_HAS_FAST_CLOCK) ? 0 : TICKS_PER_US - 1);
	hns_set(command.payload, HNS_GLOBALS_UDP_PORT, ROCE_V2_UDP_DPORT);
	return hns_tell(fw, HNS_OP_SET_GLOBALS, &command, 1);
}

static int configure(struct hns_fw *fw)
{
	int err;

	err = hns_caps_read_identity(fw) ?: hns_functions_count(fw);
	if (!err && !fw->is_vf)
		err = set_globals(fw) ?: hns_functions_connect(fw);
	if (!err)
		err = hns_caps_read(fw);
	if (!err && !fw->is_vf)
		err = hns_shares_assign(fw);
	return err ?: hns_tables_describe(fw);
}

/**
 * hns_fw_start() - Get the engine ready for objects
 * @fw: zero but for the listener, is_vf and what hns_nic_attach() has set
 *
 * Return: 0, or an errno with everything undone.
 */
int hns_fw_start(struct hns_fw *fw)
{
	int err;

	spin_lock_init(&fw->kept_lock);
	INIT_LIST_HEAD(&fw->kept);
	mutex_init(&fw->scc.lock);
	hns_tables_init(fw);

	/* Each CPU that polls writes its own. */
	fw->records = dma_pool_create("hns-records", fw->dev, sizeof(__le32),
				      SMP_CACHE_BYTES, 0);
	if (!fw->records)
		return -ENOMEM;

	err = hns_mailbox_start(fw) ?: hns_command_queue_start(fw);
	if (!err)
		err = configure(fw) ?: hns_eqs_start(fw);
	if (err)
		hns_fw_stop(fw);
	else
		fw->needs_clearing = true;
	return err;
}

/* Frees nothing that the device can still reach. */
void hns_fw_stop(struct hns_fw *fw)
{
	if (fw->needs_clearing) {
		hns_tables_drop_spares(fw);
		hns_functions_clear(fw);
		fw->keeps_memory = !hns_has_forgotten(fw);
	}

	hns_eqs_stop(fw);
	hns_mailbox_stop(fw);
	hns_command_queue_stop(fw);
	hns_buffers_free_kept(fw);
	hns_tables_free(fw);
	if (fw->keeps_memory)
		dev_err(fw->dev, "firmware keeps the function's memory\n");
	else
		dma_pool_destroy(fw->records);
}
