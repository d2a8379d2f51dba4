// SPDX-License-Identifier: GPL-2.0
/* What each vfio-user request does to a PCI function. */
#include <errno.h>

#include "pci/vfio_user.h"

#define ACCESS_HEADER_SIZE  offsetof(struct vfio_user_access, data)
#define VERSION_HEADER_SIZE offsetof(struct vfio_user_version, capabilities)

static size_t body_size(const struct vfio_exchange *exchange)
{
	return exchange->message.header.size - sizeof(exchange->message.header);
}

static int negotiate(struct pci_function *pci, struct vfio_exchange *exchange)
{
	struct vfio_user_version *version = &exchange->message.version;
	int length;

	if (version->major != VFIO_USER_MAJOR)
		return -ENOTSUP;
	version->minor = VFIO_USER_MINOR;
	length = snprintf(
		version->capabilities, sizeof(version->capabilities),
		"{\"capabilities\": {\"max_msg_fds\": %d, \"max_data_xfer_size\": %d}}",
		VFIO_USER_MAX_FDS, VFIO_USER_MAX_DATA);
	return VERSION_HEADER_SIZE + length + 1;
}

static int map_memory(struct pci_function *pci, struct vfio_exchange *exchange)
{
	const struct vfio_user_dma_map *map = &exchange->message.map;
	struct dma_request request = {
		.address = map->address,
		.size = map->size,
		.fd = exchange->fd_count ? exchange->fds[0] : -1,
		.offset = map->offset,
		.writable = map->flags & VFIO_DMA_MAP_FLAG_WRITE,
	};

	return dma_map(&pci->dma, &request);
}

static int unmap_memory(struct pci_function *pci,
			struct vfio_exchange *exchange)
{
	const struct vfio_user_dma_unmap *unmap = &exchange->message.unmap;

	if (unmap->flags == VFIO_DMA_UNMAP_FLAG_ALL)
		dma_unmap_all(&pci->dma);
	else if (unmap->flags ||
		 dma_unmap(&pci->dma, unmap->address, unmap->size))
		return -EINVAL;
	return sizeof(*unmap);
}

static int describe_device(struct pci_function *pci,
			   struct vfio_exchange *exchange)
{
	exchange->message.info = (struct vfio_user_info){
		.argsz = sizeof(struct vfio_user_info),
		.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET,
		.regions = VFIO_PCI_NUM_REGIONS,
		.irqs = VFIO_PCI_NUM_IRQS,
	};
	return sizeof(struct vfio_user_info);
}

static int describe_region(struct pci_function *pci,
			   struct vfio_exchange *exchange)
{
	struct vfio_region_info *region = &exchange->message.region;
	u32 index = region->index;

	if (index >= VFIO_PCI_NUM_REGIONS)
		return -EINVAL;
	*region = (struct vfio_region_info){ .argsz = sizeof(*region),
					     .index = index };
	if (index == VFIO_PCI_CONFIG_REGION_INDEX)
		region->size = sizeof(pci->config);
	else if (index < PCI_STD_NUM_BARS)
		region->size = pci->layout->bars[index].size;

	if (region->size)
		region->flags = VFIO_REGION_INFO_FLAG_READ |
				VFIO_REGION_INFO_FLAG_WRITE;
	if (index < PCI_STD_NUM_BARS && pci->memory[index].bytes) {
		region->flags |= VFIO_REGION_INFO_FLAG_MMAP;
		exchange->reply_fd = pci->memory[index].fd;
	}
	return sizeof(*region);
}

static u32 irq_count(const struct pci_function *pci, u32 index)
{
	if (index == VFIO_PCI_MSIX_IRQ_INDEX)
		return pci->layout->vectors;
	/* Never raised, but QEMU warns about a device that lacks it. */
	return index == VFIO_PCI_ERR_IRQ_INDEX;
}

static int describe_irq(struct pci_function *pci,
			struct vfio_exchange *exchange)
{
	struct vfio_irq_info *irq = &exchange->message.irq;

	if (irq->index >= VFIO_PCI_NUM_IRQS)
		return -EINVAL;
	irq->argsz = sizeof(*irq);
	irq->flags = VFIO_IRQ_INFO_EVENTFD;
	irq->count = irq_count(pci, irq->index);
	return sizeof(*irq);
}

