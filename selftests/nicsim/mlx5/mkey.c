// SPDX-License-Identifier: GPL-2.0
/* Memory keys: physical ones, page lists (MTTs) and lists of other keys (KLMs). */
#include <stdlib.h>
#include <string.h>

#include "mlx5/command.h"

#define MTTS_PER_SEGMENT 2
#define MTT_FLAGS	 0x3ULL

struct mlx5_mkey *mlx5_mkey_find(struct mlx5 *mlx5, u32 key)
{
	return mlx5_find(mlx5, MLX5_MKEY, key >> 8);
}

static bool is_covered(const struct mlx5_mkey *mkey)
{
	const struct mr *mr = &mkey->mr;

	if (mr->length && mr->iova + mr->length - 1 < mr->iova)
		return false;
	if (mr->kind != MR_PAGES || !mr->length)
		return true;
	return mr->page_shift >= MLX5_PAGE_SHIFT &&
	       mr_page_count(mr->iova, mr->length, mr->page_shift) <=
		       mkey->capacity;
}

/* Derives what the engine needs from the context. */
void mlx5_mkey_refresh(struct mlx5_mkey *mkey)
{
	const u8 *mkc = mkey->context;
	u32 qp = IFC_GET(mkc, mkc, qpn);
	struct mr *mr = &mkey->mr;

	mr->pd = IFC_GET(mkc, mkc, pd);
	mr->iova = IFC_GET(mkc, mkc, start_addr);
	mr->length = IFC_GET(mkc, mkc, len);
	if (mr->kind == MR_PHYSICAL && IFC_GET(mkc, mkc, length64)) {
		mr->iova = 0;
		mr->length = UINT64_MAX;
	}
	mr->page_shift = IFC_GET(mkc, mkc, log_page_size);
	mr->only_qp = qp == MLX5_NUMBER_MASK ? 0 : qp;
	mr->access = (IFC_GET(mkc, mkc, lw) ? ACCESS_LOCAL_WRITE : 0) |
		     (IFC_GET(mkc, mkc, rw) ? ACCESS_REMOTE_WRITE : 0) |
		     (IFC_GET(mkc, mkc, rr) ? ACCESS_REMOTE_READ : 0) |
		     (IFC_GET(mkc, mkc, a) ? ACCESS_REMOTE_ATOMIC : 0);
	mkey->variant = IFC_GET(mkc, mkc, mkey_7_0);
	mkey->is_usable = !IFC_GET(mkc, mkc, free) && IFC_GET(mkc, mkc, lr) &&
			  is_covered(mkey);
}

/* Stores translations. Returns false, with none stored, if they do not fit. */
bool mlx5_mkey_translate(struct mlx5_mkey *mkey, u32 first_segment,
			 const u8 *segments, u32 count)
{
	struct mr *mr = &mkey->mr;

	if (!range_fits(first_segment, count, mkey->charged_segments))
		return false;
	for (u32 i = first_segment; i < first_segment + count; i++) {
		if (mr->kind == MR_WINDOW) {
			mr->parts[i].length = get_be32(segments);
			mr->parts[i].key = get_be32(segments + 4);
			mr->parts[i].address = get_be64(segments + 8);
		} else {
			mr->pages[2 * i] = get_be64(segments) & ~MTT_FLAGS;
			mr->pages[2 * i + 1] = get_be64(segments + 8) &
					       ~MTT_FLAGS;
		}
		segments += MLX5_SEGMENT_SIZE;
	}
	return true;
}

static void release_mkey(struct mlx5_object *object)
{
	struct mlx5_mkey *mkey = container_of(object, struct mlx5_mkey, object);

	object->mlx5->state.translation_segments -= mkey->charged_segments;
	free(mkey->mr.pages);
	free(mkey->mr.parts);
}

#define PAGES_PER_SEGMENT (MLX5_SEGMENT_SIZE / sizeof(u64))

