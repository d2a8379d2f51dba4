// SPDX-License-Identifier: GPL-2.0
/* Multicast groups. A group is no more than the memberships that name it. */
#include <string.h>

#include "mlx5/command.h"

#define MAC_IS_GROUP BIT_ULL(40)

struct membership {
	struct mlx5_object object;
	struct mlx5_qp *qp;
	struct gid group;
	/* ib_core tells groups apart by their LIDs too, so it may ask again. */
	u32 attachments;
	bool stands_for_group; /* one of each group does, so that they can be counted */
};

struct survey {
	struct membership *own, *other;
	u32 members, groups;
};

static struct survey survey_group(struct mlx5 *mlx5, const struct gid *group,
				  const struct mlx5_qp *qp)
{
	struct survey survey = {};
	struct membership *each;
	u32 cursor = 0;

	while ((each = mlx5_next(mlx5, MLX5_MEMBERSHIP, &cursor))) {
		survey.groups += each->stands_for_group;
		if (!gid_equal(&each->group, group))
			continue;
		survey.members++;
		if (each->qp == qp)
			survey.own = each;
		else
			survey.other = each;
	}
	return survey;
}

/* Both commands have the same layout. */
static struct mlx5_qp *parse(struct mlx5_command *command, struct gid *group)
{
	memcpy(group, IN_AT(attach_to_mcg, multicast_gid), sizeof(*group));
	return mlx5_lookup(command, MLX5_QP, IN(attach_to_mcg, qpn));
}

bool mlx5_attach_to_mcg(struct mlx5_command *command)
{
	struct membership *membership;
	struct survey survey;
	struct mlx5_qp *qp;
	struct gid group;

	qp = parse(command, &group);
	if (!qp)
		return false;
	if (qp->type != MLX5_QPC_ST_UD)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "only UD QPs can join a group");
	survey = survey_group(command->mlx5, &group, qp);
	if (survey.own) {
		survey.own->attachments++;
		return true;
	}
	if (!mlx5_has(command->mlx5, MLX5_HAS_MULTICAST) ||
	    survey.members == MLX5_QPS_PER_GROUP ||
	    (!survey.members && survey.groups == BIT(MLX5_LOG_GROUPS)))
		return mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);

	command->kind = MLX5_MEMBERSHIP;
	membership = mlx5_create(command, sizeof(*membership));
	if (!membership)
		return false;
	membership->qp = qp;
	membership->group = group;
	membership->attachments = 1;
	membership->stands_for_group = !survey.members;
	mlx5_hold(&membership->object, &qp->object);
	return true;
}

bool mlx5_detach_from_mcg(struct mlx5_command *command)
{
	struct survey survey;
	struct mlx5_qp *qp;
	struct gid group;

	qp = parse(command, &group);
	if (!qp)
		return false;
	survey = survey_group(command->mlx5, &group, qp);
	if (!survey.own)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "QP %#x is not in that group",
				      qp->object.number);
	if (--survey.own->attachments)
		return true;
	if (survey.own->stands_for_group && survey.other)
		survey.other->stands_for_group = true;
	mlx5_free(&survey.own->object);
	return true;
}

static bool is_multicast(const struct mlx5 *mlx5, const struct route *route)
{
	if (!route->link_source || route->header == ROUTE_LOCAL)
		return false;
	if (mlx5->is_ethernet)
		return mlx5->state.roce_enabled &&
		       route->link_target & MAC_IS_GROUP;
	return route->link_target >= MLX5_FIRST_MULTICAST_LID &&
	       route->link_target != MLX5_PERMISSIVE_LID;
}

struct qp *mlx5_next_member(struct port *port, const struct route *route,
			    u32 *cursor)
{
	struct mlx5 *mlx5 = mlx5_of_port(port);
	struct membership *each;

	if (!is_multicast(mlx5, route))
		return NULL;
	do
		each = mlx5_next(mlx5, MLX5_MEMBERSHIP, cursor);
	while (each && !gid_equal(&each->group, &route->target));
	return each ? &each->qp->qp : NULL;
}
