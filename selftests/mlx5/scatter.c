// SPDX-License-Identifier: GPL-2.0
/*
 * Scatter to CQE. libmlx5 copies such data into place when it polls, so these
 * cases look into the CQ's ring first, to see where the device has put it.
 */
#include <stdlib.h>

#include "lib/mlx5.h"
#include "lib/mlx5_uverbs.h"

#define ALLOW	MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE
#define DISABLE MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE

/* The values of cs_res and cs_req in a context. */
#define RESPONDER_32 0x1
#define RESPONDER_64 0x2
#define REQUESTER_32 0x11
#define REQUESTER_64 0x22

struct choice {
	enum ibv_qp_type transport;
	uint16_t cqe_size;
	uint32_t flags;
	bool signals_all;
	bool off_by_environment;
	/* What the context must say. Only 0 means that nothing is scattered. */
	int mode;
};

static const struct choice receivers[] = {
	{ DC, 128, .mode = RESPONDER_64 },
	{ DC, 64, .mode = 0 },
	{ DC, 128, .flags = DISABLE },
	{ DC, 128, .off_by_environment = true },
	{ RC, 64, .mode = RESPONDER_32 },
	{ RC, 128, .mode = RESPONDER_64 },
	{ RC, 128, .flags = DISABLE },
	{ RC, 64, .off_by_environment = true },
	{ RC, 64, .flags = ALLOW, .off_by_environment = true,
	  .mode = RESPONDER_32 },
};

/* A requester scatters only if no completion of a read can be left out. */
static const struct choice readers[] = {
	{ RC, 64, .mode = 0 },
	{ RC, 64, .signals_all = true, .mode = REQUESTER_32 },
	{ RC, 64, .flags = ALLOW, .mode = REQUESTER_32 },
	{ RC, 128, .flags = ALLOW, .mode = REQUESTER_64 },
	{ RC, 128, .flags = DISABLE, .signals_all = true },
	{ DC, 128, .mode = 0 },
	{ DC, 128, .flags = ALLOW, .mode = REQUESTER_64 },
	{ DC, 128, .signals_all = true, .mode = REQUESTER_64 },
	{ DC, 128, .signals_all = true, .off_by_environment = true },
};

static bool dct_scatter_is_offered(void)
{
	return mlx5_raw_device_flags() &
	       MLX5_IB_QUERY_DEV_RESP_FLAGS_SCAT2CQE_DCT;
}

static size_t room_in_cqe(const struct choice *choice)
{
	return choice->cqe_size / 2;
}

static struct ibv_qp *create_qp(struct ibv_qp_init_attr_ex *attr,
				const struct choice *choice)
{
	assert_ok(setenv("MLX5_SCATTER_TO_CQE",
			 choice->off_by_environment ? "0" : "1", 1));
	attr->sq_sig_all = choice->signals_all;
	trace_ignore();
	return assert_created(mlx5_try_create_qp(attr, choice->flags));
}

/* Wait for the first entry of a CQ, and check where @size bytes have gone. */
static void assert_placed(struct ibv_cq *cq, const struct buffer *sink,
			  size_t size, bool in_cqe)
{
	struct mlx5dv_cq ring;
	struct mlx5dv_obj object = { .cq = { cq, &ring } };
	struct mlx5_cqe64 *cqe;
	uint8_t *data;

	assert_ok(mlx5dv_init_obj(&object, MLX5DV_OBJ_CQ));
	cqe = (struct mlx5_cqe64 *)((uint8_t *)ring.buf + ring.cqe_size) - 1;
	while (mlx5dv_get_cqe_opcode(cqe) == MLX5_CQE_INVALID)
		test_wait_for("a CQE");

	assert_eq(!!(cqe->op_own &
		     (MLX5_INLINE_SCATTER_32 | MLX5_INLINE_SCATTER_64)),
		  in_cqe);
	data = cqe->op_own & MLX5_INLINE_SCATTER_64 ? ring.buf : (void *)cqe;
	assert_pattern(in_cqe ? data : sink->data, size, 0);
	if (in_cqe)
		assert_filled(sink->data, sink->size, POISON);
}

