// SPDX-License-Identifier: GPL-2.0
/* EFA's registers, admin queue, resets and injected faults. */
#include <string.h>

#include "tests/efa_rig.h"

static struct rig *rig;

#define check_write_violates(offset, value, cause)    \
	(rig_write(rig, EFA_BAR_REGS, offset, value), \
	 check_violation(rig->machine, cause))

static u32 ring_caps(u32 depth, u32 entry_size)
{
	return depth | field_prep(EFA_RING_ENTRY_SIZE, entry_size);
}

static u8 try_alloc_pd(void)
{
	return rig_execute(rig, EFA_OP_ALLOC_PD, 0, "", 0);
}

static struct efa_aq_wide_entry *stage_alloc_pd(void)
{
	return rig_stage(rig, EFA_OP_ALLOC_PD, 0, "", 0);
}

static u32 read_caps(void)
{
	struct efa_cmd_feature get = { .feature = EFA_FEATURE_DEVICE };
	struct efa_feature_device device;

	check_eq(rig_command(rig, EFA_OP_GET_FEATURE, get), EFA_ADMIN_OK);
	memcpy(&device, rig->reply.payload, sizeof(device));
	return device.caps;
}

TEST(checksum_is_crc16_usb)
{
	/* The check value that catalogues of CRCs give for these parameters. */
	check_eq(efa_checksum("123456789", 9), 0xb4c8);
}

TEST(register_misuse_is_a_violation)
{
	u16 half = 0;

	rig = rig_create(NULL);
	check_write_violates(EFA_REG_READ_REQUEST, 0, "no reply address");
	check_write_violates(EFA_REG_VERSION, 0, "not writable");
	check_write_violates(EFA_REG_INTR_MASK, 2, "reserved bits");
	check_write_violates(EFA_REG_AQ_DOORBELL, 1, "before the AQ");
	check_write_violates(EFA_REG_EQ_DOORBELL, 0, "never existed");
	check_write_violates(EFA_REG_AQ_CAPS, ring_caps(3, 64), "bad depth");
	check_write_violates(EFA_REG_ACQ_CAPS, ring_caps(4, 32), "entry size");
	check_write_violates(EFA_REG_ACQ_CAPS,
			     ring_caps(4, 64) | EFA_RING_VECTOR, "vector");
	check_write_violates(EFA_REG_CONTROL, 0xf0000001, "unknown reason");
	check_write_violates(EFA_REG_AQ_CAPS, ring_caps(4, 64),
			     "during a reset");
	check_eq(rig_read_register(rig, EFA_REG_CONTROL), UINT32_MAX);
	check_violation(rig->machine, "not readable");
	check(pci_bar_write(&rig->nic->pci, EFA_BAR_REGS, 0, &half, 2));
	check_violation(rig->machine, "32-bit registers");

	rig_probe(rig, 64);
	check_write_violates(EFA_REG_AQ_CAPS, ring_caps(4, 64), "twice");
	check_write_violates(EFA_REG_ACQ_BASE_HI, 0, "moved");
	check_write_violates(EFA_REG_AENQ_DOORBELL, 1, "ahead");
	check_write_violates(EFA_REG_AQ_DOORBELL, RIG_DEPTH + 1, "outstanding");
	check_write_violates(EFA_REG_AQ_DOORBELL, 1, "wrong phase");
	check_eq(try_alloc_pd(), EFA_ADMIN_OK);
}

TEST(api_version_decides_checksums_and_entry_sizes)
{
	rig = rig_create("api-version=0.1");
	check_eq(rig_read_register(rig, EFA_REG_VERSION), EFA_API_OLDEST);
	rig_probe(rig, 64);
	check(!try_alloc_pd() && !rig->reply.checksum);

	rig_set(rig, "api-version=0.2");
	rig_probe(rig, 128);
	check_violation(rig->machine, "entry size");

	rig_set(rig, "api-version=0.3");
	for (u32 size = 64; size <= 128; size *= 2) {
		u16 checksum;

		rig_probe(rig, size);
		check_eq(try_alloc_pd(), EFA_ADMIN_OK);
		checksum = rig->reply.checksum;
		rig->reply.checksum = 0;
		check_eq(checksum,
			 efa_checksum(&rig->reply, sizeof(rig->reply)));
	}
}

