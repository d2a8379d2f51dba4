// SPDX-License-Identifier: GPL-2.0
/* Indirection tables, and the RSS QPs that spread frames over them by a hash. */
#include "ethernet.h"

#define IPV4 (MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4)
#define IPV6 (MLX5_RX_HASH_SRC_IPV6 | MLX5_RX_HASH_DST_IPV6)
#define TCP  (MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_DST_PORT_TCP)
#define UDP  (MLX5_RX_HASH_SRC_PORT_UDP | MLX5_RX_HASH_DST_PORT_UDP)

#define HASHED_FIELDS (IPV4 | IPV6 | TCP | UDP)
#define KEY_SIZE      MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key)

/* Firmware takes the protocols apart from the places in their headers. */
static const struct {
	u8 fields;
	u8 place;
} places[] = {
	{ MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_SRC_IPV6,
	  MLX5_HASH_FIELD_SEL_SRC_IP },
	{ MLX5_RX_HASH_DST_IPV4 | MLX5_RX_HASH_DST_IPV6,
	  MLX5_HASH_FIELD_SEL_DST_IP },
	{ MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_SRC_PORT_UDP,
	  MLX5_HASH_FIELD_SEL_L4_SPORT },
	{ MLX5_RX_HASH_DST_PORT_TCP | MLX5_RX_HASH_DST_PORT_UDP,
	  MLX5_HASH_FIELD_SEL_L4_DPORT },
};

void mlx5r_rss_describe(struct mlx5_ib_rss_caps *caps)
{
	caps->rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
	caps->rx_hash_fields_mask = HASHED_FIELDS;
}

static int check_hash(struct mlx5r_dev *dev,
		      const struct mlx5_ib_create_qp_rss *request,
		      const struct ib_rwq_ind_table *table)
{
	u64 fields = request->rx_hash_fields_mask;

	if (request->comp_mask || (fields & ~(u64)HASHED_FIELDS) ||
	    request->rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "hash %u of fields %#llx",
				      request->rx_hash_function, fields);
	if (request->rx_key_len != KEY_SIZE)
		return verbena_refuse(dev, -EINVAL, "hash key of %u bytes",
				      request->rx_key_len);
	if (((fields & IPV4) && (fields & IPV6)) ||
	    ((fields & TCP) && (fields & UDP)))
		return verbena_refuse(dev, -EINVAL,
				      "hash of two protocols of one layer");
	if (!fields && table->log_ind_tbl_size)
		return verbena_refuse(dev, -EINVAL,
				      "several queues, but nothing to hash");
	return 0;
}

static void encode_fields(void *selector, u64 fields)
{
	u32 i, selected = 0;

	for (i = 0; i < ARRAY_SIZE(places); i++) {
		if (fields & places[i].fields)
			selected |= places[i].place;
	}
	MLX5_SET(rx_hash_field_select, selector, selected_fields, selected);
	MLX5_SET(rx_hash_field_select, selector, l3_prot_type,
		 fields & IPV6 ? MLX5_L3_PROT_TYPE_IPV6 :
				 MLX5_L3_PROT_TYPE_IPV4);
	MLX5_SET(rx_hash_field_select, selector, l4_prot_type,
		 fields & UDP ? MLX5_L4_PROT_TYPE_UDP : MLX5_L4_PROT_TYPE_TCP);
}

/* Gives a QP from mlx5r_raw_qp_alloc() its TIR. */
int mlx5r_rss_qp_create(struct mlx5r_qp *qp,
			const struct mlx5_ib_create_qp_rss *request)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;
	u32 in[MLX5_ST_SZ_DW(create_tir_in)] = {};
	void *tirc = MLX5_ADDR_OF(create_tir_in, in, ctx);
	int err;

	err = check_hash(to_mlx5r_dev(qp->ibqp.device), request, table);
	if (err)
		return err;

	MLX5_SET(tirc, tirc, disp_type, MLX5_TIRC_DISP_TYPE_INDIRECT);
	MLX5_SET(tirc, tirc, indirect_table, table->ind_tbl_num);
	MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_TOEPLITZ);
	memcpy(MLX5_ADDR_OF(tirc, tirc, rx_hash_toeplitz_key),
	       request->rx_hash_key, KEY_SIZE);
	encode_fields(MLX5_ADDR_OF(tirc, tirc, rx_hash_field_selector_outer),
		      request->rx_hash_fields_mask);
	return mlx5r_raw_qp_add_tir(qp, in);
}

/* ib_uverbs does not say whether anybody could take an error. */
static int mlx5r_destroy_table(struct ib_rwq_ind_table *table)
{
	mlx5r_cmd_destroy(to_mlx5r_dev(table->device)->mdev,
			  MLX5_CMD_OP_DESTROY_RQT, table->ind_tbl_num, true);
	return 0;
}

static int send_create(struct mlx5r_dev *dev, struct ib_wq **queues, u32 count,
		       u32 *number)
{
	size_t header = MLX5_ST_SZ_BYTES(create_rqt_in);
	size_t size = header + count * sizeof(__be32);
	void *in = kvzalloc(size, GFP_KERNEL);
	__be32 *list;
	int err;
	u32 i;

	if (!in)
		return -ENOMEM;

	list = in + header;
	for (i = 0; i < count; i++)
		list[i] = cpu_to_be32(queues[i]->wq_num);
	MLX5_SET(create_rqt_in, in, rqt_context.rqt_max_size, count);
	MLX5_SET(create_rqt_in, in, rqt_context.rqt_actual_size, count);
	err = mlx5r_cmd_create(dev->mdev, MLX5_CMD_OP_CREATE_RQT, in, size,
			       number);
	kvfree(in);
	return err;
}

static int mlx5r_create_table(struct ib_rwq_ind_table *table,
			      struct ib_rwq_ind_table_init_attr *init,
			      struct ib_udata *udata)
{
	struct mlx5_ib_create_rwq_ind_tbl_resp resp = {
		.response_length = sizeof(resp.response_length),
	};
	struct mlx5r_dev *dev = to_mlx5r_dev(table->device);
	int err;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;
	if (udata->outlen && udata->outlen < sizeof(resp))
		return verbena_refuse(dev, -EINVAL, "no room for a response");
	if (init->log_ind_tbl_size > MLX5_CAP_GEN(dev->mdev, log_max_rqt_size))
		return verbena_refuse(dev, -EINVAL, "table of 2^%u queues",
				      init->log_ind_tbl_size);

	err = send_create(dev, init->ind_tbl, BIT(init->log_ind_tbl_size),
			  &table->ind_tbl_num);
	if (err || !udata->outlen)
		return err;

	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_destroy_table(table);
	return err;
}

struct mlx5r_table {
	struct ib_rwq_ind_table ibtable;
};

const struct ib_device_ops mlx5r_rss_ops = {
	.create_rwq_ind_table = mlx5r_create_table,
	.destroy_rwq_ind_table = mlx5r_destroy_table,
	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, mlx5r_table, ibtable),
};
