#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fi_pingpong, which checks its data: libfabric.sh efa|verbs
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

# pingpong LARGEST_SIZE OPTION...: by default from 64 bytes to 1 MiB.
pingpong()
{
	pair fi_pingpong -c -I 2 "${@:2}"
	printed "^$1 +2 +=2 "
	never_printed "[Ee]rror|corrupt"
}

run_efa()
{
	local reads=$PORT/hw_counters/rdma_read_bytes before

	begin "efa dgram"
	pingpong 4k -p efa -e dgram
	end

	for unsolicited in 0 1; do
		export FI_EFA_USE_UNSOLICITED_WRITE_RECV=$unsolicited
		lab-mark "unsolicited $unsolicited on host $LAB_HOST"

		begin "efa-direct rdm, unsolicited receive $unsolicited"
		pingpong 4k -p efa -f efa-direct -e rdm
		end

		# Eager up to a packet, medium up to 64 KiB, then with credits,
		# and from 1 MiB on by RDMA read.
		begin "efa rdm, unsolicited receive $unsolicited"
		before=$(<"$reads")
		for size in 64 16k 256k; do
			FI_EFA_USE_DEVICE_RDMA=1 pingpong $size -p efa -f efa \
				-e rdm -S "$(numfmt --from=iec "${size^^}")"
		done
		[ "$(<"$reads")" = "$before" ] || fail "a short message was read"
		FI_EFA_USE_DEVICE_RDMA=1 pingpong 2m -p efa -f efa -e rdm \
			-S 2097152
		[ "$(<"$reads")" -gt "$before" ] || fail "nothing was read"
		end
	done
}

run_verbs()
{
	begin "verbs msg"
	pingpong 1m -p verbs -d "$RDMA_DEV" -e msg
	end

	begin "verbs rdm"
	pingpong 1m -p "verbs;ofi_rxm" -d "$RDMA_DEV" -e rdm
	end

	begin "verbs dgram"
	FI_VERBS_GID_IDX=$RDMA_GID pingpong 256 -p verbs -e dgram -S 256
	end
}

"run_$1"
