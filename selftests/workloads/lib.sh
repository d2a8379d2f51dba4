# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Keeps two guests in step. Both run the same script, from the same shared
# folder: host 0 serves, and host 1 is its client.

set -euo pipefail

PORT=/sys/class/infiniband/$RDMA_DEV/ports/1
LOG=/tmp/step.log
WORKLOAD=${0##*/}
meetings=0
server_pid=
step=$WORKLOAD

report_failure()
{
	[ $? != 0 ] || return 0
	: >"$WORKLOAD.failed"
	echo "not ok $step"
	tail -n 40 $LOG
} >&4

exec 4>&1
: >$LOG
trap report_failure EXIT

is_server()
{
	[ "$LAB_HOST" = 0 ]
}

await()
{
	until "$@"; do
		[ ! -e "$WORKLOAD.failed" ] || fail "the other host has failed"
		sleep 0.2
	done
}

# Returns once the other host has come as far.
meet()
{
	meetings=$((meetings + 1))
	: >"$WORKLOAD.$meetings.$LAB_HOST"
	await test -e "$WORKLOAD.$meetings.$((1 - LAB_HOST))"
}

# A step's output is shown only if it fails.
begin()
{
	step=$*
	: >$LOG
	exec >>$LOG 2>&1
}

end()
{
	meet
	echo "ok $step" >&4
}

fail()
{
	echo "$*"
	exit 1
}

# The step has printed a line that matches an extended regular expression.
printed()
{
	grep -qE -- "$1" $LOG || fail "nothing matches: $1"
}

never_printed()
{
	! grep -qE -- "$1" $LOG || fail "something matches: $1"
}

on_tcp()
{
	ss -Hltnp | grep -q "pid=$server_pid,"
}

on_rdma_cm()
{
	[[ $(rdma resource show cm_id pid "$server_pid") == *LISTEN* ]]
}

listens()
{
	kill -0 "$server_pid" || fail "the server has ended"
	"$1"
}

# server on_tcp|on_rdma_cm COMMAND...: returns on both hosts once it listens.
server()
{
	if is_server; then
		"${@:2}" &
		server_pid=$!
		await listens "$1"
	fi
	meet
}

# client COMMAND...: both it and the last server must succeed.
client()
{
	if is_server; then
		wait "$server_pid"
	else
		"$@"
	fi
}

# pair COMMAND...: for programs that are clients when given a TCP peer.
pair()
{
	server on_tcp "$@"
	client "$@" "$LAB_PEER"
}

# checked_rping SERVER_ADDRESS: RDMA reads and writes, with the data compared.
checked_rping()
{
	server on_rdma_cm rping -s -a "$1" -C 5 -S 5000 -V
	client rping -c -a "$1" -C 5 -S 5000 -V -v
	is_server || printed "ping data: rdma-ping-4:"
}

# What has come in through the port, to show that no other path was taken.
received_bytes()
{
	if [ -e "$PORT/hw_counters/rx_bytes" ]; then
		cat "$PORT/hw_counters/rx_bytes"
	else
		echo $(($(<"$PORT/counters/port_rcv_data") * 4))
	fi
}
