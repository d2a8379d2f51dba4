/* SPDX-License-Identifier: GPL-2.0 */
/* The smallest NIC that the transport engine can run on: its queues are arrays. */
#ifndef NICSIM_TESTS_TOY_NIC_H
#define NICSIM_TESTS_TOY_NIC_H

#include "tests/machine.h"
#include "transport/qp.h"

#define TOY_DEPTH 64
#define TOY_MTU	  4096
#define TOY_PD	  7
#define TOY_QKEY  0x1234
#define ALL_ACCESS \
	(ACCESS_LOCAL_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_WRITE)

/* One host with one QP in QP_RTS. */
struct toy {
	struct machine *machine;
	struct pci_function pci;
	struct port port;
	struct qp qp;
	bool refuses_rdma;

	struct mr mrs[8];
	unsigned int mr_count;

	struct send_wr sends[TOY_DEPTH];
	struct recv_wr receives[TOY_DEPTH];
	struct completion completions[TOY_DEPTH];
	unsigned int sends_posted, sends_taken;
	unsigned int receives_posted, receives_taken;
	unsigned int completed, polled;
	unsigned int cq_room;
};

struct toy *toy_create(enum qp_service service);

/* A region that starts within a page, and whose pages lie in reverse order. */
struct sge toy_region(struct toy *toy, u32 length, unsigned int access);
struct mr *toy_mr(struct toy *toy, struct sge sge);
u8 *toy_byte(struct toy *toy, struct sge sge, u64 offset);

/* The pattern is never zero, which is what a new region holds. */
void toy_fill(struct toy *toy, struct sge sge, u64 position);
bool toy_holds(struct toy *toy, struct sge sge, u64 position);
bool toy_is_untouched(struct toy *toy, struct sge sge);

static inline struct sge slice(struct sge sge, u32 offset, u32 length)
{
	return (struct sge){ sge.address + offset, length, sge.key };
}

struct send_wr toy_send(const struct toy *to, struct sge local);
struct send_wr toy_rdma(enum wr_opcode opcode, const struct toy *to,
			struct sge local, struct sge remote);

/* These number the requests of each queue from 1. Posting a send runs it. */
void toy_post_send(struct toy *toy, struct send_wr wr);
struct recv_wr *toy_post_recv(struct toy *toy, struct sge sge);

struct completion toy_poll(struct toy *toy);
/* Posts @wr and returns the status that it completes with. */
enum wc_status toy_run(struct toy *toy, struct send_wr wr);

static inline unsigned int toy_unpolled(const struct toy *toy)
{
	return toy->completed - toy->polled;
}

#endif /* NICSIM_TESTS_TOY_NIC_H */
