// SPDX-License-Identifier: GPL-2.0
/* Firmware commands, and work for the objects that they may have changed. */
#include "fuzz/fuzz.h"

void fuzz(struct input *input, const struct subject *subject)
{
	for (int step = 0; input->size && step < MAX_STEPS; step++) {
		if (take(input, 1) % 8)
			subject->send_command(input);
		else
			subject->post_work(input);
		run_for(0);
	}
	input->machine->nic->type->check_unloaded(input->machine->nic);
}
