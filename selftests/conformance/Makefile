# SPDX-License-Identifier: GPL-2.0
# make O=DIR MLX5_IFC=DIR builds the guest's puppet, and the type layouts for
# the host. MLX5_IFC is include/linux/mlx5 of the newest kernel's headers.

ifeq ($(O),)
$(error Name a directory for the output with O=DIR)
endif

CFLAGS ?= -O2 -g
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -MD -MP

headers_user := stdbool.h rdma/ib_user_verbs.h rdma/ib_user_ioctl_verbs.h \
	rdma/rdma_user_ioctl_cmds.h rdma/rdma_netlink.h rdma/ib_user_mad.h \
	verbena/efa-abi.h rdma/mlx5-abi.h rdma/mlx5_user_ioctl_cmds.h \
	verbena/hns-abi.h linux/udmabuf.h puppet.h
flags_user := -I../../include/uapi

headers_efa := efa/fw/regs.h efa/fw/admin_defs.h
flags_efa := -isystem ../nicsim/include -I../../drivers

headers_mlx5 := stdbool.h mlx5/ifc.h
flags_mlx5 := -I../nicsim -isystem ../nicsim/include -idirafter $(MLX5_IFC)

headers_hns := $(addprefix hns/fw/,regs.h command_defs.h context_defs.h \
	queue_defs.h)
flags_hns := $(flags_efa)

all: guest $(O)/user.btf $(O)/efa.btf $(O)/hns.btf \
	$(if $(MLX5_IFC),$(O)/mlx5.btf)
guest: $(O)/puppet

$(O)/puppet: puppet.c Makefile
	$(CC) $(flags) $(CFLAGS) -o $@ $<

$(O)/%.btf: Makefile
	$(CC) $(flags) -MT $@ $(flags_$*) $(addprefix -include ,$(headers_$*)) \
		-gbtf -fno-eliminate-unused-debug-types -c -o $@.o -xc /dev/null
	objcopy --dump-section .BTF=$@ $@.o

-include $(wildcard $(O)/*.d)

.PHONY: all guest
