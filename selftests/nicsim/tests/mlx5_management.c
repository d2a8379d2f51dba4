// SPDX-License-Identifier: GPL-2.0
/* The mlx5 model's InfiniBand port, and the settings that play its manager. */
#include <string.h>

#include "tests/mlx5_rig.h"

#define SUBNET	      0x01
#define PERFORMANCE   0x04
#define PORT_INFO     0x15
#define PKEY_TABLE    0x16
#define PORT_COUNTERS 0x12
#define CAP_CM	      BIT(16)

static u8 try_get(struct cx *rig, u8 class, u16 attribute, u32 modifier)
{
	u8 *mad = IFC_AT(mad_ifc_in, rig->in, mad);

	mad[1] = class;
	mad[3] = 1;
	put_be16(mad + 16, attribute);
	put_be32(mad + 20, modifier);
	return cx_try(rig, MLX5_CMD_OP_MAD_IFC);
}

/* Returns the attribute's data, once the MAD's status is as expected. */
static const u8 *get(struct cx *rig, u8 class, u16 attribute, u32 modifier,
		     u16 status)
{
	const u8 *mad = IFC_AT(mad_ifc_out, rig->out, response_mad_packet);

	check_eq(try_get(rig, class, attribute, modifier), MLX5_OK);
	check_eq(mad[3], 0x81);
	check_eq(get_be16(mad + 4), status);
	return mad + 64;
}

static const char *refusal(struct cx *rig, const char *setting)
{
	static struct message error;

	error = (struct message){};
	check(settings_apply(mlx5_settings, rig->nic, setting,
			     SETTING_ON_THE_FLY, &error));
	return error.text;
}

TEST(the_agents_report_what_the_settings_change)
{
	struct cx *rig = cx_create(NULL);

	cx_set(rig, "lid=77");
	check_eq(cx_event(rig)->subtype, MLX5_PORT_NEW_LID);
	check_eq(get_be16(get(rig, SUBNET, PORT_INFO, 1, 0) + 16), 77);
	cx_set(rig, "pkey=33:32769");
	check_eq(cx_event(rig)->subtype, MLX5_PORT_NEW_PKEYS);
	check_eq(get_be16(get(rig, SUBNET, PKEY_TABLE, 1, 0) + 2), 0x8001);
	cx_set(rig, "counter=link_downed_counter:9");
	check_eq(get(rig, PERFORMANCE, PORT_COUNTERS, 0, 0)[7], 9);

	get(rig, SUBNET, PKEY_TABLE, 4, 0x1c);
	get(rig, SUBNET, 0xff90, 0, 0x0c);
}

/* Returns the MAD's status. */
static u16 set_port(struct cx *rig, u16 lid, u8 state)
{
	u8 *mad = IFC_AT(mad_ifc_in, rig->in, mad);

	mad[1] = SUBNET;
	mad[3] = 2;
	put_be16(mad + 16, PORT_INFO);
	put_be16(mad + 64 + 16, lid);
	mad[64 + 32] = state;
	cx_do(rig, MLX5_CMD_OP_MAD_IFC);
	return get_be16(IFC_AT(mad_ifc_out, rig->out, response_mad_packet) + 4);
}

TEST(a_guests_manager_activates_the_port_step_by_step)
{
	struct cx *rig = cx_create("subnet-manager=guest");

	check_eq(set_port(cx_create(NULL), 5, 0), 0x0c);
	check_eq(set_port(rig, 5, MLX5_STATE_ACTIVE), 0x1c);
	check_eq(set_port(rig, MLX5_FIRST_MULTICAST_LID, 0), 0x1c);
	check_eq(get_be16(get(rig, SUBNET, PORT_INFO, 1, 0) + 16), 0);

	check_eq(set_port(rig, 5, MLX5_STATE_ARMED), 0);
	check_eq(cx_event(rig)->subtype, MLX5_PORT_NEW_LID);
	check(!cx_event(rig));
	check_eq(set_port(rig, 5, MLX5_STATE_ACTIVE), 0);
	check_eq(cx_event(rig)->subtype, MLX5_PORT_WENT_ACTIVE);
	check_eq(get_be16(get(rig, SUBNET, PORT_INFO, 1, 0) + 16), 5);
}

