#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Open MPI with a rank on each host: mpi.sh libfabric|ucx
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

# Less than mpi_ranks sends each way.
LEAST_BYTES=$((4 << 20))

# Naming the only layer that may be used makes a fall-back an error.
case $1 in
libfabric)
	layers=(--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include efa
		-x FI_EFA_USE_DEVICE_RDMA=1)
	;;
ucx)
	layers=(--mca pml ucx -x "UCX_TLS=rc_x,self"
		-x "UCX_NET_DEVICES=$RDMA_DEV:1")
	;;
esac

begin "two ranks through $1"
before=$(received_bytes)
if is_server; then
	# The other layers would only open the NIC again, which is slow.
	mpirun.openmpi --allow-run-as-root --host "localhost,$LAB_PEER" \
		--prtemca plm_ssh_agent "$PWD/mpi_agent.sh" \
		--mca btl self --mca osc ^ucx "${layers[@]}" ./mpi_ranks
	printed "rank 0: all data is right"
	printed "rank 1: all data is right"
else
	await test -e daemon
	sh daemon
fi
meet
[ $(($(received_bytes) - before)) -gt $LEAST_BYTES ] ||
	fail "the data did not come through the NIC"
end
