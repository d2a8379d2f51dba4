// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pci/function.h"

#define MSIX_CAPABILITY PCI_STD_HEADER_SIZEOF
#define AF_CAPABILITY	0xf0

static void define_config(struct pci_function *pci, unsigned int offset,
			  unsigned int size, u64 value, u64 writable)
{
	for (unsigned int i = 0; i < size; i++) {
		pci->config[offset + i] = value >> 8 * i;
		pci->config_writable[offset + i] = writable >> 8 * i;
	}
}

static void define_header(struct pci_function *pci)
{
	define_config(pci, PCI_VENDOR_ID, 2, pci->vendor_id, 0);
	define_config(pci, PCI_DEVICE_ID, 2, pci->device_id, 0);
	define_config(pci, PCI_COMMAND, 2, 0,
		      PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER |
			      PCI_COMMAND_INTX_DISABLE);
	define_config(pci, PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0);
	define_config(pci, PCI_REVISION_ID, 1, pci->revision, 0);
	define_config(pci, PCI_CLASS_PROG, 3, pci->layout->class_code, 0);
	define_config(pci, PCI_SUBSYSTEM_VENDOR_ID, 2, pci->vendor_id, 0);
	define_config(pci, PCI_SUBSYSTEM_ID, 2, pci->device_id, 0);
	define_config(pci, PCI_CAPABILITY_LIST, 1, AF_CAPABILITY, 0);
}

static void define_bars(struct pci_function *pci)
{
	for (unsigned int i = 0; i < PCI_STD_NUM_BARS; i++) {
		const struct pci_bar_layout *bar = &pci->layout->bars[i];
		u64 type = PCI_BASE_ADDRESS_MEM_TYPE_64;

		if (bar->is_memory)
			type |= PCI_BASE_ADDRESS_MEM_PREFETCH;
		if (bar->size)
			define_config(pci, PCI_BASE_ADDRESS_0 + 4 * i, 8, type,
				      ~(bar->size - 1));
	}
}