static struct pair pair_with_receiver(const struct nic *nic,
				      const struct choice *choice)
{
	struct ibv_qp_init_attr_ex attr = choice->transport == DC ?
						  dct_defaults(nic) :
						  connection_defaults(nic, RC);
	struct pair pair = { .nic = *nic };

	attr.recv_cq = mlx5_create_cq(nic, choice->cqe_size);
	attr.send_cq = attr.recv_cq;
	pair.receiver.qp = create_qp(&attr, choice);
	if (choice->transport == DC) {
		struct ibv_qp_attr values = connection_attributes(nic, 0);

		connection_bring_to(pair.receiver.qp, &values, IBV_QPS_RTR);
		trace_expect("create_dct cs_res=%d", choice->mode);
		pair = dc_pair(nic, pair.receiver.qp);
	} else {
		trace_expect("create_qp cs_res=%d", choice->mode);
		pair.sender.qp = connection_create(nic, RC);
	}
	pair_connect(&pair, NULL);
	return pair;
}

static void assert_receives(const struct nic *nic, const struct choice *choice,
			    size_t size)
{
	struct pair pair = pair_with_receiver(nic, choice);
	struct buffer source = buffer_alloc(nic->pd, size, 0);
	struct buffer sink = buffer_alloc(nic->pd, 128, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_cq *cq = pair.receiver.qp->recv_cq;

	pattern_fill(source.data, size, 0);
	post_receive(&pair.receiver, &sink);
	post_send(&pair, &source);
	assert_placed(cq, &sink, size,
		      choice->mode && size <= room_in_cqe(choice));

	assert_eq(assert_completion(cq, IBV_WC_SUCCESS).byte_len, size);
	assert_pattern(sink.data, size, 0);
	assert_filled(sink.data + size, sink.size - size, POISON);
}

static void receiver(long index)
{
	const struct choice *choice = &receivers[index];
	struct nic nic = mlx5_open();

	assert_receives(&nic, choice, room_in_cqe(choice));
	if (choice->mode) {
		assert_receives(&nic, choice, 1);
		assert_receives(&nic, choice, room_in_cqe(choice) + 1);
	}
}

/* libmlx5 turns scattering off for a DCI that it posts on, so do as UCX does. */
static void post_dc_read(const struct pair *pair, const struct buffer *local,
			 const struct buffer *remote)
{
	struct mlx5dv_qp queue = {};
	struct mlx5dv_ah address = {};
	struct mlx5dv_obj objects = {
		.qp = { pair->sender.qp, &queue },
		.ah = { pair->sender.ah, &address },
	};
	struct {
		struct mlx5_wqe_ctrl_seg control;
		struct mlx5_wqe_av address;
		struct mlx5_wqe_raddr_seg remote;
		struct mlx5_wqe_data_seg local;
	} *wqe;

	assert_ok(mlx5dv_init_obj(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_AH));
	wqe = queue.sq.buf;
	mlx5dv_set_ctrl_seg(&wqe->control, 0, MLX5_OPCODE_RDMA_READ, 0,
			    pair->sender.qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
			    sizeof(*wqe) / 16, 0, 0);
	wqe->address = *address.av;
	wqe->address.key.dc_key = htobe64(TEST_DC_KEY);
	wqe->address.dqp_dct =
		htobe32(pair->receiver.qp->qp_num | MLX5_EXTENDED_UD_AV);
	wqe->remote.raddr = htobe64(remote->iova);
	wqe->remote.rkey = htobe32(remote->mr->rkey);
	mlx5dv_set_data_seg(&wqe->local, local->size, local->mr->lkey,
			    local->iova);
	ring_send_doorbell(queue.dbrec, 2, queue.bf.reg, wqe);
}

static void assert_reads(const struct choice *choice, size_t size)
{
	struct pair pair = mlx5_unconnected_pair(choice->transport);
	struct ibv_qp_init_attr_ex attr =
		connection_defaults(&pair.nic, choice->transport);
	bool in_cqe = choice->mode && size <= room_in_cqe(choice);
	struct buffer remote = buffer_alloc(pair.nic.pd, size, REMOTE_READABLE);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, size, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request read =
		rdma_request(IBV_WR_RDMA_READ, &sink, &remote);

	attr.send_cq = mlx5_create_cq(&pair.nic, choice->cqe_size);
	if (choice->transport == DC)
		attr.comp_mask &= ~IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	pair.sender.qp = create_qp(&attr, choice);
	trace_expect("create_qp cs_req=%d", choice->mode);
	pair_connect(&pair, NULL);

	pattern_fill(remote.data, size, 0);
	if (choice->transport == DC)
		post_dc_read(&pair, &sink, &remote);
	else
		rdma_post(&pair, &read, 0);
	assert_placed(attr.send_cq, &sink, size, in_cqe);

	/* Before rdma-core 64, the copy out of a long CQE takes the wrong bytes. */
	if (choice->cqe_size == 64 || !in_cqe) {
		assert_completion(attr.send_cq, IBV_WC_SUCCESS);
		assert_pattern(sink.data, size, 0);
	}
}

static void reader(long index)
{
	static const size_t sizes[] = { 1, 32, 33, 64, 65 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		test_step("%zu bytes", sizes[i]);
		assert_reads(&readers[index], sizes[i]);
	}
}

static void is_reported_for_dcts(void)
{
	assert_true(dct_scatter_is_offered());
}

/* The flags are wishes, so a device without the feature ignores them. */
static void without_the_capability(void)
{
	struct nic nic;

	reload_without_capabilities("scatter-to-cqe");
	nic = mlx5_open();
	assert_receives(&nic, &(struct choice){ DC, 128, .mode = 0 }, 32);
	assert_receives(&nic, &(struct choice){ RC, 128, .flags = ALLOW }, 32);
	assert_reads(&(struct choice){ RC, 64, .flags = ALLOW }, 32);
	assert_reads(&(struct choice){ DC, 128, .flags = ALLOW }, 64);

	/* The in-tree driver reports it whatever firmware has. */
	assert_eq(dct_scatter_is_offered(), !driver_is_verbena());
}

static void without_dc(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct nic nic;

	reload_without_capabilities("dc");
	nic = mlx5_open();
	assert_eq(dct_scatter_is_offered(), !driver_is_verbena());
	attr = dct_defaults(&nic);
	assert_refused(mlx5_try_create_qp(&attr, 0), EOPNOTSUPP);
	attr = connection_defaults(&nic, DC);
	assert_refused(mlx5_try_create_qp(&attr, 0), EOPNOTSUPP);
	assert_receives(&nic, &(struct choice){ RC, 128, .mode = RESPONDER_64 },
			64);
}

const struct test tests[] = {
	TEST(is_reported_for_dcts),
	TEST_WITH(receiver, "dct_long_cqes", 0),
	TEST_WITH(receiver, "dct_short_cqes", 1),
	TEST_WITH(receiver, "dct_disabled", 2),
	TEST_WITH(receiver, "dct_off_by_environment", 3),
	TEST_WITH(receiver, "rc_short_cqes", 4),
	TEST_WITH(receiver, "rc_long_cqes", 5),
	TEST_WITH(receiver, "rc_disabled", 6),
	TEST_WITH(receiver, "rc_off_by_environment", 7),
	TEST_WITH(receiver, "rc_flag_beats_environment", 8),
	TEST_WITH(reader, "rc_by_default", 0),
	TEST_WITH(reader, "rc_signalling_all", 1),
	TEST_WITH(reader, "rc_allowed", 2),
	TEST_WITH(reader, "rc_long_cqes", 3),
	TEST_WITH(reader, "rc_disabled", 4),
	TEST_WITH(reader, "dci_by_default", 5),
	TEST_WITH(reader, "dci_allowed", 6),
	TEST_WITH(reader, "dci_signalling_all", 7),
	TEST_WITH(reader, "dci_off_by_environment", 8),
	TEST(without_the_capability),
	TEST(without_dc),
	{},
};
