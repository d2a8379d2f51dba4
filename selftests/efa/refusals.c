// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that the driver must refuse before it asks firmware for anything.
 * Most are raw, because the library would refuse them first.
 */
#include "lib/efa.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define KNOWN_QP_FLAGS                               \
	(EFA_CREATE_QP_WITH_UNSOLICITED_WRITE_RECV | \
	 EFA_CREATE_QP_WITH_SQ_64_BIT_REQ_ID)
#define KNOWN_CQ_FLAGS                                                     \
	(EFA_CREATE_CQ_WITH_COMPLETION_CHANNEL | EFA_CREATE_CQ_WITH_SGID | \
	 EFA_CREATE_CQ_WITH_SQ_COMP_64_BIT_REQ_ID)

/* At the end of the request for a QP, and of that for a CQ. */
#define RESERVED_BYTES 5

static struct raw_context raw;
static uint64_t commands_at_start;

static void set_up(void)
{
	raw = raw_open();
	commands_at_start = firmware_commands();
}

static void assert_firmware_not_asked(void)
{
	assert_eq(firmware_commands(), commands_at_start);
}

/* Change one member of a valid request, and expect @error. */
#define assert_qp_refused(member, value, error)                      \
	do {                                                         \
		struct raw_qp qp = raw_srd_defaults(&raw);           \
		qp.member = (value);                                 \
		assert_errno(raw_create_qp(&raw, &qp, NULL), error); \
	} while (0)

#define assert_cq_refused(member, value, error)                      \
	do {                                                         \
		struct raw_cq cq = raw_cq_defaults(&raw);            \
		cq.member = (value);                                 \
		assert_errno(raw_create_cq(&raw, &cq, NULL), error); \
	} while (0)

static void qp_unknown_flags(void)
{
	set_up();
	for (int bit = 0; bit < 32; bit++) {
		test_step("bit %d", bit);
		assert_qp_refused(request.comp_mask, 1U << bit, EOPNOTSUPP);
		if (bit < 16 && !(KNOWN_QP_FLAGS & 1U << bit))
			assert_qp_refused(request.flags, 1U << bit, EOPNOTSUPP);
	}
	assert_qp_refused(core.create_flags,
			  IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK,
			  EOPNOTSUPP);
	assert_firmware_not_asked();
}

static void qp_reserved_bytes(void)
{
	set_up();
	for (size_t i = 0; i < RESERVED_BYTES; i++) {
		test_step("byte %zu", i);
		assert_qp_refused(request.reserved_98[i], 1, EINVAL);
	}
	assert_firmware_not_asked();
}

static void qp_other_types(void)
{
	set_up();
	assert_qp_refused(core.qp_type, IB_UVERBS_QPT_RC, EOPNOTSUPP);
	assert_qp_refused(core.qp_type, IB_UVERBS_QPT_UC, EOPNOTSUPP);
	assert_qp_refused(request.driver_qp_type, EFA_QP_DRIVER_TYPE_SRD + 1,
			  EOPNOTSUPP);
	assert_firmware_not_asked();
}

static void qp_unsolicited_on_ud(void)
{
	struct raw_qp ud;

	require_verbena("passes this flag on for UD too");
	set_up();
	ud = raw_srd_defaults(&raw);
	ud.core.qp_type = IB_UVERBS_QPT_UD;
	ud.request.flags = EFA_CREATE_QP_WITH_UNSOLICITED_WRITE_RECV;
	assert_errno(raw_create_qp(&raw, &ud, NULL), EOPNOTSUPP);
	assert_firmware_not_asked();
}

static void qp_beyond_the_limits(void)
{
	uint32_t max_inline;

	set_up();
	max_inline = raw.context.inline_buf_size_ex ?:
						      raw.context.inline_buf_size;
	assert_qp_refused(core.max_send_wr, raw.device.max_sq_wr + 1, EINVAL);
	assert_qp_refused(core.max_recv_wr, raw.device.max_rq_wr + 1, EINVAL);
	assert_qp_refused(core.max_send_sge, raw.device.max_sq_sge + 1, EINVAL);
	assert_qp_refused(core.max_recv_sge, raw.device.max_rq_sge + 1, EINVAL);
	assert_qp_refused(core.max_inline_data, max_inline + 1, EINVAL);
	assert_qp_refused(request.sq_ring_size, raw.context.max_llq_size + 1,
			  EINVAL);
	assert_firmware_not_asked();
}

static void qp_absurd_receive_ring(void)
{
	static const uint32_t sizes[] = { 1U << 30, UINT32_MAX };

	require_verbena("warns when user space asks for an absurd ring");
	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct raw_qp qp = raw_srd_defaults(&raw);
		int error;

		test_step("%u bytes", sizes[i]);
		qp.request.rq_ring_size = sizes[i];
		error = raw_create_qp(&raw, &qp, NULL);
		assert_true(error == EINVAL || error == ENOMEM);
	}
	assert_firmware_not_asked();
}

