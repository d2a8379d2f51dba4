// SPDX-License-Identifier: GPL-2.0
/* The application or the device goes away while every kind of object is live. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/hns_objects.h"

/* What a process tells its peer. */
struct offer {
	uint32_t qp_number;
	struct ibv_mr mr;
	struct buffer region;
};

/* Leaves a send that waits for a receive. */
static struct nic hold_everything(void)
{
	struct nic nic = hns_objects_prepare();
	struct pair pair = connected_pair(&nic, RC);
	struct buffer buffer = buffer_alloc(nic.pd, 100, 0);

	post_send(&pair, &buffer);
	return nic;
}

static void serve_until_killed(struct offer *offer, uint32_t peer)
{
	struct nic nic = hold_everything();
	struct ibv_qp_attr attr = connection_attributes(&nic, peer);
	struct ibv_qp *qp = connection_create(&nic, RC);

	connection_bring_to(qp, &attr, IBV_QPS_RTS);
	offer->qp_number = qp->qp_num;
	offer->region = buffer_alloc(nic.pd, 8, REMOTE_READABLE);
	offer->mr = *offer->region.mr;
	offer->region.mr = &offer->mr;
	raise(SIGSTOP);
}

/* The model finds whatever else is left when the driver is unloaded. */
static void a_killed_process_stops_answering(void)
{
	struct offer *offer = mmap(NULL, sizeof(*offer), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct pair pair = hns_unconnected_pair(RC);
	struct buffer local =
		buffer_alloc(pair.nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_qp_attr attr;
	pid_t victim;
	int status;

	assert_true(offer != MAP_FAILED);
	victim = test_fork();
	if (!victim)
		serve_until_killed(offer, pair.sender.qp->qp_num);
	assert_eq(waitpid(victim, &status, WUNTRACED), victim);
	assert_true(WIFSTOPPED(status));

	attr = connection_attributes(&pair.nic, offer->qp_number);
	attr.timeout = 10;
	connection_bring_to(pair.sender.qp, &attr, IBV_QPS_RTS);
	rdma_transfer(&pair, IBV_WR_RDMA_READ, &local, &offer->region);

	/* Its file may be closed after it is reaped. */
	assert_ok(kill(victim, SIGKILL));
	assert_eq(waitpid(victim, &status, 0), victim);
	while (!rdma_outcome(&pair, IBV_WR_RDMA_READ, &local, &offer->region))
		test_wait_for("the peer to go");
	assert_device_works();
}

static void the_module_is_unloaded(void)
{
	struct nic nic = hold_everything();

	require_disruption();
	device_rebind_at_end();
	assert_ok(device_unbind());
	assert_cut_off(&nic);
}

static void rebind_function(const char *unused __attribute__((unused)))
{
	function_rebind();
	assert_device_works();
}

static void hns3_lets_go(void)
{
	struct nic nic = hold_everything();

	require_model();
	test_defer(rebind_function, "");
	function_unbind_if_bound();
	assert_cut_off(&nic);
}

const struct test tests[] = {
	TEST(a_killed_process_stops_answering),
	TEST(the_module_is_unloaded),
	TEST(hns3_lets_go),
	{},
};
