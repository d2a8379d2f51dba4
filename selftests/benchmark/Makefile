# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds verbs_bench into DIR. See docs/performance.md.

O ?= .
CFLAGS ?= -O2 -g

sources := $(wildcard *.c)

$(O)/verbs_bench: $(sources) $(wildcard *.h) ../kernel/cases.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow \
		-Wmissing-prototypes -Werror -pthread -I.. $(CFLAGS) -o $@ \
		$(sources) -libverbs -lefa
