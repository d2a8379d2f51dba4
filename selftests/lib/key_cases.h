/* SPDX-License-Identifier: GPL-2.0 */
/* The cases about revoking, reusing and re-registering keys, for NICs with RC. */
#ifndef SELFTESTS_KEY_CASES_H
#define SELFTESTS_KEY_CASES_H

#include "family.h"

void a_deregistered_key_is_dead(void);
void a_reused_key_keeps_no_rights(void);
void no_write_lands_after_deregistration(void);
void threads_register_at_once(void);
void reregistration_changes_rights(void);
void reregistration_changes_the_pd(void);
void reregistration_changes_the_memory(void);
void failed_reregistration_changes_nothing(void);

#endif
