// SPDX-License-Identifier: GPL-2.0
/*
 * Doorbells. Applications map these pages, so nothing written to one is a
 * violation, and a page reaches only the queues that were created with it.
 */
#include "mlx5/command.h"
#include "mlx5/ethernet.h"

#define DOORBELL_SIZE 8
#define EQ_NUMBER     GENMASK(31, 24)

bool mlx5_alloc_uar(struct mlx5_command *command)
{
	return mlx5_create(command, sizeof(struct mlx5_uar));
}

static struct mlx5_send_queue *find_sq(struct mlx5_uar *uar, u32 number)
{
	struct mlx5_qp *qp = mlx5_find(uar->object.mlx5, MLX5_QP, number);
	struct mlx5_sq *raw = mlx5_find(uar->object.mlx5, MLX5_SQ, number);
	struct mlx5_send_queue *sq = qp ? &qp->sq : raw ? &raw->sq : NULL;

	return sq && sq->ring.pages && sq->uar == uar->object.number ? sq :
								       NULL;
}

/* The first 8 bytes are a doorbell. The rest of the WQE may follow them. */
static bool write_blueflame(struct mlx5_uar *uar, u32 offset, u32 word)
{
	struct mlx5_blueflame *buffer =
		&uar->buffers[offset / MLX5_BLUEFLAME_SIZE];
	u32 at = offset % MLX5_BLUEFLAME_SIZE, header, size;
	struct mlx5_send_queue *sq;

	/* A copy that comes out of order is dropped, and memory is read. */
	if (at && at != buffer->filled)
		return true;
	put_be32(buffer->bytes + at, word);
	buffer->filled = at + sizeof(word);
	if (buffer->filled < DOORBELL_SIZE)
		return true;

	header = get_be32(buffer->bytes + sizeof(word));
	size = field_get(MLX5_CONTROL_SEGMENTS, header) * MLX5_SEGMENT_SIZE;
	sq = find_sq(uar, field_get(MLX5_CONTROL_QUEUE, header));
	if (buffer->filled == DOORBELL_SIZE)
		return sq && mlx5_sq_doorbell(sq);
	if (sq && mlx5_has(sq->mlx5, MLX5_HAS_BLUEFLAME) &&
	    buffer->filled ==
		    div_round_up(size, MLX5_BLOCK_SIZE) * MLX5_BLOCK_SIZE)
		mlx5_sq_blueflame(sq, buffer->bytes, buffer->filled);
	return true;
}

static bool arm_cq(struct mlx5_uar *uar, u32 number)
{
	struct mlx5_cq *cq =
		mlx5_find(uar->object.mlx5, MLX5_CQ, number & MLX5_NUMBER_MASK);

	if (!cq || cq->uar != uar->object.number)
		return false;
	mlx5_cq_arm(cq, uar->arm_word);
	return true;
}

static bool update_eq(struct mlx5_uar *uar, u32 word, bool arm)
{
	struct mlx5_eq *eq = mlx5_find(uar->object.mlx5, MLX5_EQ,
				       field_get(EQ_NUMBER, word));

	if (!eq || eq->uar != uar->object.number)
		return false;
	mlx5_eq_doorbell(eq, word & MLX5_NUMBER_MASK, arm);
	return true;
}

static bool write_word(struct mlx5 *mlx5, u64 offset, u32 word)
{
	struct mlx5_uar *uar =
		mlx5_find(mlx5, MLX5_UAR, offset / MLX5_PAGE_SIZE);
	u32 in_page = offset % MLX5_PAGE_SIZE;

	if (!uar)
		return false;
	switch (in_page) {
	case MLX5_UAR_CQ_ARM:
		uar->arm_word = word;
		return true;
	case MLX5_UAR_CQ_ARM + sizeof(word):
		return arm_cq(uar, word);
	case MLX5_UAR_EQ_ARM:
	case MLX5_UAR_EQ_UPDATE:
		return update_eq(uar, word, in_page == MLX5_UAR_EQ_ARM);
	}
	return in_page >= MLX5_UAR_BLUEFLAME &&
	       write_blueflame(uar, in_page - MLX5_UAR_BLUEFLAME, word);
}

void mlx5_uar_write(struct mlx5 *mlx5, u64 offset, const u8 *data, u32 size)
{
	bool is_good = !(offset % sizeof(u32)) && !(size % sizeof(u32));
	struct trace *trace;

	for (u32 done = 0; is_good && done < size; done += sizeof(u32))
		is_good =
			write_word(mlx5, offset + done, get_be32(data + done));
	if (is_good || !host_may_report(mlx5->host, "bad-doorbell"))
		return;
	trace = host_begin_event(mlx5->host, "bad-doorbell");
	trace_number(trace, "offset", offset);
	trace_hex(trace, "data", data, min_u64(size, DOORBELL_SIZE));
	trace_end(trace);
}
