/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs side of the EFA driver. docs/architecture.md has the lock order. */
#ifndef EFA_H
#define EFA_H

#include <linux/rbtree.h>
#include <rdma/ib_verbs.h>
#include <verbena/efa-abi.h>

#include <compat/ops.h>
#include <core/feature.h>
#include <core/mmap.h>
#include <core/refuse.h>

#include "fw/fw.h"

#define EFA_PORT 1

/* How often each verb has failed. */
struct efa_errors {
	atomic64_t alloc_pd;
	atomic64_t create_qp;
	atomic64_t create_cq;
	atomic64_t reg_mr;
	atomic64_t alloc_ucontext;
	atomic64_t create_ah;
	atomic64_t mmap;
};

struct efa_dev {
	struct verbena_device vdev;
	struct efa_fw fw;
	struct verbena_features features;
	struct efa_errors errors;
};

struct efa_context {
	struct ib_ucontext ibcontext;
	u16 uar;
};

struct efa_pd {
	struct ib_pd ibpd;
	/* Guards peers, and each peer's users. May sleep. */
	struct mutex peers_lock;
	struct rb_root peers;
	u16 pdn;
};

struct efa_ah {
	struct ib_ah ibah;
	struct efa_peer *peer;
};

/* A ring in host memory that the device and the library share. */
struct efa_queue {
	void *pages;
	size_t size;
	dma_addr_t dma;
	enum dma_data_direction direction;
};

struct efa_cq {
	struct ib_cq ibcq;
	struct efa_queue queue;
	struct verbena_mmap queue_map;
	struct verbena_mmap doorbell_map;
	struct efa_eq *eq; /* NULL without a completion channel */
	u16 cqn;
};

struct efa_qp {
	struct ib_qp ibqp;
	struct ib_qp_cap cap;
	struct efa_queue rq;
	struct verbena_mmap sq_doorbell_map;
	struct verbena_mmap sq_map;
	struct verbena_mmap rq_doorbell_map;
	struct verbena_mmap rq_map;
	u32 handle;
	/* Held across a transition; guards state. May sleep. */
	struct mutex lock;
	enum ib_qp_state state;
};

#define to_efa_dev(ptr)	    container_of(ptr, struct efa_dev, vdev.ibdev)
#define to_efa_context(ptr) container_of(ptr, struct efa_context, ibcontext)
#define to_efa_pd(ptr)	    container_of(ptr, struct efa_pd, ibpd)
#define to_efa_cq(ptr)	    container_of(ptr, struct efa_cq, ibcq)
#define to_efa_qp(ptr)	    container_of(ptr, struct efa_qp, ibqp)

static inline struct efa_context *efa_context_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct efa_context, ibcontext);
}

/* Passes a verb's result through, and counts it if it is an error. */
static inline int efa_count_error(atomic64_t *counter, int err)
{
	if (err)
		atomic64_inc(counter);
	return err;
}

/* features.c */
enum efa_object {
	EFA_OBJECT_UD = BIT(0),
	EFA_OBJECT_SRD = BIT(1),
	EFA_OBJECT_CQ = BIT(2),
	EFA_OBJECT_MR = BIT(3),
};

void efa_features_init(struct efa_dev *dev);
int efa_features_encode(struct efa_dev *dev, enum efa_object object, u32 flags,
			u32 *encoding);

/* device.c */
int efa_register_device(struct efa_dev *dev);

/* port.c */
int efa_query_port(struct ib_device *ibdev, u32 port,
		   struct ib_port_attr *attr);
int efa_query_port_speed(struct ib_device *ibdev, u32 port, u64 *speed);
int efa_get_port_immutable(struct ib_device *ibdev, u32 port,
			   struct ib_port_immutable *immutable);
enum rdma_link_layer efa_get_link_layer(struct ib_device *ibdev, u32 port);
int efa_query_gid(struct ib_device *ibdev, u32 port, int index,
		  union ib_gid *gid);
int efa_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);

/* counters.c */
struct rdma_hw_stats *efa_alloc_device_stats(struct ib_device *ibdev);
struct rdma_hw_stats *efa_alloc_port_stats(struct ib_device *ibdev, u32 port);
int efa_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		  u32 port, int index);

/* context.c */
int efa_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void efa_dealloc_ucontext(struct ib_ucontext *ibcontext);
int efa_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
int efa_offer_doorbell(struct verbena_mmap *map, struct efa_context *context,
		       __le32 offset);

/* pd.c */
int efa_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int efa_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* ah.c */
int efa_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		  struct ib_udata *udata);
int efa_destroy_ah(struct ib_ah *ibah, u32 flags);

/* mr.c */
struct ib_mr *efa_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
			      u64 iova, int access, struct ib_dmah *dmah,
			      struct ib_udata *udata);
struct ib_mr *efa_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length,
				u64 iova, int fd, int access,
				struct ib_dmah *dmah,
				struct uverbs_attr_bundle *attrs);
int efa_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
extern const struct uapi_definition efa_mr_methods[];

/* queue.c */
int efa_queue_alloc(struct efa_dev *dev, struct efa_queue *queue, size_t size,
		    enum dma_data_direction direction);
void efa_queue_free(struct efa_dev *dev, struct efa_queue *queue);

/* cq.c */
int efa_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs);
int efa_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
void efa_cq_notify(void *listener);

/* qp.c */
int efa_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		  struct ib_udata *udata);
int efa_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* qp_state.c */
int efa_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata);
int efa_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init);

#endif
