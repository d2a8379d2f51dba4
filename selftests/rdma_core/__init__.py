# SPDX-License-Identifier: GPL-2.0
"""rdma-core's own tests, under the in-tree driver and under ours."""
