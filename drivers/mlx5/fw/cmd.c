// SPDX-License-Identifier: GPL-2.0
#include "cmd.h"

/* Commands and replies all start like this, if they name an object at all. */
struct mlx5_ifc_numbered_bits {
	u8 opcode[0x10];
	u8 skip_10[0x38];
	u8 number[0x18];
	u8 skip_60[0x20];
};

/* mlx5_core looks every 2 to 3 s, so this outlasts a command's time-out. */
#define SILENT_AFTER_MISSES 30

/*
 * Whether firmware's heartbeat has stopped for good. mlx5_core only logs that,
 * and lets each further command wait for its own time-out.
 */
bool mlx5r_is_silent(const struct mlx5_core_dev *mdev)
{
	const struct mlx5_core_health *health = &mdev->priv.health;

	/* The misses stand until the next look, even after a recovery. */
	return READ_ONCE(health->miss_counter) >= SILENT_AFTER_MISSES &&
	       !mlx5r_is_dead(mdev) &&
	       ioread32be(health->health_counter) == READ_ONCE(health->prev);
}

int mlx5r_cmd_run(struct mlx5_core_dev *mdev, void *in, size_t in_size,
		  void *out, size_t out_size)
{
	u16 opcode = MLX5_GET(numbered, in, opcode);

	if (mlx5r_is_silent(mdev))
		return -EIO;

	return mlx5r_traced(mdev, opcode,
			    mlx5_cmd_exec(mdev, in, in_size, out, out_size));
}

/* For commands whose reply is nothing but a status. */
int mlx5r_cmd_tell(struct mlx5_core_dev *mdev, void *in, size_t size)
{
	u32 out[MLX5_ST_SZ_DW(numbered)] = {};

	return mlx5r_cmd_run(mdev, in, size, out, sizeof(out));
}

/**
 * mlx5r_cmd_create() - Have firmware make an object
 * @mdev: the device
 * @opcode: the command
 * @in: the rest of the command
 * @size: its size
 * @number: receives the object's number
 *
 * Return: 0 or an errno.
 */
int mlx5r_cmd_create(struct mlx5_core_dev *mdev, u16 opcode, void *in,
		     size_t size, u32 *number)
{
	u32 out[MLX5_ST_SZ_DW(numbered)] = {};
	int err;

	MLX5_SET(numbered, in, opcode, opcode);
	err = mlx5r_cmd_run(mdev, in, size, out, sizeof(out));
	if (!err)
		*number = MLX5_GET(numbered, out, number);
	return err;
}

/* For objects that are nothing but a number. */
int mlx5r_cmd_alloc(struct mlx5_core_dev *mdev, u16 opcode, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(numbered)] = {};

	return mlx5r_cmd_create(mdev, opcode, in, sizeof(in), number);
}

/* For commands that take nothing but an object's number. */
int mlx5r_cmd_on(struct mlx5_core_dev *mdev, u16 opcode, u32 number)
{
	u32 in[MLX5_ST_SZ_DW(numbered)] = {};
	u32 unused;

	MLX5_SET(numbered, in, number, number);
	return mlx5r_cmd_create(mdev, opcode, in, sizeof(in), &unused);
}

/**
 * mlx5r_cmd_destroy() - Have firmware destroy an object
 * @mdev: the device
 * @opcode: the command
 * @number: the object
 * @insist: nobody can try again later, so a refusal is not taken at once
 *
 * Return: 0, or an errno if the device may still use the object's memory.
 */
int mlx5r_cmd_destroy(struct mlx5_core_dev *mdev, u16 opcode, u32 number,
		      bool insist)
{
	int err = mlx5r_cmd_on(mdev, opcode, number);

	/* See mlx5r_gives_up() for why a time-out is final. */
	if (err && err != -ETIMEDOUT && insist)
		err = mlx5r_cmd_on(mdev, opcode, number);
	return err;
}

/* Returns the reply, to be given to kfree(), or an ERR_PTR(). */
void *mlx5r_cmd_ask(struct mlx5_core_dev *mdev, void *in, size_t in_size,
		    size_t out_size)
{
	void *out = kzalloc(out_size, GFP_KERNEL);
	int err;

	if (!out)
		return ERR_PTR(-ENOMEM);

	err = mlx5r_cmd_run(mdev, in, in_size, out, out_size);
	if (!err)
		return out;
	kfree(out);
	return ERR_PTR(err);
}

/* As mlx5r_cmd_ask(), for a query that takes nothing but a number. */
void *mlx5r_cmd_query(struct mlx5_core_dev *mdev, u16 opcode, u32 number,
		      size_t out_size)
{
	u32 in[MLX5_ST_SZ_DW(numbered)] = {};

	MLX5_SET(numbered, in, opcode, opcode);
	MLX5_SET(numbered, in, number, number);
	return mlx5r_cmd_ask(mdev, in, sizeof(in), out_size);
}

/* Returns the port's PPCNT register, to be given to kfree(), or an ERR_PTR(). */
void *mlx5r_read_port_counters(struct mlx5_core_dev *mdev, u8 group)
{
	const size_t size = MLX5_ST_SZ_BYTES(ppcnt_reg);
	void *reg = kzalloc(size, GFP_KERNEL);
	int err;

	if (!reg)
		return ERR_PTR(-ENOMEM);

	MLX5_SET(ppcnt_reg, reg, local_port, 1);
	MLX5_SET(ppcnt_reg, reg, grp, group);
	err = mlx5_core_access_reg(mdev, reg, size, reg, size, MLX5_REG_PPCNT,
				   0, 0);
	if (!err)
		return reg;
	kfree(reg);
	return ERR_PTR(err);
}
