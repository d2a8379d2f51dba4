# SPDX-License-Identifier: GPL-2.0
"""The in-tree driver proves the mlx5 model's optional features."""
import re
import shutil

from ..lab.cache import CHECKOUT
from .support import LabTest, full

GUEST_TESTS = CHECKOUT / "selftests/nicsim/tests/guest/test_mlx5_features.py"

# Without its counter sets, the driver would have no counters to show.
OPTIONAL = """
    atomic block-multicast-loopback blueflame congestion-counters cq-resize
    cqe-version-1 dc dci-short-scatter ece error-counters ib-virt icrc-counter
    loopback-control multicast out-of-sequence-counter packet-based-credits
    path-migration relaxed-ordering retransmission-counters roce-accl-counters
    resource-dump rts2rts-counter-set scatter-to-cqe smi special-mkeys uar-4k
    umr-atomic umr-page-size umr-relaxed-ordering vport-counters
""".split()


@full
class Mlx5Model(LabTest):
    def prove(self, nic, classes, count, settings=(), kernel="newest",
              driver="intree"):
        share = self.scratch()
        shutil.copy(GUEST_TESTS, share)
        names = " ".join(f"{GUEST_TESTS.stem}.{each}" for each in classes)
        result = self.lab(f"modprobe ib_umad; python3 -B -m unittest {names} "
                          "2>&1", nic=nic, kernel=kernel, driver=driver,
                          settings=settings, share=share)
        self.assertEqual(re.findall(r"Ran (\d+) tests? .*\s+OK$",
                                    result.output()), [str(count)])

    def test_roce(self):
        self.prove("mlx5", ["Offered", "Roce"], 8)

    def test_infiniband(self):
        self.prove("mlx5-ib", ["Offered", "Subnet"], 11)

    def test_infiniband_without_options(self):
        self.prove("mlx5-ib", ["Withheld", "Subnet"], 8,
                   [f"no-cap={name}" for name in OPTIONAL])

    def test_qp1_through_other_qps(self):
        for driver in "intree", "verbena":
            self.prove("mlx5-ib", ["GeneralServices"], 1,
                       ["cap=set-deth-sqpn"], "6.12", driver)
