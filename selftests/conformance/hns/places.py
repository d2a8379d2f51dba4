# SPDX-License-Identifier: GPL-2.0
"""Names for DMA addresses, which differ from run to run."""
import itertools
import struct

from .. import memory
from ..memory import PAGE

# An object's table, and its number there.
Owner = tuple[str, int]

# Fields that hold an address, and what it is shifted by.
SHIFTS = {"root": 3, "record": 1, "first_page": 12, "second_page": 12,
          "acked_sq_page": 12, "inline_page0": 6, "inline_page1": 6,
          "sent_reads": 6, "served_reads": 4}
# These only end like one.
NO_ADDRESS = ("has_", "log_")
RECORD_SIZE = 4


def entries(data: bytes) -> list[int]:
    return [entry for entry, in struct.iter_unpack("<Q", data)]


class Places:
    def __init__(self) -> None:
        # Where each frame of the scenarios' memory lies: an area, an offset.
        self.frames: dict[int, tuple[str, int]] = {}
        # The place of each page in the lists of an object.
        self.listed: dict[Owner, dict[int, str]] = {}

    def learn_frames(self, area: str, pagemap: bytes) -> None:
        for index, frame in enumerate(memory.frames(pagemap)):
            self.frames[frame] = area, index * PAGE

    def learn_lists(self, owner: Owner, lists: dict[str, list[int]]) -> None:
        self.listed[owner] = {page: f"page {index} of {what}"
                              for what, pages in lists.items()
                              for index, page in enumerate(pages)}

    def address(self, address: int, alignment: int = PAGE) -> str:
        """The application's memory is known. The kernel's may lie anywhere."""
        if place := self.frames.get(address // PAGE):
            return f"{place[0]}+{place[1] + address % PAGE:#x}"
        return f"kernel+{address % alignment:#x}" if address else "0x0"

    def field(self, owner: Owner, name: str, value: int) -> str:
        """Shows a field of a context, whether or not it is an address."""
        kind = next(filter(name.endswith, SHIFTS), None)
        if not kind or name.startswith(NO_ADDRESS):
            return hex(value)
        address = value << SHIFTS[kind]
        if kind == "record":
            return self.address(address, RECORD_SIZE)
        if "page" in kind and address // PAGE not in self.frames:
            if place := self.listed.get(owner, {}).get(address):
                return place
        return self.address(address)

    def pages(self, addresses: list[int]) -> str:
        """The kernel's pages are numbered as they appear, so repeats show."""
        places, others = [], dict[int, int]()
        for address in addresses:
            frame, low = divmod(address, PAGE)
            area, offset = self.frames.get(frame) or (
                ("kernel", others.setdefault(frame, len(others)) * PAGE)
                if frame else ("none", 0))
            places.append((area, offset + low))
        return ", ".join(
            f"{area}+{run}"
            for area, group in itertools.groupby(places, lambda at: at[0])
            for run in memory.runs([offset for _, offset in group]))
