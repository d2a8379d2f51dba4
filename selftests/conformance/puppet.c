// SPDX-License-Identifier: GPL-2.0
/*
 * Makes system calls in a lab guest as the host tells it to, so that scenarios
 * choose every byte that a driver gets from user space.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "puppet.h"

static const long system_calls[] = {
	[PUPPET_OPENAT] = SYS_openat,
	[PUPPET_CLOSE] = SYS_close,
	[PUPPET_IOCTL] = SYS_ioctl,
	[PUPPET_MMAP] = SYS_mmap,
	[PUPPET_MUNMAP] = SYS_munmap,
	[PUPPET_MEMFD_CREATE] = SYS_memfd_create,
	[PUPPET_FTRUNCATE] = SYS_ftruncate,
	[PUPPET_FCNTL] = SYS_fcntl,
	[PUPPET_REBOOT] = SYS_reboot,
	[PUPPET_READ] = SYS_read,
	[PUPPET_WRITE] = SYS_write,
	[PUPPET_PREAD] = SYS_pread64,
	[PUPPET_MLOCK] = SYS_mlock,
	[PUPPET_SOCKET] = SYS_socket,
	[PUPPET_EXIT] = SYS_exit_group,
};

static int open_port(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	return fd;
}

/* Ends the program when the host hangs up. */
static void receive(int fd, void *data, size_t size)
{
	ssize_t got;

	for (; size; data += got, size -= got) {
		got = read(fd, data, size);
		if (got <= 0)
			exit(EXIT_FAILURE);
	}
}

static void transmit(int fd, const void *data, size_t size)
{
	ssize_t sent;

	for (; size; data += sent, size -= sent) {
		sent = write(fd, data, size);
		if (sent < 0)
			err(EXIT_FAILURE, "write");
	}
}

static struct puppet_reply tell_model(int model, char *line, size_t size)
{
	struct puppet_reply reply = {};

	transmit(model, line, size);
	do
		receive(model, line + reply.size, 1);
	while (line[reply.size++] != '\n');
	return reply;
}

static struct puppet_reply run_shell(char *text)
{
	FILE *output = popen(text, "r");
	struct puppet_reply reply;

	if (!output)
		err(EXIT_FAILURE, "sh");
	reply.size = fread(text, 1, PUPPET_ARENA_SIZE, output);
	reply.result = pclose(output);
	return reply;
}

static struct puppet_reply store(uint64_t address, uint64_t value)
{
	*(volatile uint64_t *)address = value;
	return (struct puppet_reply){};
}

static struct puppet_reply call(const struct puppet_request *request)
{
	const uint64_t *args = request->args;
	long result;

	/* arm64 has no system call of that name. */
	if (request->op == PUPPET_POLL)
		result = poll((struct pollfd *)args[0], args[1], args[2]);
	else
		result = syscall(system_calls[request->op], args[0], args[1],
				 args[2], args[3], args[4], args[5]);
	return (struct puppet_reply){ result == -1 ? -errno : result,
				      request->size };
}

int main(void)
{
	int model = open_port("/dev/lab/model");
	int host = open_port("/dev/lab/link");
	struct puppet_request request;
	struct puppet_reply reply;
	char *arena;

	arena = mmap((void *)PUPPET_ARENA, PUPPET_ARENA_SIZE,
		     PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (arena == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");

	for (;;) {
		receive(host, &request, sizeof(request));
		if (request.op > PUPPET_SHELL ||
		    request.size > PUPPET_ARENA_SIZE)
			errx(EXIT_FAILURE, "bad request");
		receive(host, arena, request.size);

		if (request.op == PUPPET_TELL_MODEL)
			reply = tell_model(model, arena, request.size);
		else if (request.op == PUPPET_SHELL)
			reply = run_shell(arena);
		else if (request.op == PUPPET_STORE)
			reply = store(request.args[0], request.args[1]);
		else
			reply = call(&request);

		transmit(host, &reply, sizeof(reply));
		transmit(host, arena, reply.size);
	}
}
