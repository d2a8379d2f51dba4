# SPDX-License-Identifier: GPL-2.0
"""Splits the device's layouts into the fields that drivers/hns/fw/ names."""
import functools
import os

from .. import layouts

WORD_BITS = 32


class Bits:
    """Bits outside every field are given too, as part of their word."""

    def __init__(self, fields: dict[str, int]) -> None:
        # The first bit of each field, and a mask of its width.
        self.fields = {name: (code >> 8, (1 << (code & 0xff)) - 1)
                       for name, code in fields.items()}
        self.unnamed = -1
        for start, mask in self.fields.values():
            self.unnamed &= ~(mask << start)

    def split(self, data: bytes) -> dict[str, int]:
        """Leaves out what is 0."""
        whole = int.from_bytes(data, "little")
        rest = whole & self.unnamed
        values = {name: whole >> start & mask
                  for name, (start, mask) in self.fields.items()}
        for start in range(0, rest.bit_length(), WORD_BITS):
            values[f"word {start // WORD_BITS}"] = (rest >> start &
                                                    (1 << WORD_BITS) - 1)
        return {name: value for name, value in values.items() if value}

    def pack(self, size: int, **values: int) -> bytes:
        return sum(value << self.fields[name][0]
                   for name, value in values.items()).to_bytes(size, "little")


def members(enum: str, prefix: str = "") -> dict[str, int]:
    """Names those that have a prefix, by default the common one, without it."""
    found = layouts.load("hns").enum(enum)
    prefix = prefix or os.path.commonprefix(list(found))
    return {name.removeprefix(prefix).lower(): value
            for name, value in found.items() if name.startswith(prefix)}


@functools.cache
def bits(kind: str, prefix: str = "") -> Bits:
    return Bits(members(f"hns_{kind}_field", prefix))


@functools.cache
def datagram_bits() -> Bits:
    """A datagram's WQE starts like any other."""
    common, own = members("hns_wqe_field"), members("hns_ud_field")
    return Bits({name: code for name, code in common.items()
                 if code < common["remote_key"] and name != "xrc_srq"} |
                {name: code for name, code in own.items()
                 if not name.startswith("inline_")})


@functools.cache
def work_doorbell_bits() -> Bits:
    """Leaves out the field of a CQ's that covers those of a work queue's."""
    fields = members("hns_doorbell_field")
    del fields["consumer"]
    return Bits(fields)


UNNAMED = Bits({})
