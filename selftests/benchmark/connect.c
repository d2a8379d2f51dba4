// SPDX-License-Identifier: GPL-2.0
/* From opening the device to a QP in RTS, in a new process, and step by step. */
#include <unistd.h>

#include "bench.h"

static void connect_qp(struct nic *nic)
{
	struct ibv_qp *qp = create_qp(nic);

	modify_qp(nic, qp, IBV_QPS_INIT);
	modify_qp(nic, qp, IBV_QPS_RTR);
	modify_qp(nic, qp, IBV_QPS_RTS);
}

/* The process's exit frees everything. */
static void first_connection(struct ibv_device *device)
{
	struct nic nic;

	measure("first connection: open",
		nic.context = need(ibv_open_device(device), "open"));
	measure("first connection: queries", nic_identify(&nic));
	measure("first connection: PD",
		nic.pd = need(ibv_alloc_pd(nic.context), "alloc_pd"));
	measure("first connection: CQ", nic.cq = create_cq(&nic));
	measure("first connection: MR", reg_page(&nic));
	measure("first connection: QP to RTS", connect_qp(&nic));
}

void bench_connect(void)
{
	/* Children inherit the loaded libraries, and the choice of a GID. */
	struct ibv_device *device = find_device();
	struct nic nic;

	nic_open(&nic);
	nic_close(&nic);

	for_each_sample(options.samples) {
		if (!fork_child()) {
			measure("first connection", first_connection(device));
			_exit(EXIT_SUCCESS);
		}
		await_children();
	}
}
