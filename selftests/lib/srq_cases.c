// SPDX-License-Identifier: GPL-2.0
#include "backing.h"
#include "host.h"
#include "srq_cases.h"

struct pair rc_into(const struct nic *nic, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, RC);
	struct pair pair = { .nic = *nic,
			     .sender.qp = connection_create(nic, RC) };

	attr.srq = srq;
	pair.receiver.qp =
		assert_created(ibv_create_qp_ex(nic->context, &attr));
	pair_connect(&pair, NULL);
	return pair;
}

static struct pair shared_pair(enum ibv_qp_type transport, struct ibv_srq **srq)
{
	struct pair pair;

	if (transport == RC) {
		struct nic nic = family->open();

		pair = rc_into(&nic, srq_create(&nic));
	} else {
		pair = family_pair(transport);
	}
	*srq = pair.receiver.xrc_srq ?: pair.receiver.qp->srq;
	return pair;
}

void one_srq_serves_several_qps(void)
{
	struct ibv_srq *srq;
	struct pair one = shared_pair(RC, &srq), other = rc_into(&one.nic, srq);

	for (size_t size = 0; size < 5 * SRQ_DEPTH; size++)
		assert_delivers(size % 3 ? &one : &other, size);
	assert_errno(ibv_destroy_srq(srq), EBUSY);
}

static uint32_t limit_of(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	assert_ok(ibv_query_srq(srq, &attr));
	assert_ge(attr.max_wr, SRQ_DEPTH);
	assert_ge(attr.max_sge, 2);
	return attr.srq_limit;
}

void limit_raises_an_event(long transport)
{
	struct ibv_srq_attr attr = { .srq_limit = 3 };
	struct ibv_srq *srq;
	struct pair pair = shared_pair(transport, &srq);
	struct buffer buffer =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);

	for (int i = 0; i < 6; i++)
		post_receive(&pair.receiver, &buffer);
	assert_ok(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));

	for (int left = 6; left > 2; left--) {
		assert_eq(limit_of(srq), 3);
		assert_true(!is_readable(pair.nic.context->async_fd));
		post_send(&pair, &buffer);
		assert_completion(receive_cq(&pair.receiver), IBV_WC_SUCCESS);
	}
	assert_true(
		await_async_event(pair.nic.context, IBV_EVENT_SRQ_LIMIT_REACHED)
			.element.srq == srq);
	assert_eq(limit_of(srq), 0);
}

void a_failed_qp_reports_its_last_wqe(void)
{
	struct ibv_srq *srq;
	struct pair pair = shared_pair(RC, &srq);

	assert_ok(qp_try_move(pair.receiver.qp, IBV_QPS_ERR));
	assert_true(await_async_event(pair.nic.context,
				      IBV_EVENT_QP_LAST_WQE_REACHED)
			    .element.qp == pair.receiver.qp);
}

void a_target_serves_the_srqs_of_its_domain(void)
{
	struct pair pair = family->unconnected_pair(XRC);
	struct nic other = family->open();
	int file = create_memfd(0);
	struct ibv_xrcd *here = assert_created(xrcd_try_open(&pair.nic, file));
	struct endpoint there =
		xrc_target(&other, assert_created(xrcd_try_open(&other, file)));
	struct endpoint foreign = pair.receiver;
	struct buffer buffer =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);

	pair.receiver = xrc_target(&pair.nic, here);
	pair_connect(&pair, NULL);
	assert_delivers(&pair, 100);
	assert_errno(ibv_close_xrcd(here), EBUSY);

	/* libhns cannot poll a completion of a QP that another context has. */
	test_step("an SRQ of another context");
	there.qp = pair.receiver.qp;
	if (!is_hns())
		assert_delivers(&(struct pair){ other, pair.sender, there },
				101);

	test_step("an SRQ of another domain");
	foreign.qp = pair.receiver.qp;
	pair.receiver = foreign;
	post_receive(&foreign, &buffer);
	post_send(&pair, &buffer);
	assert_ne(poll_one(pair.sender.qp->send_cq).status, IBV_WC_SUCCESS);
	assert_no_completion(foreign.xrc_cq);
}
