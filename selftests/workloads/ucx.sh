#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# UCX's tagged messages on the named transports: ucx.sh TRANSPORT...
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

# What UCX_TLS takes for each, and what UCX then calls it.
declare -A selectors=([rc_verbs]=rc_v [rc_x]=rc_x [ud_x]=ud_x [dc_x]=dc_x)
declare -A names=([rc_verbs]=rc_verbs [rc_x]=rc_mlx5 [ud_x]=ud_mlx5
		  [dc_x]=dc_mlx5)

export UCX_NET_DEVICES=$RDMA_DEV:1 UCX_LOG_LEVEL=info

# One size is sent at once, and the other by rendezvous.
cat >/tmp/sizes <<END
short -s 32
long -s 1048576
END

# With -P 0, the two sides meet over TCP instead of MPI.
for transport; do
	begin "tagged messages on $transport"
	export UCX_TLS=${selectors[$transport]}
	pair ucx_perftest -P 0 -t tag_bw -n 8 -w 1 -f -b /tmp/sizes
	printed "cfg#[0-9]+ +tag\((${names[$transport]}/$UCX_NET_DEVICES ?)+\)"
	is_server || printed "long +8 "
	end
done
