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
static const char *ask_model(const char *verb, const char *text)
{
	static __thread char answer[4096];
	int lock = open(MODEL_PORT ".lock", O_WRONLY | O_CREAT, 0600);
	FILE *port;

	assert_ok(flock(lock, LOCK_EX));
	port = assert_created(fopen(MODEL_PORT, "r+e"));
	assert_ge(dprintf(fileno(port), "%s %s\n", verb, text), 0);
	assert_created(fgets(answer, sizeof(answer), port));
	fclose(port);
	close(lock);
	answer[strcspn(answer, "\n")] = '\0';
	return strcmp(answer, "ok") ? answer : NULL;
}

static __printf(2, 0) void tell_model(const char *verb, const char *format,
				      va_list args)
{
	const char *refusal;
	char text[512];

	vsnprintf(text, sizeof(text), format, args);
	refusal = ask_model(verb, text);
	if (refusal)
		fail_at(ASSERTION(text), "the model says: %s", refusal);
}

const char *lab_try_set(const char *setting)
{
	return ask_model("set", setting);
}

static void forget_faults(const char *unused __attribute__((unused)))
{
	lab_set("clear-faults=1");
}

void lab_forget_faults_at_end(void)
{
	require_model();
	test_defer(forget_faults, "");
}

bool lab_fault_has_struck(void)
{
	if (!lab_try_set("check-struck=1"))
		return true;
	lab_set("clear-faults=1");
	return false;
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
