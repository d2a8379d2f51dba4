/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RDMA driver on top of mlx5_core. The mlx5r_ prefix keeps its names apart
 * from mlx5_core's. This header has the device and its simple objects; the
 * others are context.h, ethernet.h, memory.h, port.h and queues.h.
 * docs/architecture.md has the lock order.
 */
#ifndef MLX5R_H
#define MLX5R_H

#include <linux/mlx5/qp.h>
#include <rdma/ib_verbs.h>
#include <verbena/mlx5-abi.h>

#include <compat/mlx5.h>
#include <compat/ops.h>
#include <core/feature.h>
#include <core/refuse.h>
#include <core/udata.h>

#include "fw/cmd.h"
#include "memory.h"
#include "port.h"

/* One more than the highest number that a context can name. */
#define MLX5R_COUNTER_SETS 256
#define MLX5R_MAX_COUNTERS 32

struct mlx5r_counters {
	/* The counters that this firmware has, and their rows in counters.c. */
	struct rdma_stat_desc descs[MLX5R_MAX_COUNTERS];
	unsigned int count;
	u8 default_set;
	/* Guards holders. Held across commands. */
	struct mutex lock;
	/* For each bound set: its rdma_counter, and the QPs that name it. */
	unsigned int holders[MLX5R_COUNTER_SETS];
};

/* What a QP's context must name even where the QP has none of its own. */
struct mlx5r_spares {
	u32 xrcd_with_srq;
	u32 xrcd_without_srq;
	/* Guards the making of the rest, which the first QP sets off. */
	struct mutex lock;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct mlx5r_srq *xrc_srq;
	struct mlx5r_srq *srq;
};

/* The tables of flows. flow.c has their order. */
struct mlx5r_flows {
	/* Guards tables. Held across commands. */
	struct mutex lock;
	struct mlx5r_flow_table {
		struct mlx5_flow_table *core; /* NULL once it is destroyed */
		unsigned int flows;
	} tables[MLX5_BY_PASS_NUM_PRIOS + 1];
};

struct mlx5r_dev {
	struct verbena_device vdev;
	struct mlx5_core_dev *mdev;
	/* Features of the verbs, of their raw packet part, and of mlx5dv. */
	struct verbena_features verbs_features;
	struct verbena_features raw_features;
	struct verbena_features dv_features;
	struct mlx5r_port port;
	struct mlx5r_counters counters;
	struct mlx5r_spares spares;
	struct mlx5r_flows flows;
	struct mlx5r_umr umr;
	struct mlx5r_mkey_pool mkey_pool;
	atomic_t mkey_tag;
	u32 dump_fill_mkey;
	u32 terminator_mkey;

	/* The doorbells of the kernel's QPs. */
	struct mlx5_sq_bfreg doorbell;
	struct mlx5_sq_bfreg fast_doorbell;
	/* The UARs of user space, by their page of the BAR. */
	struct xarray uars;

	struct notifier_block events;
	struct delayed_work death_watch;
	/* By number. Events are delivered under each array's own lock. */
	struct xarray qps;
	struct xarray dcts;
	struct xarray srqs;
	struct xarray eth_queues;
	wait_queue_head_t dct_drained;
	/* Guards kernel_cqs. Disables interrupts. */
	spinlock_t kernel_cqs_lock;
	struct list_head kernel_cqs;

	/* Guards gsi, and the making of its senders. Held across commands. */
	struct mutex gsi_lock;
	struct mlx5r_gsi *gsi;
	struct work_struct pkeys_changed;
};

struct mlx5r_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct mlx5r_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
};

struct mlx5r_ah {
	struct ib_ah ibah;
	struct mlx5_av av;
};

#define to_mlx5r_dev(ptr)  container_of(ptr, struct mlx5r_dev, vdev.ibdev)
#define to_mlx5r_pd(ptr)   container_of(ptr, struct mlx5r_pd, ibpd)
#define to_mlx5r_xrcd(ptr) container_of(ptr, struct mlx5r_xrcd, ibxrcd)
#define to_mlx5r_ah(ptr)   container_of(ptr, struct mlx5r_ah, ibah)

/* Called where firmware keeps an object that the driver has to forget. */
static inline void mlx5r_abandon(struct mlx5r_dev *dev, const char *what,
				 u32 number)
{
	ibdev_err_ratelimited(&dev->vdev.ibdev,
			      "firmware keeps %s %#x, and so its memory\n",
			      what, number);
}

