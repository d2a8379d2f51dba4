# SPDX-License-Identifier: GPL-2.0
"""What may leave the host. It keeps what is known to be harmless, rather than
looking for what is not: an address can be printed as a plain number.
"""
import errno
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .host import HOME
from .status import Json

FORMAT = 1

DEVICE_KEYS = ("family", "pci_id", "driver", "firmware", "ports", "features")

RESULT = re.compile(r"  (ok|not ok) \d+ (\S+)(?: # SKIP (.*))?")
PROGRAM = re.compile(r"(ok|not ok) \d+ (\S+).*")
ASSERTION = re.compile(r"(\S+\.[ch]:\d+): (.*)")
LIBRARY = re.compile(r"  # library: (libibverbs\.so[.\d]*)")

# Words and numbers, with what joins the parts of addresses and names.
TOKEN = re.compile(r"\w+(?:[.:-]+\w+)*")
PLAIN_NUMBER = re.compile(r"\d{1,4}|0x[0-9a-f]{1,3}")
# Where even a small number may be an address, or a byte of one.
ABOUT_ADDRESSES = re.compile(r"(?i)lid|gid|guid|mac|addr|prefix|byte")
REDACTED = "_"


class Censor:
    """Lets through the selftests' own words, errnos and small numbers."""

    def __init__(self, private: Iterable[str]) -> None:
        text = " ".join([
            *map(os.strerror, errno.errorcode),
            *(path.read_text() for path in HOME.glob("selftests/*/*.[ch]"))])
        self.private = {name for name in private if name}
        self.known = set(TOKEN.findall(text)) | set(re.findall(r"\w+", text))

    def line(self, text: str) -> str:
        place = ""
        if found := ASSERTION.fullmatch(text):
            place, text = f"{found[1]}: ", found[2]
        keeps_numbers = not ABOUT_ADDRESSES.search(text)

        def judge(token: re.Match[str]) -> str:
            word = token[0]
            if word[0].isdigit() or re.search(r":|\.\d", word):
                keep = keeps_numbers and bool(PLAIN_NUMBER.fullmatch(word))
            else:
                keep = word in self.known
            return word if keep and word not in self.private else REDACTED

        return place + TOKEN.sub(judge, text)

    def names_in(self, text: str) -> str:
        """For text that may hold a name, but no address."""
        for name in sorted(self.private, key=len, reverse=True):
            text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])",
                          REDACTED, text)
        return text


def private_names() -> set[str]:
    host = os.uname().nodename
    return {host, *host.split("."), *(
        path.name for kind in ("net", "infiniband")
        for path in Path("/sys/class", kind).glob("*"))}


def cases(ktap: Iterable[str], censor: Censor) -> Iterator[Json]:
    """Reads run_kselftests.sh's output, in which a program's name is last."""
    found: list[Json] = []
    notes: list[str] = []
    for line in ktap:
        if result := RESULT.fullmatch(line):
            verdict = ("fail" if result[1] != "ok" else
                       "pass" if result[3] is None else "skip")
            notes = {"fail": notes, "pass": [], "skip": [result[3]]}[verdict]
            found.append({"case": result[2], "result": verdict,
                          "notes": list(map(censor.line, notes))})
            notes = []
        elif line.startswith("  1.."):
            notes = []
        elif line.startswith(("  # ", "  Bail out!")):
            notes.append(line.strip().removeprefix("# "))
        elif (end := PROGRAM.fullmatch(line)) or line.startswith("Bail out!"):
            failed = any(case["result"] == "fail" for case in found)
            if not end or (end[1] != "ok" and not failed):
                found.append({"case": None, "result": "fail", "notes": [
                    censor.line(note) for note in (*notes, line)]})
            for case in found:
                yield {"program": end and end[2], **case}
            found, notes = [], []


def device(status: Json, ktap: list[str], censor: Censor) -> Json:
    results = list(cases(ktap, censor))
    return {
        **{key: status[key] for key in DEVICE_KEYS},
        "problem": status["problem"] and status["problem"]["code"],
        "library": next((found[1] for found in map(LIBRARY.fullmatch, ktap)
                         if found), None),
        "totals": {verdict: sum(case["result"] == verdict for case in results)
                   for verdict in ("pass", "fail", "skip")},
        "cases": results,
    }
