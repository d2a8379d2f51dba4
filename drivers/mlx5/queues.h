/* SPDX-License-Identifier: GPL-2.0 */
/* CQs, SRQs and QPs. */
#ifndef MLX5R_QUEUES_H
#define MLX5R_QUEUES_H

#include <linux/mlx5/cq.h>

#include "context.h"

/* A queue's memory in user space. */
struct mlx5r_user_buffer {
	struct verbena_pages pages;
	u8 offset; /* in steps of the first page */
};

/* A queue's entries, and the doorbell record that says how far they go. */
struct mlx5r_ring {
	struct mlx5r_context *context; /* NULL if the kernel owns it */
	dma_addr_t record_dma;
	union {
		struct {
			struct mlx5r_user_buffer user;
			struct verbena_record user_record;
			struct mlx5r_uar *uar; /* an SRQ has none */
		};
		struct {
			struct mlx5_frag_buf fragments;
			struct mlx5_db record;
		};
	};
};

/* What a command says of a ring, before its pages' addresses. */
struct mlx5r_ring_layout {
	size_t pages;
	u8 log_page_size;
	u8 page_offset;
};

enum mlx5r_timestamps {
	MLX5R_TIMESTAMPS_NONE,
	MLX5R_TIMESTAMPS_FREE_RUNNING,
	MLX5R_TIMESTAMPS_REAL_TIME,
};

struct mlx5r_cq {
	struct ib_cq ibcq;
	struct mlx5_core_cq core;
	struct mlx5r_ring ring;
	u8 stride;
	enum mlx5r_timestamps timestamps;
	/* Guards a user CQ's buffer while it is replaced. Held across commands. */
	struct mutex resize_lock;
	/* mlx5_core has forgotten it, but firmware refused to. */
	bool half_destroyed;

	/* The rest is for kernel CQs. */
	struct list_head in_device;
	/* Guards polling, the tails of its QPs, and gsi. Disables interrupts. */
	spinlock_t lock;
	struct xarray qps;
	struct mlx5r_qp *last_polled; /* of those, to spare the lookup */
	struct mlx5r_gsi *gsi; /* if its sends complete here */
	int wants_kick; /* armed, for completions that software makes */
};

struct mlx5r_srq {
	struct ib_srq ibsrq;
	struct mlx5r_ring ring;
	u32 srqn;
	u32 entries;
	u32 max_sge;
	u8 log_stride;
	bool is_xrc;

	/* The rest is for kernel SRQs. Guards it. Taken under a CQ's lock. */
	spinlock_t lock;
	struct mlx5r_srq_slot {
		u64 wr_id;
		bool is_posted;
	} *slots;
	u32 first_free;
	u32 last_free;
	u16 posts;
};

/* Types that verbs do not have, or have only as IB_QPT_DRIVER. */
#define MLX5R_QPT_UMR	     IB_QPT_RESERVED1
#define MLX5R_QPT_QP1	     IB_QPT_RESERVED2
#define MLX5R_QPT_DCI	     IB_QPT_RESERVED3
#define MLX5R_QPT_DCT	     IB_QPT_RESERVED4
#define MLX5R_QPT_QP1_SENDER IB_QPT_RESERVED5

/* A work request that the kernel has posted. */
struct mlx5r_posted {
	u64 wr_id;
	u16 position; /* by which the CQE of a send names it */
	u8 completion; /* an enum ib_wc_opcode */
};

/* One direction of a QP. A user QP has only the first three. */
struct mlx5r_wq {
	u32 entries;
	u8 log_stride;
	u32 max_sge;

	u32 max_posted;
	u32 offset; /* within the ring */
	/* Guards posting: head, position and the entries. Disables interrupts. */
	spinlock_t lock;
	struct mlx5r_posted *posted; /* as many as entries */
	u32 head;
	u32 tail; /* written under the CQ's lock */
	u16 position;
};

/* Firmware's DCT exists only from RTR on; until then this is all there is. */
struct mlx5r_dct {
	u64 key;
	u32 user_index;
	u32 ece;
	u16 pkey_index;
	bool draining;
	bool drained;
};

struct mlx5r_qp {
	struct ib_qp ibqp;
	enum ib_qp_type type;
	u8 service; /* firmware's name for the type */
	u32 qpn; /* firmware's: QP0 and QP1 have ordinary numbers there */
	u32 dv_flags;
	u32 verbs_flags;
	bool signals_all;
	struct mlx5r_ring ring;
	struct mlx5r_wq sq;
	struct mlx5r_wq rq;
	u32 bfreg;

	/* Guards the next six, and a DCT. Held across commands. */
	struct mutex lock;
	bool is_going; /* older cores let a bind find a QP that is destroyed */
	enum ib_qp_state state;
	int access;
	u8 responder_depth;
	/* The set that it is bound to, and the one that firmware has; or 0. */
	u8 bound_set;
	u8 named_set;

