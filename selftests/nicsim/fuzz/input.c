// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fuzz/fuzz.h"

#define MAX_CHANGES 16

void take_bytes(struct input *input, void *bytes, size_t size)
{
	size_t there = min_u64(size, input->size);

	memset(bytes, 0, size);
	memcpy(bytes, input->data, there);
	input->data += there;
	input->size -= there;
}

u64 take(struct input *input, size_t size)
{
	__le64 value = 0;

	take_bytes(input, &value, size);
	return le64toh(value);
}

static size_t take_change(struct input *input, u8 change[sizeof(u64)])
{
	u8 kind = take(input, 1);
	size_t size = BIT(kind % 4);
	u64 page;

	if (kind < 0xc0) {
		take_bytes(input, change, size);
		return size;
	}
	page = machine_alloc(input->machine, PAGE);
	page = kind % 2 ? htobe64(page) : htole64(page);
	memcpy(change, &page, sizeof(page));
	return sizeof(page);
}

void spoil(struct input *input, void *request, size_t size)
{
	for (int left = take(input, 1) % MAX_CHANGES; left; left--) {
		size_t offset = take(input, size > 256 ? 2 : 1) % size;
		u8 change[sizeof(u64)];
		size_t length = take_change(input, change);

		memcpy((u8 *)request + offset, change,
		       min_u64(length, size - offset));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct subject *const subjects[] = { &efa_subject,
							  &mlx5_subject,
							  &hns_subject };
	struct input input = { data, size, NULL };
	const struct subject *subject = take_element(&input, subjects);

	input.machine = subject->start(&input);
	fuzz(&input, subject);
	machines_destroy();
	return 0;
}
