// SPDX-License-Identifier: GPL-2.0
/* Address handles. Any address gets one; sending shows whether it is there. */
#include <string.h>

#include "efa/command.h"

u16 efa_ah_number(struct efa *efa, const struct efa_domain *pd,
		  const struct gid *gid)
{
	const struct table *table = &efa->objects[EFA_AHS];

	for (u32 slot = 0, seen = 0; seen < table->used; slot++) {
		const struct efa_ah *ah = table_get(table, slot);

		if (!ah)
			continue;
		if (ah->pd == pd && gid_equal(&ah->gid, gid))
			return EFA_AH_BASE + slot;
		seen++;
	}
	return EFA_CQE_UNKNOWN_AH;
}

enum efa_admin_status efa_create_ah(struct efa_command *command)
{
	const struct efa_cmd_create_ah *in = &command->in.create_ah;
	struct table *table = &command->efa->objects[EFA_AHS];
	struct efa_domain *pd;
	struct efa_ah *ah;
	struct gid gid;
	u32 slot;

	if (in->reserved)
		return efa_reserved_violation(command);
	pd = efa_find(command, EFA_PDS, le16toh(in->pd));
	if (!pd)
		return EFA_ADMIN_BAD_PARAMETER;

	memcpy(&gid, in->gid, sizeof(gid));
	slot = efa_ah_number(command->efa, pd, &gid) - EFA_AH_BASE;
	ah = table_get(table, slot);
	if (!ah) {
		ah = table_alloc(table, sizeof(*ah), &slot);
		if (!ah)
			return EFA_ADMIN_NO_RESOURCES;
		ah->gid = gid;
		ah->pd = pd;
		pd->users++;
	}
	ah->creations++;
	command->out.number.number = htole16(EFA_AH_BASE + slot);
	return EFA_ADMIN_OK;
}

void efa_free_ah(struct efa *efa, u32 slot)
{
	struct efa_ah *ah = table_get(&efa->objects[EFA_AHS], slot);

	ah->pd->users--;
	table_free(&efa->objects[EFA_AHS], slot);
}

enum efa_admin_status efa_destroy_ah(struct efa_command *command)
{
	u16 number = le16toh(command->in.destroy_ah.ah);
	u16 pd = le16toh(command->in.destroy_ah.pd);
	struct efa_ah *ah = efa_find(command, EFA_AHS, number);

	if (!ah)
		return EFA_ADMIN_BAD_PARAMETER;
	if (ah->pd->number != pd)
		return efa_violation(command, "AH %#x is not in PD %#x", number,
				     pd);
	if (!--ah->creations)
		efa_free_ah(command->efa, number - EFA_AH_BASE);
	return EFA_ADMIN_OK;
}
