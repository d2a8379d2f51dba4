// SPDX-License-Identifier: GPL-2.0
/* Memory windows of both types. The receiver binds them, and the sender reads. */
#include "lib/mlx5.h"

struct fixture {
	struct pair pair;
	struct ibv_mw *mw;
	/* The part of a region that the window opens, under the window's key. */
	struct buffer opening;
	struct ibv_mr key;
};

static void post_on_receiver(const struct fixture *f,
			     struct ibv_send_wr *request)
{
	request->send_flags = IBV_SEND_SIGNALED;
	assert_ok(try_post_send(&f->pair.receiver, request));
	assert_completion(f->pair.receiver.qp->send_cq, IBV_WC_SUCCESS);
}

static void bind_window(struct fixture *f, const struct ibv_mw_bind_info *info)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED,
				    .bind_info = *info };
	struct ibv_send_wr request = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { f->mw, ibv_inc_rkey(f->mw->rkey), *info },
	};

	if (f->mw->type == IBV_MW_TYPE_2) {
		post_on_receiver(f, &request);
		f->key.rkey = request.bind_mw.rkey;
		return;
	}
	assert_ok(ibv_bind_mw(f->pair.receiver.qp, f->mw, &bind));
	assert_completion(f->pair.receiver.qp->send_cq, IBV_WC_SUCCESS);
	f->key.rkey = f->mw->rkey;
}

static void set_up(struct fixture *f, enum ibv_mw_type type)
{
	struct buffer region;

	f->pair = mlx5_pair(RC);
	f->mw = assert_created(ibv_alloc_mw(f->pair.nic.pd, type));
	region = buffer_alloc(f->pair.nic.pd, 9000,
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	f->opening = buffer_slice(&region, 4000, 200);
	f->opening.mr = &f->key;
	bind_window(f, &(struct ibv_mw_bind_info){ region.mr, f->opening.iova,
						   f->opening.size,
						   IBV_ACCESS_REMOTE_READ });
	assert_readable(&f->pair, &f->opening);
}

static void assert_denied(const struct fixture *f, enum ibv_wr_opcode opcode)
{
	struct buffer local =
		buffer_alloc(f->pair.nic.pd, 200, IBV_ACCESS_LOCAL_WRITE);

	assert_eq(rdma_outcome(&f->pair, opcode, &local, &f->opening),
		  IBV_WC_REM_ACCESS_ERR);
	assert_filled(local.data, local.size, POISON);
}

static void opens_no_more_than_its_range(long type)
{
	struct fixture f;

	set_up(&f, type);
	f.opening.iova++;
	assert_denied(&f, IBV_WR_RDMA_READ);
}

static void gives_no_more_than_its_rights(long type)
{
	struct fixture f;

	set_up(&f, type);
	assert_denied(&f, IBV_WR_RDMA_WRITE);
}

static void is_dead_once_freed(long type)
{
	struct fixture f;

	set_up(&f, type);
	assert_ok(ibv_dealloc_mw(f.mw));
	assert_denied(&f, IBV_WR_RDMA_READ);
}

static void its_owner_invalidates_it(void)
{
	struct ibv_send_wr request = { .opcode = IBV_WR_LOCAL_INV };
	struct fixture f;

	set_up(&f, IBV_MW_TYPE_2);
	request.invalidate_rkey = f.key.rkey;
	post_on_receiver(&f, &request);
	assert_denied(&f, IBV_WR_RDMA_READ);
}

static void its_user_invalidates_it(void)
{
	struct buffer note;
	struct fixture f;
	struct ibv_wc wc;

	set_up(&f, IBV_MW_TYPE_2);
	note = buffer_alloc(f.pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);
	post_receive(&f.pair.receiver, &note);
	rdma_transfer(&f.pair, IBV_WR_SEND_WITH_INV, &note, &f.opening);
	wc = assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_true(wc.wc_flags & IBV_WC_WITH_INV);
	assert_eq(wc.invalidated_rkey, f.key.rkey);
	assert_denied(&f, IBV_WR_RDMA_READ);
}

const struct test tests[] = {
	TEST_WITH(opens_no_more_than_its_range, "type_1", IBV_MW_TYPE_1),
	TEST_WITH(opens_no_more_than_its_range, "type_2", IBV_MW_TYPE_2),
	TEST_WITH(gives_no_more_than_its_rights, "type_1", IBV_MW_TYPE_1),
	TEST_WITH(is_dead_once_freed, "type_2", IBV_MW_TYPE_2),
	TEST(its_owner_invalidates_it),
	TEST(its_user_invalidates_it),
	{},
};
