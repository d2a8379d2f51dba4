# SPDX-License-Identifier: GPL-2.0
"""Seeded random sequences of verbs with valid attributes."""
import random

from ..layouts import Value
from ..memory import HUGE, PAGE
from ..uverbs import Reply, State, handle_of
from .attributes import TRANSPORTS, Flag, Kind, optional
from .bench import Bench
from .context import BASIC_SRQ, OTHER_QUEUES, QUEUES, RECORDS, XRC_SRQ, Context
from .qp import PEERS, Qp

VERBS = 200
ACCESS = (0, 1, 3, 4, 5, 7, 9, 15, 17, 31)
# Where a QP goes from each state; a repeat makes it likelier.
GOALS = {State.RESET: (State.INIT,),
         State.INIT: (State.INIT, State.RTR, State.RTR, State.RTR),
         State.RTR: (State.RTS,) * 5 + (State.ERR,),
         State.RTS: (State.RTS, State.RTS, State.ERR, State.RESET),
         State.ERR: (State.RESET,)}


class Walk:
    def __init__(self, context: Context, seed: int) -> None:
        self.context = context
        self.dice = random.Random(seed)
        self.live = {"pd": [context.pd], "cq": [context.cq],
                     "srq": [context.srq], "mr": [], "mw": [], "ah": []}
        self.entry_sizes = {context.cq: 64}
        self.qps: list[Qp] = []

    def keep(self, kind: str, created: Reply | None) -> None:
        if created:
            self.live[kind].append(handle_of(created))

    def any(self, kind: str) -> int:
        return self.dice.choice(self.live[kind])

    def bits(self, count: int) -> int:
        return self.dice.getrandbits(count)

    def place(self) -> dict[str, int]:
        """Chooses a queue's buffer and its doorbell record."""
        return {"buf_addr": self.dice.choice(
            (QUEUES, OTHER_QUEUES, HUGE + self.bits(8) * PAGE)),
            "db_addr": RECORDS + self.bits(8) * 64}

    def extent(self) -> tuple[int, int]:
        start, most = self.dice.choice(((QUEUES, 600 * PAGE), (QUEUES, PAGE),
                                        (OTHER_QUEUES, 9 * PAGE),
                                        (HUGE, 2000 * PAGE)))
        return start + self.bits(12), self.dice.randint(1, most)

    def path(self) -> dict[str, Value]:
        return {"sgid_index": self.dice.choice(list(PEERS)),
                "flow_label": self.bits(20) * self.bits(1), "sl": self.bits(4),
                "dlid": 2 + self.bits(15), "hop_limit": self.bits(8),
                "traffic_class": self.bits(8), "src_path_bits": self.bits(7),
                "static_rate": self.dice.choice((0, *range(2, 11)))}

    def alloc_pd(self) -> None:
        self.keep("pd", self.context.alloc_pd())

    def create_ah(self) -> None:
        self.keep("ah", self.context.create_ah(**self.path()))

    def alloc_mw(self) -> None:
        self.keep("mw", self.context.alloc_mw(1 + self.bits(1),
                                              num_klms=self.bits(3)))

    def reg_mr(self) -> None:
        start, length = self.extent()
        iova = self.dice.choice((start, self.bits(40) * PAGE + start % PAGE))
        self.keep("mr", self.context.reg_mr(
            start, length, self.dice.choice(ACCESS), iova, self.any("pd")))

    def rereg_mr(self) -> None:
        if self.live["mr"]:
            self.context.rereg_mr(self.any("mr"), self.dice.randint(1, 7),
                                  *self.extent(), self.dice.choice(ACCESS),
                                  self.any("pd"))

    def create_cq(self) -> None:
        size = 64 << self.bits(1)
        created = self.context.create_cq(
            self.dice.randint(1, 2000), self.bits(1), self.bits(2), False,
            cqe_size=size, **self.place())
        self.keep("cq", created)
        if created:
            self.entry_sizes[handle_of(created)] = size

    def change_cq(self) -> None:
        cq = self.any("cq")
        if self.bits(1):
            self.context.moderate_cq(cq, self.bits(16), self.bits(12))
        else:
            self.context.resize_cq(cq, self.dice.randint(1, 2000),
                                   cqe_size=self.entry_sizes[cq])

    def create_srq(self) -> None:
        kind = self.dice.choice((BASIC_SRQ, XRC_SRQ))
        created = self.context.create_srq(
            srq_type=kind, pd_handle=self.any("pd"), cq_handle=self.any("cq"),
            max_wr=self.dice.randint(8, 500), max_sge=self.dice.randint(1, 8),
            uidx=self.bits(24), **self.place())
        if created:
            self.context.modify_srq(handle_of(created), 2, self.bits(3))
            self.context.query_srq(handle_of(created))
        if kind == BASIC_SRQ:
            self.keep("srq", created)

    def create_qp(self) -> None:
        kind = self.dice.choice(TRANSPORTS)
        flags = Flag.SCATTER | Flag.SIGNATURE | Flag.ALLOW_SCATTER
        changes: dict[str, Value] = {
            "send_cq_handle": self.any("cq"), "recv_cq_handle": self.any("cq"),
            "srq_handle": self.any("srq"), "sq_sig_all": self.bits(1),
            "uidx": self.bits(24), **self.place()}
        if kind == Kind.RC:
            flags |= Flag.PACKET_CREDITS
        if kind != Kind.XRC_TARGET:
            changes["pd_handle"] = self.any("pd")
        if kind == Kind.DCT:
            changes["access_key"] = self.bits(64)
        elif kind != Kind.XRC_TARGET:
            changes["sq_wqe_count"] = 1 << self.bits(3)
        if kind in (Kind.RC, Kind.UC, Kind.UD):
            changes |= ({"is_srq": 1} if self.bits(1) else {
                "rq_wqe_count": 4 << self.bits(3),
                "rq_wqe_shift": 5 + self.bits(2)})
        if qp := self.context.create_qp(kind, self.bits(10) & int(flags),
                                        **changes):
            self.qps.append(qp)

    def modify_qp(self) -> None:
        if not self.qps:
            return self.create_qp()
        qp = self.dice.choice(self.qps)
        goal = self.dice.choice(GOALS[qp.state])
        changes: dict[str, Value] = {
            "qkey": self.bits(31), "qp_access_flags": self.bits(3) << 1,
            "path_mtu": self.dice.randint(1, 5),
            "path_mig_state": self.dice.randrange(3),
            "max_rd_atomic": self.dice.randint(0, 16),
            "max_dest_rd_atomic": self.dice.randint(0, 16)}
        for width, names in ((24, ("rq_psn", "sq_psn", "dest_qp_num")),
                             (5, ("timeout", "alt_timeout", "min_rnr_timer")),
                             (3, ("retry_cnt", "rnr_retry"))):
            changes |= {name: self.bits(width) for name in names}
        for which in ("dest", "alt_dest"):
            changes |= {f"{which}.{name}": value
                        for name, value in self.path().items()}
        qp.move(goal, self.bits(21) & int(optional(qp.kind, qp.state, goal)),
                **changes)

    def query_qp(self) -> None:
        if self.qps:
            self.dice.choice(self.qps).query()

    def destroy(self) -> None:
        kind = self.dice.choice(("qp", *self.live))
        if kind == "qp":
            if self.qps:
                self.qps.pop(self.dice.randrange(len(self.qps))).destroy()
        # The first of each stays for the next verb to use.
        elif len(self.live[kind]) > 1:
            handle = self.dice.choice(self.live[kind][1:])
            if self.context.destroy(kind, handle):
                self.live[kind].remove(handle)

    def step(self) -> None:
        weights = {self.alloc_pd: 1, self.create_ah: 1, self.alloc_mw: 1,
                   self.reg_mr: 3, self.rereg_mr: 2, self.create_cq: 2,
                   self.change_cq: 2, self.create_srq: 1, self.create_qp: 3,
                   self.modify_qp: 14, self.query_qp: 4, self.destroy: 10}
        self.dice.choices(list(weights), list(weights.values()))[0]()


def walk(bench: Bench, seed: int) -> None:
    walker = Walk(bench.open(), seed)
    for _ in range(VERBS):
        walker.step()
