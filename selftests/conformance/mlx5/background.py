# SPDX-License-Identifier: GPL-2.0
"""The commands that mlx5_core and mlx5e send on their own, at any time.

All else that they do happens in steps that are not compared; see bench.py.
"""
from collections.abc import Mapping

from .names import Names

FIRMWARE_PAGES = ("query_pages", "manage_pages")
# The netdev's carrier and statistics, and its receive filter.
NETDEV = ("query_vport_state", "query_vport_counter")
RECEIVE_FILTER = {"field_select.addresses_list", "field_select.promisc"}
ETHERNET_COUNTERS = 0


def is_background(name: str, values: Mapping[str, int], names: Names,
                  has_netdev: bool) -> bool:
    if name in FIRMWARE_PAGES:
        return True
    if not has_netdev:
        return False
    if name == "modify_nic_vport_context":
        selected = {each for each in values if each.startswith("field_select")}
        return bool(selected) and selected <= RECEIVE_FILTER
    if name == "access_ppcnt":
        return values.get("grp", 0) == ETHERNET_COUNTERS
    if name == "query_q_counter":
        return names.is_inherited("q_counter", values.get("counter_set_id", 0))
    if name in ("set_fte", "delete_fte"):
        return names.is_inherited("flow_table", values.get("table_id", 0))
    if name == "modify_cq":
        return names.is_inherited("cq", values.get("cqn", 0))
    return name in NETDEV
