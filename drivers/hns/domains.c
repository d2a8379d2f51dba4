// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains: numbers, of which firmware is not told. */
#include "hns.h"

static int hns_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hns_object_remove(to_hns_dev(ibpd->device), &to_hns_pd(ibpd)->object);
	return 0;
}

static int hns_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hns_roce_ib_alloc_pd_resp resp;
	int err;

	err = hns_object_add(to_hns_dev(ibpd->device), &to_hns_pd(ibpd)->object,
			     HNS_PD, HNS_ANY_BANK);
	if (err || !udata)
		return err;

	resp.pdn = hns_pdn(ibpd);
	err = ib_respond_udata(udata, resp);
	if (err)
		hns_dealloc_pd(ibpd, udata);
	return err;
}

const struct ib_device_ops hns_pd_ops = {
	.alloc_pd = hns_alloc_pd,
	.dealloc_pd = hns_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, hns_pd, ibpd),
};

static int hns_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return hns_object_add(to_hns_dev(ibxrcd->device),
			      &to_hns_xrcd(ibxrcd)->object, HNS_XRCD,
			      HNS_ANY_BANK);
}

static int hns_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	hns_object_remove(to_hns_dev(ibxrcd->device),
			  &to_hns_xrcd(ibxrcd)->object);
	return 0;
}

const struct ib_device_ops hns_xrcd_ops = {
	.alloc_xrcd = hns_alloc_xrcd,
	.dealloc_xrcd = hns_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, hns_xrcd, ibxrcd),
};