static void define_msix(struct pci_function *pci)
{
	const struct pci_layout *layout = pci->layout;

	define_config(pci, MSIX_CAPABILITY + PCI_CAP_LIST_ID, 1,
		      PCI_CAP_ID_MSIX, 0);
	define_config(pci, MSIX_CAPABILITY + PCI_MSIX_FLAGS, 2,
		      layout->vectors - 1,
		      PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
	define_config(pci, MSIX_CAPABILITY + PCI_MSIX_TABLE, 4,
		      layout->msix_table_offset | layout->msix_bar, 0);
	define_config(pci, MSIX_CAPABILITY + PCI_MSIX_PBA, 4,
		      layout->msix_pending_offset | layout->msix_bar, 0);
}

/* "Advanced features" is how a conventional function offers a reset. */
static void define_function_reset(struct pci_function *pci)
{
	define_config(pci, AF_CAPABILITY + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_AF,
		      0);
	define_config(pci, AF_CAPABILITY + PCI_CAP_LIST_NEXT, 1,
		      MSIX_CAPABILITY, 0);
	define_config(pci, AF_CAPABILITY + PCI_AF_LENGTH, 1, PCI_CAP_AF_SIZEOF,
		      0);
	define_config(pci, AF_CAPABILITY + PCI_AF_CAP, 1,
		      PCI_AF_CAP_TP | PCI_AF_CAP_FLR, 0);
	define_config(pci, AF_CAPABILITY + PCI_AF_CTRL, 1, 0, PCI_AF_CTRL_FLR);
}

/* The file is sparse, and sealed so that QEMU cannot shrink it under us. */
static void create_bar_memory(struct pci_function *pci, unsigned int bar)
{
	int fd = memfd_create("nicsim-bar", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	u64 size = pci->layout->bars[bar].size;
	void *bytes = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     0);
	if (bytes == MAP_FAILED) {
		perror("nicsim: no memory for a BAR");
		abort();
	}
	pci->memory[bar].fd = fd;
	pci->memory[bar].bytes = bytes;
}

void pci_init(struct pci_function *pci, const struct pci_layout *layout,
	      struct host *host)
{
	*pci = (struct pci_function){ .layout = layout, .host = host };
	dma_init(&pci->dma);
	for (unsigned int i = 0; i < PCI_MAX_VECTORS; i++)
		pci->vector_fds[i] = -1;
	for (unsigned int i = 0; i < PCI_STD_NUM_BARS; i++) {
		if (layout->bars[i].is_memory)
			create_bar_memory(pci, i);
	}
}

void pci_reset(struct pci_function *pci)
{
	define_header(pci);
	define_bars(pci);
	define_msix(pci);
	define_function_reset(pci);
	pci->pending_vectors = 0;
	pci->layout->reset(pci);
}

static void forget_guest(struct pci_function *pci)
{
	dma_unmap_all(&pci->dma);
	for (unsigned int i = 0; i < PCI_MAX_VECTORS; i++)
		pci_set_vector(pci, i, -1);
}

void pci_detach(struct pci_function *pci)
{
	pci_reset(pci);
	forget_guest(pci);
}

void pci_release(struct pci_function *pci)
{
	forget_guest(pci);
	for (unsigned int i = 0; i < PCI_STD_NUM_BARS; i++) {
		if (!pci->memory[i].bytes)
			continue;
		munmap(pci->memory[i].bytes, pci->layout->bars[i].size);
		close(pci->memory[i].fd);
	}
}

bool pci_config_read(struct pci_function *pci, u64 offset, void *data, u32 size)
{
	if (!range_fits(offset, size, sizeof(pci->config)))
		return false;
	memcpy(data, pci->config + offset, size);
	return true;
}

bool pci_config_write(struct pci_function *pci, u64 offset, const void *data,
		      u32 size)
{
	const u8 *bytes = data;

	if (!range_fits(offset, size, sizeof(pci->config)))
		return false;
	for (u32 i = 0; i < size; i++) {
		u8 writable = pci->config_writable[offset + i];

		pci->config[offset + i] &= ~writable;
		pci->config[offset + i] |= bytes[i] & writable;
	}
	if (pci->config[AF_CAPABILITY + PCI_AF_CTRL] & PCI_AF_CTRL_FLR)
		pci_reset(pci);
	return true;
}

static const struct pci_bar_layout *find_bar(struct pci_function *pci, u32 bar,
					     u64 offset, u32 size)
{
	if (bar >= PCI_STD_NUM_BARS || !size ||
	    !range_fits(offset, size, pci->layout->bars[bar].size))
		return NULL;
	return &pci->layout->bars[bar];
}

static bool is_register_access(struct pci_function *pci, u32 bar, u64 offset,
			       u32 size)
{
	if (size == sizeof(u32) && !(offset % sizeof(u32)))
		return true;
	if (!pci->layout->bars[bar].is_unprivileged)
		host_violation(
			pci->host,
			"access of %u bytes at %#llx of BAR %u, which has 32-bit registers",
			size, offset, bar);
	return false;
}

bool pci_bar_read(struct pci_function *pci, u32 bar, u64 offset, void *data,
		  u32 size)
{
	const struct pci_bar_layout *layout = find_bar(pci, bar, offset, size);
	__le32 value;

	if (!layout)
		return false;
	pci->bar_reads++;
	if (pci->reads_all_ones) {
		memset(data, 0xff, size);
	} else if (layout->is_memory) {
		memcpy(data, pci->memory[bar].bytes + offset, size);
	} else if (layout->read_bytes) {
		layout->read_bytes(pci, offset, data, size);
	} else if (is_register_access(pci, bar, offset, size) && layout->read) {
		value = htole32(layout->read(pci, offset));
		memcpy(data, &value, size);
	} else {
		memset(data, 0, size);
	}
	return true;
}

bool pci_bar_write(struct pci_function *pci, u32 bar, u64 offset,
		   const void *data, u32 size)
{
	const struct pci_bar_layout *layout = find_bar(pci, bar, offset, size);
	__le32 value;

	if (!layout)
		return false;
	pci->bar_writes++;
	if (layout->is_memory) {
		memcpy(pci->memory[bar].bytes + offset, data, size);
	} else if (layout->write_bytes) {
		layout->write_bytes(pci, offset, data, size);
	} else if (is_register_access(pci, bar, offset, size)) {
		memcpy(&value, data, size);
		layout->write(pci, offset, le32toh(value));
	}
	return true;
}

void pci_bar_clear(struct pci_function *pci, u32 bar, u64 offset, u64 size)
{
	/* Unlike memset(), this gives the host its memory back. */
	if (madvise(pci->memory[bar].bytes + offset, size, MADV_REMOVE))
		memset(pci->memory[bar].bytes + offset, 0, size);
}

void pci_set_vector(struct pci_function *pci, unsigned int vector, int fd)
{
	if (pci->vector_fds[vector] >= 0)
		close(pci->vector_fds[vector]);
	pci->vector_fds[vector] = fd;
	if (fd < 0)
		return;

	fcntl(fd, F_SETFL, O_NONBLOCK);
	/* QEMU disconnects all vectors for a moment whenever it adds one. */
	if (pci->pending_vectors & BIT_ULL(vector))
		pci_interrupt(pci, vector);
}

void pci_interrupt(struct pci_function *pci, unsigned int vector)
{
	if (pci->vector_fds[vector] < 0) {
		pci->pending_vectors |= BIT_ULL(vector);
		return;
	}
	pci->pending_vectors &= ~BIT_ULL(vector);
	eventfd_write(pci->vector_fds[vector], 1);
}
