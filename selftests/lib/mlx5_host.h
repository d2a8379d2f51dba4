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

/* How often mlx5_core has sent a command. */
uint64_t commands_sent(const char *name);

/* Leave the NIC bound and configured, whatever this case does to mlx5_core. */
void core_reload_at_end(void);

/* These skip the case on a real NIC. @names are separated by spaces. */
void core_reload(void);
void reload_without_capabilities(const char *names);

/* Firmware answers the @nth or the next command called @name with FIRMWARE_ERRNO. */
#define FIRMWARE_ERRNO EAGAIN
void fail_command(const char *name, unsigned int nth);
void fail_next_command(const char *name);

/* Have the model raise the event @name about the object or port @number. */
void raise_event(const char *name, uint32_t number);

/*
 * Say which commands about QPs, DCTs and counter sets the device must have got
 * since the last of these two calls. The host checks it against the trace, and
 * selftests/suite/mlx5_trace.py has the syntax. A real NIC has no trace.
 */
#define trace_ignore() lab_mark("ignore")
#define trace_expect(format, ...) \
	lab_mark("expect %s:%d " format, __FILE__, __LINE__, ##__VA_ARGS__)

#endif