TEST(every_spare_bit_of_an_entry_is_checked)
{
	rig = rig_open(NULL);
	for (size_t bit = 0; bit < 128 * 8; bit++) {
		bool is_checksum = bit / 16 == 2;
		struct efa_aq_wide_entry *entry;

		/* The id, the opcode and the phase are not spare. */
		if (bit < 12 || (bit >= 16 && bit <= 24))
			continue;
		entry = stage_alloc_pd();
		((u8 *)entry)[bit / 8] ^= BIT(bit % 8);
		if (!is_checksum)
			rig_seal(entry);
		rig_ring(rig);
		check(rig_poll(rig) &&
		      rig->reply.status == EFA_ADMIN_MALFORMED);
		check_violation(rig->machine,
				is_checksum ? "bad checksum" : "reserved");
	}
}

TEST(unknown_commands_get_an_error)
{
	rig = rig_open(NULL);
	check_eq(rig_execute(rig, 25, 0, "", 0), EFA_ADMIN_UNSUPPORTED);
	check_eq(rig_execute(rig, 0, 0, "", 0), EFA_ADMIN_BAD_OPCODE);
	check_eq(rig_execute(rig, 200, 0, "", 0), EFA_ADMIN_BAD_OPCODE);
	check_contains(trace_text(),
		       "\"opcode\": 200, \"name\": \"unknown\", \"status\": 2");
}

TEST(masked_interrupt_is_held_back)
{
	rig = rig_open(NULL);
	check_eq(rig_interrupts(rig, 0), 2);
	rig_write(rig, EFA_BAR_REGS, EFA_REG_INTR_MASK, EFA_INTR_MASKED);
	try_alloc_pd();
	check_eq(rig_interrupts(rig, 0), 0);
	rig_write(rig, EFA_BAR_REGS, EFA_REG_INTR_MASK, 0);
	check_eq(rig_interrupts(rig, 0), 1);
}

TEST(leftovers_are_violations)
{
	rig = rig_open(NULL);
	efa_nic_type.check_unloaded(rig->nic);
	check_contains(trace_text(), "was not reset");
	check_violation(rig->machine, "objects left after unload: 1 PD, 1 UAR");
	rig_reset(rig, EFA_RESET_NORMAL);
	check_violation(rig->machine, "objects left at a normal reset");
	efa_nic_type.check_unloaded(rig->nic);

	/* At shutdown, applications still hold their objects. */
	rig_probe(rig, 64);
	try_alloc_pd();
	rig_reset(rig, EFA_RESET_SHUTDOWN);
}

TEST(only_a_failed_destroy_excuses_leftovers)
{
	rig = rig_open(NULL);
	rig_set(rig, "fail-command=alloc_pd");
	check_eq(try_alloc_pd(), EFA_ADMIN_UNKNOWN_ERROR);
	rig_reset(rig, EFA_RESET_NORMAL);
	check_violation(rig->machine, "1 PD");

	rig_probe(rig, 64);
	rig_set(rig, "fail-command=dealloc_pd");
	check(rig_destroy(rig, EFA_OP_DEALLOC_PD,
			  rig_alloc(rig, EFA_OP_ALLOC_PD)));
	rig_reset(rig, EFA_RESET_NORMAL);
	check_eq(rig->machine->host.violations, 0);

	/* The excuse ends with the reset. */
	rig_probe(rig, 64);
	rig_alloc(rig, EFA_OP_ALLOC_UAR);
	rig_reset(rig, EFA_RESET_NORMAL);
	check_violation(rig->machine, "1 UAR");
}

