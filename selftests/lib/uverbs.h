/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's uverbs interface with no provider library in between, so that
 * the caller chooses every byte of the driver data. It does not depend on the
 * harness. Unless noted, functions return 0 or an errno.
 */
#ifndef SELFTESTS_UVERBS_H
#define SELFTESTS_UVERBS_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stddef.h>
#include <stdint.h>

/* An ibv_context's cmd_fd also serves, with the handles of its objects. */
struct uverbs {
	int fd;
	enum rdma_driver_id driver_id;
};

/* One request and its response. A size of 0 leaves that half out. */
struct uverbs_io {
	const void *in;
	size_t in_size;
	void *out;
	size_t out_size;
};

#define UVERBS_IO(request, response)                                 \
	(&(struct uverbs_io){ request, sizeof(*(request)), response, \
			      sizeof(*(response)) })
#define UVERBS_IN(request) \
	(&(struct uverbs_io){ .in = request, .in_size = sizeof(*(request)) })
#define UVERBS_OUT(response)                   \
	(&(struct uverbs_io){ .out = response, \
			      .out_size = sizeof(*(response)) })

#define UVERBS_EXTENDED(command) (IB_USER_VERBS_CMD_FLAG_EXTENDED | (command))

/* Open the character device of the RDMA device @name. */
int uverbs_open(struct uverbs *file, const char *name,
		enum rdma_driver_id driver_id);

/* Attributes for uverbs_method(). A constant or a handle is a value. */
struct ib_uverbs_attr uverbs_attr_in(uint16_t id, const void *data,
				     size_t size);
struct ib_uverbs_attr uverbs_attr_out(uint16_t id, void *data, size_t size);
struct ib_uverbs_attr uverbs_attr_handle(uint16_t id, uint32_t handle);

/* Call an ioctl method. The kernel's updates to @attrs are copied back. */
int uverbs_method(const struct uverbs *file, uint16_t object, uint16_t method,
		  struct ib_uverbs_attr *attrs, size_t count);

/* Call a write() command through the ioctl. @driver may be NULL. */
int uverbs_command(const struct uverbs *file, uint32_t command,
		   const struct uverbs_io *core,
		   const struct uverbs_io *driver);

/* Make @file a user context. Its asynchronous events are discarded. */
int uverbs_get_context(const struct uverbs *file,
		       const struct uverbs_io *driver);

int uverbs_query_device(const struct uverbs *file,
			struct ib_uverbs_query_device_resp *limits,
			const struct uverbs_io *driver);
int uverbs_alloc_pd(const struct uverbs *file, uint32_t *handle,
		    const struct uverbs_io *driver);

/* @gid is in text, as sysfs has it. */
int uverbs_create_ah(const struct uverbs *file, uint32_t pd, uint8_t gid_index,
		     const char *gid, uint32_t *handle,
		     const struct uverbs_io *driver);

/* Registers a little static memory. */
int uverbs_reg_mr(const struct uverbs *file, uint32_t pd, uint32_t *handle,
		  const struct uverbs_io *driver);
int uverbs_create_qp(const struct uverbs *file,
		     const struct ib_uverbs_ex_create_qp *request,
		     struct ib_uverbs_create_qp_resp *created,
		     const struct uverbs_io *driver);

/* A driver for the newest kernels may offer no write() command for this. */
int uverbs_create_cq(const struct uverbs *file,
		     const struct ib_uverbs_ex_create_cq *request,
		     uint32_t *handle, const struct uverbs_io *driver);

/* @command is one that releases a PD, AH, MR, MW, CQ, SRQ or QP. */
int uverbs_destroy(const struct uverbs *file, uint32_t command, uint32_t handle,
		   const struct uverbs_io *driver);

#endif
