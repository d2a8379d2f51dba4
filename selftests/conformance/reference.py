# SPDX-License-Identifier: GPL-2.0
"""The recording of the newest in-tree driver, which the cache can keep."""
import pickle
from collections.abc import Sequence
from pathlib import Path

from ..lab import cache, kernels
from .record import record
from .scenario import Recording, Scenario, Suite

# The scenarios, their decoders and the models.
SOURCES = (("conformance", "*.py"), ("conformance", "*.[ch]"),
           ("nicsim", "*.[ch]"))


def fresh(suite: Suite, scenarios: Sequence[Scenario]) -> Recording:
    return record(suite, scenarios, "newest", "intree")


def home(suite: Suite) -> Path:
    """Changes with anything that can change a recording."""
    texts = [path.read_bytes() for folder, pattern in SOURCES for path in
             sorted((cache.CHECKOUT / "selftests" / folder).rglob(pattern))]
    stamp = cache.digest((kernels.headers("newest").release, texts))
    return cache.root() / "recordings" / f"{suite.nic}-{stamp}"


def kept(suite: Suite, scenarios: Sequence[Scenario]) -> Recording:
    """Records only those scenarios that no earlier call has."""
    path = home(suite)
    with cache.locked(path):
        recording: Recording = (pickle.loads(path.read_bytes())
                                if path.exists() else {})
        missing = [each for each in scenarios if each.name not in recording]
        if missing or not recording:
            recording |= fresh(suite, missing)
            unfinished = path.with_suffix(".new")
            unfinished.write_bytes(pickle.dumps(recording))
            unfinished.replace(path)
    return recording
