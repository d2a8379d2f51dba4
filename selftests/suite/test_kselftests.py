# SPDX-License-Identifier: GPL-2.0
"""EFA's kselftests on each kernel, driver and rdma-core."""
from .. import coverage
from .kselftests import KselftestRun, cases, programs
from .support import full

NEED_FAULT_INJECTION = cases(
    "efa/low_memory", "creating_context", "creating_ah", "creating_mr",
    "creating_cq", "creating_qp", "probing")

# On the debug kernel, efa/low_memory reaches the indirect page list instead.
TOO_LARGE_FOR_THE_IOMMU = cases("efa/mr", "chained_page_list")

# Debian builds 6.1 without /dev/udmabuf.
NOT_ON_6_1 = NEED_FAULT_INJECTION | cases(
    "efa/mr", "dmabuf.few_pages", "dmabuf.many_pages", "dmabuf_refusals")

BEYOND_THE_INTREE_DRIVER = {
    *cases("abi/efa_driver_data", "random_requests"),
    *cases("verbs/hotplug", "unbind_under_an_application",
           "unbind_during_commands"),
    *cases("efa/events", "fatal_event", "fatal_event_wakes_a_waiting_command",
           "firmware_ignores_the_reset", "refused_destroy_at_exit.once",
           "refused_destroy_at_exit.twice",
           "command_times_out", "unbind_outlasts_firmware.that_refuses",
           "unbind_outlasts_firmware.that_is_silent"),
    *cases("efa/firmware", "cq_works_until_its_destroy_succeeds"),
    *cases("efa/probe", "channel_without_event_queues"),
    *cases("efa/refusals", "qp_absurd_receive_ring", "qp_unsolicited_on_ud",
           "cq_unknown_flags"),
}

BEYOND_THE_OLD_LIBRARY = {
    *cases("efa/counters", "rdma_writes", "failed_rdma.write"),
    *cases("efa/device", "data_in_order_follows_its_bit"),
    *cases("efa/errors", "rkey_of_a_deregistered_region.write",
           "past_the_end_of_the_remote_region.write",
           "before_the_start_of_the_remote_region.write",
           "remote_region_without_the_right.write",
           "remote_region_in_another_pd.write",
           "lkey_of_a_deregistered_region.write"),
    *cases("efa/mr", "query_mr", "interconnect_ids_come_from_firmware"),
    *cases("efa/rdma", "moves_exactly_the_bytes.write",
           "moves_exactly_the_bytes.write_with_immediate"),
    *cases("efa/srd", "low_latency_service_level"),
    *cases("efa/unsolicited", "arrives_with_no_receive_posted",
           "outnumbers_the_receive_queue", "a_full_cq_spares_other_qps",
           "leaves_a_posted_receive_for_a_send",
           "off_on_both_sides_consumes_a_receive",
           "mismatch_is_an_error.sender_on",
           "mismatch_is_an_error.receiver_on"),
}


class Kselftests(KselftestRun):
    def test_6_12(self):
        self.check("efa", NEED_FAULT_INJECTION, "6.12")

    def test_6_1_with_old_rdma_core(self):
        self.check("efa", NOT_ON_6_1 | BEYOND_THE_OLD_LIBRARY, "6.1",
                   old_library=True)

    @full
    def test_intree(self):
        self.check("efa", NEED_FAULT_INJECTION | BEYOND_THE_INTREE_DRIVER,
                   "newest", driver="intree")

    @full
    def test_6_1(self):
        self.check("efa", NOT_ON_6_1, "6.1")

    @full
    def test_newest(self):
        self.check("efa", NEED_FAULT_INJECTION, "newest")

    @full
    def test_debug(self):
        self.judge(coverage.debug_run("efa").report, TOO_LARGE_FOR_THE_IOMMU)

    @full
    def test_real_host_is_left_alone(self):
        """Without lab-set on PATH, a guest looks like a real host."""
        self.lab("""
            probes() { dmesg | grep -c 'driven by Verbena'; }
            before=$(probes)
            PATH=/usr/sbin:/usr/bin ./run_kselftests.sh verbs efa >/tmp/tap ||
                { cat /tmp/tap; false; }
            grep -q 'works_after_rebind # SKIP disturbs the host' /tmp/tap
            grep -q 'page_budget # SKIP needs the NIC model' /tmp/tap
            [ "$(probes)" = "$before" ]

            RDMA_DISRUPT=1 PATH=/usr/sbin:/usr/bin verbs/hotplug
            [ "$(probes)" -gt "$before" ]

            RDMA_DRIVER=intree ./run_kselftests.sh verbs/cq >/tmp/tap && false
            grep -q 'Bail out! .* has the verbena driver' /tmp/tap
            RDMA_DEV=absent ./run_kselftests.sh verbs/cq >/tmp/tap && false
            grep -q 'Bail out! Found no RDMA device absent' /tmp/tap
            """, share=programs())
