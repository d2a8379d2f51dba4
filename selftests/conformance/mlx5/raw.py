# SPDX-License-Identifier: GPL-2.0
"""The verbs of work queues, indirection tables, RSS QPs and flows."""
import struct
from collections.abc import Sequence
from enum import IntEnum, IntFlag

from ..layouts import Value
from ..uverbs import Out, Reply, describe, within
from .attributes import Kind
from .context import QUEUES, RECORDS, Context
from .qp import Qp

WITH_TABLE, TOEPLITZ = 1, 1
NORMAL, ALL_DEFAULT, MULTICAST_DEFAULT, SNIFFER = range(4)
DONT_TRAP, EGRESS = 2, 4


class WqState(IntEnum):
    RESET, READY, ERROR = range(3)


class WqMask(IntFlag):
    STATE, CUR_STATE, FLAGS = 1, 2, 4


class Hashed(IntFlag):
    IPV4, IPV6, TCP, UDP = 0x03, 0x0c, 0x30, 0xc0


def spec(kind: int, value: bytes = b"", mask: bytes | None = None) -> bytes:
    """By default, the mask has the bytes that are not 0 in the value."""
    if mask is None:
        mask = bytes(0xff if byte else 0 for byte in value)
    return struct.pack("<IH2x", kind, 8 + len(value + mask)) + value + mask


class Raw:
    """Each verb is one step, with valid defaults for what is not given."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.guest = context.guest

    def create_wq(self, **changes: Value) -> Reply | None:
        context = self.context
        core: dict[str, Value] = {"pd_handle": context.pd, "max_wr": 8,
                                  "cq_handle": context.cq, "max_sge": 2}
        driver = context.sort("mlx5_ib_create_wq", changes, {
            "buf_addr": QUEUES, "db_addr": RECORDS + 0x100, "rq_wqe_count": 8,
            "rq_wqe_shift": 5, "user_index": 0x7a7b7c}, core)
        with self.guest.step(describe("create_wq", **changes)):
            return context.command("ex_create_wq", core, driver,
                                   Out("mlx5_ib_create_wq_resp"))

    def modify_wq(self, wq: Reply, mask: int, **changes: Value) -> None:
        core: dict[str, Value] = {"wq_handle": wq["wq_handle"],
                                  "attr_mask": mask}
        driver = self.context.sort("mlx5_ib_modify_wq", changes, {}, core)
        with self.guest.step(describe("modify_wq", mask=mask, **changes)):
            self.context.command("ex_modify_wq", core, driver, responds=False)

    def destroy_wq(self, wq: Reply) -> None:
        with self.guest.step("destroy_wq"):
            self.context.command("ex_destroy_wq",
                                 {"wq_handle": wq["wq_handle"]})

    def try_wq(self, **changes: Value) -> None:
        with self.guest.step(describe("WQ with", **changes)):
            if wq := self.create_wq(**changes):
                self.modify_wq(wq, WqMask.STATE, wq_state=WqState.READY)
                self.destroy_wq(wq)

    def create_table(self, wqs: Sequence[Reply]) -> Reply | None:
        with self.guest.step(describe("create_table", size=len(wqs))):
            return self.context.command(
                "ex_create_rwq_ind_tbl",
                {"log_ind_tbl_size": len(wqs).bit_length() - 1}, None,
                Out("mlx5_ib_create_rwq_ind_tbl_resp"),
                named="ex_create_rwq_ind_table", tail=b"".join(
                    struct.pack("<I", wq["wq_handle"]) for wq in wqs))

    def destroy_table(self, table: Reply) -> None:
        with self.guest.step("destroy_table"):
            self.context.command(
                "ex_destroy_rwq_ind_tbl",
                {"ind_tbl_handle": table["ind_tbl_handle"]}, responds=False,
                named="ex_destroy_rwq_ind_table")

    def create_rss(self, table: Reply, **changes: Value) -> Qp | None:
        context = self.context
        core: dict[str, Value] = {
            "qp_type": Kind.RAW.value[0], "pd_handle": context.pd,
            "send_cq_handle": context.cq, "comp_mask": WITH_TABLE,
            "rwq_ind_tbl_handle": table["ind_tbl_handle"]}
        driver = context.sort("mlx5_ib_create_qp_rss", changes, {
            "rx_hash_fields_mask": Hashed.IPV4 | Hashed.UDP,
            "rx_hash_function": TOEPLITZ, "rx_key_len": 40,
            "rx_hash_key": bytes(range(1, 129))}, core)
        with self.guest.step(describe("create_rss", **changes)):
            reply = context.command("ex_create_qp", core, driver,
                                    Out("mlx5_ib_create_qp_resp"))
        return Qp(context, Kind.RAW, reply) if reply else None

    def try_rss(self, table: Reply, **changes: Value) -> None:
        with self.guest.step(describe("RSS QP with", **changes)):
            if qp := self.create_rss(table, **changes):
                qp.destroy()

    def create_flow(self, qp: Qp, *specs: bytes,
                    **changes: int) -> Reply | None:
        tail = b"".join(specs)
        attributes = {"port": 1, "num_of_specs": len(specs), "size": len(tail),
                      **changes}
        with self.guest.step(describe("create_flow", specs=tail, **changes)):
            return self.context.command(
                "ex_create_flow",
                {"qp_handle": qp.handle, **within("flow_attr", attributes)},
                named="create_flow", tail=tail)

    def destroy_flow(self, flow: Reply) -> None:
        with self.guest.step("destroy_flow"):
            self.context.command(
                "ex_destroy_flow", {"flow_handle": flow["flow_handle"]},
                responds=False, named="destroy_flow")

    def try_flow(self, qp: Qp, *specs: bytes, **changes: int) -> None:
        with self.guest.step(describe("flow with", specs=b"".join(specs),
                                      **changes)):
            if flow := self.create_flow(qp, *specs, **changes):
                self.destroy_flow(flow)
