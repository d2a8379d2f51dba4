# SPDX-License-Identifier: GPL-2.0
# make O=DIR MPI=PREFIX builds the workloads' programs into DIR. PREFIX holds
# Open MPI's include/ and lib/.

O ?= .
MPI ?= /usr/lib/x86_64-linux-gnu/openmpi
CFLAGS ?= -O2 -g

.PHONY: all
all: $(O)/dmabuf_rdma $(O)/mpi_ranks

$(O)/dmabuf_rdma: LDLIBS := -libverbs -lefa

# What libmpi itself needs is there only where the program runs.
$(O)/mpi_ranks: LDLIBS := -L$(MPI)/lib -lmpi -Wl,--allow-shlib-undefined
$(O)/mpi_ranks: CPPFLAGS := -isystem $(MPI)/include

$(O)/%: %.c
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror $(CPPFLAGS) \
		$(CFLAGS) -o $@ $< $(LDLIBS)
