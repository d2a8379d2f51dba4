# SPDX-License-Identifier: GPL-2.0
#
#   make O=DIR [KDIR=HEADERS]   add the module of kernel/verbs to DIR's programs

ifeq ($(O),)
$(error Name the selftests' build directory: make O=DIR)
endif

KDIR ?= /lib/modules/$(shell uname -r)/build

out := $(abspath $(if $(filter /%,$(O)),$(O),$(PWD)/$(O)))
release := $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
tree := $(out)/obj/module-$(release)

# To kbuild, O would name the kernel's own build directory.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
unexport O

# Older kernels build a module only where its sources are.
.PHONY: all
all:
	$(if $(release),,$(error No kernel headers in $(KDIR)))
	mkdir -p $(tree)
	ln -sf $(abspath Kbuild $(wildcard *.[ch]) ../cases.h) $(tree)
	$(MAKE) -C $(KDIR) M=$(tree) modules
	install -D -m 644 $(tree)/verbena_kverbs.ko \
		$(out)/kernel/verbena_kverbs-$(release).ko
