/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Raw Ethernet. Firmware has no QP for it, only parts:
 *
 *   SQ -> TIS -> the port -> flows -> TIR -> RQ
 *                                         -> RQT -> RQs
 *
 * A raw packet QP is the first line. In the second, verbs call the TIR an RSS
 * QP, the RQT an indirection table, and each RQ a work queue.
 */
#ifndef MLX5R_ETHERNET_H
#define MLX5R_ETHERNET_H

#include <linux/mlx5/fs.h>

#include "queues.h"

/* SQs and RQs have the same states, under the same codes. */
enum mlx5r_eth_state {
	MLX5R_ETH_RESET = MLX5_RQC_STATE_RST,
	MLX5R_ETH_READY = MLX5_RQC_STATE_RDY,
	MLX5R_ETH_ERROR = MLX5_RQC_STATE_ERR,
};

/* An SQ or an RQ. It starts all zero. */
struct mlx5r_eth_queue {
	const struct mlx5r_eth_kind *kind; /* only while firmware has it */
	struct mlx5r_ring ring;
	u32 number;
	/* The last that the driver knows. Guarded by the owner's lock. */
	enum mlx5r_eth_state state;
	/* One of these owns it, and gets its events. */
	struct ib_qp *qp;
	struct ib_wq *wq;
};

/* What goes into CREATE_SQ or CREATE_RQ besides the ring. */
struct mlx5r_eth_request {
	struct ib_pd *pd;
	struct ib_cq *cq;
	u32 entries;
	u8 log_stride;
	u32 user_index;
	/* For an SQ. */
	u32 tisn;
	u32 uar;
	/* For an RQ. The flags are IB_QP_CREATE_*, whoever owns it. */
	u32 flags;
	bool signature;
};

/* A transition, and what an RQ can change along with it. */
struct mlx5r_eth_change {
	enum mlx5r_eth_state to;
	bool names_set;
	u8 set;
	bool changes_stripping;
	bool strips_vlan;
};

struct mlx5r_tir {
	u32 number;
	bool exists;
	bool holds_loopback;
};

/* Any of the parts may be missing. An RSS QP has only the TIR. */
struct mlx5r_raw_qp {
	struct mlx5r_context *context;
	struct mlx5r_eth_queue sq;
	struct mlx5r_eth_queue rq;
	struct mlx5r_tir tir;
	u32 tisn;
	bool has_tis;
	bool is_going; /* a destroy has failed, perhaps half way */
};

/* A rule of a flow, as mlx5_core takes it. */
struct mlx5r_flow_rule {
	struct mlx5_flow_spec spec;
	bool drops;
	u32 tirn;
	bool passes_on; /* a copy goes to the next table */
};

/* An SQ and an RQ may have the same number. */
static inline unsigned long mlx5r_eth_queue_key(u8 event_type, u32 number)
{
	return (unsigned long)event_type << 24 | number;
}

/* eth_queue.c */
int mlx5r_sq_create(struct mlx5r_eth_queue *sq,
		    const struct mlx5r_eth_request *request);
int mlx5r_rq_create(struct mlx5r_eth_queue *rq,
		    const struct mlx5r_eth_request *request);
int mlx5r_eth_queue_change(struct mlx5r_dev *dev, struct mlx5r_eth_queue *queue,
			   const struct mlx5r_eth_change *change);
int mlx5r_eth_queue_refresh(struct mlx5r_dev *dev,
			    struct mlx5r_eth_queue *queue);
int mlx5r_eth_queue_destroy(struct mlx5r_dev *dev,
			    struct mlx5r_eth_queue *queue, bool insist);

/* raw_qp.c */
int mlx5r_raw_qp_alloc(struct mlx5r_qp *qp, struct mlx5r_context *context);
int mlx5r_raw_qp_add_tir(struct mlx5r_qp *qp, void *in);
int mlx5r_raw_qp_create(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			const struct mlx5_ib_create_qp *request, u32 uar,
			struct ib_udata *udata);
int mlx5r_raw_qp_destroy(struct mlx5r_qp *qp, bool insist);

/* raw_qp_state.c */
int mlx5r_raw_qp_move(struct mlx5r_qp *qp, enum ib_qp_state to);
int mlx5r_raw_qp_query_state(struct mlx5r_qp *qp);
int mlx5r_raw_qp_name_set(struct mlx5r_qp *qp);

/* rss.c */
void mlx5r_rss_describe(struct mlx5_ib_rss_caps *caps);
int mlx5r_rss_qp_create(struct mlx5r_qp *qp,
			const struct mlx5_ib_create_qp_rss *request);
extern const struct ib_device_ops mlx5r_rss_ops;

/* wq.c */
extern const struct ib_device_ops mlx5r_work_queue_ops;

/* flow.c */
extern const struct ib_device_ops mlx5r_flow_ops;
void mlx5r_flows_stop(struct mlx5r_dev *dev);

/* flow_match.c */
int mlx5r_flow_rule_of(struct mlx5r_dev *dev, const struct ib_flow_attr *attr,
		       struct mlx5r_flow_rule *rule);
void mlx5r_flow_rule_by_cast(struct mlx5r_flow_rule *rule, bool multicast);
bool mlx5r_flow_is_multicast(const struct ib_flow_attr *attr);

#endif
