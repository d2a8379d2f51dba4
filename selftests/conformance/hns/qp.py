# SPDX-License-Identifier: GPL-2.0
"""The kinds of QP, the verbs of an existing one, and its addresses."""
from collections.abc import Iterable
from enum import IntEnum
from ipaddress import IPv6Address

from ..layouts import Value
from ..masks import NONE, PEER, PLACE, REQUESTER, RESPONDER, UPWARDS, Mask
from ..uverbs import Out, Reply, State, Uverbs, describe, handle_of, within


class Kind(IntEnum):
    RC, UD, XRC_INITIATOR, XRC_TARGET = 2, 4, 9, 10


# What each kind needs to reach INIT, RTR and RTS.
REQUIRED = {
    Kind.RC: (PLACE | Mask.ACCESS, PEER | RESPONDER, REQUESTER),
    Kind.UD: (PLACE | Mask.QKEY, NONE, Mask.SQ_PSN),
    Kind.XRC_INITIATOR: (PLACE | Mask.ACCESS, PEER, REQUESTER),
    Kind.XRC_TARGET: (PLACE | Mask.ACCESS, PEER | RESPONDER,
                      Mask.SQ_PSN | Mask.TIMEOUT),
}

# The GID table has the default GID, an IPv4 one, an IPv6 one and a VLAN's, each
# in both versions. A link-local peer of v2 would need a route.
DEFAULT_V1, IPV4_V2, IPV6_V2, VLAN_V2 = 0, 3, 5, 7
PEERS = {0: "fe80::c9ff:fe00:77",
         2: "::ffff:192.168.78.9", 3: "::ffff:192.168.78.9",
         4: "fd00:78::9", 5: "fd00:78::9",
         6: "::ffff:192.168.80.9", 7: "::ffff:192.168.80.9"}
OWN_ADDRESS = IPv6Address("::ffff:192.168.78.1").packed


def required(kind: Kind, state: State, goal: State) -> Mask:
    if goal in UPWARDS[1:] and goal == state + 1:
        return Mask.STATE | REQUIRED[kind][state]
    return Mask.STATE


def optional(kind: Kind, state: State, goal: State) -> Mask:
    """The device has no alternate paths."""
    own = Mask.QKEY if kind == Kind.UD else Mask.ACCESS
    if (state, goal) == (State.INIT, State.INIT):
        return PLACE | own
    if (state, goal) == (State.INIT, State.RTR):
        return Mask.PKEY_INDEX | own
    if state in (State.RTR, State.RTS) and goal == State.RTS:
        return Mask.CUR_STATE | own | REQUIRED[kind][1] & Mask.RNR_TIMER
    return NONE


def path(**changes: Value) -> dict[str, Value]:
    """Returns an address. A change may be invalid."""
    index = changes.get("sgid_index", IPV4_V2)
    assert isinstance(index, int)
    return {"dgid": IPv6Address(PEERS.get(index, PEERS[0])).packed,
            "flow_label": 0x9abcd, "dlid": 0x1234, "sgid_index": index,
            "hop_limit": 0x2a, "traffic_class": 0xb4, "sl": 5,
            "src_path_bits": 0x15, "static_rate": 7, "is_global": 1,
            "port_num": 1, **changes}


def each(**values: Iterable[int]) -> list[dict[str, Value]]:
    """Makes changes of one value at a time."""
    return [{name: value} for name in values for value in values[name]]


def variations() -> list[dict[str, Value]]:
    """Returns changes for path(): each GID, and the limits of each value."""
    classes = each(traffic_class=(0, 3, 0xff))
    return [*each(sgid_index=(*PEERS, 8, 200), sl=(0, 7, 8, 15),
                  flow_label=(0, 0xfffff), hop_limit=(0, 0xff), is_global=(0,),
                  static_rate=(0,)), *classes,
            *(one | {"sgid_index": DEFAULT_V1} for one in classes)]


class Qp:
    def __init__(self, context: Uverbs, kind: Kind, created: Reply,
                 gid: int) -> None:
        self.context = context
        self.guest = context.guest
        self.kind = kind
        self.created = created
        self.gid = gid
        self.handle = handle_of(created)
        self.number = created.number("base.qpn")
        self.state = State.RESET

    def modify(self, goal: State, mask: int, **changes: Value) -> bool:
        """Every attribute has a value, so that one sent unasked shows."""
        to = {name.removeprefix("dest."): value
              for name, value in changes.items() if name.startswith("dest.")}
        request: dict[str, Value] = {
            "qp_handle": self.handle, "attr_mask": mask, "qp_state": goal,
            "cur_qp_state": self.state, "qkey": 0x1badcafe, "rq_psn": 0x654321,
            "sq_psn": 0xabcdef, "dest_qp_num": 0x123456, "qp_access_flags": 6,
            "path_mtu": 3, "path_mig_state": 1, "en_sqd_async_notify": 1,
            "max_rd_atomic": 8, "max_dest_rd_atomic": 4, "min_rnr_timer": 0x13,
            "port_num": 1, "timeout": 0x11, "retry_cnt": 6, "rnr_retry": 5,
            "alt_port_num": 1, "alt_timeout": 0xb,
            **within("dest", path(**{"sgid_index": self.gid, **to})),
            **within("alt_dest", path(sgid_index=DEFAULT_V1)), **changes}
        with self.guest.step(describe(
                f"{self.kind.name} from {self.state.name} to {goal.name}",
                mask=mask, **changes)):
            reply = self.context.command(
                "ex_modify_qp", within("base", request), None,
                Out("hns_roce_ib_modify_qp_resp"))
        if reply and mask & Mask.STATE:
            self.state = goal
        return reply is not None

    def move(self, goal: State, extra: int = 0, **changes: Value) -> bool:
        return self.modify(goal, required(self.kind, self.state, goal) | extra,
                           **changes)

    def advance(self, goal: State) -> None:
        last = State.INIT if goal == State.ERR else goal
        with self.guest.step(f"{self.kind.name} on to {goal.name}"):
            for state in UPWARDS[self.state + 1:last + 1]:
                self.move(state)
            if goal == State.ERR:
                self.move(goal)

    def query(self, mask: int = 0) -> Reply | None:
        with self.guest.step(describe("query_qp", mask=mask)):
            return self.context.command(
                "query_qp", {"qp_handle": self.handle, "attr_mask": mask})

    def destroy(self) -> bool:
        return self.context.destroy("qp", self.handle)
