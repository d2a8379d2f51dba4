/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lies below an mlx5 device: mlx5_core and, in the lab, the model, whose
 * settings docs/mlx5-model.md lists.
 */
#ifndef SELFTESTS_MLX5_HOST_H
#define SELFTESTS_MLX5_HOST_H

#include "host.h"

bool is_mlx5(void);
void require_mlx5(void);

/* mlx5_core keeps the page that converts ticks only if the kernel has PTP. */
void require_clock_page(void);

/* How often mlx5_core has sent a command. */
uint64_t commands_sent(const char *name);

/* Leave the NIC bound and configured, whatever this case does to mlx5_core. */
void core_reload_at_end(void);

/* These skip the case on a real NIC. @names are separated by spaces. */
void core_reload(void);
void reload_without_capabilities(const char *names);

/*
 * The model forgives leaks from a failed change until the next reload, so such
 * a case must not share a load with those that came before. Where reloads take
 * minutes, that check is left to the other kernels.
 */
void isolate_case(void);

/* Firmware answers the @nth or the next command called @name with FIRMWARE_ERRNO. */
#define FIRMWARE_ERRNO EAGAIN
void fail_command(const char *name, unsigned int nth);
void fail_next_command(const char *name);

#endif
