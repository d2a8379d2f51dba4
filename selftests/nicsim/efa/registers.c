// SPDX-License-Identifier: GPL-2.0
/* The register BAR: versions, reset, and where the management rings are. */
#include "efa/efa.h"

#define CONTROLLER_VERSION  0x01000001 /* 0.0.1, of implementation 1 */
#define RESET_TIMEOUT_TICKS 30

#define LOW_HALF  GENMASK_ULL(31, 0)
#define HIGH_HALF GENMASK_ULL(63, 32)

static void set_half(u64 *address, u64 half, u32 value)
{
	*address = (*address & ~half) | field_prep(half, value);
}

static void move_ring(struct efa *efa, struct efa_ring *ring, u64 half,
		      u32 value)
{
	if (ring->depth)
		host_violation(efa->host, "a ring was moved without a reset");
	else
		set_half(&ring->address, half, value);
}

static bool start_ring(struct efa *efa, const char *name, struct efa_ring *ring,
		       u32 value, u32 entry_size)
{
	u32 depth = field_get(EFA_RING_DEPTH, value);

	if (ring->depth) {
		host_violation(efa->host,
			       "the %s was set up twice without a reset", name);
		return false;
	}
	if (!is_power_of_2(depth) || depth > EFA_MAX_ADMIN_DEPTH ||
	    field_get(EFA_RING_ENTRY_SIZE, value) != entry_size ||
	    field_get(EFA_RING_VECTOR, value) >= EFA_VECTORS) {
		host_violation(
			efa->host,
			"the %s has a bad depth, entry size or vector: %#x",
			name, value);
		return false;
	}
	ring->depth = depth;
	ring->entry_size = entry_size;
	return true;
}

/* Drivers that predate wide commands still work on firmware that has them. */
static void start_aq(struct efa *efa, u32 value)
{
	u32 entry_size = sizeof(struct efa_aq_wide_entry);

	if (value & EFA_RING_VECTOR) {
		host_violation(efa->host, "the AQ has a bad entry size: %#x",
			       value);
		return;
	}
	if (efa->profile.api_version < EFA_API_WIDE_COMMANDS ||
	    field_get(EFA_RING_ENTRY_SIZE, value) != entry_size)
		entry_size = sizeof(struct efa_aq_entry);
	if (start_ring(efa, "AQ", &efa->admin.commands, value, entry_size))
		efa->port.up = !efa->settings.link_down;
}

static void start_acq(struct efa *efa, u32 value)
{
	if (start_ring(efa, "ACQ", &efa->admin.replies, value,
		       sizeof(struct efa_acq_entry)))
		efa->admin.vector = field_get(EFA_RING_VECTOR, value);
}

static void start_aenq(struct efa *efa, u32 value)
{
	if (start_ring(efa, "AENQ", &efa->aenq.ring, value,
		       sizeof(struct efa_aenq_entry)))
		efa->aenq.vector = field_get(EFA_RING_VECTOR, value);
}

void efa_management_interrupt(struct efa *efa, u8 vector)
{
	if (efa->state.interrupts_masked)
		efa->state.masked_vectors |= BIT_ULL(vector);
	else
		pci_interrupt(&efa->nic.pci, vector);
}

static void mask_interrupts(struct efa *efa, u32 value)
{
	u64 held_back = efa->state.masked_vectors;

	efa->state.interrupts_masked = value & EFA_INTR_MASKED;
	efa->state.masked_vectors = 0;
	for (u8 vector = 0; vector < EFA_VECTORS; vector++) {
		if (held_back & BIT_ULL(vector))
			efa_management_interrupt(efa, vector);
	}
}

/* A reset lasts from the write that sets its bit to the one that clears it. */
static void control(struct efa *efa, u32 value)
{
	u32 reason = field_get(EFA_CONTROL_RESET_REASON, value);

	if (efa->nic.faults.is_dead)
		return;
	if (!(value & EFA_CONTROL_RESET)) {
		if (efa->state.status & EFA_STATUS_RESETTING)
			efa->state.status = EFA_STATUS_RESET_DONE;
		return;
	}
	if (reason > EFA_RESET_GENERIC)
		host_violation(efa->host, "reset for unknown reason %u",
			       reason);
	if (reason == EFA_RESET_NORMAL)
		efa_check_no_objects(efa, "at a normal reset");

	trace_number(host_begin_event(efa->host, "reset"), "reason", reason);
	trace_end(efa->host->trace);
	efa_reset(efa);
	efa->state.status = EFA_STATUS_RESETTING;
}

u32 efa_register_read(struct pci_function *pci, u64 offset)
{
	struct efa *efa = efa_of_pci(pci);

	switch (offset) {
	case EFA_REG_VERSION:
		return efa->profile.api_version;
	case EFA_REG_CONTROLLER_VERSION:
		return CONTROLLER_VERSION;
	case EFA_REG_CAPS:
		return EFA_CAPS_CONTIGUOUS_QUEUES |
		       field_prep(EFA_CAPS_RESET_TIMEOUT, RESET_TIMEOUT_TICKS) |
		       field_prep(EFA_CAPS_DMA_WIDTH, EFA_DMA_BITS);
	case EFA_REG_STATUS:
		return EFA_STATUS_READY | efa->state.status;
	}
	host_violation(efa->host,
		       "read of register %#llx, which is not readable", offset);
	return UINT32_MAX;
}

