// SPDX-License-Identifier: GPL-2.0
/* Memory windows: keys that name other keys. The library binds them. */
#include "mlx5r.h"

#define to_mlx5r_mw(ptr) container_of(ptr, struct mlx5r_mw, ibmw)

int mlx5r_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibmw->device);
	struct mlx5r_mw *mw = to_mlx5r_mw(ibmw);
	struct mlx5_ib_alloc_mw request = {};
	struct {
		u32 comp_mask;
		u32 response_length;
	} resp = { .response_length = min(udata->outlen, sizeof(resp)) };
	int err = 0;

	if (udata->inlen)
		err = ib_copy_validate_udata_in_cm(udata, request, reserved2,
						   0);
	if (err)
		return err;
	if (request.reserved1 || request.reserved2)
		return verbena_refuse(dev, -EOPNOTSUPP, "malformed MW request");

	err = mlx5r_mkey_create_indirect(dev, to_mlx5r_pd(ibmw->pd)->pdn,
					 request.num_klms ?: 1,
					 ibmw->type == IB_MW_TYPE_2, &mw->key);
	if (err)
		return err;

	ibmw->rkey = mw->key;
	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_dealloc_mw(ibmw);
	return err;
}

/* This verb cannot tell whether anyone is there to take an error. */
int mlx5r_dealloc_mw(struct ib_mw *ibmw)
{
	int err = mlx5r_mkey_destroy(to_mlx5r_dev(ibmw->device),
				     to_mlx5r_mw(ibmw)->key, true);

	return mlx5r_gives_up(err, false) ? 0 : err;
}
