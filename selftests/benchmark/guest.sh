# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What session.py's script calls in the guest.

# verbs_bench finds the device and the GID, which a new driver may change.
unset RDMA_DEV RDMA_GID
# A shared folder is slow to start programs from.
cp ./* /tmp
cd /tmp || exit

# The in-tree mlx5_ib of 6.12 goes on creating keys long after it has loaded.
await_idle_firmware()
{
	local before now

	now=$(grep mlx5_async /proc/interrupts) || return 0
	until [ "$now" = "${before-}" ]; do
		before=$now
		sleep 1
		now=$(grep mlx5_async /proc/interrupts)
	done
}

await_port()
{
	local port
	port=$(echo /sys/class/infiniband/*/ports/1)

	until grep -q ACTIVE "$port/state"; do
		sleep 0.1
	done
	grep -q Ethernet "$port/link_layer" || return 0
	until grep -qs :ffff:c0a8: "$port"/gids/*; do
		sleep 0.1
	done
}

# use MODULE DRIVER LABEL: replaces the loaded driver; the tally is "load".
use()
{
	local module=$1 driver=$2 label=$3 file loaded=intree

	if [ "$driver" = verbena ]; then
		file=$(modinfo -n "$module")
	else
		file=$(find /tmp /lib/modules/*/kernel -name "${module//_/?}.ko")
	fi
	modinfo -F depends "$file" | tr , '\n' | xargs -r modprobe -a
	rmmod "$module"
	lab-set fw-latency-us=0
	lab-tell tally driver "$label"

	lab-tell tally begin load
	insmod "$file"
	await_port
	await_idle_firmware
	lab-tell tally end 1 load

	[ ! -e "/sys/module/verbena_core/holders/$module" ] || loaded=verbena
	[ $loaded = "$driver" ]
}
