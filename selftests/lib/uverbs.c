// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "uverbs.h"

#define MAX_ATTRS 16

#define ATTR_IN(id, value) uverbs_attr_in(id, &(value), sizeof(value))

int uverbs_open(struct uverbs *file, const char *name,
		enum rdma_driver_id driver_id)
{
	char path[PATH_MAX];
	glob_t nodes;

	snprintf(path, sizeof(path),
		 "/sys/class/infiniband/%s/device/infiniband_verbs/uverbs*",
		 name);
	if (glob(path, 0, NULL, &nodes))
		return ENODEV;

	snprintf(path, sizeof(path), "/dev/infiniband%s",
		 strrchr(nodes.gl_pathv[0], '/'));
	globfree(&nodes);

	file->driver_id = driver_id;
	file->fd = open(path, O_RDWR | O_CLOEXEC);
	return file->fd < 0 ? errno : 0;
}

struct ib_uverbs_attr uverbs_attr_out(uint16_t id, void *data, size_t size)
{
	return (struct ib_uverbs_attr){
		.attr_id = id,
		.len = size,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = (uintptr_t)data,
	};
}

struct ib_uverbs_attr uverbs_attr_in(uint16_t id, const void *data, size_t size)
{
	struct ib_uverbs_attr attr = uverbs_attr_out(id, (void *)data, size);

	/* Input that fits travels in place of its address. */
	if (size <= sizeof(attr.data)) {
		attr.data = 0;
		memcpy(&attr.data, data, size);
	}
	return attr;
}

struct ib_uverbs_attr uverbs_attr_handle(uint16_t id, uint32_t handle)
{
	return (struct ib_uverbs_attr){
		.attr_id = id,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = handle,
	};
}

int uverbs_method(const struct uverbs *file, uint16_t object, uint16_t method,
		  struct ib_uverbs_attr *attrs, size_t count)
{
	size_t attrs_size = count * sizeof(*attrs);
	union {
		struct ib_uverbs_ioctl_hdr header;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) +
			  MAX_ATTRS * sizeof(*attrs)];
	} call = { .header = {
			   .length = sizeof(call.header) + attrs_size,
			   .object_id = object,
			   .method_id = method,
			   .num_attrs = count,
			   .driver_id = file->driver_id,
		   } };

	if (count > MAX_ATTRS)
		return E2BIG;

	memcpy(call.header.attrs, attrs, attrs_size);
	if (ioctl(file->fd, RDMA_VERBS_IOCTL, &call))
		return errno;
	memcpy(attrs, call.header.attrs, attrs_size);
	return 0;
}

static size_t add_io(struct ib_uverbs_attr *attrs, const struct uverbs_io *io,
		     uint16_t in_id, uint16_t out_id)
{
	size_t count = 0;

	if (io && io->in_size)
		attrs[count++] = uverbs_attr_in(in_id, io->in, io->in_size);
	if (io && io->out_size)
		attrs[count++] = uverbs_attr_out(out_id, io->out, io->out_size);
	return count;
}

int uverbs_command(const struct uverbs *file, uint32_t command,
		   const struct uverbs_io *core, const struct uverbs_io *driver)
{
	struct ib_uverbs_attr attrs[5];
	uint64_t constant = command;
	size_t count = 0;

	attrs[count++] = uverbs_attr_in(UVERBS_ATTR_WRITE_CMD, &constant,
					sizeof(constant));
	count += add_io(attrs + count, core, UVERBS_ATTR_CORE_IN,
			UVERBS_ATTR_CORE_OUT);
	count += add_io(attrs + count, driver, UVERBS_ATTR_UHW_IN,
			UVERBS_ATTR_UHW_OUT);
	return uverbs_method(file, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_INVOKE_WRITE, attrs, count);
}

static int get_context_by_method(const struct uverbs *file,
				 const struct uverbs_io *driver)
{
	struct ib_uverbs_attr attrs[2];
	size_t count =
		add_io(attrs, driver, UVERBS_ATTR_UHW_IN, UVERBS_ATTR_UHW_OUT);

	return uverbs_method(file, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_GET_CONTEXT, attrs, count);
}

static int get_context_by_command(const struct uverbs *file,
				  const struct uverbs_io *driver)
{
	struct ib_uverbs_get_context_resp response;
	struct ib_uverbs_get_context request = {};
	int error;

	error = uverbs_command(file, IB_USER_VERBS_CMD_GET_CONTEXT,
			       UVERBS_IO(&request, &response), driver);
	if (!error)
		close(response.async_fd);
	return error;
}

/*
 * In Linux 6.12 the method leaks the caller's task if the driver refuses. Newer
 * kernels take the command's number for an attribute of the method, an array of
 * descriptors, so the command serves only where that attribute is unknown.
 */
int uverbs_get_context(const struct uverbs *file,
		       const struct uverbs_io *driver)
{
	int no_file = -1;
	struct ib_uverbs_attr clashing =
		ATTR_IN(UVERBS_ATTR_WRITE_CMD, no_file);

	if (uverbs_method(file, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT,
			  &clashing, 1) == EPROTONOSUPPORT)
		return get_context_by_command(file, driver);
	return get_context_by_method(file, driver);
}

