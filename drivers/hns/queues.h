/* SPDX-License-Identifier: GPL-2.0 */
/* CQs, SRQs and QPs. docs/architecture.md has the lock order. */
#ifndef HNS_QUEUES_H
#define HNS_QUEUES_H

#include "hns.h"

/* The sections of a QP's buffer. */
enum hns_qp_section {
	HNS_SQ_SECTION,
	HNS_SGE_SECTION,
	HNS_RQ_SECTION,
};

struct hns_wq {
	u32 depth; /* 0 if there is no such queue */
	u32 sges; /* that one request may have */
	u32 wqe_size;
	u32 offset; /* in the buffer */

	/* The rest is for the kernel's own queues. */
	u64 *wr_ids;
	/* Guards the head, and the WQEs from there on. */
	spinlock_t lock;
	u32 head;
	/* Moved under the lock of the CQ. */
	u32 tail;
};

struct hns_cq {
	struct ib_cq ibcq;
	struct hns_object object;
	struct hns_buffer *buffer;
	u32 depth;
	u32 cqe_size;
	u32 vector;
	/* Counts notifications, which arming has to acknowledge. */
	u32 sequence;

	/* The rest is for the kernel's own CQs. */
	atomic_t is_armed;
	/* Guards the consumer and unread CQEs, and keeps @qps alive. */
	spinlock_t lock;
	u32 consumer;
	struct xarray qps;
	struct hns_qp *last_polled; /* of those, to spare the lookup */
};

struct hns_srq {
	struct ib_srq ibsrq;
	struct hns_object object;
	struct hns_wq wq;
	struct hns_buffer *wqes;
	struct hns_buffer *ring;
	u32 xrcd;
	/* In the kernel: the WQEs that are posted. Guarded by the wq's lock. */
	unsigned long *posted;
};

struct hns_qp {
	struct ib_qp ibqp;
	struct hns_object object;
	struct hns_object *xrcd; /* of an XRC target */
	bool is_user;
	bool can_send;
	bool signals_all;
	bool is_mr_fence;
	u32 config; /* the context's */
	u8 congestion;

	struct hns_buffer *buffer;
	struct hns_wq sq, rq;
	/* The SGEs that do not fit in their WQEs share one ring. */
	struct {
		u32 count;
		u32 offset;
		u32 head; /* guarded like the SQ's */
	} extra;
	u32 inline_bytes;
	dma_addr_t sent_reads, served_reads;

	/* For user QPs. */
	struct verbena_record sq_record;
	struct verbena_mmap window;
	/* For the kernel's. */
	void __iomem *sq_doorbell;

	/* Guards what follows. Held while firmware changes the QP. */
	struct mutex lock;
	enum ib_qp_state state;
	/* A change has timed out, so firmware's state may be another. */
	bool is_unsettled;
	struct hns_qp_settings {
		struct hns_path path;
		u32 qkey;
		u32 destination; /* its congestion context; 0 if none */
		u16 mtu;
		u8 asked_traffic_class;
		u8 access;
		u8 served_reads;
	} settings;

	/* Set without the lock, from an error until the next reset. */
	bool has_failed;
	/* The device flushes only when told to, and only as far as it is told. */
	struct delayed_work flush;

	/* Datagrams keep the first one's level. Guarded by the SQ's lock. */
	bool has_datagram_level;
	u8 datagram_level;
};

/* A context, followed by a mask of the bits that keep their values. */
struct hns_qp_change {
	__le32 words[2 * HNS_QPC_SIZE_HIP09 / sizeof(__le32)];
	__le32 *keep;
	/* What the QP's are to become. */
	struct hns_qp_settings settings;
};

#define to_hns_cq(cq)	container_of(cq, struct hns_cq, ibcq)
#define to_hns_srq(srq) container_of(srq, struct hns_srq, ibsrq)
#define to_hns_qp(qp)	container_of(qp, struct hns_qp, ibqp)

static inline u32 hns_cqn(const struct ib_cq *ibcq)
{
	return ibcq ? to_hns_cq(ibcq)->object.number : 0;
}

