/* SPDX-License-Identifier: GPL-2.0 */
/* What the drivers' firmware headers expect of the kernel's header. */
#ifndef NICSIM_LINUX_TYPES_H
#define NICSIM_LINUX_TYPES_H

#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define u8  uint8_t
#define u16 uint16_t
#define u32 uint32_t
#define u64 __u64

#define __packed __attribute__((__packed__))

#endif /* NICSIM_LINUX_TYPES_H */
