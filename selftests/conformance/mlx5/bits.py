# SPDX-License-Identifier: GPL-2.0
"""Splits mlx5's big-endian layouts into their named fields."""
import functools
from collections.abc import Iterable

from .. import layouts


class Bits:
    """Fields, given by name and width from the most significant bit on."""

    def __init__(self, widths: Iterable[tuple[str, int]]) -> None:
        self.widths = list(widths)
        self.size = sum(width for _, width in self.widths) // 8

    def split(self, data: bytes) -> dict[str, int]:
        """Leaves out the fields that are zero."""
        left = self.size * 8
        rest = int.from_bytes(data[:self.size].ljust(self.size, b"\0"), "big")
        values = {}
        for name, width in self.widths:
            left -= width
            if value := rest >> left:
                values[name] = value
                rest ^= value << left
        return values


@functools.cache
def ifc(name: str) -> Bits:
    """Returns a layout of mlx5_ifc.h, which has a byte for each bit."""
    widths, end = [], 0
    layout = layouts.load("mlx5").layout(f"mlx5_ifc_{name}_bits")
    for member, field in layout.fields.items():
        # Of a union's members, the first one names the bits.
        if field.offset + field.size > end:
            widths.append((member, field.offset + field.size - end))
            end = field.offset + field.size
    assert end == layout.size, name
    return Bits(widths)


def leaf(field: str) -> str:
    return field.rpartition(".")[2]
