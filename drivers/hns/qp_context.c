// SPDX-License-Identifier: GPL-2.0
/* Turns a transition and its attributes into a change of a QP's context. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "queues.h"

/* The device sends a message in bursts of at least this size. */
#define BURST_BYTES    1024
#define LOG_BURST_SGES 3

#define MAX_ACK_TIMEOUT		   31
#define MAX_FAST_CLOCK_ACK_TIMEOUT 20
/* The only RNR timer that works on the fast clock. */
#define FAST_CLOCK_RNR_TIMER 1

static struct hns_fw *fw_of(const struct hns_qp *qp)
{
	return &to_hns_dev(qp->ibqp.device)->fw;
}

static void change_page(struct hns_qp_change *change, unsigned int field,
			dma_addr_t page)
{
	hns_change(change, field, page >> HNS_PAGE_SHIFT);
}

static void describe_links(struct hns_qp *qp, struct hns_qp_change *change)
{
	struct ib_qp *ibqp = &qp->ibqp;
	enum hns_service service = HNS_SERVICE_RC;

	if (hns_is_datagram(qp))
		service = HNS_SERVICE_UD;
	else if (hns_is_xrc(qp))
		service = HNS_SERVICE_XRC;

	hns_change(change, HNS_QPC_SERVICE, service);
	hns_change(change, HNS_QPC_PD, hns_pdn(ibqp->pd));
	hns_change(change, HNS_QPC_SEND_CQ, hns_cqn(ibqp->send_cq));
	hns_change(change, HNS_QPC_RECEIVE_CQ, hns_cqn(ibqp->recv_cq));
	if (ibqp->srq) {
		hns_change(change, HNS_QPC_HAS_SRQ, true);
		hns_change(change, HNS_QPC_SRQ,
			   to_hns_srq(ibqp->srq)->object.number);
	}
}

/* Keeps nothing of what an earlier connection has left. */
static void describe_new_qp(struct hns_qp *qp, struct hns_qp_change *change)
{
	struct hns_fw *fw = fw_of(qp);
	u32 size = fw->caps.entry_sizes[HNS_QP_TABLE];
	bool has_rq = qp->rq.depth;

	memset(change->keep, 0, size);
	hns_change(change, HNS_QPC_VLAN, HNS_NO_VLAN);
	hns_change(change, HNS_QPC_MAY_FAST_REGISTER, true);
	hns_change(change, HNS_QPC_OWNER_DOORBELL,
		   hns_has(fw, HNS_HAS_OWNER_DOORBELL));
	if (size == HNS_QPC_SIZE_HIP09)
		hns_change(change, HNS_QPC_STASHES,
			   hns_has(fw, HNS_HAS_CACHE_STASH));
	if (qp->xrcd) {
		hns_change(change, HNS_QPC_IS_XRC_TARGET, true);
		hns_change(change, HNS_QPC_QKEY_OR_XRCD, qp->xrcd->number);
	}

	hns_change(change, HNS_QPC_LOG_SQ_DEPTH, ilog2(qp->sq.depth));
	hns_change(change, HNS_QPC_LOG_EXTRA_SGES,
		   qp->extra.count ? ilog2(qp->extra.count) : 0);
	hns_change(change, HNS_QPC_LOG_RQ_DEPTH,
		   has_rq ? ilog2(qp->rq.depth) : HNS_NO_RQ);
	hns_change(change, HNS_QPC_LOG_RECEIVE_SGES,
		   has_rq ? ilog2(qp->rq.wqe_size / HNS_SGE_SIZE) : HNS_NO_RQ);
	hns_change(change, HNS_QPC_HAS_RQ_RECORD, !!qp->buffer->record);
	hns_change(change, HNS_QPC_RQ_RECORD,
		   qp->buffer->record_address >> HNS_RECORD_SHIFT);
}

static void describe_memory(struct hns_qp *qp, struct hns_qp_change *change)
{
	const struct hns_placement *place = &qp->buffer->place;
	const dma_addr_t *rq = place->starts[HNS_RQ_SECTION];
	struct hns_fw *fw = fw_of(qp);

	hns_change(change, HNS_QPC_ROOT, place->root >> HNS_ROOT_SHIFT);
	hns_change(change, HNS_QPC_POINTER_PAGE,
		   place->pointer_shift - HNS_PAGE_SHIFT);
	hns_change(change, HNS_QPC_DATA_PAGE,
		   place->page_shift - HNS_PAGE_SHIFT);
	hns_change(change, HNS_QPC_SQ_HOPS, fw->caps.sq_hops);
	hns_change(change, HNS_QPC_SGE_HOPS,
		   qp->extra.count ? fw->caps.sge_hops : 0);
	hns_change(change, HNS_QPC_RQ_HOPS,
		   qp->rq.depth ? fw->caps.rq_hops : 0);

	change_page(change, HNS_QPC_RQ_FIRST_PAGE, rq[0]);
	if (hns_has(fw, HNS_NEEDS_SECOND_RQ_PAGE))
		change_page(change, HNS_QPC_RQ_SECOND_PAGE, rq[1]);

	hns_change(change, HNS_QPC_SENT_READS,
		   qp->sent_reads >> HNS_SENT_READS_SHIFT);
	hns_change(change, HNS_QPC_SERVED_READS,
		   qp->served_reads >> HNS_SERVED_READS_SHIFT);
}

