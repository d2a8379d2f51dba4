// SPDX-License-Identifier: GPL-2.0
/* A process that dies while it holds objects leaves nothing on the device. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/counters.h"
#include "lib/efa.h"

/* A context, a PD, an AH, two CQs, a QP and an MR. */
#define VICTIM_OBJECTS 7

/* What the victim tells the survivor, in memory that they share. */
struct legacy {
	uint8_t inbox[256];
	uint32_t qp_number;
};

static __noreturn void hold_objects(struct legacy *legacy)
{
	struct nic nic = efa_open();
	struct endpoint endpoint = endpoint_start(&nic, srd_create(&nic));
	struct buffer inbox = buffer_register(nic.pd, legacy->inbox,
					      sizeof(legacy->inbox),
					      (uintptr_t)legacy->inbox,
					      IBV_ACCESS_LOCAL_WRITE);

	post_receive(&endpoint, &inbox);
	post_receive(&endpoint, &inbox);
	legacy->qp_number = endpoint.qp->qp_num;
	for (;;)
		raise(SIGSTOP);
}

static pid_t start_victim(struct legacy **legacy)
{
	int status;
	pid_t pid;

	require_efa();
	*legacy = mmap(NULL, sizeof(**legacy), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(*legacy != MAP_FAILED);

	pid = test_fork();
	if (!pid)
		hold_objects(*legacy);
	assert_eq(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
	return pid;
}

static void kill_victim(pid_t pid)
{
	assert_ok(kill(pid, SIGKILL));
	assert_eq(waitpid(pid, NULL, 0), pid);
}

/* The last reference to the victim's file may be dropped after it is reaped. */
static void wait_for_teardown(uint64_t commands_before)
{
	while (device_counter("completed_cmds") <
	       commands_before + VICTIM_OBJECTS)
		test_wait_for("the victim's objects to be destroyed");
}

static void every_object_is_destroyed(void)
{
	struct legacy *legacy;
	pid_t victim = start_victim(&legacy);
	uint64_t commands = firmware_commands();
	uint64_t failures = device_counter("cmds_err");

	kill_victim(victim);
	wait_for_teardown(commands);
	assert_eq(firmware_commands() - commands, VICTIM_OBJECTS);
	assert_eq(device_counter("cmds_err"), failures);
}

static void posted_receives_die_with_the_process(void)
{
	struct legacy *legacy;
	pid_t victim = start_victim(&legacy);
	struct pair pair = srd_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);
	struct ibv_sge sge = buffer_sge(&source);
	struct ibv_send_wr request = send_request(&pair, &sge, 1);
	struct ibv_cq *cq = pair.sender.qp->send_cq;
	uint64_t commands;

	request.wr.ud.remote_qpn = legacy->qp_number;
	pattern_fill(source.data, source.size, 1);
	assert_ok(try_post_send(&pair.sender, &request));
	assert_completion(cq, IBV_WC_SUCCESS);

	commands = firmware_commands();
	kill_victim(victim);
	wait_for_teardown(commands);

	pattern_fill(source.data, source.size, 2);
	assert_ok(try_post_send(&pair.sender, &request));
	assert_completion(cq, IBV_WC_REM_INV_RD_REQ_ERR);
	assert_pattern(legacy->inbox, source.size, 1);
	assert_delivers(&pair, 100);
}

const struct test tests[] = {
	TEST(every_object_is_destroyed),
	TEST(posted_receives_die_with_the_process),
	{},
};
