// SPDX-License-Identifier: GPL-2.0
/* Protection domains. */
#include "efa.h"

static int alloc_pd(struct efa_dev *dev, struct efa_pd *pd,
		    struct ib_udata *udata)
{
	struct efa_ibv_alloc_pd_resp resp = {};
	int err;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	mutex_init(&pd->peers_lock);
	pd->peers = RB_ROOT;

	err = efa_admin_alloc_number(&dev->fw, EFA_OP_ALLOC_PD, &pd->pdn);
	if (err)
		return err;

	resp.pdn = pd->pdn;
	err = ib_respond_udata(udata, resp);
	if (err)
		efa_dealloc_pd(&pd->ibpd, udata);
	return err;
}

int efa_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct efa_dev *dev = to_efa_dev(ibpd->device);

	return efa_count_error(&dev->errors.alloc_pd,
			       alloc_pd(dev, to_efa_pd(ibpd), udata));
}

int efa_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	efa_admin_discard_number(&to_efa_dev(ibpd->device)->fw,
				 EFA_OP_DEALLOC_PD, to_efa_pd(ibpd)->pdn);
	return 0;
}
