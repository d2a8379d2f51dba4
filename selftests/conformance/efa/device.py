# SPDX-License-Identifier: GPL-2.0
"""An EFA device and its verbs, as scenarios drive them. Each is one step."""
import contextlib
import mmap
import re
from collections.abc import Iterator
from enum import IntFlag

from ...lab.process import LabError
from ..layouts import Value
from ..puppet import Puppet
from ..uverbs import (Immediate, In, NewHandle, Out, Reply, State, Uverbs,
                      describe, need)

DRIVER = "/sys/bus/pci/drivers/efa"
FUNCTION = "$(lspci -Dn -d 1d0f: | cut -d' ' -f1)"
SYSFS = "/sys/class/infiniband/efa_0"

UD, SRD = 4, 0xff
OBEYS_ALL_LIMITS = 3

# How to undo a setting, by its key.
UNDO = {"no-cap": "cap={}", "api-version": "api-version=0.3",
        "link-gbps": "link-gbps=200"}


class Mask(IntFlag):
    """The QP attributes that EFA knows, and one that it does not."""
    STATE = 1 << 0
    CUR_STATE = 1 << 1
    SQD_NOTIFY = 1 << 2
    PKEY_INDEX = 1 << 4
    PORT = 1 << 5
    QKEY = 1 << 6
    PATH_MTU = 1 << 8
    RNR_RETRY = 1 << 11
    SQ_PSN = 1 << 16


REQUIRED = {(State.RESET, State.INIT): Mask.PKEY_INDEX | Mask.PORT | Mask.QKEY,
            (State.RTR, State.RTS): Mask.SQ_PSN}


def describe_kernel(guest: Puppet) -> None:
    """Tells the decoder what the host information must say."""
    release, version = guest.shell("uname -r; uname -v").splitlines()
    # Debian keeps the real version out of some release names.
    numbers = re.findall(r"(\d+)\.(\d+)\.(\d+)", f"{release} {version}")[-1]
    major, minor, patch = map(int, numbers)
    guest.told("kernel.os_release", release.encode().ljust(128, b"\0"))
    guest.told("kernel.kernel_version", version.encode()[:31].ljust(32, b"\0"))
    guest.told("kernel.kernel_code", major << 16 | minor << 8 | min(patch, 255))


def bind(guest: Puppet) -> bool:
    with guest.step("probe"):
        describe_kernel(guest)
        said = guest.shell(f"/bin/echo {FUNCTION} 2>&1 >{DRIVER}/bind || true")
        guest.told("probe.errno", said.rpartition(": ")[2].strip() or "0")
    return not said


def unbind(guest: Puppet) -> None:
    with guest.step("remove"):
        guest.shell(f"echo {FUNCTION} >{DRIVER}/unbind")


@contextlib.contextmanager
def configured(guest: Puppet, *settings: str) -> Iterator[None]:
    guest.set(*settings)
    yield
    for key, _, value in (setting.partition("=") for setting in settings):
        guest.set(UNDO[key].format(value))


@contextlib.contextmanager
def opened(guest: Puppet, *settings: str) -> Iterator["Context"]:
    """Probes a device with these settings, opens it, and undoes it all."""
    with configured(guest, *settings):
        if not bind(guest):
            raise LabError("the driver does not take the device")
        context = Context(guest)
        yield context.furnish()
        context.close()
        unbind(guest)


