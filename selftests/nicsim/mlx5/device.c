// SPDX-License-Identifier: GPL-2.0
/* The life of a ConnectX-5: its PCI function, its registers and its resets. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/mlx5.h"

#define VENDOR_MELLANOX	  0x15b3
#define DEVICE_CONNECTX_5 0x1017
#define CLASS_ETHERNET	  0x020000
#define CLASS_INFINIBAND  0x020700

#define FW_MAJOR	   16
#define FW_MINOR	   35
#define FW_PATCH	   1000
#define INTERFACE_REVISION 5
#define LOG_SLOT_SIZE	   6
#define START_TIMEOUT_MS   2000

static u32 read_register(struct mlx5 *mlx5, u64 offset)
{
	switch (offset) {
	case MLX5_REG_FW_VERSION:
		return FW_MINOR << 16 | FW_MAJOR;
	case MLX5_REG_INTERFACE_VERSION:
		return INTERFACE_REVISION << 16 | FW_PATCH;
	case MLX5_REG_CMDQ_HIGH:
		return mlx5->state.queue_high;
	case MLX5_REG_CMDQ_LOW:
		return mlx5->state.queue | MLX5_LOG_SLOTS << 4 | LOG_SLOT_SIZE |
		       field_prep(MLX5_INTERFACE,
				  mlx5->state.has_restarted ?
					  MLX5_INTERFACE_DISABLED :
					  0);
	case MLX5_REG_INITIALIZING:
		return MLX5_SOFTWARE_MAY_RESET;
	case MLX5_REG_HEALTH_SEVERITY:
		return mlx5->state.has_crashed ? MLX5_HEALTH_WANTS_RESET : 0;
	case MLX5_REG_HEALTH_SYNDROME:
		return field_prep(MLX5_HEALTH_SYNDROME,
				  mlx5->state.has_crashed ?
					  MLX5_HEALTH_INTERNAL_ERROR :
					  0);
	case MLX5_REG_COMMAND_TIMEOUT:
		return mlx5->settings.admin_timeout_ms;
	case MLX5_REG_START_TIMEOUT:
		/* A driver heeds both time-outs, or neither. */
		return mlx5->settings.admin_timeout_ms ? START_TIMEOUT_MS : 0;
	case MLX5_REG_CLOCK_HIGH:
		return mlx5_clock(mlx5) >> 32;
	case MLX5_REG_CLOCK_LOW:
		return mlx5_clock(mlx5);
	case MLX5_REG_HEALTH_COUNTER:
		/* Live firmware has moved on whenever someone looks. */
		if (!mlx5->state.has_crashed && !mlx5->nic.faults.is_dead)
			mlx5->state.health_counter++;
		return mlx5->state.health_counter & MLX5_NUMBER_MASK;
	}
	/* Zero means ready and healthy. */
	return 0;
}

static void read_bar(struct pci_function *pci, u64 offset, u8 *data, u32 size)
{
	u8 word[sizeof(u32)];

	for (u32 i = 0; i < size; i++) {
		u32 in_word = (offset + i) % sizeof(word);

		if (!i || !in_word)
			put_be32(word, read_register(mlx5_of_pci(pci),
						     offset + i - in_word));
		data[i] = word[in_word];
	}
}

static void set_interface(struct mlx5 *mlx5, u32 value)
{
	if (field_get(MLX5_INTERFACE, value) == MLX5_INTERFACE_RESET) {
		mlx5_restart(mlx5);
		return;
	}
	mlx5->state.queue = (u64)mlx5->state.queue_high << 32 |
			    (value & ~(MLX5_PAGE_SIZE - 1));
	mlx5->state.has_restarted = false;
}

static void write_register(struct mlx5 *mlx5, u64 offset, u32 value)
{
	switch (offset) {
	case MLX5_REG_CMDQ_HIGH:
		mlx5->state.queue_high = value;
		break;
	case MLX5_REG_CMDQ_LOW:
		set_interface(mlx5, value);
		break;
	case MLX5_REG_CMDQ_DOORBELL:
		mlx5_commands_ring(mlx5, value);
		break;
	default:
		host_violation(mlx5->host, "write to unknown register %#llx",
			       offset);
	}
}

