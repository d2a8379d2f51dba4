// SPDX-License-Identifier: GPL-2.0
/* The commands on queue pairs. */
#include "efa/command.h"

#define QP_FLAGS    (EFA_QP_UNSOLICITED_WRITE_RECV | EFA_QP_64_BIT_REQ_ID)
#define MODIFY_BITS GENMASK(5, 0)
#define PSN_BITS    GENMASK(23, 0)

/* The doorbell's 16 bits must tell a full ring from an empty one. */
#define MAX_RQ_DESCRIPTORS 32768

static_assert(EFA_MAX_RQ_DEPTH * EFA_MAX_RECV_SGES <= MAX_RQ_DESCRIPTORS);
static_assert((int)EFA_QP_RTS == QP_RTS && (int)EFA_QP_ERR == QP_ERR);

static u32 slot_of(const struct efa_qp *qp)
{
	return field_get(EFA_QPN_SLOT, qp->qp.number);
}

struct efa_qp *efa_qp_by_number(struct efa *efa, u32 number)
{
	struct efa_qp *qp = table_get(&efa->objects[EFA_QPS],
				      field_get(EFA_QPN_SLOT, number));

	return qp && qp->qp.number == number ? qp : NULL;
}

static struct efa_qp *find_qp(struct efa_command *command, __le32 handle)
{
	struct efa_qp *qp = efa_qp_by_number(
		command->efa, le32toh(handle) ^ EFA_QP_HANDLE_MASK);

	if (!qp)
		efa_violation(command, "QP %#x does not exist",
			      le32toh(handle));
	return qp;
}

static enum efa_admin_status check_kind(struct efa_command *command)
{
	const struct efa_cmd_create_qp *in = &command->in.create_qp;
	const struct efa *efa = command->efa;

	if (in->flags & ~QP_FLAGS || in->sq_address || in->sq_lkey ||
	    in->rq_lkey || !is_zero(in->reserved, sizeof(in->reserved)))
		return efa_reserved_violation(command);
	if (in->type != EFA_QP_UD && in->type != EFA_QP_SRD)
		return efa_violation(command, "unknown QP type %u", in->type);
	if ((in->flags & EFA_QP_UNSOLICITED_WRITE_RECV &&
	     !efa_has(efa, EFA_HAS_UNSOLICITED_WRITE_RECV)) ||
	    (in->flags & EFA_QP_64_BIT_REQ_ID &&
	     !efa_has(efa, EFA_HAS_64_BIT_REQ_ID)))
		return efa_violation(
			command,
			"flags %#x need a capability that was not offered",
			in->flags);
	return in->sl > EFA_MAX_SL ? EFA_ADMIN_BAD_PARAMETER : EFA_ADMIN_OK;
}

static bool find_parents(struct efa_command *command, struct efa_qp *qp)
{
	const struct efa_cmd_create_qp *in = &command->in.create_qp;

	qp->pd = efa_find(command, EFA_PDS, le16toh(in->pd));
	qp->uar = efa_find(command, EFA_UARS, le16toh(in->uar));
	qp->send_cq = efa_find(command, EFA_CQS, le32toh(in->send_cq));
	qp->recv_cq = efa_find(command, EFA_CQS, le32toh(in->recv_cq));
	return qp->pd && qp->uar && qp->send_cq && qp->recv_cq;
}

/* Applications choose the sizes of both queues, and drivers pass them on. */
static bool size_send_queue(const struct efa_command *command,
			    struct efa_ring *sq)
{
	u32 bytes = le32toh(command->in.create_qp.sq_bytes);
	const struct efa *efa = command->efa;

	sq->depth = le32toh(command->in.create_qp.sq_depth);
	if (!is_power_of_2(sq->depth) || bytes % sq->depth ||
	    bytes > EFA_MAX_LLQ_BYTES)
		return false;
	if (sq->depth < EFA_MIN_SQ_DEPTH && efa_has(efa, EFA_HAS_MIN_SQ_DEPTH))
		return false;
	sq->entry_size = bytes / sq->depth;
	return sq->entry_size == EFA_WQE_SIZE ||
	       (sq->entry_size == EFA_WQE_WIDE_SIZE &&
		efa_has(efa, EFA_HAS_QUEUES_2));
}

