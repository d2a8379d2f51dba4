#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA, with host 0 as the target.
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

NAME=verbena-disk
ADDRESS=192.168.78.1
BACKING=/tmp/disk
SUBSYSTEM=/sys/kernel/config/nvmet/subsystems/$NAME
TARGET_PORT=/sys/kernel/config/nvmet/ports/1
SIZE=$((2 << 20))

create_target()
{
	modprobe nvmet
	mount -t configfs configfs /sys/kernel/config
	truncate -s $SIZE $BACKING
	mkdir $SUBSYSTEM $SUBSYSTEM/namespaces/1 $TARGET_PORT
	echo 1 >$SUBSYSTEM/attr_allow_any_host
	echo $BACKING >$SUBSYSTEM/namespaces/1/device_path
	echo 1 >$SUBSYSTEM/namespaces/1/buffered_io
	echo 1 >$SUBSYSTEM/namespaces/1/enable
	echo rdma >$TARGET_PORT/addr_trtype
	echo ipv4 >$TARGET_PORT/addr_adrfam
	echo $ADDRESS >$TARGET_PORT/addr_traddr
	echo 4420 >$TARGET_PORT/addr_trsvcid
}

# open_target USES_SRQ
open_target()
{
	[ ! -d /sys/module/nvmet_rdma ] || rmmod nvmet_rdma
	modprobe nvmet_rdma use_srq="$1"
	ln -s $SUBSYSTEM $TARGET_PORT/subsystems/
}

close_target()
{
	rm $TARGET_PORT/subsystems/$NAME
}

find_disk()
{
	disk=$(compgen -G "/dev/nvme*n1")
}

connect()
{
	# An emulated guest can stand still for longer than the usual 5 s.
	nvme connect --transport rdma --traddr $ADDRESS --nqn $NAME \
		--queue-size 16 --keep-alive-tmo 600
	await find_disk
}

disconnect()
{
	nvme disconnect --nqn $NAME
	! find_disk || fail "$disk is still there"
}

# Each block size has a part of the disk. Small writes travel in the command,
# and the target fetches larger ones.
copy()
{
	local options=(iflag="direct,count_bytes,skip_bytes" conv=notrunc
		       oflag="direct,seek_bytes" status=none)

	dd if="$1" of="$2" "${options[@]}" bs=4K count=64K
	dd if="$1" of="$2" "${options[@]}" bs=64K skip=64K seek=64K count=960K
	dd if="$1" of="$2" "${options[@]}" bs=1M skip=1M seek=1M count=1M
}

write_and_read_back()
{
	head -c $SIZE /dev/urandom >written
	copy written "$disk"
	rm -f "read"
	copy "$disk" "read"
	cmp written "read"
}

interrupts_by_vector()
{
	awk -v cpus="$(nproc)" '/mlx5_comp|hns.*ceq/ {
		for (cpu = sum = 0; cpu < cpus; cpu++)
			sum += $(cpu + 2)
		print $1, sum
	}' /proc/interrupts
}

# Each CPU has a queue, whose completions must come through its own vector.
read_on_each_cpu()
{
	local before busiest=()

	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		before=$(interrupts_by_vector)
		taskset -c $cpu dd if="$disk" of=/dev/null iflag=direct bs=4K \
			count=32
		busiest+=("$(paste <(echo "$before") <(interrupts_by_vector) |
			awk '{ print $4 - $2, $1 }' | sort -n |
			awk 'END { print $2 }')")
	done
	[ "$(printf '%s\n' "${busiest[@]}" | sort -u | wc -l)" -gt 1 ] ||
		fail "the CPUs share a vector: ${busiest[*]}"
}

# Linux 6.1 counts them only on the hidden disk of the path.
requests_done()
{
	awk '{ sum += $1 + $5 } END { print sum }' /sys/block/nvme*/stat
}

load_has_passed()
{
	[ "$(requests_done)" -gt "$1" ]
}

# Reads and writes until the disk fails.
start_load()
{
	local before

	before=$(requests_done)
	while dd if="$disk" of=/dev/null iflag=direct bs=64K status=none; do
		:
	done &
	while dd if=written of="$disk" oflag=direct conv=nocreat bs=64K \
		status=none; do
		:
	done &
	await load_has_passed $((before + 16))
}

controller_is()
{
	grep -qx "$1" /sys/class/nvme/nvme*/state
}

begin "the modules load"
if is_server; then
	create_target
else
	modprobe nvme_rdma
fi
end

for srq in N Y; do
	begin "data is written and read back, use_srq=$srq"
	! is_server || open_target $srq
	meet
	is_server || connect
	is_server || write_and_read_back
	meet
	if is_server; then
		cmp written $BACKING
		[ $srq = N ] || [ -n "$(rdma resource show srq)" ] ||
			fail "the target has no SRQ"
	fi
	end

	begin "completions are spread over the vectors, use_srq=$srq"
	is_server || read_on_each_cpu
	end

	begin "the host disconnects under I/O, use_srq=$srq"
	if ! is_server; then
		start_load
		disconnect
		wait
	fi
	end

	begin "the target goes away under I/O, use_srq=$srq"
	is_server || connect
	is_server || start_load
	meet
	if is_server; then
		close_target
	else
		await controller_is connecting
		disconnect
		wait
	fi
	meet
	! is_server || cmp written $BACKING
	end
done
