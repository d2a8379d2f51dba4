/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of a driver and a library to test the hns model without a guest. */
#ifndef NICSIM_TESTS_HNS_RIG_H
#define NICSIM_TESTS_HNS_RIG_H

#include "hns/hns.h"
#include "tests/machine.h"

#define HIP_LOG_DEPTH 4
#define HIP_DEPTH     (1U << HIP_LOG_DEPTH)
#define HIP_MEMORY    (4 * PAGE)
#define HIP_IOVA      0x7000000000ULL
#define HIP_PD	      7
#define HIP_CQ	      3
#define HIP_KEY	      0x100
#define HIP_QKEY      0x1234
/* Receive WQEs have two slots. */
#define HIP_LOG_SLOTS 1

#define HIP_READ  HNS_DESCRIPTOR_READS
#define HIP_WRITE 0

enum hip_revision {
	HIP08,
	HIP09,
	HIP09_VF,
};

struct hip_ring {
	u32 registers;
	u64 address;
	u32 producer;
};

/* A NIC whose link is up, with its EQs, the first page of each table, a CQ and an MR. */
struct hip {
	struct machine *machine;
	struct nic *nic;
	enum hip_revision revision;
	struct hip_ring nic_ring, roce_ring;
	/* What the next command sends, and what the last one got. */
	struct hns_descriptor request[8], reply[8];
	u64 mailbox;
	__le32 *in, *out;

	u32 table_hops;
	u64 table_pages[HNS_TABLE_COUNT];
	u64 aeq, ceq, cq_ring, cq_record;
	u32 events_read, polled, next_qp;
	u64 mac;
	u8 *memory;
};

struct hip_qp {
	struct hip *rig;
	u32 number;
	u64 sq, extra_sges, rq, record;
	u16 sent, received;
};

/* @setting may be NULL. */
struct hip *hip_create(enum hip_revision revision, const char *setting);
/* Does what the drivers do after a reset. */
void hip_start(struct hip *rig);
void hip_set(struct hip *rig, const char *setting);
u32 hip_read(struct hip *rig, u32 offset);
void hip_write(struct hip *rig, u32 offset, u32 value);
void hip_doorbell(struct hip *rig, u32 kind, u32 number, u64 upper);

/* These send what is in @request, and clear it. */
void hip_submit(struct hip *rig, struct hip_ring *ring, u16 opcode, u16 flags,
		u32 count);
bool hip_is_done(struct hip *rig, struct hip_ring *ring);
u16 hip_try(struct hip *rig, u16 opcode, u16 flags, u32 count);
void hip_nic(struct hip *rig, u16 opcode, u16 flags);

/* A token asks for an event. */
void hip_prepare_post(struct hip *rig, u8 opcode, u32 tag, u64 input,
		      u16 token);
/* These return the polled status. The second sends what is in @in, and clears it. */
u8 hip_mail_page(struct hip *rig, u8 opcode, u32 tag, u64 page);
u8 hip_mail(struct hip *rig, u8 opcode, u32 tag);

/* Returns a root that leads to @pages through @hops. */
u64 hip_list(struct hip *rig, const u64 *pages, u32 count, u32 hops);
/* These fill @in. The region starts at HIP_IOVA. */
void hip_describe_cq(struct hip *rig, u32 number);
void hip_describe_mr(struct hip *rig, u32 key, const u64 *pages, u32 count,
		     u32 hops);

/* Puts a field into @in, and clears its mask. The first call sets the rest of it. */
void hip_change(struct hip *rig, unsigned int field, u64 value);
u8 hip_move(struct hip_qp *qp, enum hns_qp_state state);
void hip_scc_clear(struct hip *rig, u32 number);
bool hip_scc_is_done(struct hip *rig);
/* Fills @in for a move to INIT, and leaves the SCC context alone. */
struct hip_qp hip_prepare_qp(struct hip *rig, enum hns_service service);
struct hip_qp hip_create_qp(struct hip *rig, enum hns_service service);
/* Takes it to RTS, with one retry of each kind. */
void hip_connect(struct hip_qp *qp, const struct hip_qp *peer);
u64 hip_query(struct hip_qp *qp, unsigned int field);

void hip_put_sge(__le32 *slot, u32 offset, u32 length);
/* Starts the next WQE: signalled, and with one SGE unless @length is 0. */
__le32 *hip_wqe(struct hip_qp *qp, u8 opcode, u32 offset, u32 length);
void hip_ring(struct hip_qp *qp);
void hip_receive(struct hip_qp *qp, u32 offset, u32 length);

/* These return NULL if there is nothing new. */
const __le32 *hip_poll(struct hip *rig);
const __le32 *hip_event(struct hip *rig);
/* Polls a completion that must be there. */
u8 hip_status(struct hip *rig);

#endif /* NICSIM_TESTS_HNS_RIG_H */
