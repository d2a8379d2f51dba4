/* SPDX-License-Identifier: GPL-2.0 */
/* What every NIC model offers to the rest of nicsim. */
#ifndef NICSIM_NIC_H
#define NICSIM_NIC_H

#include "fault_settings.h"
#include "pci/function.h"
#include "transport/fabric.h"

struct nic_type {
	const char *name;
	const struct setting *settings;
	const struct fault_ops *fault_ops;
	/* The NIC is reset after its first settings, before a guest sees it. */
	struct nic *(*create)(struct host *host, struct fabric *fabric);
	void (*destroy)(struct nic *nic);
	/* The driver is gone: reports what it left behind as violations. */
	void (*check_unloaded)(struct nic *nic);
};

struct nic {
	const struct nic_type *type;
	struct pci_function pci;
	struct nic_faults faults;
};

extern const struct nic_type efa_nic_type;
extern const struct nic_type mlx5_roce_nic_type;
extern const struct nic_type mlx5_ib_nic_type;
extern const struct nic_type hns_hip08_nic_type;
extern const struct nic_type hns_hip09_nic_type;
extern const struct nic_type hns_vf_nic_type;

#endif /* NICSIM_NIC_H */
