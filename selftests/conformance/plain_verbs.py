# SPDX-License-Identifier: GPL-2.0
"""The verbs that carry no data of a driver's. Each is one step."""
import os

from .uverbs import (Immediate, NewHandle, Out, Reply, Uverbs, describe,
                     handle_of, need)


class PlainVerbs(Uverbs):
    def open_events(self) -> int:
        """Returns the file for the events of objects created from now on."""
        with self.guest.step("open the event file"):
            result = self.method("open_events", "ASYNC_EVENT",
                                 "METHOD_ASYNC_EVENT_ALLOC",
                                 ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE=NewHandle())
            # Which descriptor is free is no business of the driver's.
            self.guest.steps[-1].told.pop()
        return handle_of(need(result))

    def query_port(self, port: int = 1) -> None:
        with self.guest.step(describe("query_port", port=port)):
            self.method("query_port", "DEVICE", "METHOD_QUERY_PORT",
                        ATTR_QUERY_PORT_PORT_NUM=Immediate(port, 8),
                        ATTR_QUERY_PORT_RESP=Out(
                            "ib_uverbs_query_port_resp_ex"))

    def open_xrcd(self) -> Reply | None:
        with self.guest.step("open_xrcd"):
            return self.command("open_xrcd", {"fd": -1, "oflags": os.O_CREAT})

    def rereg_mr(self, handle: int, flags: int, start: int, length: int,
                 access: int, pd: int) -> None:
        request = {"flags": flags, "start": start, "length": length,
                   "access_flags": access}
        with self.guest.step(describe("rereg_mr", **request)):
            self.command("rereg_mr", {**request, "hca_va": start,
                                      "mr_handle": handle, "pd_handle": pd})

    def moderate_cq(self, handle: int, count: int, period: int) -> None:
        with self.guest.step(describe("modify_cq", count=count, period=period)):
            self.command("ex_modify_cq", {
                "cq_handle": handle, "attr_mask": 1, "attr.cq_count": count,
                "attr.cq_period": period}, responds=False)

    def modify_srq(self, handle: int, mask: int, limit: int) -> None:
        with self.guest.step(describe("modify_srq", mask=mask, limit=limit)):
            self.command("modify_srq", {
                "srq_handle": handle, "attr_mask": mask, "max_wr": 100,
                "srq_limit": limit}, responds=False)

    def query_srq(self, handle: int) -> None:
        with self.guest.step("query_srq"):
            self.command("query_srq", {"srq_handle": handle})
