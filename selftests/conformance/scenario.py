# SPDX-License-Identifier: GPL-2.0
"""What a scenario is, and what playing one under a driver leaves."""
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from .layouts import Value
from .puppet import Puppet, Step

ABSENT = "(absent)"
# The last step of a scenario that could not go on.
ABANDONED = "(abandoned)"


@dataclass(frozen=True)
class Scenario:
    """It starts and ends with the driver loaded but not bound."""
    name: str
    play: Callable[[Puppet], None]
    quick: bool = True
    # Kernels that lack what it needs.
    not_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Event:
    """A command, WQE or register write, less whatever is free to differ."""
    name: str
    fields: dict[str, str]
    # What a field that is left out stands for.
    blank: str = ABSENT


@dataclass(frozen=True)
class Outcome:
    """One step, as the device and as user space saw it."""
    label: str
    events: list[Event]
    told: list[tuple[str, str]]


# For each scenario's name, its steps.
Recording = dict[str, list[Outcome]]


class Decoder(Protocol):
    def step(self, step: Step, number: int) -> Outcome:
        """Takes each step of a run in order, with its place in its scenario."""


@dataclass(frozen=True)
class Suite:
    """All that the gate knows about one of the lab's NICs."""
    nic: str
    # Every recording starts with `first` and ends with `last`, which ends the
    # puppet. `every` yields the others, for a seed.
    first: Scenario
    every: Callable[[int], Iterator[Scenario]]
    last: Scenario
    decoder: Callable[[], Decoder]
    powers_off: bool = False
    cpus: int = 2


def show(value: Value | str) -> str:
    if isinstance(value, bytes):
        return value.hex()
    return hex(value) if isinstance(value, int) else value
