#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Compiles probes.c against a kernel, and writes a header that defines
# HAVE_NAME for each section that has no error.
#
# usage: probe.sh KERNEL_RELEASE HEADER COMPILER [FLAG...]
set -eu

release=$1 header=$2
shift 2
probes=${0%/*}/probes.c

stop()
{
	echo "verbena: cannot build for Linux $release: $*" >&2
	exit 1
}

# Probes fail by hard errors alone, so no warning flag can change a result.
# Without this one, a broken toolchain would look like the oldest kernel.
"$@" -w -fsyntax-only -DPROBE_MUST_PASS "$probes" ||
	stop "the compiler cannot build an RDMA driver against these headers"

# One pass does the rest: each section poses as a file, which its errors name.
errors=$(sed 's/^#ifdef \(PROBE_.*\)/#if 1\n#line 1 "\1"/' "$probes" |
	"$@" -w -fsyntax-only -x c - 2>&1) || true

failed()
{
	case $errors in *"PROBE_$1:"*) return 0 ;; esac
	return 1
}

failed MUST_FAIL ||
	stop "the compiler accepts code that is wrong, so it cannot be probed"

{
	echo "/* What Linux $release has, as probe.sh found it. */"
	sed -n '/PROBE_MUST_/d; s/^#ifdef PROBE_//p' "$probes" |
		while read -r name; do
			failed "$name" || echo "#define HAVE_$name 1"
		done
} >"$header.tmp"
mv "$header.tmp" "$header"
