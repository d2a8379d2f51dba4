# SPDX-License-Identifier: GPL-2.0
"""Seeded random sequences of verbs with valid attributes."""
import random

from .. import memory
from ..memory import PAGE
from ..puppet import Puppet
from ..uverbs import Reply, State, handle_of
from .device import REQUIRED, SRD, UD, Context, Mask, opened

VERBS = 250
MOST_PAGES = 600

# Where a QP can go from each state, and the attributes that it may take along.
MOVES = {
    State.RESET: {State.INIT: Mask(0)},
    State.INIT: {State.INIT: Mask.PKEY_INDEX | Mask.PORT | Mask.QKEY,
                 State.RTR: Mask.PKEY_INDEX | Mask.QKEY},
    State.RTR: {State.RTS: Mask.CUR_STATE | Mask.QKEY | Mask.RNR_RETRY},
    State.RTS: {State.RTS: Mask.CUR_STATE | Mask.QKEY,
                State.SQD: Mask.SQD_NOTIFY, State.ERR: Mask(0)},
    State.SQD: {State.RTS: Mask.CUR_STATE | Mask.QKEY,
                State.SQD: Mask.PKEY_INDEX | Mask.QKEY, State.RESET: Mask(0)},
    State.ERR: {State.RESET: Mask(0), State.ERR: Mask(0)},
}


class Walk:
    def __init__(self, context: Context, start: int, seed: int) -> None:
        self.context = context
        self.start = start
        self.dice = random.Random(seed)
        self.live = {"pd": [context.pd], "cq": [context.cq],
                     "mr": [], "ah": [], "qp": []}
        self.qps: dict[int, tuple[int, State]] = {}

    def keep(self, kind: str, created: Reply | None) -> None:
        if created:
            self.live[kind].append(handle_of(created))

    def any(self, kind: str) -> int:
        return self.dice.choice(self.live[kind])

    def alloc_pd(self) -> None:
        self.keep("pd", self.context.alloc_pd())

    def create_ah(self) -> None:
        self.keep("ah", self.context.create_ah(self.dice.randrange(4),
                                               self.any("pd")))

    def reg_mr(self) -> None:
        offset = self.dice.randrange(PAGE)
        pages = self.dice.choice((1, 5, MOST_PAGES))
        self.keep("mr", self.context.reg_mr(
            self.start + offset, self.dice.randint(1, pages * PAGE),
            self.dice.choice((0, 1, 3, 4, 5, 7)),
            self.dice.getrandbits(40) * PAGE + offset, self.any("pd")))

    def create_cq(self) -> None:
        flags = self.dice.randrange(4)
        self.keep("cq", self.context.create_cq(
            1 << self.dice.randrange(11), self.dice.randrange(2), flags=flags,
            cq_entry_size=32 if flags & 2 else self.dice.choice((16, 32))))

    def create_qp(self) -> None:
        qp_type = self.dice.choice((UD, SRD))
        created = self.context.create_qp(
            qp_type, 32 << self.dice.randrange(4), 1 << self.dice.randrange(10),
            pd_handle=self.any("pd"), send_cq_handle=self.any("cq"),
            recv_cq_handle=self.any("cq"), sl=self.dice.choice((0, 0, 8)),
            max_send_sge=self.dice.randint(1, 2),
            max_inline_data=self.dice.randint(0, 32),
            sq_sig_all=self.dice.randrange(2),
            flags=self.dice.randrange(2) if qp_type == SRD else 0)
        self.keep("qp", created)
        if created:
            self.qps[handle_of(created)] = qp_type, State.RESET

    def modify_qp(self) -> None:
        if not self.live["qp"]:
            return self.create_qp()
        qp = self.any("qp")
        qp_type, state = self.qps[qp]
        goal, options = self.dice.choice(list(MOVES[state].items()))
        if qp_type == UD:
            options &= ~Mask.RNR_RETRY
        mask = Mask.STATE | REQUIRED.get((state, goal), 0)
        if self.context.modify_qp(
                qp, goal, mask | options & self.dice.getrandbits(32),
                cur_qp_state=state, qkey=self.dice.getrandbits(31),
                sq_psn=self.dice.getrandbits(24),
                rnr_retry=self.dice.randrange(8),
                en_sqd_async_notify=self.dice.randrange(2)):
            self.qps[qp] = qp_type, goal

    def query(self) -> None:
        if self.live["qp"]:
            self.context.query_qp(self.any("qp"))
        if self.live["mr"]:
            self.context.query_mr(self.any("mr"))

    def destroy(self) -> None:
        kind = self.dice.choice(list(self.live))
        # One of each stays for the next verb to use.
        if len(self.live[kind]) > 1:
            handle = self.any(kind)
            if self.context.destroy(kind, handle):
                self.live[kind].remove(handle)

    def step(self) -> None:
        weights = {self.alloc_pd: 1, self.create_ah: 2, self.reg_mr: 3,
                   self.create_cq: 2, self.create_qp: 2, self.modify_qp: 10,
                   self.query: 3, self.destroy: 8}
        self.dice.choices(list(weights), list(weights.values()))[0]()


def walk(guest: Puppet, seed: int) -> None:
    start = memory.scattered(guest, MOST_PAGES + 1)
    with opened(guest) as context:
        walker = Walk(context, start, seed)
        for _ in range(VERBS):
            walker.step()
