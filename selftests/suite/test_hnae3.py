# SPDX-License-Identifier: GPL-2.0
"""hnae3.h, which the build makes from a kernel's BTF."""
import gzip
import lzma
import random
import re
import struct
import sys
from unittest import mock

from ..lab import build, kernels, process, toolbox
from ..lab.cache import CHECKOUT
from .support import LabTest, full, hns_kernel

GENERATOR = CHECKOUT / "drivers/compat/hnae3"

# The operations whose function in hclge has not simply their name.
HCLGE_NAMES = {"set_default_reset_request": "set_def_reset_request"}

# A member as pahole prints it, with its offset and its size.
PAHOLE_MEMBER = re.compile(
    r"(?:\(\*(\w+)\)\(.*\)|(\w+)(?:\[\d+\])?); +/\* +(\d+) +(\d+) \*/")


def asserted(header, function):
    """Returns what the header has the compiler check, by struct and member."""
    return {(name, member): int(value) for name, member, value in re.findall(
        rf"\({function}\(struct (\w+), (\w+)\) == (\d+)", header)}


def base_btf(image):
    """Cuts the largest BTF out of an uncompressed image."""
    blobs = []
    for found in re.finditer(b"\x9f\xeb\x01\0\x18\0\0\0\0\0\0\0", image):
        strings, size = struct.unpack_from("<II", image, found.start() + 16)
        blobs.append(image[found.start():][:24 + strings + size])
    return max(blobs, key=len)


def pointers_in(module, table):
    """Returns the functions that a module's table points to, by offset."""
    symbols = [line.split() for line in toolbox.check(
        ["aarch64-linux-gnu-objdump", "-t", module]).splitlines()]
    functions = {(each[-3], int(each[0], 16)): each[-1]
                 for each in symbols if "F" in each}
    start, *_, section, _, _ = next(each for each in symbols
                                    if each[-1:] == [table])
    relocations = toolbox.check(
        ["aarch64-linux-gnu-objdump", "-r", "-j", section, module])
    return {int(place, 16) - int(start, 16):
            functions.get((target, int(addend or "0", 16)), target)
            for place, target, addend in re.findall(
                r"(\w{16}) R_AARCH64_ABS64 +([\w.]+)(?:\+(\w+))?", relocations)}


class Installed:
    """What the generator reads of a kernel, as copies that a test may spoil."""

    def __init__(self, name, folder):
        self.kernel = hns_kernel(name)
        self.release = self.kernel.headers.release
        self.folder = folder
        self.header = folder / "hnae3.h"
        self.config = folder / "build/include/config/auto.conf"
        self.symvers = folder / "build/Module.symvers"
        self.vmlinux = folder / "build/vmlinux"
        self.image = folder / "vmlinuz"
        self.module = folder / "modules/kernel" / kernels.HNAE3

        originals = {self.image: self.kernel.image,
                     self.module: self.kernel.modules / "kernel" /
                     kernels.HNAE3}
        for copy in self.config, self.symvers, self.vmlinux:
            originals[copy] = (self.kernel.headers.path /
                               copy.relative_to(folder / "build"))
        for copy, original in originals.items():
            if original.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(original.read_bytes())
        self.variables = [f"KMODULES={folder}/modules", f"KIMAGE={self.image}"]

    def generate(self):
        return process.capture(toolbox.command(
            ["env", *self.variables, "sh", GENERATOR / "generate.sh",
             self.release, self.folder / "build", self.header]))

    def objcopy(self, *arguments):
        toolbox.check(["aarch64-linux-gnu-objcopy", *arguments, self.module])

    def module_btf(self):
        self.objcopy("--dump-section", f".BTF={self.folder}/btf")
        return (self.folder / "btf").read_bytes()

    def replace_btf(self, data):
        (self.folder / "btf").write_bytes(data)
        self.objcopy("--update-section", f".BTF={self.folder}/btf")


