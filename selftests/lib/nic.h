/* SPDX-License-Identifier: GPL-2.0 */
/* The device under test, opened through libibverbs. */
#ifndef SELFTESTS_NIC_H
#define SELFTESTS_NIC_H

#include <infiniband/verbs.h>

#include "harness.h"

#define NIC_PORT 1

struct nic {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr limits;
	struct ibv_port_attr port;
	/* The entry of the GID table that RDMA_GID names. */
	int gid_index;
	union ibv_gid gid;
};

/* Returns NULL with errno set on failure. */
struct ibv_context *nic_try_context(void);

/* A new context with one PD. */
struct nic nic_open(void);

bool is_roce(const struct nic *nic);

/* The address of the NIC itself, for loopback traffic. */
struct ibv_ah_attr nic_address(const struct nic *nic);
struct ibv_ah *nic_create_ah(const struct nic *nic);

struct ibv_cq *nic_create_cq(const struct nic *nic, int entries);

/* Wait for the next completion, whatever its status. */
struct ibv_wc poll_one(struct ibv_cq *cq);

/* Wait until @cq shows its next completion. ibv_end_poll() must follow. */
void begin_next_completion(struct ibv_cq_ex *cq);

struct ibv_wc check_completion(const struct assertion *at, struct ibv_cq *cq,
			       enum ibv_wc_status status);

/* Wait for the next completion, assert its status and return it. */
#define assert_completion(cq, status) \
	check_completion(ASSERTION(#cq), cq, status)
#define assert_no_completion(cq) \
	assert_eq(ibv_poll_cq(cq, 1, &(struct ibv_wc){}), 0)

bool is_readable(int fd);
void wait_until_readable(int fd, const char *what);

/* Wait for the next asynchronous event, and acknowledge it. */
struct ibv_async_event take_async_event(struct ibv_context *context);

/* The same, passing over events until one of @type comes. */
struct ibv_async_event await_async_event(struct ibv_context *context,
					 enum ibv_event_type type);

/* The context has lost its device, and with it all pinned memory. */
void assert_cut_off(const struct nic *nic);

#endif
