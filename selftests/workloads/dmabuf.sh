#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RDMA between dma-bufs, with udmabuf in place of a GPU: dmabuf.sh rc|srd
# shellcheck source=selftests/workloads/lib.sh
. ./lib.sh

begin "dma-bufs are written and read over $1"
[ -e /dev/udmabuf ] || modprobe udmabuf
./dmabuf_rdma "$1" "$LAB_HOST" "$RDMA_GID"
printed "all data is right"
end
