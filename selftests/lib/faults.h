/* SPDX-License-Identifier: GPL-2.0 */
/* Failing each allocation of a call in turn, with fault injection. */
#ifndef SELFTESTS_FAULTS_H
#define SELFTESTS_FAULTS_H

#include <stdbool.h>

/* Skips the case unless the kernel can inject faults. */
void faults_prepare(void);

/* Fail this thread's @nth allocation or user copy from now on. */
void faults_arm(int nth);

/* Returns whether the fault was injected. */
bool faults_disarm(void);

/*
 * @create returns an object, or NULL with errno set. It must fail cleanly or
 * still work, and must fail at least once.
 */
void faults_sweep(void *(*create)(void), void (*use_and_destroy)(void *));

/* Fail each of the first @count allocations of a probe. */
void faults_sweep_probe(int count);

#endif
