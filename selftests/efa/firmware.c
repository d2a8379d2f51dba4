// SPDX-License-Identifier: GPL-2.0
/* Firmware that refuses commands. Every case needs the model. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/counters.h"
#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define MR_SIZE (1 << 16)

/* More commands than the admin queue has slots. */
#define MANY_COMMANDS 80

static struct nic nic;

static void set_up(void)
{
	require_efa_model();
	nic = efa_open();
}

static void *open_context(void)
{
	static struct raw_context raw;

	raw.file = raw_open_file();
	errno = raw_get_context(&raw.file, &raw.context);
	return errno ? NULL : &raw;
}

static void *alloc_pd(void)
{
	return ibv_alloc_pd(nic.context);
}

static void *create_ah(void)
{
	struct ibv_ah_attr address = nic_address(&nic);

	return ibv_create_ah(nic.pd, &address);
}

static void *reg_mr(void)
{
	return ibv_reg_mr(nic.pd, memory_alloc(MR_SIZE), MR_SIZE, 0);
}

static void *create_cq(void)
{
	return ibv_create_cq(nic.context, 64, NULL,
			     ibv_create_comp_channel(nic.context), 0);
}

static void *create_qp(void)
{
	struct ibv_qp_init_attr_ex attr = srd_defaults(&nic);

	return srd_try_create(&attr, 0, 0);
}

enum {
	CONTEXT,
	PD,
	AH,
	MR,
	CQ,
	QP
};

static const struct {
	void *(*create)(void);
	const char *command;
	const char *error_counter;
} objects[] = {
	[CONTEXT] = { open_context, "alloc_uar", "alloc_ucontext_err" },
	[PD] = { alloc_pd, "alloc_pd", "alloc_pd_err" },
	[AH] = { create_ah, "create_ah", "create_ah_err" },
	[MR] = { reg_mr, "reg_mr", "reg_mr_err" },
	[CQ] = { create_cq, "create_cq", "create_cq_err" },
	[QP] = { create_qp, "create_qp", "create_qp_err" },
};

static void create_fails_once(long kind)
{
	uint64_t verb_errors, command_errors;

	set_up();
	counters_refresh();
	verb_errors = device_counter(objects[kind].error_counter);
	command_errors = device_counter("cmds_err");

	model_fail_command(objects[kind].command, FIRMWARE_NO_RESOURCES);
	assert_refused(objects[kind].create(), ENOMEM);
	assert_eq(pinned_pages(), 0);
	assert_created(objects[kind].create());

	counters_refresh();
	assert_eq(device_counter(objects[kind].error_counter), verb_errors + 1);
	assert_eq(device_counter("cmds_err"), command_errors + 1);
}

static void status_becomes_errno(void)
{
	static const int errors[] = {
		[FIRMWARE_NO_RESOURCES] = ENOMEM,
		[FIRMWARE_BAD_OPCODE] = EINVAL,
		[FIRMWARE_UNSUPPORTED] = EOPNOTSUPP,
		[FIRMWARE_MALFORMED] = EINVAL,
		[FIRMWARE_BAD_PARAMETER] = EINVAL,
		[FIRMWARE_UNKNOWN_ERROR] = EINVAL,
		[FIRMWARE_BUSY] = EINVAL,
	};

	set_up();
	for (size_t status = 1; status < ARRAY_SIZE(errors); status++) {
		test_step("status %zu", status);
		model_fail_command("alloc_pd", status);
		assert_refused(alloc_pd(), errors[status]);
	}
}

static void failures_cost_no_command_slot(void)
{
	struct buffer region = buffer_of_small_pages(8);

	set_up();
	model_limit_pages(1);
	for (int i = 0; i < MANY_COMMANDS; i++)
		assert_refused(buffer_try_register(nic.pd, &region, 0), ENOMEM);
	assert_eq(pinned_pages(), 0);
	assert_created(alloc_pd());
}

static void failed_modify_keeps_the_state(void)
{
	struct ibv_qp *qp;

	set_up();
	qp = srd_create(&nic);
	model_fail_command("modify_qp", FIRMWARE_BAD_PARAMETER);
	assert_errno(qp_try_move(qp, IBV_QPS_INIT), EINVAL);
	assert_eq(qp_state(qp), IBV_QPS_RESET);

	/* A driver that believed in INIT would let this through. */
	assert_errno(qp_try_move(qp, IBV_QPS_RTR), EINVAL);
	qp_bring_to(qp, IBV_QPS_RTS);
}

static void failed_query_is_reported(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;

	set_up();
	qp = srd_create(&nic);
	model_fail_command("query_qp", FIRMWARE_NO_RESOURCES);
	assert_errno(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init), ENOMEM);
	assert_eq(qp_state(qp), IBV_QPS_RESET);
}

