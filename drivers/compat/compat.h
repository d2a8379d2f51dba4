/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives older kernels the newest one's helpers, under the newest one's names.
 * Kbuild includes this in every file, so that drivers never have to.
 */
#ifndef VERBENA_COMPAT_H
#define VERBENA_COMPAT_H

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include <probed.h>

#ifdef HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(object) kzalloc(sizeof(object), GFP_KERNEL)
#endif

#ifndef kvzalloc_objs
#define kvzalloc_objs(object, count) kvcalloc(count, sizeof(object), GFP_KERNEL)
#endif

/* Such a core would show XDR as its slowest speed, so report its fastest. */
#ifndef HAVE_IB_SPEED_XDR
#define IB_SPEED_XDR IB_SPEED_NDR
#endif

#ifndef HAVE_IB_RATE_800_GBPS
#define IB_RATE_800_GBPS 23
#endif

#ifndef HAVE_IB_RATE_1600_GBPS
#define IB_RATE_1600_GBPS 25
#endif

#ifndef HAVE_VM_FLAGS_CLEAR
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

/* Such a core takes mappings away only when the device is unregistered. */
#ifndef HAVE_MMAP_DISASSOCIATE
#define rdma_user_mmap_disassociate(ibdev) ((void)(ibdev))
#endif

#ifndef ib_alloc_device_with_net
#define ib_alloc_device_with_net(type, member, net) \
	ib_alloc_device(type, member)
#endif

/* Whether ib_core itself turns this netdev's link changes into port events. */
#ifdef HAVE_CORE_PORT_EVENTS
#define ib_core_reports_link(netdev) (!netif_is_lag_port(netdev))
#else
#define ib_core_reports_link(netdev) false
#endif

#ifdef HAVE_RES_SUBTYPE
#define ib_put_res_subtype(message, name) \
	nla_put_string(message, RDMA_NLDEV_ATTR_RES_SUBTYPE, name)
#else
#define ib_put_res_subtype(message, name) ((void)(name), 0)
#endif

#ifndef HAVE_REG_MR_DMAH
struct ib_dmah;
#endif

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef HAVE_IB_UMEM_GET_CQ_BUF
static inline struct ib_umem *
ib_umem_get_cq_buf(struct ib_device *ibdev, struct uverbs_attr_bundle *attrs,
		   size_t size, int access)
{
	return NULL;
}
#endif

/* Such a core has no attributes that could carry a buffer. */
#ifndef HAVE_IB_UMEM_GET_ATTR_OR_VA
#define ib_umem_get_attr_or_va(ibdev, attrs, id, address, size, access) \
	ib_umem_get_va(ibdev, address, size, access)
#define ib_umem_get_cq_buf_or_va(ibdev, attrs, address, size, access) \
	ib_umem_get_va(ibdev, address, size, access)
#endif

/* Older kernels have no way from driver data to its device. */
#define compat_refuse_udata(err, why)                                        \
	({                                                                   \
		pr_debug(KBUILD_MODNAME ": refused: driver data " why "\n"); \
		err;                                                         \
	})

static inline int compat_read_udata(struct ib_udata *udata, void *request,
				    size_t size, size_t required)
{
	int err;

	if (udata->inlen < required)
		return compat_refuse_udata(-EINVAL, "is too short");

	err = copy_struct_from_user(request, size, udata->inbuf, udata->inlen);
	if (err == -E2BIG)
		return compat_refuse_udata(-EOPNOTSUPP, "has unknown fields");
	return err;
}

static inline int compat_write_udata(struct ib_udata *udata,
				     const void *response, size_t size)
{
	size = min(size, udata->outlen);
	if (copy_to_user(udata->outbuf, response, size))
		return -EFAULT;
	if (size < udata->outlen &&
	    clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return 0;
}

#ifndef ib_copy_validate_udata_in
#define ib_copy_validate_udata_in(udata, request, last_required) \
	compat_read_udata(udata, &(request), sizeof(request),    \
			  offsetofend(typeof(request), last_required))
#endif

#ifndef ib_copy_validate_udata_in_cm
#define ib_copy_validate_udata_in_cm(udata, request, last_required, known)  \
	(ib_copy_validate_udata_in(udata, request, last_required) ?:        \
		 ((request).comp_mask & ~(known) ?                          \
			  compat_refuse_udata(-EOPNOTSUPP,                  \
					      "has an unknown comp_mask") : \
			  0))
#endif

#ifndef ib_respond_udata
#define ib_respond_udata(udata, response) \
	compat_write_udata(udata, &(response), sizeof(response))
#endif

#ifndef HAVE_IB_IS_UDATA_IN_EMPTY
/* Despite the name: 0 if it is empty or all zero, and an errno if not. */
static inline int ib_is_udata_in_empty(struct ib_udata *udata)
{
	int zeroed;

	if (!udata || !udata->inlen)
		return 0;

	zeroed = check_zeroed_user(udata->inbuf, udata->inlen);
	if (zeroed < 0)
		return zeroed;
	return zeroed ? 0 : compat_refuse_udata(-EOPNOTSUPP, "is not empty");
}
#endif

#endif
