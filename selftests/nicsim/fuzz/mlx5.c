// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fuzz/fuzz.h"
#include "tests/mlx5_rig.h"

/* As far as the longest context goes, and a few pages after it. */
#define COMMAND_SIZE 512

static struct cx *rig;
static struct cx_qp qps[2];

static struct machine *start(struct input *input)
{
	static const u8 types[] = { MLX5_QPC_ST_RC, MLX5_QPC_ST_UC,
				    MLX5_QPC_ST_UD, MLX5_QPC_ST_DCI };
	u8 type = take_element(input, types), set;

	rig = cx_create(NULL);
	set = cx_do(rig, MLX5_CMD_OP_ALLOC_Q_COUNTER);
	cx_create_srq(rig);
	for (int i = 0; i < 2; i++)
		qps[i] = cx_create_qp(rig, type);
	for (int i = 0; i < 2; i++)
		cx_connect(&qps[i], &qps[!i], set);
	return rig->machine;
}

/* The first that the model knows from @opcode on. */
static u16 known_command(u16 opcode)
{
	while (opcode < MLX5_CMD_OP_MAX && !mlx5_command_name(opcode))
		opcode++;
	return opcode;
}

static void send_command(struct input *input)
{
	const u32 numbers[] = { 0,	 qps[0].number, qps[1].number, rig->cq,
				rig->pd, rig->uar,	rig->key >> 8 };
	u16 opcode = known_command(take(input, 2) % MLX5_CMD_OP_MAX);
	u32 size = take(input, 1) * MLX5_SEGMENT_SIZE ?: sizeof(rig->in);

	put_be32(rig->in + 8, take_element(input, numbers));
	if (opcode == MLX5_CMD_OP_CREATE_QP)
		cx_prepare_qp(rig, MLX5_QPC_ST_RC);
	spoil(input, rig->in, COMMAND_SIZE);
	cx_submit(rig, opcode, size);
}

static void post_work(struct input *input)
{
	u8 choices = take(input, 1), opcode = take(input, 1) % 64;
	struct cx_qp *from = &qps[choices & 1], *to = &qps[~choices & 1];
	struct mlx5_data_segment data = cx_data(rig, 0, take(input, 1));
	struct mlx5_data_segment sink = cx_data(rig, PAGE, PAGE);
	struct mlx5_remote_segment remote = cx_remote(rig, 2 * PAGE);
	u8 body[12][MLX5_SEGMENT_SIZE];
	u32 size = (1 + take(input, 1) % ARRAY_SIZE(body)) * sizeof(*body);

	if (choices & 2) {
		spoil(input, &sink, sizeof(sink));
		cx_receive(to, sink);
	}
	for (size_t i = 0; i < ARRAY_SIZE(body); i++)
		memcpy(body[i], &data, sizeof(data));
	if (choices & 4)
		memcpy(body, &remote, sizeof(remote));
	spoil(input, body, size);
	cx_send(from, opcode, take(input, 4), body, size);

	/* The control segment, and the doorbells of CQs, are reached this way. */
	if (choices & 8) {
		u64 offset = rig->uar * PAGE + take(input, 2) % (PAGE / 8) * 8;
		u64 doorbell = take(input, sizeof(doorbell));

		spoil(input, machine_at(rig->machine, from->buffer), PAGE / 2);
		spoil(input, machine_at(rig->machine, from->record), 8);
		cx_write(rig, offset, &doorbell, sizeof(doorbell));
	}
}

const struct subject mlx5_subject = { start, send_command, post_work };
