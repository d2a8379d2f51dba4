// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "control.h"

static int write_mark(struct trace *trace, const char *text)
{
	trace_begin(trace);
	trace_string(trace, "mark", text);
	trace_end(trace);
	return 0;
}

static int write_tally(struct pci_function *pci, const char *text)
{
	struct trace *trace = host_begin_event(pci->host, "tally");

	trace_string(trace, "text", text);
	trace_number(trace, "reads", pci->bar_reads);
	trace_number(trace, "writes", pci->bar_writes);
	trace_end(trace);
	return 0;
}

static int check_unloaded(struct nic *nic, struct message *error)
{
	struct host *host = nic->pci.host;
	u64 before = host->violations;

	nic->type->check_unloaded(nic);
	if (host->violations != before)
		return message_add(error, "%s", host->last_violation.text);
	return 0;
}

static int serve_line(struct control *control, struct message *error)
{
	struct nic *nic = control->nic;
	char *argument = control->line;
	const char *request;

	if (control->malformed)
		return message_add(error,
				   "a request is text of at most %d bytes",
				   CONTROL_MAX_LINE);

	request = strsep(&argument, " ");
	if (!strcmp(request, "mark"))
		return write_mark(nic->pci.host->trace, argument ?: "");
	if (!strcmp(request, "tally"))
		return write_tally(&nic->pci, argument ?: "");
	if (!strcmp(request, "set"))
		return settings_apply(nic->type->settings, nic, argument ?: "",
				      SETTING_ON_THE_FLY, error);
	if (!strcmp(request, "unloaded") && !argument)
		return check_unloaded(nic, error);
	return message_add(
		error,
		"unknown request; valid requests: mark TEXT, tally TEXT, set KEY=VALUE, unloaded");
}

static void answer_line(struct control *control)
{
	struct message error = {};
	char reply[sizeof(error.text) + sizeof("error %s\n")] = "ok\n";

	/* Register writes are posted: those made before the request go first. */
	vfio_server_drain(control->vfio);

	control->line[control->length] = '\0';
	if (serve_line(control, &error))
		snprintf(reply, sizeof(reply), "error %s\n", error.text);
	trace_flush(control->nic->pci.host->trace);

	/* A guest that reads no replies loses them, and holds up nobody. */
	send(control->listener.client.fd, reply, strlen(reply), MSG_NOSIGNAL);
}

static void start_line(struct control *control)
{
	control->length = 0;
	control->malformed = false;
}

static void client_ready(struct watch *watch)
{
	struct control *control =
		container_of(watch, struct control, listener.client);
	char input[CONTROL_MAX_LINE];
	ssize_t count = recv(watch->fd, input, sizeof(input), 0);

	if (!count || (count < 0 && errno != EAGAIN)) {
		listener_drop_client(&control->listener);
		start_line(control);
	}
	for (ssize_t i = 0; i < count; i++) {
		if (input[i] == '\n') {
			answer_line(control);
			start_line(control);
		} else if (!input[i] || control->length == CONTROL_MAX_LINE) {
			control->malformed = true;
		} else {
			control->line[control->length++] = input[i];
		}
	}
}

void control_init(struct control *control, struct nic *nic,
		  struct vfio_server *vfio)
{
	*control = (struct control){ .nic = nic, .vfio = vfio };
	listener_init(&control->listener, nic->pci.host->loop, client_ready);
}
