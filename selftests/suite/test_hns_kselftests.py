# SPDX-License-Identifier: GPL-2.0
"""hns's kselftests on each revision, kernel and driver."""
import json
import unittest

from .. import coverage
from . import hns_marks
from .kernel_module import (BEYOND_THE_INTREE_HNS, NEED_FAST_REGISTRATION,
                            NOT_ON_HNS)
from .kselftests import KselftestRun, cases
from .support import full

QUICK = ("verbs/cq", "verbs/device", "verbs/mr", "hns/cq", "hns/errors",
         "hns/events", "hns/mr", "hns/scc", "hns/srq", "hns/states",
         "hns/traffic", "abi/hns_mmap")

# What goes through drivers/compat/, or through hnae3's changing layout.
ABOUT_THE_KERNEL = (
    "verbs/cq", "verbs/mr", "hns/congestion", "hns/counters", "hns/exit",
    "hns/port", "hns/resets:under_an_application.global", "hns/resources",
    "hns/scc", "abi/hns_driver_data", "abi/hns_mmap")

FOR_A_VF = ("verbs/device", "verbs/ud", "hns/congestion", "hns/exit",
            "hns/resets", "hns/traffic")

NEED_DATAGRAMS = {
    *cases("abi/hns_driver_data", "every_length.create_ah"),
    *cases("verbs/pd_ah", "pd_outlives_its_objects", "ah_needs_a_valid_port",
           "twin_ah_survives_in_one_pd.older_destroyed",
           "twin_ah_survives_in_one_pd.newer_destroyed",
           "twin_ah_survives_in_another_pd.older_destroyed",
           "twin_ah_survives_in_another_pd.newer_destroyed",
           "threads_share_a_peer"),
    *cases("verbs/ud", "only_legal_transitions_succeed",
           "required_attributes_are_enforced", "foreign_attributes_are_refused",
           "query_returns_what_was_set", "works_again_after_reset",
           "send_sizes", "send_inline", "send_with_immediate",
           "gather_and_scatter", "queues_wrap_around", "between_contexts",
           "wrong_qkey_is_dropped", "qp_holds_its_pd_and_cqs"),
}

NEED_HIP09 = {
    *NEED_DATAGRAMS,
    *NEED_FAST_REGISTRATION,
    *cases("abi/hns_mmap", "each_qp_has_a_window_of_its_own",
           "a_mapped_window_goes_to_no_other_qp"),
    *cases("hns/capabilities", "with_virtual_functions"),
    *cases("hns/congestion", "the_choice_reaches_firmware.dcqcn",
           "the_choice_reaches_firmware.ldcp",
           "the_choice_reaches_firmware.hc3", "the_choice_reaches_firmware.dip",
           "datagrams_have_only_dcqcn", "dip_has_one_context_per_peer"),
    *cases("hns/counters", "traffic_is_counted", "a_refused_query_is_an_error"),
    *cases("hns/errors", "region_without_the_right.xrc"),
    *cases("hns/events", "ecc_errors_are_repaired"),
    *cases("hns/scc", "not_on_hip09"),
    *cases("hns/srq", "limit_raises_an_event.xrc",
           "a_target_serves_the_srqs_of_its_domain",
           "domains_run_out_and_come_back"),
    *cases("hns/states", "every_transition.xrc_initiator",
           "every_transition.xrc_target"),
    *cases("hns/traffic", "every_operation.xrc", "rings_wrap_around.xrc",
           "long_inline_data"),
}

NEED_HIP08 = {
    *cases("abi/hns_driver_data", "hip08_has_no_datagrams"),
    *cases("hns/mr", "deregistration_goes_on_and_on"),
    *cases("hns/scc", "each_new_qp_is_cleared_once",
           "the_drivers_own_qps_are_cleared", "not_without_the_capability",
           "polling_stops_when_done.second", "polling_stops_when_done.sixth",
           "polling_stops_when_done.twelfth", "one_sequence_at_a_time",
           "a_time_out_leaks_nothing",
           "a_late_flag_does_not_satisfy_the_next_qp", "a_reset_ends_the_wait",
           "a_refused_command_fails_the_verb.flag",
           "a_refused_command_fails_the_verb.clear",
           "a_refused_command_fails_the_verb.query"),
}

