# SPDX-License-Identifier: GPL-2.0
"""Seeded random sequences of verbs with valid attributes."""
import random

from ..layouts import Value
from ..memory import HUGE, PAGE
from ..uverbs import Reply, State, handle_of, within
from .bench import Bench
from .context import (BASIC_SRQ, CHOOSES_CONGESTION, OTHER_QUEUES, QUEUES,
                      RECORDS, XRC_SRQ, Context)
from .pairs import DIP
from .qp import PEERS, Kind, Qp, optional

VERBS = 200
ACCESS = (0, 1, 3, 4, 5, 7, 9, 15)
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
                     "srq": [context.srq], "mr": []}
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
            "db_addr": RECORDS + self.bits(10) * 4}

    def alloc_pd(self) -> None:
        self.keep("pd", self.context.alloc_pd())

    def reg_mr(self) -> None:
        start, most = self.dice.choice(((QUEUES, 2500 * PAGE), (QUEUES, PAGE),
                                        (OTHER_QUEUES, 9 * PAGE),
                                        (HUGE, 2000 * PAGE)))
        start += self.bits(12)
        iova = self.dice.choice((start, self.bits(40) * PAGE + start % PAGE))
        self.keep("mr", self.context.reg_mr(
            start, self.dice.randint(1, most), self.dice.choice(ACCESS), iova,
            self.any("pd")))

    def create_cq(self) -> None:
        self.keep("cq", self.context.create_cq(
            self.dice.randint(1, 4000), self.bits(1), 0, **self.place()))

    def moderate_cq(self) -> None:
        self.context.moderate_cq(self.any("cq"), self.bits(16), self.bits(7))

    def create_srq(self) -> None:
        kind = XRC_SRQ if self.context.is_hip09 & self.bits(1) else BASIC_SRQ
        created = self.context.create_srq(
            srq_type=kind, pd_handle=self.any("pd"), cq_handle=self.any("cq"),
            max_wr=self.dice.randint(8, 2000), max_sge=self.dice.randint(1, 16),
            req_cap_flags=self.bits(1), **self.place())
        if created:
            self.context.modify_srq(handle_of(created), 2, self.bits(3))
            self.context.query_srq(handle_of(created))
        if kind == BASIC_SRQ:
            self.keep("srq", created)

    def create_qp(self) -> None:
        kind = self.dice.choice(self.context.kinds)
        changes: dict[str, Value] = {
            "send_cq_handle": self.any("cq"), "recv_cq_handle": self.any("cq"),
            "srq_handle": self.any("srq"), "sq_sig_all": self.bits(1),
            **self.place()}
        if kind != Kind.XRC_TARGET:
            changes |= {"pd_handle": self.any("pd"),
                        "log_sq_bb_count": self.dice.randint(3, 9),
                        "max_send_sge": self.dice.randint(1, 20),
                        "max_inline_data": self.bits(9) * self.bits(1)}
        if kind in (Kind.RC, Kind.UD):
            changes |= ({"is_srq": 1} if self.bits(1) else {
                "max_recv_wr": self.dice.randint(1, 1000),
                "max_recv_sge": self.dice.randint(1, 16)})
        if self.context.is_hip09 and kind != Kind.UD:
            changes |= {"comp_mask": CHOOSES_CONGESTION,
                        "cong_type_flags": self.dice.randrange(DIP)}
        if qp := self.context.create_qp(kind, **changes):
            self.qps.append(qp)

    def modify_qp(self) -> None:
        if not self.qps:
            return self.create_qp()
        qp = self.dice.choice(self.qps)
        goal = self.dice.choice(GOALS[qp.state])
        changes: dict[str, Value] = {
            "qkey": self.bits(31), "qp_access_flags": self.bits(3) << 1,
            "path_mtu": self.dice.randint(1, 5),
            "timeout": self.dice.randint(0, 20),
            "max_rd_atomic": self.dice.randint(0, 128),
            "max_dest_rd_atomic": self.dice.randint(0, 128) * self.bits(1),
            **within("dest", {
                "sgid_index": self.dice.choice(list(PEERS)), "sl": self.bits(3),
                "flow_label": self.bits(20) * self.bits(1),
                "hop_limit": self.bits(8), "traffic_class": self.bits(8)})}
        for width, names in ((24, ("rq_psn", "sq_psn", "dest_qp_num")),
                             (5, ("min_rnr_timer",)),
                             (3, ("retry_cnt", "rnr_retry"))):
            changes |= {name: self.bits(width) for name in names}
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
        weights = {self.alloc_pd: 1, self.reg_mr: 3, self.create_cq: 2,
                   self.moderate_cq: 1, self.create_srq: 1, self.create_qp: 3,
                   self.modify_qp: 14, self.query_qp: 4, self.destroy: 8}
        self.dice.choices(list(weights), list(weights.values()))[0]()


def walk(bench: Bench, seed: int) -> None:
    walker = Walk(bench.open(config=seed // 2 % 2), seed)
    for _ in range(VERBS):
        walker.step()
