# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
PYTHON ?= python3

.PHONY: modules clean kernel-headers demo lint test test-all conformance \
	coverage fuzz bench benchmark deb help

modules clean: kernel-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

kernel-headers:
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR):" \
			"install linux-headers-VERSION, or set KDIR." >&2; \
		exit 1; }

include scripts/install.mk

deb:
	@$(PYTHON) -m selftests.lab.packages $(or $(OUT),dist)

demo lint conformance:
	@$(PYTHON) -m selftests.$@

bench:
	@$(PYTHON) -m selftests.benchmark $(if $(NIC),--nic $(NIC)) \
		$(if $(PART),--part $(PART)) $(if $(OUT),--out '$(OUT)')

benchmark:
	@$(PYTHON) -m selftests.benchmark.scc

coverage:
	@$(PYTHON) -m selftests.coverage $(if $(NIC),--nic $(NIC))

fuzz:
	@$(PYTHON) -m selftests.fuzz $(if $(TARGET),--target $(TARGET)) \
		$(if $(DURATION),--seconds $(DURATION))

test:
	@$(PYTHON) -m selftests.suite $(TESTS)

test-all:
	@$(PYTHON) -m selftests.suite --all $(TESTS)

help:
	@echo 'modules      build for the running kernel, or for KDIR (default)'
	@echo '             DRIVERS="NAME..." builds only those folders of drivers/'
	@echo 'clean        remove what that built'
	@echo 'install      the drivers through DKMS, and the verbena command'
	@echo 'uninstall    remove those, and bring back the in-tree drivers'
	@echo 'deb          build the Debian packages into dist/, or into OUT'
	@echo 'demo         dkms install, then traffic between two guests'
	@echo 'test         the linters and the quick tests; TESTS=PATTERN selects'
	@echo 'test-all     every test, on every kernel'
	@echo 'lint         the linters and type checkers alone'
	@echo 'conformance  compare what our driver and the in-tree one do'
	@echo 'coverage     line coverage on the debug kernel; NIC=efa, mlx5 or hns selects'
	@echo 'fuzz         libFuzzer on the models; TARGET selects, DURATION is in seconds'
	@echo 'bench        count and time each verb under both drivers; NIC and PART select'
	@echo 'benchmark    time create_qp on the HIP08 model under both drivers'
