// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"
#include "uverbs.h"

#define DEVICE_DIR "/sys/class/infiniband/%s"

#define NOBODY		65534
#define NOBODY_MAY_LOCK (64 << 20)

#define HNS_MODULE     "hns_roce_hw_v2"
#define HIP08_REVISION 0x21

/* A device on a bus and its driver, as directories in sysfs. */
struct binding {
	char device[PATH_MAX];
	char driver[PATH_MAX];
};

/* Noted at the start, because sysfs forgets all of it on an unbind. */
static struct {
	char name[IBV_SYSFS_NAME_MAX];
	struct binding function;
	/* That of the RDMA driver: the PCI function, or an auxiliary device. */
	struct binding rdma;
	char module[PATH_MAX];
	char gid[64];
	bool is_hip08;
} device;

static void resolve(char target[PATH_MAX], const char *base, const char *link)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", base, link);
	if (!realpath(path, target))
		strcpy(target, "/none");
}

static void note_bindings(void)
{
	char path[PATH_MAX];
	glob_t children;

	snprintf(path, sizeof(path), DEVICE_DIR, device.name);
	resolve(device.function.device, path, "device");
	resolve(device.function.driver, path, "device/driver");
	device.rdma = device.function;

	strcat(path, "/device/*.rdma.*");
	if (!glob(path, 0, NULL, &children)) {
		resolve(device.rdma.device, children.gl_pathv[0], ".");
		resolve(device.rdma.driver, children.gl_pathv[0], "driver");
		globfree(&children);
	}
	resolve(device.module, device.rdma.driver, "module");

	if (!strcmp(basename(device.module), "hns3")) {
		strcpy(device.module, HNS_MODULE);
		device.is_hip08 =
			read_number("%s/revision", device.function.device) ==
			HIP08_REVISION;
	}
}

/* Empty while the entry is. */
static const char *current_gid(void)
{
	return try_read_text(DEVICE_DIR "/ports/1/gids/%d", device.name, gid_index()) ?:
		       "";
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

	note_bindings();
	snprintf(device.gid, sizeof(device.gid), "%s", current_gid());
	return *device.name;
}

const char *device_name(void)
{
	return device.name;
}

const char *driver_module(void)
{
	return basename(device.module);
}

const char *pci_address(void)
{
	return basename(device.function.device);
}

bool is_efa(void)
{
	return !strcmp(driver_module(), "efa");
}

bool is_hns(void)
{
	return !strcmp(driver_module(), HNS_MODULE);
}

bool is_hip08(void)
{
	return device.is_hip08;
}

bool has_datagrams(void)
{
	return !is_hip08();
}

/* Returns the name of the function's first child of a class, or NULL. */
static const char *child_name(const char *class, char name[NAME_MAX + 1])
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/%s/%s/*",
		 pci_address(), class);
	if (glob(pattern, 0, NULL, &found))
		return NULL;
	snprintf(name, NAME_MAX + 1, "%s", basename(found.gl_pathv[0]));
	globfree(&found);
	return name;
}

const char *netdev_name(void)
{
	static char name[NAME_MAX + 1];

	return child_name("net", name);
}

static bool has_verbs_node(void)
{
	char name[NAME_MAX + 1];

	return child_name("infiniband_verbs", name) &&
	       file_exists("/dev/infiniband/%s", name);
}

const char *device_gid(void)
{
	return device.gid;
}

int gid_index(void)
{
	return atoi(getenv("RDMA_GID") ?: "0");
}

bool driver_is_verbena(void)
{
	return file_exists("/sys/module/verbena_core/holders/%s",
			   driver_module());
}

void require_verbena(const char *intree_behaviour)
{
	if (!driver_is_verbena())
		test_skip("the in-tree driver %s", intree_behaviour);
}

void require_disruption(void)
{
	if (!in_lab() && strcmp(getenv("RDMA_DISRUPT") ?: "", "1"))
		test_skip("disturbs the host; set RDMA_DISRUPT=1 to run it");
}

void require_datagrams(void)
{
	if (!has_datagrams())
		test_skip("the device lacks UD");
}

void drop_privileges(void)
{
	const struct rlimit lockable = { NOBODY_MAY_LOCK, NOBODY_MAY_LOCK };

	if (geteuid())
		return;

	assert_ok(setrlimit(RLIMIT_MEMLOCK, &lockable));
	assert_ok(setgroups(0, NULL));
	assert_ok(setgid(NOBODY));
	assert_ok(setuid(NOBODY));
	/* A change of user clears what the harness has asked for. */
	assert_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

struct uverbs uverbs_of(const struct ibv_context *context)
{
	struct uverbs file = { context->cmd_fd, RDMA_DRIVER_MLX5 };

