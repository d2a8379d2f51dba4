/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_FEATURE_H
#define VERBENA_CORE_FEATURE_H

#include <linux/types.h>

/**
 * struct verbena_feature - One row of a driver's feature table
 * @needs: the capability bits that the device must all have
 * @reported: the bit that query_device then reports, if any
 * @objects: the kinds of object that take @flag, in the driver's own bits
 * @flag: what user space sets to ask for the feature, if anything
 * @encoding: what tells firmware of it
 *
 * Advertising and checking read the same row, so they cannot disagree. Of
 * several rows with one flag, the first that the device offers applies.
 */
struct verbena_feature {
	u64 needs;
	u64 reported;
	u32 objects;
	u32 flag;
	u32 encoding;
};

/* A driver's table, and the capabilities of one device. */
struct verbena_features {
	const struct verbena_feature *rows;
	size_t count;
	u64 caps;
};

u64 verbena_features_report(const struct verbena_features *features);
int verbena_features_encode(const struct verbena_features *features, u32 object,
			    u32 flags, u32 *encoding);

#endif
