// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

#define DEVICE_DIR "/sys/class/infiniband/%s"

/* Noted at the start, because sysfs forgets all of it on an unbind. */
static struct {
	char name[IBV_SYSFS_NAME_MAX];
	char pci_address[NAME_MAX + 1];
	char pci_driver[NAME_MAX + 1];
	char module[NAME_MAX + 1];
} device;

static void read_link_name(char name[NAME_MAX + 1], const char *link)
{
	char path[PATH_MAX], target[PATH_MAX];

	snprintf(path, sizeof(path), DEVICE_DIR "/%s", device.name, link);
	snprintf(name, NAME_MAX + 1, "%s",
		 realpath(path, target) ? basename(target) : "none");
}

bool host_select_device(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	const char *wanted = getenv("RDMA_DEV");

	if (!list)
		return false;

	for (struct ibv_device **entry = list; *entry; entry++) {
		if (!wanted || !strcmp((*entry)->name, wanted)) {
			strcpy(device.name, (*entry)->name);
			break;
		}
	}
	ibv_free_device_list(list);

	read_link_name(device.pci_address, "device");
	read_link_name(device.pci_driver, "device/driver");
	read_link_name(device.module, "device/driver/module");
	return *device.name;
}

const char *device_name(void)
{
	return device.name;
}

const char *driver_module(void)
{
	return device.module;
}

bool driver_is_verbena(void)
{
	return file_exists("/sys/module/verbena_core/holders/%s",
			   device.module);
}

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

void require_verbena(const char *intree_behaviour)
{
	if (!driver_is_verbena())
		test_skip("the in-tree driver %s", intree_behaviour);
}

void require_model(void)
{
	if (!in_lab())
		test_skip("needs the NIC model");
}

void require_disruption(void)
{
	if (!in_lab() && strcmp(getenv("RDMA_DISRUPT") ?: "", "1"))
		test_skip("disturbs the host; set RDMA_DISRUPT=1 to run it");
}

/* Returns a descriptor, or -1 with errno set. */
static __printf(2, 0) int open_path(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, args);
	return open(path, flags | O_CLOEXEC);
}

bool file_exists(const char *path, ...)
{
	va_list args;
	int fd;

	va_start(args, path);
	fd = open_path(O_PATH, path, args);
	va_end(args);
	if (fd < 0)
		return false;

	close(fd);
	return true;
}

static __printf(1, 0) const char *read_path(const char *format, va_list args)
{
	static char text[4096];
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	vsnprintf(path, sizeof(path), format, args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	if (length < 0)
		fail_at(ASSERTION(path), "%s", strerror(errno));
	close(fd);

	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return text;
}

const char *read_text(const char *path, ...)
{
	const char *text;
	va_list args;

	va_start(args, path);
	text = read_path(path, args);
	va_end(args);
	return text;
}

uint64_t read_number(const char *path, ...)
{
	const char *text;
	uint64_t number;
	va_list args;
	char *end;

	va_start(args, path);
	text = read_path(path, args);
	va_end(args);

	number = strtoull(text, &end, 0);
	assert_true(end != text);
	return number;
}

int write_text(const char *text, const char *path, ...)
{
	va_list args;
	int fd, error;

	va_start(args, path);
	fd = open_path(O_WRONLY, path, args);
	va_end(args);
	if (fd < 0)
		return errno;

	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

static void restore_tunable(const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	int path_length = equals - assignment;

	assert_ok(write_text(equals + 1, "%.*s", path_length, assignment));
}

void tune_kernel(const char *path, const char *text)
{
	char assignment[PATH_MAX];

	snprintf(assignment, sizeof(assignment), "%s=%s", path,
		 read_text("%s", path));
	test_defer(restore_tunable, assignment);
	assert_ok(write_text(text, "%s", path));
}

long pinned_pages(void)
{
	const char *line = strstr(read_text("/proc/self/status"), "VmPin:");

	assert_true(line);
	return atol(line + strlen("VmPin:")) * 1024 / getpagesize();
}

void run_program(const char *const *argv)
{
	pid_t pid;

	assert_ok(posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv,
			       environ));
	test_join(pid);
}

void lab_set(const char *format, ...)
{
	char setting[128];
	va_list args;

	va_start(args, format);
	vsnprintf(setting, sizeof(setting), format, args);
	va_end(args);
	run_program((const char *[]){ "lab-set", setting, NULL });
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

int device_unbind(void)
{
	return write_text(device.pci_address, "/sys/bus/pci/drivers/%s/unbind",
			  device.pci_driver);
}

int device_bind(void)
{
	return write_text(device.pci_address, "/sys/bus/pci/drivers/%s/bind",
			  device.pci_driver);
}

void device_wait_until_active(void)
{
	/* On a real host the name comes back only once udev has run. */
	while (!file_exists(DEVICE_DIR "/ports/1/state", device.name))
		test_wait_for("the device to appear");
	while (read_number(DEVICE_DIR "/ports/1/state", device.name) !=
	       IBV_PORT_ACTIVE)
		test_wait_for("an active port");
}

void device_unbind_if_bound(void)
{
	if (file_exists("/sys/bus/pci/devices/%s/driver", device.pci_address))
		assert_ok(device_unbind());
}

void device_rebind(void)
{
	device_unbind_if_bound();
	assert_ok(device_bind());
	device_wait_until_active();
}

static void restore_device(const char *module)
{
	if (!file_exists("/sys/module/%s", module))
		run_program((const char *[]){ "modprobe", module, NULL });
	device_rebind();
}

void device_rebind_at_end(void)
{
	static bool deferred;

	if (!deferred)
		test_defer(restore_device, device.module);
	deferred = true;
}
