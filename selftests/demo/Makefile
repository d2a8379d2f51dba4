# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds the demonstration's programs into DIR.

O ?= .
CFLAGS ?= -O2 -g

.PHONY: all
all: $(O)/unsolicited_write $(O)/counted_qps

$(O)/unsolicited_write: LDLIBS := -lefa

$(O)/%: %.c
	$(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -o $@ $< -libverbs $(LDLIBS)
