// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "objects.h"

#define FIRST_PSN 0xfffff0

/* In the encodings of the specification. */
#define RNR_TIMER_1_MS 13
#define TIMEOUT_4_MS   10
#define TIMEOUT_1_S    18
#define MOST_RETRIES   7

static unsigned long events;

static int destroy_pd(void *pd)
{
	return ib_dealloc_pd_user(pd, NULL);
}

/* Without fast registration, a kernel client can get no narrower rkey. */
struct ib_pd *nic_pd(void)
{
	static struct ib_pd *pd;

	if (!pd) {
		pd = assert_created(ib_alloc_pd(nic, IB_PD_UNSAFE_GLOBAL_RKEY));
		defer(STAGE_OBJECTS, destroy_pd, pd);
	}
	return pd;
}

static struct ib_port_attr port_attributes(void)
{
	struct ib_port_attr port;

	assert_ok(ib_query_port(nic, NIC_PORT, &port));
	return port;
}

struct rdma_ah_attr own_address(void)
{
	struct rdma_ah_attr path = { .type = rdma_ah_find_type(nic, NIC_PORT) };
	const struct ib_gid_attr *own;
	int err = 0;

	rdma_ah_set_port_num(&path, NIC_PORT);
	rdma_ah_set_dlid(&path, port_attributes().lid);

	own = rdma_get_gid_attr(nic, NIC_PORT, gid_index);
	assert_ok(PTR_ERR_OR_ZERO(own));
	rdma_ah_set_grh(&path, NULL, 0, gid_index, 64, 0);
	path.grh.dgid = own->gid;
	if (path.type == RDMA_AH_ATTR_TYPE_ROCE)
		err = rdma_read_gid_l2_fields(own, NULL, path.roce.dmac);
	rdma_put_gid_attr(own);
	assert_ok(err);
	return path;
}

static int destroy_buffer(void *object)
{
	struct buffer *buffer = object;

	dma_free_coherent(nic->dma_device, BUFFER_SIZE, buffer->bytes,
			  buffer->dma);
	return 0;
}

struct buffer *buffer_create(void)
{
	struct buffer *buffer = case_alloc(sizeof(*buffer));

	skip_unless(nic->dma_device, "the device does no DMA");
	buffer->bytes = assert_created(dma_alloc_coherent(
		nic->dma_device, BUFFER_SIZE, &buffer->dma, GFP_KERNEL));
	defer(STAGE_MEMORY, destroy_buffer, buffer);
	buffer_clear(buffer);
	return buffer;
}

void buffer_clear(struct buffer *buffer)
{
	memset(buffer->bytes, UNTOUCHED, BUFFER_SIZE);
}

void buffer_fill(struct buffer *buffer, u8 seed)
{
	for (unsigned int i = 0; i < BUFFER_SIZE; i++)
		buffer->bytes[i] = (seed + i) % 163;
}

static void count_completion(struct ib_cq *cq, void *count)
{
	atomic_inc(count);
}

static int destroy_cq(void *cq)
{
	return ib_destroy_cq_user(cq, NULL);
}

struct ib_cq *cq_create(unsigned int entries, int vector)
{
	struct ib_cq_init_attr attr = { .cqe = entries, .comp_vector = vector };
	atomic_t *count = case_alloc(sizeof(*count));
	struct ib_cq *cq;

	cq = assert_created(
		ib_create_cq(nic, count_completion, NULL, count, &attr));
	defer(STAGE_OBJECTS, destroy_cq, cq);
	return cq;
}

int cq_events(struct ib_cq *cq)
{
	return atomic_read(cq->cq_context);
}

static void note_event(struct ib_event *event, void *context)
{
	set_bit(event->event, &events);
}

bool event_seen(enum ib_event_type type)
{
	return test_bit(type, &events);
}

static int destroy_srq(void *srq)
{
	return ib_destroy_srq_user(srq, NULL);
}

struct ib_srq *srq_create(struct ib_srq_attr *granted)
{
	struct ib_srq_init_attr init = {
		.event_handler = note_event,
		.attr = { .max_wr = QUEUE_DEPTH, .max_sge = 3 },
	};
	struct ib_srq *srq;

