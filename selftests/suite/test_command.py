# SPDX-License-Identifier: GPL-2.0
"""The verbena command. test_install.py has the causes that status names."""
import json
import re
import shutil

from scripts.host_tool import report

from ..lab import cache, nics, process, toolbox
from . import kselftests
from .hns_trace import read_trace
from .installing import VERSION
from .support import LabTest, full

VERBENA = "usr/bin/verbena"
STATUS = f"{VERBENA} status >words || true; {VERBENA} status --json >json"

IDENTITIES = r"""
hostname secret-host
rdma dev set $RDMA_DEV name secret_nic
cd /sys/class/infiniband/secret_nic
cat node_guid sys_image_guid ports/1/gids/[0-3] device/net/*/address \
    >/mnt/share/identities 2>/dev/null || true
cd /mnt/share
"""


class CommandTest(LabTest):
    def setUp(self):
        self.share = self.scratch()
        process.check(["make", "install-tools", f"DESTDIR={self.share}",
                       "PREFIX=/usr"], cwd=cache.CHECKOUT)


class Status(CommandTest):
    def status(self, nic, driver="verbena", **options):
        self.lab(f"{STATUS} || [ {driver} = intree ]", nic=nic, driver=driver,
                 share=self.share, **options)
        device, = json.loads((self.share / "json").read_text())["devices"]
        self.assertEqual(device["ports"][0]["state"], "ACTIVE")
        self.assertEqual(device["driver"]["version"],
                         VERSION if driver == "verbena" else None)
        return device

    def test_efa(self):
        self.status("efa", settings=["no-cap=unsolicited-write-recv"])
        self.assertRegex((self.share / "words").read_text(), (
            r"^efa_0 at 0000:\S+ \[1d0f:efa2:\d\d]\n"
            rf" +driver +efa, Verbena {VERSION}\n"
            r" +firmware +not reported\n"
            r" +port 1 +ACTIVE, \w+\n"
            r" +RDMA write +on\n"
            r" +unsolicited write receive +not offered by the firmware\n$"))

    @full
    def test_each_feature_follows_the_firmware(self):
        for nic, absent, expected in (
                ("efa", ["rdma-write"], ["not-offered"] * 2),
                ("mlx5", [], ["on", "on", "on"]),
                ("mlx5-ib", ["packet-based-credits", "scatter-to-cqe",
                             "counter-sets"], ["not-offered"] * 3),
                ("hns", [], ["on", "not-offered"]),
                ("hns09", [], ["not-offered", "on"])):
            with self.subTest(nic):
                device = self.status(
                    nic, settings=[f"no-cap={name}" for name in absent])
                self.assertEqual(list(device["features"].values()), expected)
                self.assertEqual(bool(device["firmware"]), nic != "efa")
                self.assertIsNone(device["problem"])

    @full
    def test_the_in_tree_driver(self):
        # Debian builds no efa, so the lab's is like another package's.
        for nic, origin, state in (("mlx5-ib", "in-tree", "on"),
                                   ("efa", "other", "off")):
            with self.subTest(nic):
                device = self.status(nic, "intree", kernel="6.1")
                self.assertEqual(set(device["features"].values()), {state})
                self.assertEqual(
                    (device["driver"]["origin"], device["problem"]["code"]),
                    (origin, "not-installed"))


class Usage(CommandTest):
    def verbena(self, *arguments):
        return process.capture(toolbox.command([self.share / VERBENA,
                                                *arguments], cwd=self.share))

    def test_the_manual_has_each_option_and_cause(self):
        manual = (self.share / "usr/share/man/man1/verbena.1").read_text()
        said = "".join(self.verbena(action, "--help")[1]
                       for action in ("status", "selftest"))
        causes = (cache.CHECKOUT / "scripts/host_tool/causes.py").read_text()
        words = {*re.findall(r"--\w+", said),
                 *re.findall(r'Cause\(\s*"([\w-]+)"', causes)} - {"--help"}
        self.assertLessEqual({"--json", "--output", "not-reloaded"}, words)
        for word in words:
            self.assertIn(word, manual.replace("\\-", "-"))

    def test_a_host_without_a_nic(self):
        # The sandbox has no /sys.
        self.assertEqual(self.verbena("status"),
                         (0, "This host has no RDMA NIC.\n"))
        status, said = self.verbena("selftest")
        self.assertEqual(status, 2)
        self.assertRegex(said, "^verbena: there is no EFA, mlx5 or hns")


