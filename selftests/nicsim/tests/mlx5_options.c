// SPDX-License-Identifier: GPL-2.0
/* The mlx5 model's optional features of QPs and mkeys, and injected events. */
#include <stdio.h>
#include <string.h>

#include "tests/mlx5_rig.h"

static struct cx_qp looped_qp(struct cx *rig, u8 type)
{
	struct cx_qp qp = cx_create_qp(rig, type);

	cx_connect(&qp, &qp, 0);
	return qp;
}

#define QUERIED(qp, member)                                      \
	(cx_try_on((qp).rig, MLX5_CMD_OP_QUERY_QP, (qp).number), \
	 IFC_GET(query_qp_out, (qp).rig->out, member))

static void inject(struct cx *rig, const char *name, u32 number)
{
	char setting[64];

	snprintf(setting, sizeof(setting), "async-event=%s:%u", name, number);
	cx_set(rig, setting);
}

TEST(ece_settles_on_what_both_sides_have)
{
	struct cx *with = cx_create(NULL), *without = cx_create("no-cap=ece");
	struct cx_qp qp;

	CX_SET(with, create_qp, ece, 0x10000000);
	qp = cx_create_qp(with, MLX5_QPC_ST_RC);
	check_eq(IFC_GET(create_qp_out, with->out, ece), MLX5_ECE_OPTIONS);
	CX_SET(with, rst2init_qp, ece, 0x100000f1);
	check_eq(cx_try_on(with, MLX5_CMD_OP_RST2INIT_QP, qp.number), MLX5_OK);
	check_eq(IFC_GET(rst2init_qp_out, with->out, ece), 0x10000001);
	check_eq(cx_try_on(with, MLX5_CMD_OP_INIT2RTR_QP, qp.number), MLX5_OK);
	check_eq(QUERIED(qp, ece), 0x10000001);

	qp = cx_create_qp(without, MLX5_QPC_ST_RC);
	check_eq(QUERIED(qp, ece), 0);
	CX_SET(without, rst2init_qp, ece, 1);
	check_eq(cx_try_on(without, MLX5_CMD_OP_RST2INIT_QP, qp.number),
		 MLX5_BAD_PARAMETER);
	check_violation(without->machine, "ece was not offered");
}

TEST(an_alternate_path_is_taken_only_with_its_bit)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_RC);

	for (u32 mask = 0; mask <= MLX5_OPT_ALTERNATE_PATH; mask++) {
		CX_SET(rig, rts2rts_qp, opt_param_mask, mask);
		CX_SET(rig, rts2rts_qp, qpc.secondary_address_path.rlid, 9);
		check_eq(cx_try_on(rig, MLX5_CMD_OP_RTS2RTS_QP, qp.number), 0);
		check_eq(QUERIED(qp, qpc.secondary_address_path.rlid),
			 mask ? 9 : 0);
	}
}

TEST(a_drained_send_queue_waits_until_it_is_resumed)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_RC);

	check_eq(cx_try_on(rig, MLX5_CMD_OP_SQD_RTS_QP, qp.number),
		 MLX5_BAD_QP_STATE);
	check_violation(rig->machine, "illegal transition from RTS");
	inject(rig, "sq-drained", qp.number);
	check_eq(cx_event(rig)->type, MLX5_EVENT_SQ_DRAINED);
	check_eq(QUERIED(qp, qpc.state), MLX5_QPC_STATE_SQD);
	cx_send(&qp, MLX5_WQE_NOP, 0, "", 0);
	check(!cx_poll(rig));
	check_eq(cx_try_on(rig, MLX5_CMD_OP_SQD_RTS_QP, qp.number), MLX5_OK);
	run_for(1);
	check_eq(cx_syndrome(rig), 0);
}

TEST(an_injected_error_fails_only_the_qp_that_it_names)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_RC);

	inject(rig, "qp-fatal", qp.number + 1);
	check_eq(be32toh(cx_event(rig)->object.number), qp.number + 1);
	check_eq(QUERIED(qp, qpc.state), MLX5_QPC_STATE_RTS);
	inject(rig, "qp-fatal", qp.number);
	check_eq(cx_event(rig)->type, MLX5_EVENT_QP_FATAL);
	check_eq(QUERIED(qp, qpc.state), MLX5_QPC_STATE_ERR);
	inject(rig, "cq-error", rig->cq);
	check_eq(be32toh(cx_event(rig)->cq_error.number), rig->cq);
}

static u8 write_from_nothing(struct cx *rig)
{
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_RC);
	struct {
		struct mlx5_remote_segment remote;
		struct mlx5_data_segment data;
	} body = { cx_remote(rig, 0),
		   { htobe32(CX_MEMORY), htobe32(MLX5_KEY_DUMP_AND_FILL), 0 } };

	memset(rig->memory, 1, CX_MEMORY);
	cx_send(&qp, MLX5_WQE_WRITE, 0, &body, sizeof(body));
	return cx_syndrome(rig);
}

