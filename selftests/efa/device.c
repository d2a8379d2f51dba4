// SPDX-License-Identifier: GPL-2.0
/* What an EFA device reports, and that each feature follows its firmware. */
#include <unistd.h>

#include "lib/counters.h"
#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define PCI_VENDOR_AMAZON 0x1d0f

#define CAP(name) EFA_QUERY_DEVICE_CAPS_##name

/* What Verbena does not implement, and so must not advertise. */
#define INTREE_ONLY_CAPS (CAP(CQ_WITH_EXT_MEM) | CAP(COMP_CNTR))

static void identity(void)
{
	struct nic nic = efa_open();

	assert_eq(nic.limits.vendor_id, PCI_VENDOR_AMAZON);
	assert_eq(
		nic.limits.hw_ver,
		read_number("/sys/class/infiniband/%s/device/subsystem_device",
			    device_name()));
	assert_eq(nic.context->device->node_type, IBV_NODE_UNSPECIFIED);
	assert_eq(nic.limits.phys_port_cnt, 1);
	assert_eq(nic.limits.max_pkeys, 1);
	assert_eq(nic.port.link_layer, IBV_LINK_LAYER_UNSPECIFIED);
	assert_eq(nic.port.gid_tbl_len, 1);
	assert_eq(nic.port.pkey_tbl_len, 1);
}

static void generic_limits_agree_with_efadv(void)
{
	struct nic nic = efa_open();
	struct efadv_device_attr efa = efa_limits(&nic);

	assert_ge(efa.max_sq_wr, nic.limits.max_qp_wr);
	assert_ge(efa.max_rq_wr, nic.limits.max_qp_wr);
	assert_eq(nic.limits.max_sge, efa.max_sq_sge < efa.max_rq_sge ?
					      efa.max_sq_sge :
					      efa.max_rq_sge);
	assert_ge(efa.inline_buf_size, INLINE_SIZE);
	if (efa_has(&nic, FEATURE_RDMA_READ)) {
		assert_ge(efa.max_rdma_size, nic.port.max_msg_sz);
		assert_ge(nic.limits.max_sge_rd, 1);
	}
}

static void what_efa_lacks_is_not_advertised(void)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1,
						   .max_sge = 1 } };
	struct nic nic = efa_open();

	assert_eq(nic.limits.atomic_cap, IBV_ATOMIC_NONE);
	assert_eq(nic.limits.max_mw, 0);
	assert_eq(nic.limits.max_mcast_grp, 0);
	assert_eq(nic.limits.max_srq, 0);
	assert_refused(ibv_create_srq(nic.pd, &srq), EOPNOTSUPP);
}

static void data_in_order_follows_its_bit(void)
{
	struct raw_context raw = raw_open();
	struct nic nic = efa_open();
	int order;

	require_library(LIBRARY_HAS_DATA_IN_ORDER, "in-order capabilities");
	order = ibv_query_qp_data_in_order(
		srd_create(&nic), IBV_WR_SEND,
		IBV_QUERY_QP_DATA_IN_ORDER_RETURN_CAPS);
	assert_eq(order, raw.device.device_caps & CAP(DATA_POLLING_128) ?
				 IBV_QUERY_QP_DATA_IN_ORDER_ALIGNED_128_BYTES :
				 0);
}

static int try_access(int access)
{
	struct nic nic = efa_open();

	return ibv_reg_mr(nic.pd, memory_alloc(64), 64, access) ? 0 : errno;
}

static int try_qp_flag(const struct raw_context *raw, uint16_t flag)
{
	struct raw_qp qp = raw_srd_defaults(raw);
	struct raw_cq cq = raw_cq_defaults(raw);

	/* Wide request IDs need room in the completion too. */
	if (flag == EFA_CREATE_QP_WITH_SQ_64_BIT_REQ_ID &&
	    raw->device.device_caps & CAP(SQ_64_BIT_REQ_ID)) {
		cq.request.flags = EFA_CREATE_CQ_WITH_SQ_COMP_64_BIT_REQ_ID;
		assert_ok(raw_create_cq(raw, &cq, NULL));
		qp.core.send_cq_handle = cq.handle;
	}
	qp.request.flags = flag;
	return raw_create_qp(raw, &qp, NULL);
}

