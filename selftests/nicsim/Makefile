# SPDX-License-Identifier: GPL-2.0
# make O=DIR [SANITIZE=1] [unit]: builds DIR/nicsim or DIR/unit-tests.

ifeq ($(O),)
$(error Name a directory for the output with O=DIR)
endif

CFLAGS ?= -O2 -g
flags := -std=gnu11 -D_GNU_SOURCE -I. -isystem include -I../../drivers \
	 -Wall -Wextra -Werror -Wno-unused-parameter -Wmissing-prototypes \
	 -Wshadow -Wvla $(CFLAGS)

# Each variant has its own objects, and a change of variant links again.
variant := plain
ifeq ($(SANITIZE),1)
variant := sanitized
flags += -fsanitize=address,undefined -fno-sanitize-recover=all
endif

objects = $(patsubst %.c,$(O)/$(variant)/%.o,$(wildcard $(1)))
models := $(call objects,control.c core/*.c pci/*.c transport/*.c efa/*.c)
main := $(call objects,main.c)
tests := $(call objects,tests/*.c)

.PHONY: all unit
all: $(O)/nicsim
unit: $(O)/unit-tests

$(O)/nicsim: $(main)
$(O)/unit-tests: $(tests)
$(O)/nicsim $(O)/unit-tests: $(models) $(O)/$(variant).variant
	$(CC) $(flags) $(LDFLAGS) -o $@ $(filter %.o,$^)

$(O)/$(variant).variant:
	@mkdir -p $(@D)
	@rm -f $(O)/*.variant
	@touch $@

$(O)/$(variant)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) -MD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(models) $(main) $(tests))
