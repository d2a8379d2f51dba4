# SPDX-License-Identifier: GPL-2.0
"""Our hns driver against the newest in-tree one, and the decoder's checks."""
import re
import struct
import unittest

from ..conformance.hns.bits import bits
from ..conformance.hns.decode import Decoder
from ..conformance.hns.scenarios import capability_groups
from ..conformance.puppet import Step
from ..lab.process import LabError
from .support import LabTest, full
from .test_conformance import Conforms, differences

QPC_SIZE = 256
DOORBELL, EQ_DOORBELL = 0x230, 0x238


@full
class Hip08Conformance(Conforms, LabTest):
    nic = "hns"

    def test_one_flipped_bit_that_the_model_ignores_is_reported(self):
        anchor = "hns_change(change, HNS_QPC_RNR_CLOCK, 0);"
        found, = self.mutant_problems(
            "drivers/hns/qp_context.c", anchor,
            f"{anchor} hns_set(change->keep, HNS_BIT(870), 1);")
        self.assertIn("load the module: modify_qp.unmasked.rnr_clock: "
                      "ours 0xffffffbf, theirs 0xffffffff", found)


@full
class Hip09Conformance(Conforms, LabTest):
    nic = "hns09"


@full
class HnsVfConformance(Conforms, LabTest):
    nic = "hns09-vf"


def post(name, buffer, **fields):
    return {"queue": "roce", "name": "post_mailbox", "mailbox": name, "tag": 8,
            "in": "00" * 8 + bits("mailbox", "HNS_POST_").pack(24,
                                                               **fields).hex(),
            "buffer": buffer.hex()}


def modify_qp(context=0, changed=0, **fields):
    mask = ~changed % (1 << 8 * QPC_SIZE)
    return post("modify_qp", context.to_bytes(QPC_SIZE, "little") +
                mask.to_bytes(QPC_SIZE, "little"), **fields)


def cq_on(frames, **context):
    pages = b"".join(struct.pack("<Q", frame << 12) for frame in frames)
    return (post("create_cq", bits("cqc").pack(64, **context)),
            {"event": "page-list", "what": "a CQ", "pages": pages.hex()})


def command(name):
    return {"queue": "roce", "name": name, "in": "00" * 32}


def table_page(verb, number, **fields):
    """Without a geometry, a page has 64 contexts."""
    mail = post(f"{verb}_cq_table", b"", tag=number, **fields)
    del mail["buffer"]
    return command("mailbox_status"), mail


def write(offset, kind_of_layout, **fields):
    return {"event": "register-write", "bar": 2, "offset": offset,
            "data": bits(kind_of_layout).pack(8, **fields).hex()}


def decoded(*trace):
    """An area of the application's has the frames 7 and 9."""
    decoder = Decoder()
    decoder.step(Step("prepare", False,
                      [("frames.area", struct.pack("<2Q", 7, 9))]), 0)
    return {"s": [decoder.step(Step("step", trace=list(trace)), 0)]}


class HnsGate(unittest.TestCase):
    def test_each_bit_of_a_qp_context_and_of_its_mask_counts(self):
        blank = decoded(modify_qp())
        for bit in range(8 * QPC_SIZE):
            for part, entry in (("context", modify_qp(context=1 << bit)),
                                ("unmasked", modify_qp(changed=1 << bit))):
                found = differences(decoded(entry), blank)
                self.assertTrue(found, f"bit {bit} of {part}")
                self.assertRegex(found[0][0], rf"^modify_qp\.{part}\.")

    def test_a_mailbox_may_lie_anywhere_but_must_be_aligned_alike(self):
        def at(address, token):
            return decoded(modify_qp(input=address, wants_event=1, token=token))

        self.assertEqual(differences(at(0x5000, 0), at(0x6000, 33)), [])
        self.assertEqual(differences(at(0x5040, 0), at(0x6000, 0)),
                         [("modify_qp.input", "kernel+0x40", "kernel+0x0")])

    def test_a_page_list_must_name_the_same_pages(self):
        self.assertEqual(differences(decoded(*cq_on([3, 4])),
                                     decoded(*cq_on([6, 5]))), [])
        self.assertEqual(
            differences(decoded(*cq_on([7])), decoded(*cq_on([9]))),
            [("page_list.pages", "area+0x0", "area+0x1000")])
        self.assertEqual(len(differences(decoded(*cq_on([3, 3])),
                                         decoded(*cq_on([3, 4])))), 1)

    def test_a_context_must_repeat_the_right_page_of_the_kernels(self):
        self.assertEqual(
            differences(decoded(*cq_on([3, 4], second_page=3)),
                        decoded(*cq_on([5, 6], second_page=6))),
            [("create_cq.context.second_page", "page 0 of a CQ",
              "page 1 of a CQ")])

    def test_events_may_come_in_batches_but_none_may_be_missed(self):
        def consumed(*indices):
            return decoded(*[modify_qp(wants_event=1)] * 2, *(
                write(EQ_DOORBELL, "eq_doorbell", consumer=index)
                for index in indices))

        self.assertEqual(differences(consumed(1, 2), consumed(2)), [])
        self.assertEqual(differences(consumed(1), consumed(2)), [
            ("ring_aeq.consumer", "the mailbox's events-1",
             "the mailbox's events+0")])

    def test_an_empty_table_page_may_go_later_but_must_go_alike(self):
        def against_eager(*pages):
            eager = (table_page("set", 1), table_page("drop", 1),
                     table_page("set", 2), table_page("drop", 2))
            return differences(*(
                decoded(*sum(each, ()), command("clear_function"))
                for each in (pages, eager)))

        first = table_page("set", 1)
        self.assertEqual(against_eager(first, table_page("drop", 63)), [])
        self.assertEqual(against_eager(first),
                         [("sequence", "(absent)", "drop_cq_table")])
        self.assertEqual(against_eager(first, table_page("drop", 64)),
                         [("drop_cq_table.tag", "in page 1", "in page 0")])
        self.assertEqual(against_eager(first, table_page("drop", 2, input=8)),
                         [("drop_cq_table.input", "kernel+0x8", "0x0")])
        self.assertEqual(against_eager(table_page("set", 2),
                                       table_page("drop", 2)),
                         [("set_cq_table.tag", "0x2", "0x1")])

    def test_only_the_ethernet_queue_is_left_out(self):
        outcome, = decoded({**modify_qp(), "queue": "nic"}, modify_qp(),
                           write(DOORBELL, "doorbell", queue=1))["s"]
        self.assertEqual([event.name for event in outcome.events],
                         ["modify_qp", "ring_sq"])


class HnsScenarios(LabTest):
    def test_each_capability_of_the_model_is_withdrawn(self):
        for nic in ("hns", "hns09"):
            with self.assertRaises(LabError) as refusal:
                self.lab("true", nic=nic, settings=["no-cap=?"])
            self.assertCountEqual(
                sum(capability_groups(nic == "hns09"), ()),
                re.findall(r"[\w-]+", str(refusal.exception).split(":")[-1]))
