// SPDX-License-Identifier: GPL-2.0
/* WQEs and doorbells. Applications write these, so none may be a violation. */
#include "fuzz/fuzz.h"

void fuzz(struct input *input, const struct subject *subject)
{
	struct host *host = &input->machine->host;

	for (int step = 0; input->size && step < MAX_STEPS; step++) {
		subject->post_work(input);
		run_for(100 * take(input, 1));
	}
	if (host->violations)
		test_fail(__FILE__, __LINE__, "%s", host->last_violation.text);
}