class Report(LabTest):
    def cases(self, ktap):
        return list(report.cases(ktap.splitlines(),
                                 report.Censor({"node7", "buffer"})))

    def test_notes_lose_addresses_and_names(self):
        for secret in ("node7", "buffer", "db1.example.org", "10.1.2.3",
                       "fe80::1", "dead::beef", "0c:42:a1:00:00:01",
                       "0x0c42a10300000001", "167838211", "lid 17"):
            with self.subTest(secret):
                case, = self.cases(f"  # lib/nic.c:12: expected {secret}\n"
                                   "  not ok 1 port\nnot ok 1 verbs/device")
                self.assertEqual(case["notes"], [
                    "lib/nic.c:12: expected " +
                    ("lid _" if "lid" in secret else "_")])

    def test_a_program_that_dies_has_failed(self):
        self.assertEqual(
            [(case["case"], case["result"]) for case in self.cases(
                "  ok 1 first\n  ok 2 second # SKIP no\nnot ok 1 verbs/cq\n"
                "Bail out! verbs/mr could not go on.")],
            [("first", "pass"), ("second", "skip"), (None, "fail"),
             (None, "fail")])


@full
class Selftest(CommandTest):
    def selftest(self, nic, before="", status=0):
        trace = self.scratch() / "trace"
        result = self.try_lab(
            f"{IDENTITIES}\n{before}\nlab-mark start; status=0\n"
            f"RDMA_DISRUPT=1 {VERBENA} selftest --programs programs || "
            "status=$?\nlab-mark end; exit $status",
            nic=nic, share=self.share, trace=trace, cpus=2)
        self.assertEqual((result.statuses, len(result.problems)),
                         ({0: status}, status), result.report())

        records = read_trace(trace)
        start, end = (records.index({"mark": name})
                      for name in ("start", "end"))
        self.assertEqual([
            each for each in records[start + 1:end]
            if "mark" in each or each.get("event") == "reset" or
            each.get("name") in ("teardown_hca", "destroy_eq")], [])

        text = (self.share / "verbena-report.json").read_text()
        identities = (self.share / "identities").read_text().split()
        self.assertTrue(identities)
        for secret in "secret", "192.168", "0000:00:0", *identities:
            self.assertNotIn(secret, text)
        return json.loads(text)["devices"][0]

    def compile_as_installed(self, family):
        """An emulated compiler would take many minutes."""
        toolbox.check(
            ["python3", "-Bc", "from host_tool import selftest; selftest."
             f"build({{'{family}'}}, '{self.share}/programs')"],
            cwd=self.share / "usr/share/verbena-tools/scripts")

    def passes(self, nic):
        device = self.selftest(nic)
        self.assertEqual(device["totals"]["fail"], 0)
        self.assertEqual(
            {case["program"].split("/")[0] for case in device["cases"]
             if case["result"] == "pass"},
            {"verbs", "abi", nics.find(nic).family})
        self.assertEqual({case["result"] for case in device["cases"]
                          if case["program"] == "verbs/hotplug"}, {"skip"})

    def test_efa(self):
        self.compile_as_installed("efa")
        self.passes("efa")

        (self.share / "programs/kselftest-list.txt").write_text("efa/rdma\n")
        device = self.selftest("efa", "lab-set fail-command=create_cq", 1)
        failed, = (case for case in device["cases"] if case["result"] == "fail")
        self.assertRegex(failed["notes"][0], r"^lib/\w+\.c:\d+: .*create_cq")

    def test_mlx5(self):
        self.compile_as_installed("mlx5")
        self.passes("mlx5")

    def test_hns(self):
        shutil.copytree(kselftests.programs(arch="arm64"),
                        self.share / "programs")
        self.passes("hns09")
