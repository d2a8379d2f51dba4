# SPDX-License-Identifier: GPL-2.0
"""verbena selftest: runs the kselftests that leave the host undisturbed."""
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import nics, report, status
from .host import ENVIRONMENT, HOME, Failure, ask, children, read, release
from .nics import Nic
from .status import Json

IPV4_GID = "0000:0000:0000:0000:0000:ffff:"
RUNNER = "run_kselftests.sh"


def choose(names: Sequence[str]) -> list[Nic]:
    testable = {nic.rdma.name: nic for nic in nics.find()
                if nic.rdma and nic.family}
    if not testable:
        raise Failure("there is no EFA, mlx5 or hns RDMA device; "
                      "see 'verbena status'")
    for name in names:
        if name not in testable:
            raise Failure(f"cannot test '{name}'; choose from: "
                          f"{' '.join(testable)}")
    return [nic for name, nic in testable.items() if not names or name in names]


def build(families: set[str], into: Path) -> None:
    print("compiling the selftests", flush=True)
    result = ask("make", "-s", f"-j{len(os.sched_getaffinity(0))}",
                 "-C", HOME / "selftests", f"O={into}",
                 f"FAMILIES={' '.join(sorted(families))}",
                 "CFLAGS=-O2 -Wno-error")
    if result.returncode:
        tail = "\n".join(result.stderr.splitlines()[-10:])
        raise Failure("cannot compile the selftests, which need make, gcc, "
                      f"libc6-dev and libibverbs-dev:\n{tail}")


def gid_index(nic: Nic) -> str:
    """On RoCE, the selftests need the v2 entry of an IPv4 address."""
    for port in nic.ports[:1]:
        for gid in children(port / "gids"):
            if (read(gid).startswith(IPV4_GID) and
                    read(port / "gid_attrs/types" / gid.name) == "RoCE v2"):
                return gid.name
    return "0"


def obstacle(nic: Nic, described: Json) -> str | None:
    """Says why the tests would fail through no fault of the driver's."""
    port = described["ports"][0] if described["ports"] else {}
    if port.get("state") != "ACTIVE":
        return "its port is not ACTIVE"
    if port["link_layer"] == "Ethernet" and gid_index(nic) == "0":
        return "its netdev has no IPv4 address"
    return None


def run(nic: Nic, described: Json, programs: Path) -> list[str]:
    """Shows the progress, and returns the KTAP."""
    wanted = ("verbs/", f"{nic.family}/", f"abi/{nic.family}_")
    names = [name for name in read(programs / "kselftest-list.txt").split()
             if name.startswith(wanted)]
    if not any(name.startswith(wanted[1]) for name in names):
        raise Failure(f"{programs} has no selftests for {nic.family}")
    is_ours = described["driver"]["origin"] == "verbena"
    # Nothing is inherited, so nothing can allow the disruptive cases.
    environment = ENVIRONMENT | {
        "RDMA_DEV": described["name"], "RDMA_GID": gid_index(nic),
        "RDMA_DRIVER": "verbena" if is_ours else "intree"}
    ktap = []
    with subprocess.Popen([programs / RUNNER, *names], env=environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, errors="replace") as runner:
        for line in runner.stdout or ():
            ktap.append(line.rstrip("\n"))
            if report.PROGRAM.match(line):
                print(f"{described['name']}: {line}", end="", flush=True)
    if runner.returncode not in (0, 1):
        ktap.append("Bail out! The runner was killed.")
    return ktap


def test(nic: Nic, programs: Path, censor: report.Censor) -> Json:
    described = status.describe(nic)
    why_not = obstacle(nic, described)
    entry = report.device(
        described, [] if why_not else run(nic, described, programs), censor)
    print(f"{described['name']}: " + (
        f"not tested, because {why_not}" if why_not else
        "{pass} passed, {fail} failed, {skip} skipped".format(
            **entry["totals"])))
    return {"not_tested": why_not, **entry}


def taint() -> int:
    return int(read(Path("/proc/sys/kernel/tainted")) or 0)


def test_all(chosen: Sequence[Nic], programs: Path | None) -> Json:
    censor = report.Censor(report.private_names())
    with tempfile.TemporaryDirectory(prefix="verbena-") as folder:
        if not programs:
            programs = Path(folder)
            build({nic.family for nic in chosen if nic.family}, programs)
        before = taint()
        devices = [test(nic, programs, censor) for nic in chosen]
    return {"format": report.FORMAT, "kernel": censor.names_in(release()),
            "machine": os.uname().machine,
            "page_size": os.sysconf("SC_PAGESIZE"),
            "taint": {"before": before, "after": taint()}, "devices": devices}


def main(names: Sequence[str], output: Path, programs: Path | None) -> bool:
    """Writes the report, and tells whether every device has passed."""
    chosen = choose(names)
    if os.geteuid():
        raise Failure("the selftests take root")
    if programs and not (programs / RUNNER).exists():
        raise Failure(f"{programs} has no {RUNNER}")
    # Found out now, and not after the tests.
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise Failure(f"cannot write {output}")

    found = test_all(chosen, programs and programs.resolve())
    output.write_text(json.dumps(found, indent=1) + "\n")
    print(f"Wrote {output}. It has no addresses or host names; please read it, "
          "and send it to the Verbena project.")
    return all(device["totals"]["pass"] and not device["totals"]["fail"]
               for device in found["devices"])
