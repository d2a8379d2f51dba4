// SPDX-License-Identifier: GPL-2.0
/* The command line, and how the program and its children fail. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define EXIT_USAGE 2

struct options options = { .gid_index = -1, .samples = 100, .live = 10000 };

static const struct part {
	const char *name;
	void (*run)(void);
	const char *purpose;
} parts[] = {
	{ "verbs", bench_verbs, "each verb of the control path" },
	{ "qps", bench_qps, "create_qp alone" },
	{ "connect", bench_connect, "the first connection of a new process" },
	{ "churn", bench_churn, "creating and destroying, as a table fills" },
	{ "regions", bench_regions, "reg_mr from 4 KiB to 4 GiB" },
	{ "parallel", bench_parallel, "8 processes that create QPs at once" },
	{ "scale", bench_scale, "few live QPs and MRs against many" },
	{ "kernel", bench_kernel, "the kernel's post_send and poll_cq" },
};

void *need(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "%s", what);
	return object;
}

/* Verbs return an errno, or -1 and set it. */
void check(int result, const char *what)
{
	if (result)
		errx(EXIT_FAILURE, "%s: %s", what,
		     strerror(result > 0 ? result : errno));
}

pid_t fork_child(void)
{
	pid_t child = fork();

	check(child < 0 ? -1 : 0, "fork");
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

void await_children(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			errx(EXIT_FAILURE, "a child process has failed");
	}
}

static _Noreturn void explain_and_exit(void)
{
	fputs("usage: verbs_bench [OPTION]... PART...\n"
	      "  -b FILE    on tmpfs; gives \"regions\" the same pages in each run\n"
	      "  -d DEVICE  default: the first\n"
	      "  -g INDEX   of the GID; default: one for RoCE v2 on IPv4, or 0\n"
	      "  -n COUNT   samples of each measure; default: 100\n"
	      "  -l COUNT   the most live objects; default: 10000\n"
	      "  -m FILE    the module of kernel/verbs, for the part \"kernel\"\n"
	      "  -s         print every sample, not a table\n"
	      "  -t         have the lab's model tally each measure\n"
	      "parts:\n",
	      stderr);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		fprintf(stderr, "  %-10s %s\n", parts[i].name,
			parts[i].purpose);
	exit(EXIT_USAGE);
}

static int parse_argument(int option, long least, long most)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most)
		errx(EXIT_USAGE, "-%c takes a number from %ld to %ld", option,
		     least, most);
	return value;
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "b:d:g:l:m:n:st")) != -1) {
		if (option == 'b')
			options.backing = optarg;
		else if (option == 'd')
			options.device = optarg;
		else if (option == 'g')
			options.gid_index =
				parse_argument(option, 0, UCHAR_MAX);
		else if (option == 'l')
			options.live = parse_argument(option, 100, 1000000);
		else if (option == 'm')
			options.module = optarg;
		else if (option == 'n')
			options.samples = parse_argument(option, 1, 10000);
		else if (option == 's')
			options.prints_samples = true;
		else if (option == 't')
			options.tallies = true;
		else
			explain_and_exit();
	}
}

static const struct part *find_part(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!strcmp(parts[i].name, name))
			return &parts[i];
	}
	explain_and_exit();
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	if (optind == argc)
		explain_and_exit();
	for (int i = optind; i < argc; i++)
		find_part(argv[i]);

	samples_init();
	for (int i = optind; i < argc; i++) {
		recording = true;
		find_part(argv[i])->run();
	}
	samples_print();
	return EXIT_SUCCESS;
}
