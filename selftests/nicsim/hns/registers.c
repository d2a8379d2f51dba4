// SPDX-License-Identifier: GPL-2.0
/* The register BAR, and the interrupts of the Ethernet side. */
#include <string.h>

#include "hns/command.h"

#define DOORBELL_PAGE_SIZE (1U << HNS_PAGE_SHIFT)
#define RING_SIZE	   (HNS_RING_CONSUMER + sizeof(u32))

static bool is_within(u32 offset, u32 start, u32 size)
{
	return offset - start < size;
}

static u32 enable_register(unsigned int vector)
{
	if (vector == HNS_MISC_VECTOR)
		return HNS_REG_MISC_ENABLE;
	return HNS_REG_CONTROLS + (vector - 1) * sizeof(u32);
}

static void deliver_interrupts(struct hns *hns)
{
	for (unsigned int i = 0; i < HNS_NIC_VECTORS; i++) {
		u32 *enabled = hns_control(hns, enable_register(i));

		if (!(hns->state.waiting_vectors & BIT(i)) || !*enabled)
			continue;
		hns->state.waiting_vectors &= ~BIT(i);
		/* A ring's vector stays off until the driver has polled. */
		*enabled = i == HNS_MISC_VECTOR;
		pci_interrupt(&hns->nic.pci, i);
	}
}

void hns_nic_interrupt(struct hns *hns, unsigned int vector)
{
	hns->state.waiting_vectors |= BIT(vector);
	deliver_interrupts(hns);
}

static struct hns_nic_queue *queue_at(struct hns *hns, u32 offset)
{
	u32 index = (offset - HNS_REG_NIC_QUEUES) / HNS_QUEUE_STRIDE;

	return index < HNS_NIC_QUEUES ? &hns->state.ethernet.queues[index] :
					NULL;
}

static u32 *message_register(struct hns *hns, u32 offset)
{
	u32 index = WORDS(offset - HNS_REG_NIC_MESSAGE_RING);

	return index < HNS_MESSAGE_REGISTERS ? &hns->state.message_ring[index] :
					       NULL;
}

static u32 read_register(struct hns *hns, u32 offset)
{
	struct hns_nic_queue *queue = queue_at(hns, offset);
	struct hns_state *state = &hns->state;

	if (queue)
		return queue->registers[WORDS(offset % HNS_QUEUE_STRIDE)];
	if (is_within(offset, HNS_REG_CONTROLS, HNS_CONTROLS_SIZE))
		return *hns_control(hns, offset);
	if (is_within(offset, HNS_REG_COMMAND_RING, RING_SIZE))
		return hns_ring_read(&state->roce_ring,
				     offset - HNS_REG_COMMAND_RING);
	if (is_within(offset, HNS_REG_NIC_COMMAND_RING, RING_SIZE))
		return hns_ring_read(&state->nic_ring,
				     offset - HNS_REG_NIC_COMMAND_RING);
	if (message_register(hns, offset))
		return *message_register(hns, offset);
	if (offset == HNS_REG_VF_CAUSES)
		return state->vf_causes;
	if (offset == HNS_REG_ALARM_STATUS)
		return state->alarms;
	if (offset == HNS_REG_ALARM_ENABLE)
		return state->alarms_enabled;
	return 0;
}

void hns_registers_read(struct pci_function *pci, u64 offset, u8 *data,
			u32 size)
{
	__le32 value;

	memset(data, 0, size);
	if (size == sizeof(value) && !(offset % size)) {
		value = htole32(read_register(hns_of_pci(pci), offset));
		memcpy(data, &value, size);
	} else if (offset >= DOORBELL_PAGE_SIZE) {
		host_violation(pci->host, "read of %u bytes at register %#llx",
			       size, offset);
	}
}

static void write_control(struct hns *hns, u32 offset, u32 value)
{
	switch (offset) {
	case HNS_REG_MISC_CLEAR:
		*hns_control(hns, HNS_REG_MISC_STATUS) &= ~value;
		break;
	case HNS_REG_CHIP_RESET:
		if (value & HNS_CHIP_RESET_GLOBAL)
			hns_reset_request(hns, HNS_GLOBAL_RESET);
		break;
	case HNS_REG_MANAGEMENT:
		if (value & HNS_MANAGEMENT_DO_RESET)
			hns_reset_request(hns, HNS_MANAGEMENT_RESET);
		break;
	case HNS_REG_MISC_STATUS:
	case HNS_REG_FUNCTION_RESET:
		hns_violation(hns, "write to read-only register %#x", offset);
		break;
	default:
		*hns_control(hns, offset) = value;
		deliver_interrupts(hns);
	}
}

static bool write_nic_register(struct hns *hns, u32 offset, u32 value)
{
	struct hns_nic_queue *queue = queue_at(hns, offset);

	if (queue)
		hns_queue_write(hns, queue, offset % HNS_QUEUE_STRIDE, value);
	else if (is_within(offset, HNS_REG_CONTROLS, HNS_CONTROLS_SIZE))
		write_control(hns, offset, value);
	else if (is_within(offset, HNS_REG_NIC_COMMAND_RING, RING_SIZE))
		return hns_ring_write(hns, &hns->state.nic_ring,
				      offset - HNS_REG_NIC_COMMAND_RING, value);
	else if (message_register(hns, offset))
		*message_register(hns, offset) = value;
	else if (offset == HNS_REG_NIC_MESSAGE_CAUSE)
		hns_vf_keep_causes(hns, value);
	else
		return false;
	return true;
}

static bool write_roce_register(struct hns *hns, u32 offset, u32 value)
{
	u32 eq = WORDS(offset - HNS_REG_EQ_ENABLE);
	struct hns_state *state = &hns->state;

	if (is_within(offset, HNS_REG_COMMAND_RING, RING_SIZE))
		return hns_ring_write(hns, &state->roce_ring,
				      offset - HNS_REG_COMMAND_RING, value);
	if (eq < ARRAY_SIZE(state->eq_enabled)) {
		state->eq_enabled[eq] = value & 1;
		hns_eqs_remind(hns);
	} else if (offset == HNS_REG_ALARM_STATUS) {
		state->alarms &= ~value;
	} else if (offset == HNS_REG_ALARM_ENABLE) {
		state->alarms_enabled = value & 1;
	} else {
		return offset == HNS_REG_ALARM_CONFIG;
	}
	return true;
}

void hns_registers_write(struct pci_function *pci, u64 offset, const u8 *data,
			 u32 size)
{
	struct hns *hns = hns_of_pci(pci);
	__le32 value;

	if (offset < HNS_REG_CONTROLS)
		hns_trace_write(hns, HNS_REGISTER_BAR, offset, data, size);
	if (offset < DOORBELL_PAGE_SIZE) {
		hns_doorbell_write(hns, offset, data, size);
		return;
	}
	if (size != sizeof(value) || offset % size) {
		hns_violation(hns, "write of %u bytes to register %#llx", size,
			      offset);
		return;
	}
	memcpy(&value, data, size);
	if (!write_nic_register(hns, offset, le32toh(value)) &&
	    !write_roce_register(hns, offset, le32toh(value)))
		hns_violation(hns, "write to unknown register %#llx", offset);
}