static void failed_statistics_are_reported(void)
{
	char path[256], text[32];
	int fd;

	set_up();
	snprintf(path, sizeof(path),
		 "/sys/class/infiniband/%s/ports/1/hw_counters/tx_pkts",
		 device_name());
	fd = open(path, O_RDONLY);
	assert_ge(fd, 0);

	counters_refresh();
	model_fail_command("get_stats", FIRMWARE_NO_RESOURCES);
	assert_errno(read(fd, text, sizeof(text)), ENOMEM);
	assert_ge(read(fd, text, sizeof(text)), 1);
}

static struct pair isolated_pair(void)
{
	model_isolate_case();
	return srd_pair();
}

/* Raw, because an old library tears an object down before it asks. */
static int try_destroy(const struct pair *pair, uint32_t command,
		       uint32_t handle)
{
	struct uverbs file = { pair->nic.context->cmd_fd, RDMA_DRIVER_EFA };

	return uverbs_destroy(&file, command, handle, NULL);
}

static void qp_works_until_its_destroy_succeeds(void)
{
	struct pair pair = isolated_pair();

	model_fail_command("destroy_qp", FIRMWARE_UNKNOWN_ERROR);
	assert_errno(try_destroy(&pair, IB_USER_VERBS_CMD_DESTROY_QP,
				 pair.receiver.qp->handle),
		     EINVAL);
	assert_delivers(&pair, 100);
	endpoint_destroy(&pair.receiver);
}

static void cq_works_until_its_destroy_succeeds(void)
{
	struct pair pair = isolated_pair();
	struct ibv_qp_init_attr_ex attr = srd_defaults(&pair.nic);

	require_verbena("frees a CQ that firmware still has");
	model_fail_command("destroy_cq", FIRMWARE_UNKNOWN_ERROR);
	assert_errno(try_destroy(&pair, IB_USER_VERBS_CMD_DESTROY_CQ,
				 attr.recv_cq->handle),
		     EINVAL);

	pair.receiver = endpoint_start(
		&pair.nic, assert_created(srd_try_create(&attr, 0, 0)));
	assert_delivers(&pair, 100);
	endpoint_destroy(&pair.receiver);
}

static void mr_works_until_its_destroy_succeeds(void)
{
	struct pair pair = isolated_pair();
	struct buffer region =
		buffer_alloc(pair.nic.pd, MR_SIZE, REMOTE_READABLE);

	model_fail_command("dereg_mr", FIRMWARE_UNKNOWN_ERROR);
	assert_errno(ibv_dereg_mr(region.mr), EINVAL);
	assert_eq(pinned_pages(), MR_SIZE / getpagesize());
	assert_readable(&pair, &region);

	assert_ok(ibv_dereg_mr(region.mr));
	assert_eq(pinned_pages(), 0);
}

static void close_retries_a_failed_destroy(void)
{
	model_isolate_case();
	set_up();
	assert_created(reg_mr());
	model_fail_command("dereg_mr", FIRMWARE_UNKNOWN_ERROR);
	assert_ok(ibv_close_device(nic.context));
	assert_eq(pinned_pages(), 0);
}

static void *query_qkey(void *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	assert_ok(ibv_query_qp(qp, &attr, IBV_QP_QKEY, &init));
	return (void *)(uintptr_t)attr.qkey;
}

static void late_reply_reaches_its_own_caller(void)
{
	struct ibv_qp_attr attr = { .qkey = TEST_QKEY + 1 };
	struct pair pair = isolated_pair();
	uint64_t commands;
	pthread_t slow;
	void *qkey;

	assert_ok(ibv_modify_qp(pair.sender.qp, &attr, IBV_QP_QKEY));
	commands = firmware_commands();
	model_drop_command("query_qp");
	assert_ok(pthread_create(&slow, NULL, query_qkey, pair.sender.qp));
	while (firmware_commands() == commands)
		test_wait_for("the slow command to be sent");

	/* The others go round the queue while that one keeps its slot. */
	for (int i = 0; i < MANY_COMMANDS; i++)
		assert_eq((uintptr_t)query_qkey(pair.receiver.qp), TEST_QKEY);

	model_release_commands();
	assert_ok(pthread_join(slow, &qkey));
	assert_eq((uintptr_t)qkey, attr.qkey);
}

const struct test tests[] = {
	TEST_WITH(create_fails_once, "context", CONTEXT),
	TEST_WITH(create_fails_once, "pd", PD),
	TEST_WITH(create_fails_once, "ah", AH),
	TEST_WITH(create_fails_once, "mr", MR),
	TEST_WITH(create_fails_once, "cq", CQ),
	TEST_WITH(create_fails_once, "qp", QP),
	TEST(status_becomes_errno),
	TEST(failures_cost_no_command_slot),
	TEST(failed_modify_keeps_the_state),
	TEST(failed_query_is_reported),
	TEST(failed_statistics_are_reported),
	TEST(qp_works_until_its_destroy_succeeds),
	TEST(cq_works_until_its_destroy_succeeds),
	TEST(mr_works_until_its_destroy_succeeds),
	TEST(close_retries_a_failed_destroy),
	TEST(late_reply_reaches_its_own_caller),
	{},
};
