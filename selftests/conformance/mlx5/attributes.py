# SPDX-License-Identifier: GPL-2.0
"""The kinds of QP, and the attributes that their transitions take."""
from enum import Enum, IntFlag

from ..masks import NONE, PEER, PLACE, REQUESTER, RESPONDER, UPWARDS, Mask
from ..uverbs import State


class Flag(IntFlag):
    """The driver's own flags for create_qp."""
    SIGNATURE = 1 << 0
    SCATTER = 1 << 1
    BFREG_INDEX = 1 << 3
    DCT = 1 << 4
    DCI = 1 << 5
    SELF_UNICAST = 1 << 6
    SELF_MULTICAST = 1 << 7
    ALLOW_SCATTER = 1 << 8
    PACKET_CREDITS = 1 << 9
    UAR_PAGE_INDEX = 1 << 10


class Kind(Enum):
    """A QP type, and the flag that completes it."""
    RC = 2, 0
    UC = 3, 0
    UD = 4, 0
    XRC_INITIATOR = 9, 0
    XRC_TARGET = 10, 0
    DCI = 0xff, Flag.DCI
    DCT = 0xff, Flag.DCT
    RAW = 8, 0


# The kinds that both links have.
TRANSPORTS = [kind for kind in Kind if kind != Kind.RAW]

# What each kind needs to reach INIT, RTR and RTS.
REQUIRED = {
    Kind.RC: (PLACE | Mask.ACCESS, PEER | RESPONDER, REQUESTER),
    Kind.UC: (PLACE | Mask.ACCESS, PEER, Mask.SQ_PSN),
    Kind.UD: (PLACE | Mask.QKEY, NONE, Mask.SQ_PSN),
    Kind.XRC_INITIATOR: (PLACE | Mask.ACCESS, PEER, REQUESTER),
    Kind.XRC_TARGET: (PLACE | Mask.ACCESS, PEER | RESPONDER,
                      Mask.SQ_PSN | Mask.TIMEOUT),
    Kind.DCI: (PLACE, Mask.PATH_MTU, REQUESTER),
    Kind.DCT: (PLACE | Mask.ACCESS,
               Mask.PATH | Mask.PATH_MTU | Mask.RNR_TIMER, NONE),
    Kind.RAW: (Mask.PORT, NONE, NONE),
}


def required(kind: Kind, state: State, goal: State) -> Mask:
    if goal in UPWARDS[1:] and goal == state + 1:
        return Mask.STATE | REQUIRED[kind][state]
    return Mask.STATE


def optional(kind: Kind, state: State, goal: State) -> Mask:
    if kind in (Kind.DCT, Kind.RAW) or state == State.RESET:
        return NONE
    if goal == State.INIT:
        return REQUIRED[kind][0]
    if goal == State.RTR:
        return Mask.PKEY_INDEX | {Kind.UD: Mask.QKEY, Kind.DCI: Mask.PATH}.get(
            kind, Mask.ACCESS | Mask.ALTERNATE_PATH)
    if goal != State.RTS:
        return NONE
    if kind == Kind.DCI:
        return Mask.RNR_TIMER
    if kind == Kind.UD:
        return Mask.CUR_STATE | Mask.QKEY
    return (Mask.CUR_STATE | Mask.ACCESS | Mask.ALTERNATE_PATH |
            Mask.MIGRATION | REQUIRED[kind][1] & Mask.RNR_TIMER)