NEED_FAULT_INJECTION = cases(
    "hns/low_memory", "creating_context", "creating.cq", "creating.mr",
    "creating.srq", "creating.qp", "creating_two_hops")

TOO_LARGE_FOR_THE_IOMMU = cases("hns/mr", "large_region")

BEYOND_THE_INTREE_DRIVER = {
    *BEYOND_THE_INTREE_HNS,
    *cases("abi/hns_driver_data", "unaligned_queues_are_refused",
           "random_requests"),
    *cases("abi/hns_mmap", "a_mapped_window_goes_to_no_other_qp"),
    *cases("hns/events", "ecc_errors_are_repaired"),
    *cases("hns/firmware", "destroying_each_object", "reregistering",
           "destroying_with_the_context", "a_refused_flush_is_tried_again"),
    *cases("hns/mr", "reregistration_outgrows_one_page",
           "failed_reregistration_keeps_the_region"),
    *cases("hns/scc", "polling_stops_when_done.twelfth",
           "a_late_flag_does_not_satisfy_the_next_qp", "a_reset_ends_the_wait"),
    *cases("hns/states", "there_is_no_alternate_path"),
    *cases("hns/timeouts", "the_queue_is_busy_until_it_answers",
           "late_objects_keep_their_memory"),
}


class HnsKselftests(KselftestRun):
    def check_hns(self, nic, kernel, skips=frozenset(), **options):
        absent = NOT_ON_HNS | (NEED_HIP09 if nic == "hns" else NEED_HIP08)
        report = self.check(nic, absent | NEED_FAULT_INJECTION | skips, kernel,
                            **options)
        # Without marks, nothing would have been checked against the trace.
        headline = "hns/scc.c" if nic == "hns" else "hns/congestion.c"
        self.assertIn(headline, report.trace.checked)

    def test_hip08_6_12(self):
        self.check_hns("hns", "6.12", names=QUICK)

    @full
    def test_hip08_6_1(self):
        self.check_hns("hns", "6.1", names=ABOUT_THE_KERNEL)

    @full
    def test_hip08_newest(self):
        self.check_hns("hns", "newest")

    @full
    def test_hip09_6_1(self):
        self.check_hns("hns09", "6.1")

    @full
    def test_hip09_newest(self):
        self.check_hns("hns09", "newest", names=ABOUT_THE_KERNEL)

    @full
    def test_virtual_function(self):
        self.check_hns("hns09-vf", "6.12", names=FOR_A_VF)

    @full
    def test_intree_hip08(self):
        self.check_hns("hns", "newest", BEYOND_THE_INTREE_DRIVER | cases(
            "hns/probe", "common_commands"), driver="intree")

    @full
    def test_intree_hip09(self):
        self.check_hns("hns09", "newest", BEYOND_THE_INTREE_DRIVER,
                       driver="intree")

    @full
    def test_debug_hip08(self):
        self.judge(coverage.debug_run("hns").report,
                   NEED_HIP09 | TOO_LARGE_FOR_THE_IOMMU)

    @full
    def test_debug_hip09(self):
        self.judge(coverage.debug_run("hns09").report,
                   NOT_ON_HNS | NEED_HIP08 | TOO_LARGE_FOR_THE_IOMMU)


class HnsTraceExpectations(unittest.TestCase):
    def failures(self, expected):
        """The trace has a clear of QP 0x102, which takes two queries."""
        def command(name, sent="00", reply="00"):
            return {"opcode": 0, "name": name, "status": 0,
                    "in": "00" * 8 + sent, "out": "00" * 8 + reply}

        records = [command("scc_reset_flag"), command("scc_clear", "0201"),
                   command("scc_query"), command("mailbox_status"),
                   command("scc_query", reply="01"),
                   {"mark": f"expect a.c:1 {expected}"}]
        return hns_marks.check(map(json.dumps, records)).failures

    def test_what_happened_is_accepted(self):
        for expected in ("scc flag clear=258 miss done", "keys nothing",
                         r"scc flag clear=\d+ (miss )+done"):
            self.assertEqual(self.failures(expected), [])

    def test_each_kind_of_difference_is_reported(self):
        for expected in ("nothing", "flag clear=513 miss done",
                         "flag clear=258 done", "flag clear=258 miss"):
            failure, = self.failures(f"scc {expected}")
            self.assertIn("got flag clear=258 miss done", failure)
