/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EFA_FW_PAGE_LIST_H
#define EFA_FW_PAGE_LIST_H

#include <core/pages.h>

#include "fw.h"

int efa_register_pages(struct efa_fw *fw, const struct verbena_pages *pages,
		       struct efa_cmd_reg_mr *cmd,
		       struct efa_reply_reg_mr *reply);

#endif
