# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds the demonstration's program into DIR.

O ?= .
CFLAGS ?= -O2 -g

$(O)/unsolicited_write: unsolicited_write.c
	$(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -o $@ $< -libverbs -lefa
