// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/export.h>

#include "feature.h"

static bool offered(const struct verbena_features *features,
		    const struct verbena_feature *row)
{
	return (features->caps & row->needs) == row->needs;
}

/**
 * verbena_features_report() - Collect the feature bits for query_device
 * @features: the device's features
 *
 * Return: the reported bits of all rows that the device offers.
 */
u64 verbena_features_report(const struct verbena_features *features)
{
	const struct verbena_feature *row = features->rows;
	u64 reported = 0;

	for (; row < features->rows + features->count; row++) {
		if (offered(features, row))
			reported |= row->reported;
	}
	return reported;
}
EXPORT_SYMBOL_GPL(verbena_features_report);

/**
 * verbena_features_encode() - Check an object's flags and translate them
 * @features: the device's features
 * @object: the kind of object that is being created
 * @flags: what user space asks for
 * @encoding: receives the same for firmware
 *
 * Return: 0, or -EOPNOTSUPP if a flag is unknown, is not meant for @object or
 * needs a capability that the device lacks.
 */
int verbena_features_encode(const struct verbena_features *features, u32 object,
			    u32 flags, u32 *encoding)
{
	const struct verbena_feature *row = features->rows;

	*encoding = 0;
	for (; row < features->rows + features->count; row++) {
		if ((flags & row->flag) && (row->objects & object) &&
		    offered(features, row)) {
			*encoding |= row->encoding;
			flags &= ~row->flag;
		}
	}
	return flags ? -EOPNOTSUPP : 0;
}
EXPORT_SYMBOL_GPL(verbena_features_encode);
