// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "mlx5.h"
#include "tour.h"

/* More than any device takes inside its command, or in one page of a list. */
#define MANY_PAGES 600

#define CREATE(object, call) (((object) = (call)) ? 0 : errno)

static struct nic nic;
static struct buffer small, large;
static struct ibv_comp_channel *channel;
static struct ibv_cq *cq;
static struct ibv_srq *srq, *xrc_srq;
static struct ibv_xrcd *xrcd;
static struct ibv_qp *connected, *datagram, *target, *dct;
static struct ibv_ah *ah;
static struct ibv_mw *window;

static const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };

static int open_device(void)
{
	return CREATE(nic.context, nic_try_context());
}

static int query_device(void)
{
	struct ibv_device_attr_ex attr;
	int error = ibv_query_device_ex(nic.context, NULL, &attr);

	nic.limits = attr.orig_attr;
	return error;
}

static int query_port(void)
{
	return ibv_query_port(nic.context, NIC_PORT, &nic.port);
}

static int query_gid(void)
{
	struct ibv_gid_entry entry;
	int error;

	nic.gid_index = gid_index();
	error = ibv_query_gid_ex(nic.context, NIC_PORT, nic.gid_index, &entry,
				 0);
	nic.gid = entry.gid;
	return error;
}

static int alloc_pd(void)
{
	return CREATE(nic.pd, ibv_alloc_pd(nic.context));
}

static int register_buffer(struct buffer *buffer)
{
	return buffer_try_register(nic.pd, buffer, REMOTE_READABLE) ? 0 : errno;
}

static int map_memory(void)
{
	small = buffer_of_small_pages(4);
	large = buffer_of_small_pages(MANY_PAGES);
	channel = assert_created(ibv_create_comp_channel(nic.context));
	return 0;
}

static int register_small(void)
{
	return register_buffer(&small);
}

static int register_large(void)
{
	return register_buffer(&large);
}

static int reregister(void)
{
	return ibv_rereg_mr(large.mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			    large.data, large.size / 2, 0) ?
		       errno :
		       0;
}

static int create_cq(void)
{
	return CREATE(cq, ibv_create_cq(nic.context, 64, NULL, channel, 0));
}

static int moderate_cq(void)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { 1, 1 } };

	return ibv_modify_cq(cq, &attr);
}

static int resize_cq(void)
{
	return ibv_resize_cq(cq, 500);
}

static int create_srq(void)
{
	struct ibv_srq_init_attr attr = { .attr = { SRQ_DEPTH, 1, 0 } };

	return CREATE(srq, ibv_create_srq(nic.pd, &attr));
}

static int arm_srq(void)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 1 },
			      IBV_SRQ_LIMIT);
}

static int query_srq(void)
{
	return ibv_query_srq(srq, &(struct ibv_srq_attr){});
}

static struct ibv_qp *try_create_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
		.qp_type = type,
	};

	return ibv_create_qp(nic.pd, &attr);
}

static int create_connected(void)
{
	return CREATE(connected, try_create_qp(IBV_QPT_RC));
}

/* Goes on from wherever an earlier attempt has got to. */
static int advance(struct ibv_qp *qp, enum ibv_qp_state goal)
{
	struct ibv_qp_attr attr = connection_attributes(&nic, qp->qp_num);
	int error = 0;

	while (!error && qp->state < goal)
		error = qp->qp_type == IBV_QPT_UD ?
				qp_try_move(qp, qp->state + 1) :
				connection_try_move(qp, &attr, qp->state + 1);
	return error;
}

static int start_connected(void)
{
	return advance(connected, IBV_QPS_RTS);
}

static int create_datagram(void)
{
	return CREATE(datagram, try_create_qp(IBV_QPT_UD));
}

static int start_datagram(void)
{
	return advance(datagram, IBV_QPS_RTS);
}

static int create_ah(void)
{
	struct ibv_ah_attr address = nic_address(&nic);

	return CREATE(ah, ibv_create_ah(nic.pd, &address));
}

static int query_qp(void)
{
	return ibv_query_qp(connected ?: datagram, &(struct ibv_qp_attr){},
			    IBV_QP_STATE, &(struct ibv_qp_init_attr){});
}

static void pass_message_through(struct ibv_qp *qp)
{
	struct buffer from = buffer_slice(&small, 0, 100);
	struct buffer to = buffer_slice(&small, 1024, 1024);
	struct endpoint self = { .qp = qp, .ah = ah };

	pattern_fill(from.data, from.size, qp->qp_num);
	post_receive(&self, &to);
	post_send(&(struct pair){ nic, self, self }, &from);
	assert_completion(cq, IBV_WC_SUCCESS);
	assert_completion(cq, IBV_WC_SUCCESS);
	assert_pattern(to.data + header_size(&self), from.size, qp->qp_num);
}

static int pass_messages(void)
{
	if (connected)
		pass_message_through(connected);
	if (datagram)
		pass_message_through(datagram);
	return 0;
}

static int join_group(void)
{
	return ibv_attach_mcast(datagram, &group, 0xc001);
}

static int leave_group(void)
{
	return ibv_detach_mcast(datagram, &group, 0xc001);
}

static int alloc_window(void)
{
	return CREATE(window, ibv_alloc_mw(nic.pd, IBV_MW_TYPE_2));
}

static int open_xrcd(void)
{
	return CREATE(xrcd, xrcd_try_open(&nic, -1));
}

