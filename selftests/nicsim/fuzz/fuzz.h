/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libFuzzer's input, read as a list of changes to valid requests to a NIC that
 * has live objects. Noise alone would hardly get past a decoder's first check.
 */
#ifndef NICSIM_FUZZ_FUZZ_H
#define NICSIM_FUZZ_FUZZ_H

#include "tests/machine.h"

#define MAX_STEPS 24

struct input {
	const u8 *data;
	size_t size;
	struct machine *machine;
};

struct subject {
	/* Returns a NIC with two QPs that are connected to each other. */
	struct machine *(*start)(struct input *input);
	/* These must not insist on an answer: any request can break a queue. */
	void (*send_command)(struct input *input);
	void (*post_work)(struct input *input);
};

extern const struct subject efa_subject, mlx5_subject, hns_subject;

/* Past its end, the input is all zeroes. */
void take_bytes(struct input *input, void *bytes, size_t size);
u64 take(struct input *input, size_t size);

#define take_element(input, array) ((array)[take(input, 1) % ARRAY_SIZE(array)])

/* Overwrites a few places with numbers, or with the addresses of pages. */
void spoil(struct input *input, void *request, size_t size);

/* Each target defines this. */
void fuzz(struct input *input, const struct subject *subject);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* NICSIM_FUZZ_FUZZ_H */
