// SPDX-License-Identifier: GPL-2.0
/*
 * Gives two RC QPs a counter set each, with iproute2's rdma, and shows that each
 * set counts only its own QP's traffic. Each QP is its own peer, on InfiniBand.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#define PORT 1
#define SIZE 64
#define ACCESS                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

static const char *name;
static struct ibv_cq *cq;
static struct ibv_mr *mr;
static char memory[2 * SIZE];

static void *need(void *made, const char *what)
{
	if (!made)
		err(1, "%s", what);
	return made;
}

static void show(const char *command)
{
	printf("host0# %s\n", command);
	fflush(stdout);
	if (system(command))
		errx(1, "that failed");
}

static void connect_to_itself(struct ibv_qp *qp, uint16_t lid)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT,
		  IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				       IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC |
				       IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				       IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				       IBV_QP_MAX_QP_RD_ATOMIC },
	};
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = ACCESS,
		.ah_attr = { .dlid = lid, .port_num = PORT },
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.timeout = 14,
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		attr.qp_state = steps[i].state;
		if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask))
			errx(1, "cannot connect QP %u", qp->qp_num);
	}
}

static struct ibv_qp *counted_qp(uint16_t lid)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
		.sq_sig_all = 1,
	};
	struct ibv_qp *qp = need(ibv_create_qp(mr->pd, &init), "ibv_create_qp");
	char command[128];

	connect_to_itself(qp, lid);
	snprintf(command, sizeof(command),
		 "rdma statistic qp bind link %s/%d lqpn %u", name, PORT,
		 qp->qp_num);
	show(command);
	return qp;
}

static void run(struct ibv_qp *qp, enum ibv_wr_opcode opcode, int count)
{
	struct ibv_sge sge = { (uintptr_t)memory, SIZE, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = opcode,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)memory + SIZE, mr->rkey },
	};

	for (int i = 0; i < count; i++) {
		struct ibv_wc wc;
		int polled = 0;

		if (ibv_post_send(qp, &wr, &bad))
			errx(1, "cannot post to QP %u", qp->qp_num);
		while (!polled)
			polled = ibv_poll_cq(cq, 1, &wc);
		if (polled < 0 || wc.status)
			errx(1, "a request of QP %u failed", qp->qp_num);
	}
	printf("%d RDMA %s on QP %u\n", count,
	       opcode == IBV_WR_RDMA_READ ? "reads" : "writes", qp->qp_num);
}

static void show_counters(void)
{
	show("rdma statistic qp show | grep -E 'cntn|rx_(write|read)|LQPN'");
}

int main(void)
{
	struct ibv_device **devices =
		need(ibv_get_device_list(NULL), "devices");
	struct ibv_qp *writer, *reader;
	struct ibv_context *context;
	struct ibv_port_attr port;
	struct ibv_pd *pd;

	if (!*devices)
		errx(1, "there is no RDMA device");
	name = ibv_get_device_name(*devices);
	context = need(ibv_open_device(*devices), name);
	if (ibv_query_port(context, PORT, &port))
		errx(1, "cannot query the port");
	pd = need(ibv_alloc_pd(context), "ibv_alloc_pd");
	cq = need(ibv_create_cq(context, 1, NULL, NULL, 0), "ibv_create_cq");
	mr = need(ibv_reg_mr(pd, memory, sizeof(memory), ACCESS), "ibv_reg_mr");

	writer = counted_qp(port.lid);
	reader = counted_qp(port.lid);
	show_counters();
	run(writer, IBV_WR_RDMA_WRITE, 100);
	run(reader, IBV_WR_RDMA_READ, 30);
	show_counters();
	return 0;
}