static bool size_recv_queue(const struct efa_command *command,
			    struct efa_ring *rq)
{
	const struct efa_cmd_create_qp *in = &command->in.create_qp;
	u32 bytes = le32toh(in->rq_bytes);

	rq->address = le64toh(in->rq_address);
	rq->entry_size = sizeof(struct efa_recv_descriptor);
	rq->depth = bytes / rq->entry_size;
	if (bytes % rq->entry_size || rq->depth > MAX_RQ_DESCRIPTORS ||
	    (bytes && !is_power_of_2(rq->depth)))
		return false;
	return le32toh(in->rq_depth) <= min_u64(rq->depth, EFA_MAX_RQ_DEPTH);
}

static void start_qp(struct efa_command *command, struct efa_qp *qp, u32 slot)
{
	const struct efa_cmd_create_qp *in = &command->in.create_qp;
	struct efa *efa = command->efa;
	u8 generation = table_generation(&efa->objects[EFA_QPS], slot);

	/* The slot's last owner may have been another process. */
	pci_bar_clear(&efa->nic.pci, EFA_BAR_LLQ, slot * EFA_LLQ_STRIDE,
		      EFA_LLQ_STRIDE);
	qp_init(&qp->qp, &efa->port);
	qp->qp.service = in->type == EFA_QP_UD ? SERVICE_UNRELIABLE_DATAGRAM :
						 SERVICE_RELIABLE_DATAGRAM;
	qp->qp.number = EFA_QPN_BASE |
			field_prep(EFA_QPN_GENERATION, generation) | slot;
	qp->qp.pd = qp->pd->number;
	qp->qp.send_depth = qp->sq.depth;
	qp->qp.unsolicited_writes = in->flags & EFA_QP_UNSOLICITED_WRITE_RECV;

	/* Neither always the first ring of a CQ, nor the start of a page. */
	qp->send_sub_cq = slot % EFA_SUB_CQS;
	qp->recv_sub_cq = (slot + 1) % EFA_SUB_CQS;
	qp->sq.address = slot * EFA_LLQ_STRIDE + (slot + 1) % 4 * KIB;

	qp->pd->users++;
	qp->uar->users++;
	qp->send_cq->users++;
	qp->recv_cq->users++;
}

static struct efa_reply_create_qp describe_qp(const struct efa_qp *qp)
{
	return (struct efa_reply_create_qp){
		.handle = htole32(qp->qp.number ^ EFA_QP_HANDLE_MASK),
		.qpn = htole16(qp->qp.number),
		.send_sub_cq = htole16(qp->send_sub_cq),
		.recv_sub_cq = htole16(qp->recv_sub_cq),
		.sq_doorbell = htole32(efa_doorbell_offset(
			qp->uar, EFA_DOORBELL_SQ, slot_of(qp))),
		.rq_doorbell = htole32(efa_doorbell_offset(
			qp->uar, EFA_DOORBELL_RQ, slot_of(qp))),
		.llq_offset = htole32(qp->sq.address),
	};
}

enum efa_admin_status efa_create_qp(struct efa_command *command)
{
	enum efa_admin_status status = check_kind(command);
	struct efa_qp draft = {
		.has_64_bit_ids = command->in.create_qp.flags &
				  EFA_QP_64_BIT_REQ_ID,
	};
	struct efa_qp *qp;
	u32 slot;

	if (status)
		return status;
	if (!find_parents(command, &draft) ||
	    !size_send_queue(command, &draft.sq) ||
	    !size_recv_queue(command, &draft.rq) ||
	    (draft.has_64_bit_ids && !draft.send_cq->has_64_bit_ids))
		return EFA_ADMIN_BAD_PARAMETER;

	qp = table_alloc(&command->efa->objects[EFA_QPS], sizeof(*qp), &slot);
	if (!qp)
		return EFA_ADMIN_NO_RESOURCES;
	*qp = draft;
	start_qp(command, qp, slot);
	command->out.create_qp = describe_qp(qp);
	return EFA_ADMIN_OK;
}

