/* SPDX-License-Identifier: GPL-2.0 */
/* Serves one PCI function to QEMU's vfio-user-pci device. */
#ifndef NICSIM_PCI_VFIO_USER_H
#define NICSIM_PCI_VFIO_USER_H

#include "core/listener.h"
#include "pci/function.h"
#include "pci/vfio_protocol.h"

/* One request, which is turned into its reply in place. */
struct vfio_exchange {
	struct vfio_user_message message;
	int fds[VFIO_USER_MAX_FDS]; /* closed afterwards, unless set to -1 */
	unsigned int fd_count;
	int reply_fd; /* stays open; -1 for none */
};

struct vfio_server {
	struct listener listener;
	struct pci_function *pci;
	struct vfio_exchange exchange;
	bool replying;
	size_t transferred; /* of the request, or of the reply */
};

void vfio_server_init(struct vfio_server *server, struct pci_function *pci);
void vfio_server_close(struct vfio_server *server);

/* Serves the requests that have arrived. */
void vfio_server_drain(struct vfio_server *server);

/* Carries out a request. Returns the size of the reply's body, or -errno. */
int vfio_execute(struct pci_function *pci, struct vfio_exchange *exchange);

#endif /* NICSIM_PCI_VFIO_USER_H */
