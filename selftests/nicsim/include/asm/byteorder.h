/* SPDX-License-Identifier: GPL-2.0 */
/* What the drivers' firmware headers expect of the kernel's header. */
#ifndef NICSIM_ASM_BYTEORDER_H
#define NICSIM_ASM_BYTEORDER_H

#include_next <asm/byteorder.h>

#define le32_to_cpu __le32_to_cpu
#define cpu_to_le32 __cpu_to_le32

#endif /* NICSIM_ASM_BYTEORDER_H */
