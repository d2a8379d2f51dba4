# SPDX-License-Identifier: GPL-2.0
# make O=DIR [MLX5_IFC=DIR] [SANITIZE=1] [unit]: builds DIR/nicsim or
# DIR/unit-tests. MLX5_IFC is include/linux/mlx5 of Linux 6.12's headers.
# make O=DIR MLX5_IFC=DIR CC=clang fuzzers: builds DIR/fuzz-*.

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
ifeq ($(MAKECMDGOALS),fuzzers)
variant := fuzzed
flags += -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	 -Wno-c23-extensions -Wno-missing-field-initializers
endif

ifeq ($(MLX5_IFC),)
$(info Leaving out the mlx5 model: MLX5_IFC names no folder with mlx5_ifc.h)
variant := $(variant)-no-mlx5
left_out := mlx5/% tests/mlx5_%
else
flags += -DWITH_MLX5 -idirafter $(MLX5_IFC)
endif

sources = $(filter-out $(left_out),$(wildcard $(1)))
objects = $(patsubst %.c,$(O)/$(variant)/%.o,$(call sources,$(1)))
models := $(call objects,control.c fault_settings.c core/*.c pci/*.c \
			 transport/*.c efa/*.c mlx5/*.c hns/*.c)
main := $(call objects,main.c)
tests := $(call objects,tests/*.c)
rigs := $(call objects,tests/checks.c tests/machine.c tests/*_rig.c \
		       tests/efa_endpoint.c)
fuzz := $(call objects,fuzz/*.c)
decoders := messages commands wqes
fuzzers := $(decoders:%=$(O)/fuzz-%)

.PHONY: all unit fuzzers
all: $(O)/nicsim
unit: $(O)/unit-tests
fuzzers: $(fuzzers)

$(O)/nicsim: $(main)
$(O)/unit-tests: $(tests)
$(fuzzers): $(O)/fuzz-%: $(O)/$(variant)/fuzz/%.o $(rigs) \
	$(filter-out $(addprefix %/,$(decoders:=.o)),$(fuzz))
$(O)/nicsim $(O)/unit-tests $(fuzzers): $(models) $(O)/$(variant).variant
	$(CC) $(flags) $(LDFLAGS) -o $@ $(filter %.o,$^)

$(O)/$(variant).variant:
	@mkdir -p $(@D)
	@rm -f $(O)/*.variant
	@touch $@

$(O)/$(variant)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) -MD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(models) $(main) $(tests) $(fuzz))
