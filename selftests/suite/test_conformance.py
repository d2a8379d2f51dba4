# SPDX-License-Identifier: GPL-2.0
"""Our driver against the newest in-tree one, and the gate's own checks."""
import functools
import re
import shutil
import struct
import unittest

from ..conformance import compare, reference
from ..conformance.compare import Difference, Intended
from ..conformance.efa.decode import Decoder
from ..conformance.mlx5 import decode as mlx5
from ..conformance.mlx5.bench import OFF_BY_DEFAULT
from ..conformance.mlx5.bits import ifc
from ..conformance.mlx5.scenarios import CAPABILITIES
from ..conformance.puppet import Step
from ..conformance.record import record
from ..conformance.scenario import Event, Outcome
from ..conformance.suites import SUITES
from ..lab import build, kernels, nics, toolbox
from ..lab.process import LabError
from .support import LabTest, full


def chosen(nic, quick):
    return [each for each in SUITES[nic].every(0) if each.quick == quick]


@functools.cache
def in_tree(nic, quick):
    return reference.fresh(SUITES[nic], chosen(nic, quick))


def problems(nic, ours, theirs, kernel):
    return compare.judge(list(compare.compare(ours, theirs)),
                         compare.read_intended(nic), ours, kernel)


class Conforms:
    nic: str

    def conforms(self, kernel, *groups):
        theirs, scenarios = {}, []
        for quick in groups:
            theirs |= in_tree(self.nic, quick)
            scenarios += chosen(self.nic, quick)
        ours = record(SUITES[self.nic], scenarios, kernel, "verbena")
        self.assertEqual(problems(self.nic, ours, theirs, kernel)[:40], [])

    def test_newest_quick(self):
        self.conforms("newest", True)

    @full
    def test_newest_rest(self):
        self.conforms("newest", False)

    @full
    def test_6_12(self):
        self.conforms("6.12", True, False)

    @full
    def test_6_1(self):
        self.conforms("6.1", True, False)

    def mutant_problems(self, file, anchor, replacement):
        nic = nics.find(self.nic)
        kernel = kernels.kernel("newest", nic.packaged_modules, nic.arch)
        folder = self.scratch()
        tree = folder / "tree"
        family = nic.family
        shutil.copytree(build.verbena_modules(kernel.headers, family), tree)
        text = (tree / file).read_text()
        self.assertIn(anchor, text)
        (tree / file).write_text(text.replace(anchor, replacement))
        toolbox.make([f"KDIR={kernel.headers.path}", "GCOV_PROFILE=y",
                      *kernel.headers.make_flags, f"DRIVERS={family}"],
                     "building the mutant", tree)
        modules = build.module_tree(kernel, tree.rglob("*.ko"), folder)

        # That this returns shows that the model saw nothing wrong.
        ours = record(SUITES[self.nic], [], "newest", "verbena", modules)
        return problems(self.nic, ours, in_tree(self.nic, True), "newest")


class Conformance(Conforms, LabTest):
    nic = "efa"

    def test_one_flipped_bit_that_the_model_ignores_is_reported(self):
        anchor = ".os_type = cpu_to_le32(EFA_HOST_OS_LINUX),"
        self.assertEqual(self.mutant_problems(
            "drivers/efa/fw/attrs.c", anchor,
            f"{anchor} .driver_version = cpu_to_le32(BIT(9)),"), [
                "load / load the module: set_feature.buffer.driver_version: "
                "ours 0x200, theirs 0x0 (and 1 more like it)"])


class Mlx5Conformance(Conforms, LabTest):
    nic = "mlx5"

    @full
    def test_one_flipped_bit_that_the_model_ignores_is_reported(self):
        anchor = "MLX5_SET(cqc, cqc, uar_page, uar);"
        found, = self.mutant_problems(
            "drivers/mlx5/cq.c", anchor,
            f"{anchor} MLX5_SET(cqc, cqc, scqe_break_moderation_en, 1);")
        self.assertIn("by loading the module: create_cq.cq_context."
                      "scqe_break_moderation_en: ours 0x1, theirs 0x0", found)