static void qp_attributes_of_other_transports(void)
{
	static const int foreign[] = { IBV_QP_ACCESS_FLAGS, IBV_QP_PATH_MTU,
				       IBV_QP_TIMEOUT, IBV_QP_RQ_PSN,
				       IBV_QP_DEST_QPN };
	int to_init = qp_required_mask(IBV_QPS_RESET, IBV_QPS_INIT);
	struct ibv_qp_attr attr = qp_attributes(IBV_QPS_INIT);
	struct nic nic = efa_open();
	struct ibv_qp *qp = srd_create(&nic);
	struct ibv_qp_init_attr init;

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		test_step("attribute %#x", foreign[i]);
		assert_errno(ibv_modify_qp(qp, &attr, to_init | foreign[i]),
			     EOPNOTSUPP);
		assert_errno(ibv_query_qp(qp, &attr, foreign[i], &init),
			     EOPNOTSUPP);
	}

	test_step("a P_Key index other than 0");
	attr.pkey_index = 1;
	assert_ne(ibv_modify_qp(qp, &attr, to_init), 0);
	assert_firmware_not_asked();
}

static void cq_unknown_flags(void)
{
	require_verbena("ignores unknown CQ flags");
	set_up();
	for (int bit = 0; bit < 8; bit++) {
		test_step("bit %d", bit);
		if (!(KNOWN_CQ_FLAGS & 1U << bit))
			assert_cq_refused(request.flags, 1U << bit, EOPNOTSUPP);
	}
	assert_firmware_not_asked();
}

static void cq_unknown_extensions(void)
{
	set_up();
	for (int bit = 0; bit < 32; bit++) {
		test_step("bit %d", bit);
		assert_cq_refused(request.comp_mask, 1U << bit, EOPNOTSUPP);
	}
	assert_cq_refused(core.flags, IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
			  EOPNOTSUPP);
	assert_firmware_not_asked();
}

static void cq_reserved_bytes(void)
{
	set_up();
	for (size_t i = 0; i < RESERVED_BYTES; i++) {
		test_step("byte %zu", i);
		assert_cq_refused(request.reserved_58[i], 1, EINVAL);
	}
	assert_firmware_not_asked();
}

static void cq_wrong_geometry(void)
{
	struct raw_cq no_room_for_gid;

	set_up();
	assert_cq_refused(core.cqe, 0, EINVAL);
	assert_cq_refused(core.cqe, raw.limits.max_cqe + 1, EINVAL);
	assert_cq_refused(core.cqe, UINT32_MAX, EINVAL);
	assert_cq_refused(request.cq_entry_size, 0, EINVAL);
	assert_cq_refused(request.cq_entry_size, EFA_CQE_SIZE + 8, EINVAL);
	assert_cq_refused(request.num_sub_cqs, 0, EINVAL);
	assert_cq_refused(request.num_sub_cqs, raw.context.sub_cqs_per_cq + 1,
			  EINVAL);

	no_room_for_gid = raw_cq_defaults(&raw);
	no_room_for_gid.request.flags = EFA_CREATE_CQ_WITH_SGID;
	no_room_for_gid.request.cq_entry_size = EFA_CQE_SIZE;
	assert_errno(raw_create_cq(&raw, &no_room_for_gid, NULL), EINVAL);
	assert_firmware_not_asked();
}

static void mr_rights_that_efa_lacks(void)
{
	static const int rights[] = { IBV_ACCESS_REMOTE_ATOMIC,
				      IBV_ACCESS_MW_BIND,
				      IBV_ACCESS_ZERO_BASED };
	struct nic nic = efa_open();
	uint8_t *memory = memory_alloc(64);

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(rights); i++) {
		test_step("access %#x", rights[i]);
		assert_refused(ibv_reg_mr(nic.pd, memory, 64,
					  IBV_ACCESS_LOCAL_WRITE | rights[i]),
			       EOPNOTSUPP);
	}
	assert_eq(pinned_pages(), 0);
	assert_firmware_not_asked();
}

/* A library must say that it honours each send queue rule that the device has. */
static void context_of_a_library_that_is_too_old(void)
{
	struct efa_ibv_alloc_ucontext_cmd request = {};
	struct uverbs file = raw_open_file();

	set_up();
	if (!raw.context.max_tx_batch || !raw.context.min_sq_wr)
		test_skip("the device lacks send queue rules");

	request.supported_caps = EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_TX_BATCH;
	assert_errno(uverbs_get_context(&file, UVERBS_IN(&request)),
		     EOPNOTSUPP);
	request.supported_caps = EFA_ALLOC_UCONTEXT_CMD_SUPP_CAPS_MIN_SQ_WR;
	assert_errno(uverbs_get_context(&file, UVERBS_IN(&request)),
		     EOPNOTSUPP);
	assert_firmware_not_asked();

	/* Claims that the driver does not know are harmless. */
	request.supported_caps = UINT32_MAX;
	assert_ok(uverbs_get_context(&file, UVERBS_IN(&request)));
}

const struct test tests[] = {
	TEST(qp_unknown_flags),
	TEST(qp_reserved_bytes),
	TEST(qp_other_types),
	TEST(qp_unsolicited_on_ud),
	TEST(qp_beyond_the_limits),
	TEST(qp_absurd_receive_ring),
	TEST(qp_attributes_of_other_transports),
	TEST(cq_unknown_flags),
	TEST(cq_unknown_extensions),
	TEST(cq_reserved_bytes),
	TEST(cq_wrong_geometry),
	TEST(mr_rights_that_efa_lacks),
	TEST(context_of_a_library_that_is_too_old),
	{},
};
