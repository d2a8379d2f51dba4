# SPDX-License-Identifier: GPL-2.0
"""The module that the kselftest kernel/verbs loads."""
from pathlib import Path

from ..lab import kernels, nics, toolbox
from ..lab.cache import CHECKOUT
from ..lab.options import Options
from ..lab.process import Argv

NEED_FAST_REGISTRATION = {f"kernel/verbs:{name}" for name in (
    "fast_registration", "fast_registration_limits_access",
    "registration_in_a_chain", "local_invalidate", "send_with_invalidate")}

NOT_ON_HNS = {"kernel/verbs:local_invalidate"}
NOT_ON_MLX5 = {f"kernel/verbs:{name}" for name in (
    "atomics", "posting_too_early", "work_ends_at_device_reset")}

BEYOND_THE_INTREE_HNS = {f"kernel/verbs:{name}" for name in (
    "receive_opcodes", "inline_data_in_pieces", "inline_data_of_odd_lengths",
    "foreign_opcodes")}
BEYOND_THE_INTREE_MLX5 = {"kernel/verbs:oversized_requests",
                          "kernel/verbs:foreign_opcodes"}


def build(headers: kernels.Headers, programs: Path, flags: Argv = ()) -> str:
    """Adds it to a folder of kselftests, and returns what make said."""
    return toolbox.make(
        ["-C", CHECKOUT / "selftests/kernel/module", f"O={programs}",
         f"KDIR={headers.path}", *headers.make_flags, *flags],
        "building the module of kernel/verbs")


def build_for(options: Options, programs: Path) -> None:
    build(kernels.kernel(options.kernel,
                         nics.find(options.nic).packaged_modules,
                         nics.guest_arch(options)).headers, programs)
