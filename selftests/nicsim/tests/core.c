// SPDX-License-Identifier: GPL-2.0
/* The loop, the trace, violations and DMA mappings. */
#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "tests/toy_nic.h"

static struct timer timers[3];
static struct watch input;
static struct message order;

static void note_timer(struct timer *timer)
{
	message_add(&order, "%td", timer - timers);
}

static void note_input(struct watch *watch)
{
	eventfd_t count;

	check(!eventfd_read(watch->fd, &count));
	message_add(&order, "i");
	if (strlen(order.text) == 1) {
		timer_start(&test_loop, &timers[0], 0);
		check(!eventfd_write(watch->fd, 1));
	}
}

TEST(timers_fire_by_their_earliest_deadline)
{
	machine_create();
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		timer_init(&timers[i], note_timer);
		timer_start(&test_loop, &timers[i], 30 - 10 * i);
	}
	timer_start(&test_loop, &timers[0], 5);
	timer_start(&test_loop, &timers[2], 500);
	run_for(19);
	check(!strcmp(order.text, "02"));
	timer_stop(&timers[1]);
	run_for(1000);
	check(!strcmp(order.text, "02"));
}

TEST(input_is_read_again_before_a_new_timer_fires)
{
	machine_create();
	timer_init(&timers[0], note_timer);
	loop_watch(&test_loop, &input, note_input);
	input.fd = eventfd(1, 0);
	loop_turn(&test_loop);
	loop_turn(&test_loop);
	check_contains(order.text, "ii0");
}

TEST(trace_escapes_and_repairs_text)
{
	struct trace *trace = host_begin_record(&machine_create()->host);

	trace_string(trace, "a", "\"\\\n\xc3\xa9\xf0\x9f\x98\x80");
	trace_string(trace, "b", "\xc0\xaf|\xed\xa0\x80|\xe2\x82");
	trace_end(trace);
	check_contains(
		trace_text(),
		"{\"host\": 0, \"a\": \"\\\"\\\\\\u000a\xc3\xa9\xf0\x9f\x98\x80\", ");
	check_contains(
		trace_text(),
		"\"\\ufffd\\ufffd|\\ufffd\\ufffd\\ufffd|\\ufffd\\ufffd\"}\n");
}

TEST(repeated_violations_hide_no_other)
{
	struct machine *machine = machine_create();

	for (int i = 0; i < 1000; i++)
		host_violation(&machine->host, "again %d", i);
	host_violation(&machine->host, "new");
	check_eq(trace_count("again"), HOST_REPORTS_PER_RULE);
	check_contains(trace_text(),
		       "\"event\": \"violation\", \"cause\": \"new\"");
	check_eq(machine->host.violations, 1001);
	check_violation(machine, "new");
}

static bool is_mapped(struct toy *toy, u64 address)
{
	u64 size = 1;
	u8 *memory;

	return dma_translate(&toy->pci.dma, address, DMA_READ, &memory,
			     &size) == DMA_OK;
}

static int map(struct toy *toy, u64 address, u64 size, u64 offset,
	       bool writable)
{
	struct dma_request request = { address, size, toy->machine->ram_fd,
				       offset, writable };

	return dma_map(&toy->pci.dma, &request);
}

TEST(single_pages_share_one_file_mapping)
{
	struct toy *toy = toy_create(SERVICE_RELIABLE_DATAGRAM);
	const struct list *files = &toy->pci.dma.files;

	for (u64 page = 0; page < 70000; page++)
		check_eq(map(toy, page * PAGE, PAGE, page % 2 * 5 * PAGE, true),
			 0);
	check(files->next->next == files);
	check(pci_dma_write(&toy->pci, "a test", 69999 * PAGE - 1, "ab", 2));
	check(toy->machine->ram[PAGE - 1] == 'a' &&
	      toy->machine->ram[5 * PAGE] == 'b');
	dma_unmap_all(&toy->pci.dma);
	check(list_empty(files));
}

TEST(unmap_cuts_mappings)
{
	struct toy *toy = toy_create(SERVICE_RELIABLE_DATAGRAM);

	check_eq(dma_unmap(&toy->pci.dma, RAM_BASE + PAGE, PAGE), 0);
	check(is_mapped(toy, RAM_BASE + PAGE - 1) &&
	      !is_mapped(toy, RAM_BASE + PAGE));
	check(!is_mapped(toy, RAM_BASE + 2 * PAGE - 1));
	check(pci_dma_write(&toy->pci, "a test", RAM_BASE + 2 * PAGE, "x", 1));
	check_eq(toy->machine->ram[2 * PAGE], 'x');
}

TEST(impossible_mappings_are_refused)
{
	struct toy *toy = toy_create(SERVICE_RELIABLE_DATAGRAM);

	check_eq(map(toy, RAM_BASE - PAGE, 2 * PAGE, 0, true), -EEXIST);
	check_eq(map(toy, 0, 0, 0, true), -EINVAL);
	check_eq(map(toy, UINT64_MAX, 2, 0, true), -EINVAL);
	check_eq(map(toy, 0, 2 * PAGE, RAM_SIZE - PAGE, true), -EINVAL);
	check_eq(map(toy, 0, 2 * PAGE, -(u64)PAGE, true), -EINVAL);
	check_eq(toy->pci.dma.mapping_count, 1);
}

TEST(forbidden_dma_is_a_violation)
{
	struct toy *toy = toy_create(SERVICE_RELIABLE_DATAGRAM);
	u8 bytes[8] = {};

	check(!pci_dma_read(&toy->pci, "a test", RAM_BASE + RAM_SIZE - 1, bytes,
			    2));
	check_violation(toy->machine, "DMA read of a test at unmapped address");

	check_eq(map(toy, 0, PAGE, 0, false), 0);
	check(pci_dma_read(&toy->pci, "a test", 0, bytes, 1));
	check(!pci_dma_write(&toy->pci, "a test", 0, "x", 1));
	check_violation(toy->machine, "read-only");

	check(!pci_dma_publish(&toy->pci, "a test", RAM_BASE + 1, bytes, 8, 0));
	check_violation(toy->machine, "misaligned");

	check(pci_config_write(&toy->pci, PCI_COMMAND, bytes, 1));
	check(!pci_dma_write(&toy->pci, "a test", RAM_BASE, "x", 1));
	check_violation(toy->machine, "bus mastering off");
	check_eq(toy->machine->ram[0], 0);
}
