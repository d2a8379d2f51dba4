// SPDX-License-Identifier: GPL-2.0
/* Changes to mkeys from the data path. One that is refused changes nothing. */
#include <stdlib.h>
#include <string.h>

#include "mlx5/mlx5.h"

/* The fields of the mkey context that the bits of a UMR's mask select. */
static const struct {
	u64 bit;
	struct ifc_field field;
} selectable[] = {
	{ MLX5_UMR_LENGTH, IFC_FIELD(mkc, len) },
	{ MLX5_UMR_PAGE_SIZE, IFC_FIELD(mkc, log_page_size) },
	{ MLX5_UMR_START, IFC_FIELD(mkc, start_addr) },
	{ MLX5_UMR_PD, IFC_FIELD(mkc, pd) },
	{ MLX5_UMR_REMOTE_INVALIDATE, IFC_FIELD(mkc, en_rinval) },
	{ MLX5_UMR_KEY, IFC_FIELD(mkc, mkey_7_0) },
	{ MLX5_UMR_QP, IFC_FIELD(mkc, qpn) },
	{ MLX5_UMR_LOCAL_READ, IFC_FIELD(mkc, lr) },
	{ MLX5_UMR_LOCAL_WRITE, IFC_FIELD(mkc, lw) },
	{ MLX5_UMR_REMOTE_READ, IFC_FIELD(mkc, rr) },
	{ MLX5_UMR_REMOTE_WRITE, IFC_FIELD(mkc, rw) },
	{ MLX5_UMR_ATOMIC, IFC_FIELD(mkc, a) },
	{ MLX5_UMR_SMALL_FENCE,
	  IFC_FIELD(mkc, small_fence_on_rdma_read_response) },
	{ MLX5_UMR_RELAXED_WRITE, IFC_FIELD(mkc, relaxed_ordering_write) },
	{ MLX5_UMR_RELAXED_READ, IFC_FIELD(mkc, relaxed_ordering_read) },
	{ MLX5_UMR_FREE, IFC_FIELD(mkc, free) },
};

struct umr {
	struct mlx5_qp *qp;
	struct mlx5_mkey *mkey;
	struct mlx5_umr_segment control;
	u8 given[IFC_SIZE(mkc)];
	u8 result[IFC_SIZE(mkc)];
};

static u64 withheld_fields(const struct mlx5 *mlx5)
{
	u64 mask = 0;

	if (!mlx5_has(mlx5, MLX5_HAS_UMR_PAGE_SIZE))
		mask |= MLX5_UMR_PAGE_SIZE;
	if (!mlx5_has(mlx5, MLX5_HAS_UMR_ATOMIC))
		mask |= MLX5_UMR_ATOMIC;
	if (!mlx5_has(mlx5, MLX5_HAS_RELAXED_ORDERING) ||
	    !mlx5_has(mlx5, MLX5_HAS_UMR_RELAXED_ORDERING))
		mask |= MLX5_UMR_RELAXED_WRITE | MLX5_UMR_RELAXED_READ;
	return mask;
}

/* Returns false if the mask has a bit for something that was not offered. */
static bool merge_context(struct umr *umr)
{
	u64 mask = be64toh(umr->control.mask);

	if (mask & withheld_fields(umr->qp->object.mlx5))
		return false;
	memcpy(umr->result, umr->mkey->context, sizeof(umr->result));
	for (size_t i = 0; i < ARRAY_SIZE(selectable); i++) {
		struct ifc_field field = selectable[i].field;

		if (mask & selectable[i].bit)
			bits_set(umr->result, field.bit, field.width,
				 bits_get(umr->given, field.bit, field.width));
		mask &= ~selectable[i].bit;
	}
	return !mask;
}

/* Only the kernel's QPs may name pages, and only its UMR QP may change PDs. */
static bool is_permitted(const struct umr *umr)
{
	const struct mlx5_qp *qp = umr->qp;
	const struct mr *mr = &umr->mkey->mr;

	if (!IFC_GET(mkc, umr->mkey->context, umr_en))
		return false;
	if (qp->type == MLX5_QPC_ST_REG_UMR)
		return true;
	if (mr->pd != qp->qp.pd || IFC_GET(mkc, umr->result, pd) != mr->pd)
		return false;
	return mr->kind == MR_WINDOW || IFC_GET(qpc, qp->context, rlky) ||
	       (IFC_GET(mkc, umr->result, free) &&
		!umr->control.translation_segments);
}

