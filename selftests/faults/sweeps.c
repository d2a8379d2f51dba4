// SPDX-License-Identifier: GPL-2.0
/*
 * Each firmware command of a probe and of every verb fails in turn, and then
 * each allocation. Every case needs the model.
 *
 * A round binds the driver anew, so that it also meets what is made on first
 * use, and takes the tour with the next fault of each step.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/faults.h"
#include "lib/mlx5_host.h"
#include "lib/tour.h"

struct fault {
	void (*arm)(int nth);
	bool (*has_struck)(void);
	bool (*explains)(int error);
	unsigned int spared_traits;
};

/* Shared with the process of each round. */
static struct progress {
	int tried[MAX_TOUR_STEPS];
	bool is_done[MAX_TOUR_STEPS];
	unsigned int faults, refusals;
} *progress;

static struct tour_step steps[MAX_TOUR_STEPS];
static size_t step_count;

/* Each firmware's way of saying that it is out of resources. */
static void refuse_command(int nth)
{
	if (is_mlx5())
		fail_command("any", nth);
	else
		lab_set("fail-command=any@%d%s", nth, is_efa() ? ":1" : "");
}

static bool is_firmware_errno(int error)
{
	return error == (is_efa() ? ENOMEM : is_hns() ? EIO : FIRMWARE_ERRNO);
}

/* Copies to and from user space fail too, and a neighbour entry is ENOBUFS. */
static bool is_memory_errno(int error)
{
	return error == ENOMEM || error == EFAULT || error == EAGAIN ||
	       error == ENOBUFS;
}

static const struct fault commands = { refuse_command, lab_fault_has_struck,
				       is_firmware_errno, TOUR_TRAFFIC };
static const struct fault allocations = { faults_arm, faults_disarm,
					  is_memory_errno,
					  TOUR_TRAFFIC | TOUR_NEEDS_MEMORY };

/* Returns whether the tour can go on. */
static bool try_next_fault(const struct fault *fault, size_t index)
{
	const struct tour_step *step = &steps[index];
	bool has_struck;
	int error;

	test_step("%s, fault %d", step->name, ++progress->tried[index]);
	fault->arm(progress->tried[index]);
	error = step->run();
	has_struck = fault->has_struck();

	progress->is_done[index] = !has_struck;
	progress->faults += has_struck;
	progress->refusals += !!error;
	if (!has_struck || !fault->explains(error))
		assert_ok(error);

	if (has_struck && (step->traits & TOUR_ONE_CHANCE))
		return false;
	/* If only the response was lost, the verb cannot be repeated. */
	if (error == EFAULT)
		return !step->run();
	if (error)
		assert_ok(step->run());
	return true;
}

static size_t steps_worth_taking(void)
{
	size_t count = step_count;

	while (count && progress->is_done[count - 1])
		count--;
	return count;
}

static void play_round(const struct fault *fault)
{
	size_t count = steps_worth_taking();
	pid_t pid = test_fork();

	if (pid) {
		test_join(pid);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (progress->is_done[i])
			check_errno(ASSERTION(steps[i].name), steps[i].run(),
				    0);
		else if (!try_next_fault(fault, i))
			break;
	}
	exit(EXIT_SUCCESS);
}

static void set_up(void)
{
	require_verbena("is not held to this");
	device_rebind_at_end();
	lab_forget_faults_at_end();

	/* mlx5_core keeps what it makes on first use. */
	assert_tour_succeeds();
	assert_ok(device_unbind());
	lab_set("objects=note");
}

/* EFA and hns wipe the device as they go, so that would hide a leak. */
static void start_round(void)
{
	device_rebind();
	if (!is_mlx5())
		lab_set("objects=note");
}

static void end_round(long pinned)
{
	if (is_mlx5())
		assert_ok(device_unbind());
	/* A file may be closed after its process is reaped. */
	while (lab_try_set("objects=check"))
		test_wait_for("firmware to have no more objects than before");
	while (pages_pinned_on_host() != pinned)
		test_wait_for("all pages to be unpinned");
}

static void sweep(const struct fault *fault)
{
	long pinned;

	set_up();
	pinned = pages_pinned_on_host();
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(progress != MAP_FAILED);
	step_count = tour_plan(steps);
	for (size_t i = 0; i < step_count; i++)
		progress->is_done[i] = steps[i].traits & fault->spared_traits;

	while (steps_worth_taking()) {
		start_round();
		play_round(fault);
		end_round(pinned);
	}
	printf("# fault points: %u, of which %u fail a verb\n",
	       progress->faults, progress->refusals);
	assert_ge(progress->refusals, step_count / 2);
}

static void commands_of_each_verb(void)
{
	sweep(&commands);
}

static void allocations_of_each_verb(void)
{
	faults_prepare();
	sweep(&allocations);
}

static void commands_of_a_probe(void)
{
	int faults = 0, refusals = 0;

	set_up();
	for (;; faults++) {
		int error;

		test_step("command %d", faults + 1);
		refuse_command(faults + 1);
		error = device_bind();
		if (!lab_fault_has_struck()) {
			assert_ok(error);
			break;
		}

		/* A driver can do without some answers, or ask again. */
		if (error)
			assert_eq(device_incarnation(), 0);
		else
			assert_ok(device_unbind());
		refusals += !!error;
		lab_set("objects=check");
	}
	printf("# fault points: %d, of which %d fail the probe\n", faults,
	       refusals);
	assert_ge(refusals, 1);
	device_wait_until_active();
	assert_tour_succeeds();
}

const struct test tests[] = {
	TEST(commands_of_each_verb),
	TEST(allocations_of_each_verb),
	TEST(commands_of_a_probe),
	{},
};
