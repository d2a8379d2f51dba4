// SPDX-License-Identifier: GPL-2.0
/*
 * Flows. mlx5_core chains the tables and sends the commands. A frame passes the
 * tables in this order, until a rule takes it:
 *
 *   for each priority: flows that do not trap, and then those that do
 *   multicast flows of all priorities, so that each of them gets a copy
 *   the netdev's own
 *   default flows
 */
#include "ethernet.h"

#define MULTICAST_TABLE (MLX5_BY_PASS_NUM_PRIOS - 1)
#define DEFAULT_TABLE	MLX5_BY_PASS_NUM_PRIOS

#define RULES_PER_TABLE SZ_64K
/* How many different masks mlx5_core should expect in a table. */
#define MASKS_PER_TABLE 6

struct mlx5r_flow {
	struct ib_flow ibflow;
	struct mlx5r_flow_table *table;
	/* A flow for all leftovers has two: multicast frames, and the others. */
	struct mlx5_flow_handle *rules[2];
};

static struct mlx5_flow_table *create_table(struct mlx5r_dev *dev, u32 index)
{
	struct mlx5_core_dev *mdev = dev->mdev;
	enum mlx5_flow_namespace_type space = MLX5_FLOW_NAMESPACE_LEFTOVERS;
	u32 log_most = MLX5_CAP_FLOWTABLE_NIC_RX(mdev, log_max_ft_size);
	struct mlx5_flow_table_attr attr = {
		.max_fte = LEFTOVERS_RULE_NUM,
		.autogroup.max_num_groups = LEFTOVERS_RULE_NUM,
	};
	struct mlx5_flow_namespace *namespace;

	if (index != DEFAULT_TABLE) {
		space = MLX5_FLOW_NAMESPACE_BYPASS;
		attr.prio = index;
		attr.max_fte = RULES_PER_TABLE;
		attr.autogroup.max_num_groups = MASKS_PER_TABLE;
		/* No rule uses these, but firmware is used to such tables. */
		if (MLX5_CAP_FLOWTABLE_NIC_RX(mdev, decap))
			attr.flags |= MLX5_FLOW_TABLE_TUNNEL_EN_DECAP;
		if (MLX5_CAP_FLOWTABLE_NIC_RX(mdev, reformat_l3_tunnel_to_l2))
			attr.flags |= MLX5_FLOW_TABLE_TUNNEL_EN_REFORMAT;
	}
	if (log_most < ilog2(attr.max_fte))
		attr.max_fte = BIT(log_most);

	namespace = mlx5_get_flow_namespace(mdev, space);
	if (!namespace)
		return ERR_PTR(verbena_refuse(
			dev, -EOPNOTSUPP, "mlx5_core has no flow namespace %d",
			space));
	return mlx5_create_auto_grouped_flow_table(namespace, &attr);
}

/*
 * An empty table would still cost each frame a lookup, so none is kept. If this
 * fails the table may be half unchained, and mlx5_core would chain no other one
 * in its place. So it is neither used nor forgotten.
 */
static int destroy_table(struct mlx5r_flow_table *table)
{
	int err = table->core ? mlx5_destroy_flow_table(table->core) : 0;

	if (!err)
		table->core = NULL;
	return err;
}

static int get_table(struct mlx5r_dev *dev, u32 index, struct mlx5r_flow *flow)
{
	struct mlx5r_flow_table *table = &dev->flows.tables[index];

	lockdep_assert_held(&dev->flows.lock);

	if (!table->flows) {
		struct mlx5_flow_table *made;
		int err = destroy_table(table);

		if (err)
			return err;
		made = create_table(dev, index);
		if (IS_ERR(made))
			return PTR_ERR(made);
		table->core = made;
	}
	table->flows++;
	flow->table = table;
	return 0;
}

static void release(struct mlx5r_dev *dev, struct mlx5r_flow *flow)
{
	int i;

	lockdep_assert_held(&dev->flows.lock);

	for (i = ARRAY_SIZE(flow->rules) - 1; i >= 0; i--) {
		if (flow->rules[i])
			mlx5_del_flow_rules(flow->rules[i]);
	}
	if (flow->table && !--flow->table->flows)
		destroy_table(flow->table);
	kfree(flow);
}

