# SPDX-License-Identifier: GPL-2.0
"""An hns user context and its verbs. Each verb is one step."""
import mmap
from dataclasses import dataclass
from typing import Any

from ..layouts import Value
from ..memory import PAGE, SCATTERED
from ..plain_verbs import PlainVerbs
from ..puppet import Puppet
from ..uverbs import (Fields, Immediate, In, NewHandle, Out, Reply, State,
                      describe, handle_of, need)
from .qp import IPV4_V2, Kind, Qp, path

# Queues share their memory, since nothing is ever posted.
QUEUES = SCATTERED
OTHER_QUEUES = 0x2800_0000_0000
RECORDS = 0x2900_0000_0000
UNMAPPED = 0x2a00_0000_0000

EXTRA_SGES, INLINE_RECEIVE, INLINE_CQE = 1, 2, 4
BASIC_SRQ, XRC_SRQ = 0, 1
CHOOSES_CONGESTION = 1


@dataclass(frozen=True)
class Resized(In):
    """A request of a library that is older, or newer, than the driver."""
    size: int


class Context(PlainVerbs):
    """Verbs take valid defaults for what is not given.

    A change of `request_size` or `response_size` resizes the driver's data.
    """

    def __init__(self, guest: Puppet, **changes: Value) -> None:
        super().__init__(guest, "RDMA_DRIVER_HNS")
        self.is_hip09 = guest.nic != "hns"
        self.cq = self.srq = self.xrcd = 0
        self.gid = IPV4_V2
        with guest.step(describe("get_context", **changes)):
            request, response = self.driver_data(
                "alloc_ucontext", changes,
                {"config": EXTRA_SGES | INLINE_RECEIVE | INLINE_CQE}, {})
            self.info = self.method(
                "get_context", "DEVICE", "METHOD_GET_CONTEXT",
                ATTR_GET_CONTEXT_NUM_COMP_VECTORS=Out(4),
                ATTR_UHW_IN=request, ATTR_UHW_OUT=response)

    def content(self, attribute: In | Out) -> bytes:
        data = super().content(attribute)
        if isinstance(attribute, Resized):
            return data[:attribute.size].ljust(attribute.size, b"\0")
        return data

    def driver_data(self, verb: str, changes: Fields, driver: dict[str, Value],
                    core: dict[str, Value]) -> tuple[In | None, Out | None]:
        layout = f"hns_roce_ib_{verb}"
        request: In | None = self.sort(layout, changes, driver, core)
        response: Out | None = Out(f"{layout}_resp")
        if isinstance(size := core.pop("request_size", None), int):
            request = Resized(layout, driver, size) if size else None
        if isinstance(size := core.pop("response_size", None), int):
            response = Out(size) if size else None
        return request, response

    def furnish(self) -> "Context":
        """Adds the objects that the other verbs default to, if they exist."""
        need(self.info)
        with self.guest.step("furnish"):
            # Numbers that are not 0 show where they go.
            for _ in range(2):
                self.pd = handle_of(need(self.alloc_pd()))
                self.cq = handle_of(need(self.create_cq()))
                if srq := self.create_srq():
                    self.srq = handle_of(srq)
                if xrcd := self.open_xrcd():
                    self.xrcd = handle_of(xrcd)
        return self

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Those that the revision gives to applications."""
        return tuple(Kind) if self.is_hip09 else (Kind.RC,)

    def query_device(self) -> None:
        with self.guest.step("query_device"):
            self.command("ex_query_device", {})

    def map(self, label: str, key: int, size: int = PAGE,
            protection: int = mmap.PROT_WRITE,
            store: tuple[int, bytes] | None = None) -> None:
        """Where the device sees a store shows what a key maps."""
        with self.guest.step(f"mmap {label}"):
            address = self.guest.request("mmap", 0, size, protection,
                                         mmap.MAP_SHARED, self.fd, key)[0]
            if not self.guest.told_result("mmap", address):
                return
            if store:
                self.guest.call("store", address + store[0],
                                int.from_bytes(store[1], "little"))
            self.guest.call("munmap", address, size)

    def alloc_pd(self) -> Reply | None:
        with self.guest.step("alloc_pd"):
            return self.command("alloc_pd", {}, None,
                                Out("hns_roce_ib_alloc_pd_resp"))

    def create_ah(self, **changes: Value) -> Reply | None:
        known = self.types.layout("ib_uverbs_ah_attr").fields
        with self.guest.step(describe("create_ah", **changes)):
            return self.command("create_ah", {"pd_handle": self.pd, **{
                f"attr.{name}" if name in known else f"attr.grh.{name}": value
                for name, value in path(
                    **{"sgid_index": self.gid, **changes}).items()
            }}, None, Out("hns_roce_ib_create_ah_resp"))

    def try_ah(self, **changes: Value) -> None:
        self.attempt("ah", describe("AH with", **changes),
                     lambda: self.create_ah(**changes))

    def create_cq(self, depth: int = 63, vector: int = 0, core_flags: int = 0,
                  **changes: Value) -> Reply | None:
        request, response = self.driver_data("create_cq", changes, {
            "buf_addr": QUEUES, "db_addr": RECORDS + 0x40,
            "cqe_size": 64 if self.is_hip09 else 32}, {})
        with self.guest.step(describe("create_cq", depth=depth, vector=vector,
                                      core_flags=core_flags, **changes)):
            return self.method(
                "create_cq", "CQ", "METHOD_CQ_CREATE",
                ATTR_CREATE_CQ_HANDLE=NewHandle(),
                ATTR_CREATE_CQ_CQE=In(None, depth),
                ATTR_CREATE_CQ_USER_HANDLE=Immediate(0xc0ffee, 8),
                ATTR_CREATE_CQ_COMP_VECTOR=In(None, vector),
                ATTR_CREATE_CQ_FLAGS=In(None, core_flags),
                ATTR_CREATE_CQ_RESP_CQE=Out(4),
                ATTR_UHW_IN=request, ATTR_UHW_OUT=response)

    def try_cq(self, **changes: Any) -> None:
        self.attempt("cq", describe("CQ with", **changes),
                     lambda: self.create_cq(**changes))

    def create_srq(self, **changes: Value) -> Reply | None:
        core: dict[str, Value] = {
            "pd_handle": self.pd, "max_wr": 32, "max_sge": 2,
            "xrcd_handle": self.xrcd, "cq_handle": self.cq}
        data = self.driver_data("create_srq", changes, {
            "buf_addr": QUEUES, "que_addr": OTHER_QUEUES,
            "db_addr": RECORDS + 0x80, "req_cap_flags": 1}, core)
        with self.guest.step(describe("create_srq", **changes)):
            return self.command("create_xsrq", core, *data, like="create_srq")

    def try_srq(self, **changes: Value) -> None:
        with self.guest.step(describe("SRQ with", **changes)):
            if created := self.create_srq(**changes):
                self.query_srq(handle_of(created))
                self.destroy("srq", handle_of(created))

    def create_qp(self, kind: Kind, **changes: Value) -> Qp | None:
        # Even an XRC target has an SQ, which the kernel provides.
        receives = kind in (Kind.RC, Kind.UD) and not changes.get("is_srq")
        core: dict[str, Value] = {
            "qp_type": kind,
            "pd_handle": self.xrcd if kind == Kind.XRC_TARGET else self.pd,
            "send_cq_handle": self.cq, "recv_cq_handle": self.cq,
            "srq_handle": self.srq, "max_send_wr": 128,
            "max_send_sge": 1, "max_recv_wr": 256 * receives,
            "max_recv_sge": 2 * receives}
        data = self.driver_data("create_qp", changes, {
            "buf_addr": QUEUES, "db_addr": RECORDS + 0xc0,
            "sdb_addr": RECORDS + 0x100, "log_sq_bb_count": 7,
            "log_sq_stride": 6}, core)
        # The driver's request has a field of that name too.
        core["create_flags"] = core.pop("core_flags", 0)
        with self.guest.step(describe(f"create_qp {kind.name}", **changes)):
            reply = self.command("ex_create_qp", core, *data)
        return Qp(self, kind, reply, self.gid) if reply else None

    def qp(self, kind: Kind, goal: State = State.RESET, **changes: Value) -> Qp:
        """Creates a QP that the scenario builds on."""
        with self.guest.step(describe(f"a {kind.name} QP in {goal.name}",
                                      **changes)):
            qp = self.create_qp(kind, **changes)
            need(qp.created if qp else None)
            assert qp
            qp.advance(goal)
        return qp

    def try_qp(self, kind: Kind, **changes: Value) -> None:
        """Takes a QP through its whole life in one step, which may fail."""
        with self.guest.step(describe(f"{kind.name} QP with", **changes)):
            if qp := self.create_qp(kind, **changes):
                qp.advance(State.RTS)
                qp.query()
                qp.destroy()
