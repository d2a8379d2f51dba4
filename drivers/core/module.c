// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

MODULE_DESCRIPTION("Library of the Verbena RDMA drivers");
MODULE_LICENSE("GPL");
MODULE_VERSION(VERBENA_VERSION);
/* On newer kernels no symbol pulls it in, and user space is lost without it. */
MODULE_SOFTDEP("pre: ib_uverbs");
