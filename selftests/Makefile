# SPDX-License-Identifier: GPL-2.0
#
#   make O=DIR [RDMA_CORE=PREFIX]         build the programs into DIR
#   make O=DIR FAMILIES=hns               only those for some NICs
#   make O=DIR check-abi KERNEL_UAPI=DIR  compare include/uapi with a kernel's
#
# See docs/selftests.md.

ifeq ($(O),)
$(error Name a build directory: make O=DIR)
endif

# "make -C" changes directory, but a relative path is meant from the caller's.
from_caller = $(abspath $(if $(filter /%,$1),$1,$(PWD)/$1))
out := $(call from_caller,$(O))

FAMILIES := efa mlx5 hns
sources := verbs/*.c kernel/*.c stress/*.c faults/*.c $(FAMILIES:%=%/*.c) \
	$(FAMILIES:%=abi/%_*.c)
programs := $(basename $(foreach pattern,$(sources),$(sort $(wildcard $(pattern)))))
library_objects := $(patsubst %.c,$(out)/obj/%.o,$(wildcard lib/*.c))

CFLAGS ?= -O2 -g
cflags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Werror -pthread -I. -I../include/uapi -I$(out)/obj
# A linked provider registers itself, so libibverbs loads none from the host.
libraries := ibverbs efa mlx5
ldflags := -Wl,--no-as-needed

ifneq ($(RDMA_CORE),)
prefix := $(call from_caller,$(RDMA_CORE))
libdir := $(prefix)/usr/lib/$(shell $(CC) -print-multiarch)
cflags += -isystem $(prefix)/usr/include
ldflags += -L$(libdir) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../rdma-core' \
	-Wl,--allow-shlib-undefined
bundled = $(libraries:%=$(out)/rdma-core/lib%.so.1)
endif

# Before rdma-core 51, libhns is only a plug-in and has no hnsdv.
ifneq ($(wildcard $(if $(libdir),$(libdir)/libhns.so,$(shell $(CC) -print-file-name=libhns.so))),)
libraries += hns
else
programs := $(filter-out hns/congestion,$(programs))
endif

objects := $(library_objects) $(programs:%=$(out)/obj/%.o)

compile := $(CC) $(cflags) $(CPPFLAGS) $(CFLAGS)

all: $(programs:%=$(out)/%) $(bundled) $(out)/run_kselftests.sh \
	$(out)/kselftest-list.txt

# Replace the target with $@.new only if they differ, to spare its dependents.
update = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# Each probe is an expression that compiles only with a new enough rdma-core.
probes := DATA_IN_ORDER QUERY_MR RDMA_WRITE SERVICE_LEVEL UNSOLICITED
probe_DATA_IN_ORDER := IBV_QUERY_QP_DATA_IN_ORDER_ALIGNED_128_BYTES
probe_QUERY_MR := sizeof(struct efadv_mr_attr)
probe_RDMA_WRITE := EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE
probe_SERVICE_LEVEL := offsetof(struct efadv_qp_init_attr, sl)
probe_UNSOLICITED := EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV
compiles = echo 'long probe = $1;' | \
	$(compile) -include infiniband/efadv.h -fsyntax-only -xc -

# Every object depends on this file, so a change of flags rebuilds them all.
$(out)/obj/probed.h: FORCE
	@mkdir -p $(@D)
	@$(call compiles,EFADV_WC_EX_WITH_SGID) || { \
		echo "The selftests need libibverbs-dev 44 or later." >&2; exit 1; }
	@{ echo '// $(compile) $(LDFLAGS)'; \
	$(foreach probe,$(probes), \
		$(call compiles,$(probe_$(probe))) 2>/dev/null; \
		echo "#define LIBRARY_HAS_$(probe) $$((!$$?))";) } >$@.new
	@$(update)

$(objects): $(out)/obj/%.o: %.c $(out)/obj/probed.h Makefile
	@mkdir -p $(@D)
	$(compile) -MD -MP -c -o $@ $<

$(out)/obj/libselftests.a: $(library_objects)
	$(RM) $@
	$(AR) rcs $@ $^

$(programs:%=$(out)/%): $(out)/%: $(out)/obj/%.o $(out)/obj/libselftests.a
	@mkdir -p $(@D)
	$(compile) $(ldflags) $(LDFLAGS) -o $@ $^ $(libraries:%=-l%)

# The chosen rdma-core travels with the programs, under its versioned names.
$(bundled): $(out)/rdma-core/%: $(libdir)/% $(out)/obj/probed.h
	@mkdir -p $(@D)
	cp $(realpath $<) $(@D)
	ln -sf $(notdir $(realpath $<)) $@

$(out)/run_kselftests.sh: run_kselftests.sh
	install -D $< $@

$(out)/kselftest-list.txt: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(programs) >$@.new
	@$(update)

check-abi:
	$(if $(KERNEL_UAPI),,$(error Name a kernel's include/uapi: KERNEL_UAPI=DIR))
	CC='$(CC)' abi/compare_headers.py $(call from_caller,$(KERNEL_UAPI))/rdma \
		$(wildcard ../include/uapi/verbena/*.h)

-include $(objects:.o=.d)

.PHONY: all check-abi FORCE
.DELETE_ON_ERROR:
