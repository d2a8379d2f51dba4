// SPDX-License-Identifier: GPL-2.0
/* The life of an EFA device: its PCI function, its port and its resets. */
#include <stdlib.h>

#include "efa/efa.h"

#define CLASS_ETHERNET	  0x020000
#define DEFAULT_DEVICE_ID 0xefa2 /* the newest that Linux 6.1 knows */

void efa_reset(struct efa *efa)
{
	efa_admin_reset(efa);
	efa_objects_reset(efa);
	efa->aenq = (struct efa_aenq){};
	efa->state = (struct efa_state){};
	efa->profile = efa->settings.profile;
	efa->port.up = false;
	efa->port.counters = (struct port_counters){};
}

static void reset_function(struct pci_function *pci)
{
	efa_reset(efa_of_pci(pci));
}

static const struct pci_layout layout = {
	.class_code = CLASS_ETHERNET,
	.bars[EFA_BAR_REGS] = {
		.size = 16 * KIB,
		.read = efa_register_read,
		.write = efa_register_write,
	},
	.bars[EFA_BAR_LLQ] = {
		.size = EFA_LLQ_BAR_SIZE,
		.is_memory = true,
	},
	.bars[EFA_BAR_DOORBELLS] = {
		.size = EFA_DOORBELL_BAR_SIZE,
		.write = efa_doorbell_write,
		.is_unprivileged = true,
	},
	.vectors = EFA_VECTORS,
	.msix_bar = EFA_BAR_REGS,
	.msix_table_offset = 8 * KIB,
	.msix_pending_offset = 12 * KIB,
	.reset = reset_function,
};

/* The link-local address of the locally administered MAC 02:ef:a0:00:00:N. */
static struct gid gid_of_host(const struct host *host)
{
	return (struct gid){ { 0xfe, 0x80, [9] = 0xef, 0xa0, 0xff,
			       0xfe, [15] = host->index + 1 } };
}

static struct nic *create(struct host *host, struct fabric *fabric)
{
	struct efa *efa = zalloc(sizeof(*efa));

	efa->nic.type = &efa_nic_type;
	efa->host = host;
	pci_init(&efa->nic.pci, &layout, host);
	efa->nic.pci.vendor_id = EFA_VENDOR_ID;
	efa->nic.pci.device_id = DEFAULT_DEVICE_ID;
	efa_settings_init(&efa->settings);
	efa_faults_init(efa);
	efa_admin_init(efa);

	efa->port = (struct port){
		.ops = &efa_port_ops,
		.pci = &efa->nic.pci,
		.gid = gid_of_host(host),
		.mtu = EFA_MTU,
		.max_rdma_size = EFA_MAX_RDMA_SIZE,
	};
	fabric_attach(fabric, &efa->port);
	return &efa->nic;
}

static void destroy(struct nic *nic)
{
	struct efa *efa = efa_of_nic(nic);

	efa_admin_reset(efa);
	efa_objects_release(efa);
	fabric_detach(&efa->port);
	pci_release(&nic->pci);
	free(efa);
}

static void check_unloaded(struct nic *nic)
{
	struct efa *efa = efa_of_nic(nic);

	if (efa->admin.commands.depth || efa->admin.replies.depth ||
	    efa->aenq.ring.depth)
		host_violation(
			efa->host,
			"the driver is gone, but the device was not reset");
	efa_check_no_objects(efa, "after unload");
}

const struct nic_type efa_nic_type = {
	.name = "efa",
	.settings = efa_settings,
	.fault_ops = &efa_fault_ops,
	.create = create,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};
