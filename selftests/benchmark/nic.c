// SPDX-License-Identifier: GPL-2.0
/* The device under test, and its objects in the shapes that all parts use. */
#include <infiniband/efadv.h>
#include <netinet/in.h>
#include <string.h>

#include "bench.h"

#define AMAZON	    0x1d0f
#define QUEUE_DEPTH 64
#define QKEY	    0x11223344

struct ibv_device *find_device(void)
{
	static struct ibv_device **list;

	if (!list)
		list = need(ibv_get_device_list(NULL), "listing devices");
	for (struct ibv_device **each = list; *each; each++) {
		if (!options.device ||
		    !strcmp(ibv_get_device_name(*each), options.device))
			return *each;
	}
	errx(EXIT_FAILURE, "there is no device %s", options.device ?: "at all");
}

static int choose_gid(const struct nic *nic)
{
	struct ibv_gid_entry entry;

	if (nic->port.link_layer != IBV_LINK_LAYER_ETHERNET)
		return 0;

	for (int i = 0; i < nic->port.gid_tbl_len; i++) {
		if (!ibv_query_gid_ex(nic->context, NIC_PORT, i, &entry, 0) &&
		    entry.gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    IN6_IS_ADDR_V4MAPPED(entry.gid.raw))
			return i;
	}
	return 0;
}

/* The queries that a program makes before it connects. */
void nic_identify(struct nic *nic)
{
	struct ibv_device_attr_ex device;

	check(ibv_query_device_ex(nic->context, NULL, &device), "query_device");
	nic->limits = device.orig_attr;
	check(ibv_query_port(nic->context, NIC_PORT, &nic->port), "query_port");
	if (nic->port.state != IBV_PORT_ACTIVE)
		errx(EXIT_FAILURE, "the port is not active");

	if (options.gid_index < 0)
		options.gid_index = choose_gid(nic);
	nic->self = (struct ibv_ah_attr){
		.grh = { .sgid_index = options.gid_index, .hop_limit = 64 },
		.dlid = nic->port.lid,
		.is_global = nic->port.link_layer != IBV_LINK_LAYER_INFINIBAND,
		.port_num = NIC_PORT,
	};
	check(ibv_query_gid(nic->context, NIC_PORT, options.gid_index,
			    &nic->self.grh.dgid),
	      "query_gid");
}

void nic_open(struct nic *nic)
{
	nic->context = need(ibv_open_device(find_device()), "open");
	nic_identify(nic);
	nic->pd = need(ibv_alloc_pd(nic->context), "alloc_pd");
	nic->cq = create_cq(nic);
}

void nic_close(struct nic *nic)
{
	check(ibv_destroy_cq(nic->cq), "destroy_cq");
	check(ibv_dealloc_pd(nic->pd), "dealloc_pd");
	check(ibv_close_device(nic->context), "close");
}

bool nic_is_efa(const struct nic *nic)
{
	return nic->limits.vendor_id == AMAZON;
}

struct ibv_cq *create_cq(const struct nic *nic)
{
	return need(ibv_create_cq(nic->context, QUEUE_DEPTH, NULL, NULL, 0),
		    "create_cq");
}

struct ibv_srq *create_srq(const struct nic *nic)
{
	struct ibv_srq_init_attr init = { .attr = { QUEUE_DEPTH, 1, 0 } };

	return need(ibv_create_srq(nic->pd, &init), "create_srq");
}

struct ibv_mr *reg_mr(const struct nic *nic, void *start, size_t length)
{
	return need(ibv_reg_mr(nic->pd, start, length, IBV_ACCESS_LOCAL_WRITE),
		    "reg_mr");
}

struct ibv_mr *reg_page(const struct nic *nic)
{
	static _Alignas(4 * KIB) char page[4 * KIB];

	return reg_mr(nic, page, sizeof(page));
}

struct ibv_qp *create_qp(const struct nic *nic)
{
	struct ibv_qp_init_attr init = {
		.qp_type = nic_is_efa(nic) ? IBV_QPT_DRIVER : IBV_QPT_RC,
		.send_cq = nic->cq,
		.recv_cq = nic->cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};

	if (nic_is_efa(nic))
		return need(efadv_create_driver_qp(nic->pd, &init,
						   EFADV_QP_DRIVER_TYPE_SRD),
			    "create_qp");
	return need(ibv_create_qp(nic->pd, &init), "create_qp");
}

void modify_qp(const struct nic *nic, struct ibv_qp *qp,
	       enum ibv_qp_state state)
{
	static const int srd[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	static const int rc[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = NIC_PORT,
		.qkey = QKEY,
		.ah_attr = nic->self,
		.path_mtu = nic->port.active_mtu,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 1,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	int mask = nic_is_efa(nic) ? srd[state] : rc[state];

	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "modify_qp");
}
