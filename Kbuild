# SPDX-License-Identifier: GPL-2.0

verbena-hosted := efa hns $(if $(CONFIG_MLX5_CORE),mlx5)
export VERBENA_DRIVERS := $(filter $(or $(DRIVERS),%),$(verbena-hosted))
verbena-dirs := $(addprefix drivers/,core $(VERBENA_DRIVERS))
verbena-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)
export VERBENA_COMPAT := -include $(src)/drivers/compat/compat.h

subdir-ccflags-y := -I$(src)/drivers -I$(src)/include/uapi $(VERBENA_COMPAT)
subdir-ccflags-y += -I$(obj)/drivers/compat -DVERBENA_VERSION='$(verbena-version)'

subdir-y := drivers/compat
obj-m := $(addsuffix /,$(verbena-dirs))

# The kernel is probed before anything is compiled.
$(addprefix $(obj)/,$(verbena-dirs)): $(obj)/drivers/compat

PHONY += verbena-check-kernel
verbena-check-kernel:
	$(Q)$(src)/scripts/dkms/check-kernel $(KERNELRELEASE) $(abspath $(objtree))

$(obj)/drivers/compat: verbena-check-kernel
