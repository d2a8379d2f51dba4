// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"

#define LOG_CQE_SIZE 6

enum {
	MODIFY_ATTRIBUTES,
	MODIFY_RESIZE
};

#define SELECT_PERIOD BIT(0)
#define SELECT_COUNT  BIT(1)

static void release_cq(struct mlx5_object *object)
{
	free(container_of(object, struct mlx5_cq, object)->ring.pages);
}

static bool map_entries(struct mlx5_command *command, struct mlx5_ring *ring,
			const u8 *cqc, const u8 *addresses)
{
	struct mlx5_page_list list = {
		.addresses = addresses,
		.log_page_size = IFC_GET(cqc, cqc, log_page_size),
		.page_offset = IFC_GET(cqc, cqc, page_offset),
	};

	if (IFC_GET(cqc, cqc, cqe_sz) > MLX5_CQC_CQE_SZ_128_BYTES ||
	    IFC_GET(cqc, cqc, cqe_comp_en))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "that format of CQEs was not offered");
	ring->log_entries = IFC_GET(cqc, cqc, log_cq_size);
	ring->log_stride = LOG_CQE_SIZE + IFC_GET(cqc, cqc, cqe_sz);
	return ring->log_entries <= MLX5_LOG_MAX_CQ_SIZE &&
	       mlx5_ring_map(command, ring, &list, 0);
}

bool mlx5_create_cq(struct mlx5_command *command)
{
	const u8 *cqc = IN_AT(create_cq, cq_context);
	struct mlx5_cq *cq = mlx5_create(command, sizeof(*cq));

	if (!cq)
		return false;
	cq->object.release = release_cq;
	memcpy(cq->context, cqc, sizeof(cq->context));
	cq->record = IFC_GET(cqc, cqc, dbr_addr);
	cq->uar = IFC_GET(cqc, cqc, uar_page);
	cq->ignores_overrun = IFC_GET(cqc, cqc, oi);
	cq->eq = mlx5_use(command, MLX5_EQ,
			  IFC_GET(cqc, cqc, c_eqn_or_apu_element));
	return cq->eq && mlx5_use(command, MLX5_UAR, cq->uar) &&
	       mlx5_check_record(command, cq->record) &&
	       map_entries(command, &cq->ring, cqc, IN_AT(create_cq, pas));
}

bool mlx5_query_cq(struct mlx5_command *command)
{
	u8 *cqc = OUT_AT(query_cq, cq_context);
	struct mlx5_cq *cq = command->object;

	memcpy(cqc, cq->context, sizeof(cq->context));
	IFC_SET(cqc, cqc, status,
		cq->overrun ? MLX5_CQC_STATUS_CQ_OVERFLOW : MLX5_CQC_STATUS_OK);
	IFC_SET(cqc, cqc, log_cq_size, cq->ring.log_entries);
	IFC_SET(cqc, cqc, producer_counter, cq->produced);
	return true;
}

static u32 unread(const struct mlx5_cq *cq)
{
	__be32 consumed = 0;

	pci_dma_read(&cq->object.mlx5->nic.pci, "a CQ's doorbell record",
		     cq->record, &consumed, sizeof(consumed));
	return (cq->produced - be32toh(consumed)) & MLX5_NUMBER_MASK;
}

/* A last CQE in the old ring tells software where the new one takes over. */
static bool resize(struct mlx5_command *command, struct mlx5_cq *cq)
{
	struct mlx5_cqe last = { .flags = field_prep(MLX5_CQE_KIND,
						     MLX5_CQE_RESIZED) };
	struct mlx5_ring ring = {};

	if (!mlx5_require(command, MLX5_HAS_CQ_RESIZE) ||
	    !map_entries(command, &ring, IN_AT(modify_cq, cq_context),
			 IN_AT(modify_cq, pas)) ||
	    ring.log_stride != cq->ring.log_stride) {
		free(ring.pages);
		return false;
	}
	if (unread(cq) >=
		    BIT(min_u64(ring.log_entries, cq->ring.log_entries)) ||
	    !mlx5_cq_post(cq, &last, NULL)) {
		free(ring.pages);
		return mlx5_refuse(command, MLX5_BAD_CQ_SIZE);
	}
	free(cq->ring.pages);
	cq->ring = ring;
	return true;
}

