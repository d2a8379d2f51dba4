// SPDX-License-Identifier: GPL-2.0
/*
 * Each of two hosts writes to and reads from the other's dma-buf, out of and
 * into its own. They meet through files in the current folder, which they share.
 *
 *	dmabuf_rdma rc|srd HOST GID_INDEX
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/efadv.h>
#include <linux/udmabuf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define QKEY	    0x5eed
#define PART_WORDS  50000
#define DMABUF_SIZE (1 << 20)
/* The MR starts inside a page of the dma-buf, and has an address of its own. */
#define MR_OFFSET 0x3140
#define MR_IOVA	  0x7700000140
#define ACCESS                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

#define NEED(object) ((object) ?: (err(EXIT_FAILURE, #object), NULL))
#define MUST(call)   succeed(call, #call)

enum part {
	SOURCE,
	WRITTEN_BY_PEER,
	READ_FROM_PEER,
	PARTS
};

struct card {
	union ibv_gid gid;
	uint32_t qpn;
	uint32_t rkey;
};

struct host {
	int number;
	int gid_index;
	uint32_t (*parts)[PART_WORDS];
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_ah *ah; /* for SRD only */
	struct card peer;
};

static void succeed(int result, const char *what)
{
	if (result)
		errx(EXIT_FAILURE, "%s: %s", what,
		     strerror(result > 0 ? result : errno));
}

static void register_dmabuf(struct host *host, struct ibv_pd *pd)
{
	int memory = memfd_create("dmabuf", MFD_ALLOW_SEALING);
	struct udmabuf_create request = { .memfd = memory,
					  .size = DMABUF_SIZE };
	char *bytes;
	int dmabuf;

	MUST(ftruncate(memory, DMABUF_SIZE));
	MUST(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	bytes = mmap(NULL, DMABUF_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		     memory, 0);
	dmabuf = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &request);
	if (bytes == MAP_FAILED || dmabuf < 0)
		err(EXIT_FAILURE, "make a dma-buf");

	host->parts = (void *)(bytes + MR_OFFSET);
	host->mr = NEED(ibv_reg_dmabuf_mr(pd, MR_OFFSET,
					  PARTS * sizeof(*host->parts), MR_IOVA,
					  dmabuf, ACCESS));
	/* The MR alone must keep it alive. */
	close(dmabuf);
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, bool is_srd)
{
	struct ibv_cq *cq = NEED(ibv_create_cq(pd->context, 4, NULL, NULL, 0));
	struct efadv_qp_init_attr srd = {
		.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD,
	};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = is_srd ? IBV_QPT_DRIVER : IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 2, 1, 1, 1, 0 },
		.sq_sig_all = 1,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE |
				  IBV_QP_EX_WITH_RDMA_READ,
	};

	if (is_srd)
		return efadv_create_qp_ex(pd->context, &attr, &srd,
					  sizeof(srd));
	return ibv_create_qp_ex(pd->context, &attr);
}

/* Returns once the other host has come as far, with its card. */
static void meet(struct host *host)
{
	struct card own = { .qpn = host->qp->qp_num, .rkey = host->mr->rkey };
	static int meetings;
	char draft[32], card[32];
	FILE *file;

	MUST(ibv_query_gid(host->qp->context, 1, host->gid_index, &own.gid));
	snprintf(draft, sizeof(draft), "draft.%d", host->number);
	file = NEED(fopen(draft, "w"));
	fwrite(&own, sizeof(own), 1, file);
	MUST(fclose(file));

	snprintf(card, sizeof(card), "card.%d.%d", ++meetings, host->number);
	MUST(rename(draft, card));
	snprintf(card, sizeof(card), "card.%d.%d", meetings, !host->number);
	while (access(card, F_OK))
		usleep(100000);

	file = NEED(fopen(card, "r"));
	if (!fread(&host->peer, sizeof(host->peer), 1, file))
		errx(EXIT_FAILURE, "%s is too short", card);
	fclose(file);
}

static void connect_qp(struct host *host, bool is_srd)
{
	static const struct {
		enum ibv_qp_state state;
		int always, rc, srd;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT,
		  IBV_QP_ACCESS_FLAGS, IBV_QP_QKEY },
		{ IBV_QPS_RTR, 0,
		  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			  IBV_QP_MIN_RNR_TIMER,
		  0 },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN,
		  IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			  IBV_QP_MAX_QP_RD_ATOMIC,
		  0 },
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = host->peer.qpn,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.timeout = 18,
		.retry_cnt = 7,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh = { .dgid = host->peer.gid,
				      .sgid_index = host->gid_index,
				      .hop_limit = 1 } },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		int mask = is_srd ? steps[i].srd : steps[i].rc;

		attr.qp_state = steps[i].state;
		MUST(ibv_modify_qp(host->qp, &attr,
				   IBV_QP_STATE | steps[i].always | mask));
	}
	if (is_srd)
		host->ah = NEED(ibv_create_ah(host->qp->pd, &attr.ah_attr));
}

static uint64_t address_of(enum part part)
{
	return MR_IOVA + part * PART_WORDS * sizeof(uint32_t);
}

static void transfer(struct host *host,
		     void (*post)(struct ibv_qp_ex *, uint32_t, uint64_t),
		     enum part local, enum part remote)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(host->qp);
	struct ibv_wc wc;
	int polled;

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	post(qp, host->peer.rkey, address_of(remote));
	ibv_wr_set_sge(qp, host->mr->lkey, address_of(local),
		       sizeof(*host->parts));
	if (host->ah)
		ibv_wr_set_ud_addr(qp, host->ah, host->peer.qpn, QKEY);
	MUST(ibv_wr_complete(qp));

	while (!(polled = ibv_poll_cq(host->qp->send_cq, 1, &wc)))
		usleep(1000);
	if (polled < 0)
		errx(EXIT_FAILURE, "cannot poll");
	if (wc.status)
		errx(EXIT_FAILURE, "%s", ibv_wc_status_str(wc.status));
}

static uint32_t word_of(int owner, int index)
{
	return (2 * index + owner + 1) * 2654435761U;
}

int main(int argc, char **argv)
{
	struct host host = {};
	struct ibv_device **devices;
	struct ibv_pd *pd;
	bool is_srd;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: %s rc|srd HOST GID_INDEX", *argv);
	is_srd = !strcmp(argv[1], "srd");
	host.number = atoi(argv[2]);
	host.gid_index = atoi(argv[3]);

	devices = NEED(ibv_get_device_list(NULL));
	pd = NEED(ibv_alloc_pd(NEED(ibv_open_device(NEED(*devices)))));
	register_dmabuf(&host, pd);
	for (int i = 0; i < PART_WORDS; i++)
		host.parts[SOURCE][i] = word_of(host.number, i);
	host.qp = NEED(create_qp(pd, is_srd));
	meet(&host);
	connect_qp(&host, is_srd);
	meet(&host);

	transfer(&host, ibv_wr_rdma_write, SOURCE, WRITTEN_BY_PEER);
	transfer(&host, ibv_wr_rdma_read, READ_FROM_PEER, SOURCE);
	meet(&host);

	for (int i = 0; i < PART_WORDS; i++) {
		if (host.parts[WRITTEN_BY_PEER][i] != word_of(!host.number, i))
			errx(EXIT_FAILURE, "word %d was written wrongly", i);
		if (host.parts[READ_FROM_PEER][i] != word_of(!host.number, i))
			errx(EXIT_FAILURE, "word %d was read wrongly", i);
	}
	MUST(ibv_dereg_mr(host.mr));
	puts("all data is right");
	return EXIT_SUCCESS;
}