/* Acknowledgements come no more often than bursts, and windows need each one. */
static void describe_bursts(struct hns_qp *qp, struct hns_qp_change *change)
{
	u32 mtu = change->settings.mtu, burst = max_t(u32, mtu, BURST_BYTES);
	u32 acked = max(burst, fw_of(qp)->caps.bytes_per_ack);

	hns_change(change, HNS_QPC_LOG_BURST_PACKETS, ilog2(burst / mtu));
	hns_change(change, HNS_QPC_LOG_BURST_SGES, LOG_BURST_SGES);
	hns_change(change, HNS_QPC_LOG_PACKETS_PER_ACK,
		   ilog2((hns_uses_window(qp) ? burst : acked) / mtu));
}

static void describe_responder(struct hns_qp *qp, struct hns_qp_change *change,
			       const struct ib_qp_attr *attr, int mask)
{
	static const u8 no_mac[ETH_ALEN];
	const u8 *mac = mask & IB_QP_AV ? attr->ah_attr.roce.dmac : no_mac;
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	enum ib_qp_type type = qp->ibqp.qp_type;

	change->settings.mtu = ib_mtu_enum_to_int(
		mask & IB_QP_PATH_MTU ? attr->path_mtu : IB_MTU_4096);
	describe_memory(qp, change);
	describe_bursts(qp, change);

	hns_change(change, HNS_QPC_HEEDS_CREDITS, true);
	hns_change(change, HNS_QPC_SIGNALS_ON_REQUEST, !qp->signals_all);
	hns_change(change, HNS_QPC_RECEIVE_MSN, 0);
	hns_change(change, HNS_QPC_LAST_REQUEST, 0);
	hns_change(change, HNS_QPC_RNR_CLOCK, 0);
	hns_change(change, HNS_QPC_SERVED_READS_INDICES, 0);

	hns_set_bytes(change->words, HNS_QPC_PEER_MAC, mac);
	hns_set(change->keep, HNS_QPC_PEER_MAC, 0);
	/* Other QPs reach their own port through the chip's switch. */
	if (qp->is_mr_fence || ether_addr_equal_unaligned(mac, dev->mac))
		hns_change(change, HNS_QPC_LOOPS_BACK, qp->is_mr_fence);

	if (type == IB_QPT_RC && qp->config & HNS_ROCE_RQ_INLINE_FLAGS)
		hns_change(change, HNS_QPC_INLINE_RECEIVE, true);
	if ((type == IB_QPT_RC || type == IB_QPT_XRC_TGT) &&
	    qp->config & HNS_ROCE_CQE_INLINE_FLAGS)
		hns_change(change, HNS_QPC_INLINE_CQE, true);
}

static void describe_requester(struct hns_qp *qp, struct hns_qp_change *change)
{
	static const u32 start_at_zero[] = {
		HNS_QPC_SENT_READS_HEAD, HNS_QPC_SENT_READS_TAIL,
		HNS_QPC_SENT_READS_SGE,	 HNS_QPC_SENT_READS_PSN,
		HNS_QPC_ACKED_MSN,	 HNS_QPC_LAST_ACK,
		HNS_QPC_RETRY_MSN,	 HNS_QPC_RETRY_CHECK,
	};
	const struct hns_placement *place = &qp->buffer->place;
	unsigned int i;

	change_page(change, HNS_QPC_SQ_FIRST_PAGE,
		    place->starts[HNS_SQ_SECTION][0]);
	change_page(change, HNS_QPC_ACKED_SQ_PAGE,
		    place->starts[HNS_SQ_SECTION][0]);
	change_page(change, HNS_QPC_SGE_FIRST_PAGE,
		    place->starts[HNS_SGE_SECTION][0]);
	for (i = 0; i < ARRAY_SIZE(start_at_zero); i++)
		hns_change(change, start_at_zero[i], 0);
}

static u32 read_record(const __le32 *record)
{
	return record ? le32_to_cpu(READ_ONCE(*record)) : 0;
}