static int outcome(const struct raw_context *raw, uint32_t capability)
{
	return raw->device.device_caps & capability ? 0 : EOPNOTSUPP;
}

/* Raw calls, because the library would refuse what is not advertised. */
static void accepts_exactly_what_it_advertises(void)
{
	struct raw_context raw = raw_open();

	assert_errno(try_access(REMOTE_READABLE),
		     outcome(&raw, CAP(RDMA_READ)));
	assert_errno(try_access(REMOTE_WRITABLE),
		     outcome(&raw, CAP(RDMA_WRITE)));
	assert_errno(try_qp_flag(&raw,
				 EFA_CREATE_QP_WITH_UNSOLICITED_WRITE_RECV),
		     outcome(&raw, CAP(UNSOLICITED_WRITE_RECV)));
	assert_errno(try_qp_flag(&raw, EFA_CREATE_QP_WITH_SQ_64_BIT_REQ_ID),
		     outcome(&raw, CAP(SQ_64_BIT_REQ_ID)));
}

static uint32_t advertised_capabilities(void)
{
	struct raw_context raw = raw_open();

	assert_ok(close(raw.file.fd));
	if (!driver_is_verbena())
		return raw.device.device_caps & ~INTREE_ONLY_CAPS;
	return raw.device.device_caps;
}

static const struct {
	const char *model_name;
	uint32_t bit;
} optional[] = {
	{ "rdma-read", CAP(RDMA_READ) },
	{ "rdma-write", CAP(RDMA_WRITE) },
	{ "rnr-retry", CAP(RNR_RETRY) },
	{ "data-polling-128", CAP(DATA_POLLING_128) },
	{ "unsolicited-write-recv", CAP(UNSOLICITED_WRITE_RECV) },
	{ "sq-64-bit-req-id", CAP(SQ_64_BIT_REQ_ID) },
};

static uint32_t all_capabilities(void)
{
	uint32_t bits = CAP(CQ_WITH_SGID) | CAP(CQ_NOTIFICATIONS);

	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		bits |= optional[i].bit;
	return bits;
}

static void model_offers_every_feature(void)
{
	require_efa_model();
	assert_eq(advertised_capabilities(), all_capabilities());
}

static void withdrawn(long bit)
{
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		if (optional[i].bit == bit)
			model_withdraw_capability(optional[i].model_name);
	device_rebind();

	/* Only Verbena knows that the one is useless without the other. */
	if (bit == CAP(RDMA_WRITE) && driver_is_verbena())
		bit |= CAP(UNSOLICITED_WRITE_RECV);
	assert_eq(advertised_capabilities(), all_capabilities() & ~bit);
	accepts_exactly_what_it_advertises();
	assert_device_works();

	/* The driver must not ask for the statistics of an absent feature. */
	assert_eq(port_counter("rdma_write_wr_err"), 0);
	counters_refresh();
	assert_eq(device_counter("cmds_err"), 0);
}

const struct test tests[] = {
	TEST(identity),
	TEST(generic_limits_agree_with_efadv),
	TEST(what_efa_lacks_is_not_advertised),
	TEST(data_in_order_follows_its_bit),
	TEST(accepts_exactly_what_it_advertises),
	TEST(model_offers_every_feature),
	TEST_WITH(withdrawn, "rdma_read", CAP(RDMA_READ)),
	TEST_WITH(withdrawn, "rdma_write", CAP(RDMA_WRITE)),
	TEST_WITH(withdrawn, "rnr_retry", CAP(RNR_RETRY)),
	TEST_WITH(withdrawn, "data_polling", CAP(DATA_POLLING_128)),
	TEST_WITH(withdrawn, "unsolicited", CAP(UNSOLICITED_WRITE_RECV)),
	TEST_WITH(withdrawn, "wide_request_ids", CAP(SQ_64_BIT_REQ_ID)),
	{},
};