class Context(Uverbs):
    """A user context. Verbs take valid defaults for what is not given."""

    def __init__(self, guest: Puppet, caps: int = OBEYS_ALL_LIMITS) -> None:
        super().__init__(guest, "RDMA_DRIVER_EFA")
        with guest.step(describe("get_context", caps=caps)):
            self.info = self.method(
                "get_context", "DEVICE", "METHOD_GET_CONTEXT",
                ATTR_GET_CONTEXT_NUM_COMP_VECTORS=Out(4),
                ATTR_UHW_IN=In("efa_ibv_alloc_ucontext_cmd",
                               {"supported_caps": caps}),
                ATTR_UHW_OUT=Out("efa_ibv_alloc_ucontext_resp"))
        self.cq = 0
        self.limits = Reply()

    def furnish(self) -> "Context":
        """Adds the PD and the CQ that the other verbs default to."""
        self.limits = need(self.query_device())
        self.pd = need(self.alloc_pd()).number("pd_handle")
        self.cq = need(self.create_cq()).number("handle")
        return self

    def query_device(self) -> Reply | None:
        with self.guest.step("query_device"):
            return self.command("ex_query_device", {}, None,
                                Out("efa_ibv_ex_query_device_resp"))

    def query_port(self) -> None:
        with self.guest.step("query_port"):
            self.command("query_port", {"port_num": 1})

    def alloc_pd(self) -> Reply | None:
        with self.guest.step("alloc_pd"):
            return self.command("alloc_pd", {}, None,
                                Out("efa_ibv_alloc_pd_resp"))

    def create_ah(self, peer: int = 1, pd: int | None = None) -> Reply | None:
        gid = bytes.fromhex("fe80000000000000") + peer.to_bytes(8, "big")
        with self.guest.step(describe("create_ah", peer=peer)):
            return self.command("create_ah", {
                "pd_handle": self.pd if pd is None else pd,
                "attr.port_num": 1, "attr.is_global": 1, "attr.grh.dgid": gid,
            }, None, Out("efa_ibv_create_ah_resp"))

    def query_mr(self, handle: int) -> None:
        with self.guest.step("query_mr"):
            self.method(
                "query_mr", "MR", "EFA_IB_METHOD_MR_QUERY",
                EFA_IB_ATTR_QUERY_MR_HANDLE=Immediate(handle),
                EFA_IB_ATTR_QUERY_MR_RESP_IC_ID_VALIDITY=Out(2),
                EFA_IB_ATTR_QUERY_MR_RESP_RECV_IC_ID=Out(2),
                EFA_IB_ATTR_QUERY_MR_RESP_RDMA_READ_IC_ID=Out(2),
                EFA_IB_ATTR_QUERY_MR_RESP_RDMA_RECV_IC_ID=Out(2))

    def create_cq(self, depth: int = 64, vector: int = 0, core_flags: int = 0,
                  buffer: int = 0, **changes: Value) -> Reply | None:
        request = {"cq_entry_size": 32, "num_sub_cqs":
                   need(self.info)["driver.sub_cqs_per_cq"], **changes}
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
                ATTR_CREATE_CQ_BUFFER_VA=(Immediate(buffer, 8) if buffer
                                          else None),
                ATTR_CREATE_CQ_BUFFER_LENGTH=(Immediate(1 << 20, 8) if buffer
                                              else None),
                ATTR_UHW_IN=In("efa_ibv_create_cq", request),
                ATTR_UHW_OUT=Out("efa_ibv_create_cq_resp"))

    def create_qp(self, qp_type: int = SRD, sends: int = 32, receives: int = 32,
                  **changes: Value) -> Reply | None:
        """A change goes to the driver's request if that has the field."""
        driver: dict[str, Value] = {"sq_ring_size": sends * 64,
                                    "rq_ring_size": receives * 16}
        core: dict[str, Value] = {
            "qp_type": qp_type, "pd_handle": self.pd,
            "send_cq_handle": self.cq, "recv_cq_handle": self.cq,
            "max_send_wr": sends, "max_recv_wr": receives,
            "max_send_sge": 1, "max_recv_sge": 1}
        known = self.types.layout("efa_ibv_create_qp").fields
        for name, value in changes.items():
            (driver if name in known else core)[name] = value
        with self.guest.step(describe("create_qp", type=qp_type, sends=sends,
                                      receives=receives, **changes)):
            return self.command("ex_create_qp", core,
                                In("efa_ibv_create_qp", driver),
                                Out("efa_ibv_create_qp_resp"))

    def modify_qp(self, handle: int, state: int, mask: int,
                  **changes: int) -> bool:
        """Every attribute has a value, so that one sent unasked shows."""
        request = {"qp_handle": handle, "attr_mask": mask, "qp_state": state,
                   "cur_qp_state": State.RTS, "qkey": 0x1badcafe,
                   "sq_psn": 0xabcdef, "en_sqd_async_notify": 1,
                   "rnr_retry": 5, "port_num": 1, "path_mtu": 3, **changes}
        with self.guest.step(describe("modify_qp", state=state, mask=mask,
                                      **changes)):
            return self.command("modify_qp", request,
                                responds=False) is not None

    def bring_qp_to(self, handle: int, goal: State) -> None:
        path = ([State.RESET, State.INIT, State.ERR] if goal == State.ERR
                else list(State)[:goal + 1])
        with self.guest.step(f"bring a QP to {goal.name}"):
            for before, state in zip([State.RESET, *path], path):
                self.modify_qp(handle, state,
                               Mask.STATE | REQUIRED.get((before, state), 0))

    def query_qp(self, handle: int, mask: int = 0) -> None:
        with self.guest.step(describe("query_qp", mask=mask)):
            self.command("query_qp", {"qp_handle": handle, "attr_mask": mask})

    def map(self, key: int, size: int, flags: int = mmap.MAP_SHARED) -> None:
        """Records which device memory a key maps, and how it is cached."""
        ranges = "cat /sys/kernel/debug/x86/pat_memtype_list"
        with self.guest.step(describe("mmap", size=size, flags=flags)):
            before = self.guest.shell(ranges).splitlines()
            address = self.guest.request("mmap", 0, size, mmap.PROT_WRITE,
                                         flags, self.fd, key)[0]
            if self.guest.told_result("mmap", address):
                self.guest.told("mmap.device_memory", ", ".join(
                    line for line in self.guest.shell(ranges).splitlines()
                    if line not in before))
                self.guest.call("munmap", address, size)
