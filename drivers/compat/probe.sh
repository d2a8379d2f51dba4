#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Compiles each section of probes.c against a kernel, and writes a header that
# defines HAVE_NAME for those that compile.
#
# usage: probe.sh KERNEL_RELEASE HEADER COMPILER [FLAG...]
set -eu

release=$1 header=$2
shift 2
probes=${0%/*}/probes.c

# Probes fail by hard errors alone, so no warning flag can change a result.
compile()
{
	name=$1
	shift
	"$@" -w -fsyntax-only "-DPROBE_$name" "$probes"
}

stop()
{
	echo "verbena: cannot build for Linux $release: $*" >&2
	exit 1
}

# Without these two, a broken toolchain would look like the oldest kernel.
compile MUST_PASS "$@" ||
	stop "the compiler cannot build an RDMA driver against these headers"
if compile MUST_FAIL "$@" 2>/dev/null; then
	stop "the compiler accepts code that is wrong, so it cannot be probed"
fi

{
	echo "/* What Linux $release has, as probe.sh found it. */"
	sed -n '/PROBE_MUST_/d; s/^#ifdef PROBE_//p' "$probes" |
		while read -r name; do
			if compile "$name" "$@" 2>/dev/null; then
				echo "#define HAVE_$name 1"
			fi
		done
} >"$header.tmp"
mv "$header.tmp" "$header"
