// SPDX-License-Identifier: GPL-2.0
/* Management datagrams for this port. Firmware answers most of them. */
#include <linux/mlx5/vport.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>

#include "mlx5r.h"

#define VENDOR_CLASS_1 0x09
#define VENDOR_CLASS_2 0x0a

#define SKIP_MKEY_CHECK BIT(0)
#define SKIP_BKEY_CHECK BIT(1)

#define NOT_FOR_US IB_MAD_RESULT_SUCCESS
#define CONSUMED   (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)
#define ANSWERED   (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)

/* @in and @out may be the same. */
static int ask_firmware(struct mlx5r_dev *dev, u16 skipped, const void *in,
			void *out)
{
	const size_t size = MLX5_ST_SZ_BYTES(mad_ifc_in);
	void *command = kzalloc(size, GFP_KERNEL), *reply;

	if (!command)
		return -ENOMEM;

	MLX5_SET(mad_ifc_in, command, opcode, MLX5_CMD_OP_MAD_IFC);
	MLX5_SET(mad_ifc_in, command, op_mod, skipped);
	MLX5_SET(mad_ifc_in, command, port, MLX5R_PORT);
	memcpy(MLX5_ADDR_OF(mad_ifc_in, command, mad), in, IB_MGMT_MAD_SIZE);
	reply = mlx5r_cmd_ask(dev->mdev, command, size,
			      MLX5_ST_SZ_BYTES(mad_ifc_out));
	kfree(command);
	if (IS_ERR(reply))
		return PTR_ERR(reply);

	memcpy(out, MLX5_ADDR_OF(mad_ifc_out, reply, response_mad_packet),
	       IB_MGMT_MAD_SIZE);
	kfree(reply);
	return 0;
}

/* Reads the first @size bytes of a subnet management attribute. */
int mlx5r_get_smp(struct mlx5r_dev *dev, __be16 attribute, u32 modifier,
		  void *data, size_t size)
{
	struct ib_smp *smp = kzalloc_obj(*smp);
	int err;

	if (!smp)
		return -ENOMEM;

	ib_init_query_mad(smp);
	smp->attr_id = attribute;
	smp->attr_mod = cpu_to_be32(modifier);
	err = ask_firmware(dev, SKIP_MKEY_CHECK | SKIP_BKEY_CHECK, smp, smp);
	if (!err && smp->status)
		err = verbena_refuse(dev, -EOPNOTSUPP,
				     "firmware lacks SMP attribute %#x",
				     be16_to_cpu(attribute));
	if (!err)
		memcpy(data, smp->data, min(size, sizeof(smp->data)));
	kfree(smp);
	return err;
}

static int read_traffic(struct mlx5r_dev *dev,
			struct ib_pma_portcounters_ext *counters)
{
	u64 sent, sent_multicast, received, received_multicast;
	void *out;
	int err;

	out = kzalloc(MLX5_ST_SZ_BYTES(query_vport_counter_out), GFP_KERNEL);
	if (!out)
		return -ENOMEM;

	err = mlx5_core_query_vport_counter(dev->mdev, 0, 0, MLX5R_PORT, out);
	if (err)
		goto free;

#define COUNT(field) MLX5_GET64(query_vport_counter_out, out, field)
	sent = COUNT(transmitted_ib_unicast.packets);
	sent_multicast = COUNT(transmitted_ib_multicast.packets);
	received = COUNT(received_ib_unicast.packets);
	received_multicast = COUNT(received_ib_multicast.packets);

	*counters = (struct ib_pma_portcounters_ext){
		/* Data is counted in words. */
		.port_xmit_data =
			cpu_to_be64((COUNT(transmitted_ib_unicast.octets) +
				     COUNT(transmitted_ib_multicast.octets)) /
				    4),
		.port_rcv_data =
			cpu_to_be64((COUNT(received_ib_unicast.octets) +
				     COUNT(received_ib_multicast.octets)) /
				    4),
		.port_xmit_packets = cpu_to_be64(sent + sent_multicast),
		.port_rcv_packets = cpu_to_be64(received + received_multicast),
		.port_unicast_xmit_packets = cpu_to_be64(sent),
		.port_unicast_rcv_packets = cpu_to_be64(received),
		.port_multicast_xmit_packets = cpu_to_be64(sent_multicast),
		.port_multicast_rcv_packets = cpu_to_be64(received_multicast),
	};
#undef COUNT
free:
	kfree(out);
	return err;
}

static int read_errors(struct mlx5r_dev *dev,
		       struct ib_pma_portcounters *counters)
{
	void *reg = mlx5r_read_port_counters(
		dev->mdev, MLX5_INFINIBAND_PORT_COUNTERS_GROUP);

