# SPDX-License-Identifier: GPL-2.0
"""Names for the numbers, keys and addresses that differ from run to run."""
import itertools
import struct

from .. import memory
from ..memory import PAGE

# Said of whatever exists before mlx5_ib is bound.
INHERITED = "the core's"


class Names:
    def __init__(self) -> None:
        self.objects: dict[tuple[str, int], str] = {}
        # The low byte of each mkey's key.
        self.variants: dict[int, int] = {}
        # The interrupt of each EQ for completions.
        self.interrupts: dict[int, int] = {}
        # Where each frame of the scenarios' memory lies: an area, an offset.
        self.frames: dict[int, tuple[str, int]] = {}
        # The object that each of the kernel's doorbell records serves.
        self.records: dict[int, str] = {}
        self.created: list[str] = []
        self.step: int | None = None

    def begin_step(self, number: int | None) -> None:
        """A step that is not compared has no number."""
        self.step, self.created = number, []

    def learn(self, kind: str, number: int) -> None:
        self.created.append(kind)
        self.objects[kind, number] = (
            f"{INHERITED} {kind}" if self.step is None else
            f"{kind} {self.created.count(kind)} of step {self.step}")

    def learn_frames(self, area: str, entries: bytes) -> None:
        for index, frame in enumerate(memory.frames(entries)):
            self.frames[frame] = area, index * PAGE

    def object(self, kinds: str, number: int) -> str:
        """Names a number that is of one of several kinds."""
        for kind in kinds.split():
            if name := self.objects.get((kind, number)):
                return name
        return hex(number)

    def is_inherited(self, kind: str, number: int) -> bool:
        return self.object(kind, number).startswith(INHERITED)

    def eq(self, number: int) -> str:
        """Kernels number their interrupts differently, but in one order."""
        if number not in self.interrupts:
            return hex(number)
        ranks = sorted(self.interrupts.values())
        return f"the EQ of vector {ranks.index(self.interrupts[number])}"

    def variant(self, mkey: int, variant: int) -> str:
        right = variant == self.variants.get(mkey)
        return "its variant" if right else "another variant"

    def key(self, key: int) -> str:
        mkey, variant = divmod(key, 256)
        if ("mkey", mkey) not in self.objects:
            return hex(key)
        return f"{self.object('mkey', mkey)}, {self.variant(mkey, variant)}"

    def record(self, address: int, is_new: bool) -> str:
        """Names a doorbell record. The kernel's may lie anywhere."""
        if place := self.frames.get(address // PAGE):
            return f"{place[0]}+{place[1] + address % PAGE:#x}"
        if is_new:
            return f"a new record+{address % 8}"
        return self.records.get(address, "an unknown record")

    def pages(self, data: bytes) -> str:
        """Names a page list's entries."""
        places, others = [], dict[int, int]()
        for entry, in struct.iter_unpack(">Q", data):
            frame, low = divmod(entry, PAGE)
            area, offset = self.frames.get(frame) or (
                ("kernel", others.setdefault(frame, len(others)) * PAGE)
                if frame else ("none", 0))
            places.append((area, offset + low))
        return ", ".join(
            f"{area}+{run}"
            for area, group in itertools.groupby(places, lambda at: at[0])
            for run in memory.runs([offset for _, offset in group]))
