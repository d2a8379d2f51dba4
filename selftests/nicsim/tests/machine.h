/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for QEMU: hosts with memory, on a made-up clock. A test fails at its
 * end if there was a violation that it did not expect.
 */
#ifndef NICSIM_TESTS_MACHINE_H
#define NICSIM_TESTS_MACHINE_H

#include "nic.h"
#include "tests/harness.h"

#define PAGE	 (4 * KIB)
#define RAM_BASE 0x100000000ULL
#define RAM_SIZE (64 * MIB)
#define UNMAPPED 0x7000000ULL

#define MAX_MACHINES 4

struct machine {
	struct host host;
	struct nic *nic;
	int ram_fd;
	u8 *ram;
	u64 ram_used;
};

extern struct loop test_loop;
extern struct fabric test_fabric;

struct machine *machine_create(void);
struct nic *machine_add_nic(struct machine *machine,
			    const struct nic_type *type);
/* Takes their NICs too, and forgets violations. The next machine is host 0. */
void machines_destroy(void);

/* Maps all RAM for @pci and lets it master the bus. */
void machine_plug(struct machine *machine, struct pci_function *pci);

/* Returns the DMA address of zeroed pages. */
u64 machine_alloc(struct machine *machine, u64 size);
void *machine_at(struct machine *machine, u64 address);

/* Lets the models do all that is due within @delay_us. */
void run_for(u64 delay_us);

/* All that has been traced so far, by any host. */
const char *trace_text(void);
unsigned int trace_count(const char *part);

/* Checks that there has been a violation, and forgets it. */
#define check_violation(machine, cause)                              \
	(check((machine)->host.violations),                          \
	 check_contains((machine)->host.last_violation.text, cause), \
	 (machine)->host.violations = 0)

#endif /* NICSIM_TESTS_MACHINE_H */
