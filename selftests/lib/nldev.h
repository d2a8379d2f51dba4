/* SPDX-License-Identifier: GPL-2.0 */
/* What the rdma tool does, without the time that it takes to start a program. */
#ifndef SELFTESTS_NLDEV_H
#define SELFTESTS_NLDEV_H

#include "harness.h"

struct nldev {
	int fd;
	uint32_t device;
};

struct nldev nldev_open(void);

/* These return 0 or an errno. If @set is 0, it receives a new set's number. */
int nldev_bind(const struct nldev *nldev, uint32_t qp, uint32_t *set);
int nldev_unbind(const struct nldev *nldev, uint32_t qp, uint32_t set);
int nldev_bind_automatically(const struct nldev *nldev, bool on);

/* All of the device's contexts, PDs, MRs, CQs, SRQs and QPs. */
unsigned long nldev_count_resources(const struct nldev *nldev);

/* Have the driver describe each object and counter set, and drop the answers. */
void nldev_read_everything(const struct nldev *nldev);

#endif
