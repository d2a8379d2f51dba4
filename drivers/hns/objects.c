// SPDX-License-Identifier: GPL-2.0
/* What all objects have: a number, and for most a context in firmware. */
#include <core/udata.h>

#include "hns.h"

/* The kinds that one command creates, and one destroys. */
static const struct {
	u8 create;
	u8 destroy;
	u8 table;
} contexts[HNS_KIND_COUNT] = {
	[HNS_SRQ] = { HNS_MAIL_CREATE_SRQ, HNS_MAIL_DESTROY_SRQ,
		      HNS_SRQ_TABLE },
	[HNS_CQ] = { HNS_MAIL_CREATE_CQ, HNS_MAIL_DESTROY_CQ, HNS_CQ_TABLE },
	[HNS_MR] = { HNS_MAIL_CREATE_MR, HNS_MAIL_DESTROY_MR, HNS_MR_TABLE },
};

static void init_pool(struct hns_pool *pool, const struct hns_range *range,
		      u32 bank_count)
{
	u32 i;

	mutex_init(&pool->lock);
	pool->bank_count = bank_count;
	pool->bank_size = range->count / bank_count;
	for (i = 0; i < bank_count; i++) {
		struct hns_bank *bank = &pool->banks[i];

		ida_init(&bank->taken);
		bank->first =
			(range->reserved + bank_count - 1 - i) / bank_count;
		bank->next = bank->first;
		bank->load = bank->first;
	}
}

void hns_pools_init(struct hns_dev *dev)
{
	const struct hns_caps *caps = &dev->fw.caps;

	init_pool(&dev->pools[HNS_QP], &caps->qps, HNS_QP_BANKS);
	init_pool(&dev->pools[HNS_CQ], &caps->cqs, HNS_CQ_BANKS);
	init_pool(&dev->pools[HNS_SRQ], &caps->srqs, 1);
	init_pool(&dev->pools[HNS_MR], &caps->mrs, 1);
	init_pool(&dev->pools[HNS_PD], &caps->pds, 1);
	init_pool(&dev->pools[HNS_XRCD], &caps->xrcds, 1);
}

void hns_pools_destroy(struct hns_dev *dev)
{
	struct hns_pool *pool;
	u32 i;

	for (pool = dev->pools; pool < dev->pools + HNS_KIND_COUNT; pool++) {
		for (i = 0; i < pool->bank_count; i++)
			ida_destroy(&pool->banks[i].taken);
	}
}

static struct hns_bank *emptiest_bank(struct hns_pool *pool,
				      unsigned long allowed)
{
	struct hns_bank *best = NULL;
	unsigned int i;

	for_each_set_bit(i, &allowed, pool->bank_count) {
		if (!best || pool->banks[i].load < best->load)
			best = &pool->banks[i];
	}
	return best && best->load < pool->bank_size ? best : NULL;
}

static int take_from_banks(struct hns_pool *pool, unsigned long banks,
			   bool rotates)
{
	u32 last = pool->bank_size - 1;
	struct hns_bank *bank;
	int index;

	lockdep_assert_held(&pool->lock);

	bank = emptiest_bank(pool, banks);
	if (!bank)
		return -ENOMEM;

	index = ida_alloc_range(&bank->taken, bank->next, last, GFP_KERNEL);
	if (index == -ENOSPC)
		index = ida_alloc_range(&bank->taken, bank->first, last,
					GFP_KERNEL);
	if (index < 0)
		return -ENOMEM;

	if (rotates)
		bank->next = index < last ? index + 1 : bank->first;
	bank->load++;
	return index * pool->bank_count + (bank - pool->banks);
}

/* Returns the number, or -ENOMEM. */
static int take_number(struct hns_pool *pool, unsigned long banks, bool rotates)
{
	int number;

	/* With no loads to compare, the IDA's own lock is enough. */
	if (pool->bank_count == 1) {
		number = ida_alloc_range(&pool->banks->taken,
					 pool->banks->first,
					 pool->bank_size - 1, GFP_KERNEL);
		return number < 0 ? -ENOMEM : number;
	}

	mutex_lock(&pool->lock);
	number = take_from_banks(pool, banks, rotates);
	mutex_unlock(&pool->lock);
	return number;
}

