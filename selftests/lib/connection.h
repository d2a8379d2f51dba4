/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Connected QPs in loopback: RC, UC and XRC. A QP of the driver's own type is
 * taken for DC, and for its target if it has an SRQ.
 */
#ifndef SELFTESTS_CONNECTION_H
#define SELFTESTS_CONNECTION_H

#include "rdma.h"

#define SRQ_DEPTH 16

/* The transports of a pair. */
#define RC  IBV_QPT_RC
#define UC  IBV_QPT_UC
#define XRC IBV_QPT_XRC_SEND
#define DC  IBV_QPT_DRIVER

/* As qp_defaults(), with every operation that @type and the device have. */
struct ibv_qp_init_attr_ex connection_defaults(const struct nic *nic,
					       enum ibv_qp_type type);
struct ibv_qp *connection_create(const struct nic *nic, enum ibv_qp_type type);

/* Values for every attribute of a QP that is connected to @peer. */
struct ibv_qp_attr connection_attributes(const struct nic *nic, uint32_t peer);

/* The attributes that @qp must be given to go from its state to @state. */
int connection_mask(const struct ibv_qp *qp, enum ibv_qp_state state);

/* Try a single transition, and return 0 or an errno. */
int connection_try_move(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			enum ibv_qp_state state);

/* Take @qp onwards, through all the states that lead to @state. */
void connection_bring_to(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			 enum ibv_qp_state state);

/* Bring both QPs to RTS, with @attr if it is not NULL. */
void pair_connect(const struct pair *pair, const struct ibv_qp_attr *attr);

/* Two QPs in RESET, and the same connected. */
struct pair unconnected_pair(const struct nic *nic, enum ibv_qp_type type);
struct pair connected_pair(const struct nic *nic, enum ibv_qp_type type);

struct ibv_srq *srq_create(const struct nic *nic);

/* A domain that goes with the file @fd, or a private one for -1. */
struct ibv_xrcd *xrcd_try_open(const struct nic *nic, int fd);
struct ibv_srq *xrc_srq_try_create(const struct nic *nic, struct ibv_xrcd *xrcd,
				   struct ibv_cq *cq);
struct ibv_qp *xrc_target_try_create(const struct nic *nic,
				     struct ibv_xrcd *xrcd);

/* A target in RESET, with an SRQ and a CQ of its own. */
struct endpoint xrc_target(const struct nic *nic, struct ibv_xrcd *xrcd);

#endif
