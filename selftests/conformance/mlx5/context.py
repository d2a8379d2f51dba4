# SPDX-License-Identifier: GPL-2.0
"""An mlx5 user context and its verbs. Each verb is one step."""
import mmap
import re
from collections import Counter
from typing import Any

from ..layouts import Value
from ..memory import PAGE, SCATTERED
from ..plain_verbs import PlainVerbs
from ..puppet import Puppet
from ..uverbs import (Immediate, In, NewHandle, Out, Reply, State, describe,
                      handle_of, need)
from .attributes import Flag, Kind
from .qp import Qp, path

SYSFS = "/sys/class/infiniband/mlx5_0"
MEMORY_TYPES = "/sys/kernel/debug/x86/pat_memtype_list"

# Queues share their memory, since hardly anything is ever posted.
QUEUES = SCATTERED
OTHER_QUEUES = 0x2800_0000_0000
RECORDS = 0x2900_0000_0000

SMALL_UARS, DYNAMIC_UARS = 1, 2
BLUEFLAME, UNCACHED = 0, 1
CQ_NAMES_UAR = 2
BASIC_SRQ, XRC_SRQ = 0, 1
NO_USER_INDEX = 0xffffff


class Context(PlainVerbs):
    """Verbs take valid defaults for what is not given."""

    def __init__(self, guest: Puppet, **changes: int) -> None:
        super().__init__(guest, "RDMA_DRIVER_MLX5")
        self.request = {"total_num_bfregs": 4, "num_low_latency_bfregs": 1,
                        "max_cqe_version": 1,
                        "lib_caps": SMALL_UARS | DYNAMIC_UARS, **changes}
        with guest.step(describe("get_context", **changes)):
            self.info = self.method(
                "get_context", "DEVICE", "METHOD_GET_CONTEXT",
                ATTR_GET_CONTEXT_NUM_COMP_VECTORS=Out(4),
                ATTR_UHW_IN=In("mlx5_ib_alloc_ucontext_req_v2", self.request),
                ATTR_UHW_OUT=Out("mlx5_ib_alloc_ucontext_resp"))
        self.cq = self.srq = self.xrcd = 0
        # The page that queues name, unless the kernel chooses it.
        self.uar: Reply | None = None

    def furnish(self) -> "Context":
        """Adds the objects that the other verbs default to."""
        need(self.info)
        with self.guest.step("furnish"):
            if self.request["lib_caps"] & DYNAMIC_UARS:
                self.uar = need(self.alloc_uar(UNCACHED))
            self.pd = handle_of(need(self.alloc_pd()))
            self.cq = handle_of(need(self.create_cq()))
            self.srq = handle_of(need(self.create_srq()))
            self.xrcd = handle_of(need(self.open_xrcd()))
        return self

    def user_index(self, index: int) -> int:
        return index if need(self.info)["driver.cqe_version"] else NO_USER_INDEX

    def query_device(self) -> None:
        with self.guest.step("query_device"):
            self.command("ex_query_device", {}, None,
                         Out("mlx5_ib_query_device_resp"))

    def alloc_uar(self, caching: int) -> Reply | None:
        with self.guest.step(describe("alloc_uar", caching=caching)):
            return self.method(
                "alloc_uar", "MLX5_IB_OBJECT_UAR",
                "MLX5_IB_METHOD_UAR_OBJ_ALLOC",
                MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE=NewHandle(),
                MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE=Immediate(caching, 8),
                MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET=Out(8),
                MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH=Out(4),
                MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID=Out(4))

    def destroy_uar(self, handle: int) -> None:
        with self.guest.step("destroy_uar"):
            self.method("destroy_uar", "MLX5_IB_OBJECT_UAR",
                        "MLX5_IB_METHOD_UAR_OBJ_DESTROY",
                        MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE=Immediate(handle))

    def map(self, label: str, key: int, size: int = PAGE,
            protection: int = mmap.PROT_WRITE) -> None:
        """Records which page of the BAR a key maps, and how it is cached."""
        def tracked() -> Counter[str]:
            return Counter(self.guest.read_file(MEMORY_TYPES).splitlines())

        with self.guest.step(f"mmap {label}"):
            before = tracked()
            address = self.guest.request("mmap", 0, size, protection,
                                         mmap.MAP_SHARED, self.fd, key)[0]
            if not self.guest.told_result("mmap", address):
                return
            bar = int(self.guest.read_file(
                f"{SYSFS}/device/resource").split()[0], 16)
            for line in tracked() - before:
                start = int(re.findall(r"0x\w+", line)[0], 16)
                self.guest.told("mmap.uar", (start - bar) // PAGE)
                self.guest.told("mmap.caching", line.split()[-1])
            self.guest.call("munmap", address, size)

    def alloc_pd(self) -> Reply | None:
        with self.guest.step("alloc_pd"):
            return self.command("alloc_pd", {}, None,
                                Out("mlx5_ib_alloc_pd_resp"))

    def create_ah(self, **changes: Value) -> Reply | None:
        known = self.types.layout("ib_uverbs_ah_attr").fields
        with self.guest.step(describe("create_ah", **changes)):
            return self.command("create_ah", {"pd_handle": self.pd, **{
                f"attr.{name}" if name in known else f"attr.grh.{name}": value
                for name, value in path(**changes).items()
            }}, None, Out("mlx5_ib_create_ah_resp"))

    def alloc_mw(self, mw_type: int, **changes: Value) -> Reply | None:
        with self.guest.step(describe("alloc_mw", type=mw_type, **changes)):
            return self.command(
                "alloc_mw", {"pd_handle": self.pd, "mw_type": mw_type},
                In("mlx5_ib_alloc_mw", changes), Out(8))

    def create_cq(self, depth: int = 63, vector: int = 0, core_flags: int = 0,
                  uar_attribute: bool = False, **changes: int) -> Reply | None:
        request = {"buf_addr": QUEUES, "db_addr": RECORDS + 0x40,
                   "cqe_size": 64, "flags": 0, **changes}
        page = self.uar.number("page_id") if self.uar else 0
        if page and not uar_attribute:
            request["flags"] |= CQ_NAMES_UAR
            request["uar_page_index"] = page
        with self.guest.step(describe("create_cq", depth=depth, vector=vector,
                                      core_flags=core_flags, **changes)):
            return self.method(
                "create_cq", "CQ", "METHOD_CQ_CREATE",
                ATTR_CREATE_CQ_HANDLE=NewHandle(),
                ATTR_CREATE_CQ_CQE=In(None, depth),
                ATTR_CREATE_CQ_USER_HANDLE=Immediate(0, 8),
                ATTR_CREATE_CQ_COMP_VECTOR=In(None, vector),
                ATTR_CREATE_CQ_FLAGS=In(None, core_flags),
                ATTR_CREATE_CQ_RESP_CQE=Out(4),
                MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX=(
                    In(None, page) if uar_attribute else None),
                ATTR_UHW_IN=In("mlx5_ib_create_cq", request),
                ATTR_UHW_OUT=Out("mlx5_ib_create_cq_resp"))

    def try_cq(self, **changes: Any) -> None:
        self.attempt("cq", describe("CQ with", **changes),
                     lambda: self.create_cq(**changes))

    def resize_cq(self, handle: int, depth: int, **changes: int) -> None:
        with self.guest.step(describe("resize_cq", depth=depth, **changes)):
            self.command("resize_cq", {"cq_handle": handle, "cqe": depth},
                         In("mlx5_ib_resize_cq", {"buf_addr": OTHER_QUEUES,
                                                  "cqe_size": 64, **changes}))

    def create_srq(self, **changes: Value) -> Reply | None:
        core: dict[str, Value] = {
            "pd_handle": self.pd, "max_wr": 31, "max_sge": 1,
            "xrcd_handle": self.xrcd, "cq_handle": self.cq}
        driver = self.sort("mlx5_ib_create_srq", changes, {
            "buf_addr": QUEUES, "db_addr": RECORDS + 0x80,
            "uidx": self.user_index(0x5a5b5c)}, core)
        with self.guest.step(describe("create_srq", **changes)):
            return self.command("create_xsrq", core, driver,
                                Out("mlx5_ib_create_srq_resp"),
                                like="create_srq")

    def try_srq(self, **changes: Value) -> None:
        self.attempt("srq", describe("SRQ with", **changes),
                     lambda: self.create_srq(**changes))

    def create_qp(self, kind: Kind, flags: int = 0,
                  **changes: Value) -> Qp | None:
        qp_type, type_flag = kind.value
        has_rq = kind in (Kind.RC, Kind.UC, Kind.UD, Kind.RAW)
        receives = 8 if has_rq and not changes.get("is_srq") else 0
        sends = 0 if kind in (Kind.XRC_TARGET, Kind.DCT) else 16
        core: dict[str, Value] = {
            "qp_type": qp_type, "is_srq": kind == Kind.DCT,
            "pd_handle": self.xrcd if kind == Kind.XRC_TARGET else self.pd,
            "send_cq_handle": self.cq, "recv_cq_handle": self.cq,
            "srq_handle": self.srq, "max_send_wr": sends,
            "max_recv_wr": receives, "max_send_sge": min(sends, 1),
            "max_recv_sge": min(receives, 2)}
        request: dict[str, Value] = {
            "buf_addr": QUEUES, "db_addr": RECORDS + 0xc0,
            "sq_wqe_count": sends, "rq_wqe_count": receives,
            "rq_wqe_shift": 5 if receives else 0, "flags": flags | type_flag,
            "uidx": self.user_index(0x6a6b6c),
            "access_key": 0x1122334455667788 if kind == Kind.DCT else 0}
        if kind == Kind.RAW:
            request["sq_buf_addr"] = OTHER_QUEUES
        if self.uar and sends:
            request["flags"] = flags | type_flag | Flag.UAR_PAGE_INDEX
            request["bfreg_index"] = self.uar["page_id"]
        driver = self.sort("mlx5_ib_create_qp", changes, request, core)
        with self.guest.step(describe(f"create_qp {kind.name}", flags=flags,
                                      **changes)):
            reply = self.command("ex_create_qp", core, driver,
                                 Out("mlx5_ib_create_qp_resp"))
        return Qp(self, kind, reply) if reply else None

    def qp(self, kind: Kind, goal: State = State.RESET, flags: int = 0,
           **changes: Value) -> Qp:
        """Creates a QP that the scenario builds on."""
        with self.guest.step(f"a {kind.name} QP in {goal.name}"):
            qp = self.create_qp(kind, flags, **changes)
            need(qp.created if qp else None)
            assert qp
            qp.advance(goal)
        return qp

    def try_qp(self, kind: Kind, flags: int = 0, **changes: Value) -> None:
        """Takes a QP through its whole life in one step, which may fail."""
        with self.guest.step(describe(f"{kind.name} QP with", flags=flags,
                                      **changes)):
            if qp := self.create_qp(kind, flags, **changes):
                qp.advance(State.RTS)
                qp.query()
                qp.destroy()
