# SPDX-License-Identifier: GPL-2.0
"""The guest around mlx5_ib: mlx5_core, the netdev and the scenarios' memory.

mlx5_core and mlx5e are the distribution's, and differ between kernels. So they
are set up, and made to do all that they do on first use, in steps that are not
compared.
"""
import contextlib
import functools
from collections.abc import Iterable, Iterator

from ...lab.process import LabError
from .. import memory
from ..memory import HUGE, HUGE_PAGE, PAGE, WINDOW_PAGES
from ..netlink import Netlink
from ..puppet import Puppet
from ..scenario import ABANDONED
from ..uverbs import Refused, need
from .context import OTHER_QUEUES, QUEUES, RECORDS, SYSFS, Context

CORE = "/sys/bus/pci/drivers/mlx5_core"
DRIVER = "/sys/bus/auxiliary/drivers/mlx5_ib.rdma"
DEVICE = "mlx5_core.rdma.0"
NETDEV = "eth1"
OFF_BY_DEFAULT = ("odp",)

SCATTERED_PAGES = 140_000
HUGE_PAGES = 8
PROBE_ATTEMPTS = 50
NEVER_SECONDS = 100_000

# No frame is needed to find the peers of qp.py.
NETWORK = f"""ip -batch - <<END
link set {NETDEV} up
address replace 192.168.78.1/24 dev {NETDEV}
address replace fd00:78::1/64 dev {NETDEV} nodad
neighbour replace 192.168.78.9 lladdr 02:00:c9:00:00:49 dev {NETDEV}
neighbour replace fd00:78::9 lladdr 02:00:c9:00:00:69 dev {NETDEV}
END"""


class Bench:
    """Between scenarios, mlx5_core is bound and mlx5_ib is only loaded."""

    def __init__(self, guest: Puppet) -> None:
        self.guest = guest
        self.is_roce = guest.nic == "mlx5"
        self.toggled: set[str] = set()
        self.contexts: list[Context] = []
        with self.aside():
            self.netlink = Netlink(guest)
            self.function = guest.shell(
                f"modprobe ib_umad && cd -P {SYSFS}/device && "
                "echo ${PWD##*/}").strip()
            self.huge_memfd = memory.huge_memfd(guest)
            self.provide_memory()
            self.warm_up()

    def aside(self) -> contextlib.AbstractContextManager[None]:
        return self.guest.step("prepare", is_compared=False)

    def provide_memory(self) -> None:
        guest = self.guest
        for area, start, pages in (("first", QUEUES, SCATTERED_PAGES),
                                   ("second", OTHER_QUEUES, WINDOW_PAGES),
                                   ("records", RECORDS, 1)):
            memory.scattered(guest, pages, start)
            memory.locate(guest, area, start + PAGE, WINDOW_PAGES)
        memory.repeat_huge(guest, self.huge_memfd, HUGE_PAGES)
        memory.locate(guest, "huge", HUGE, HUGE_PAGE // PAGE)

    def must_write(self, path: str, text: str) -> None:
        if self.guest.write_file(path, text) < 0:
            raise LabError(f"{path} refuses {text}")

    def wait_for(self, path: str, start: str) -> None:
        while not self.guest.read_file(path).startswith(start):
            pass

    def wait_for_link(self, state: str) -> None:
        if self.is_roce:
            self.wait_for(f"/sys/class/net/{NETDEV}/operstate", state)

    def restart_core(self) -> None:
        """Has firmware's capabilities read again. This binds mlx5_ib too."""
        self.must_write(f"{CORE}/unbind", self.function)
        self.must_write(f"{CORE}/bind", self.function)

    def use_core(self) -> bool:
        """Makes the EQs and the write-combining probe, and tells its verdict.

        On a busy host the probe can miss the model's BlueFlame.
        """
        context = Context(self.guest).furnish()
        context.try_cq(vector=1)
        context.close()
        return bool(need(context.info)["driver.bf_reg_size"])

    def warm_up(self) -> None:
        for _ in range(PROBE_ATTEMPTS):
            if self.use_core() or "blueflame" in self.toggled:
                break
            self.restart_core()
        else:
            raise LabError("the write-combining probe never succeeds")
        if self.is_roce:
            self.guest.shell(NETWORK)
            self.wait_for_link("up")
            self.wait_for(f"{SYSFS}/ports/1/gids/5", "fd00")
        self.must_write(f"{DRIVER}/unbind", DEVICE)

    def toggle(self, capabilities: Iterable[str]) -> None:
        """Makes these the only capabilities that are not as by default."""
        wanted = set(capabilities)
        if wanted == self.toggled:
            return
        with self.aside():
            for name in wanted ^ self.toggled:
                is_on = (name in wanted) == (name in OFF_BY_DEFAULT)
                self.guest.set(f"cap={name}" if is_on else f"no-cap={name}")
            self.toggled = wanted
            self.restart_core()
            self.warm_up()

    def meet_device(self) -> None:
        self.netlink.find_device()
        # Only the in-tree driver has pools that would age during a scenario.
        self.netlink.ask("FRMR_POOLS_SET",
                         FRMR_POOLS_AGING_PERIOD=NEVER_SECONDS)

    def bind(self) -> None:
        with self.guest.step("probe"):
            self.must_write(f"{DRIVER}/bind", DEVICE)
            self.meet_device()

    def unbind(self) -> None:
        with self.guest.step("remove"):
            self.must_write(f"{DRIVER}/unbind", DEVICE)

    def open(self, **request: int) -> Context:
        """Returns a furnished context, which close() closes."""
        self.contexts.append(Context(self.guest, **request))
        return self.contexts[-1].furnish()

    def close(self) -> None:
        while self.contexts:
            self.contexts.pop().close()


@functools.cache
def bench_of(guest: Puppet) -> Bench:
    return Bench(guest)


@contextlib.contextmanager
def bound(guest: Puppet, toggled: Iterable[str] = ()) -> Iterator[Bench]:
    """Probes a device with some capabilities toggled, and removes it again."""
    bench = bench_of(guest)
    bench.toggle(toggled)
    bench.bind()
    try:
        yield bench
    except Refused:
        # The scenarios that follow still have something to say.
        with guest.step(ABANDONED):
            pass
    bench.close()
    bench.unbind()
