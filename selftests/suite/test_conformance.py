# SPDX-License-Identifier: GPL-2.0
"""Our driver against the newest in-tree one, and the gate's own checks."""
import functools
import shutil
import unittest

from ..conformance import compare
from ..conformance.compare import Difference, Intended
from ..conformance.efa import scenarios
from ..conformance.efa.decode import Decoder
from ..conformance.puppet import Step
from ..conformance.record import record
from ..conformance.scenario import Event, Outcome
from ..lab import build, kernels, toolbox
from ..lab.process import LabError
from .support import LabTest, full

QUICK = tuple(each for each in scenarios.every() if each.quick)
REST = tuple(each for each in scenarios.every() if not each.quick)


@functools.cache
def reference(chosen):
    return record(chosen, "newest", "intree")


def problems(ours, theirs, kernel):
    return compare.judge(list(compare.compare(ours, theirs)),
                         compare.read_intended(), ours, kernel)


class Conformance(LabTest):
    def conforms(self, kernel, *groups):
        theirs = {}
        for group in groups:
            theirs |= reference(group)
        chosen = [each for group in groups for each in group
                  if kernel not in each.not_on]
        ours = record(chosen, kernel, "verbena")
        self.assertEqual(problems(ours, theirs, kernel)[:40], [])

    def test_newest_quick(self):
        self.conforms("newest", QUICK)

    @full
    def test_newest_rest(self):
        self.conforms("newest", REST)

    @full
    def test_6_12(self):
        self.conforms("6.12", QUICK, REST)

    @full
    def test_6_1(self):
        self.conforms("6.1", QUICK, REST)

    def test_one_flipped_bit_that_the_model_ignores_is_reported(self):
        kernel, folder = kernels.kernel("newest"), self.scratch()
        tree = folder / "tree"
        shutil.copytree(build.verbena_modules(kernel.headers), tree)
        source = tree / "drivers/efa/fw/attrs.c"
        text = source.read_text()
        anchor = ".os_type = cpu_to_le32(EFA_HOST_OS_LINUX),"
        self.assertIn(anchor, text)
        source.write_text(text.replace(
            anchor, f"{anchor} .driver_version = cpu_to_le32(BIT(9)),"))
        toolbox.make([f"KDIR={kernel.headers.path}", "GCOV_PROFILE=y"],
                     "building the mutant", tree)
        modules = build.module_tree(kernel, tree.rglob("*.ko"), folder)

        # That this returns shows that the model saw nothing wrong.
        ours = record([], "newest", "verbena", modules)
        self.assertEqual(problems(ours, reference(QUICK), "newest"), [
            f"{step}: set_feature.buffer.driver_version: "
            "ours 0x200, theirs 0x0"
            for step in ("load / load the module", "shutdown / probe")])


def command(name, opcode, payload="", reply=""):
    return {"opcode": opcode, "name": name, "status": 0,
            "in": f"0000{opcode:02x}01{payload}".ljust(128, "0"),
            "out": f"{0:016x}{reply}".ljust(128, "0")}


def decoded(*trace):
    return {"s": [Decoder().step(Step("step", trace=list(trace)), 0)]}


def differences(ours, theirs):
    return [(each.field, each.ours, each.theirs)
            for each in compare.compare(ours, theirs)]


class Gate(unittest.TestCase):
    def two_pds(self, first, second, freed):
        return decoded(command("alloc_pd", 14, reply=first),
                       command("alloc_pd", 14, reply=second),
                       command("dealloc_pd", 15, freed))

    def test_object_numbers_may_differ(self):
        self.assertEqual(differences(self.two_pds("01", "02", "01"),
                                     self.two_pds("07", "01", "07")), [])

    def test_the_wrong_object_shows_although_its_number_is_the_same(self):
        self.assertEqual(
            differences(self.two_pds("01", "02", "01"),
                        self.two_pds("07", "01", "01")),
            [("dealloc_pd.number", "pd 1 of step 0", "pd 2 of step 0")])

    def test_a_bit_outside_every_field_is_given_by_offset(self):
        self.assertEqual(
            differences(decoded(command("dealloc_pd", 15, "010000000004")),
                        decoded(command("dealloc_pd", 15, "01"))),
            [("dealloc_pd.bit 42", "1", "(absent)")])

    def test_an_address_may_differ_but_not_its_alignment(self):
        def eq_at(address):
            return decoded(command(
                "create_eq", 18,
                "00010104" + address.to_bytes(8, "little").hex()))

        self.assertEqual(differences(eq_at(0x5000), eq_at(0x7000)), [])
        self.assertEqual(
            differences(eq_at(0x5040), eq_at(0x7000)),
            [("create_eq.address", "address+0x40", "address+0x0")])

    def test_order_matters(self):
        def played(*names):
            return {"s": [Outcome("step", [Event(n, {}) for n in names], [])]}

        self.assertEqual(differences(played("a", "b"), played("b", "a")),
                         [("sequence", "(absent)", "b"),
                          ("sequence", "b", "(absent)")])

    def test_unlisted_differences_and_stale_entries_fail(self):
        found = Difference("s", "step", "errno", "EINVAL", "0")
        entry = Intended(Difference("s", "*", "errno", "EINVAL", "0"), None)
        self.assertEqual(compare.judge([found], [entry], ["s"], "6.1"), [])
        self.assertEqual(compare.judge([found], [], ["s"], "6.1"),
                         ["s / step: errno: ours EINVAL, theirs 0"])
        self.assertEqual(compare.judge([], [entry], ["s"], "6.1"),
                         ["stale entry: s / *: errno: ours EINVAL, theirs 0"])

    def test_every_entry_names_a_scenario(self):
        names = [each.name for each in (scenarios.FIRST, *scenarios.every())]
        for row in compare.read_intended():
            self.assertTrue(row.applies_to(names), row)


class Entries(LabTest):
    def test_an_entry_needs_a_reason(self):
        path = self.scratch() / "differences.toml"
        path.write_text('[[difference]]\nscenario = "s"\nstep = "*"\n'
                        'fields = [["errno", "EINVAL", "0"]]\n')
        with self.assertRaisesRegex(LabError, "gives no reason"):
            compare.read_intended(path)