class Hnae3(LabTest):
    def installed(self, name="6.12"):
        return Installed(name, self.scratch())

    def generated(self, system):
        self.assertEqual(system.generate(), (0, ""))
        return system.header.read_text()

    def agrees_with_pahole(self, system, header):
        base = system.folder / "base"
        base.write_bytes(base_btf(system.kernel.image.read_bytes()))
        starts = asserted(header, "offsetof")
        ends = asserted(header, "offsetofend")
        enumerators = re.findall(r"(HNAE3_\w+) = (\d+),", header)
        members, values = {}, []
        for name in re.findall(r"(?m)^(?:struct|enum) (\w+) \{", header):
            text = toolbox.check(["pahole", "-F", "btf", "--btf_base", base,
                                  "-C", name, system.module])
            values += re.findall(r"(\w+) += (\d+),", text)
            for pointer, plain, start, size in PAHOLE_MEMBER.findall(text):
                members[name, pointer or plain] = (int(start),
                                                   int(start) + int(size))

        self.assertEqual({key: (starts[key], ends[key]) for key in starts},
                         {key: members[key] for key in starts})
        self.assertLessEqual(set(enumerators), set(values))
        wanted = re.findall(r"(?m)^\t", (GENERATOR / "wanted.list").read_text())
        self.assertEqual(len(starts) + len(enumerators), len(wanted))

    def has_the_right_layout(self, name):
        system = self.installed(name)
        header = self.generated(system)
        self.agrees_with_pahole(system, header)

        # No BTF is involved in this: it is what hclge was compiled with.
        table = pointers_in(next(system.kernel.modules.rglob("hclge.ko")),
                            "hclge_ops")
        operations = {member: table.get(offset) for (owner, member), offset in
                      asserted(header, "offsetof").items()
                      if owner == "hnae3_ae_ops"}
        self.assertIn("get_hw_reset_stat", operations)
        self.assertEqual(operations, {
            each: f"hclge_{HCLGE_NAMES.get(each, each)}"
            for each in operations})

    @full
    def test_layout_6_1(self):
        self.has_the_right_layout("6.1")

    def test_layout_6_12(self):
        self.has_the_right_layout("6.12")

    @full
    def test_layout_newest(self):
        self.has_the_right_layout("newest")

    def test_compressed_files_give_the_same_header(self):
        system = self.installed()
        header = self.generated(system)
        written = system.header.stat().st_mtime_ns

        system.module.with_suffix(".ko.xz").write_bytes(
            lzma.compress(system.module.read_bytes(), preset=0))
        system.module.unlink()
        system.vmlinux.unlink()
        system.image.write_bytes(b"a boot stub" + gzip.compress(
            base_btf(system.image.read_bytes()), 1) + b"a signature")
        self.assertEqual(self.generated(system), header)
        self.assertEqual(system.header.stat().st_mtime_ns, written)

    def test_an_unusable_kernel_gets_one_line_and_no_header(self):
        def edit(path, old, new):
            path.write_bytes(path.read_bytes().replace(old, new))

        def keep_only(system, base):
            system.image.unlink()
            system.vmlinux.unlink()
            if base:
                system.vmlinux.write_bytes(base)

        def shadow(system):
            (system.folder / "modules/updates").mkdir()
            (system.folder / "modules/updates/hnae3.ko").touch()

        foreign = (kernels.headers("6.12").path / "vmlinux").read_bytes()
        flaws = {
            "it has no hns3": lambda it: edit(it.config, b"HNS3=m", b"X=m"),
            "there is no hnae3.ko": lambda it: it.module.unlink(),
            "replaces the kernel's hnae3": shadow,
            "lacks hnae3_register_client": lambda it: it.symvers.unlink(),
            "it has no .BTF section": lambda it: it.objcopy("-R", ".BTF"),
            "truncated or damaged": lambda it: it.module.write_bytes(
                it.module.read_bytes()[:5000]),
            "the BTF is truncated": lambda it: it.replace_btf(
                it.module_btf()[:-100]),
            "it belongs to Linux 5.12": lambda it: edit(
                it.module, b"vermagic=6", b"vermagic=5"),
            "has no member get_cmdq_stat": lambda it: edit(
                it.module, b"get_cmdq_stat", b"get_cmdq_st4t"),
            "needs the kernel's, but none of": lambda it: keep_only(it, b""),
            "holds no BTF": lambda it: keep_only(it, b"\x7fELF"),
            "does not fit it": lambda it: keep_only(it, foreign),
        }
        for reason, spoil in flaws.items():
            with self.subTest(reason):
                system = self.installed()
                system.header.write_text("from another kernel")
                spoil(system)
                status, said = system.generate()
                self.assertEqual(status, 1)
                self.assertRegex(
                    said, r"\Averbena: skipping hns-roce-hw-v2 for Linux "
                    rf"{re.escape(system.release)}: .*{reason}.*\n\Z")
                self.assertFalse(system.header.exists())

    def test_damaged_btf_never_crashes_the_generator(self):
        self.enterContext(mock.patch.object(sys, "path",
                                            [str(GENERATOR), *sys.path]))
        import btf
        import header

        system = self.installed()
        base = btf.Btf(base_btf(system.image.read_bytes()))
        wanted = header.parse_list((GENERATOR / "wanted.list").read_text())
        intact, dice, refused = system.module_btf(), random.Random(1), 0
        for _ in range(100):
            damaged = bytearray(intact)
            for _ in range(dice.randint(1, 4)):
                damaged[dice.randrange(len(damaged))] = dice.randrange(256)
            try:
                found = btf.Btf(bytes(damaged), base=base)
                found.check()
                header.Header(found).text(wanted)
            except btf.Unusable:
                refused += 1
        # The rest was damaged only where nothing is taken from.
        self.assertGreater(refused, 30)

    @full
    def test_the_other_modules_build_without_it(self):
        system = self.installed()
        system.objcopy("-R", ".BTF")
        tree = system.folder / "tree"
        build.copy_driver(tree)
        headers = system.kernel.headers
        said = toolbox.make([f"KDIR={headers.path}", *headers.make_flags,
                             *system.variables, "DRIVERS=efa hns"],
                            "make", tree)
        self.assertRegex(said, r"\Averbena: skipping .* no .BTF section\n\Z")
        self.assertEqual({path.name for path in tree.rglob("*.ko")},
                         {"verbena_core.ko", "efa.ko"})
