#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run the selftests that lie next to this script, as one nested KTAP stream.
set -u

readonly SKIPPED=4 ABANDONED=5 END_MARK="--- exit status "
here=$(dirname "$(readlink -f "$0")")

usage() {
	cat <<-EOF
		Usage: ${0##*/} [--list] [SUBJECT | PROGRAM[:CASE]]...

		Runs every program, or those named, as in: efa verbs/cq efa/rdma:read

		  RDMA_DEV      the device (default: the first)
		  RDMA_GID      the GID index (default: 0)
		  RDMA_DRIVER   the driver that must be loaded: verbena (default) or intree
		  RDMA_DISRUPT  1 allows cases that unbind the device or tune the kernel
		  TEST_TIMEOUT  seconds until a case counts as hung (default: 180)
	EOF
}

refuse() {
	echo "${0##*/}: $1" >&2
	exit 2
}

# Append to "selected" what the argument $1 names.
select_programs() {
	local program count=${#selected[@]}

	for program in "${programs[@]}"; do
		case $1 in
		"$program" | "$program":?*) selected+=("$1") ;;
		"${program%/*}") selected+=("$program") ;;
		esac
	done
	((${#selected[@]} > count)) || refuse "nothing is called $1; see --list"
}

# Run PROGRAM[:CASE] with its output indented, and return its status. A case
# that is stuck in the kernel keeps the pipe open, so a line marks the end.
run_nested() {
	local cases=() line

	[[ $1 == *:* ]] && cases=("${1#*:}")
	{
		"$here/${1%%:*}" "${cases[@]}" 2>&1 </dev/null
		echo "$END_MARK$?"
	} | while IFS= read -r line; do
		[[ $line == *"$END_MARK"* ]] && exit "${line##*"$END_MARK"}"
		echo "  $line"
	done
}

[[ -f $here/kselftest-list.txt ]] ||
	refuse "run the copy that 'make -C selftests O=DIR' puts into DIR"
mapfile -t programs <"$here/kselftest-list.txt"

selected=()
for argument; do
	case $argument in
	-h | --help) usage && exit ;;
	-l | --list) printf '%s\n' "${programs[@]}" && exit ;;
	*) select_programs "$argument" ;;
	esac
done
(($#)) || selected=("${programs[@]}")

trap 'echo "Bail out! Interrupted."; exit 1' INT TERM
echo "KTAP version 1"
echo "1..${#selected[@]}"
number=0
status=0
for name in "${selected[@]}"; do
	((++number))
	run_nested "$name"
	case $? in
	0) echo "ok $number $name" ;;
	"$SKIPPED") echo "ok $number $name # SKIP every case skipped" ;;
	"$ABANDONED") echo "Bail out! $name could not go on." && exit 1 ;;
	*) echo "not ok $number $name" && status=1 ;;
	esac
done
exit "$status"
