/* SPDX-License-Identifier: GPL-2.0 */
/* A function's one port. */
#ifndef MLX5R_PORT_H
#define MLX5R_PORT_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#define MLX5R_PORT 1

struct mlx5r_dev;

/* The three ways to ask firmware about a port. */
struct mlx5r_port_source {
	/* Fills in the constants of struct mlx5r_port, and the node's. */
	int (*identify)(struct mlx5r_dev *dev);
	int (*query)(struct mlx5r_dev *dev, struct ib_port_attr *attr);
	int (*query_gid)(struct mlx5r_dev *dev, u16 index, union ib_gid *gid);
	int (*query_pkey)(struct mlx5r_dev *dev, u16 index, u16 *pkey);
	int (*set_caps)(struct mlx5r_dev *dev, u32 set, u32 clear);
};

struct mlx5r_speed {
	/* Guards the rest. Taken in interrupts. */
	spinlock_t lock;
	const struct mlx5r_link_mode *mode; /* NULL if it has to be read */
	unsigned int events;
};

struct mlx5r_port {
	const struct mlx5r_port_source *source;
	bool is_roce;

	/* Constants, which are read once. */
	__be64 system_guid;
	u32 vendor_id;
	u32 core_flags;
	u16 pkeys;
	u8 max_vls;
	bool has_smi;
	bool has_extended_info;

	/* Guards the node description, the capability mask and the next two. */
	struct mutex lock;
	unsigned int contexts;
	unsigned int self_listeners; /* QPs that take their context's frames */

	struct list_head in_followers; /* under RTNL */
	/* Guards netdev. Process context only. */
	spinlock_t netdev_lock;
	struct net_device *netdev;
	bool was_up; /* under RTNL */
	struct mlx5r_speed speed;
};

/* port.c */
int mlx5r_port_start(struct mlx5r_dev *dev);
void mlx5r_port_stop(struct mlx5r_dev *dev);
int mlx5r_identify_node(struct mlx5r_dev *dev);
int mlx5r_query_vport_pkey(struct mlx5r_dev *dev, u16 index, u16 *pkey);
extern const struct ib_device_ops mlx5r_port_ops;
extern const struct uapi_definition mlx5r_port_methods[];

/* port_vport.c */
extern const struct mlx5r_port_source mlx5r_vport_source;

/* port_smp.c */
extern const struct mlx5r_port_source mlx5r_smp_source;

/* port_roce.c */
extern const struct mlx5r_port_source mlx5r_roce_source;
extern const struct ib_device_ops mlx5r_roce_ops;
int mlx5r_roce_start(struct mlx5r_dev *dev);
void mlx5r_roce_stop(struct mlx5r_dev *dev);
int mlx5r_roce_add_context(struct mlx5r_dev *dev);
void mlx5r_roce_remove_context(struct mlx5r_dev *dev);
int mlx5r_roce_add_self_listener(struct mlx5r_dev *dev);
void mlx5r_roce_remove_self_listener(struct mlx5r_dev *dev);

/* port_speed.c */
int mlx5r_query_speed(struct mlx5r_dev *dev, struct ib_port_attr *attr);
void mlx5r_forget_speed(struct mlx5r_dev *dev);

/* netdev.c */
extern struct notifier_block mlx5r_netdev_events;
int mlx5r_netdev_follow(struct mlx5r_dev *dev);
void mlx5r_netdev_forget(struct mlx5r_dev *dev);

/* mad.c */
int mlx5r_get_smp(struct mlx5r_dev *dev, __be16 attribute, u32 modifier,
		  void *data, size_t size);
int mlx5r_process_mad(struct ib_device *ibdev, int flags, u32 port,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index);

#endif
