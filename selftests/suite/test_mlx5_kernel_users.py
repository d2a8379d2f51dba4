# SPDX-License-Identifier: GPL-2.0
"""For kernel users, mlx5's device gets the same from both drivers."""
from ..conformance.mlx5 import kernel_users
from ..lab.options import Options
from . import kernel_module, kselftests
from .support import LabTest, full

# None of these retries, so each posts the same in every run.
CASES = [f"kernel/verbs:{name}" for name in (
    "send_and_receive", "immediates", "inline_data", "inline_data_in_pieces",
    "inline_data_of_odd_lengths", "gather_and_scatter", "empty_sges",
    "write_and_read", "datagrams", "srq_serves_two_qps", "selective_signalling",
    "signalling_everything", "solicited_events", "fast_registration",
    "registration_in_a_chain", "local_invalidate", "send_with_invalidate")]


@full
class Mlx5KernelUsers(LabTest):
    def received(self, driver):
        share, trace = kselftests.programs(), self.scratch() / "trace"
        kernel_module.build_for(Options("mlx5", "newest"), share)
        self.lab(f"lab-mark start; RDMA_DRIVER={driver} "
                 f"./run_kselftests.sh {' '.join(CASES)}",
                 nic="mlx5", kernel="newest", driver=driver, share=share,
                 trace=trace)
        return list(kernel_users.received(trace.read_text().splitlines()))

    def test_commands_and_wqes(self):
        theirs, ours = self.received("intree"), self.received("verbena")
        opcodes = {fields["control.opcode"]
                   for name, fields in theirs if name == "wqe"}
        self.assertEqual(opcodes, {0x01, 0x08, 0x09, 0x0a, 0x0b, 0x10, 0x25})
        for index, (their, our) in enumerate(zip(theirs, ours)):
            self.assertEqual(our[1], their[1], f"{their[0]}, entry {index}")
        self.assertEqual(len(ours), len(theirs))
