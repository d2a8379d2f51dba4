/* SPDX-License-Identifier: GPL-2.0 */
/*
 * hns devices and, in the lab, their model, whose settings docs/hns-model.md
 * lists. Whatever changes the model skips the case on a real NIC.
 */
#ifndef SELFTESTS_HNS_H
#define SELFTESTS_HNS_H

#include "family.h"
#include "host.h"

/* On amd64 libhns crashes over direct WQEs, so those guests run without. */
#ifdef __aarch64__
#define LIBRARY_HAS_DIRECT_WQES true
#else
#define LIBRARY_HAS_DIRECT_WQES false
#endif

/* What a verb gives if the mailbox refuses its command. */
#define MAILBOX_ERRNO EIO

extern const struct family hns_family;

void require_hns(void);
void require_hip08(void);
void require_hip09(void);

/* These skip the case on any other NIC, and if the revision lacks @transport. */
struct nic hns_open(void);
struct pair hns_unconnected_pair(enum ibv_qp_type transport);
struct pair hns_pair(enum ibv_qp_type transport);

/* Apply settings, which are separated by spaces. */
void model_apply(const char *settings);

/* Load the driver again with @settings, and with @restore after the case. */
void reload_with(const char *settings, const char *restore);

/*
 * The model forgives leaks from some faults until the driver is loaded again. A
 * case with such a fault starts with this, to keep it apart from the others.
 */
void isolate_faults(void);

/* The next command called @name, of the queue or the mailbox, is refused. */
void refuse_next(const char *name);

#endif
