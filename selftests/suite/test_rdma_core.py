# SPDX-License-Identifier: GPL-2.0
"""rdma-core's own tests: what passes in-tree must pass on our driver."""
import json
import shutil
import unittest

from ..rdma_core import verdict
from ..rdma_core.verdict import Expected, Result
from .support import LabTest, full


class Comparison(LabTest):
    nic = ""
    # Statuses of commands that the model lacks. The tests might skip on them.
    not_modelled = ()

    @property
    def expected(self):
        return verdict.expected(self.nic)

    def results(self, driver, patterns):
        share = self.scratch()
        trace = share / "trace.jsonl"
        shutil.copy(verdict.FOLDER / "guest.py", share)
        run = self.lab(["python3", "guest.py", *patterns], kernel="newest",
                       nic=self.nic, driver=driver, share=share, trace=trace)
        with trace.open() as records:
            self.assertEqual([each for each in map(json.loads, records)
                              if each.get("status") in self.not_modelled],
                             [])
        return verdict.parse(run.output())

    def compare(self, patterns):
        intree = self.results("intree", patterns)
        self.assert_none(verdict.judge_model(intree, self.expected))
        ours = self.results("verbena", patterns)
        self.assert_none(verdict.judge_driver(intree, ours, self.expected))

    def assert_none(self, complaints):
        if report := "\n".join(complaints):
            self.fail(report)


class Efa(Comparison):
    nic = "efa"
    not_modelled = (2, 3)  # bad opcode, unsupported

    def test_known_to_pass(self):
        self.compare(sorted({*self.expected.passing, *self.expected.absent,
                             *self.expected.broken}))

    @full
    def test_whole_suite(self):
        self.compare(["*"])


@full
class Mlx5(Comparison):
    nic = "mlx5"
    not_modelled = (2,)  # bad opcode

    def test_whole_suite(self):
        self.compare(["*"])


@full
class Mlx5Infiniband(Mlx5):
    nic = "mlx5-ib"


@full
class Hip09(Comparison):
    nic = "hns09"
    not_modelled = (2,)  # unsupported, or a mailbox command that failed
    # These take long to skip.
    left_out = ("!test_efa*", "!test_mlx5*")

    def test_all_but_other_vendors(self):
        self.compare(["*", *self.left_out])


class Hip08(Hip09):
    nic = "hns"
    # Its server may answer before the client has posted a receive, and retries
    # a few times only. Both drivers give HIP08 the shortest RNR timer,
    # whatever was asked for, so the guest's scheduler decides the outcome.
    left_out = (*Hip09.left_out, "!*.test_rdmacm_async_traffic_external_qp")


class Verdict(unittest.TestCase):
    """The gate itself, on one made-up test called t."""

    def complaints(self, intree, ours, passing="", absent="", broken=""):
        lists = Expected(frozenset(passing), dict.fromkeys(absent, "why"),
                         dict.fromkeys(broken, "why"))
        intree, ours = ({"t": Result(outcome)} if outcome else {}
                        for outcome in (intree, ours))
        return "\n".join([*verdict.judge_model(intree, lists),
                          *verdict.judge_driver(intree, ours, lists)])

    def test_accepts_agreement_and_listed_exceptions(self):
        self.assertEqual(self.complaints("pass", "pass", passing="t"), "")
        self.assertEqual(self.complaints("skip", "pass"), "")
        self.assertEqual(self.complaints("pass", "skip", absent="t"), "")
        self.assertEqual(self.complaints("fail", "fail", broken="t"), "")

    def test_our_driver_may_not_fall_short(self):
        for ours in "skip", "fail", None:
            self.assertIn("passes only in-tree", self.complaints("pass", ours))
        self.assertIn("fails only on ours", self.complaints("skip", "fail"))

    def test_the_model_may_not_lower_the_bar(self):
        for both in "skip", None:
            self.assertIn("no longer passes",
                          self.complaints(both, both, passing="t"))
        self.assertIn("suspect the model", self.complaints("fail", "fail"))

    def test_stale_entries_fail(self):
        for both in "pass", "skip", None:
            self.assertIn("stale in absent.txt",
                          self.complaints(both, both, absent="t"))
            self.assertIn("stale in broken.txt",
                          self.complaints(both, both, broken="t"))