static void write_bar(struct pci_function *pci, u64 offset, const u8 *data,
		      u32 size)
{
	struct mlx5 *mlx5 = mlx5_of_pci(pci);

	if (offset >= MLX5_FIRST_UAR * MLX5_PAGE_SIZE)
		mlx5_uar_write(mlx5, offset, data, size);
	else if (size == sizeof(u32))
		write_register(mlx5, offset, get_be32(data));
	else
		host_violation(mlx5->host,
			       "write of %u bytes to register %#llx", size,
			       offset);
}

static void reset(struct pci_function *pci)
{
	struct mlx5 *mlx5 = mlx5_of_pci(pci);

	mlx5_commands_reset(mlx5);
	mlx5_objects_clear(mlx5);
	memset(&mlx5->state, 0, sizeof(mlx5->state));
	mlx5->state.phase = MLX5_DISABLED;
	mlx5_port_reset(mlx5);
}

void mlx5_restart(struct mlx5 *mlx5)
{
	reset(&mlx5->nic.pci);
	mlx5->state.has_restarted = true;
}

#define LAYOUT(class) \
	{ \
	.class_code = (class), \
	.bars[0] = { \
		.size = MLX5_BAR_SIZE, \
		.read_bytes = read_bar, \
		.write_bytes = write_bar, \
	}, \
	.vectors = MLX5_VECTORS, \
	.msix_table_offset = 16 * KIB, \
	.msix_pending_offset = 20 * KIB, \
	.reset = reset, \
}

static const struct pci_layout ethernet_layout = LAYOUT(CLASS_ETHERNET);
static const struct pci_layout infiniband_layout = LAYOUT(CLASS_INFINIBAND);

static struct nic *create(const struct nic_type *type, struct host *host,
			  struct fabric *fabric)
{
	struct mlx5 *mlx5 = zalloc(sizeof(*mlx5));

	mlx5->nic.type = type;
	mlx5->host = host;
	mlx5->is_ethernet = type == &mlx5_roce_nic_type;
	pci_init(&mlx5->nic.pci,
		 mlx5->is_ethernet ? &ethernet_layout : &infiniband_layout,
		 host);
	mlx5->nic.pci.vendor_id = VENDOR_MELLANOX;
	mlx5->nic.pci.device_id = DEVICE_CONNECTX_5;
	mlx5_settings_init(&mlx5->settings);
	mlx5_faults_init(mlx5);
	mlx5_commands_init(mlx5);
	mlx5_objects_init(mlx5);

	mlx5->port = (struct port){
		.ops = &mlx5_port_ops,
		.pci = &mlx5->nic.pci,
		.mtu = MLX5_IB_MTU,
		.max_rdma_size = BIT(MLX5_LOG_MAX_MESSAGE),
	};
	fabric_attach(fabric, &mlx5->port);
	return &mlx5->nic;
}

static struct nic *create_roce(struct host *host, struct fabric *fabric)
{
	return create(&mlx5_roce_nic_type, host, fabric);
}

static struct nic *create_infiniband(struct host *host, struct fabric *fabric)
{
	return create(&mlx5_ib_nic_type, host, fabric);
}

static void destroy(struct nic *nic)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);

	mlx5_commands_reset(mlx5);
	mlx5_objects_release(mlx5);
	fabric_detach(&mlx5->port);
	pci_release(&nic->pci);
	free(mlx5);
}

/* TEARDOWN_HCA and DISABLE_HCA check for objects and pages. */
static void check_unloaded(struct nic *nic)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);

	if (mlx5->state.phase != MLX5_DISABLED && !mlx5->state.leaks_excused)
		host_violation(
			mlx5->host,
			"the driver is gone, but the device is still enabled");
	mlx5_check_no_objects(mlx5, "after unload");
}

const struct nic_type mlx5_roce_nic_type = {
	.name = "mlx5",
	.settings = mlx5_settings,
	.fault_ops = &mlx5_fault_ops,
	.create = create_roce,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};

const struct nic_type mlx5_ib_nic_type = {
	.name = "mlx5-ib",
	.settings = mlx5_settings,
	.fault_ops = &mlx5_fault_ops,
	.create = create_infiniband,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};
