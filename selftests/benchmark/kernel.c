// SPDX-License-Identifier: GPL-2.0
/* The kernel's data path, as kernel/module/timing.c times it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"
#include "kernel/cases.h"

#define MODULE	  "verbena_kverbs"
#define PARAMETER "/sys/module/" MODULE "/parameters/"
#define POLL_US	  20000

static void load_module(void)
{
	int fd = open(options.module, O_RDONLY | O_CLOEXEC);
	char parameters[256];

	check(fd < 0 ? -1 : 0, options.module);
	snprintf(parameters, sizeof(parameters),
		 "device=%s gid_index=%d case=time_data_path",
		 ibv_get_device_name(find_device()), options.gid_index);
	check(syscall(SYS_finit_module, fd, parameters, 0), options.module);
	close(fd);
}

static void unload_module(void)
{
	check(syscall(SYS_delete_module, MODULE, 0), "unloading " MODULE);
}

static const char *read_line(const char *path)
{
	FILE *file = need(fopen(path, "r"), path);
	static char line[4096];

	need(fgets(line, sizeof(line), file), path);
	fclose(file);
	return line;
}

static void await_stage(enum timing_stage stage)
{
	while (atoi(read_line(PARAMETER "timing_stage")) != (int)stage) {
		if (atoi(read_line(PARAMETER "state")) != CASE_RUNNING) {
			warnx("in the kernel: %s",
			      read_line(PARAMETER "report"));
			unload_module();
			exit(EXIT_FAILURE);
		}
		usleep(POLL_US);
	}
}

static void start_timing(void)
{
	FILE *file = need(fopen(PARAMETER "timing_stage", "w"), "timing_stage");

	fprintf(file, "%d\n", TIMING_STARTED);
	check(fclose(file), "timing_stage");
}

static void record_list(const char *name, const char *path)
{
	char *next = (char *)read_line(path);

	do
		record(name, "ns", strtol(next, &next, 10));
	while (*next++ == ',');
}

void bench_kernel(void)
{
	struct nic nic;

	if (!options.module)
		errx(EXIT_FAILURE, "the part \"kernel\" needs -m");

	/* This chooses the GID. */
	nic_open(&nic);
	nic_close(&nic);

	load_module();
	await_stage(TIMING_READY);
	tally_begin("kernel post_send and poll_cq");
	start_timing();
	await_stage(TIMING_DONE);
	tally_end("kernel post_send and poll_cq", TIMING_SAMPLES);

	record_list("kernel post_send", PARAMETER "post_ns");
	record_list("kernel poll_cq", PARAMETER "poll_ns");
	unload_module();
}
