# SPDX-License-Identifier: GPL-2.0
"""Masks when an empty page of a context table is withdrawn.

The in-tree driver does that at once, and announces the page again for its next
object. Ours keeps one for later. So a page's first announcement is compared in
its place, and its last withdrawal where the function is cleared.
"""
import re
from collections.abc import Iterable
from dataclasses import replace

from ..memory import PAGE
from ..scenario import Event
from .bits import bits, members
from .commands import DESCRIPTOR_SIZE, HEADER_SIZE

COMMAND = re.compile(r"(set|drop)_((?:cq|mr|srq)_table)")
CONTEXT_SIZE, POINTER_SIZE, WORD_SIZE = 64, 8, 4
LEVEL_MASK = 3

# A table, a level, and an index among that level's pages.
Page = tuple[str, int, int]


class Tables:
    """Follows the tables from one SET_GEOMETRY on."""

    def __init__(self, geometry: bytes = bytes(DESCRIPTOR_SIZE)) -> None:
        self.geometry = geometry[HEADER_SIZE:]
        self.announced: set[Page] = set()
        self.withdrawn: dict[Page, Event] = {}

    def page(self, table: str, event: Event) -> Page:
        start = WORD_SIZE * members("hns_table_kind")[table]
        shape = bits("geometry").split(self.geometry[start:start + WORD_SIZE])
        opcode, tag = (int(event.fields.get(name, "0"), 16)
                       for name in ("opcode", "tag"))
        level = opcode & LEVEL_MASK
        contexts = (PAGE << shape.get("data_page", 0)) // CONTEXT_SIZE
        pointers = (PAGE << shape.get("pointer_page", 0)) // POINTER_SIZE
        below = max(shape.get("hops", 0) - level, 0)
        return table, level, tag // contexts // int(pointers ** below)

    def is_held_back(self, event: Event) -> bool:
        command = COMMAND.fullmatch(event.name)
        if not command:
            return False
        page = self.page(command[2], event)
        if command[1] == "drop":
            self.withdrawn[page] = replace(
                event, fields={**event.fields, "tag": f"in page {page[2]}"})
            return True
        self.withdrawn.pop(page, None)
        is_repeated = page in self.announced
        self.announced.add(page)
        return is_repeated

    def settle(self, events: Iterable[Event]) -> list[Event]:
        settled: list[Event] = []
        for event in events:
            if event.name == "clear_function":
                settled += (self.withdrawn.pop(page)
                            for page in sorted(self.withdrawn))
            if not self.is_held_back(event):
                settled.append(event)
            elif settled and settled[-1].name == "mailbox_status":
                settled.pop()
        return settled
