/* SPDX-License-Identifier: GPL-2.0 */
/* The device under test as the host shows it in sysfs and procfs. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include "lab.h"
#include "program.h"

/* Choose RDMA_DEV, or else the first device. False if there is none. */
bool host_select_device(void);

const char *device_name(void);
const char *driver_module(void);
bool driver_is_verbena(void);
const char *pci_address(void);

bool is_efa(void);
bool is_hns(void);
bool is_hip08(void);

/* False on HIP08, which has UD QPs and address handles only in the kernel. */
bool has_datagrams(void);

/* The PCI function's network device, or NULL. */
const char *netdev_name(void);

/* The entry of the GID table that RDMA_GID names, and its GID as text. */
int gid_index(void);
const char *device_gid(void);

/* Each of these skips the case unless its condition holds. */
void require_verbena(const char *intree_behaviour);
void require_disruption(void);
void require_datagrams(void);

/* Go on as the user nobody, who may lock 64 MiB, if the case runs as root. */
void drop_privileges(void);

/* For raw requests about the objects of @context. */
struct ibv_context;
struct uverbs uverbs_of(const struct ibv_context *context);

/* Paths are printf formats. The text is valid until the next read. */
__printf(1, 2) bool file_exists(const char *path, ...);
__printf(1, 2) const char *read_text(const char *path, ...);
__printf(1, 2) uint64_t read_number(const char *path, ...);

/* Returns NULL if the file cannot be read. */
__printf(1, 2) const char *try_read_text(const char *path, ...);

/* Returns 0 or an errno. */
__printf(2, 3) int write_text(const char *text, const char *path, ...);

/* Write @text to a kernel tunable, and put the old value back afterwards. */
void tune_kernel(const char *path, const char *text);

bool kernel_is_at_least(const char *version);

/* What a verb gives for memory that cannot be pinned because of @error. */
int pinning_errno(int error);

/* The pages that a process, or this one, has pinned for DMA. */
long pages_pinned_by(pid_t pid);
long pinned_pages(void);

/* Those of all processes, even the ones that have ended. */
long pages_pinned_on_host(void);

/*
 * Unbinding and binding the RDMA driver return 0 or an errno. That of hns is on
 * no bus, so its module is unloaded and loaded instead.
 */
int device_unbind(void);
int device_bind(void);

/* The driver of the PCI function, which an auxiliary RDMA driver sits on. */
void function_unbind_if_bound(void);
int function_bind(void);

/* Skips the case on a real NIC, whose netdev would lose its settings. */
void function_rebind(void);

/* Wait for the device after its function has been bound anew. Lab only. */
void function_configure(void);

/* Ask through the netdev. hclge waits until its last reset is 10 s old. */
void function_reset(void);

void device_unbind_if_bound(void);
void device_wait_until_active(void);
void device_rebind(void);

/* Tells one registration of the device from the next. */
ino_t device_incarnation(void);

/* Wait until a reset has replaced the device, and the new one is usable. */
void await_successor(ino_t incarnation);

/* Give later cases a freshly probed device, whatever this one does to it. */
void device_rebind_at_end(void);

#endif