/* The same for one that firmware may yet create, and so has no number. */
static inline void mlx5r_abandon_late(struct mlx5r_dev *dev, const char *what)
{
	ibdev_err_ratelimited(&dev->vdev.ibdev,
			      "firmware keeps a late %s, and so its memory\n",
			      what);
}

/* features.c */
enum mlx5r_cap {
	MLX5R_CAP_BAD_PKEY_COUNTER = BIT(0),
	MLX5R_CAP_BAD_QKEY_COUNTER = BIT(1),
	MLX5R_CAP_PATH_MIGRATION = BIT(2),
	MLX5R_CAP_XRC = BIT(3),
	MLX5R_CAP_DC = BIT(4),
	MLX5R_CAP_WINDOWS = BIT(5),
	MLX5R_CAP_UMR_PAGES = BIT(6),
	MLX5R_CAP_BLOCK_LOOPBACK = BIT(7),
	MLX5R_CAP_END_PADDING = BIT(8),
	MLX5R_CAP_CQE_PADDING = BIT(9),
	MLX5R_CAP_SCATTER_TO_CQE = BIT(10),
	MLX5R_CAP_PACKET_CREDITS = BIT(11),
	MLX5R_CAP_SEQUENCE_COUNTER = BIT(12),
	MLX5R_CAP_RETRY_COUNTERS = BIT(13),
	MLX5R_CAP_ERROR_COUNTERS = BIT(14),
	MLX5R_CAP_CONGESTION_COUNTERS = BIT(15),
	MLX5R_CAP_ICRC_COUNTER = BIT(16),
	MLX5R_CAP_RAW_PACKETS = BIT(17),
	MLX5R_CAP_CHECKSUMS = BIT(18),
	MLX5R_CAP_VLAN_STRIPPING = BIT(19),
	MLX5R_CAP_SCATTER_FCS = BIT(20),
	MLX5R_CAP_RQ_COUNTER_SET = BIT(21),
	MLX5R_CAP_FLOWS = BIT(22),
};

enum mlx5r_object {
	MLX5R_OBJECT_RC = BIT(0),
	MLX5R_OBJECT_DCT = BIT(1),
	MLX5R_OBJECT_OTHER_QP = BIT(2),
	MLX5R_OBJECT_CQ = BIT(3),
	MLX5R_OBJECT_RAW_QP = BIT(4),
	MLX5R_OBJECT_RSS_QP = BIT(5),
	MLX5R_OBJECT_WQ = BIT(6),
};

void mlx5r_features_init(struct mlx5r_dev *dev);

static inline bool mlx5r_has(const struct mlx5r_dev *dev, u64 caps)
{
	return (dev->dv_features.caps & caps) == caps;
}

/* device.c */
int mlx5r_register_device(struct mlx5r_dev *dev);

/* sysfs.c */
extern const struct attribute_group mlx5r_attributes;

/* restrack.c */
extern const struct ib_device_ops mlx5r_restrack_ops;

/* events.c */
void mlx5r_events_start(struct mlx5r_dev *dev);
void mlx5r_events_watch_for_death(struct mlx5r_dev *dev);
void mlx5r_events_stop(struct mlx5r_dev *dev);

/* domains.c */
int mlx5r_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mlx5r_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mlx5r_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int mlx5r_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
extern const struct uapi_definition mlx5r_pd_methods[];

/* ah.c */
int mlx5r_encode_rate(struct mlx5r_dev *dev, u8 rate);
u8 mlx5r_decode_rate(u8 code);
int mlx5r_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata);
int mlx5r_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int mlx5r_destroy_ah(struct ib_ah *ibah, u32 flags);

/* spares.c */
int mlx5r_spares_start(struct mlx5r_dev *dev);
int mlx5r_spares_complete(struct mlx5r_dev *dev);
void mlx5r_spares_stop(struct mlx5r_dev *dev);

/* counters.c */
extern const struct ib_device_ops mlx5r_counter_ops;
int mlx5r_counters_start(struct mlx5r_dev *dev);
void mlx5r_counters_stop(struct mlx5r_dev *dev);

/* counter_sets.c */
int mlx5r_counter_set_alloc(struct mlx5r_dev *dev, bool shared, u8 *set);
int mlx5r_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp,
			  u32 port);
int mlx5r_counter_unbind_qp(struct ib_qp *ibqp, u32 port);
int mlx5r_counter_dealloc(struct rdma_counter *counter);

#endif