static inline bool hns_is_datagram(const struct hns_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline bool hns_is_xrc(const struct hns_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_INI ||
	       qp->ibqp.qp_type == IB_QPT_XRC_TGT;
}

static inline enum ib_qp_state hns_qp_state(const struct hns_qp *qp)
{
	enum ib_qp_state state = READ_ONCE(qp->state);

	return state != IB_QPS_RESET && READ_ONCE(qp->has_failed) ? IB_QPS_ERR :
								    state;
}

/* Tells a poster that the device will not look at its doorbell. */
static inline bool hns_qp_needs_flush(const struct hns_qp *qp)
{
	return READ_ONCE(qp->has_failed) ||
	       READ_ONCE(to_hns_dev(qp->ibqp.device)->is_dead);
}

static inline bool hns_uses_window(const struct hns_qp *qp)
{
	return qp->congestion == HNS_LDCP || qp->congestion == HNS_HC3;
}

static inline void hns_change(struct hns_qp_change *change, unsigned int field,
			      u64 value)
{
	hns_set(change->words, field, value);
	hns_set(change->keep, field, 0);
}

static inline void *hns_wqe_at(const struct hns_buffer *buffer,
			       const struct hns_wq *wq, u32 index)
{
	return hns_buffer_at(buffer, wq->offset + (index & (wq->depth - 1)) *
							  wq->wqe_size);
}

static inline bool hns_wq_is_full(struct hns_wq *wq)
{
	/* Pairs with the poller, which has read the request's id by then. */
	return wq->head - smp_load_acquire(&wq->tail) >= wq->depth;
}

/* Counts a request whose WQE has been written. */
static inline void hns_wq_push(struct hns_wq *wq, u64 wr_id)
{
	wq->wr_ids[wq->head & (wq->depth - 1)] = wr_id;
	/* A poller that sees the head sees the id. */
	smp_store_release(&wq->head, wq->head + 1);
}

static inline void hns_set_sge(__le32 *into, const struct ib_sge *sge)
{
	hns_set(into, HNS_SGE_LENGTH, sge->length);
	hns_set(into, HNS_SGE_KEY, sge->lkey);
	hns_set(into, HNS_SGE_ADDRESS, sge->addr);
}

/* ring.c */
struct hns_shape hns_ring_shape(struct hns_dev *dev, size_t size,
				u32 most_entries, u32 entry_size);
struct hns_buffer *hns_ring_buffer(struct hns_dev *dev,
				   const struct hns_shape *shape,
				   struct ib_udata *udata, u64 address);
int hns_ring_add_record(struct hns_dev *dev, struct hns_buffer *buffer,
			struct ib_udata *udata, u64 address);
int hns_size_receives(struct hns_dev *dev, struct hns_wq *wq, u32 sges,
		      u32 limit, bool is_user);
int hns_wq_alloc_ids(struct hns_wq *wq);
u32 hns_wq_head(struct hns_wq *wq);

/* cq.c */
extern const struct ib_device_ops hns_cq_ops;
int hns_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs);
int hns_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

/* poll.c */
int hns_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc);
int hns_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void hns_qp_leave_cqs(struct hns_qp *qp, bool for_good);

/* srq.c */
extern const struct ib_device_ops hns_srq_ops;

/* qp.c */
extern const struct ib_device_ops hns_qp_ops;
int hns_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
		  struct ib_udata *udata);
int hns_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* qp_queues.c */
int hns_qp_alloc_queues(struct hns_qp *qp, struct ib_qp_init_attr *attr,
			const struct hns_roce_ib_create_qp *request,
			struct ib_udata *udata);
void hns_qp_free_queues(struct hns_qp *qp, bool still_reached);

/* qp_context.c */
int hns_qp_describe_change(struct hns_qp *qp, struct hns_qp_change *change,
			   enum ib_qp_state from, enum ib_qp_state to,
			   const struct ib_qp_attr *attr, int mask);

/* qp_modify.c */
int hns_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata);
int hns_qp_move(struct hns_qp *qp, enum ib_qp_state to);
void hns_qp_flush_soon(struct hns_qp *qp);
void hns_qp_flush(struct work_struct *work);

/* qp_query.c */
int hns_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr);

/* congestion.c */
int hns_choose_congestion(struct hns_qp *qp,
			  const struct hns_roce_ib_create_qp *request);
int hns_describe_congestion(struct hns_qp *qp, struct hns_qp_change *change,
			    const union ib_gid *peer);
void hns_destination_put(struct hns_dev *dev, u32 index);
void hns_destinations_destroy(struct hns_dev *dev);

/* post_send.c */
int hns_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);

/* post_recv.c */
int hns_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr);
int hns_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);
bool hns_srq_take_back(struct hns_srq *srq, u32 index, u64 *wr_id);

/* events.c */
void hns_cq_notify_if_armed(struct ib_cq *ibcq);

#endif
