/* SPDX-License-Identifier: GPL-2.0 */
/* What the drivers' firmware headers expect of the kernel's header. */
#ifndef NICSIM_LINUX_BUILD_BUG_H
#define NICSIM_LINUX_BUILD_BUG_H

#include <assert.h>

#endif /* NICSIM_LINUX_BUILD_BUG_H */