static enum efa_admin_status check_transition(struct efa_command *command,
					      const struct qp *qp)
{
	const struct efa_cmd_modify_qp *in = &command->in.modify_qp;
	u32 from = le32toh(in->cur_state), to = le32toh(in->state);

	if (!(le32toh(in->mask) & EFA_MODIFY_CUR_STATE))
		from = qp->state;
	if (from > QP_ERR || to > QP_ERR || !qp_transition_is_legal(from, to))
		return efa_violation(command,
				     "illegal transition from state %u to %u",
				     from, to);

	/*
	 * The driver may be wrong about the state without being at fault: it takes
	 * the application's word, and is not told when a QP fails.
	 */
	if (from == qp->state || to == QP_RESET ||
	    (to == QP_ERR && qp->state != QP_RESET) ||
	    (from == QP_RTS && to == QP_RTS && qp->state == QP_SQE))
		return EFA_ADMIN_OK;
	return EFA_ADMIN_BAD_PARAMETER;
}

static void reset_qp(struct efa_qp *qp)
{
	qp->sq.index = 0;
	qp->rq.index = 0;
	qp->sq_posted = 0;
	qp->rq_posted = 0;
	qp->sq_psn = 0;
	qp->qp.qkey = 0;
	qp->qp.rnr_retry = RNR_RETRY_FOREVER;
}

enum efa_admin_status efa_modify_qp(struct efa_command *command)
{
	const struct efa_cmd_modify_qp *in = &command->in.modify_qp;
	struct efa_qp *qp = find_qp(command, in->handle);
	u32 mask = le32toh(in->mask);
	enum efa_admin_status status;

	if (!qp)
		return EFA_ADMIN_BAD_PARAMETER;
	if (mask & ~MODIFY_BITS || in->reserved)
		return efa_reserved_violation(command);
	status = mask & EFA_MODIFY_STATE ? check_transition(command, &qp->qp) :
					   EFA_ADMIN_OK;
	if (status)
		return status;
	if (mask & EFA_MODIFY_RNR_RETRY) {
		if (qp->qp.service != SERVICE_RELIABLE_DATAGRAM)
			return efa_violation(command,
					     "a UD QP has no RNR retries");
		if (!efa_has(command->efa, EFA_HAS_RNR_RETRY) ||
		    in->rnr_retry > RNR_RETRY_FOREVER)
			return EFA_ADMIN_BAD_PARAMETER;
		qp->qp.rnr_retry = in->rnr_retry;
	}

	if (mask & EFA_MODIFY_QKEY)
		qp->qp.qkey = le32toh(in->qkey);
	if (mask & EFA_MODIFY_SQ_PSN)
		qp->sq_psn = le32toh(in->sq_psn) & PSN_BITS;
	if (mask & EFA_MODIFY_STATE)
		qp_set_state(&qp->qp, le32toh(in->state));
	if (qp->qp.state == QP_RESET)
		reset_qp(qp);
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_query_qp(struct efa_command *command)
{
	const struct efa_qp *qp = find_qp(command, command->in.qp.handle);

	if (!qp)
		return EFA_ADMIN_BAD_PARAMETER;
	command->out.query_qp = (struct efa_reply_query_qp){
		.state = htole32(qp->qp.state),
		.qkey = htole32(qp->qp.qkey),
		.sq_psn = htole32(qp->sq_psn),
		.sq_draining = qp_is_draining(&qp->qp),
	};
	if (qp->qp.service == SERVICE_RELIABLE_DATAGRAM)
		command->out.query_qp.rnr_retry = qp->qp.rnr_retry;
	return EFA_ADMIN_OK;
}

void efa_free_qp(struct efa *efa, u32 slot)
{
	struct efa_qp *qp = table_get(&efa->objects[EFA_QPS], slot);

	qp_set_state(&qp->qp, QP_RESET);
	qp->pd->users--;
	qp->uar->users--;
	qp->send_cq->users--;
	qp->recv_cq->users--;
	table_free(&efa->objects[EFA_QPS], slot);
}

enum efa_admin_status efa_destroy_qp(struct efa_command *command)
{
	const struct efa_qp *qp = find_qp(command, command->in.qp.handle);

	if (!qp)
		return EFA_ADMIN_BAD_PARAMETER;
	efa_free_qp(command->efa, slot_of(qp));
	return EFA_ADMIN_OK;
}
