/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA device, and those of its objects that have no queue. */
#ifndef HNS_H
#define HNS_H

#include <linux/idr.h>
#include <linux/if_ether.h>
#include <linux/workqueue.h>
#include <verbena/hns-abi.h>

#include <compat/ops.h>
#include <core/feature.h>
#include <core/mmap.h>
#include <core/refuse.h>

#include "fw/fw.h"

#define HNS_PORT 1

/* The low bits of a number choose the bank of the device's cache. */
#define HNS_CQ_BANKS 4
#define HNS_QP_BANKS 8
#define HNS_ANY_BANK U8_MAX

#define HNS_MAX_SERVICE_LEVELS 8
#define HNS_MAX_FAST_PAGES     512

/* Pointer pages of regions are four of the kernel's pages. */
#define HNS_MR_POINTER_SHIFT (PAGE_SHIFT + 2)

/* With HNS_HAS_FAST_CLOCK, a CQ's period is in nanoseconds. */
#define HNS_MAX_FAST_PERIOD_US (U16_MAX / NSEC_PER_USEC)

enum hns_kind {
	HNS_QP,
	HNS_SRQ,
	HNS_CQ,
	HNS_MR,
	HNS_PD,
	HNS_XRCD,
	HNS_KIND_COUNT,
};

struct hns_object {
	u32 number;
	u8 kind;
	/*
	 * Firmware has kept it, or an object that names it. Its number and its
	 * memory then stay taken until the function is cleared.
	 */
	bool is_held;
};

/* The numbers of one kind of object. */
struct hns_pool {
	u32 bank_count;
	u32 bank_size;
	/* Guards the banks, if there are several. */
	struct mutex lock;
	struct hns_bank {
		struct ida taken;
		u32 load;
		u32 first;
		u32 next;
	} banks[HNS_QP_BANKS];
};

/* The CQs of one completion vector. Its lock is held while one is notified. */
struct hns_vector_cqs {
	struct xarray cqs;
} ____cacheline_aligned_in_smp;

struct hns_dev {
	struct verbena_device vdev;
	struct hns_fw fw;
	/* Registered, and not on the way out. */
	bool is_in_service;
	/* The device completes nothing any more, so the driver does. */
	bool is_dead;

	struct verbena_features verbs_features;
	struct verbena_features context_features;
	struct verbena_features congestion_features;

	struct hns_pool pools[HNS_KIND_COUNT];
	/* Who gets events. An array's lock is held while one is reported. */
	struct xarray qps, srqs;
	/* Marks the numbers that both a QP and its window for direct WQEs hold. */
	struct xarray windows;
	struct hns_vector_cqs *vectors;
	struct workqueue_struct *flushes;
	struct delayed_work death_watch;
	unsigned int patience;

	/* Guards the count of the contexts that use each CQ bank. */
	struct mutex contexts_lock;
	u32 contexts[HNS_CQ_BANKS];

	/* Guards the congestion contexts that QPs share by their destination. */
	struct mutex destinations_lock;
	struct xarray destinations;

	struct hns_mr_fence *mr_fence; /* NULL where none is needed */

	/* Guarded by RTNL. */
	struct notifier_block netdev_events;
	u8 mac[ETH_ALEN]; /* what firmware was last told */
	bool link_was_up;
};

struct hns_context {
	struct ib_ucontext ibcontext;
	u32 config;
	u8 cq_bank;
	struct verbena_mmap doorbell;
	struct verbena_record_pages records;
};

struct hns_pd {
	struct ib_pd ibpd;
	struct hns_object object;
};

struct hns_xrcd {
	struct ib_xrcd ibxrcd;
	struct hns_object object;
};

/* The way to a peer, in the device's terms. */
struct hns_path {
	u16 vlan; /* VLAN_N_VID or more if there is none */
	bool is_udp;
	u8 traffic_class;
	u8 service_level;
	u8 priority_mode;
};

struct hns_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr; /* without its sgid_attr */
	struct hns_path path;
	u16 udp_port;
};

/* How the device finds a region's pages. */
struct hns_mr_layout {
	u32 pages;
	u8 hops;
	u8 page_shift;
	u8 pointer_shift;
};

struct hns_mr {
	struct ib_mr ibmr;
	struct hns_object object;
	struct hns_buffer *buffer; /* NULL for all of memory */
	struct hns_mr_layout layout;
	int access;
	/* Firmware has destroyed it, in a re-registration that then failed. */
	bool is_gone;

