// SPDX-License-Identifier: GPL-2.0
/* The async-event setting: events that a test asks for. */
#include "mlx5/ethernet.h"

static const struct injection {
	const char *name;
	enum mlx5_event type;
	u8 detail; /* the change of a port, or the type of a queue */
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
	{ "rq-fatal", MLX5_EVENT_QP_FATAL, MLX5_QUEUE_RQ },
	{ "sq-drained", MLX5_EVENT_SQ_DRAINED, 0 },
	{ "sq-fatal", MLX5_EVENT_QP_FATAL, MLX5_QUEUE_SQ },
	{ "srq-fatal", MLX5_EVENT_SRQ_FATAL, 0 },
	{ "srq-limit", MLX5_EVENT_SRQ_LIMIT, 0 },
};

#define MAX_PORT_NUMBER 15

/* A queue that the event names is left in the state that it announces. */
static void take_effect(struct mlx5 *mlx5, u32 number, enum mlx5_event type)
{
	struct mlx5_qp *qp = mlx5_find(mlx5, MLX5_QP, number);
	struct mlx5_rq *rq = mlx5_find(mlx5, MLX5_RQ, number);
	struct mlx5_sq *sq = mlx5_find(mlx5, MLX5_SQ, number);

	if (qp && type == MLX5_EVENT_SQ_DRAINED && qp->qp.state == QP_RTS)
		qp_set_state(&qp->qp, QP_SQD);
	if (type != MLX5_EVENT_QP_FATAL && type != MLX5_EVENT_ACCESS_ERROR &&
	    type != MLX5_EVENT_INVALID_REQUEST)
		return;
	if (qp && qp->qp.state != QP_RESET)
		qp_set_state(&qp->qp, QP_ERR);
	if (rq && rq->state != MLX5_RQC_STATE_RST)
		mlx5_rq_fail(rq);
	if (sq && sq->state != MLX5_SQC_STATE_RST)
		sq->state = MLX5_SQC_STATE_ERR;
}

static struct mlx5_eqe encode(const struct injection *injection, u32 number)
{
	struct mlx5_eqe eqe = { .type = injection->type };

	if (eqe.type == MLX5_EVENT_PORT_CHANGE) {
		eqe.subtype = injection->detail;
		eqe.port.number = number << 4;
	} else if (eqe.type == MLX5_EVENT_CQ_ERROR) {
		eqe.cq_error.number = htobe32(number);
		eqe.cq_error.syndrome = MLX5_CQ_ACCESS_ERROR;
	} else {
		eqe.object.queue_type = injection->detail;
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
	take_effect(mlx5, number, eqe.type);
	return 0;
}