	struct mlx5r_dct dct;
	struct mlx5r_gsi *gsi;
	struct mlx5r_raw_qp *raw; /* cleared under the lock */

	/* For QPs that the kernel posts to; NULL for the others. */
	struct ib_qp *reported_as; /* in completions */
	struct mlx5_sq_bfreg *doorbell;
	u32 inline_bytes;
	/* Guarded by the send queue's lock. */
	u32 doorbell_half;
	bool awaits_key; /* the next request must wait for a registration */
};

#define to_mlx5r_cq(ptr)  container_of(ptr, struct mlx5r_cq, ibcq)
#define to_mlx5r_srq(ptr) container_of(ptr, struct mlx5r_srq, ibsrq)
#define to_mlx5r_qp(ptr)  container_of(ptr, struct mlx5r_qp, ibqp)

static inline u32 mlx5r_cqn(struct ib_cq *ibcq)
{
	return ibcq ? to_mlx5r_cq(ibcq)->core.cqn : 0;
}

static inline bool mlx5r_has_long_cqes(struct ib_cq *ibcq)
{
	return to_mlx5r_cq(ibcq)->core.cqe_sz == 128;
}

/* An XRC target has no PD of its own. */
static inline u32 mlx5r_qp_pdn(const struct mlx5r_qp *qp)
{
	struct ib_pd *spare = to_mlx5r_dev(qp->ibqp.device)->spares.pd;

	return to_mlx5r_pd(qp->ibqp.pd ?: spare)->pdn;
}

static inline bool mlx5r_is_connected(const struct mlx5r_qp *qp)
{
	return qp->service == MLX5_QP_ST_RC || qp->service == MLX5_QP_ST_UC ||
	       qp->service == MLX5_QP_ST_XRC;
}

/* A fragment is a page, so nothing that is aligned to its size crosses one. */
static inline void *mlx5r_ring_at(const struct mlx5r_ring *ring, size_t offset)
{
	return ring->fragments.frags[offset >> PAGE_SHIFT].buf +
	       offset_in_page(offset);
}

static inline struct mlx5_wqe_data_seg
mlx5r_encode_sge(const struct ib_sge *sge)
{
	return (struct mlx5_wqe_data_seg){
		.byte_count = cpu_to_be32(sge->length),
		.lkey = cpu_to_be32(sge->lkey),
		.addr = cpu_to_be64(sge->addr),
	};
}

static inline size_t mlx5r_wq_size(const struct mlx5r_wq *wq)
{
	return (size_t)wq->entries << wq->log_stride;
}

static inline bool mlx5r_wq_is_full(struct mlx5r_wq *wq)
{
	/* Pairs with the release in poll.c. */
	return wq->head - smp_load_acquire(&wq->tail) >= wq->max_posted;
}

static inline void mlx5r_wq_push(struct mlx5r_wq *wq, u64 wr_id,
				 enum ib_wc_opcode completion)
{
	wq->posted[wq->head & (wq->entries - 1)] =
		(struct mlx5r_posted){ wr_id, wq->position, completion };
	/* Pairs with the acquires in poll.c. */
	smp_store_release(&wq->head, wq->head + 1);
}

/* ring.c */
int mlx5r_user_buffer_init(struct mlx5r_user_buffer *buffer,
			   struct ib_umem *umem, bool page_aligned);
struct mlx5r_ring_layout
mlx5r_user_buffer_layout(const struct mlx5r_user_buffer *buffer);
void mlx5r_user_buffer_store(const struct mlx5r_user_buffer *buffer,
			     __be64 *list);
int mlx5r_ring_adopt(struct mlx5r_ring *ring, struct mlx5r_context *context,
		     struct ib_umem *umem, bool page_aligned, u64 record);
int mlx5r_ring_shorten_offset(struct mlx5r_ring *ring);
int mlx5r_ring_hold_uar(struct mlx5r_ring *ring, u32 number);
int mlx5r_ring_alloc(struct mlx5r_dev *dev, struct mlx5r_ring *ring,
		     size_t size);
void mlx5r_ring_release(struct mlx5r_dev *dev, struct mlx5r_ring *ring);
void mlx5r_undo_create(struct mlx5r_dev *dev, int err, struct mlx5r_ring *ring);
int mlx5r_finish_destroy(struct mlx5r_dev *dev, int err, bool insist,
			 struct mlx5r_ring *ring, const char *what, u32 number);
struct mlx5r_ring_layout mlx5r_ring_layout(const struct mlx5r_ring *ring);
void *mlx5r_ring_command(struct mlx5r_ring *ring, size_t *size);

/* cq.c */
int mlx5r_create_user_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			 struct uverbs_attr_bundle *attrs);
int mlx5r_create_kernel_cq(struct ib_cq *ibcq,
			   const struct ib_cq_init_attr *attr,
			   struct uverbs_attr_bundle *attrs);
