// SPDX-License-Identifier: GPL-2.0
/* Memory regions, of user memory or of a dma-buf. */
#include <linux/slab.h>
#include <rdma/ib_umem.h>

#define UVERBS_MODULE_NAME efa
#include <rdma/uverbs_named_ioctl.h>

#include <core/udata.h>

#include "efa.h"
#include "fw/page_list.h"

struct efa_mr {
	struct ib_mr ibmr;
	struct ib_umem *umem;
	struct efa_mr_interconnects interconnects;
};

#define to_efa_mr(ptr) container_of(ptr, struct efa_mr, ibmr)

/* Checks a request, and fills in all of its command but the pages. */
static int parse(struct ib_pd *ibpd, u64 length, u64 iova, int access,
		 struct ib_dmah *dmah, struct ib_udata *udata,
		 struct efa_cmd_reg_mr *cmd)
{
	struct efa_dev *dev = to_efa_dev(ibpd->device);
	u32 encoding;
	int err;

	if (dmah)
		return verbena_refuse(dev, -EOPNOTSUPP, "MR with a DMA handle");

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	err = efa_features_encode(dev, EFA_OBJECT_MR,
				  access & ~IB_ACCESS_OPTIONAL, &encoding);
	if (err)
		return err;

	*cmd = (struct efa_cmd_reg_mr){
		.pd = cpu_to_le16(to_efa_pd(ibpd)->pdn),
		.length = cpu_to_le64(length),
		.access = encoding,
		.iova = cpu_to_le64(iova),
	};
	return 0;
}

static struct ib_mr *failed(struct ib_pd *ibpd, int err)
{
	atomic64_inc(&to_efa_dev(ibpd->device)->errors.reg_mr);
	return ERR_PTR(err);
}

/* Takes over umem, even if it fails. */
static struct ib_mr *create_mr(struct ib_pd *ibpd, struct ib_umem *umem,
			       struct efa_cmd_reg_mr *cmd)
{
	struct efa_fw *fw = &to_efa_dev(ibpd->device)->fw;
	struct efa_reply_reg_mr reply;
	struct verbena_pages pages;
	struct efa_mr *mr;
	int err;

	err = verbena_pages_init(&pages, umem,
				 le64_to_cpu(fw->attrs.device.page_sizes),
				 le64_to_cpu(cmd->iova));
	if (err) {
		err = verbena_refuse_ib(umem->ibdev, err,
					"no page size suits the region");
		goto release_umem;
	}

	mr = kzalloc_obj(*mr);
	if (!mr) {
		err = -ENOMEM;
		goto release_umem;
	}

	err = efa_register_pages(fw, &pages, cmd, &reply);
	if (err)
		goto free_mr;

	mr->umem = umem;
	mr->interconnects = reply.interconnects;
	mr->ibmr.lkey = le32_to_cpu(reply.lkey);
	mr->ibmr.rkey = le32_to_cpu(reply.rkey);
	mr->ibmr.length = le64_to_cpu(cmd->length);
	return &mr->ibmr;

free_mr:
	kfree(mr);
release_umem:
	ib_umem_release(umem);
	return failed(ibpd, err);
}

struct ib_mr *efa_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
			      u64 iova, int access, struct ib_dmah *dmah,
			      struct ib_udata *udata)
{
	struct efa_cmd_reg_mr cmd;
	struct ib_umem *umem;
	int err;

	err = parse(ibpd, length, iova, access, dmah, udata, &cmd);
	if (err)
		return failed(ibpd, err);

	umem = ib_umem_get_va(ibpd->device, start, length, access);
	if (IS_ERR(umem))
		return failed(ibpd, PTR_ERR(umem));

	return create_mr(ibpd, umem, &cmd);
}

struct ib_mr *efa_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length,
				u64 iova, int fd, int access,
				struct ib_dmah *dmah,
				struct uverbs_attr_bundle *attrs)
{
	struct ib_umem_dmabuf *dmabuf;
	struct efa_cmd_reg_mr cmd;
	int err;

