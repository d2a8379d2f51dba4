# SPDX-License-Identifier: GPL-2.0
"""Reads from a trace what each measure has cost the device.

A tally's text is "driver NAME", "begin MEASURE" or "end OPERATIONS MEASURE".
"""
import json
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .results import Cost

Record = dict[str, Any]

# Firmware asks mlx5_core for memory whenever it likes.
UNPROMPTED = ("query_pages", "manage_pages")
NAMES_KEPT = 32


@dataclass
class Sample:
    reads: int
    writes: int
    operations: int = 1
    names: list[str] = field(default_factory=list)


def command_name(record: Record) -> str | None:
    """hns's Ethernet queue is not the RDMA driver's."""
    if ("opcode" not in record or record["queue"] == "nic" or
            record["name"] in UNPROMPTED):
        return None
    return str(record.get("mailbox", record["name"]))


def cost_of(samples: Sequence[Sample]) -> Cost:
    """Medians leave out what the Ethernet drivers do now and then."""
    by_commands = sorted(samples, key=lambda each: len(each.names))
    typical = by_commands[(len(samples) - 1) // 2]
    return Cost(
        len(typical.names) / typical.operations,
        statistics.median_low(each.reads / each.operations for each in samples),
        statistics.median_low(each.writes / each.operations
                              for each in samples),
        max(sum(name.endswith("_table") for name in each.names)
            for each in samples),
        typical.names[:NAMES_KEPT])


def costs(trace: Iterable[str]) -> dict[str, dict[str, Cost]]:
    """Returns them by measure, and then by driver."""
    done: dict[str, dict[str, list[Sample]]] = defaultdict(
        lambda: defaultdict(list))
    begun: dict[str, Sample] = {}
    driver = ""
    for line in trace:
        # Most of a trace is of runs that were only timed.
        if not begun and '"tally"' not in line:
            continue
        record = json.loads(line)
        if name := command_name(record):
            for sample in begun.values():
                sample.names.append(name)
        if record.get("event") != "tally":
            continue

        kind, text = record["text"].split(" ", 1)
        if kind == "driver":
            driver = text
        elif kind == "begin":
            begun[text] = Sample(record["reads"], record["writes"])
        else:
            operations, measure = text.split(" ", 1)
            start = begun.pop(measure)
            done[measure][driver].append(Sample(
                record["reads"] - start.reads, record["writes"] - start.writes,
                int(operations), start.names))
    return {measure: {name: cost_of(samples) for name, samples in by.items()}
            for measure, by in done.items()}
