# SPDX-License-Identifier: GPL-2.0
"""The verbs of an existing QP, and the addresses that it can be given."""
from ipaddress import IPv6Address

from ..layouts import Value
from ..masks import UPWARDS, Mask
from ..uverbs import Out, Reply, State, Uverbs, describe, handle_of, within
from .attributes import Kind, required

# A peer for each entry of RoCE's GID table: the default GID, an IPv4 one and an
# IPv6 one, each in both versions. The link-local route is never waited for.
PEERS = {0: "fe80::c9ff:fe00:77", 2: "::ffff:192.168.78.9",
         3: "::ffff:192.168.78.9", 4: "fd00:78::9", 5: "fd00:78::9"}
IPV4_V2 = 3


def path(**changes: Value) -> dict[str, Value]:
    """Returns an address that suits both links. A change may be invalid."""
    index = changes.get("sgid_index", IPV4_V2)
    assert isinstance(index, int)
    return {"dgid": IPv6Address(PEERS.get(index, PEERS[0])).packed,
            "flow_label": 0x9abcd, "dlid": 0x1234, "sgid_index": index,
            "hop_limit": 0x2a, "traffic_class": 0xb4, "sl": 0xd,
            "src_path_bits": 0x15, "static_rate": 7, "is_global": 1,
            "port_num": 1, **changes}


class Qp:
    def __init__(self, context: Uverbs, kind: Kind, created: Reply) -> None:
        self.context = context
        self.guest = context.guest
        self.kind = kind
        self.created = created
        self.handle = handle_of(created)
        self.number = created.number("base.qpn")
        self.state = State.RESET

    def modify(self, goal: State, mask: int, **changes: Value) -> bool:
        """Every attribute has a value, so that one sent unasked shows."""
        paths: dict[str, dict[str, Value]] = {"dest": {}, "alt_dest": {
            "sgid_index": 5, "dlid": 0x4321, "sl": 6, "flow_label": 0x12345}}
        core: dict[str, Value] = {
            "qp_handle": self.handle, "attr_mask": mask, "qp_state": goal,
            "cur_qp_state": self.state, "qkey": 0x1badcafe, "rq_psn": 0x654321,
            "sq_psn": 0xabcdef, "dest_qp_num": 0x123456, "qp_access_flags": 6,
            "pkey_index": 0 if self.guest.nic == "mlx5" else 9,
            "alt_pkey_index": 0 if self.guest.nic == "mlx5" else 11,
            "path_mtu": 3, "path_mig_state": 1, "en_sqd_async_notify": 1,
            "max_rd_atomic": 8, "max_dest_rd_atomic": 4, "min_rnr_timer": 0x13,
            "port_num": 1, "timeout": 0x15, "retry_cnt": 6, "rnr_retry": 5,
            "alt_port_num": 1, "alt_timeout": 0xb}
        own: dict[str, Value] = {}
        for name, value in changes.items():
            which, _, field = name.partition(".")
            (paths[which] if which in paths else own)[field or name] = value
        for which, changed in paths.items():
            core |= within(which, path(**changed))
        rate = own.pop("rate_limit", 0)
        request: dict[str, Value] = {}
        driver = self.context.sort("mlx5_ib_modify_qp", own, request, core)

        with self.guest.step(describe(
                f"{self.kind.name} from {self.state.name} to {goal.name}",
                mask=mask, **changes)):
            reply = self.context.command(
                "ex_modify_qp", {**within("base", core), "rate_limit": rate},
                # Given any request, in-tree calls what it ignores a success.
                driver if request else None, Out("mlx5_ib_modify_qp_resp"))
        if reply and mask & Mask.STATE:
            self.state = goal
        if reply and self.kind == Kind.DCT and goal == State.RTR:
            self.number = reply.number("driver.dctn")
        return reply is not None

    def move(self, goal: State, extra: int = 0, **changes: Value) -> bool:
        return self.modify(goal, required(self.kind, self.state, goal) | extra,
                           **changes)

    def advance(self, goal: State) -> None:
        """Goes on towards a state, as far as a QP of its kind can."""
        last = State.INIT if goal == State.ERR else min(
            goal, State.RTR if self.kind == Kind.DCT else State.RTS)
        with self.guest.step(f"{self.kind.name} on to {goal.name}"):
            for state in UPWARDS[self.state + 1:last + 1]:
                self.move(state)
            if goal == State.ERR:
                self.move(goal)

    def query(self, mask: int = 0) -> Reply | None:
        with self.guest.step(describe("query_qp", mask=mask)):
            return self.context.command(
                "query_qp", {"qp_handle": self.handle, "attr_mask": mask})

    def multicast(self, verb: str, group: int) -> None:
        gid = IPv6Address(f"ff12:401b:ffff::{group:x}").packed
        with self.guest.step(describe(verb, group=group)):
            self.context.command(f"{verb}_mcast", {
                "gid": gid, "qp_handle": self.handle, "mlid": 0xc000 + group},
                responds=False)

    def destroy(self) -> None:
        self.context.destroy("qp", self.handle)
