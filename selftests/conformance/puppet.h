/* SPDX-License-Identifier: GPL-2.0 */
/* How the host drives the puppet. puppet.py reads these layouts. */
#ifndef CONFORMANCE_PUPPET_H
#define CONFORMANCE_PUPPET_H

#include <stdint.h>

/* Each request's data is put here, so the host can point into it. */
enum {
	PUPPET_ARENA = 0x10000000,
	PUPPET_ARENA_SIZE = 0x10000,
};

enum puppet_op {
	/* System calls. The reply carries the data as the call left it. */
	PUPPET_OPENAT,
	PUPPET_CLOSE,
	PUPPET_IOCTL,
	PUPPET_MMAP,
	PUPPET_MUNMAP,
	PUPPET_MEMFD_CREATE,
	PUPPET_FTRUNCATE,
	PUPPET_FCNTL,
	PUPPET_REBOOT,
	PUPPET_READ,
	PUPPET_WRITE,
	PUPPET_PREAD,
	PUPPET_POLL,
	PUPPET_MLOCK,
	PUPPET_SOCKET,
	PUPPET_EXIT,
	/* Stores args[1] in the 64-bit word at args[0]. */
	PUPPET_STORE,
	/* The data is a line for the model; the reply carries its answer. */
	PUPPET_TELL_MODEL,
	/* The data is a shell command; the reply carries its output. */
	PUPPET_SHELL,
};

/* @size bytes of data follow each of these. */
struct puppet_request {
	uint32_t op;
	uint32_t size;
	uint64_t args[6];
};

struct puppet_reply {
	int64_t result; /* negative: an errno */
	uint64_t size;
};

#endif
