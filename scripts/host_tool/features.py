# SPDX-License-Identifier: GPL-2.0
"""The headline features of each family. Layouts are those of include/uapi."""
import struct
from pathlib import Path

from . import uverbs
from .host import read
from .nics import Nic

ON, OFF, NOT_OFFERED, UNKNOWN = "on", "off", "not-offered", "unknown"

TITLES = {
    "efa": {"rdma-write": "RDMA write",
            "unsolicited-write-receive": "unsolicited write receive"},
    "mlx5": {"packet-based-credits": "packet-based credits",
             "dct-scatter-to-cqe": "scatter to CQE on DCTs",
             "qp-counter-sets": "per-QP counter sets"},
    "hns": {"fast-scc-clearing": "fast SCC clearing",
            "qp-congestion-algorithm": "per-QP congestion algorithm"},
}

# efa_ibv_alloc_ucontext_cmd, with the promises without which it is refused.
EFA_CONTEXT = struct.pack("=I4x", 0b11)
EFA_DEVICE_CAPS = struct.Struct("=20xI")
EFA_RDMA_WRITE = 1 << 5
EFA_UNSOLICITED_WRITE_RECV = 1 << 6

# mlx5_ib_alloc_ucontext_req_v2, with dynamic UARs so that it takes none.
MLX5_CONTEXT = struct.pack("=II16xQ", 16, 4, 0b11)
MLX5_DEVICE_FLAGS = struct.Struct("=60xI")
MLX5_PACKET_BASED_CREDIT_MODE = 1 << 2
MLX5_SCAT2CQE_DCT = 1 << 3

HNS_CONTEXT = bytes(8)
HNS_CONGEST_TYPE = struct.Struct("=24xB")
HNS_REVISION_HIP08 = "0x21"


def efa(rdma: Path) -> dict[str, bool]:
    with uverbs.Context(rdma, EFA_CONTEXT) as context:
        caps, = EFA_DEVICE_CAPS.unpack_from(context.query_device())
    return {
        "rdma-write": bool(caps & EFA_RDMA_WRITE),
        "unsolicited-write-receive": bool(caps & EFA_UNSOLICITED_WRITE_RECV)}


def mlx5(rdma: Path) -> dict[str, bool]:
    with uverbs.Context(rdma, MLX5_CONTEXT) as context:
        flags, = MLX5_DEVICE_FLAGS.unpack_from(context.query_device())
    return {
        "packet-based-credits": bool(flags & MLX5_PACKET_BASED_CREDIT_MODE),
        "dct-scatter-to-cqe": bool(flags & MLX5_SCAT2CQE_DCT),
        "qp-counter-sets":
            (rdma / "ports/1/hw_counters/rx_write_requests").exists()}


def hns(rdma: Path, is_ours: bool) -> dict[str, bool]:
    with uverbs.Context(rdma, HNS_CONTEXT) as context:
        algorithms, = HNS_CONGEST_TYPE.unpack_from(context.response)
    # No interface tells whether a HIP08's firmware asks for the clearing.
    is_hip08 = read(rdma / "device/revision") == HNS_REVISION_HIP08
    return {"fast-scc-clearing": is_ours and is_hip08,
            "qp-congestion-algorithm": bool(algorithms)}


def all_in_state(nic: Nic, state: str) -> dict[str, str]:
    return dict.fromkeys(TITLES.get(nic.family or "", ()), state)


def states(nic: Nic, is_ours: bool) -> dict[str, str]:
    """Asks the device; raises OSError if it cannot be opened."""
    if not nic.rdma or not nic.family:
        return all_in_state(nic, OFF)
    if nic.family == "hns":
        found = hns(nic.rdma, is_ours)
    else:
        found = {"efa": efa, "mlx5": mlx5}[nic.family](nic.rdma)
    # Ours passes on all that firmware offers; another driver may not.
    absent = NOT_OFFERED if is_ours else OFF
    return {name: ON if is_on else absent for name, is_on in found.items()}
