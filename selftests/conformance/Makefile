# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds the guest's puppet, and the type layouts for the host.

ifeq ($(O),)
$(error Name a directory for the output with O=DIR)
endif

CFLAGS ?= -O2 -g
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -MD -MP

headers_user := stdbool.h rdma/ib_user_verbs.h rdma/ib_user_ioctl_verbs.h \
	rdma/rdma_user_ioctl_cmds.h verbena/efa-abi.h linux/udmabuf.h puppet.h
flags_user := -I../../include/uapi

headers_efa := efa/fw/regs.h efa/fw/admin_defs.h
flags_efa := -isystem ../nicsim/include -I../../drivers

all: $(O)/puppet $(O)/user.btf $(O)/efa.btf

$(O)/puppet: puppet.c Makefile
	$(CC) $(flags) $(CFLAGS) -o $@ $<

$(O)/%.btf: Makefile
	$(CC) $(flags) -MT $@ $(flags_$*) $(addprefix -include ,$(headers_$*)) \
		-gbtf -fno-eliminate-unused-debug-types -c -o $@.o -xc /dev/null
	objcopy --dump-section .BTF=$@ $@.o

-include $(wildcard $(O)/*.d)

.PHONY: all
