# SPDX-License-Identifier: GPL-2.0
"""mlx5's kselftests on each link, kernel, driver and rdma-core."""
import json
import unittest

from .. import coverage
from . import mlx5_trace
from .kernel_module import BEYOND_THE_INTREE_MLX5, NOT_ON_MLX5
from .kselftests import (ABOUT_THE_LINK, RAW_ETHERNET, KselftestRun, cases,
                         made_for)
from .support import full

HEADLINES = ("mlx5/credits", "mlx5/scatter", "mlx5/counter_sets")

# These load a driver again and again.
SLOW = ("verbs/hotplug", "mlx5/capabilities", "mlx5/exit", "mlx5/firmware",
        "mlx5/low_memory")

NEED_INFINIBAND = {
    *cases("mlx5/absent", "raw_packets_on_infiniband"),
    *cases("mlx5/mad", "subnet_agent_answers.by_lid",
           "subnet_agent_answers.by_directed_route",
           "a_manager_shows_in_the_capabilities"),
    *cases("mlx5/port", "infiniband_needs_only_a_lid", "a_new_lid_is_announced",
           "a_new_pkey_is_announced", "the_manager_is_heard"),
    *cases("mlx5/states", "alternate_path"),
}

NEED_ROCE = {
    *cases("mlx5/absent", "other_flows"),
    *cases("mlx5/mad", "rdma_cm_connects"),
    *cases("mlx5/port", "mtu_follows_the_netdev", "roce_needs_a_grh",
           "an_address_becomes_a_gid.ipv4", "an_address_becomes_a_gid.ipv6"),
}

NEED_FAULT_INJECTION = cases(
    "mlx5/low_memory", "creating_context", "creating.pd", "creating.uar",
    "creating.cq", "creating.srq", "creating.xrc_srq", "creating.mw",
    "creating.qp", "creating.dct", "creating_mr", "resizing_cq",
    "modifying_qp", "probing") | cases("mlx5/raw_failures", "without_memory")

KEPT_BY_FIRMWARE = cases("mlx5/firmware", "a_cq_that_firmware_keeps.refused",
                         "a_cq_that_firmware_keeps.timed_out")

# The debug kernel's guests would take minutes for each reload of mlx5e.
TOO_SLOW_FOR_THE_IOMMU = {
    *KEPT_BY_FIRMWARE,
    *cases("mlx5/capabilities", "without_optional_verbs",
           "with_older_interfaces", "with_fewer_counters",
           "without_counter_sets", "with_a_weaker_umr.atomics",
           "with_a_weaker_umr.ordering", "with_a_weaker_umr.page_size"),
    *cases("mlx5/counter_sets", "without_the_capability"),
    *cases("mlx5/credits", "without_the_capability"),
    *cases("mlx5/exit", "mlx5_core_lets_go"),
    *cases("mlx5/mr", "large_region"),
    *cases("mlx5/raw_failures", "without_optional_features"),
    *cases("mlx5/scatter", "without_the_capability", "without_dc"),
}

# The debug kernel has no PTP clocks.
NEED_PTP = {
    *cases("abi/mlx5_mmap", "clock_pages_are_read_only.conversion"),
    *cases("mlx5/cq", "clock_page_converts_ticks"),
}

# Debian builds 6.1 without /dev/udmabuf.
DMABUF = cases("mlx5/mr", "pinned_dmabuf.few_pages", "pinned_dmabuf.many_pages")

BEYOND_THE_INTREE_DRIVER = {
    *DMABUF, *KEPT_BY_FIRMWARE, *BEYOND_THE_INTREE_MLX5,
    *cases("abi/mlx5_mmap", "uars_belong_to_their_context",
           "a_uar_lasts_as_long_as_its_queues"),
    *cases("abi/mlx5_driver_data", "random_requests",
           "misaligned_cqs_leave_no_charge"),
    *cases("abi/mlx5_raw_driver_data", "wrong_values_are_refused",
           "random_requests"),
    *cases("mlx5/absent", "other_flows"),
    *cases("mlx5/capabilities", "with_a_weaker_umr.atomics"),
    *cases("mlx5/counter_sets", "qp1_is_refused", "a_named_set_is_freed_in_rts",
           "a_named_set_is_freed_in_reset", "a_named_set_is_freed_with_its_qp",
           "reset_clears_what_was_pending",
           "a_failed_rebind_does_not_fail_the_transition"),
    *cases("mlx5/firmware", "destroying_each_object",
           "destroying_with_the_context", "loading_a_key.reset_works",
           "loading_a_key.reset_is_refused"),
    *cases("mlx5/flows", "a_flow_needs_a_receive_queue"),
    *cases("mlx5/raw_failures", "changing", "destroying",
           "unchaining_a_table"),
    *cases("mlx5/raw_packets", "a_failed_qp_is_reset_unasked",
           "a_failed_receive_is_an_error", "a_set_is_bound.in_rtr"),
    *cases("mlx5/rss", "wrong_transitions_are_refused"),
}