static bool passes_checks(const struct umr *umr)
{
	bool is_free = IFC_GET(mkc, umr->mkey->context, free);
	u8 flags = umr->control.flags;

	if (flags & (is_free ? MLX5_UMR_MUST_BE_IN_USE : MLX5_UMR_MUST_BE_FREE))
		return false;
	return !(flags & MLX5_UMR_SAME_QP) || !umr->mkey->mr.only_qp ||
	       umr->mkey->mr.only_qp == umr->qp->qp.number;
}

static bool read_translations(struct umr *umr, u8 *segments, u32 size)
{
	struct mlx5_wqe *wqe = &umr->qp->wqe;
	struct mlx5_data_segment pointer;
	struct buffer source;
	struct sge sge;

	if (umr->control.flags & MLX5_UMR_IS_INLINE)
		return mlx5_wqe_take(wqe, segments, size);
	if (!mlx5_wqe_take(wqe, &pointer, sizeof(pointer)))
		return false;
	sge = (struct sge){ be64toh(pointer.address), size,
			    be32toh(pointer.key) };
	return buffer_resolve(&source, umr->qp->qp.port, umr->qp->qp.pd, &sge,
			      1, ACCESS_LOCAL_READ) &&
	       buffer_read(&source, segments);
}

static bool update_translations(struct umr *umr)
{
	u32 count = be16toh(umr->control.translation_segments);
	u32 first = 0, room = umr->mkey->charged_segments;
	u8 *segments;
	bool done;

	if (!count)
		return true;
	if (umr->control.flags & MLX5_UMR_HAS_OFFSET)
		first = be16toh(umr->control.translation_offset);
	/* A list is padded to whole blocks, which a small mkey has no room for. */
	if (first >= room ||
	    first + count >= room + MLX5_BLOCK_SIZE / MLX5_SEGMENT_SIZE)
		return false;

	segments = zalloc(count * MLX5_SEGMENT_SIZE);
	done = read_translations(umr, segments, count * MLX5_SEGMENT_SIZE) &&
	       mlx5_mkey_translate(umr->mkey, first, segments,
				   min_u64(count, room - first));
	free(segments);
	return done;
}

static bool take_segments(struct umr *umr)
{
	struct mlx5_wqe *wqe = &umr->qp->wqe;

	wqe->read = sizeof(wqe->control);
	return mlx5_wqe_take(wqe, &umr->control, sizeof(umr->control)) &&
	       mlx5_wqe_take(wqe, umr->given, sizeof(umr->given));
}

u8 *mlx5_umr_copy_list(struct mlx5_qp *qp, u32 *size)
{
	struct umr umr = { .qp = qp };
	u8 *list;

	if (!take_segments(&umr) || umr.control.flags & MLX5_UMR_IS_INLINE ||
	    !umr.control.translation_segments)
		return NULL;
	*size = be16toh(umr.control.translation_segments) * MLX5_SEGMENT_SIZE;
	list = zalloc(*size);
	if (read_translations(&umr, list, *size))
		return list;
	free(list);
	return NULL;
}

bool mlx5_umr_run(struct qp *engine_qp)
{
	struct umr umr = { .qp = mlx5_qp_of(engine_qp) };
	struct mlx5 *mlx5 = umr.qp->object.mlx5;
	struct mlx5_wqe *wqe = &umr.qp->wqe;
	struct mlx5_object *pd;

	umr.mkey = mlx5_mkey_find(mlx5, be32toh(wqe->control.immediate));
	if (!umr.mkey || !take_segments(&umr) || !merge_context(&umr))
		return false;
	pd = mlx5_find(mlx5, MLX5_PD, IFC_GET(mkc, umr.result, pd));
	if (!pd || !is_permitted(&umr) || !passes_checks(&umr) ||
	    !update_translations(&umr))
		return false;

	memcpy(umr.mkey->context, umr.result, sizeof(umr.result));
	mlx5_drop_holds(&umr.mkey->object);
	mlx5_hold(&umr.mkey->object, pd);
	mlx5_mkey_refresh(umr.mkey);
	return true;
}

bool mlx5_remote_invalidate(struct qp *qp, u32 key)
{
	struct mlx5_mkey *mkey = mlx5_mkey_find(mlx5_of_port(qp->port), key);

	if (!mkey || mkey->variant != (u8)key || mkey->mr.pd != qp->pd ||
	    !IFC_GET(mkc, mkey->context, en_rinval) ||
	    (mkey->mr.only_qp && mkey->mr.only_qp != qp->number))
		return false;
	IFC_SET(mkc, mkey->context, free, 1);
	mlx5_mkey_refresh(mkey);
	return true;
}
