/* SPDX-License-Identifier: GPL-2.0 */
/* The control socket, through which a guest marks the trace and sets faults. */
#ifndef NICSIM_CONTROL_H
#define NICSIM_CONTROL_H

#include "nic.h"
#include "pci/vfio_user.h"

#define CONTROL_MAX_LINE 4096

struct control {
	struct listener listener;
	struct nic *nic;
	struct vfio_server *vfio;
	char line[CONTROL_MAX_LINE + 1];
	size_t length;
	bool malformed; /* the line is too long or holds a NUL */
};

void control_init(struct control *control, struct nic *nic,
		  struct vfio_server *vfio);

#endif /* NICSIM_CONTROL_H */
