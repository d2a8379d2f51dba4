#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Brings up a subnet of two ports, and uses it. Needs subnet-manager=guest.
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

peer=192.168.90.$((2 - LAB_HOST))

is_active()
{
	grep -q ACTIVE "$PORT/state"
}

# packets_received LID
packets_received()
{
	perfquery -x -t 60000 "$1" | sed -n 's/^PortRcvPkts:\.*//p'
}

begin "the ports start unconfigured"
modprobe ib_umad
ibstat
printed "State: Initializing"
printed "Base lid: 0$"
end

begin "opensm brings both ports up"
if is_server; then
	mkdir -p /var/cache/opensm
	opensm --timeout 10000 --log_file /tmp/opensm.log >/tmp/opensm.out &
fi
await is_active
lid=$(($(<"$PORT/lid")))
echo $lid >"lid.$LAB_HOST"
meet
peer_lid=$(<"lid.$((1 - LAB_HOST))")
[ "$peer_lid" != $lid ] || fail "both ports have LID $lid"
ibstat
printed "State: Active"
printed "Base lid: $lid$"
printed "SM lid: $(<lid.0)$"
end

begin "the other port answers by LID and by directed route"
smpquery -t 60000 portinfo "$peer_lid" | grep -x "Lid:\.*$peer_lid"
smpquery -t 60000 -D portinfo 0,1 | grep -x "Lid:\.*$peer_lid"
end

begin "IPoIB carries pings"
ours=$(packets_received $lid)
theirs=$(packets_received "$peer_lid")
modprobe ib_ipoib
ip address add "192.168.90.$((LAB_HOST + 1))/24" dev ib0
ip link set ib0 up
await ping -c 1 -W 1 $peer
# These go in several fragments.
ping -A -c 10 -w 600 -s 10000 -p c0ffee $peer
never_printed "wrong data|BAD CHECKSUM"
end

begin "perfquery counts them on both ports"
[ "$(packets_received $lid)" -gt $((ours + 30)) ]
[ "$(packets_received "$peer_lid")" -gt $((theirs + 30)) ]
perfquery -t 60000 "$peer_lid"
printed "^SymbolErrorCounter:\.*0$"
end

begin "rping over InfiniBand"
checked_rping 192.168.90.1
end