	err = parse(ibpd, length, iova, access, dmah, &attrs->driver_udata,
		    &cmd);
	if (err)
		return failed(ibpd, err);

	/* The device cannot fault, so the exporter must not move the buffer. */
	dmabuf = ib_umem_dmabuf_get_pinned(ibpd->device, offset, length, fd,
					   access);
	if (IS_ERR(dmabuf))
		return failed(ibpd, PTR_ERR(dmabuf));

	return create_mr(ibpd, &dmabuf->umem, &cmd);
}

int efa_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct efa_cmd_dereg_mr cmd = { .lkey = cpu_to_le32(ibmr->lkey) };
	struct efa_command command = { .opcode = EFA_OP_DEREG_MR,
				       EFA_CMD(cmd) };
	struct efa_mr *mr = to_efa_mr(ibmr);
	int err;

	err = efa_admin_destroy(&to_efa_dev(ibmr->device)->fw, &command,
				verbena_is_teardown(udata));
	if (err)
		return err;

	ib_umem_release(mr->umem);
	kfree(mr);
	return 0;
}

static_assert(EFA_QUERY_MR_VALIDITY_RECV_IC_ID == EFA_MR_RECV_IC_VALID);
static_assert(EFA_QUERY_MR_VALIDITY_RDMA_READ_IC_ID ==
	      EFA_MR_RDMA_READ_IC_VALID);
static_assert(EFA_QUERY_MR_VALIDITY_RDMA_RECV_IC_ID ==
	      EFA_MR_RDMA_RECV_IC_VALID);

static int
UVERBS_HANDLER(EFA_IB_METHOD_MR_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_mr *ibmr =
		uverbs_attr_get_obj(attrs, EFA_IB_ATTR_QUERY_MR_HANDLE);
	const struct efa_mr_interconnects *ic = &to_efa_mr(ibmr)->interconnects;
	const u8 known = EFA_MR_RECV_IC_VALID | EFA_MR_RDMA_READ_IC_VALID |
			 EFA_MR_RDMA_RECV_IC_VALID;
	const struct {
		u16 attr;
		u16 value;
	} answers[] = {
		{ EFA_IB_ATTR_QUERY_MR_RESP_IC_ID_VALIDITY, ic->valid & known },
		{ EFA_IB_ATTR_QUERY_MR_RESP_RECV_IC_ID, ic->recv },
		{ EFA_IB_ATTR_QUERY_MR_RESP_RDMA_READ_IC_ID, ic->rdma_read },
		{ EFA_IB_ATTR_QUERY_MR_RESP_RDMA_RECV_IC_ID, ic->rdma_recv },
	};
	int i, err = 0;

	for (i = 0; !err && i < ARRAY_SIZE(answers); i++)
		err = uverbs_copy_to(attrs, answers[i].attr, &answers[i].value,
				     sizeof(answers[i].value));
	return err;
}

#define U16_OUT(id) UVERBS_ATTR_PTR_OUT(id, UVERBS_ATTR_TYPE(u16), UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(EFA_IB_METHOD_MR_QUERY,
			    UVERBS_ATTR_IDR(EFA_IB_ATTR_QUERY_MR_HANDLE,
					    UVERBS_OBJECT_MR,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    U16_OUT(EFA_IB_ATTR_QUERY_MR_RESP_IC_ID_VALIDITY),
			    U16_OUT(EFA_IB_ATTR_QUERY_MR_RESP_RECV_IC_ID),
			    U16_OUT(EFA_IB_ATTR_QUERY_MR_RESP_RDMA_READ_IC_ID),
			    U16_OUT(EFA_IB_ATTR_QUERY_MR_RESP_RDMA_RECV_IC_ID));

ADD_UVERBS_METHODS(efa_mr_object, UVERBS_OBJECT_MR,
		   &UVERBS_METHOD(EFA_IB_METHOD_MR_QUERY));

const struct uapi_definition efa_mr_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_MR, &efa_mr_object),
	{},
};