int mlx5r_cq_timestamps(struct ib_cq *ibcq, u8 offered);
int mlx5r_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);
int mlx5r_resize_cq(struct ib_cq *ibcq, unsigned int cqes,
		    struct ib_udata *udata);
int mlx5r_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
extern const struct uapi_definition mlx5r_cq_methods[];

/* poll.c */
void mlx5r_cq_init_entries(struct mlx5r_cq *cq);
int mlx5r_poll_cq(struct ib_cq *ibcq, int room, struct ib_wc *wc);
int mlx5r_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void mlx5r_cq_kick(struct ib_cq *ibcq);
void mlx5r_cq_kick_if_dead(struct ib_cq *ibcq);
void mlx5r_cq_flush(struct mlx5r_cq *cq);
void mlx5r_cq_purge(struct mlx5r_cq *cq, struct mlx5r_qp *qp);

/* post_send.c */
int mlx5r_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr);
int mlx5r_post_umr(struct ib_qp *ibqp, u32 key, const void *segments,
		   size_t size);

/* post_recv.c */
int mlx5r_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr);
void mlx5r_srq_link_entries(struct mlx5r_srq *srq);
int mlx5r_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr);
bool mlx5r_srq_take_back(struct ib_srq *ibsrq, u16 index, u64 *wr_id);

/* srq.c */
int mlx5r_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		     struct ib_udata *udata);
int mlx5r_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata);
int mlx5r_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int mlx5r_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int mlx5r_create_spare_srq(struct mlx5r_dev *dev, bool is_xrc,
			   struct mlx5r_srq **made);
void mlx5r_destroy_spare_srq(struct mlx5r_dev *dev, struct mlx5r_srq *srq);

/* qp.c */
int mlx5r_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		    struct ib_udata *udata);
int mlx5r_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* multicast.c */
int mlx5r_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int mlx5r_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);

/* qp_queues.c */
bool mlx5r_is_receive_stride(struct mlx5_core_dev *mdev, u32 shift);
int mlx5r_qp_take_sizes(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			const struct mlx5_ib_create_qp *request);
int mlx5r_qp_adopt_queues(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			  const struct mlx5_ib_create_qp *request,
			  struct ib_udata *udata);
int mlx5r_qp_alloc_queues(struct mlx5r_qp *qp, struct ib_qp_cap *cap);
int mlx5r_qp_join_cqs(struct mlx5r_qp *qp);
void mlx5r_qp_leave_cqs(struct mlx5r_qp *qp);
void mlx5r_qp_rewind(struct mlx5r_qp *qp);
void mlx5r_qp_free_posted(struct mlx5r_qp *qp);

/* qp_context.c */
void mlx5r_qp_encode_new(void *qpc, const struct mlx5r_qp *qp,
			 const struct ib_qp_init_attr *init);
int mlx5r_qp_encode_change(void *qpc, struct mlx5r_qp *qp,
			   const struct ib_qp_attr *attr, int mask,
			   bool leaves_reset);
int mlx5r_atomic_mode(struct mlx5r_qp *qp);

/* qp_modify.c */
int mlx5r_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_udata *udata);
int mlx5r_start_kernel_qp(struct ib_qp *ibqp, u16 pkey_index);

/* qp_query.c */
int mlx5r_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);

/* counter_sets.c */
u8 mlx5r_qp_wanted_set(struct mlx5r_qp *qp);
void mlx5r_qp_note_set(struct mlx5r_qp *qp, u8 set);
void mlx5r_qp_catch_up_set(struct mlx5r_qp *qp);

/* dct.c */
int mlx5r_dct_modify(struct mlx5r_qp *qp, const struct ib_qp_attr *attr,
		     int mask, u32 ece, struct ib_udata *udata);
int mlx5r_dct_query(struct mlx5r_qp *qp, struct ib_qp_attr *attr, int mask);
int mlx5r_dct_destroy(struct mlx5r_qp *qp, bool insist);

/* gsi.c */
int mlx5r_gsi_create(struct mlx5r_qp *qp, const struct ib_qp_init_attr *init);
void mlx5r_gsi_destroy(struct mlx5r_gsi *gsi);
int mlx5r_gsi_modify(struct mlx5r_gsi *gsi, struct ib_qp_attr *attr, int mask);
int mlx5r_gsi_query(struct mlx5r_qp *qp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init);
int mlx5r_gsi_post_send(struct mlx5r_gsi *gsi, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad_wr);
struct ib_qp *mlx5r_gsi_receiver(struct mlx5r_gsi *gsi);
int mlx5r_gsi_poll(struct mlx5r_gsi *gsi, int room, struct ib_wc *wc);
bool mlx5r_gsi_can_poll(struct mlx5r_gsi *gsi);
void mlx5r_gsi_pkeys_changed(struct work_struct *work);

#endif
