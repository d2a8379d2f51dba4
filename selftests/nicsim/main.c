// SPDX-License-Identifier: GPL-2.0
/* nicsim: serves models of RDMA NICs to QEMU. See docs/models.md. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "control.h"

#define MAX_HOSTS 32

#define USAGE \
	"usage: nicsim --nic NAME --hosts N --dir DIR [--trace FILE] [--set KEY=VALUE]..."

enum exit_status {
	EXIT_CLEAN,
	EXIT_VIOLATION,
	EXIT_USAGE,
};

static const struct nic_type *const nic_types[] = {
	&efa_nic_type,
	/* HiSilicon */
	&hns_hip08_nic_type,
	&hns_hip09_nic_type,
	&hns_vf_nic_type,
#ifdef WITH_MLX5
	&mlx5_roce_nic_type,
	&mlx5_ib_nic_type,
#endif
};

struct options {
	const struct nic_type *type;
	u64 hosts;
	const char *directory;
	const char *trace;
	const char **settings;
	unsigned int setting_count;
	bool help;
};

struct station {
	struct host host;
	struct nic *nic;
	struct vfio_server vfio;
	struct control control;
};

struct run {
	struct loop loop;
	struct trace trace;
	struct fabric fabric;
	struct station stations[MAX_HOSTS];
	unsigned int station_count;
	struct watch input;
	struct watch signals;
	bool stopping;
};

static int choose_nic(struct options *options, const char *name,
		      struct message *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(nic_types); i++) {
		options->type = nic_types[i];
		if (!strcmp(options->type->name, name))
			return 0;
	}
	message_add(error, "unknown NIC '%.64s'; valid NICs:", name);
	for (size_t i = 0; i < ARRAY_SIZE(nic_types); i++)
		message_add(error, " %s", nic_types[i]->name);
	return -1;
}

static int take_option(struct options *options, int letter,
		       struct message *error)
{
	switch (letter) {
	case 'n':
		return choose_nic(options, optarg, error);
	case 'c':
		if (parse_number(optarg, MAX_HOSTS, &options->hosts) &&
		    options->hosts)
			return 0;
		return message_add(error, "--hosts takes 1 to %d", MAX_HOSTS);
	case 'd':
		options->directory = optarg;
		return 0;
	case 't':
		options->trace = optarg;
		return 0;
	case 's':
		options->settings[options->setting_count++] = optarg;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	default:
		return message_add(error, USAGE);
	}
}

static int parse_options(struct options *options, int argc, char **argv,
			 struct message *error)
{
	static const struct option known[] = {
		{ "nic", required_argument, NULL, 'n' },
		{ "hosts", required_argument, NULL, 'c' },
		{ "dir", required_argument, NULL, 'd' },
		{ "trace", required_argument, NULL, 't' },
		{ "set", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int letter;

	options->settings = zalloc(argc * sizeof(*options->settings));
	while ((letter = getopt_long(argc, argv, ":", known, NULL)) != -1) {
		if (take_option(options, letter, error))
			return -1;
	}
	if (options->help)
		return 0;
	if (optind != argc || !options->type || !options->hosts ||
	    !options->directory)
		return message_add(error, USAGE);
	return 0;
}

static int add_station(struct run *run, const struct options *options,
		       struct message *error)
{
	unsigned int index = run->station_count++;
	struct station *station = &run->stations[index];

	station->host = (struct host){
		.index = index,
		.loop = &run->loop,
		.trace = &run->trace,
		.log = stderr,
	};
	station->nic = options->type->create(&station->host, &run->fabric);
	vfio_server_init(&station->vfio, &station->nic->pci);
	control_init(&station->control, station->nic, &station->vfio);

	for (unsigned int i = 0; i < options->setting_count; i++) {
		if (settings_apply(options->type->settings, station->nic,
				   options->settings[i], SETTING_AT_START,
				   error))
			return -1;
	}
	pci_reset(&station->nic->pci);

	if (listener_open(&station->vfio.listener, options->directory, "nic",
			  index, error))
		return -1;
	return listener_open(&station->control.listener, options->directory,
			     "control", index, error);
}

static void input_ready(struct watch *watch)
{
	char ignored[256];

	if (read(watch->fd, ignored, sizeof(ignored)) <= 0)
		container_of(watch, struct run, input)->stopping = true;
}

static void signal_ready(struct watch *watch)
{
	container_of(watch, struct run, signals)->stopping = true;
}

static int watch_for_the_end(struct run *run, struct message *error)
{
	sigset_t signals;

	loop_watch(&run->loop, &run->input, input_ready);
	run->input.fd = STDIN_FILENO;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	loop_watch(&run->loop, &run->signals, signal_ready);
	run->signals.fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (run->signals.fd < 0)
		return message_add(error, "signalfd: %s", strerror(errno));
	return 0;
}

static int start(struct run *run, const struct options *options,
		 struct message *error)
{
	loop_init(&run->loop);
	fabric_init(&run->fabric);
	if (watch_for_the_end(run, error))
		return -1;
	while (run->station_count < options->hosts) {
		if (add_station(run, options, error))
			return -1;
	}
	if (options->trace) {
		run->trace.file = fopen(options->trace, "we");
		if (!run->trace.file)
			return message_add(error, "%s: %s", options->trace,
					   strerror(errno));
	}
	return 0;
}

static enum exit_status finish(struct run *run)
{
	enum exit_status status = EXIT_CLEAN;
	FILE *trace = run->trace.file;

	for (unsigned int i = 0; i < run->station_count; i++) {
		struct station *station = &run->stations[i];

		vfio_server_drain(&station->vfio);
		listener_close(&station->control.listener);
		vfio_server_close(&station->vfio);
		station->nic->type->destroy(station->nic);
		if (station->host.violations)
			status = EXIT_VIOLATION;
	}
	/* A trace with holes would make two drivers look alike. */
	if (trace && (ferror(trace) | fclose(trace))) {
		fputs("nicsim: the trace could not be written in full\n",
		      stderr);
		status = EXIT_VIOLATION;
	}
	return status;
}

int main(int argc, char **argv)
{
	static struct options options;
	static struct run run;
	struct message error = {};

	if (parse_options(&options, argc, argv, &error) ||
	    (!options.help && start(&run, &options, &error))) {
		fprintf(stderr, "nicsim: %s\n", error.text);
		finish(&run);
		return EXIT_USAGE;
	}
	if (options.help) {
		puts(USAGE);
		return EXIT_CLEAN;
	}

	puts("ready");
	fflush(stdout);
	while (!run.stopping) {
		loop_turn(&run.loop);
		trace_flush(&run.trace);
	}
	return finish(&run);
}
