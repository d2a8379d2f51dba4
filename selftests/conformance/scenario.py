# SPDX-License-Identifier: GPL-2.0
"""What a scenario is, and what playing one under a driver leaves."""
from collections.abc import Callable
from dataclasses import dataclass

from .puppet import Puppet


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
    """A command or a register write, less whatever is free to differ."""
    name: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """One step, as the device and as user space saw it."""
    label: str
    events: list[Event]
    told: list[tuple[str, str]]


# For each scenario's name, its steps.
Recording = dict[str, list[Outcome]]
