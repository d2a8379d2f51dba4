// SPDX-License-Identifier: GPL-2.0
/* The application or the device goes away while every kind of object is live. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/counter_sets.h"
#include "lib/mlx5_objects.h"

static const char *const twins[][2] = {
	{ "create_qp", "destroy_qp" },
	{ "create_dct", "destroy_dct" },
	{ "create_cq", "destroy_cq" },
	{ "create_rmp", "destroy_rmp" },
	{ "create_xrc_srq", "destroy_xrc_srq" },
	{ "alloc_xrcd", "dealloc_xrcd" },
	{ "alloc_pd", "dealloc_pd" },
	{ "alloc_uar", "dealloc_uar" },
	{ "alloc_q_counter", "dealloc_q_counter" },
};

static int64_t live_objects(size_t kind)
{
	return commands_sent(twins[kind][0]) - commands_sent(twins[kind][1]);
}

/* Leaves a send that waits for a receive, on a QP with a counter set. */
static struct pair hold_everything(void)
{
	struct nic nic = objects_prepare();
	struct pair pair = connected_pair(&nic, RC);
	struct buffer buffer = buffer_alloc(nic.pd, 100, 0);

	require_counter_sets();
	set_bind(pair.sender.qp);
	post_send(&pair, &buffer);
	return pair;
}

static void a_killed_process_leaves_nothing(void)
{
	int64_t before[ARRAY_SIZE(twins)];
	struct pair survivor = mlx5_pair(XRC);
	pid_t victim;
	int status;

	require_counter_sets();
	assert_delivers(&survivor, 100);
	for (size_t kind = 0; kind < ARRAY_SIZE(twins); kind++)
		before[kind] = live_objects(kind);

	victim = test_fork();
	if (!victim) {
		hold_everything();
		raise(SIGKILL);
	}
	assert_eq(waitpid(victim, &status, 0), victim);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);

	/* Its file may be closed after it is reaped. */
	for (size_t kind = 0; kind < ARRAY_SIZE(twins); kind++)
		while (live_objects(kind) > before[kind])
			test_wait_for(twins[kind][1]);
	assert_delivers(&survivor, 101);
}

static void the_module_is_unloaded(void)
{
	struct pair pair = hold_everything();

	device_rebind_at_end();
	run_program("rmmod %s", driver_module());
	assert_cut_off(&pair.nic);
}

static void mlx5_core_lets_go(void)
{
	struct pair pair;

	core_reload_at_end();
	pair = hold_everything();
	function_unbind_if_bound();
	assert_cut_off(&pair.nic);
}

const struct test tests[] = {
	TEST(a_killed_process_leaves_nothing),
	TEST(the_module_is_unloaded),
	TEST(mlx5_core_lets_go),
	{},
};