TEST(bad_values_of_settings_are_explained)
{
	struct cx *rig = cx_create(NULL);

	check_contains(refusal(rig, "lid=49152"), "0 to 49151");
	check_contains(refusal(rig, "pkey=128:1"), "INDEX:PKEY");
	check_contains(refusal(rig, "pkey=1"), "INDEX:PKEY");
	check_contains(refusal(rig, "counter=link_downed_counter:256"),
		       "0 to 255");
	check_contains(refusal(rig, "counter=out_of_buffer:1"), "np_cnp_sent");
	check_contains(refusal(rig, "async-event=qp-fatal"), "qp-fatal:NUMBER");
	check_contains(refusal(rig, "async-event=lid-change:16"), "0 to 15");
	check(!cx_event(rig));
}

TEST(each_way_to_the_port_needs_its_capability)
{
	struct cx *virtual = cx_create("no-cap=smi");
	struct cx *physical = cx_create("no-cap=ib-virt");

	check_eq(try_get(virtual, SUBNET, PORT_INFO, 1), MLX5_BAD_PARAMETER);
	check_violation(virtual->machine, "no subnet management interface");
	get(virtual, PERFORMANCE, PORT_COUNTERS, 0, 0);
	check_eq(cx_try(physical, MLX5_CMD_OP_QUERY_HCA_VPORT_GID),
		 MLX5_BAD_PARAMETER);
	check_violation(physical->machine, "ib-virt was not offered");
}

static u8 set_capabilities(struct cx *rig, u32 mask)
{
	CX_SET(rig, modify_hca_vport_context, hca_vport_context.cap_mask1,
	       UINT32_MAX);
	CX_SET(rig, modify_hca_vport_context,
	       hca_vport_context.cap_mask1_field_select, mask);
	return cx_try(rig, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT);
}

TEST(software_announces_only_its_own_services)
{
	struct cx *rig = cx_create(NULL);
	u32 before = get_be32(get(rig, SUBNET, PORT_INFO, 1, 0) + 20);

	check_eq(set_capabilities(rig, CAP_CM), MLX5_OK);
	check_eq(set_capabilities(rig, BIT(31)), MLX5_BAD_PARAMETER);
	check_violation(rig->machine, "cannot be changed");
	check_eq(get_be32(get(rig, SUBNET, PORT_INFO, 1, 0) + 20) ^ before,
		 CAP_CM);
}

static void send_to_qp0(struct cx_qp *qp)
{
	struct {
		struct mlx5_address_segment address;
		struct mlx5_data_segment data;
	} body = {
		.address.qp = htobe32(MLX5_ADDRESS_IS_LONG),
		.address.lid = htobe16(qp->rig->machine->host.index + 1),
		.data = cx_data(qp->rig, 0, 256),
	};

	cx_send(qp, MLX5_WQE_SEND, 0, &body, sizeof(body));
}

TEST(only_a_qp0_reaches_a_qp0)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp smi = cx_create_qp(rig, MLX5_QPC_ST_QP0);
	struct cx_qp ud = cx_create_qp(rig, MLX5_QPC_ST_UD);

	cx_connect(&smi, &smi, 0);
	cx_connect(&ud, &ud, 0);
	cx_receive(&smi, cx_data(rig, PAGE, PAGE));
	memset(rig->memory, 1, 256);
	send_to_qp0(&ud);
	check(is_zero(rig->memory + PAGE, PAGE));
	check_eq(trace_count("kernel-wqe"), 0);
	send_to_qp0(&smi);
	check(!is_zero(rig->memory + PAGE, PAGE));
	check_eq(trace_count("kernel-wqe"), 1);
}
