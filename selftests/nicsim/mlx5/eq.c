// SPDX-License-Identifier: GPL-2.0
/* Event queues. Each interrupts once, and then waits to be armed again. */
#include <stdlib.h>

#include "mlx5/command.h"

#define LOG_EQE_SIZE 6

static void release_eq(struct mlx5_object *object)
{
	free(container_of(object, struct mlx5_eq, object)->ring.pages);
}

bool mlx5_create_eq(struct mlx5_command *command)
{
	const u8 *eqc = IN_AT(create_eq, eq_context_entry);
	struct mlx5_page_list list = {
		.addresses = IN_AT(create_eq, pas),
		.log_page_size = IFC_GET(eqc, eqc, log_page_size),
		.page_offset = IFC_GET(eqc, eqc, page_offset),
	};
	struct mlx5_eq *eq = mlx5_create(command, sizeof(*eq));

	if (!eq)
		return false;
	eq->object.release = release_eq;
	eq->ring.log_entries = IFC_GET(eqc, eqc, log_eq_size);
	eq->ring.log_stride = LOG_EQE_SIZE;
	eq->uar = IFC_GET(eqc, eqc, uar_page);
	eq->vector = IFC_GET(eqc, eqc, intr);
	eq->event_mask = IN(create_eq, event_bitmask[0]);

	if (eq->vector >= MLX5_VECTORS)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "there is no vector %u", eq->vector);
	return eq->ring.log_entries <= MLX5_LOG_MAX_EQ_SIZE &&
	       mlx5_use(command, MLX5_UAR, eq->uar) &&
	       mlx5_ring_map(command, &eq->ring, &list, 0);
}

static u32 unread(const struct mlx5_eq *eq)
{
	return (eq->produced - eq->consumed) & MLX5_NUMBER_MASK;
}

static void interrupt_if_due(struct mlx5_eq *eq)
{
	if (!eq->armed || !unread(eq))
		return;
	eq->armed = false;
	pci_interrupt(&eq->object.mlx5->nic.pci, eq->vector);
}

void mlx5_eq_post(struct mlx5_eq *eq, struct mlx5_eqe *eqe)
{
	struct mlx5 *mlx5 = eq->object.mlx5;

	if (unread(eq) >= BIT(eq->ring.log_entries)) {
		if (host_may_report(mlx5->host, "eq-overflow")) {
			trace_number(host_begin_event(mlx5->host,
						      "eq-overflow"),
				     "eq", eq->object.number);
			trace_end(mlx5->host->trace);
		}
		return;
	}
	eqe->owner = eq->produced >> eq->ring.log_entries & 1;
	if (!pci_dma_publish(&mlx5->nic.pci, "an EQ",
			     mlx5_ring_address(&eq->ring, eq->produced, 0), eqe,
			     sizeof(*eqe), sizeof(*eqe) - sizeof(u32)))
		return;
	eq->produced++;
	interrupt_if_due(eq);
}

struct mlx5_eq *mlx5_eq_for(struct mlx5 *mlx5, enum mlx5_event type)
{
	struct mlx5_eq *eq;
	u32 cursor = 0;

	do
		eq = mlx5_next(mlx5, MLX5_EQ, &cursor);
	while (eq && !(eq->event_mask & BIT_ULL(type)));
	return eq;
}

bool mlx5_event(struct mlx5 *mlx5, struct mlx5_eqe *eqe)
{
	struct mlx5_eq *eq = mlx5_eq_for(mlx5, eqe->type);

	if (eq)
		mlx5_eq_post(eq, eqe);
	return eq;
}

void mlx5_object_event(struct mlx5_object *object, enum mlx5_event type)
{
	struct mlx5_eqe eqe = { .type = type,
				.object.number = htobe32(object->number) };

	mlx5_event(object->mlx5, &eqe);
}

static void post_completion(struct mlx5_eq *eq, u32 cq_number)
{
	struct mlx5_eqe eqe = { .type = MLX5_EVENT_COMPLETION,
				.object.number = htobe32(cq_number) };

	mlx5_eq_post(eq, &eqe);
}

/* A storm keeps its EQ half full, which leaves room for real events. */
static void feed_storm(struct mlx5_eq *eq)
{
	u32 *storm = &eq->object.mlx5->nic.faults.storm_events;

	for (u32 i = unread(eq);
	     *storm && eq->storm_cq && i < BIT(eq->ring.log_entries) / 2; i++) {
		post_completion(eq, eq->storm_cq);
		--*storm;
	}
	if (!*storm)
		eq->storm_cq = 0;
}

void mlx5_completion_event(struct mlx5_eq *eq, u32 cq_number)
{
	post_completion(eq, cq_number);
	eq->storm_cq = eq->storm_cq ?: cq_number;
	feed_storm(eq);
}

void mlx5_eq_doorbell(struct mlx5_eq *eq, u32 consumed, bool arm)
{
	/* Two CPUs can report out of order. The later index counts. */
	if (((eq->produced - consumed) & MLX5_NUMBER_MASK) <= unread(eq))
		eq->consumed = consumed;
	eq->armed |= arm;
	feed_storm(eq);
	interrupt_if_due(eq);
}