/* The device flushes each queue up to the producer index that it is given. */
static int describe_flush(struct hns_qp *qp, struct hns_qp_change *change)
{
	const __le32 *sq = qp->sq_record.cpu, *rq = qp->buffer->record;

	if (qp->xrcd)
		return 0;
	if (qp->is_user && ((qp->can_send && !sq) || (qp->rq.depth && !rq)))
		return verbena_refuse(to_hns_dev(qp->ibqp.device), -EINVAL,
				      "flushing needs doorbell records");

	/* Whoever posts after the heads are read asks for another flush. */
	if (!qp->is_user)
		WRITE_ONCE(qp->has_failed, true);

	hns_change(change, HNS_QPC_SQ_PRODUCER,
		   qp->is_user ? read_record(sq) : hns_wq_head(&qp->sq));
	if (!qp->ibqp.srq && !hns_is_xrc(qp))
		hns_change(change, HNS_QPC_RQ_PRODUCER,
			   qp->is_user ? read_record(rq) :
					 hns_wq_head(&qp->rq));
	return 0;
}

static int describe_path(struct hns_qp *qp, struct hns_qp_change *change,
			 const struct ib_qp_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(&attr->ah_attr);
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	struct hns_path *path = &change->settings.path;
	int err = 0;

	if (qp->is_mr_fence)
		path->service_level = rdma_ah_get_sl(&attr->ah_attr);
	else
		err = hns_find_path(dev, &attr->ah_attr, path);
	hns_change(change, HNS_QPC_SERVICE_LEVEL, path->service_level);
	if (err || qp->is_mr_fence)
		return err;

	change->settings.asked_traffic_class = route->traffic_class;
	hns_change(change, HNS_QPC_TRAFFIC_CLASS, path->traffic_class);
	hns_change(change, HNS_QPC_FLOW_LABEL, route->flow_label);
	hns_change(change, HNS_QPC_HOP_LIMIT, route->hop_limit);
	hns_change(change, HNS_QPC_GID_INDEX, route->sgid_index);
	memcpy((u8 *)change->words + HNS_QPC_PEER_GID_OFFSET, &route->dgid,
	       sizeof(route->dgid));
	memset((u8 *)change->keep + HNS_QPC_PEER_GID_OFFSET, 0,
	       sizeof(route->dgid));

	hns_change(change, HNS_QPC_VLAN, path->vlan);
	if (path->vlan < VLAN_N_VID &&
	    !hns_has(&dev->fw, HNS_HAS_ADDRESS_TABLE)) {
		hns_change(change, HNS_QPC_SENDS_VLAN, true);
		hns_change(change, HNS_QPC_RECEIVES_VLAN, true);
	}

	hns_change(change, HNS_QPC_UDP_PORT, 0);
	if (!path->is_udp)
		return 0;

	hns_change(change, HNS_QPC_UDP_PORT,
		   rdma_get_udp_sport(route->flow_label, qp->object.number,
				      attr->dest_qp_num));
	return hns_describe_congestion(qp, change, &route->dgid);
}

static void describe_access(struct hns_qp_change *change,
			    const struct ib_qp_attr *attr, int mask)
{
	struct hns_qp_settings *settings = &change->settings;
	bool reads, atomics;

	if (mask & IB_QP_ACCESS_FLAGS)
		settings->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		settings->served_reads = attr->max_dest_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC && settings->served_reads)
		hns_change(change, HNS_QPC_LOG_SERVED_READS,
			   order_base_2(settings->served_reads));

	/* The context cannot say "no outstanding reads" in any other way. */
	reads = settings->served_reads &&
		settings->access & IB_ACCESS_REMOTE_READ;
	atomics = settings->served_reads &&
		  settings->access & IB_ACCESS_REMOTE_ATOMIC;
	hns_change(change, HNS_QPC_REMOTE_READ, reads);
	hns_change(change, HNS_QPC_REMOTE_ATOMIC, atomics);
	hns_change(change, HNS_QPC_EXTENDED_ATOMIC, atomics);
	hns_change(change, HNS_QPC_REMOTE_WRITE,
		   !!(settings->access & IB_ACCESS_REMOTE_WRITE));
}

