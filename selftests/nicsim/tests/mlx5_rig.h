/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of a driver and a library to test the mlx5 model without a guest. */
#ifndef NICSIM_TESTS_MLX5_RIG_H
#define NICSIM_TESTS_MLX5_RIG_H

#include "mlx5/mlx5.h"
#include "tests/machine.h"

#define CX_LOG_DEPTH 4
#define CX_DEPTH     (1U << CX_LOG_DEPTH)
#define CX_MEMORY    (4 * PAGE)
#define CX_IOVA	     0x7000000000ULL
#define CX_DC_KEY    0xdc0123456789ULL

/* A ConnectX that runs on InfiniBand, with an EQ, a CQ of long CQEs and one region. */
struct cx {
	struct machine *machine;
	struct nic *nic;
	u64 queue, mailboxes;
	u8 in[8 * KIB], out[8 * KIB];

	u32 uar, pd, cq, key;
	u64 eq_ring, cq_ring, cq_record;
	u8 *memory;
	u32 events_read, polled;
};

/* An SRQ has no send queue, and a DCT has only a number. */
struct cx_qp {
	struct cx *rig;
	u32 number;
	u64 buffer, record;
	u16 sent, received;
};

#define CX_SET(rig, layout, member, value) \
	IFC_SET(layout##_in, (rig)->in, member, value)

/* @setting may be NULL. */
struct cx *cx_create(const char *setting);
void cx_set(struct cx *rig, const char *setting);
void cx_write(struct cx *rig, u64 offset, const void *data, u32 size);

/* These send what is in @in, and clear it. The second checks for success. */
u8 cx_try(struct cx *rig, u16 opcode);
u32 cx_do(struct cx *rig, u16 opcode);
u8 cx_try_on(struct cx *rig, u16 opcode, u32 number);
struct mlx5_command_slot *cx_submit(struct cx *rig, u16 opcode, u32 in_size);

/* These add to what the caller has put into @in. */
struct cx_qp cx_prepare_qp(struct cx *rig, u8 type);
struct cx_qp cx_create_qp(struct cx *rig, u8 type);
struct cx_qp cx_create_srq(struct cx *rig);
/* Takes it to RTS, with one retry of each kind and a time-out of 4 ms. */
void cx_connect(struct cx_qp *qp, const struct cx_qp *peer, u8 counter_set);

struct mlx5_data_segment cx_data(struct cx *rig, u32 offset, u32 length);
struct mlx5_remote_segment cx_remote(struct cx *rig, u32 offset);
/* Posts a signalled WQE and lets it run. @body follows the control segment. */
void cx_send(struct cx_qp *qp, u8 opcode, u32 immediate, const void *body,
	     u32 size);
void cx_receive(struct cx_qp *qp, struct mlx5_data_segment data);

/* These return NULL if there is nothing new. */
struct mlx5_cqe *cx_poll(struct cx *rig);
struct mlx5_eqe *cx_event(struct cx *rig);
/* Polls a completion that must be there. Returns 0 if it is no error. */
u8 cx_syndrome(struct cx *rig);

#endif /* NICSIM_TESTS_MLX5_RIG_H */
