/* SPDX-License-Identifier: GPL-2.0 */
/* The cases about memory regions that hold for every NIC with RDMA read. */
#ifndef SELFTESTS_REGION_CASES_H
#define SELFTESTS_REGION_CASES_H

#include "backing.h"
#include "rdma.h"

/* The program that lists these cases supplies the QPs that read. */
struct pair reading_pair(void);

void unaligned_start_and_end(void);

/* An iova that is aligned differently must make the driver use small pages. */
void huge_pages(long iova_skew);
void dmabuf(long pages);

/* Register a region whose page list has @pages entries, read it and drop it. */
void assert_page_list_works(const struct pair *pair, size_t pages);

/* A readable region of at least @pages small pages, that takes little memory. */
struct buffer register_large(struct ibv_pd *pd, size_t pages);

#endif
