/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_UDATA_H
#define VERBENA_CORE_UDATA_H

#include <rdma/uverbs_ioctl.h>

/**
 * verbena_is_teardown() - Tell whether a destroy verb has no caller to fail to
 * @udata: the verb's driver data, or NULL from the kernel, which takes no error
 *
 * When a file is closed or a device removed, ib_uverbs destroys what is left
 * with a bundle that carries no request. It cannot keep an object that the
 * driver refuses to destroy then: it warns, and leaves dangling pointers.
 *
 * Return: true for such a destroy, false for one that a system call asked for.
 */
static inline bool verbena_is_teardown(struct ib_udata *udata)
{
	const struct uverbs_attr_bundle *attrs;

	if (!udata)
		return true;

	attrs = rdma_udata_to_uverbs_attr_bundle(udata);
	return !attrs->ucore.inlen &&
	       bitmap_empty(attrs->attr_present, UVERBS_API_ATTR_BKEY_LEN);
}

#endif
