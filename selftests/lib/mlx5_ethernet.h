/* SPDX-License-Identifier: GPL-2.0 */
/* Raw packet QPs, whose frames loop back from one context to another. */
#ifndef SELFTESTS_MLX5_ETHERNET_H
#define SELFTESTS_MLX5_ETHERNET_H

#include "frames.h"
#include "mlx5.h"

#define RSS_KEY_SIZE 40

/* An attribute with its specifications behind it, as ibv_create_flow() wants. */
struct flow {
	struct ibv_flow_attr attr;
	uint8_t specs[256];
};

/* As mlx5_open(), but skips the case on InfiniBand. */
struct nic ethernet_open(void);

struct ibv_qp_init_attr_ex raw_defaults(const struct nic *nic);

/* Try a single transition, and return 0 or an errno. */
int raw_try_move(struct ibv_qp *qp, enum ibv_qp_state state);

/* Take a QP through the states from its own up to @state, and return it. */
struct ibv_qp *raw_bring_to(struct ibv_qp *qp, enum ibv_qp_state state);

/* A new QP in RTS, with a new context if @nic is NULL. */
struct ibv_qp *raw_qp(const struct nic *nic);

/* Post QUEUE_DEPTH buffers of FRAME_ROOM bytes. */
void raw_post_receives(struct ibv_qp *qp);

/* A new QP in RTS that has buffers, and takes what @flow matches. */
struct ibv_qp *raw_listener(const struct nic *nic, struct flow *flow);

/* A work queue in RESET, and starting one with such buffers. */
struct ibv_wq *wq_try_create(const struct nic *nic, struct ibv_cq *cq,
			     uint32_t flags);
int wq_try_move(struct ibv_wq *wq, enum ibv_wq_state state);
void wq_start(struct ibv_wq *wq);

struct ibv_rwq_ind_table *table_try_create(struct ibv_wq **wqs, int log_size);

/* @fields are IBV_RX_HASH_*, and @flags MLX5DV_QP_CREATE_*. */
struct ibv_qp *rss_try_create(const struct nic *nic,
			      struct ibv_rwq_ind_table *table, uint64_t fields,
			      uint32_t flags);

/* A flow without specifications, and one for all frames of the tests. */
struct flow flow_empty(void);
struct flow flow_of_tests(void);

void flow_append(struct flow *flow, const void *spec, size_t size);

/* The arguments after the type initialize a struct ibv_flow_spec_@name. */
#define flow_add(flow, name, kind, ...)                                  \
	flow_append(flow,                                                \
		    &(struct ibv_flow_spec_##name){                      \
			    .type = IBV_FLOW_SPEC_##kind,                \
			    .size = sizeof(struct ibv_flow_spec_##name), \
			    __VA_ARGS__ },                               \
		    sizeof(struct ibv_flow_spec_##name))

/* @flags are IBV_SEND_*. This waits until the frame has left. */
void send_frame(struct ibv_qp *qp, const struct frame *frame,
		unsigned int flags);

/* Send a short frame with these headers, and return it. */
struct frame send_headers(struct ibv_qp *qp, const struct headers *headers);

/* Wait for the next frame of the tests. Its wr_id is its address. */
struct ibv_wc receive_frame(struct ibv_cq *cq);

/* That frame must be @frame. */
struct ibv_wc assert_receives(struct ibv_cq *cq, const struct frame *frame);

/* The same for a frame that has lost its VLAN tag on the way. */
void assert_receives_untagged(struct ibv_cq *cq, const struct frame *frame);

#endif
