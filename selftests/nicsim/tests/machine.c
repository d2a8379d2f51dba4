// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/machine.h"

struct loop test_loop;
struct fabric test_fabric;

static struct machine machines[MAX_MACHINES];
static unsigned int machine_count;
static struct trace trace;
static char *traced;
static size_t traced_size;

static void check_and_destroy(void)
{
	for (unsigned int i = 0; i < machine_count; i++) {
		if (machines[i].host.violations)
			test_fail(__FILE__, __LINE__, "violation: %s",
				  machines[i].host.last_violation.text);
	}
	machines_destroy();
}

static void __attribute__((constructor)) check_at_exit(void)
{
	atexit(check_and_destroy);
}

struct machine *machine_create(void)
{
	struct machine *machine = &machines[machine_count];

	check(machine_count < ARRAY_SIZE(machines));
	if (!machine_count) {
		loop_init(&test_loop);
		fabric_init(&test_fabric);
		trace.file = open_memstream(&traced, &traced_size);
	}
	*machine = (struct machine){
		.host.index = machine_count++,
		.host.loop = &test_loop,
		.host.trace = &trace,
	};
	machine->ram_fd = memfd_create("ram", 0);
	check(!ftruncate(machine->ram_fd, RAM_SIZE));
	machine->ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			    machine->ram_fd, 0);
	check(machine->ram != MAP_FAILED);
	return machine;
}

struct nic *machine_add_nic(struct machine *machine,
			    const struct nic_type *type)
{
	machine->nic = type->create(&machine->host, &test_fabric);
	return machine->nic;
}

void machines_destroy(void)
{
	if (!machine_count)
		return;
	while (machine_count) {
		struct machine *machine = &machines[--machine_count];

		if (machine->nic)
			machine->nic->type->destroy(machine->nic);
		munmap(machine->ram, RAM_SIZE);
		close(machine->ram_fd);
	}
	fclose(trace.file);
	free(traced);
}

void machine_plug(struct machine *machine, struct pci_function *pci)
{
	struct dma_request ram = { RAM_BASE, RAM_SIZE, machine->ram_fd, 0,
				   true };
	u8 command = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;

	pci_reset(pci);
	check_eq(dma_map(&pci->dma, &ram), 0);
	check(pci_config_write(pci, PCI_COMMAND, &command, 1));
}

u64 machine_alloc(struct machine *machine, u64 size)
{
	u64 address = RAM_BASE + machine->ram_used;

	machine->ram_used += div_round_up(size, PAGE) * PAGE;
	check(machine->ram_used <= RAM_SIZE);
	return address;
}

void *machine_at(struct machine *machine, u64 address)
{
	check(address - RAM_BASE < RAM_SIZE);
	return machine->ram + (address - RAM_BASE);
}

void run_for(u64 delay_us)
{
	loop_advance(&test_loop, delay_us);
}

const char *trace_text(void)
{
	trace_flush(&trace);
	return traced;
}

unsigned int trace_count(const char *part)
{
	unsigned int count = 0;

	for (const char *at = trace_text(); (at = strstr(at, part)); at++)
		count++;
	return count;
}
