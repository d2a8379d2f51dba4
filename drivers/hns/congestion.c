// SPDX-License-Identifier: GPL-2.0
/* HIP09 lets each QP choose its congestion algorithm. */
#include "queues.h"

/*
 * With DIP, all QPs to one destination share an SCC context. It is that of some
 * QP number which has asked for DIP, and so is known to have its table page.
 */
struct hns_destination {
	union ib_gid gid;
	unsigned int users;
};

int hns_choose_congestion(struct hns_qp *qp,
			  const struct hns_roce_ib_create_qp *request)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	int choice = hns_is_datagram(qp) ? HNS_DCQCN :
					   dev->fw.caps.default_congestion;

	if (request->comp_mask & HNS_ROCE_CREATE_QP_MASK_CONGEST_TYPE)
		choice = hns_check_congestion(dev, hns_is_datagram(qp),
					      request->cong_type_flags);
	if (choice < 0)
		return choice;

	qp->congestion = choice;
	return 0;
}

/* Each QP brings a context, so one is always free. */
static int contribute(struct hns_dev *dev, u32 qpn)
{
	struct hns_destination *spare;
	int err;

	if (xa_load(&dev->destinations, qpn))
		return 0;

	spare = kzalloc_obj(*spare);
	if (!spare)
		return -ENOMEM;

	err = xa_insert(&dev->destinations, qpn, spare, GFP_KERNEL);
	if (err)
		kfree(spare);
	return err;
}

/* Returns the index of the context that serves @gid, or of the first free one. */
static u32 find_destination(struct hns_dev *dev, const union ib_gid *gid)
{
	struct hns_destination *destination;
	unsigned long index, free = 0;

	xa_for_each(&dev->destinations, index, destination) {
		if (!destination->users)
			free = free ?: index;
		else if (!memcmp(&destination->gid, gid, sizeof(*gid)))
			return index;
	}
	return free;
}

static int get_destination(struct hns_dev *dev, u32 qpn,
			   const union ib_gid *gid, u32 *index)
{
	struct hns_destination *destination;
	int err;

	mutex_lock(&dev->destinations_lock);
	err = contribute(dev, qpn);
	if (!err) {
		*index = find_destination(dev, gid);
		destination = xa_load(&dev->destinations, *index);
		/* Only contexts that timed-out commands have tied up are missing. */
		if (!destination)
			err = verbena_refuse(dev, -ENOSPC,
					     "no DIP context is free");
	}
	if (!err) {
		destination->gid = *gid;
		destination->users++;
	}
	mutex_unlock(&dev->destinations_lock);
	return err;
}

/* @index may be 0. */
void hns_destination_put(struct hns_dev *dev, u32 index)
{
	struct hns_destination *destination;

	if (!index)
		return;

	mutex_lock(&dev->destinations_lock);
	destination = xa_load(&dev->destinations, index);
	destination->users--;
	mutex_unlock(&dev->destinations_lock);
}

void hns_destinations_destroy(struct hns_dev *dev)
{
	struct hns_destination *destination;
	unsigned long index;

	xa_for_each(&dev->destinations, index, destination)
		kfree(destination);
	xa_destroy(&dev->destinations);
}

/* For a path over UDP. A destination that this takes is in @change's settings. */
int hns_describe_congestion(struct hns_qp *qp, struct hns_qp_change *change,
			    const union ib_gid *peer)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	enum hns_congestion algorithm = qp->congestion;
	u32 *destination = &change->settings.destination;
	int err;

	if (!hns_has(&dev->fw, HNS_HAS_CONGESTION_CHOICE))
		return 0;

	hns_change(change, HNS_QPC_CONGESTION_TEMPLATE,
		   algorithm * HNS_TEMPLATES_PER_ALGORITHM +
			   dev->fw.caps.first_template);
	hns_change(change, HNS_QPC_USES_WINDOW, hns_uses_window(qp));
	hns_change(change, HNS_QPC_WINDOW_IS_HC3, algorithm == HNS_HC3);
	hns_change(change, HNS_QPC_WINDOW_IS_UNLIMITED, algorithm == HNS_LDCP);
	hns_change(change, HNS_QPC_USES_DIP, algorithm == HNS_DIP);
	if (algorithm != HNS_DIP)
		return 0;

	err = get_destination(dev, qp->object.number, peer, destination);
	hns_change(change, HNS_QPC_DIP_CONTEXT, *destination);
	return err;
}