bool mlx5_modify_cq(struct mlx5_command *command)
{
	u32 select =
		IN(modify_cq,
		   modify_field_select_resize_field_select.modify_field_select);
	const u8 *cqc = IN_AT(modify_cq, cq_context);
	struct mlx5_cq *cq = command->object;

	if (command->modifier == MODIFY_RESIZE)
		return resize(command, cq);
	if (command->modifier != MODIFY_ATTRIBUTES ||
	    select & ~(SELECT_PERIOD | SELECT_COUNT))
		return false;
	if (select & SELECT_PERIOD)
		IFC_SET(cqc, cq->context, cq_period,
			IFC_GET(cqc, cqc, cq_period));
	if (select & SELECT_COUNT)
		IFC_SET(cqc, cq->context, cq_max_count,
			IFC_GET(cqc, cqc, cq_max_count));
	return true;
}

static void fire(struct mlx5_cq *cq)
{
	cq->armed = false;
	mlx5_completion_event(cq->eq, cq->object.number);
}

static void report_overrun(struct mlx5_cq *cq)
{
	struct mlx5 *mlx5 = cq->object.mlx5;
	struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_CQ_ERROR,
		.cq_error.number = htobe32(cq->object.number),
		.cq_error.syndrome = MLX5_CQ_OVERRUN,
	};

	cq->overrun = true;
	trace_number(host_begin_event(mlx5->host, "cq-overflow"), "cq",
		     cq->object.number);
	trace_end(mlx5->host->trace);
	mlx5_event(mlx5, &eqe);
}

bool mlx5_cq_post(struct mlx5_cq *cq, struct mlx5_cqe *cqe, const u8 *data)
{
	enum mlx5_cqe_kind kind = field_get(MLX5_CQE_KIND, cqe->flags);
	u32 padding = BIT(cq->ring.log_stride) - sizeof(*cqe);
	struct pci_function *pci = &cq->object.mlx5->nic.pci;
	bool is_error = kind >= MLX5_CQE_SEND_ERROR;
	bool is_urgent = is_error || cqe->flags & MLX5_CQE_SOLICITED;

	if (!cq->overrun && !cq->ignores_overrun &&
	    unread(cq) >= BIT(cq->ring.log_entries))
		report_overrun(cq);
	if (cq->overrun)
		return false;

	if (!is_error)
		cqe->timestamp = htobe64(mlx5_clock(cq->object.mlx5));
	cqe->flags |= cq->produced >> cq->ring.log_entries & MLX5_CQE_OWNER;
	if (data &&
	    !pci_dma_write(pci, "a CQ",
			   mlx5_ring_address(&cq->ring, cq->produced, 0), data,
			   padding))
		return false;
	if (!pci_dma_publish(
		    pci, "a CQ",
		    mlx5_ring_address(&cq->ring, cq->produced, padding), cqe,
		    sizeof(*cqe), offsetof(struct mlx5_cqe, wqe_index)))
		return false;

	cq->produced++;
	if (is_urgent)
		cq->solicited = cq->produced;
	if (cq->armed && (is_urgent || !cq->solicited_only))
		fire(cq);
	return true;
}

/* What has come since software's index would otherwise be slept through. */
void mlx5_cq_arm(struct mlx5_cq *cq, u32 word)
{
	u32 missed = (cq->produced - word) & MLX5_NUMBER_MASK;
	bool solicited_only = word & MLX5_ARM_SOLICITED_ONLY;

	cq->solicited_only = solicited_only &&
			     (!cq->armed || cq->solicited_only);
	cq->armed = true;
	if (solicited_only ? cq->produced - cq->solicited < missed : missed)
		fire(cq);
}
