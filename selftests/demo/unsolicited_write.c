// SPDX-License-Identifier: GPL-2.0
/*
 * Moves checked data between two EFA hosts by RDMA writes with immediate,
 * while the receiver has no receive posted.
 *
 *	receiver$ unsolicited_write
 *	sender$   unsolicited_write RECEIVER_IPV4_ADDRESS
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <infiniband/efadv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TCP_PORT    18600
#define QKEY	    0x5eed
#define WRITES	    16
#define WRITE_WORDS 8192

/* What each side tells the other over TCP. Both have the same byte order. */
struct address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t qpn;
};

struct endpoint {
	struct ibv_pd *pd;
	struct ibv_cq_ex *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	struct ibv_ah *ah;
	struct address peer;
};

static uint32_t buffer[WRITES][WRITE_WORDS];

static uint32_t expected_word(uint32_t write, uint32_t word)
{
	return (write * WRITE_WORDS + word + 1) * 2654435761U;
}

static void *need(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "%s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error > 0)
		errno = error;
	if (error)
		err(EXIT_FAILURE, "%s", what);
}

static struct ibv_context *open_efa(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct efadv_device_attr attr;
	struct ibv_context *context;

	for (; devices && *devices; devices++) {
		context = need(ibv_open_device(*devices), "open the device");
		if (!efadv_query_device(context, &attr, sizeof(attr)) &&
		    (attr.device_caps &
		     EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV))
			return context;
		ibv_close_device(context);
	}
	errx(EXIT_FAILURE, "no EFA device offers unsolicited write receive");
}

static void create_qp(struct endpoint *end)
{
	struct efadv_qp_init_attr efa_attr = {
		.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD,
		.flags = EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV,
	};
	struct ibv_qp_init_attr_ex attr = {
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = end->pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM,
		.qp_type = IBV_QPT_DRIVER,
		.send_cq = ibv_cq_ex_to_cq(end->cq),
		.recv_cq = ibv_cq_ex_to_cq(end->cq),
		.cap = { WRITES, 1, 1, 1, 0 },
		.sq_sig_all = 1,
	};
	struct ibv_qp_attr state = { .port_num = 1, .qkey = QKEY };

	end->qp = need(efadv_create_qp_ex(end->pd->context, &attr, &efa_attr,
					  sizeof(efa_attr)),
		       "create the QP");

	state.qp_state = IBV_QPS_INIT;
	check(ibv_modify_qp(end->qp, &state,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				    IBV_QP_QKEY),
	      "INIT");
	state.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(end->qp, &state, IBV_QP_STATE), "RTR");
	state.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(end->qp, &state, IBV_QP_STATE | IBV_QP_SQ_PSN),
	      "RTS");
}

static void create_endpoint(struct endpoint *end)
{
	struct ibv_context *context = open_efa();
	struct efadv_cq_init_attr efa_attr = {
		.wc_flags = EFADV_WC_EX_WITH_IS_UNSOLICITED,
	};
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 2 * WRITES,
		.wc_flags = IBV_WC_EX_WITH_IMM,
	};

	end->pd = need(ibv_alloc_pd(context), "allocate a PD");
	end->mr = need(ibv_reg_mr(end->pd, buffer, sizeof(buffer),
				  IBV_ACCESS_LOCAL_WRITE |
					  IBV_ACCESS_REMOTE_WRITE),
		       "register the buffer");
	end->cq = need(efadv_create_cq(context, &attr, &efa_attr,
				       sizeof(efa_attr)),
		       "create the CQ");
	create_qp(end);
}

static int accept_sender(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET,
				   .sin_port = htons(TCP_PORT) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 },
		   sizeof(int));
	check(bind(listener, (struct sockaddr *)&any, sizeof(any)), "bind");
	check(listen(listener, 1), "listen");
	return accept(listener, NULL, NULL);
}

static int connect_to_receiver(const char *host)
{
	struct sockaddr_in peer = { .sin_family = AF_INET,
				    .sin_port = htons(TCP_PORT) };
	int fd;

	if (!inet_pton(AF_INET, host, &peer.sin_addr))
		errx(EXIT_FAILURE, "%s is not an IPv4 address", host);

	for (;;) {
		fd = socket(AF_INET, SOCK_STREAM, 0);
		if (!connect(fd, (struct sockaddr *)&peer, sizeof(peer)))
			return fd;
		if (errno != ECONNREFUSED)
			err(EXIT_FAILURE, "connect to %s", host);
		close(fd);
		usleep(100000);
	}
}