int uverbs_query_device(const struct uverbs *file,
			struct ib_uverbs_query_device_resp *limits,
			const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_query_device_resp response = {};
	struct ib_uverbs_ex_query_device request = {};
	int error;

	error = uverbs_command(
		file, UVERBS_EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE),
		UVERBS_IO(&request, &response), driver);
	*limits = response.base;
	return error;
}

int uverbs_alloc_pd(const struct uverbs *file, uint32_t *handle,
		    const struct uverbs_io *driver)
{
	struct ib_uverbs_alloc_pd_resp response = {};
	struct ib_uverbs_alloc_pd request = {};
	int error;

	error = uverbs_command(file, IB_USER_VERBS_CMD_ALLOC_PD,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.pd_handle;
	return error;
}

int uverbs_create_ah(const struct uverbs *file, uint32_t pd, uint8_t gid_index,
		     const char *gid, uint32_t *handle,
		     const struct uverbs_io *driver)
{
	struct ib_uverbs_create_ah_resp response = {};
	struct ib_uverbs_create_ah request = {
		.pd_handle = pd,
		.attr.grh.sgid_index = gid_index,
		.attr.is_global = 1,
		.attr.port_num = 1,
	};
	int error;

	if (inet_pton(AF_INET6, gid, request.attr.grh.dgid) != 1)
		return EDESTADDRREQ;
	error = uverbs_command(file, IB_USER_VERBS_CMD_CREATE_AH,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.ah_handle;
	return error;
}

int uverbs_reg_mr(const struct uverbs *file, uint32_t pd, uint32_t *handle,
		  const struct uverbs_io *driver)
{
	static char memory[256];
	struct ib_uverbs_reg_mr_resp response = {};
	struct ib_uverbs_reg_mr request = {
		.start = (uintptr_t)memory,
		.length = sizeof(memory),
		.hca_va = (uintptr_t)memory,
		.pd_handle = pd,
		.access_flags = IB_UVERBS_ACCESS_LOCAL_WRITE,
	};
	int error;

	error = uverbs_command(file, IB_USER_VERBS_CMD_REG_MR,
			       UVERBS_IO(&request, &response), driver);
	*handle = response.mr_handle;
	return error;
}

int uverbs_create_qp(const struct uverbs *file,
		     const struct ib_uverbs_ex_create_qp *request,
		     struct ib_uverbs_create_qp_resp *created,
		     const struct uverbs_io *driver)
{
	struct ib_uverbs_ex_create_qp_resp response = {};
	int error;

	error = uverbs_command(file,
			       UVERBS_EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_QP),
			       UVERBS_IO(request, &response), driver);
	*created = response.base;
	return error;
}

int uverbs_create_cq(const struct uverbs *file,
		     const struct ib_uverbs_ex_create_cq *request,
		     uint32_t *handle, const struct uverbs_io *driver)
{
	uint32_t depth;
	struct ib_uverbs_attr attrs[MAX_ATTRS] = {
		uverbs_attr_handle(UVERBS_ATTR_CREATE_CQ_HANDLE, 0),
		ATTR_IN(UVERBS_ATTR_CREATE_CQ_CQE, request->cqe),
		ATTR_IN(UVERBS_ATTR_CREATE_CQ_USER_HANDLE,
			request->user_handle),
		ATTR_IN(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR,
			request->comp_vector),
		ATTR_IN(UVERBS_ATTR_CREATE_CQ_FLAGS, request->flags),
		uverbs_attr_out(UVERBS_ATTR_CREATE_CQ_RESP_CQE, &depth,
				sizeof(depth)),
	};
	size_t count = 6;
	int error;

	if (request->comp_channel >= 0)
		attrs[count++] =
			uverbs_attr_handle(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL,
					   request->comp_channel);
	count += add_io(attrs + count, driver, UVERBS_ATTR_UHW_IN,
			UVERBS_ATTR_UHW_OUT);
	error = uverbs_method(file, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE,
			      attrs, count);
	*handle = attrs[0].data;
	return error;
}

int uverbs_destroy(const struct uverbs *file, uint32_t command, uint32_t handle,
		   const struct uverbs_io *driver)
{
	struct ib_uverbs_destroy_cq cq = { .cq_handle = handle };
	struct ib_uverbs_destroy_qp qp = { .qp_handle = handle };
	struct ib_uverbs_destroy_srq srq = { .srq_handle = handle };
	struct ib_uverbs_dealloc_mw mw = { .mw_handle = handle };
	struct ib_uverbs_destroy_srq_resp srq_events;
	struct ib_uverbs_destroy_cq_resp cq_events;
	struct ib_uverbs_destroy_qp_resp qp_events;

	switch (command) {
	case IB_USER_VERBS_CMD_DESTROY_CQ:
		return uverbs_command(file, command, UVERBS_IO(&cq, &cq_events),
				      driver);
	case IB_USER_VERBS_CMD_DESTROY_QP:
		return uverbs_command(file, command, UVERBS_IO(&qp, &qp_events),
				      driver);
	case IB_USER_VERBS_CMD_DESTROY_SRQ:
		return uverbs_command(file, command,
				      UVERBS_IO(&srq, &srq_events), driver);
	case IB_USER_VERBS_CMD_DEALLOC_MW:
		return uverbs_command(file, command, UVERBS_IN(&mw), driver);
	default:
		return uverbs_command(file, command, UVERBS_IN(&handle),
				      driver);
	}
}
