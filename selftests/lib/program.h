/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Other programs, found in PATH. A command is a printf format whose words are
 * split at spaces. If the program is missing, the case skips.
 */
#ifndef SELFTESTS_PROGRAM_H
#define SELFTESTS_PROGRAM_H

#include "harness.h"

/* Returns the output, until the next call, or NULL if the program failed. */
__printf(1, 2) const char *try_program(const char *command, ...);

/* The same, but the program must succeed. */
__printf(1, 2) const char *run_program(const char *command, ...);

/* The number after the word @key in a program's output, or -1. */
long number_after(const char *text, const char *key);

#endif
