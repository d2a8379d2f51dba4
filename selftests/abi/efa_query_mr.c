// SPDX-License-Identifier: GPL-2.0
/* The ioctl method that reports an MR's interconnect IDs. */
#include <string.h>

#include "lib/buffer.h"
#include "lib/efa_uverbs.h"

#define KNOWN_VALIDITY                           \
	(EFA_QUERY_MR_VALIDITY_RECV_IC_ID |      \
	 EFA_QUERY_MR_VALIDITY_RDMA_READ_IC_ID | \
	 EFA_QUERY_MR_VALIDITY_RDMA_RECV_IC_ID)

/* The validity mask comes first, then the three IDs. */
#define OUTPUTS 4

struct query {
	struct raw_context raw;
	struct ib_uverbs_attr attrs[OUTPUTS + 1];
	struct {
		uint16_t value;
		uint8_t guard[6];
	} outputs[OUTPUTS];
};

static void set_up(struct query *query)
{
	uint32_t mr;

	query->raw = raw_open();
	assert_ok(uverbs_reg_mr(&query->raw.file, query->raw.pd, &mr, NULL));
	memset(query->outputs, POISON, sizeof(query->outputs));
	for (int i = 0; i < OUTPUTS; i++)
		query->attrs[i] = uverbs_attr_out(
			EFA_IB_ATTR_QUERY_MR_RESP_IC_ID_VALIDITY + i,
			&query->outputs[i].value, sizeof(uint16_t));
	query->attrs[OUTPUTS] =
		uverbs_attr_handle(EFA_IB_ATTR_QUERY_MR_HANDLE, mr);
}

/* Run a copy of the query with @count attributes, one of them replaced. */
static int run_changed(const struct query *query, size_t count, int index,
		       struct ib_uverbs_attr replacement)
{
	struct ib_uverbs_attr attrs[OUTPUTS + 1];

	memcpy(attrs, query->attrs, sizeof(attrs));
	attrs[index] = replacement;
	return uverbs_method(&query->raw.file, UVERBS_OBJECT_MR,
			     EFA_IB_METHOD_MR_QUERY, attrs, count);
}

static void writes_each_output_and_no_more(void)
{
	struct query query;

	set_up(&query);
	assert_ok(uverbs_method(&query.raw.file, UVERBS_OBJECT_MR,
				EFA_IB_METHOD_MR_QUERY, query.attrs,
				OUTPUTS + 1));
	assert_eq(query.outputs[0].value & ~KNOWN_VALIDITY, 0);
	for (int i = 0; i < OUTPUTS; i++) {
		test_step("output %d", i);
		assert_true(query.attrs[i].flags & UVERBS_ATTR_F_VALID_OUTPUT);
		assert_filled(query.outputs[i].guard,
			      sizeof(query.outputs[i].guard), POISON);
	}
}

static void bad_outputs_are_refused(void)
{
	struct query query;

	set_up(&query);
	for (int i = 0; i < OUTPUTS; i++) {
		struct ib_uverbs_attr too_short = query.attrs[i];
		struct ib_uverbs_attr unmapped = query.attrs[i];

		test_step("output %d", i);
		too_short.len--;
		unmapped.data = 0;
		assert_errno(run_changed(&query, OUTPUTS + 1, i, too_short),
			     EINVAL);
		assert_errno(run_changed(&query, OUTPUTS + 1, i, unmapped),
			     EFAULT);
		/* The handle takes its place, so the output is missing. */
		assert_errno(run_changed(&query, OUTPUTS, i,
					 query.attrs[OUTPUTS]),
			     EINVAL);
	}
}

static void handle_must_be_an_mr(void)
{
	struct ib_uverbs_attr pd;
	struct query query;

	set_up(&query);
	pd = uverbs_attr_handle(EFA_IB_ATTR_QUERY_MR_HANDLE, query.raw.pd);
	assert_errno(run_changed(&query, OUTPUTS + 1, OUTPUTS, pd), EINVAL);
	assert_filled(query.outputs, sizeof(query.outputs), POISON);
}

const struct test tests[] = {
	TEST(writes_each_output_and_no_more),
	TEST(bad_outputs_are_refused),
	TEST(handle_must_be_an_mr),
	{},
};
