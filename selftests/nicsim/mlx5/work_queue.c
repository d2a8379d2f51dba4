// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches WQEs. Applications write them and their doorbell records, and may
 * change either at any time, so each is copied before it is looked at.
 */
#include <string.h>

#include "mlx5/mlx5.h"

/* A fetch over the bus takes long enough for a BlueFlame copy to overtake it. */
#define FETCH_DELAY_US 300

/* Returns false, with @posted unchanged, if the record overruns @ring. */
static bool read_record(struct mlx5 *mlx5, u64 record,
			const struct mlx5_ring *ring, u16 fetched, u16 *posted)
{
	u64 size = sizeof(u32);
	const u8 *memory;
	u16 count;

	memory = pci_dma_find(&mlx5->nic.pci, "a doorbell record", record,
			      DMA_READ, &size);
	if (!memory || size != sizeof(u32) || (uintptr_t)memory % sizeof(u32))
		return false;
	/* One load, and before those of the WQEs that it announces. */
	count = be32toh(__atomic_load_n((const u32 *)memory, __ATOMIC_ACQUIRE));
	if ((u16)(count - fetched) > BIT(ring->log_entries))
		return false;
	*posted = count;
	return true;
}

static void fetch_is_due(struct timer *timer)
{
	struct mlx5_send_queue *sq =
		container_of(timer, struct mlx5_send_queue, fetch_delay);

	sq->start(sq);
}

void mlx5_sq_init(struct mlx5_send_queue *sq, struct mlx5_object *owner,
		  void (*start)(struct mlx5_send_queue *sq))
{
	sq->mlx5 = owner->mlx5;
	sq->number = owner->number;
	sq->start = start;
	timer_init(&sq->fetch_delay, fetch_is_due);
}

void mlx5_sq_reset(struct mlx5_send_queue *sq)
{
	timer_stop(&sq->fetch_delay);
	sq->posted = 0;
	sq->fetched = 0;
	sq->has_copy = false;
}

/* The second word of the record is the send queue's. */
bool mlx5_sq_doorbell(struct mlx5_send_queue *sq)
{
	if (!read_record(sq->mlx5, sq->record + sizeof(u32), &sq->ring,
			 sq->fetched, &sq->posted))
		return false;
	timer_start(sq->mlx5->host->loop, &sq->fetch_delay, FETCH_DELAY_US);
	return true;
}

void mlx5_sq_blueflame(struct mlx5_send_queue *sq, const u8 *copy, u32 size)
{
	if (sq->posted == sq->fetched ||
	    get_be16(copy + offsetof(struct mlx5_control_segment, index)) !=
		    sq->fetched)
		return;
	memcpy(sq->copy, copy, size);
	sq->has_copy = true;
	timer_start(sq->mlx5->host->loop, &sq->fetch_delay, 0);
}

static bool read_block(struct mlx5_send_queue *sq, struct mlx5_wqe *wqe,
		       u32 block)
{
	u32 at = block * MLX5_BLOCK_SIZE;

	if (sq->has_copy) {
		memcpy(wqe->bytes + at, sq->copy + at, MLX5_BLOCK_SIZE);
		return true;
	}
	return pci_dma_read(&sq->mlx5->nic.pci, "an SQ",
			    mlx5_ring_address(&sq->ring, sq->fetched + block,
					      0),
			    wqe->bytes + at, MLX5_BLOCK_SIZE);
}

/* Returns the size of the WQE, or 0 if it is not one of this queue. */
static u32 read_wqe(struct mlx5_send_queue *sq, struct mlx5_wqe *wqe)
{
	u32 header, size;

	if (!read_block(sq, wqe, 0))
		return 0;
	header = be32toh(wqe->control.queue_and_size);
	size = field_get(MLX5_CONTROL_SEGMENTS, header) * MLX5_SEGMENT_SIZE;
	if (field_get(MLX5_CONTROL_QUEUE, header) != sq->number ||
	    get_be16(wqe->control.index) != sq->fetched ||
	    size > (u16)(sq->posted - sq->fetched) * MLX5_BLOCK_SIZE)
		return 0;
	for (u32 block = 1; block * MLX5_BLOCK_SIZE < size; block++) {
		if (!read_block(sq, wqe, block))
			return 0;
	}
	return size;
}

