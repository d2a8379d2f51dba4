#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The connection manager on RoCE: rdma_cm.sh [--no-datagrams]
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

datagrams=yes
[ "${1-}" != --no-datagrams ] || datagrams=
netdev=$(ls "/sys/class/infiniband/$RDMA_DEV/device/net")
self=$((LAB_HOST + 1))

has_gid()
{
	[[ $(ibv_devinfo -v -d "$RDMA_DEV") == *[$'\t:']"$1, RoCE v2"* ]]
}

lacks_gid()
{
	! has_gid "$1"
}

# add_address ADDRESS PREFIX_LENGTH NETDEV [FLAG]
add_address()
{
	ip address add "$1/$2" dev "${@:3}"
	await has_gid "$1"
	meet
}

# run_programs NETWORK SERVER_ADDRESS [PERFTEST_OPTION]
run_programs()
{
	local network=$1 address=$2
	# Without --no_ddp, perftest 25.01 puts an mlx5dv query to any device.
	local perftest=(ib_write_bw -R -F -n 20 --no_ddp "${@:3}")

	begin "rping over $network"
	checked_rping "$address"
	end

	begin "ucmatose over $network"
	server on_rdma_cm ucmatose -b "$address" -c 2
	client ucmatose -s "$address" -c 2
	printed "data transfers complete"
	end

	if [ -n "$datagrams" ]; then
		begin "udaddy over $network"
		server on_rdma_cm udaddy -b "$address"
		client udaddy -s "$address"
		printed "data transfers complete"
		end
	fi

	begin "perftest over $network"
	server on_rdma_cm "${perftest[@]}"
	client "${perftest[@]}" "$address"
	printed "^ +65536 +20 "
	end
}

# The bystander is an endless rping, whose client ends at the first bad byte.
start_bystander()
{
	local rping=(rping -a 192.168.78.1 -p 7000 -S 1000 -V)

	server on_rdma_cm nice "${rping[@]}" -s
	bystander=$server_pid
	if ! is_server; then
		nice "${rping[@]}" -c -v >/tmp/bystander &
		bystander=$!
	fi
}

bystander_passes()
{
	kill -0 "$bystander" || fail "the other connection has ended"
	[ "$(stat -c %s /tmp/bystander)" -gt "$1" ]
}

check_bystander()
{
	is_server || await bystander_passes "$(stat -c %s /tmp/bystander)"
	meet
}

run_programs IPv4 192.168.78.1

begin "an IPv6 address becomes a GID"
add_address "fd00:78::$self" 64 "$netdev" nodad
end
run_programs IPv6 fd00:78::1 --ipv6-addr

begin "a VLAN's address becomes a GID"
ip link add link "$netdev" name vlan100 up type vlan id 100
add_address "192.168.100.$self" 24 vlan100
end
run_programs "a VLAN" 192.168.100.1

begin "addresses come and go beside a connection"
: >/tmp/bystander
start_bystander
check_bystander
# The second takes the first one's place in the device's table.
for subnet in 192.168.80 192.168.81; do
	add_address "$subnet.$self" 24 "$netdev"
	checked_rping "$subnet.1"
	meet
	ip address delete "$subnet.$self/24" dev "$netdev"
	await lacks_gid "$subnet.$self"
	meet
	check_bystander
done
# It may have ended with its peer.
kill "$bystander" || true
end
