# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds the benchmark's program into DIR.

O ?= .
CFLAGS ?= -O2 -g

$(O)/create_qp: create_qp.c
	$(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -o $@ $< -libverbs