TEST(reset_restarts_all_numbering)
{
	struct endpoint first, again;

	rig = rig_open(NULL);
	first = endpoint_open(rig, rig);
	check_eq(rig_command(rig, EFA_OP_DESTROY_QP, first.qp.handle),
		 EFA_ADMIN_OK);
	check_eq(rig_command(rig, EFA_OP_DEREG_MR, first.mr.lkey),
		 EFA_ADMIN_OK);
	again = endpoint_open(rig, rig);
	check(again.qp.qpn != first.qp.qpn && again.mr.lkey != first.mr.lkey);

	rig_probe(rig, 128);
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_PD), rig->pd);
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_UAR), rig->uar);
	again = endpoint_open(rig, rig);
	check(!memcmp(&again.qp, &first.qp, sizeof(first.qp)));
	check(!memcmp(&again.cq, &first.cq, sizeof(first.cq)));
	check(!memcmp(&again.mr, &first.mr, sizeof(first.mr)));
}

TEST(capabilities_change_at_the_next_reset)
{
	u32 all;

	rig = rig_open(NULL);
	all = read_caps();
	check(all & EFA_CAP_RDMA_WRITE);
	rig_set(rig, "no-cap=rdma-write");
	check_eq(read_caps(), all);
	rig_probe(rig, 128);
	check_eq(read_caps(), all & ~EFA_CAP_RDMA_WRITE);
	rig_set(rig, "cap=rdma-write");
	rig_probe(rig, 128);
	check_eq(read_caps(), all);
}

TEST(nth_command_fails_once_without_effect)
{
	rig = rig_open(NULL);
	rig_set(rig, "fail-command=alloc_pd@2:7");
	rig_alloc(rig, EFA_OP_ALLOC_UAR);
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_PD), rig->pd + 1);
	check_eq(try_alloc_pd(), EFA_ADMIN_BUSY);
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_PD), rig->pd + 2);

	rig_set(rig, "fail-command=any@2");
	rig_alloc(rig, EFA_OP_ALLOC_UAR);
	check_eq(try_alloc_pd(), EFA_ADMIN_UNKNOWN_ERROR);
}

TEST(dropped_command_completes_on_release)
{
	u16 id;

	rig = rig_open(NULL);
	rig_set(rig, "drop-command=alloc_pd");
	id = stage_alloc_pd()->header.id;
	rig_ring(rig);
	run_for(UINT32_MAX);
	check(!rig_poll(rig));
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_PD), rig->pd + 1);
	rig_set(rig, "release-commands=1");
	check(rig_poll(rig) && rig->reply.id == id && !rig->reply.status);
}

TEST(latency_delays_completions_until_a_reset)
{
	rig = rig_open(NULL);
	rig_set(rig, "fw-latency-us=500");
	stage_alloc_pd();
	rig_ring(rig);
	run_for(100);
	stage_alloc_pd();
	rig_ring(rig);
	run_for(399);
	check(!rig_poll(rig));
	run_for(1);
	check(rig_poll(rig) && !rig_poll(rig));
	run_for(100);
	check(rig_poll(rig));

	stage_alloc_pd();
	rig_ring(rig);
	rig_reset(rig, EFA_RESET_ADMIN_TIMEOUT);
	run_for(1000);
	check(!rig_poll(rig));
}

TEST(async_events_need_their_group_and_room)
{
	struct efa_cmd_feature enable = {
		.feature = EFA_FEATURE_AENQ,
		.aenq.enabled = BIT(EFA_AENQ_KEEP_ALIVE),
	};
	const struct efa_aenq_entry *entries;

	rig = rig_open(NULL);
	entries = machine_at(rig->machine, rig->aenq.address);
	check_eq(rig_command(rig, EFA_OP_SET_FEATURE, enable), EFA_ADMIN_OK);
	rig_interrupts(rig, 0);
	rig_set(rig, "async-event=fatal");
	for (int i = 0; i < RIG_DEPTH; i++)
		rig_set(rig, "async-event=keep-alive");
	check(!efa_aenq_post(efa_of_nic(rig->nic), EFA_AENQ_KEEP_ALIVE));
	check(entries[0].group == EFA_AENQ_KEEP_ALIVE &&
	      entries[0].flags == EFA_PHASE);
	check_eq(rig_interrupts(rig, 0), RIG_DEPTH);

	rig_write(rig, EFA_BAR_REGS, EFA_REG_AENQ_DOORBELL, 1);
	rig_set(rig, "async-event=keep-alive");
	check_eq(entries[0].flags, 0);
}