	/* For fast registration. */
	__le64 *page_list;
	u32 mapped_pages;
};

#define to_hns_dev(device) container_of(device, struct hns_dev, vdev.ibdev)
#define to_hns_context(context) \
	container_of(context, struct hns_context, ibcontext)
#define to_hns_pd(pd)	  container_of(pd, struct hns_pd, ibpd)
#define to_hns_xrcd(xrcd) container_of(xrcd, struct hns_xrcd, ibxrcd)
#define to_hns_ah(ah)	  container_of(ah, struct hns_ah, ibah)
#define to_hns_mr(mr)	  container_of(mr, struct hns_mr, ibmr)

static inline struct hns_context *hns_context_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hns_context, ibcontext);
}

static inline u32 hns_pdn(const struct ib_pd *ibpd)
{
	return ibpd ? to_hns_pd(ibpd)->object.number : 0;
}

static inline u32 hns_service_levels(const struct hns_dev *dev)
{
	return min_t(u32, dev->fw.caps.shares[HNS_SHARE_SERVICE_LEVELS],
		     HNS_MAX_SERVICE_LEVELS);
}

static inline void hns_hold(struct hns_object *object)
{
	WRITE_ONCE(object->is_held, true);
}

/* objects.c */
void hns_pools_init(struct hns_dev *dev);
void hns_pools_destroy(struct hns_dev *dev);
int hns_object_add(struct hns_dev *dev, struct hns_object *object,
		   enum hns_kind kind, unsigned long banks);
void hns_object_remove(struct hns_dev *dev, struct hns_object *object);
int hns_object_create(struct hns_dev *dev, struct hns_object *object,
		      const __le32 *context);
int hns_object_destroy(struct hns_dev *dev, struct hns_object *object,
		       struct ib_udata *udata);
bool hns_should_ask_again(struct hns_dev *dev, int err, struct ib_udata *udata);
int hns_settle_destroy(struct hns_dev *dev, struct hns_object *object, int err,
		       struct ib_udata *udata);

/* features.c */
void hns_features_init(struct hns_dev *dev);
int hns_check_qp_type(struct hns_dev *dev, enum ib_qp_type type, bool is_user);
int hns_check_congestion(struct hns_dev *dev, bool is_datagram, u64 algorithm);

/* device.c */
int hns_register_device(struct hns_dev *dev);

/* port.c */
extern const struct ib_device_ops hns_port_ops;
enum ib_mtu hns_active_mtu(struct hns_dev *dev);
int hns_port_follow(struct hns_dev *dev);
void hns_port_forget(struct hns_dev *dev);

/* events.c */
int hns_events_init(struct hns_dev *dev);
void hns_events_destroy(struct hns_dev *dev);
void hns_watch_for_death(struct hns_dev *dev);
void hns_declare_death(struct hns_dev *dev);

/* context.c */
extern const struct ib_device_ops hns_context_ops;
int hns_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);

/* domains.c */
extern const struct ib_device_ops hns_pd_ops, hns_xrcd_ops;

/* ah.c */
extern const struct ib_device_ops hns_ah_ops;
int hns_find_path(struct hns_dev *dev, const struct rdma_ah_attr *attr,
		  struct hns_path *path);

/* mr.c */
extern const struct ib_device_ops hns_mr_ops, hns_rereg_ops;
void hns_mr_set_pages(__le32 *context, const struct hns_buffer *buffer,
		      const struct hns_mr_layout *layout);
struct ib_mr *hns_mr_create(struct ib_pd *ibpd, struct hns_mr *mr,
			    __le32 *context);
struct ib_mr *hns_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
			      u64 iova, int access, struct ib_dmah *dmah,
			      struct ib_udata *udata);

/* fast_mr.c */
extern const struct ib_device_ops hns_fast_mr_ops;

/* mr_fence.c */
int hns_mr_fence_create(struct hns_dev *dev);
void hns_mr_fence_destroy(struct hns_dev *dev);
void hns_mr_fence_pass(struct hns_dev *dev);

/* counters.c */
extern const struct ib_device_ops hns_counter_ops;

/* restrack.c */
extern const struct ib_device_ops hns_restrack_ops;
int hns_put_srq_details(struct sk_buff *message, struct ib_srq *ibsrq);
int hns_put_raw_srq(struct sk_buff *message, struct ib_srq *ibsrq);

#endif
