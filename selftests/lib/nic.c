// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <string.h>

#include "host.h"
#include "nic.h"

struct ibv_context *nic_try_context(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	int error = ENODEV;

	if (!list)
		return NULL;

	for (struct ibv_device **entry = list; *entry; entry++) {
		if (!strcmp((*entry)->name, device_name())) {
			context = ibv_open_device(*entry);
			error = errno;
		}
	}
	ibv_free_device_list(list);
	errno = error;
	return context;
}

struct nic nic_open(void)
{
	struct nic nic = { .gid_index = gid_index() };

	nic.context = assert_created(nic_try_context());
	nic.pd = assert_created(ibv_alloc_pd(nic.context));
	assert_ok(ibv_query_device(nic.context, &nic.limits));
	assert_ok(ibv_query_port(nic.context, NIC_PORT, &nic.port));
	assert_ok(
		ibv_query_gid(nic.context, NIC_PORT, nic.gid_index, &nic.gid));
	return nic;
}

bool is_roce(const struct nic *nic)
{
	return nic->port.link_layer == IBV_LINK_LAYER_ETHERNET;
}

struct ibv_ah_attr nic_address(const struct nic *nic)
{
	return (struct ibv_ah_attr){
		.grh.dgid = nic->gid,
		.grh.sgid_index = nic->gid_index,
		.grh.hop_limit = 1,
		.dlid = nic->port.lid,
		.is_global = 1,
		.port_num = NIC_PORT,
	};
}

struct ibv_ah *nic_create_ah(const struct nic *nic)
{
	struct ibv_ah_attr address = nic_address(nic);

	require_datagrams();
	return assert_created(ibv_create_ah(nic->pd, &address));
}

struct ibv_cq *nic_create_cq(const struct nic *nic, int entries)
{
	return assert_created(
		ibv_create_cq(nic->context, entries, NULL, NULL, 0));
}

struct ibv_wc poll_one(struct ibv_cq *cq)
{
	struct ibv_wc wc = {};
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		test_wait_for("a completion");
	assert_eq(polled, 1);
	return wc;
}

void begin_next_completion(struct ibv_cq_ex *cq)
{
	struct ibv_poll_cq_attr attr = {};
	int error;

	while ((error = ibv_start_poll(cq, &attr)) == ENOENT)
		test_wait_for("a completion");
	assert_ok(error);
}

struct ibv_wc check_completion(const struct assertion *at, struct ibv_cq *cq,
			       enum ibv_wc_status status)
{
	struct ibv_wc wc = poll_one(cq);

	if (wc.status != status)
		fail_at(at,
			"completed with '%s' (vendor code %u), expected '%s'",
			ibv_wc_status_str(wc.status), wc.vendor_err,
			ibv_wc_status_str(status));
	return wc;
}

bool is_readable(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	assert_ge(poll(&request, 1, 0), 0);
	return request.revents & POLLIN;
}

void wait_until_readable(int fd, const char *what)
{
	while (!is_readable(fd))
		test_wait_for(what);
}

struct ibv_async_event take_async_event(struct ibv_context *context)
{
	struct ibv_async_event event;

	wait_until_readable(context->async_fd, "an asynchronous event");
	assert_ok(ibv_get_async_event(context, &event));
	ibv_ack_async_event(&event);
	return event;
}

struct ibv_async_event await_async_event(struct ibv_context *context,
					 enum ibv_event_type type)
{
	struct ibv_async_event event;

	test_step("awaiting '%s'", ibv_event_type_str(type));
	do
		event = take_async_event(context);
	while (event.event_type != type);
	return event;
}

void assert_cut_off(const struct nic *nic)
{
	await_async_event(nic->context, IBV_EVENT_DEVICE_FATAL);
	assert_eq(pinned_pages(), 0);
	assert_refused(ibv_alloc_pd(nic->context), EIO);
	assert_ok(ibv_close_device(nic->context));
}
