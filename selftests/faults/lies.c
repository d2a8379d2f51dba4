// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware says what is not so. A driver cannot always tell, so any verb may
 * fail; but none may hang or upset the kernel, and honest firmware must be
 * usable again afterwards. Every case needs the model.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/connection.h"
#include "lib/efa_model.h"
#include "lib/mlx5_host.h"
#include "lib/tour.h"

#define LISTED_AFTER "one of: "

static void start_afresh(const char *unused __attribute__((unused)))
{
	lab_set("clear-faults=1");
	if (is_mlx5())
		function_rebind();
	else
		device_rebind();
}

static void set_up(void)
{
	require_model();
	require_verbena("believes its firmware");
	test_defer(start_afresh, "");
}

static void assert_limits_are_counts(void)
{
	struct ibv_context *context = nic_try_context();
	struct ibv_device_attr attr;

	if (!context || ibv_query_device(context, &attr))
		return;

	const int counts[] = {
		attr.max_qp,	      attr.max_qp_wr,
		attr.max_sge,	      attr.max_cq,
		attr.max_cqe,	      attr.max_mr,
		attr.max_pd,	      attr.max_ah,
		attr.max_srq,	      attr.max_srq_wr,
		attr.max_srq_sge,     attr.max_qp_rd_atom,
		attr.max_res_rd_atom, attr.max_total_mcast_qp_attach,
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		check_true(ASSERTION("no limit is negative"), counts[i] >= 0);
}

/* Returns whether it got to the end. A library may well crash over a lie. */
static bool tour_as_far_as_it_goes(void)
{
	struct tour_step steps[MAX_TOUR_STEPS];
	size_t count = tour_plan(steps);
	pid_t pid = test_fork();
	int status;

	if (!pid) {
		assert_limits_are_counts();
		for (size_t i = 0; i < count; i++) {
			if (!(steps[i].traits & TOUR_TRAFFIC) && steps[i].run())
				_exit(EXIT_FAILURE + 1);
		}
		_exit(EXIT_SUCCESS);
	}
	assert_eq(waitpid(pid, &status, 0), pid);
	assert_true(!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FAILURE);
	return !status;
}

/* Returns whether the lie has been noticed. */
static bool notices_lie(const char *field, unsigned int value)
{
	test_step("%s is %u", field, value);
	lab_set("clear-faults=1");
	if (is_mlx5())
		function_unbind_if_bound();
	else
		device_unbind_if_bound();

	lab_set("misreport=%s:%u", field, value);
	if (is_mlx5() ? function_bind() : device_bind())
		return true;
	return !device_incarnation() || !tour_as_far_as_it_goes();
}

static void every_limit_is(long value)
{
	int faults = 0, noticed = 0;
	char *fields;

	set_up();
	fields = strstr(strdupa(lab_try_set("misreport=")), LISTED_AFTER);
	assert_true(fields);
	for (fields += strlen(LISTED_AFTER); fields; faults++)
		noticed += notices_lie(strsep(&fields, " "), value);

	printf("# fault points: %d, of which %d fail a probe or a verb\n",
	       faults, noticed);
	assert_ge(noticed, 1);
	start_afresh("");
	assert_tour_succeeds();
}

/* Where a reply has the new object's number, or a place in a BAR. */
struct forgery {
	const char *command;
	unsigned int offset;
};

static const struct forgery of_efa[] = {
	{ "alloc_uar", 8 },
	{ "alloc_pd", 8 },
	{ "reg_mr", 8 },
	{ "create_cq", 8 },
	{ "create_cq", 12 },
	{ "create_qp", 8 },
	{ "create_qp", 12 },
	{ "create_qp", 16 },
	{ "create_qp", 20 },
	{ "create_qp", 24 },
	{ "create_ah", 8 },
	{ "query_qp", 8 },
	{},
};

static const struct forgery of_mlx5[] = {
	{ "alloc_uar", 8 },	 { "alloc_pd", 8 },   { "create_mkey", 8 },
	{ "create_cq", 8 },	 { "create_rmp", 8 }, { "create_qp", 8 },
	{ "create_qp@2", 8 },	 { "alloc_xrcd", 8 }, { "create_dct", 8 },
	{ "create_xrc_srq", 8 }, { "query_qp", 24 },  {},
};

/* The driver chooses the numbers, so all that it reads are contexts. */
static const struct forgery of_hns[] = {
	{ "query_qp", 56 }, { "query_qp", 20 }, { "query_srq", 28 }, {}
};

static void replies_are_all_ones(void)
{
	const struct forgery *forgery = is_efa() ? of_efa :
					is_hns() ? of_hns :
						   of_mlx5;
	int faults = 0;

	set_up();
	for (; forgery->command; forgery++, faults++) {
		test_step("%s, byte %u", forgery->command, forgery->offset);
		lab_set("forge-reply=%s:%u:ffffffff", forgery->command,
			forgery->offset);
		tour_as_far_as_it_goes();
		assert_true(lab_fault_has_struck());
		start_afresh("");
	}
	printf("# fault points: %d\n", faults);
	assert_tour_succeeds();
}

/* It must not pass for the answer, so the command runs into its time-out. */
static void a_reply_names_another_command(void)
{
	ino_t incarnation;
	struct nic nic;

	if (is_mlx5())
		test_skip("matching replies is mlx5_core's job");
	set_up();
	if (is_efa()) {
		model_shorten_admin_timeout();
		device_rebind();
	}
	incarnation = device_incarnation();
	nic = nic_open();

	lab_set("wrong-token=create_cq");
	assert_refused(ibv_create_cq(nic.context, 64, NULL, NULL, 0),
		       is_efa() ? ETIME : ETIMEDOUT);
	if (is_efa())
		await_successor(incarnation);
	assert_device_works();
}

const struct test tests[] = {
	TEST_WITH(every_limit_is, "zero", 0),
	TEST_WITH(every_limit_is, "one", 1),
	TEST_WITH(every_limit_is, "huge", UINT32_MAX),
	TEST(replies_are_all_ones),
	TEST(a_reply_names_another_command),
	{},
};
