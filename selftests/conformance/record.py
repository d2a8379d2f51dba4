# SPDX-License-Identifier: GPL-2.0
"""Plays scenarios in a guest under one driver."""
import json
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..lab import cache, nics, run
from ..lab.options import Options
from ..lab.process import LabError
from . import layouts
from .puppet import Puppet, Step
from .scenario import ABANDONED, Recording, Scenario, Suite

# Interrupts share the puppet's CPU, so a handler never straddles two steps.
COMMAND = ["sh", "-c", "echo 1 >/proc/irq/default_smp_affinity && "
           "exec taskset 1 ./puppet"]
TIMEOUT_SECONDS = 3600

# For each scenario's name, its steps.
Played = dict[str, list[Step]]


class Spoiled(LabError):
    """A run has failed. Its finished scenarios may still show why."""

    def __init__(self, message: str, recording: Recording) -> None:
        super().__init__(message)
        self.recording = recording


def play(guest: Puppet, scenarios: Sequence[Scenario], played: Played) -> None:
    with guest.link:
        for scenario in scenarios:
            first = len(guest.steps)
            try:
                scenario.play(guest)
            except (LabError, OSError) as error:
                step = guest.steps[-1] if guest.steps else Step("boot")
                raise LabError(f"{scenario.name} / {step.label}: {error} "
                               f"{step.told[-1:]}") from None
            played[scenario.name] = guest.steps[first:]


def attach_trace(trace: Path, steps: Sequence[Step]) -> None:
    current = steps[0]
    with open(trace) as lines:
        for entry in map(json.loads, lines):
            if "mark" in entry:
                current = steps[int(entry["mark"])]
            else:
                current.trace.append(entry)


def capture(suite: Suite, scenarios: Sequence[Scenario], kernel: str,
            driver: str, modules: Path | None) -> tuple[Played, list[str]]:
    """Returns the finished scenarios, and why the run failed if it did."""
    ours, theirs = socket.socketpair()
    guest = Puppet(ours, suite.nic)
    played: Played = {}
    with (cache.build_dir(f"conformance-{suite.nic}-{driver}-{kernel}") as home,
          ThreadPoolExecutor(1) as pool):
        trace = home / "trace.jsonl"
        with theirs:
            playing = pool.submit(play, guest,
                                  (suite.first, *scenarios, suite.last), played)
            result = run.run(Options(
                nic=suite.nic, kernel=kernel, driver=driver, modules=modules,
                cpus=suite.cpus, trace=trace, link=theirs,
                share=layouts.puppet(nics.find(suite.nic).arch),
                powers_off=suite.powers_off, timeout=TIMEOUT_SECONDS),
                COMMAND, True)
        error = playing.exception()
        if error and not isinstance(error, LabError):
            raise error
        if played:
            attach_trace(trace, guest.steps)

    problems = [f"{name} cannot go on after {before.label}: {before.told[-1:]}"
                for name, steps in played.items()
                for before, step in zip(steps, steps[1:])
                if step.label == ABANDONED]
    if error or result.problems:
        problems += [str(error or "run failed"), result.report()]
    return played, problems


def decode(suite: Suite, played: Played) -> Recording:
    decoder = suite.decoder()
    recording: Recording = {}
    for name, steps in played.items():
        outcomes = recording[name] = []
        for step in steps:
            outcome = decoder.step(step, len(outcomes))
            if step.is_compared:
                outcomes.append(outcome)
    return recording


def record(suite: Suite, scenarios: Sequence[Scenario], kernel: str,
           driver: str, modules: Path | None = None) -> Recording:
    played, problems = capture(
        suite, [each for each in scenarios if kernel not in each.not_on],
        kernel, driver, modules)
    recording = decode(suite, played)
    if problems:
        raise Spoiled(f"{suite.nic}, {driver} on {kernel}: " +
                      "\n".join(problems), recording)
    return recording
