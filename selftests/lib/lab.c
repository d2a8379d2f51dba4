// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "host.h"

#define MODEL_PORT "/dev/lab/model"

bool in_lab(void)
{
	char *directories = assert_created(strdup(getenv("PATH") ?: ""));
	char *rest = directories;
	bool found = false;

	while (rest && !found)
		found = file_exists("%s/lab-set", strsep(&rest, ":"));
	free(directories);
	return found;
}

bool iommu_is_emulated(void)
{
	return in_lab() && file_exists("/sys/kernel/iommu_groups/0");
}

void require_model(void)
{
	if (!in_lab())
		test_skip("needs the NIC model");
}

/* As lab-set and lab-mark do it, but emulated processes are slow to start. */
static __printf(2, 0) void tell_model(const char *verb, const char *format,
				      va_list args)
{
	int lock = open(MODEL_PORT ".lock", O_WRONLY | O_CREAT, 0600);
	char text[512], answer[16] = "";
	FILE *port;

	vsnprintf(text, sizeof(text), format, args);
	assert_ok(flock(lock, LOCK_EX));
	port = assert_created(fopen(MODEL_PORT, "r+e"));
	assert_ge(dprintf(fileno(port), "%s %s\n", verb, text), 0);
	assert_created(fgets(answer, sizeof(answer), port));
	if (strcmp(answer, "ok\n"))
		fail_at(ASSERTION(text), "the model refuses");
	fclose(port);
	close(lock);
}

void lab_set(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	tell_model("set", format, args);
	va_end(args);
}

void lab_mark(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (in_lab())
		tell_model("mark", format, args);
	va_end(args);
}

static void restore_setting(const char *setting)
{
	lab_set("%s", setting);
}

void lab_set_until_end(const char *setting, const char *restore)
{
	test_defer(restore_setting, restore);
	lab_set("%s", setting);
}

void raise_event(const char *name, uint32_t number)
{
	require_model();
	lab_set("async-event=%s:%u", name, number);
}
