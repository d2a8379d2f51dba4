# SPDX-License-Identifier: GPL-2.0

verbena-dirs := drivers/core drivers/efa
verbena-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)
compat-flags := -include $(src)/drivers/compat/compat.h

obj-m := $(addsuffix /,$(verbena-dirs))

subdir-ccflags-y := -I$(src)/drivers -I$(src)/include/uapi $(compat-flags)
subdir-ccflags-y += -I$(obj)/drivers/compat -DVERBENA_VERSION='$(verbena-version)'

# Probe the kernel before anything is compiled. The command names the kernel,
# so building for another one probes again.
probed := drivers/compat/probed.h

quiet_cmd_probe = PROBE   $(KERNELRELEASE)
      cmd_probe = $(CONFIG_SHELL) $< $(KERNELRELEASE) $@ \
		  $(CC) $(subst $(compat-flags),,$(c_flags))

$(obj)/$(probed): $(src)/drivers/compat/probe.sh $(src)/drivers/compat/probes.c \
		  $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(verbena-dirs)): $(obj)/$(probed)
targets += $(probed)
