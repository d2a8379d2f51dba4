# SPDX-License-Identifier: GPL-2.0
"""verbena status. verbena(1) describes the JSON, whose keys must stay."""
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import causes, features, modules, nics
from .host import read, release

FORMAT = 1

Json = dict[str, Any]

STATE_WORDS = {features.NOT_OFFERED: "not offered by the firmware"}
ORIGIN_WORDS = {"verbena": "Verbena", "other": "another package's"}


def describe_port(port: Path) -> Json:
    return {"number": int(port.name),
            "state": read(port / "state").rpartition(" ")[2] or None,
            "link_layer": read(port / "link_layer") or None}


def describe_driver(nic: nics.Nic) -> Json | None:
    if not nic.rdma:
        return None
    if not nic.family:
        # The function's own driver may not be the RDMA driver.
        return {"module": None, "origin": "unknown", "version": None}
    name = nics.MODULES[nic.family]
    running = modules.loaded(name)
    # A driver that is built in may have no folder in sysfs.
    return {"module": name, "origin": running.origin if running else "in-tree",
            "version": running and running.version or None}


def describe(nic: nics.Nic) -> Json:
    driver, cause, error = describe_driver(nic), causes.find(nic), None
    try:
        states = features.states(
            nic, is_ours=bool(driver and driver["origin"] == "verbena"))
    except OSError as failure:
        states = features.all_in_state(nic, features.UNKNOWN)
        error = failure.strerror
    return {
        "name": nic.rdma and nic.rdma.name,
        "family": nic.family,
        "pci_address": nic.pci and nic.pci.name,
        "pci_id": nic.pci and ":".join(
            read(nic.pci / part).removeprefix("0x")
            for part in ("vendor", "device", "revision")),
        "driver": driver,
        "firmware": nic.rdma and read(nic.rdma / "fw_ver") or None,
        "ports": [describe_port(port) for port in nic.ports],
        "features": states,
        "features_error": error,
        "problem": cause and dataclasses.asdict(cause),
    }


def gather() -> Json:
    return {"format": FORMAT, "kernel": release(),
            "devices": [describe(nic) for nic in nics.find()]}


def driver_in_words(driver: Json | None) -> str:
    if not driver:
        return "none"
    if not driver["module"]:
        return "not one that Verbena replaces"
    origin = ORIGIN_WORDS.get(driver["origin"], driver["origin"])
    return f"{driver['module']}, {origin} {driver['version'] or ''}".rstrip()


def rows(device: Json) -> Iterator[tuple[str, str]]:
    yield "driver", driver_in_words(device["driver"])
    if device["name"]:
        yield "firmware", device["firmware"] or "not reported"
    for port in device["ports"]:
        yield f"port {port['number']}", f"{port['state']}, {port['link_layer']}"
    for name, state in device["features"].items():
        why = f" ({error})" if (error := device["features_error"]) else ""
        yield (features.TITLES[device["family"]][name],
               STATE_WORDS.get(state, state) + why)


def in_words(status: Json) -> str:
    paragraphs = []
    for device in status["devices"]:
        lines = [device["name"] or "no RDMA device"]
        if device["pci_address"]:
            lines[0] += f" at {device['pci_address']} [{device['pci_id']}]"
        lines += [f"  {title:28}{value}" for title, value in rows(device)]
        if device["problem"]:
            lines.append(f"  problem: {device['problem']['message']}")
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs) or "This host has no RDMA NIC."