bool mlx5_sq_fetch(struct mlx5_send_queue *sq, struct mlx5_wqe *wqe)
{
	if (sq->posted == sq->fetched)
		return false;
	wqe->index = sq->fetched;
	wqe->size = read_wqe(sq, wqe);
	wqe->read = sizeof(wqe->control);
	sq->fetched += div_round_up(wqe->size, MLX5_BLOCK_SIZE) ?: 1;
	sq->has_copy = false;
	return true;
}

bool mlx5_wqe_take(struct mlx5_wqe *wqe, void *segment, u32 size)
{
	if (!range_fits(wqe->read, size, wqe->size))
		return false;
	memcpy(segment, wqe->bytes + wqe->read, size);
	wqe->read += size;
	return true;
}

static struct sge sge_of(const struct mlx5_data_segment *segment)
{
	return (struct sge){
		.address = be64toh(segment->address),
		.length = be32toh(segment->length),
		.key = be32toh(segment->key),
	};
}

static bool take_inline(struct mlx5_wqe *wqe, struct send_wr *wr)
{
	u32 length = get_be32(wqe->bytes + wqe->read) & ~MLX5_DATA_INLINE;

	wqe->read += sizeof(length);
	if (!mlx5_wqe_take(wqe, wr->inline_data + wr->inline_length, length))
		return false;
	wr->inline_length += length;
	wqe->read =
		div_round_up(wqe->read, MLX5_SEGMENT_SIZE) * MLX5_SEGMENT_SIZE;
	return true;
}

static_assert(MLX5_MAX_WQE_SIZE <= MAX_INLINE_DATA);
static_assert(MLX5_MAX_WQE_SIZE / MLX5_SEGMENT_SIZE <= MAX_SGES);

enum wc_status mlx5_wqe_take_payload(struct mlx5_wqe *wqe, struct send_wr *wr)
{
	struct mlx5_data_segment segment;

	while (wqe->read < wqe->size) {
		if (get_be32(wqe->bytes + wqe->read) & MLX5_DATA_INLINE) {
			if (wr->sge_count || !take_inline(wqe, wr))
				return WC_LOCAL_MALFORMED;
		} else if (mlx5_wqe_take(wqe, &segment, sizeof(segment))) {
			wr->sges[wr->sge_count++] = sge_of(&segment);
		} else {
			return WC_LOCAL_MALFORMED;
		}
	}
	return WC_SUCCESS;
}

void mlx5_rq_refresh(struct mlx5_receive_queue *rq)
{
	if (rq->ring.pages)
		read_record(rq->mlx5, rq->record, &rq->ring, rq->fetched,
			    &rq->posted);
}

static bool read_segment(struct mlx5_receive_queue *rq, u32 offset,
			 void *segment)
{
	return pci_dma_read(&rq->mlx5->nic.pci, "an RQ",
			    mlx5_ring_address(&rq->ring, rq->head, offset),
			    segment, MLX5_SEGMENT_SIZE);
}

static enum wc_status read_scatter_list(struct mlx5_receive_queue *rq,
					struct recv_wr *wr)
{
	u32 offset = rq->is_linked || rq->has_signature ? MLX5_SEGMENT_SIZE : 0;
	struct mlx5_data_segment segment;

	for (; offset < BIT(rq->ring.log_stride); offset += sizeof(segment)) {
		if (!read_segment(rq, offset, &segment))
			return WC_LOCAL_DMA_FAULT;
		if (be32toh(segment.key) == MLX5_KEY_END_OF_LIST)
			break;
		wr->sges[wr->sge_count++] = sge_of(&segment);
	}
	return WC_SUCCESS;
}

bool mlx5_rq_fetch(struct mlx5_receive_queue *rq, struct recv_wr *wr)
{
	struct mlx5_link_segment link = {};

	if (rq->posted == rq->fetched)
		return false;
	wr->id = rq->head;
	wr->status = read_scatter_list(rq, wr);
	rq->fetched++;
	if (rq->is_linked) {
		read_segment(rq, 0, &link);
		rq->head = be16toh(link.next) & (BIT(rq->ring.log_entries) - 1);
	} else {
		rq->head = rq->fetched;
	}
	return true;
}
