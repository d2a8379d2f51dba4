// SPDX-License-Identifier: GPL-2.0
/* The life of an hns NIC, and its PCI function. */
#include <stdlib.h>

#include "hns/command.h"

#define VENDOR_HUAWEI  0x19e5
#define DEVICE_HIP08   0xa222
#define DEVICE_HIP09   0xa228
#define DEVICE_VF      0xa22f
#define CLASS_ETHERNET 0x020000

bool hns_violation(struct hns *hns, const char *format, ...)
{
	va_list args;

	if (hns->roce.is_misled)
		return false;
	va_start(args, format);
	host_vviolation(hns->host, hns->subject, format, args);
	va_end(args);
	return false;
}

bool hns_unless_excused(struct hns *hns, const char *format, ...)
{
	va_list args;

	if (hns->roce.leaks_excused)
		return true;
	va_start(args, format);
	host_vviolation(hns->host, hns->subject, format, args);
	va_end(args);
	return false;
}

bool hns_require(struct hns *hns, unsigned int option)
{
	return hns_offers(hns, option) ||
	       hns_violation(hns, "%s was not offered",
			     hns_option_name(option));
}

static void reset(struct pci_function *pci)
{
	hns_reset(hns_of_pci(pci));
}

#define LAYOUT(direct_size) \
	{ \
	.class_code = CLASS_ETHERNET, \
	.bars[0].size = 64 * KIB, \
	.bars[0].write_bytes = write_unused, \
	.bars[HNS_REGISTER_BAR] = { \
		.size = MIB, \
		.read_bytes = hns_registers_read, \
		.write_bytes = hns_registers_write, \
	}, \
	.bars[HNS_DIRECT_BAR] = { \
		.size = (direct_size), \
		.write_bytes = hns_direct_write, \
		.is_unprivileged = true, \
	}, \
	.vectors = HNS_NIC_VECTORS + HNS_ROCE_VECTORS, \
	.msix_pending_offset = 32 * KIB, \
	.reset = reset, \
}

static void write_unused(struct pci_function *pci, u64 offset, const u8 *data,
			 u32 size)
{
	host_violation(pci->host,
		       "write at %#llx of BAR 0, which has only MSI-X", offset);
}

static const struct pci_layout hip08_layout = LAYOUT(0);
static const struct pci_layout hip09_layout =
	LAYOUT(HNS_QPS * HNS_DIRECT_WINDOW_SIZE);

static struct nic *create(const struct nic_type *type, struct host *host,
			  struct fabric *fabric)
{
	struct hns *hns = zalloc(sizeof(*hns));
	struct pci_function *pci = &hns->nic.pci;

	hns->nic.type = type;
	hns->host = host;
	hns->is_hip09 = type != &hns_hip08_nic_type;
	hns->is_vf = type == &hns_vf_nic_type;
	pci_init(pci, hns->is_hip09 ? &hip09_layout : &hip08_layout, host);
	pci->vendor_id = VENDOR_HUAWEI;
	pci->device_id = hns->is_hip09 ? DEVICE_HIP09 : DEVICE_HIP08;
	if (hns->is_vf)
		pci->device_id = DEVICE_VF;
	pci->revision = hns->is_hip09 ? HNS_REVISION_HIP09 : HNS_REVISION_HIP08;
	hns_settings_init(hns);
	hns_faults_init(hns);
	hns_commands_init(hns);
	hns_mailbox_init(hns);

	/* Loopback works without a link, so the routes look after that. */
	hns->port = (struct port){
		.ops = &hns_port_ops,
		.pci = pci,
		.mtu = HNS_MTU,
		.max_rdma_size = HNS_MAX_MESSAGE,
		.up = true,
	};
	fabric_attach(fabric, &hns->port);
	return &hns->nic;
}

static struct nic *create_hip08(struct host *host, struct fabric *fabric)
{
	return create(&hns_hip08_nic_type, host, fabric);
}

static struct nic *create_hip09(struct host *host, struct fabric *fabric)
{
	return create(&hns_hip09_nic_type, host, fabric);
}

static struct nic *create_vf(struct host *host, struct fabric *fabric)
{
	return create(&hns_vf_nic_type, host, fabric);
}

static void destroy(struct nic *nic)
{
	struct hns *hns = hns_of_nic(nic);

	hns_reset(hns);
	fabric_detach(&hns->port);
	pci_release(&nic->pci);
	free(hns);
}

static void check_unloaded(struct nic *nic)
{
	struct hns *hns = hns_of_nic(nic);
	bool has_eqs = hns->roce.aeq.depth;

	for (unsigned int i = 0; i < HNS_CEQS; i++)
		has_eqs |= hns->roce.ceqs[i].depth != 0;
	if (has_eqs)
		hns_unless_excused(
			hns,
			"the driver is gone, but its event queues are not");
	hns_check_no_objects(hns, "after unload");
}

const struct nic_type hns_hip08_nic_type = {
	.name = "hns",
	.settings = hns_settings,
	.fault_ops = &hns_fault_ops,
	.create = create_hip08,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};

const struct nic_type hns_hip09_nic_type = {
	.name = "hns09",
	.settings = hns_settings,
	.fault_ops = &hns_fault_ops,
	.create = create_hip09,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};

const struct nic_type hns_vf_nic_type = {
	.name = "hns09-vf",
	.settings = hns_settings,
	.fault_ops = &hns_fault_ops,
	.create = create_vf,
	.destroy = destroy,
	.check_unloaded = check_unloaded,
};
