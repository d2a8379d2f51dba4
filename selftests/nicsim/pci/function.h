/* SPDX-License-Identifier: GPL-2.0 */
/* A PCI function: configuration space, BARs, MSI-X and checked DMA. */
#ifndef NICSIM_PCI_FUNCTION_H
#define NICSIM_PCI_FUNCTION_H

#include <linux/pci_regs.h>

#include "core/host.h"
#include "pci/dma.h"

#define PCI_MAX_VECTORS 64

struct pci_function;

/* A 64-bit memory BAR, so the next index stays unused. */
struct pci_bar_layout {
	u64 size; /* a power of two, or 0 for no BAR */
	/*
	 * Either plain memory that the guest maps, or registers that trap.
	 * Registers are 32 bits wide; without @read they read as zero.
	 */
	bool is_memory;
	u32 (*read)(struct pci_function *pci, u64 offset);
	void (*write)(struct pci_function *pci, u64 offset, u32 value);
	/* For registers of any width, in place of the two above. */
	void (*read_bytes)(struct pci_function *pci, u64 offset, u8 *data,
			   u32 size);
	void (*write_bytes)(struct pci_function *pci, u64 offset,
			    const u8 *data, u32 size);
	/* Applications map it, so a malformed access is not the driver's fault. */
	bool is_unprivileged;
};

struct pci_layout {
	u32 class_code;
	struct pci_bar_layout bars[PCI_STD_NUM_BARS];
	/* QEMU emulates the MSI-X table and pending bits at these places. */
	unsigned int vectors;
	unsigned int msix_bar;
	u32 msix_table_offset;
	u32 msix_pending_offset;
	/* Returns the device behind the function to its power-on state. */
	void (*reset)(struct pci_function *pci);
};

struct pci_function {
	const struct pci_layout *layout;
	struct host *host;
	u16 vendor_id; /* a change of either id shows after pci_reset() */
	u16 device_id;
	u8 revision;
	bool reads_all_ones; /* in its BARs, even after a reset */
	bool ignores_resets; /* so only the bus can stop its DMA */

	u8 config[PCI_CFG_SPACE_SIZE];
	u8 config_writable[PCI_CFG_SPACE_SIZE];
	struct {
		int fd;
		u8 *bytes;
	} memory[PCI_STD_NUM_BARS];
	int vector_fds[PCI_MAX_VECTORS];
	u64 pending_vectors; /* raised while they had no eventfd */
	struct dma_space dma;
	u64 bar_reads; /* that have trapped, since the start */
	u64 bar_writes;
};

void pci_init(struct pci_function *pci, const struct pci_layout *layout,
	      struct host *host);
void pci_release(struct pci_function *pci);
void pci_reset(struct pci_function *pci);
/* The guest is gone: forgets its memory and interrupts, and resets. */
void pci_detach(struct pci_function *pci);

/* Accesses from the guest. They return false if the range does not exist. */
bool pci_config_read(struct pci_function *pci, u64 offset, void *data,
		     u32 size);
bool pci_config_write(struct pci_function *pci, u64 offset, const void *data,
		      u32 size);
bool pci_bar_read(struct pci_function *pci, u32 bar, u64 offset, void *data,
		  u32 size);
bool pci_bar_write(struct pci_function *pci, u32 bar, u64 offset,
		   const void *data, u32 size);

/* Zeroes whole pages of a BAR that is memory. */
void pci_bar_clear(struct pci_function *pci, u32 bar, u64 offset, u64 size);

/* Takes over the eventfd @fd, which is negative to disconnect the vector. */
void pci_set_vector(struct pci_function *pci, unsigned int vector, int fd);
void pci_interrupt(struct pci_function *pci, unsigned int vector);

/*
 * DMA. A failure has been reported as a violation, in which @what names the
 * memory. pci_dma_find() cuts @size down to what is contiguous.
 */
u8 *pci_dma_find(struct pci_function *pci, const char *what, u64 address,
		 enum dma_direction direction, u64 *size);
bool pci_dma_read(struct pci_function *pci, const char *what, u64 address,
		  void *data, u64 size);
bool pci_dma_write(struct pci_function *pci, const char *what, u64 address,
		   const void *data, u64 size);
/* Writes an entry that the guest polls: the 32-bit word at @flag goes last. */
bool pci_dma_publish(struct pci_function *pci, const char *what, u64 address,
		     const void *entry, u64 size, u64 flag);

#endif /* NICSIM_PCI_FUNCTION_H */
