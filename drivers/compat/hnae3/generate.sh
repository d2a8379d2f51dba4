#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Writes hnae3.h for a kernel that need not be running. If it cannot, it says
# why in one line, removes HEADER and fails. Without HEADER it only checks.
#
# usage: generate.sh KERNEL_RELEASE KDIR [HEADER]
# KMODULES and KIMAGE name the kernel's modules and image, if not installed.
set -u

release=$1 kdir=$2 header=${3-}
here=${0%/*}
modules=${KMODULES:-/lib/modules/$release}
folder=drivers/net/ethernet/hisilicon/hns3

skip()
{
	echo "verbena: skipping hns-roce-hw-v2 for Linux $release: $*" >&2
	[ -z "$header" ] || rm -f "$header"
	exit 1
}

# It does not ask modinfo: depmod may not have run for a new kernel yet.
find_module()
{
	other=$(find "$modules/updates" "$modules/extra" "$modules/weak-updates" \
		-name 'hnae3.ko*' 2>/dev/null | head -n 1)
	[ -z "$other" ] || skip "$other replaces the kernel's hnae3"

	for place in "$kdir" "$modules/kernel"; do
		for suffix in '' .xz .zst .gz; do
			module=$place/$folder/hnae3.ko$suffix
			[ ! -f "$module" ] || return 0
		done
	done
	skip "there is no hnae3.ko in $modules; is that kernel installed?"
}

case $(grep -s '^CONFIG_HNS3=' "$kdir/include/config/auto.conf") in
*=m) find_module ;;
*=y) module= ;;
*) skip "it has no hns3" ;;
esac
grep -qsw hnae3_register_client "$kdir/Module.symvers" ||
	skip "its Module.symvers lacks hnae3_register_client"
command -v python3 >/dev/null || skip "python3 is not installed"

text=$(python3 -B "$here/generate.py" "$release" "$here/wanted.list" \
	"$module" "$kdir/vmlinux" "${KIMAGE:-/boot/vmlinuz-$release}" \
	"$modules/vmlinuz" 2>&1) || skip "$(printf '%s\n' "$text" | tail -n 1)"

# An unchanged header keeps its date, so that nothing is compiled again.
[ -n "$header" ] && [ "$text" != "$(cat "$header" 2>/dev/null)" ] || exit 0
printf '%s\n' "$text" >"$header.tmp" && mv "$header.tmp" "$header" && exit 0
skip "$header cannot be written"
