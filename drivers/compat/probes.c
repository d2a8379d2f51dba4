// SPDX-License-Identifier: GPL-2.0
/*
 * What differs between kernels. probe.sh compiles all sections together. Where
 * the kernel lacks the feature, a section must be an error, not a warning, and
 * no two sections may miss the same name: compilers report it only once.
 */
#include <linux/mlx5/driver.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_netlink.h>
#include <rdma/uverbs_ioctl.h>

#define DECLARED(name) static_assert(__same_type(name, name))

static const struct ib_device_ops ops;

#ifdef PROBE_MUST_PASS
static_assert(IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS),
	      "the kernel is configured without user-space RDMA");
DECLARED(ib_umem_dmabuf_get_pinned);
DECLARED(ops.mmap_free);
#endif

#ifdef PROBE_RDMA_ITER_H
#if !__has_include("rdma/iter.h")
#error absent
#endif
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

#ifdef PROBE_RESIZE_USER_CQ
DECLARED(ops.resize_user_cq);
#endif

#ifdef PROBE_COUNTER_PORT
int unbind(struct ib_qp *qp, u32 port);
static_assert(__same_type(*ops.counter_unbind_qp, unbind));
#endif

#ifdef PROBE_COUNTER_INIT
DECLARED(ops.counter_init);
#endif

#ifdef PROBE_CORE_PORT_EVENTS
DECLARED(ib_dispatch_port_state_event);
#endif

#ifdef PROBE_IB_UMEM_GET_ATTR_OR_VA
DECLARED(ib_umem_get_attr_or_va);
#endif

#ifdef PROBE_IB_RATE_800_GBPS
static_assert(IB_RATE_800_GBPS);
#endif

#ifdef PROBE_IB_RATE_1600_GBPS
static_assert(IB_RATE_1600_GBPS);
#endif

#ifdef PROBE_RES_SUBTYPE
static_assert(RDMA_NLDEV_ATTR_RES_SUBTYPE);
#endif

#ifdef PROBE_VM_FLAGS_CLEAR
DECLARED(vm_flags_clear);
#endif

#ifdef PROBE_FILL_RES_SRQ
DECLARED(ops.fill_res_srq_entry);
#endif

#ifdef PROBE_MMAP_DISASSOCIATE
DECLARED(rdma_user_mmap_disassociate);
#endif

#ifdef PROBE_MLX5_COMP_EQN_GET
DECLARED(mlx5_comp_eqn_get);
#endif

#ifdef PROBE_MLX5_WC_SUPPORT_GET
DECLARED(mlx5_wc_support_get);
#endif

#ifdef PROBE_MLX5_PRIV_BFREG
static_assert(offsetof(struct mlx5_priv, bfreg));
#endif

#ifdef PROBE_MLX5_CQ_UAR_INDEX
static_assert(MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX);
#endif

/* Last, so that a compiler that gives up early is noticed too. */
#ifdef PROBE_MUST_FAIL
DECLARED(ops.no_such_operation);
#endif