static int set_irqs(struct pci_function *pci, struct vfio_exchange *exchange)
{
	const u32 disable = VFIO_IRQ_SET_ACTION_TRIGGER |
			    VFIO_IRQ_SET_DATA_NONE;
	const u32 connect = VFIO_IRQ_SET_ACTION_TRIGGER |
			    VFIO_IRQ_SET_DATA_EVENTFD;
	struct vfio_user_set_irqs set = exchange->message.set_irqs;

	if (set.flags == disable && !set.count && !exchange->fd_count) {
		set.start = 0;
		set.count = irq_count(pci, set.index);
	} else if (set.flags != connect) {
		return -EINVAL;
	}
	if (set.index >= VFIO_PCI_NUM_IRQS ||
	    !range_fits(set.start, set.count, irq_count(pci, set.index)) ||
	    (exchange->fd_count && exchange->fd_count != set.count))
		return -EINVAL;
	if (set.index != VFIO_PCI_MSIX_IRQ_INDEX)
		return 0;

	for (u32 i = 0; i < set.count; i++)
		pci_set_vector(pci, set.start + i,
			       exchange->fd_count ? exchange->fds[i] : -1);
	exchange->fd_count = 0;
	return 0;
}

static int read_region(struct pci_function *pci, struct vfio_exchange *exchange)
{
	struct vfio_user_access *access = &exchange->message.access;
	bool done;

	if (access->count > sizeof(access->data))
		return -EINVAL;
	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		done = pci_config_read(pci, access->offset, access->data,
				       access->count);
	else
		done = pci_bar_read(pci, access->region, access->offset,
				    access->data, access->count);
	return done ? (int)(ACCESS_HEADER_SIZE + access->count) : -EINVAL;
}

static int write_region(struct pci_function *pci,
			struct vfio_exchange *exchange)
{
	const struct vfio_user_access *access = &exchange->message.access;
	bool done;

	if (access->count != body_size(exchange) - ACCESS_HEADER_SIZE)
		return -EINVAL;
	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		done = pci_config_write(pci, access->offset, access->data,
					access->count);
	else
		done = pci_bar_write(pci, access->region, access->offset,
				     access->data, access->count);
	return done ? (int)ACCESS_HEADER_SIZE : -EINVAL;
}

static int reset(struct pci_function *pci, struct vfio_exchange *exchange)
{
	pci_reset(pci);
	return 0;
}

static const struct {
	int (*execute)(struct pci_function *pci,
		       struct vfio_exchange *exchange);
	size_t min_body_size;
} commands[] = {
	[VFIO_USER_VERSION] = { negotiate, VERSION_HEADER_SIZE },
	[VFIO_USER_DMA_MAP] = { map_memory, sizeof(struct vfio_user_dma_map) },
	[VFIO_USER_DMA_UNMAP] = { unmap_memory,
				  sizeof(struct vfio_user_dma_unmap) },
	[VFIO_USER_GET_INFO] = { describe_device,
				 sizeof(struct vfio_user_info) },
	[VFIO_USER_GET_REGION_INFO] = { describe_region,
					sizeof(struct vfio_region_info) },
	[VFIO_USER_GET_IRQ_INFO] = { describe_irq,
				     sizeof(struct vfio_irq_info) },
	[VFIO_USER_SET_IRQS] = { set_irqs, sizeof(struct vfio_user_set_irqs) },
	[VFIO_USER_REGION_READ] = { read_region, ACCESS_HEADER_SIZE },
	[VFIO_USER_REGION_WRITE] = { write_region, ACCESS_HEADER_SIZE },
	[VFIO_USER_RESET] = { reset, 0 },
};

int vfio_execute(struct pci_function *pci, struct vfio_exchange *exchange)
{
	const struct vfio_user_header *header = &exchange->message.header;

	if (header->command >= ARRAY_SIZE(commands) ||
	    !commands[header->command].execute)
		return -ENOTSUP;
	if (header->flags & VFIO_USER_TYPE ||
	    body_size(exchange) < commands[header->command].min_body_size)
		return -EINVAL;
	return commands[header->command].execute(pci, exchange);
}