TEST(the_fill_key_reads_as_zeros)
{
	struct cx *rig = cx_create(NULL);

	check_eq(write_from_nothing(rig), 0);
	check(is_zero(rig->memory, CX_MEMORY));
	check_eq(write_from_nothing(cx_create("no-cap=special-mkeys")),
		 MLX5_LOCAL_PROTECTION);
}

/* Points the rig's region at pages that are listed at its start. */
static u8 run_umr(struct cx *rig, u64 mask)
{
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_REG_UMR);
	struct {
		struct mlx5_umr_segment umr;
		u8 mkc[IFC_SIZE(mkc)];
		struct mlx5_data_segment list;
	} body = {
		.umr.translation_segments = htobe16(1),
		.umr.mask = htobe64(mask),
		.list = cx_data(rig, 0, MLX5_SEGMENT_SIZE),
	};

	put_be64(rig->memory, 0xabc003);
	cx_send(&qp, MLX5_WQE_UMR, rig->key, &body, sizeof(body));
	return cx_syndrome(rig);
}

TEST(a_umr_is_traced_with_its_list)
{
	struct cx *rig = cx_create(NULL);

	check_eq(run_umr(rig, MLX5_UMR_RELAXED_READ), 0);
	check_contains(
		trace_text(),
		"\"kernel-wqe\", \"qp\": 8192, \"wqe\": \"0000002500200009");
	check_contains(
		trace_text(),
		"\"translations\": \"0000000000abc0030000000000000000\"}");
}

TEST(a_umr_changes_only_what_was_offered)
{
	check_eq(run_umr(cx_create("no-cap=umr-atomic"), MLX5_UMR_ATOMIC),
		 MLX5_BIND_FAILED);
	check_eq(run_umr(cx_create("no-cap=umr-relaxed-ordering"),
			 MLX5_UMR_RELAXED_WRITE),
		 MLX5_BIND_FAILED);
}

TEST(relaxed_ordering_and_loopback_control_need_their_capabilities)
{
	struct cx *strict = cx_create("no-cap=relaxed-ordering");
	struct cx *plain = cx_create("no-cap=loopback-control");

	CX_SET(strict, create_mkey, memory_key_mkey_entry.relaxed_ordering_read,
	       1);
	check_eq(cx_try(strict, MLX5_CMD_OP_CREATE_MKEY), MLX5_BAD_PARAMETER);
	check_violation(strict->machine, "relaxed-ordering was not offered");
	CX_SET(plain, modify_nic_vport_context,
	       field_select.disable_mc_local_lb, 1);
	check_eq(cx_try(plain, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT),
		 MLX5_BAD_PARAMETER);
	check_violation(plain->machine, "loopback-control was not offered");
}

TEST(paging_is_offered_only_on_request)
{
	struct cx *plain = cx_create(NULL), *paging = cx_create("cap=odp");

	CX_SET(plain, query_hca_cap, op_mod, 2 << 1);
	check_eq(cx_try(plain, MLX5_CMD_OP_QUERY_HCA_CAP), MLX5_BAD_PARAMETER);
	check_violation(plain->machine, "were not offered");
	CX_SET(paging, query_hca_cap, op_mod, 2 << 1);
	cx_do(paging, MLX5_CMD_OP_QUERY_HCA_CAP);
	CX_SET(paging, create_mkey, pg_access, 1);
	CX_SET(paging, create_mkey, memory_key_mkey_entry.pd, paging->pd);
	cx_do(paging, MLX5_CMD_OP_CREATE_MKEY);
}

static u8 dump(struct cx *rig, u16 segment, u32 number, u32 room)
{
	u8 *request = IFC_AT(access_register_in, rig->in, register_data);

	CX_SET(rig, access_register, register_id, 0xc000);
	IFC_SET(resource_dump, request, segment_type, segment);
	IFC_SET(resource_dump, request, index1, number);
	IFC_SET(resource_dump, request, mkey, rig->key);
	IFC_SET(resource_dump, request, address, CX_IOVA);
	IFC_SET(resource_dump, request, size, room);
	return cx_try(rig, MLX5_CMD_OP_ACCESS_REG);
}

TEST(a_dump_holds_what_a_query_returns)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp qp = looped_qp(rig, MLX5_QPC_ST_RC);
	const u8 *record =
		IFC_AT(menu_resource_dump_response, rig->memory, menu.record);
	u16 segment;

	check_eq(dump(rig, 0xffff, 0, PAGE), MLX5_OK);
	check(memmem(record, IFC_SIZE(resource_dump_menu_record), "QUERY_QP",
		     8));
	segment = IFC_GET(resource_dump_menu_record, record, segment_type);
	check_eq(dump(rig, segment, qp.number, PAGE), MLX5_OK);
	check_eq(cx_try_on(rig, MLX5_CMD_OP_QUERY_QP, qp.number), MLX5_OK);
	check(memmem(rig->memory, PAGE, rig->out, IFC_SIZE(query_qp_out)));

	check_eq(dump(rig, segment, qp.number, 64), MLX5_BAD_PARAMETER);
	check_violation(rig->machine, "no writable room");
	check_eq(dump(rig, 7, 0, PAGE), MLX5_BAD_PARAMETER);
	check_violation(rig->machine, "not on the menu");
}