	if (IS_ERR(reg))
		return PTR_ERR(reg);

#define COUNT(field)                            \
	MLX5_GET(ib_port_cntrs_grp_data_layout, \
		 MLX5_ADDR_OF(ppcnt_reg, reg, counter_set), field)
	*counters = (struct ib_pma_portcounters){
		.symbol_error_counter =
			cpu_to_be16(COUNT(symbol_error_counter)),
		.link_error_recovery_counter =
			COUNT(link_error_recovery_counter),
		.link_downed_counter = COUNT(link_downed_counter),
		.port_rcv_errors = cpu_to_be16(COUNT(port_rcv_errors)),
		.port_rcv_remphys_errors =
			cpu_to_be16(COUNT(port_rcv_remote_physical_errors)),
		.port_rcv_switch_relay_errors =
			cpu_to_be16(COUNT(port_rcv_switch_relay_errors)),
		.port_xmit_discards = cpu_to_be16(COUNT(port_xmit_discards)),
		.port_xmit_constraint_errors =
			COUNT(port_xmit_constraint_errors),
		.port_rcv_constraint_errors = COUNT(port_rcv_constraint_errors),
		.link_overrun_errors = COUNT(link_overrun_errors),
		.vl15_dropped = cpu_to_be16(COUNT(vl_15_dropped)),
		.port_xmit_wait = cpu_to_be32(COUNT(port_xmit_wait)),
	};
#undef COUNT
	kfree(reg);
	return 0;
}

/*
 * Firmware's own agent knows only the physical port; these come from the
 * function's counters. Returns -ENOENT for the attributes that it keeps.
 */
static int get_performance(struct mlx5r_dev *dev, __be16 attribute,
			   struct ib_mad *out)
{
	void *data = ((struct ib_pma_mad *)out)->data;

	if (attribute == IB_PMA_PORT_COUNTERS_EXT)
		return read_traffic(dev, data);
	if (attribute == IB_PMA_PORT_COUNTERS)
		return read_errors(dev, data);
	if (attribute != IB_PMA_CLASS_PORT_INFO)
		return -ENOENT;

	*(struct ib_class_port_info *)data = (struct ib_class_port_info){
		.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH,
	};
	return 0;
}

static bool is_smp(const struct ib_mad_hdr *header)
{
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static bool is_for_firmware(const struct ib_mad_hdr *header)
{
	bool accesses = header->method == IB_MGMT_METHOD_GET ||
			header->method == IB_MGMT_METHOD_SET;

	/* SMInfo is for a subnet manager on this host. */
	if (is_smp(header))
		return header->attr_id != IB_SMP_ATTR_SM_INFO &&
		       (accesses ||
			header->method == IB_MGMT_METHOD_TRAP_REPRESS);

	return accesses && (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT ||
			    header->mgmt_class == IB_MGMT_CLASS_CONG_MGMT ||
			    header->mgmt_class == VENDOR_CLASS_1 ||
			    header->mgmt_class == VENDOR_CLASS_2);
}

int mlx5r_process_mad(struct ib_device *ibdev, int flags, u32 port,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	const struct ib_mad_hdr *header = &in->mad_hdr;
	u16 skipped = 0;
	int err;

	/* Firmware has already sent its own traps to the subnet manager. */
	if (header->method == IB_MGMT_METHOD_TRAP && wc && !wc->slid)
		return CONSUMED;
	if (!is_for_firmware(header))
		return NOT_FOR_US;
	if (is_smp(header) && !dev->port.has_smi)
		return IB_MAD_RESULT_FAILURE;

	if (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT &&
	    header->method == IB_MGMT_METHOD_GET &&
	    MLX5_CAP_GEN(dev->mdev, vport_counters)) {
		err = get_performance(dev, header->attr_id, out);
		if (err != -ENOENT)
			return err ? IB_MAD_RESULT_FAILURE : ANSWERED;
	}

	/* Without a sender, firmware could not report a wrong key to anyone. */
	if (!wc || (flags & IB_MAD_IGNORE_MKEY))
		skipped |= SKIP_MKEY_CHECK;
	if (!wc || (flags & IB_MAD_IGNORE_BKEY))
		skipped |= SKIP_BKEY_CHECK;
	if (ask_firmware(dev, skipped, in, out))
		return IB_MAD_RESULT_FAILURE;

	if (header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		out->mad_hdr.status |= IB_SMP_DIRECTION;
	return header->method == IB_MGMT_METHOD_TRAP_REPRESS ? CONSUMED :
							       ANSWERED;
}