static bool reserve_translations(struct mlx5_command *command,
				 struct mlx5_mkey *mkey)
{
	u32 segments = IFC_GET(mkc, mkey->context, translations_octword_size);
	u32 *charged = &command->mlx5->state.translation_segments;
	struct mr *mr = &mkey->mr;

	if (PAGES_PER_SEGMENT * segments >
		    faults_pages_left(&command->mlx5->nic.faults,
				      PAGES_PER_SEGMENT *
					      MLX5_TRANSLATION_BUDGET,
				      PAGES_PER_SEGMENT * *charged) ||
	    (mr->kind == MR_WINDOW && segments > BIT(MLX5_LOG_MAX_KLMS)))
		return mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);
	*charged += segments;
	mkey->charged_segments = segments;

	if (mr->kind == MR_WINDOW) {
		mr->part_count = segments;
		mr->parts = zalloc(segments * sizeof(*mr->parts));
	} else {
		mkey->capacity = segments * MTTS_PER_SEGMENT;
		mr->pages = zalloc(mkey->capacity * sizeof(*mr->pages));
	}
	return true;
}

static bool load_translations(struct mlx5_command *command,
			      struct mlx5_mkey *mkey)
{
	u64 count = IN(create_mkey, translations_octword_actual_size);

	if (IFC_GET(mkc, mkey->context, free))
		return true;
	if (command->in_size <
		    IFC_SIZE(create_mkey_in) + count * MLX5_SEGMENT_SIZE ||
	    !mlx5_mkey_translate(mkey, 0, IN_AT(create_mkey, klm_pas_mtt),
				 count))
		return mlx5_violation(
			command, MLX5_BAD_INPUT_SIZE,
			"the list of translations has the wrong length");
	return true;
}

static bool choose_kind(struct mlx5_command *command, struct mlx5_mkey *mkey)
{
	const u8 *mkc = mkey->context;
	u32 mode = IFC_GET(mkc, mkc, access_mode_4_2) << 2 |
		   IFC_GET(mkc, mkc, access_mode_1_0);

	if (mode > MLX5_MKC_ACCESS_MODE_KLMS || IFC_GET(mkc, mkc, bsf_en) ||
	    (IN(create_mkey, pg_access) &&
	     !mlx5_has(command->mlx5, MLX5_HAS_ODP)))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "that kind of mkey was not offered");
	if (mode == MLX5_MKC_ACCESS_MODE_PA) {
		mkey->mr.kind = MR_PHYSICAL;
		return true;
	}
	mkey->mr.kind = mode == MLX5_MKC_ACCESS_MODE_MTT ? MR_PAGES : MR_WINDOW;
	return reserve_translations(command, mkey) &&
	       load_translations(command, mkey);
}

bool mlx5_create_mkey(struct mlx5_command *command)
{
	const u8 *mkc = IN_AT(create_mkey, memory_key_mkey_entry);
	struct mlx5_mkey *mkey = mlx5_create(command, sizeof(*mkey));

	if (!mkey)
		return false;
	mkey->object.release = release_mkey;
	memcpy(mkey->context, mkc, sizeof(mkey->context));
	if ((IFC_GET(mkc, mkc, relaxed_ordering_write) ||
	     IFC_GET(mkc, mkc, relaxed_ordering_read)) &&
	    !mlx5_require(command, MLX5_HAS_RELAXED_ORDERING))
		return false;
	if (!mlx5_use(command, MLX5_PD, IFC_GET(mkc, mkc, pd)) ||
	    !choose_kind(command, mkey))
		return false;

	mlx5_mkey_refresh(mkey);
	if (!IFC_GET(mkc, mkc, free) && !is_covered(mkey))
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "the pages do not cover the region");
	return true;
}

bool mlx5_query_mkey(struct mlx5_command *command)
{
	struct mlx5_mkey *mkey = command->object;

	memcpy(OUT_AT(query_mkey, memory_key_mkey_entry), mkey->context,
	       sizeof(mkey->context));
	return true;
}
