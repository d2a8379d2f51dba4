/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of a driver and a library to work the EFA model from outside. */
#ifndef NICSIM_TESTS_EFA_RIG_H
#define NICSIM_TESTS_EFA_RIG_H

#include "efa/efa.h"
#include "tests/machine.h"

#define RIG_DEPTH 32
#define RIG_QKEY  0x5151
#define RIG_ALL_ACCESS \
	(EFA_MR_LOCAL_WRITE | EFA_MR_REMOTE_READ | EFA_MR_REMOTE_WRITE)

struct rig {
	struct machine *machine;
	struct nic *nic;
	int vector_fds[2]; /* the NIC closes them */
	u64 read_reply;
	struct efa_ring aq, acq, aenq;
	struct efa_acq_entry reply; /* the latest */
	u16 pd, uar; /* after rig_open() */
};

/* A NIC that is powered on; @setting may be NULL. */
struct rig *rig_create(const char *setting);
/* Resets the device and sets up its management rings. */
void rig_probe(struct rig *rig, u32 entry_size);
/* A probed NIC with a PD and a UAR. */
struct rig *rig_open(const char *setting);

void rig_set(struct rig *rig, const char *setting);
void rig_write(struct rig *rig, u32 bar, u64 offset, u32 value);
u32 rig_read_register(struct rig *rig, u16 offset);
void rig_reset(struct rig *rig, enum efa_reset_reason reason);
/* How often @vector has fired since the last call. */
u64 rig_interrupts(struct rig *rig, unsigned int vector);

/* Writes a command into the AQ and returns it there. No doorbell rings. */
struct efa_aq_wide_entry *rig_stage(struct rig *rig, u8 opcode, u8 flags,
				    const void *payload, size_t size);
void rig_seal(struct efa_aq_wide_entry *entry);
void rig_ring(struct rig *rig);
/* Takes the next completion into rig->reply, if there is one. */
bool rig_poll(struct rig *rig);
/* All of the above. Returns the status. */
u8 rig_execute(struct rig *rig, u8 opcode, u8 flags, const void *payload,
	       size_t size);

#define rig_command(rig, opcode, payload) \
	rig_execute(rig, opcode, 0, &(payload), sizeof(payload))
#define rig_reply(rig, type) (*(const struct type *)(rig)->reply.payload)

/* For the commands that take, or give, nothing but a number. */
u8 rig_destroy(struct rig *rig, u8 opcode, u16 number);
u16 rig_alloc(struct rig *rig, u8 opcode);

/* Valid commands, for a test to spoil. */
struct efa_cmd_create_eq rig_eq_command(struct rig *rig);
struct efa_cmd_create_cq rig_cq_command(struct rig *rig);
struct efa_cmd_create_qp rig_qp_command(struct rig *rig, u16 cq);
/* One fresh page, whose iova is its DMA address. */
struct efa_cmd_reg_mr rig_mr_command(struct rig *rig);

u16 rig_create_cq(struct rig *rig);
u16 rig_create_ah(struct rig *rig, const struct rig *peer);
u8 rig_move_qp(struct rig *rig, u32 handle, u32 from, u32 to);

/* An SRD QP in RTS, with one CQ, one page of memory and an AH for its peer. */
struct endpoint {
	struct rig *rig;
	struct efa_reply_create_cq cq;
	struct efa_reply_create_qp qp;
	struct efa_reply_reg_mr mr;
	struct efa_ring cq_rings[EFA_SUB_CQS], sq, rq;
	u64 buffer;
	u16 ah;
};

struct endpoint endpoint_create(struct rig *rig, const struct rig *peer,
				struct efa_cmd_create_cq cq,
				struct efa_cmd_create_qp qp);
struct endpoint endpoint_open(struct rig *rig, const struct rig *peer);

struct efa_send_wqe endpoint_send_wqe(const struct endpoint *from,
				      const struct endpoint *to, u32 length);
struct efa_send_wqe endpoint_write_wqe(const struct endpoint *from,
				       const struct endpoint *to, u32 length);
void endpoint_post_send(struct endpoint *endpoint, struct efa_send_wqe wqe);
void endpoint_post_descriptor(struct endpoint *endpoint,
			      struct efa_recv_descriptor descriptor);
void endpoint_post_recv(struct endpoint *endpoint, u16 id);
/* Returns the next CQE of a sub-CQ, or NULL. Rings no doorbell. */
const struct efa_cqe *endpoint_poll(struct endpoint *endpoint, u16 sub_cq);
void endpoint_ring_cq(struct endpoint *endpoint, u32 flags);
/* Posts @wqe, takes its CQE, rings the CQ's doorbell and returns the status. */
u8 endpoint_run(struct endpoint *endpoint, struct efa_send_wqe wqe);

#endif /* NICSIM_TESTS_EFA_RIG_H */
