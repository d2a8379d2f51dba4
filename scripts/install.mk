# SPDX-License-Identifier: GPL-2.0
# Installing, for operators and for debian/rules. With DESTDIR, it only copies.

PREFIX ?= /usr/local

version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
source-dir := $(DESTDIR)/usr/src/verbena-$(version)
share-dir := $(DESTDIR)$(PREFIX)/share/verbena-tools
man-dir := $(DESTDIR)$(PREFIX)/share/man
command := $(DESTDIR)$(PREFIX)/bin/verbena
# Tells our folders in /usr/src from those that others have put there.
marker := .made-by-make-install

module-sources = Makefile Kbuild dkms.conf scripts/install.mk \
	$(wildcard scripts/dkms/*) $(shell find drivers include \
	\( -name '*.[ch]' -o -name '*.sh' -o -name '*.py' -o -name '*.list' \
	-o -name Kbuild \) ! -name '*.mod.c' ! -name probed.h ! -name hnae3.h)

# The selftests are compiled where they run, against that host's rdma-core.
tool-sources = scripts/verbena $(wildcard scripts/host_tool/*.py) \
	$(addprefix scripts/dkms/,lib.sh read-config check-key) \
	selftests/Makefile selftests/run_kselftests.sh \
	$(wildcard include/uapi/verbena/*.h \
		$(patsubst %,selftests/%/*.[ch],lib verbs abi efa mlx5 hns))

# $(call copy,FILES,FOLDER) keeps paths, and of the modes only the x bit.
copy = umask 022 && rm -rf '$2' && install -d '$2' && \
	tar -c --mode=u+w,go=rX $1 | tar -x -p --no-same-owner -C '$2'

.PHONY: install install-source install-tools uninstall can-install

install: can-install
	@[ ! '$(source-dir)' -ef . ] || { echo "verbena: these sources are" \
		"DKMS's; run 'dkms install verbena/$(version)'" >&2; exit 1; }
	@[ ! -e '$(source-dir)' ] || [ -e '$(source-dir)/$(marker)' ] || { echo \
		"verbena: make install did not make $(source-dir);" \
		"run 'make uninstall' and move it away" >&2; exit 1; }
ifeq ($(DESTDIR),)
	@scripts/dkms/read-config >/dev/null
	@MAKEFLAGS= scripts/dkms/versions rehearse $(version)
endif
	@$(MAKE) -s install-source install-tools
	@touch '$(source-dir)/$(marker)'
ifeq ($(DESTDIR),)
	@MAKEFLAGS= scripts/dkms/install-modules $(version) $(KERNELS)
	@for old in /usr/src/verbena-*/$(marker); do old=$${old%/*}; \
		[ -e "/var/lib/dkms/verbena/$${old#*-}" ] || rm -rf "$$old"; done
endif

install-source: can-install
	@$(call copy,$(module-sources),$(source-dir))

install-tools: can-install
	@$(call copy,$(tool-sources),$(share-dir))
	@install -d '$(dir $(command))'
	@ln -sf ../share/verbena-tools/scripts/verbena '$(command)'
	@install -D -m 644 -t '$(man-dir)/man1' docs/man/verbena.1
	@install -D -m 644 -t '$(man-dir)/man5' docs/man/verbena.conf.5

uninstall: can-install
ifeq ($(DESTDIR),)
	@scripts/dkms/versions remove
endif
	@for ours in '$(DESTDIR)'/usr/src/verbena-*/$(marker); do \
		[ ! -e "$$ours" ] || rm -rf "$${ours%/*}"; done
	@rm -rf '$(share-dir)' '$(command)' '$(man-dir)/man1/verbena.1' \
		'$(man-dir)/man5/verbena.conf.5'

can-install:
ifeq ($(DESTDIR),)
	@[ "$$(id -u)" = 0 ] || { echo "verbena: this takes root" >&2; exit 1; }
	@command -v dkms >/dev/null || \
		{ echo "verbena: dkms is not installed" >&2; exit 1; }
	@! dpkg-query -S '/usr/src/verbena-*' >/dev/null 2>&1 || { echo \
		"verbena: verbena-dkms is installed; use apt" >&2; exit 1; }
endif