	skip_unless(nic->attrs.max_srq, "the device has no SRQs");
	srq = assert_created(ib_create_srq(nic_pd(), &init));
	defer(STAGE_OBJECTS, destroy_srq, srq);
	*granted = init.attr;
	return srq;
}

static int destroy_qp(void *qp)
{
	return ib_destroy_qp(qp);
}

void side_create(struct side *side)
{
	struct ib_qp_init_attr init = {
		.event_handler = note_event,
		.qp_type = side->type ?: IB_QPT_RC,
		.sq_sig_type = side->signals_all ? IB_SIGNAL_ALL_WR :
						   IB_SIGNAL_REQ_WR,
		.srq = side->srq,
		.send_cq = side->send_cq ?: cq_create(8 * QUEUE_DEPTH, 0),
		.recv_cq = side->recv_cq ?: cq_create(8 * QUEUE_DEPTH, 0),
		.cap = side->cap,
	};

	init.cap.max_send_wr = init.cap.max_send_wr ?: QUEUE_DEPTH;
	init.cap.max_send_sge = init.cap.max_send_sge ?: MAX_SGES;
	if (!side->srq) {
		init.cap.max_recv_wr = init.cap.max_recv_wr ?: QUEUE_DEPTH;
		init.cap.max_recv_sge = init.cap.max_recv_sge ?: MAX_SGES;
	}

	side->buffer = buffer_create();
	side->qp = assert_created(ib_create_qp(nic_pd(), &init));
	defer(STAGE_QPS, destroy_qp, side->qp);
	side->type = init.qp_type;
	side->send_cq = init.send_cq;
	side->recv_cq = init.recv_cq;
	side->cap = init.cap;
}

void side_set_state(struct side *side, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	assert_ok(ib_modify_qp(side->qp, &attr, IB_QP_STATE));
}

void side_to_init(struct side *side)
{
	int mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = NIC_PORT,
		.qkey = QKEY,
		.qp_access_flags = IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_WRITE,
	};

	if (nic->attrs.atomic_cap != IB_ATOMIC_NONE)
		attr.qp_access_flags |= IB_ACCESS_REMOTE_ATOMIC;
	mask |= side->type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS;
	assert_ok(ib_modify_qp(side->qp, &attr, mask));
}

void side_to_rtr(struct side *side, const struct side *peer)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTR,
		.path_mtu = port_attributes().active_mtu,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = FIRST_PSN,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = RNR_TIMER_1_MS,
	};
	int mask = IB_QP_STATE;

	if (side->type != IB_QPT_UD) {
		attr.ah_attr = own_address();
		mask |= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			IB_QP_MIN_RNR_TIMER;
	}
	assert_ok(ib_modify_qp(side->qp, &attr, mask));
}

void side_to_rts(struct side *side)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.sq_psn = FIRST_PSN,
		.timeout = side->impatient ? TIMEOUT_4_MS : TIMEOUT_1_S,
		.retry_cnt = side->impatient ? 1 : MOST_RETRIES,
		.rnr_retry = side->impatient ? 1 : MOST_RETRIES,
		.max_rd_atomic = 4,
	};
	int mask = IB_QP_STATE | IB_QP_SQ_PSN;

	if (side->type != IB_QPT_UD)
		mask |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			IB_QP_MAX_QP_RD_ATOMIC;
	assert_ok(ib_modify_qp(side->qp, &attr, mask));
}

void pair_connect(struct pair *pair)
{
	side_to_init(&pair->from);
	side_to_init(&pair->to);
	side_to_rtr(&pair->from, &pair->to);
	side_to_rtr(&pair->to, &pair->from);
	side_to_rts(&pair->from);
	side_to_rts(&pair->to);
}

void pair_create(struct pair *pair)
{
	side_create(&pair->from);
	side_create(&pair->to);
	buffer_fill(pair->from.buffer, 1);
	pair_connect(pair);
}