class Mlx5Kselftests(KselftestRun):
    def check_mlx5(self, nic, kernel, skips=frozenset(), **options):
        other_link = NEED_INFINIBAND if nic == "mlx5" else NEED_ROCE
        skips = {*skips, *other_link, *NEED_FAULT_INJECTION, *NOT_ON_MLX5}
        report = self.check(nic, skips, kernel, **options)
        self.assertEqual(set(report.trace.checked), {
            f"{name}.c" for name in HEADLINES if name in report.names})
        return report

    def test_roce_6_12(self):
        self.check_mlx5("mlx5", "6.12", names=[
            name for name in made_for("mlx5")
            if name not in (*SLOW, *RAW_ETHERNET)])

    @full
    def test_raw_ethernet_6_12(self):
        self.check_mlx5("mlx5", "6.12", names=RAW_ETHERNET)

    @full
    def test_roce_6_1_with_old_rdma_core(self):
        self.check_mlx5("mlx5", "6.1", DMABUF, old_library=True)

    @full
    def test_roce_newest(self):
        self.check_mlx5("mlx5", "newest",
                        names=(*ABOUT_THE_LINK, *RAW_ETHERNET))

    @full
    def test_infiniband_6_1(self):
        self.check_mlx5("mlx5-ib", "6.1", names=ABOUT_THE_LINK)

    @full
    def test_infiniband_newest(self):
        self.check_mlx5("mlx5-ib", "newest")

    @full
    def test_intree_roce(self):
        report = self.check_mlx5("mlx5", "newest", BEYOND_THE_INTREE_DRIVER,
                                 driver="intree")
        # So the trace does show what our driver must never do.
        self.assertGreater(report.trace.sets_freed_in_use, 0)

    @full
    def test_intree_infiniband(self):
        self.check_mlx5("mlx5-ib", "newest", BEYOND_THE_INTREE_MLX5,
                        driver="intree", names=ABOUT_THE_LINK)

    @full
    def test_debug_roce(self):
        self.judge(coverage.debug_run("mlx5").report,
                   NEED_INFINIBAND | NEED_PTP | NOT_ON_MLX5 |
                   TOO_SLOW_FOR_THE_IOMMU)

    @full
    def test_debug_infiniband(self):
        self.judge(coverage.debug_run("mlx5-ib").report,
                   NEED_ROCE | NOT_ON_MLX5)


class TraceExpectations(unittest.TestCase):
    def failures(self, *expectations):
        """Each expectation follows the freeing of a set: 7, 8 and so on."""
        records = []
        for number, expected in enumerate(expectations, 7):
            records += [{"opcode": 0x772, "name": "dealloc_q_counter",
                         "status": 0, "in": f"0772{number:020x}00000000"},
                        {"mark": f"expect a.c:1 {expected}"}]
        return mlx5_trace.check(map(json.dumps, records)).failures

    def test_what_happened_is_accepted(self):
        self.assertEqual(self.failures("dealloc_q_counter set=7",
                                       "dealloc_q_counter set=word"), [])

    def test_each_kind_of_difference_is_reported(self):
        for expectations, complaint in (
                (["nothing"], "got dealloc_q_counter"),
                (["dealloc_q_counter, qp_2rst"], "got dealloc_q_counter"),
                (["dealloc_q_counter set=6"], "has set=7"),
                (["dealloc_q_counter failed=1"], "has failed=0"),
                (["dealloc_q_counter set=word"] * 2, "has set=8")):
            with self.subTest(expectations):
                failure, = self.failures(*expectations)
                self.assertIn(complaint, failure)