	if (is_efa())
		file.driver_id = RDMA_DRIVER_EFA;
	if (is_hns())
		file.driver_id = RDMA_DRIVER_HNS;
	return file;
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

static __printf(2, 0) const
	char *read_path(bool must_exist, const char *format, va_list args)
{
	static char text[4096];
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	vsnprintf(path, sizeof(path), format, args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	if (length < 0 && must_exist)
		fail_at(ASSERTION(path), "%s", strerror(errno));
	if (fd >= 0)
		close(fd);
	if (length < 0)
		return NULL;

	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return text;
}

const char *try_read_text(const char *path, ...)
{
	const char *text;
	va_list args;

	va_start(args, path);
	text = read_path(false, path, args);
	va_end(args);
	return text;
}

const char *read_text(const char *path, ...)
{
	const char *text;
	va_list args;

	va_start(args, path);
	text = read_path(true, path, args);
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
	text = read_path(true, path, args);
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

bool kernel_is_at_least(const char *version)
{
	return strverscmp(read_text("/proc/sys/kernel/osrelease"), version) >=
	       0;
}

int pinning_errno(int error)
{
	int saved = errno;

	if (is_hns() && !driver_is_verbena())
		error = ENOMEM;
	errno = saved;
	return error;
}

long pages_pinned_by(pid_t pid)
{
	const char *line = strstr(read_text("/proc/%d/status", pid), "VmPin:");

	assert_true(line);
	return atol(line + strlen("VmPin:")) * 1024 / getpagesize();
}

long pinned_pages(void)
{
	return pages_pinned_by(getpid());
}

static long memory_statistic(const char *name)
{
	FILE *statistics = assert_created(fopen("/proc/vmstat", "re"));
	char key[64];
	long value;

	do
		assert_eq(fscanf(statistics, "%63s %ld", key, &value), 2);
	while (strcmp(key, name));
	fclose(statistics);
	return value;
}

long pages_pinned_on_host(void)
{
	assert_ok(write_text("1", "/proc/sys/vm/stat_refresh"));
	return memory_statistic("nr_foll_pin_acquired") -
	       memory_statistic("nr_foll_pin_released");
}

static int tell_driver(const struct binding *binding, const char *action)
{
	return write_text(basename(binding->device), "%s/%s", binding->driver,
			  action);
}

static bool is_bound(const struct binding *binding)
{
	return file_exists("%s/driver", binding->device);
}

int device_unbind(void)
{
	if (is_hns())
		return syscall(SYS_delete_module, HNS_MODULE, O_NONBLOCK) ?
			       errno :
			       0;
	return tell_driver(&device.rdma, "unbind");
}

/* hnae3 does not tell its client's module that a probe has failed. */
static int load_hns_module(void)
{
	if (try_program("modprobe " HNS_MODULE) &&
	    file_exists(DEVICE_DIR, device.name))
		return 0;
	device_unbind_if_bound();
	return ENODEV;
}

int device_bind(void)
{
	if (is_hns())
		return load_hns_module();
	return tell_driver(&device.rdma, "bind");
}

void function_unbind_if_bound(void)
{
	if (is_bound(&device.function))
		assert_ok(tell_driver(&device.function, "unbind"));
}

int function_bind(void)
{
	return tell_driver(&device.function, "bind");
}

void device_wait_until_active(void)
{
	/* On a real host the name comes back only once udev has run. */
	while (atoi(try_read_text(DEVICE_DIR "/ports/1/state", device.name) ?:
			    "") != IBV_PORT_ACTIVE)
		test_wait_for("the device, with an active port");
	while (strcmp(current_gid(), device.gid))
		test_wait_for("the GID to come back");
	while (!has_verbs_node())
		test_wait_for("the device to be offered to programs");
}

void function_configure(void)
{
	while (!device_incarnation())
		test_wait_for("the device");

	/* The netdev is new, and only the lab's address for it is known. */
	if (netdev_name()) {
		run_program("ip address replace 192.168.78.%d/24 dev %s",
			    atoi(getenv("LAB_HOST") ?: "0") + 1, netdev_name());
		run_program("ip link set %s up", netdev_name());
	}
	device_wait_until_active();
}

void function_rebind(void)
{
	require_model();
	function_unbind_if_bound();
	assert_ok(function_bind());
	function_configure();
}

void function_reset(void)
{
	struct ethtool_value command = { ETHTOOL_RESET, ETH_RESET_DEDICATED };
	struct ifreq request = { .ifr_data = (void *)&command };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	require_disruption();
	if (!netdev_name())
		test_skip("there is no netdev to ask for a reset");
	strncpy(request.ifr_name, netdev_name(), IFNAMSIZ - 1);
	while (ioctl(fd, SIOCETHTOOL, &request)) {
		if (errno == EOPNOTSUPP)
			test_skip("the netdev offers no reset");
		assert_eq(errno, EBUSY);
		test_wait_for("an earlier reset to end");
	}
}

void device_unbind_if_bound(void)
{
	if (is_hns() ? file_exists("/sys/module/" HNS_MODULE) :
		       is_bound(&device.rdma))
		assert_ok(device_unbind());
}

void device_rebind(void)
{
	device_unbind_if_bound();
	assert_ok(device_bind());
	device_wait_until_active();
}

ino_t device_incarnation(void)
{
	struct stat folder;
	char path[128];

	snprintf(path, sizeof(path), DEVICE_DIR, device.name);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

void await_successor(ino_t incarnation)
{
	while (device_incarnation() == incarnation)
		test_wait_for("the device to go");
	device_wait_until_active();
}

static void restore_device(const char *module)
{
	if (!is_hns() && !file_exists("/sys/module/%s", module))
		run_program("modprobe %s", module);
	device_rebind();
}

void device_rebind_at_end(void)
{
	static bool deferred;

	if (!deferred)
		test_defer(restore_device, driver_module());
	deferred = true;
}
