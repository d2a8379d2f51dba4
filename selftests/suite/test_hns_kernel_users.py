# SPDX-License-Identifier: GPL-2.0
"""For kernel users, hns's device gets the same from both drivers."""
from ..conformance.hns import kernel_users
from ..conformance.hns.bits import members
from ..lab.options import Options
from . import kernel_module, kselftests
from .hns_trace import read_trace
from .support import LabTest, full

# These pass in-tree, and none retries, so each posts the same in every run.
CASES = ("send_and_receive", "immediates", "gather_and_scatter", "empty_sges",
         "write_and_read", "atomics", "datagrams", "srq_serves_two_qps",
         "selective_signalling", "signalling_everything", "solicited_events")
# Beyond HIP08's 32 bytes, the in-tree driver rounds its count of SGEs down.
HIP08_CASES = ("inline_data",)
HIP09_CASES = ("inline_data_in_whole_sges", "fast_registration",
               "registration_in_a_chain", "send_with_invalidate")


@full
class HnsKernelUsers(LabTest):
    def received(self, nic, driver, cases):
        share = kselftests.programs(arch="arm64")
        trace = self.scratch() / "trace"
        kernel_module.build_for(Options(nic, "newest"), share)
        names = " ".join(f"kernel/verbs:{name}" for name in cases)
        self.lab(f"lab-mark start; RDMA_DRIVER={driver} "
                 f"./run_kselftests.sh {names}",
                 nic=nic, kernel="newest", driver=driver, share=share,
                 settings=["trace-detail=on"], trace=trace)
        return kernel_users.received(read_trace(trace))

    def compare(self, nic, cases, unused_opcodes=()):
        theirs = self.received(nic, "intree", cases)
        ours = self.received(nic, "verbena", cases)
        self.assertEqual(
            {int(fields.get("opcode", "0"), 0) for fields in theirs["send"]},
            {code for name, code in members("hns_wqe_opcode").items()
             if name not in unused_opcodes})
        for kind in kernel_users.KINDS:
            for index, (their, our) in enumerate(zip(theirs[kind], ours[kind])):
                self.assertEqual(our, their, f"{kind} {index}")
            self.assertEqual(len(ours[kind]), len(theirs[kind]), kind)

    def test_hip08(self):
        self.compare("hns", CASES + HIP08_CASES,
                     ("fast_register", "send_invalidate"))

    def test_hip09(self):
        self.compare("hns09", CASES + HIP09_CASES)
