// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains, which are nothing but numbers. */
#define UVERBS_MODULE_NAME mlx5_ib
#include <rdma/uverbs_named_ioctl.h>

#include "mlx5r.h"

/* An empty domain reaches no memory: if firmware keeps it, so be it. */
static int free_domain(struct ib_device *ibdev, u16 opcode, u32 number,
		       bool insist)
{
	int err = mlx5r_cmd_destroy(to_mlx5r_dev(ibdev)->mdev, opcode, number,
				    insist);

	return mlx5r_gives_up(err, insist) ? 0 : err;
}

int mlx5r_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mlx5r_pd *pd = to_mlx5r_pd(ibpd);
	struct mlx5_ib_alloc_pd_resp resp = {};
	int err;

	err = mlx5r_cmd_alloc(to_mlx5r_dev(ibpd->device)->mdev,
			      MLX5_CMD_OP_ALLOC_PD, &pd->pdn);
	if (err || !udata)
		return err;

	resp.pdn = pd->pdn;
	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_dealloc_pd(ibpd, NULL);
	return err;
}

int mlx5r_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	return free_domain(ibpd->device, MLX5_CMD_OP_DEALLOC_PD,
			   to_mlx5r_pd(ibpd)->pdn, verbena_is_teardown(udata));
}

int mlx5r_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return mlx5r_cmd_alloc(to_mlx5r_dev(ibxrcd->device)->mdev,
			       MLX5_CMD_OP_ALLOC_XRCD,
			       &to_mlx5r_xrcd(ibxrcd)->xrcdn);
}

/* ib_uverbs cannot repeat this one: after an error it only says EBUSY. */
int mlx5r_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return free_domain(ibxrcd->device, MLX5_CMD_OP_DEALLOC_XRCD,
			   to_mlx5r_xrcd(ibxrcd)->xrcdn, true);
}

/* For ibv_import_pd(). */
static int
UVERBS_HANDLER(MLX5_IB_METHOD_PD_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_pd *ibpd =
		uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_PD_HANDLE);
	u32 pdn = to_mlx5r_pd(ibpd)->pdn;

	return uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_PD_RESP_PDN, &pdn,
			      sizeof(pdn));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_PD_QUERY,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_QUERY_PD_HANDLE,
					    UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_PD_RESP_PDN,
						UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

ADD_UVERBS_METHODS(mlx5r_pd_object, UVERBS_OBJECT_PD,
		   &UVERBS_METHOD(MLX5_IB_METHOD_PD_QUERY));

const struct uapi_definition mlx5r_pd_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &mlx5r_pd_object),
	{},
};