/* Drivers do not read the BAR: they ask for a register and poll their memory. */
static void request_read(struct efa *efa, u32 value)
{
	u16 offset = field_get(EFA_READ_OFFSET, value);
	struct efa_read_reply reply = {
		.id = htole16(field_get(EFA_READ_ID, value)),
		.offset = htole16(offset),
		.value = htole32(efa_register_read(&efa->nic.pci, offset)),
	};

	if (efa->state.ignores_reads || efa->nic.faults.is_dead)
		return;
	/* The driver cannot know that firmware has restarted by itself. */
	if (efa->state.has_stopped && !efa->state.read_reply_address)
		return;
	if (efa->nic.pci.reads_all_ones)
		reply.value = htole32(UINT32_MAX);
	if (!efa->state.read_reply_address)
		host_violation(
			efa->host,
			"register read with no reply address; a reset clears it");
	else
		pci_dma_publish(&efa->nic.pci, "a register's value",
				efa->state.read_reply_address, &reply,
				sizeof(reply), 0);
}

static void write_address(struct efa *efa, u64 offset, u32 value)
{
	/* Each address is a pair of registers, the low half first. */
	u64 half = offset % sizeof(u64) ? HIGH_HALF : LOW_HALF;

	switch (offset - offset % sizeof(u64)) {
	case EFA_REG_AQ_BASE_LO:
		move_ring(efa, &efa->admin.commands, half, value);
		break;
	case EFA_REG_ACQ_BASE_LO:
		move_ring(efa, &efa->admin.replies, half, value);
		break;
	case EFA_REG_AENQ_BASE_LO:
		move_ring(efa, &efa->aenq.ring, half, value);
		break;
	case EFA_REG_READ_REPLY_LO:
		set_half(&efa->state.read_reply_address, half, value);
		break;
	}
}

struct writable_register {
	enum efa_reg offset;
	const char *name;
	/* NULL for half of an address. */
	void (*write)(struct efa *efa, u32 value);
	u32 valid_bits;
	bool works_in_reset;
};

#define ALL_BITS     UINT32_MAX
#define CONTROL_BITS (EFA_CONTROL_RESET | EFA_CONTROL_RESET_REASON)
#define EQ_BITS	     (EFA_EQ_DOORBELL_EQN | EFA_EQ_DOORBELL_ARM)

static const struct writable_register registers[] = {
	{ EFA_REG_AQ_BASE_LO, "aq_base_lo", NULL, ALL_BITS, false },
	{ EFA_REG_AQ_BASE_HI, "aq_base_hi", NULL, ALL_BITS, false },
	{ EFA_REG_AQ_CAPS, "aq_caps", start_aq, ALL_BITS, false },
	{ EFA_REG_ACQ_BASE_LO, "acq_base_lo", NULL, ALL_BITS, false },
	{ EFA_REG_ACQ_BASE_HI, "acq_base_hi", NULL, ALL_BITS, false },
	{ EFA_REG_ACQ_CAPS, "acq_caps", start_acq, ALL_BITS, false },
	{ EFA_REG_AQ_DOORBELL, "aq_doorbell", efa_admin_doorbell, ALL_BITS,
	  false },
	{ EFA_REG_AENQ_CAPS, "aenq_caps", start_aenq, ALL_BITS, false },
	{ EFA_REG_AENQ_BASE_LO, "aenq_base_lo", NULL, ALL_BITS, false },
	{ EFA_REG_AENQ_BASE_HI, "aenq_base_hi", NULL, ALL_BITS, false },
	{ EFA_REG_AENQ_DOORBELL, "aenq_doorbell", efa_aenq_doorbell, ALL_BITS,
	  true },
	{ EFA_REG_INTR_MASK, "intr_mask", mask_interrupts, EFA_INTR_MASKED,
	  true },
	{ EFA_REG_CONTROL, "control", control, CONTROL_BITS, true },
	{ EFA_REG_READ_REQUEST, "read_request", request_read, ALL_BITS, true },
	{ EFA_REG_READ_REPLY_LO, "read_reply_lo", NULL, ALL_BITS, true },
	{ EFA_REG_READ_REPLY_HI, "read_reply_hi", NULL, ALL_BITS, true },
	{ EFA_REG_EQ_DOORBELL, "eq_doorbell", efa_eq_doorbell, EQ_BITS, true },
};

static const struct writable_register *find_register(u64 offset)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (registers[i].offset == offset)
			return &registers[i];
	}
	return NULL;
}

void efa_register_write(struct pci_function *pci, u64 offset, u32 value)
{
	const struct writable_register *target = find_register(offset);
	struct efa *efa = efa_of_pci(pci);
	struct trace *trace = host_begin_event(efa->host, "reg-write");

	trace_string(trace, "name", target ? target->name : "unknown");
	trace_number(trace, "offset", offset);
	trace_number(trace, "value", value);
	trace_end(trace);

	if (!target)
		host_violation(efa->host,
			       "write to register %#llx, which is not writable",
			       offset);
	else if (value & ~target->valid_bits)
		host_violation(efa->host,
			       "reserved bits set in register %s: %#x",
			       target->name, value);
	else if (efa->state.status & EFA_STATUS_RESETTING &&
		 !target->works_in_reset)
		host_violation(efa->host, "write to register %s during a reset",
			       target->name);
	else if (target->write)
		target->write(efa, value);
	else
		write_address(efa, offset, value);
}