@full
class Mlx5InfiniBandConformance(Conforms, LabTest):
    nic = "mlx5-ib"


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
        for nic, suite in SUITES.items():
            names = [each.name
                     for each in (suite.first, *suite.every(0), suite.last)]
            for row in compare.read_intended(nic):
                self.assertTrue(row.applies_to(names), row)


def firmware(name, reply=0, tail=b"", **fields):
    """Makes a trace entry. Fields are named by their last part."""
    word = 0
    for field, width in ifc(f"{name}_in").widths:
        word = word << width | fields.pop(field.rpartition(".")[2], 0)
    assert not fields
    return {"opcode": 0, "name": name, "status": 0, "out": f"{reply:024x}",
            "in": (word.to_bytes(ifc(f"{name}_in").size, "big") + tail).hex()}


def mlx5_decoded(*trace, told=(), has_netdev=True):
    """The core has counter set 1, and an area has the frames 7 and 9."""
    decoder = mlx5.Decoder(has_netdev)
    decoder.step(Step("prepare", False, [("frames.area", struct.pack(
        "<2Q", 7, 9))], [firmware("alloc_q_counter", 1)]), 0)
    return {"s": [decoder.step(Step("step", True, list(told), list(trace)), 0)]}


class Mlx5Gate(unittest.TestCase):
    def test_a_reserved_bit_is_named(self):
        self.assertEqual(
            differences(mlx5_decoded(firmware("alloc_pd", reserved_at_40=4)),
                        mlx5_decoded(firmware("alloc_pd"))),
            [("alloc_pd.reserved_at_40", "0x4", "0x0")])

    def test_a_page_list_must_name_the_same_pages(self):
        def cq_on(*frames):
            return mlx5_decoded(firmware("create_cq", tail=b"".join(
                struct.pack(">Q", frame << 12) for frame in frames)))

        self.assertEqual(differences(cq_on(3, 4), cq_on(6, 5)), [])
        self.assertEqual(differences(cq_on(7), cq_on(9)),
                         [("create_cq.pages", "area+0x0", "area+0x1000")])

    def test_a_variant_may_differ_but_user_space_must_get_the_right_one(self):
        def region(index, variant, told):
            return mlx5_decoded(
                firmware("create_mkey", index, mkey_7_0=variant),
                told=[("reg_mr.lkey", index << 8 | told)])

        self.assertEqual(differences(region(5, 1, 1), region(6, 0, 0)), [])
        self.assertEqual(differences(region(5, 1, 2), region(5, 2, 2)), [
            ("reg_mr.lkey", "mkey 1 of step 0, another variant",
             "mkey 1 of step 0, its variant")])

    def test_only_the_netdevs_own_commands_are_left_out(self):
        def kept(has_netdev):
            outcome, = mlx5_decoded(
                firmware("manage_pages"), firmware("query_vport_state"),
                firmware("alloc_q_counter", 2),
                firmware("query_q_counter", counter_set_id=1),
                firmware("query_q_counter", counter_set_id=2),
                firmware("modify_nic_vport_context", promisc=1),
                firmware("modify_nic_vport_context", promisc=1, roce_en=1),
                has_netdev=has_netdev)["s"]
            return [event.name for event in outcome.events]

        self.assertEqual(kept(True), ["alloc_q_counter", "query_q_counter",
                                      "modify_nic_vport_context"])
        self.assertEqual(len(kept(False)), 6)


class Mlx5Scenarios(LabTest):
    def test_each_capability_of_the_model_is_toggled(self):
        with self.assertRaises(LabError) as refusal:
            self.lab("true", nic="mlx5", driver="intree", settings=["no-cap=?"])
        offered = re.findall(r"[\w-]+", str(refusal.exception).split(":")[-1])
        # No scenario asks for a raw dump; the kselftests do.
        self.assertCountEqual((*CAPABILITIES, *OFF_BY_DEFAULT, "resource-dump"),
                              offered)


class Entries(LabTest):
    def test_an_entry_needs_a_reason(self):
        path = self.scratch() / "differences.toml"
        path.write_text('[[difference]]\nscenario = "s"\nstep = "*"\n'
                        'fields = [["errno", "EINVAL", "0"]]\n')
        with self.assertRaisesRegex(LabError, "gives no reason"):
            compare.read_intended("efa", path)
