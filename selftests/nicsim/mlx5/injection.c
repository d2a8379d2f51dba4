// SPDX-License-Identifier: GPL-2.0
/* The async-event setting: events that a test asks for. */
#include "mlx5/mlx5.h"

static const struct injection {
	const char *name;
	enum mlx5_event type;
	enum mlx5_port_change change;
} injections[] = {
	{ "access-error", MLX5_EVENT_ACCESS_ERROR, 0 },
	{ "client-reregister", MLX5_EVENT_PORT_CHANGE, MLX5_PORT_REREGISTER },
	{ "cq-error", MLX5_EVENT_CQ_ERROR, 0 },
	{ "dct-drained", MLX5_EVENT_DCT_DRAINED, 0 },
	{ "established", MLX5_EVENT_ESTABLISHED, 0 },
	{ "guid-change", MLX5_EVENT_PORT_CHANGE, MLX5_PORT_NEW_GUIDS },
	{ "invalid-request", MLX5_EVENT_INVALID_REQUEST, 0 },
	{ "last-wqe", MLX5_EVENT_LAST_WQE, 0 },
	{ "lid-change", MLX5_EVENT_PORT_CHANGE, MLX5_PORT_NEW_LID },
	{ "migration-failed", MLX5_EVENT_MIGRATION_FAILED, 0 },
	{ "path-migrated", MLX5_EVENT_PATH_MIGRATED, 0 },
	{ "pkey-change", MLX5_EVENT_PORT_CHANGE, MLX5_PORT_NEW_PKEYS },
	{ "port-initialized", MLX5_EVENT_PORT_CHANGE, MLX5_PORT_INITIALIZED },
	{ "qp-fatal", MLX5_EVENT_QP_FATAL, 0 },
	{ "sq-drained", MLX5_EVENT_SQ_DRAINED, 0 },
	{ "srq-fatal", MLX5_EVENT_SRQ_FATAL, 0 },
	{ "srq-limit", MLX5_EVENT_SRQ_LIMIT, 0 },
};

#define MAX_PORT_NUMBER 15

/* A QP that the event names is left in the state that the event announces. */
static void take_effect(struct mlx5_qp *qp, enum mlx5_event type)
{
	if (type == MLX5_EVENT_SQ_DRAINED && qp->qp.state == QP_RTS)
		qp_set_state(&qp->qp, QP_SQD);
	if ((type == MLX5_EVENT_QP_FATAL || type == MLX5_EVENT_ACCESS_ERROR ||
	     type == MLX5_EVENT_INVALID_REQUEST) &&
	    qp->qp.state != QP_RESET)
		qp_set_state(&qp->qp, QP_ERR);
}

static struct mlx5_eqe encode(const struct injection *injection, u32 number)
{
	struct mlx5_eqe eqe = { .type = injection->type,
				.subtype = injection->change };

	if (eqe.type == MLX5_EVENT_PORT_CHANGE) {
		eqe.port.number = number << 4;
	} else if (eqe.type == MLX5_EVENT_CQ_ERROR) {
		eqe.cq_error.number = htobe32(number);
		eqe.cq_error.syndrome = MLX5_CQ_ACCESS_ERROR;
	} else {
		eqe.object.number = htobe32(number);
	}
	return eqe;
}

int mlx5_inject_event(struct nic *nic, const char *value, struct message *error)
{
	const char *names[ARRAY_SIZE(injections)], *subject;
	struct mlx5 *mlx5 = mlx5_of_nic(nic);
	u32 number = MLX5_PORT_NUMBER;
	char name[SETTING_WORD_SIZE];
	struct mlx5_eqe eqe;
	struct mlx5_qp *qp;
	bool is_of_port;
	int choice;

	for (size_t i = 0; i < ARRAY_SIZE(injections); i++)
		names[i] = injections[i].name;
	subject = setting_split(value, name);
	choice = setting_choice(name, names, ARRAY_SIZE(names), error);
	if (choice < 0)
		return -1;
	is_of_port = injections[choice].type == MLX5_EVENT_PORT_CHANGE;
	if (!is_of_port && !*subject)
		return message_add(error, "valid values: %s:NUMBER", name);
	if (*subject &&
	    setting_number(subject,
			   is_of_port ? MAX_PORT_NUMBER : MLX5_NUMBER_MASK,
			   &number, error))
		return -1;

	eqe = encode(&injections[choice], number);
	if (!mlx5_event(mlx5, &eqe))
		return message_add(error, "no EQ takes that event now");
	qp = mlx5_find(mlx5, MLX5_QP, number);
	if (qp)
		take_effect(qp, eqe.type);
	return 0;
}