static void swap(int fd, const void *ours, void *theirs, ssize_t size)
{
	if (send(fd, ours, size, MSG_NOSIGNAL) != size ||
	    recv(fd, theirs, size, MSG_WAITALL) != size)
		errx(EXIT_FAILURE, "the other host has gone");
}

static void wait_for_peer(int fd)
{
	char token = 0;

	swap(fd, &token, &token, sizeof(token));
}

static void meet(struct endpoint *end, int fd)
{
	struct ibv_ah_attr route = { .is_global = 1, .port_num = 1 };
	struct address self = {
		.buffer = (uintptr_t)buffer,
		.rkey = end->mr->rkey,
		.qpn = end->qp->qp_num,
	};

	check(ibv_query_gid(end->pd->context, 1, 0, &self.gid), "query GID");
	swap(fd, &self, &end->peer, sizeof(self));

	/* EFA takes RDMA only from a peer to which it has an address handle. */
	route.grh.dgid = end->peer.gid;
	end->ah = need(ibv_create_ah(end->pd, &route), "create the AH");
	wait_for_peer(fd);
}

/* ibv_end_poll() must follow. */
static void next_completion(struct ibv_cq_ex *cq)
{
	struct ibv_poll_cq_attr attr = {};
	int error;

	while ((error = ibv_start_poll(cq, &attr)) == ENOENT)
		usleep(100);
	check(error, "poll");
	if (cq->status)
		errx(EXIT_FAILURE, "%s", ibv_wc_status_str(cq->status));
}

static void send_all(struct endpoint *end)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	for (uint32_t i = 0; i < WRITES; i++) {
		for (uint32_t word = 0; word < WRITE_WORDS; word++)
			buffer[i][word] = expected_word(i, word);

		ibv_wr_start(qp);
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write_imm(qp, end->peer.rkey,
				      end->peer.buffer + i * sizeof(*buffer),
				      htonl(i));
		ibv_wr_set_sge(qp, end->mr->lkey, (uintptr_t)buffer[i],
			       sizeof(*buffer));
		ibv_wr_set_ud_addr(qp, end->ah, end->peer.qpn, QKEY);
		check(ibv_wr_complete(qp), "post a write");
	}
	for (uint32_t i = 0; i < WRITES; i++) {
		next_completion(end->cq);
		ibv_end_poll(end->cq);
	}
	printf("sender: %d SRD writes with immediate completed\n", WRITES);
}

/* SRD keeps no order, so the immediate says which write has landed. */
static void receive_all(struct endpoint *end)
{
	bool seen[WRITES] = {};
	uint32_t i;

	for (int count = 0; count < WRITES; count++) {
		next_completion(end->cq);
		i = ntohl(ibv_wc_read_imm_data(end->cq));
		if (!efadv_wc_is_unsolicited(efadv_cq_from_ibv_cq_ex(end->cq)))
			errx(EXIT_FAILURE, "write %u consumed a receive", i);
		ibv_end_poll(end->cq);

		if (i >= WRITES || seen[i])
			errx(EXIT_FAILURE, "unexpected immediate %u", i);
		seen[i] = true;
		for (uint32_t word = 0; word < WRITE_WORDS; word++) {
			if (buffer[i][word] != expected_word(i, word))
				errx(EXIT_FAILURE, "write %u is corrupt", i);
		}
	}
	printf("receiver: no receive posted, %d unsolicited completions, %zu bytes checked\n",
	       WRITES, sizeof(buffer));
}

int main(int argc, char **argv)
{
	struct endpoint end;
	int fd;

	if (argc > 2)
		errx(EXIT_FAILURE, "usage: %s [RECEIVER_IPV4_ADDRESS]", *argv);

	create_endpoint(&end);
	fd = argc > 1 ? connect_to_receiver(argv[1]) : accept_sender();
	meet(&end, fd);

	if (argc > 1)
		send_all(&end);
	else
		receive_all(&end);

	/* Neither QP may go while the other still needs an answer from it. */
	wait_for_peer(fd);
	return EXIT_SUCCESS;
}
