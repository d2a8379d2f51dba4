/* SPDX-License-Identifier: GPL-2.0 */
/* Choices that the same TEST_SEED repeats. Each thread has its own stream. */
#ifndef SELFTESTS_RANDOM_H
#define SELFTESTS_RANDOM_H

#include "harness.h"

/* The number in the environment's variable @name, or @fallback without one. */
unsigned long test_setting(const char *name, unsigned long fallback);

/* Start the calling thread on one of the seed's streams. */
void random_start(uint64_t stream);

uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);
bool random_one_in(unsigned int cases);

#define random_element(array) ((array)[random_below(ARRAY_SIZE(array))])

/* Near 0, near a power of two, near @usual, or anything at all. */
uint64_t random_awkward(uint64_t usual);

/* Give one aligned field of 1, 2, 4 or 8 bytes an awkward value. */
void random_spoil(void *data, size_t size);

#endif