static void return_number(struct hns_pool *pool, u32 number)
{
	struct hns_bank *bank = &pool->banks[number % pool->bank_count];

	if (pool->bank_count == 1) {
		ida_free(&bank->taken, number);
		return;
	}

	mutex_lock(&pool->lock);
	ida_free(&bank->taken, number / pool->bank_count);
	bank->load--;
	mutex_unlock(&pool->lock);
}

static struct hns_table *table_of(struct hns_dev *dev, enum hns_kind kind)
{
	return contexts[kind].create ? &dev->fw.tables[contexts[kind].table] :
				       NULL;
}

/**
 * hns_object_add() - Give an object a number, and room for its context
 * @dev: the device
 * @object: receives the number
 * @kind: what it is; a QP finds its room by itself
 * @banks: a bit for each bank that will do
 *
 * Return: 0 or an errno.
 */
int hns_object_add(struct hns_dev *dev, struct hns_object *object,
		   enum hns_kind kind, unsigned long banks)
{
	struct hns_table *table = table_of(dev, kind);
	struct hns_pool *pool = &dev->pools[kind];
	int number, err;

	/* A QP's number rests, so that stray packets do not find its heir. */
	number = take_number(pool, banks, kind == HNS_QP);
	if (number < 0)
		return verbena_refuse(dev, number, "no number is free");

	object->kind = kind;
	object->number = number;
	err = table ? hns_table_get(&dev->fw, table, number, NULL) : 0;
	if (err)
		return_number(pool, number);
	return err;
}

void hns_object_remove(struct hns_dev *dev, struct hns_object *object)
{
	struct hns_table *table = table_of(dev, object->kind);

	if (object->is_held)
		return;
	if (table)
		hns_table_put(&dev->fw, table, object->number);
	return_number(&dev->pools[object->kind], object->number);
}

/* An object that firmware may have made despite an error is held. */
int hns_object_create(struct hns_dev *dev, struct hns_object *object,
		      const __le32 *context)
{
	int err = hns_mail_send(&dev->fw, contexts[object->kind].create,
				object->number, context, HNS_CONTEXT_SIZE);

	if (hns_outcome_is_unknown(&dev->fw, err))
		hns_hold(object);
	return err;
}

/* After a refusal, if there is no caller who could. */
bool hns_should_ask_again(struct hns_dev *dev, int err, struct ib_udata *udata)
{
	return err && err != -EBUSY && !hns_outcome_is_unknown(&dev->fw, err) &&
	       verbena_is_teardown(udata);
}

/**
 * hns_settle_destroy() - Decide how a destroy verb goes on
 * @dev: the device
 * @object: what the verb destroys
 * @err: the outcome of its command
 * @udata: the verb's driver data
 *
 * Return: @err if the object stays with a caller who can try again. Otherwise
 * 0, with the object held if firmware still has it.
 */
int hns_settle_destroy(struct hns_dev *dev, struct hns_object *object, int err,
		       struct ib_udata *udata)
{
	if (!err || hns_has_forgotten(&dev->fw))
		return 0;

	if (!hns_is_down(&dev->fw)) {
		if (!verbena_is_teardown(udata))
			return err;
		dev_warn_ratelimited(
			dev->fw.dev,
			"firmware keeps an object; its memory stays in use\n");
	}
	hns_hold(object);
	return 0;
}

/* Returns as hns_settle_destroy() does. */
int hns_object_destroy(struct hns_dev *dev, struct hns_object *object,
		       struct ib_udata *udata)
{
	u8 opcode = contexts[object->kind].destroy;
	int err;

	if (object->is_held)
		return 0;

	err = hns_mail_send(&dev->fw, opcode, object->number, NULL, 0);
	if (hns_should_ask_again(dev, err, udata))
		err = hns_mail_send(&dev->fw, opcode, object->number, NULL, 0);
	return hns_settle_destroy(dev, object, err, udata);
}