static void describe_retries(struct hns_qp *qp, struct hns_qp_change *change,
			     const struct ib_qp_attr *attr, int mask)
{
	bool is_fast = hns_has(fw_of(qp), HNS_HAS_FAST_CLOCK);
	u8 longest = is_fast ? MAX_FAST_CLOCK_ACK_TIMEOUT : MAX_ACK_TIMEOUT;

	/* Connection managers ask for more than fits, and expect no error. */
	if (mask & IB_QP_TIMEOUT && attr->timeout <= longest)
		hns_change(change, HNS_QPC_ACK_TIMEOUT,
			   attr->timeout +
				   (is_fast ? HNS_ACK_TIMEOUT_BIAS_HIP08 : 0));
	if (mask & IB_QP_MIN_RNR_TIMER)
		hns_change(change, HNS_QPC_MIN_RNR_TIMER,
			   is_fast ? FAST_CLOCK_RNR_TIMER :
				     attr->min_rnr_timer);
	if (mask & IB_QP_RETRY_CNT) {
		hns_change(change, HNS_QPC_RETRIES, attr->retry_cnt);
		hns_change(change, HNS_QPC_RETRIES_LEFT, attr->retry_cnt);
	}
	if (mask & IB_QP_RNR_RETRY) {
		hns_change(change, HNS_QPC_RNR_RETRIES, attr->rnr_retry);
		hns_change(change, HNS_QPC_RNR_RETRIES_LEFT, attr->rnr_retry);
	}
}

static void describe_attributes(struct hns_qp *qp, struct hns_qp_change *change,
				const struct ib_qp_attr *attr, int mask)
{
	static const u32 send_psns[] = {
		HNS_QPC_SEND_PSN,  HNS_QPC_HIGHEST_PSN,	    HNS_QPC_ACK_PSN,
		HNS_QPC_RETRY_PSN, HNS_QPC_RETRY_FIRST_PSN,
	};
	unsigned int i;

	for (i = 0; mask & IB_QP_SQ_PSN && i < ARRAY_SIZE(send_psns); i++)
		hns_change(change, send_psns[i], attr->sq_psn);
	if (mask & IB_QP_RQ_PSN) {
		hns_change(change, HNS_QPC_RECEIVE_PSN, attr->rq_psn);
		hns_change(change, HNS_QPC_ANSWERED_PSN, attr->rq_psn - 1);
	}
	if (mask & IB_QP_DEST_QPN)
		hns_change(change, HNS_QPC_PEER_QP, attr->dest_qp_num);
	if (mask & IB_QP_PATH_MTU)
		hns_change(change, HNS_QPC_MTU, attr->path_mtu);
	if (mask & IB_QP_QKEY) {
		change->settings.qkey = attr->qkey;
		hns_change(change, HNS_QPC_QKEY_OR_XRCD, attr->qkey);
	}
	if (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic)
		hns_change(change, HNS_QPC_LOG_SENT_READS,
			   order_base_2(attr->max_rd_atomic));
	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC))
		describe_access(change, attr, mask);
	describe_retries(qp, change, attr, mask);
}

/**
 * hns_qp_describe_change() - Prepare the command for a transition
 * @qp: the QP
 * @change: receives the command's input, and the settings that follow from it
 * @from: the QP's state
 * @to: the next one, which is legal
 * @attr: the attributes, which are within the limits
 * @mask: those that are given
 *
 * Return: 0, or an errno with nothing to undo.
 */
int hns_qp_describe_change(struct hns_qp *qp, struct hns_qp_change *change,
			   enum ib_qp_state from, enum ib_qp_state to,
			   const struct ib_qp_attr *attr, int mask)
{
	static const u8 states[] = {
		[IB_QPS_RESET] = HNS_QP_RESET, [IB_QPS_INIT] = HNS_QP_INIT,
		[IB_QPS_RTR] = HNS_QP_RTR,     [IB_QPS_RTS] = HNS_QP_RTS,
		[IB_QPS_ERR] = HNS_QP_ERR,
	};
	u32 size = fw_of(qp)->caps.entry_sizes[HNS_QP_TABLE];

	lockdep_assert_held(&qp->lock);

	change->keep = change->words + size / sizeof(__le32);
	memset(change->words, 0, size);
	memset(change->keep, 0xff, size);
	change->settings = qp->settings;

	/* The rest stays: the old room for reads decides the access in INIT. */
	if (to == IB_QPS_RESET) {
		change->settings.destination = 0;
		change->settings.asked_traffic_class = 0;
	}
	if (to == IB_QPS_INIT && from == IB_QPS_RESET)
		describe_new_qp(qp, change);
	if (to == IB_QPS_INIT)
		describe_links(qp, change);
	if (to == IB_QPS_RTR)
		describe_responder(qp, change, attr, mask);
	if (to == IB_QPS_RTS && from == IB_QPS_RTR)
		describe_requester(qp, change);

	hns_change(change, HNS_QPC_STATE, states[to]);
	hns_change(change, HNS_QPC_GIVES_NO_CREDITS,
		   qp->ibqp.srq || hns_is_xrc(qp));
	describe_attributes(qp, change, attr, mask);

	if (to == IB_QPS_ERR)
		return describe_flush(qp, change);
	return mask & IB_QP_AV ? describe_path(qp, change, attr) : 0;
}