static int create_xrc_srq(void)
{
	return CREATE(xrc_srq, xrc_srq_try_create(&nic, xrcd, cq));
}

static int create_target(void)
{
	return CREATE(target, xrc_target_try_create(&nic, xrcd));
}

static int start_target(void)
{
	return advance(target, IBV_QPS_RTR);
}

static int create_dct(void)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.qp_type = DC,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = nic.pd,
	};

	return CREATE(dct, mlx5_try_create_qp(&attr, 0));
}

static int start_dct(void)
{
	return advance(dct, IBV_QPS_RTR);
}

static int flush_qp(void)
{
	return qp_try_move(connected ?: datagram, IBV_QPS_ERR);
}

static int reset_qp(void)
{
	return qp_try_move(connected ?: datagram, IBV_QPS_RESET);
}

static int destroy_dct(void)
{
	return ibv_destroy_qp(dct);
}

static int destroy_target(void)
{
	return ibv_destroy_qp(target);
}

static int destroy_xrc_srq(void)
{
	return ibv_destroy_srq(xrc_srq);
}

static int close_xrcd(void)
{
	return ibv_close_xrcd(xrcd);
}

static int dealloc_window(void)
{
	return ibv_dealloc_mw(window);
}

static int destroy_ah(void)
{
	return ibv_destroy_ah(ah);
}

static int destroy_datagram(void)
{
	return ibv_destroy_qp(datagram);
}

static int destroy_connected(void)
{
	return ibv_destroy_qp(connected);
}

static int destroy_srq(void)
{
	return ibv_destroy_srq(srq);
}

static int destroy_cq(void)
{
	return ibv_destroy_cq(cq);
}

static int deregister_large(void)
{
	return ibv_dereg_mr(large.mr);
}

static int deregister_small(void)
{
	return ibv_dereg_mr(small.mr);
}

static int dealloc_pd(void)
{
	return ibv_dealloc_pd(nic.pd);
}

#define STEP(function, ...) { .name = #function, .run = function, __VA_ARGS__ }

static const struct tour_step all_steps[] = {
	STEP(open_device, TOUR_NEEDS_MEMORY | TOUR_ONE_CHANCE),
	STEP(map_memory, TOUR_NEEDS_MEMORY),
	STEP(query_device),
	STEP(query_port),
	STEP(query_gid),
	STEP(alloc_pd),
	STEP(register_small),
	STEP(register_large),
	STEP(reregister, TOUR_CONNECTIONS | TOUR_ONE_CHANCE),
	STEP(create_cq),
	STEP(moderate_cq, TOUR_CONNECTIONS),
	STEP(resize_cq, TOUR_MLX5),
	STEP(create_srq, TOUR_CONNECTIONS),
	STEP(query_srq, TOUR_CONNECTIONS),
	STEP(arm_srq, TOUR_CONNECTIONS),
	STEP(create_connected, TOUR_CONNECTIONS),
	STEP(start_connected, TOUR_CONNECTIONS),
	STEP(create_datagram, TOUR_DATAGRAMS),
	STEP(start_datagram, TOUR_DATAGRAMS),
	STEP(create_ah, TOUR_DATAGRAMS),
	STEP(query_qp),
	STEP(pass_messages, TOUR_TRAFFIC),
	STEP(join_group, TOUR_MLX5),
	STEP(leave_group, TOUR_MLX5),
	STEP(alloc_window, TOUR_MLX5),
	STEP(open_xrcd, TOUR_XRC),
	STEP(create_xrc_srq, TOUR_XRC),
	STEP(create_target, TOUR_XRC | TOUR_NEEDS_MEMORY),
	STEP(start_target, TOUR_XRC),
	STEP(create_dct, TOUR_MLX5),
	STEP(start_dct, TOUR_MLX5),
	STEP(flush_qp),
	STEP(reset_qp),
	STEP(destroy_dct, TOUR_MLX5),
	STEP(destroy_target, TOUR_XRC),
	STEP(destroy_xrc_srq, TOUR_XRC),
	STEP(close_xrcd, TOUR_XRC),
	STEP(dealloc_window, TOUR_MLX5),
	STEP(destroy_ah, TOUR_DATAGRAMS),
	STEP(destroy_datagram, TOUR_DATAGRAMS),
	STEP(destroy_connected, TOUR_CONNECTIONS),
	STEP(destroy_srq, TOUR_CONNECTIONS),
	STEP(destroy_cq),
	STEP(deregister_large),
	STEP(deregister_small),
	STEP(dealloc_pd),
};

size_t tour_plan(struct tour_step steps[MAX_TOUR_STEPS])
{
	unsigned int lacking = (is_efa() ? TOUR_CONNECTIONS | TOUR_XRC : 0) |
			       (is_hip08() ? TOUR_DATAGRAMS | TOUR_XRC : 0) |
			       (is_mlx5() ? 0 : TOUR_MLX5);
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all_steps); i++) {
		if (!(all_steps[i].traits & lacking))
			steps[count++] = all_steps[i];
	}
	return count;
}

void assert_tour_succeeds(void)
{
	struct tour_step steps[MAX_TOUR_STEPS];
	size_t count = tour_plan(steps);
	pid_t pid = test_fork();

	if (pid) {
		test_join(pid);
		return;
	}
	for (size_t i = 0; i < count; i++)
		check_errno(ASSERTION(steps[i].name), steps[i].run(), 0);
	exit(EXIT_SUCCESS);
}