static int add_rule(struct mlx5r_flow *flow, int slot,
		    const struct mlx5r_flow_rule *rule)
{
	struct mlx5_flow_destination target = {
		.type = MLX5_FLOW_DESTINATION_TYPE_TIR,
		.tir_num = rule->tirn,
	};
	struct mlx5_flow_act act = { .action = MLX5_FLOW_CONTEXT_ACTION_DROP };
	struct mlx5_flow_handle *handle;

	if (!rule->drops)
		act.action = MLX5_FLOW_CONTEXT_ACTION_FWD_DEST;
	if (!rule->drops && rule->passes_on)
		act.action |= MLX5_FLOW_CONTEXT_ACTION_FWD_NEXT_PRIO;

	handle = mlx5_add_flow_rules(flow->table->core, &rule->spec, &act,
				     rule->drops ? NULL : &target,
				     !rule->drops);
	if (IS_ERR(handle))
		return PTR_ERR(handle);
	flow->rules[slot] = handle;
	return 0;
}

static int add_normal(struct mlx5r_dev *dev, struct mlx5r_flow *flow,
		      const struct ib_flow_attr *attr,
		      struct mlx5r_flow_rule *rule)
{
	u32 index = 2 * attr->priority;
	int err;

	rule->passes_on = attr->flags & IB_FLOW_ATTR_FLAGS_DONT_TRAP;
	if (!rule->passes_on)
		index = mlx5r_flow_is_multicast(attr) ? MULTICAST_TABLE :
							index + 1;

	err = mlx5r_flow_rule_of(dev, attr, rule);
	if (err)
		return err;
	return get_table(dev, index, flow) ?: add_rule(flow, 0, rule);
}

/* Specifications mean nothing in such a flow. */
static int add_default(struct mlx5r_dev *dev, struct mlx5r_flow *flow,
		       bool takes_unicast, struct mlx5r_flow_rule *rule)
{
	int err;

	mlx5r_flow_rule_by_cast(rule, true);
	err = get_table(dev, DEFAULT_TABLE, flow) ?: add_rule(flow, 0, rule);
	if (err || !takes_unicast)
		return err;

	mlx5r_flow_rule_by_cast(rule, false);
	return add_rule(flow, 1, rule);
}

static int check(struct mlx5r_qp *qp, const struct ib_flow_attr *attr,
		 struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);

	if (!qp->raw || (u32)attr->type > IB_FLOW_ATTR_MC_DEFAULT ||
	    (attr->flags & IB_FLOW_ATTR_FLAGS_EGRESS))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "sniffing, egress or UD flow");
	if ((attr->flags & ~IB_FLOW_ATTR_FLAGS_DONT_TRAP) ||
	    attr->priority >= MLX5_BY_PASS_NUM_REGULAR_PRIOS)
		return verbena_refuse(dev, -EINVAL,
				      "flow with flags %#x and priority %u",
				      attr->flags, attr->priority);
	/* ib_uverbs keeps a destroy of the QP out until the flow is gone. */
	if (!qp->raw->tir.exists)
		return verbena_refuse(dev, -EINVAL,
				      "flow to a QP that cannot receive");

	/* Driver data would describe flow counters. */
	return ib_is_udata_in_empty(udata);
}

static struct ib_flow *mlx5r_create_flow(struct ib_qp *ibqp,
					 struct ib_flow_attr *attr,
					 struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibqp->device);
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct mlx5r_flow_rule *rule;
	struct mlx5r_flow *flow;
	int err;

	err = check(qp, attr, udata);
	if (err)
		return ERR_PTR(err);

	rule = kzalloc_obj(*rule);
	flow = kzalloc_obj(*flow);
	if (!rule || !flow) {
		kfree(rule);
		kfree(flow);
		return ERR_PTR(-ENOMEM);
	}
	rule->tirn = qp->raw->tir.number;

	mutex_lock(&dev->flows.lock);
	if (attr->type == IB_FLOW_ATTR_NORMAL)
		err = add_normal(dev, flow, attr, rule);
	else
		err = add_default(dev, flow,
				  attr->type == IB_FLOW_ATTR_ALL_DEFAULT, rule);
	if (err)
		release(dev, flow);
	mutex_unlock(&dev->flows.lock);

	kfree(rule);
	return err ? ERR_PTR(err) : &flow->ibflow;
}

static int mlx5r_destroy_flow(struct ib_flow *ibflow)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibflow->device);

	mutex_lock(&dev->flows.lock);
	release(dev, container_of(ibflow, struct mlx5r_flow, ibflow));
	mutex_unlock(&dev->flows.lock);
	return 0;
}

void mlx5r_flows_stop(struct mlx5r_dev *dev)
{
	for (int i = 0; i < ARRAY_SIZE(dev->flows.tables); i++)
		destroy_table(&dev->flows.tables[i]);
}

const struct ib_device_ops mlx5r_flow_ops = {
	.create_flow = mlx5r_create_flow,
	.destroy_flow = mlx5r_destroy_flow,
};
