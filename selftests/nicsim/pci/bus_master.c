// SPDX-License-Identifier: GPL-2.0
/* DMA as a device does it: anything that a bus would refuse is a violation. */
#include <string.h>

#include "pci/function.h"

u8 *pci_dma_find(struct pci_function *pci, const char *what, u64 address,
		 enum dma_direction direction, u64 *size)
{
	const char *verb = direction == DMA_WRITE ? "write" : "read";
	u8 *memory;

	if (!(pci->config[PCI_COMMAND] & PCI_COMMAND_MASTER)) {
		if (!pci->ignores_resets)
			host_violation(pci->host,
				       "DMA %s of %s with bus mastering off",
				       verb, what);
		return NULL;
	}
	switch (dma_translate(&pci->dma, address, direction, &memory, size)) {
	case DMA_OK:
		return memory;
	case DMA_UNMAPPED:
		host_violation(pci->host,
			       "DMA %s of %s at unmapped address %#llx", verb,
			       what, address);
		break;
	case DMA_READ_ONLY:
		host_violation(pci->host,
			       "DMA write of %s at read-only address %#llx",
			       what, address);
		break;
	}
	return NULL;
}

bool pci_dma_read(struct pci_function *pci, const char *what, u64 address,
		  void *data, u64 size)
{
	for (u64 done = 0, piece; done < size; done += piece) {
		const u8 *memory;

		piece = size - done;
		memory = pci_dma_find(pci, what, address + done, DMA_READ,
				      &piece);
		if (!memory)
			return false;
		memcpy((u8 *)data + done, memory, piece);
	}
	return true;
}

bool pci_dma_write(struct pci_function *pci, const char *what, u64 address,
		   const void *data, u64 size)
{
	for (u64 done = 0, piece; done < size; done += piece) {
		u8 *memory;

		piece = size - done;
		memory = pci_dma_find(pci, what, address + done, DMA_WRITE,
				      &piece);
		if (!memory)
			return false;
		memcpy(memory, (const u8 *)data + done, piece);
	}
	return true;
}

bool pci_dma_publish(struct pci_function *pci, const char *what, u64 address,
		     const void *entry, u64 size, u64 flag)
{
	u64 rest = flag + sizeof(u32), piece = sizeof(u32);
	const u8 *bytes = entry;
	u8 *memory;
	u32 word;

	if (!pci_dma_write(pci, what, address, bytes, flag) ||
	    !pci_dma_write(pci, what, address + rest, bytes + rest,
			   size - rest))
		return false;
	memory = pci_dma_find(pci, what, address + flag, DMA_WRITE, &piece);
	if (!memory)
		return false;
	if (piece != sizeof(word) || (uintptr_t)memory % sizeof(word)) {
		host_violation(pci->host, "%s at misaligned address %#llx",
			       what, address);
		return false;
	}

	/* The guest's CPUs are running: one store, after all the others. */
	memcpy(&word, bytes + flag, sizeof(word));
	__atomic_store_n((u32 *)memory, word, __ATOMIC_RELEASE);
	return true;
}
