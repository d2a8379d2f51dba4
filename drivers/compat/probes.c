// SPDX-License-Identifier: GPL-2.0
/*
 * What differs between kernels. probe.sh compiles this once per PROBE_NAME.
 * Where the kernel lacks the feature, a section must be an error, not a warning.
 */
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#define DECLARED(name) static_assert(__same_type(name, name))

static const struct ib_device_ops ops;

#ifdef PROBE_MUST_PASS
static_assert(IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS),
	      "the kernel is configured without user-space RDMA");
DECLARED(ib_umem_dmabuf_get_pinned);
DECLARED(ops.mmap_free);
#endif

#ifdef PROBE_MUST_FAIL
DECLARED(ops.no_such_operation);
#endif

#ifdef PROBE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifdef PROBE_IB_SPEED_XDR
static_assert(IB_SPEED_XDR);
#endif

#ifdef PROBE_IB_IS_UDATA_IN_EMPTY
DECLARED(ib_is_udata_in_empty);
#endif

#ifdef PROBE_IB_UMEM_GET_VA
DECLARED(ib_umem_get_va);
#endif

#ifdef PROBE_IB_UMEM_GET_CQ_BUF
DECLARED(ib_umem_get_cq_buf);
#endif

#ifdef PROBE_CREATE_USER_CQ
DECLARED(ops.create_user_cq);
#endif

#ifdef PROBE_CREATE_CQ_ATTRS
int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
	      struct uverbs_attr_bundle *attrs);
static_assert(__same_type(*ops.create_cq, create_cq));
#endif

#ifdef PROBE_REG_MR_DMAH
static_assert(sizeof(struct ib_dmah));
#endif

#ifdef PROBE_REG_DMABUF_ATTRS
struct ib_mr *reg_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
			 int fd, int access, struct uverbs_attr_bundle *attrs);
static_assert(__same_type(*ops.reg_user_mr_dmabuf, reg_dmabuf));
#endif

#ifdef PROBE_QUERY_PORT_SPEED
DECLARED(ops.query_port_speed);
#endif
