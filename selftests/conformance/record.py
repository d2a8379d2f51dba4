# SPDX-License-Identifier: GPL-2.0
"""Plays scenarios in a guest under one driver."""
import contextlib
import json
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..lab import cache, run
from ..lab.options import Options
from ..lab.process import LabError
from . import layouts
from .efa.decode import Decoder
from .efa.scenarios import FIRST, LAST
from .puppet import Gone, Puppet, Step
from .scenario import Recording, Scenario

# Interrupts share the puppet's CPU, so a handler never straddles two steps.
COMMAND = ["sh", "-c", "echo 1 >/proc/irq/default_smp_affinity && "
           "exec taskset 1 ./puppet"]
TIMEOUT_SECONDS = 3600
POWER_OFF = (0xfee1dead, 0x28121969, 0x4321fedc)


def play(guest: Puppet, scenarios: Sequence[Scenario]) -> dict[str, range]:
    """Returns which of the guest's steps belong to which scenario."""
    spans = {}
    with guest.link:
        for scenario in (FIRST, *scenarios, LAST):
            first = len(guest.steps)
            try:
                scenario.play(guest)
            except LabError as error:
                step = guest.steps[-1]
                raise LabError(f"{scenario.name} / {step.label}: {error} "
                               f"{step.told[-1:]}") from None
            spans[scenario.name] = range(first, len(guest.steps))
        with guest.step("power off"), contextlib.suppress(Gone):
            guest.request("reboot", *POWER_OFF)
        spans[LAST.name] = range(first, len(guest.steps))
    return spans


def attach_trace(trace: Path, steps: Sequence[Step]) -> None:
    current = steps[0]
    with open(trace) as lines:
        for entry in map(json.loads, lines):
            if "mark" in entry:
                current = steps[int(entry["mark"])]
            else:
                current.trace.append(entry)


def record(scenarios: Sequence[Scenario], kernel: str, driver: str,
           modules: Path | None = None) -> Recording:
    ours, theirs = socket.socketpair()
    guest = Puppet(ours)
    with (cache.build_dir(f"conformance-{driver}-{kernel}") as folder,
          ThreadPoolExecutor(1) as pool):
        trace = folder / "trace.jsonl"
        with theirs:
            playing = pool.submit(play, guest, scenarios)
            result = run.run(Options(
                kernel=kernel, driver=driver, modules=modules, cpus=2,
                share=layouts.built(), trace=trace, link=theirs,
                powers_off=True, timeout=TIMEOUT_SECONDS), COMMAND, True)
        error = playing.exception()
        if error and not isinstance(error, LabError | OSError):
            raise error
        if error or result.problems:
            raise LabError(f"{driver} on {kernel}: {error or 'run failed'}\n"
                           f"{result.report()}")
        attach_trace(trace, guest.steps)

    decoder = Decoder()
    return {name: [decoder.step(guest.steps[index], index - span.start)
                   for index in span]
            for name, span in playing.result().items()}
