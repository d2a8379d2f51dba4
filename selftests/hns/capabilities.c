// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware with and without each optional feature, and with each depth of page
 * lists. The model objects to any use of what it has not offered. A reload is
 * slow, so each case withdraws several.
 */
#include <stdlib.h>
#include <string.h>

#include "lib/hns.h"
#include "lib/hns_uverbs.h"
#include "lib/objects.h"
#include "lib/srq_cases.h"

#define DEFAULT_HOPS "table-hops=1 buffer-hops=1 wqe-hops=2"

enum feature {
	ATOMICS,
	CQ_RECORD,
	QP_RECORD,
	REREGISTRATION,
	SRQS,
	/* HIP08 shows none of the rest. */
	FAST_REGISTRATION,
	DIRECT_WQES,
	SRQ_RECORD,
	XRC_QPS,
	/* In the order of their bits. */
	DCQCN,
	LDCP,
	HC3,
	DIP,
	FEATURES,
};

#define HAS(feature) (1U << (feature))

static const char *const names[FEATURES] = {
	"atomic",
	"cq-record-doorbell",
	"qp-record-doorbell",
	"rereg-mr",
	"srq",
	"fast-registration",
	"direct-wqe",
	"srq-record-doorbell",
	"xrc",
	"dcqcn",
	"ldcp",
	"hc3",
	"dip",
};

const struct family *const family = &hns_family;

static unsigned int usual_features(void)
{
	if (is_hip08())
		return HAS(FAST_REGISTRATION) - 1;
	return HAS(FEATURES) - 1 -
	       (LIBRARY_HAS_DIRECT_WQES ? 0 : HAS(DIRECT_WQES));
}

static void note(unsigned int *seen, enum feature feature, bool is_there)
{
	*seen |= is_there ? HAS(feature) : 0;
}

/* What is advertised must work, and what is not must be refused. */
static unsigned int features_in_verbs(void)
{
	struct nic nic = hns_open();
	struct buffer region = buffer_alloc(nic.pd, 8, 0);
	unsigned int flags = nic.limits.device_cap_flags, seen = 0;
	struct ibv_qp_init_attr_ex initiator = connection_defaults(&nic, XRC);

	objects_belong_to(&nic);
	note(&seen, ATOMICS, nic.limits.atomic_cap);
	note(&seen, SRQS, nic.limits.max_srq);
	note(&seen, XRC_QPS, flags & IBV_DEVICE_XRC);
	note(&seen, FAST_REGISTRATION, flags & IBV_DEVICE_MEM_MGT_EXTENSIONS);
	note(&seen, REREGISTRATION,
	     !ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_PD, nic.pd, NULL, 0,
			   0));

	assert_eq(!object_create_srq(), !(seen & HAS(SRQS)));
	assert_eq(!object_create_xrcd(), !(seen & HAS(XRC_QPS)));
	assert_eq(!ibv_create_qp_ex(nic.context, &initiator),
		  !(seen & HAS(XRC_QPS)));
	return seen;
}

static unsigned int features_in_driver_data(void)
{
	struct hns_raw raw = hns_raw_open();
	struct hns_raw_srq srq = hns_raw_srq_defaults(&raw);
	struct hns_raw_qp qp = hns_raw_qp_defaults(&raw);
	unsigned int seen = raw.context.congest_type << DCQCN;

	assert_ok(hns_raw_create_qp(&raw, &qp, NULL));
	note(&seen, CQ_RECORD,
	     raw.cq.response.cap_flags & HNS_ROCE_CQ_FLAG_RECORD_DB);
	note(&seen, QP_RECORD,
	     qp.response.cap_flags & HNS_ROCE_QP_CAP_RQ_RECORD_DB);
	note(&seen, DIRECT_WQES,
	     qp.response.cap_flags & HNS_ROCE_QP_CAP_DIRECT_WQE);
	note(&seen, SRQ_RECORD,
	     !hns_raw_create_srq(&raw, &srq, NULL) &&
		     srq.response.cap_flags & HNS_ROCE_RSP_SRQ_CAP_RECORD_DB);

	qp.request.comp_mask = HNS_ROCE_CREATE_QP_MASK_CONGEST_TYPE;
	for (int algorithm = DCQCN; algorithm <= DIP && !is_hip08();
	     algorithm++) {
		qp.request.cong_type_flags = algorithm - DCQCN;
		assert_errno(hns_raw_create_qp(&raw, &qp, NULL),
			     seen & HAS(algorithm) ? 0 : EOPNOTSUPP);
	}
	return seen;
}

static void assert_features(unsigned int expected)
{
	assert_eq(features_in_verbs() | features_in_driver_data(), expected);
}

static void withdraw(unsigned int features, const char *hops)
{
	char settings[160], restore[160] = DEFAULT_HOPS;

	require_hns();
	strcpy(settings, hops);
	for (int i = 0; i < FEATURES; i++) {
		if (features & usual_features() & HAS(i)) {
			strcat(strcat(settings, " no-cap="), names[i]);
			strcat(strcat(restore, " cap="), names[i]);
		}
	}
	reload_with(settings, restore);
	assert_features(usual_features() & ~features);
}

static void assert_queues_work(void)
{
	struct pair pair = hns_pair(RC);

	assert_delivers(&pair, 3000);
	if (pair.nic.limits.max_srq) {
		pair = rc_into(&pair.nic, srq_create(&pair.nic));
		assert_delivers(&pair, 3000);
	}
}

static void with_everything(void)
{
	require_hns();
	require_model();
	assert_features(usual_features());
}

static void without_records_and_table_hops(void)
{
	withdraw(HAS(CQ_RECORD) | HAS(SRQ_RECORD) | HAS(ATOMICS) | HAS(LDCP),
		 "table-hops=0 buffer-hops=2 wqe-hops=1");
	assert_queues_work();
}

static void without_xrc_and_with_most_hops(void)
{
	withdraw(HAS(XRC_QPS) | HAS(QP_RECORD) | HAS(DIRECT_WQES) | HAS(HC3),
		 "table-hops=2 buffer-hops=3 wqe-hops=3");
	assert_queues_work();
}

static void without_srqs_and_registration_options(void)
{
	withdraw(HAS(SRQS) | HAS(SRQ_RECORD) | HAS(REREGISTRATION) |
			 HAS(FAST_REGISTRATION) | HAS(DIP),
		 "");
	assert_queues_work();
}

static void without_roce_v2(void)
{
	struct ibv_gid_entry entry;
	struct pair pair;
	struct nic nic;

	require_hns();
	require_model();
	device_rebind_at_end();
	lab_set_until_end("no-cap=roce-v2", "cap=roce-v2");
	assert_ok(device_unbind());
	assert_ok(device_bind());

	/* The default GID would be there twice, once for each version. */
	assert_ok(setenv("RDMA_GID", "0", 1));
	nic = hns_open();
	for (int index = 0; index < 4; index++)
		if (!ibv_query_gid_ex(nic.context, NIC_PORT, index, &entry, 0))
			assert_eq(entry.gid_type, IBV_GID_TYPE_ROCE_V1);
	pair = connected_pair(&nic, RC);
	assert_delivers(&pair, 3000);
}

/* The model checks each share, and that each function is cleared in turn. */
static void with_virtual_functions(void)
{
	require_hip09();
	reload_with("functions=3", "functions=1");
	assert_queues_work();
}

const struct test tests[] = {
	TEST(with_everything),
	TEST(without_records_and_table_hops),
	TEST(without_xrc_and_with_most_hops),
	TEST(without_srqs_and_registration_options),
	TEST(without_roce_v2),
	TEST(with_virtual_functions),
	{},
};
