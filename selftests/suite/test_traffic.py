# SPDX-License-Identifier: GPL-2.0
"""Debian's unmodified programs, between two guests."""
import shutil

from ..lab import build
from .support import LabTest, full

# Host 0 serves; host 1 starts its client once the server listens.
PAIR = r"""
pair() {
    local name=$1 status=0
    shift
    if [ "$LAB_HOST" = 0 ]; then
        "$@" >"$name.0" 2>&1 &
        until [ -n "$(ss -Hltn)" ] || ! kill -0 $! 2>/dev/null; do
            sleep 0.1
        done
        touch "$name.listening"
        wait $! || status=$?
    else
        until [ -e "$name.listening" ]; do sleep 0.1; done
        "$@" "$LAB_PEER" >"$name.1" 2>&1 || status=$?
    fi
    [ $status = 0 ] || cat "$name.$LAB_HOST"
    return $status
}
"""

BANDWIDTH = r"(?m)^ +{} +100(\s+[\d.]+){{3}}"

# The command, and what its client prints once all data has moved.
PROGRAMS = {
    "ud": ("ibv_ud_pingpong -g $RDMA_GID -n 50 -c", r"50 iters in"),
    "ud_events": ("ibv_ud_pingpong -g $RDMA_GID -n 50 -c -e", r"50 iters in"),
    "send": ("ib_send_bw -c SRD -x $RDMA_GID -F -n 100 -s 4096",
             BANDWIDTH.format(4096)),
    "read": ("ib_read_bw -c SRD -x $RDMA_GID -F -n 100",
             BANDWIDTH.format(65536)),
    "write": ("ib_write_bw -c SRD -x $RDMA_GID -F -n 100 --write_with_imm "
              "--unsolicited_write", BANDWIDTH.format(65536)),
    "libfabric": ("fi_pingpong -p efa -e rdm -c", r"(?m)^4k +10 +=10 "),
    # The default fabric, efa-direct, has no messages beyond one packet.
    "libfabric_large": ("fi_pingpong -p efa -f efa -e rdm -c -I 2",
                        r"(?m)^1m +2 +=2 "),
    "checked_write": ("./unsolicited_write", r"16 SRD writes"),
}


class Traffic(LabTest):
    def exchange(self, kernel, driver):
        share = self.scratch()
        shutil.copy(build.program("selftests/demo") / "unsolicited_write",
                    share)
        script = PAIR + "".join(f"pair {name} {command}\n"
                                for name, (command, _) in PROGRAMS.items())
        self.lab(script, kernel=kernel, driver=driver, hosts=2, share=share)

        for name, (_, success) in PROGRAMS.items():
            self.assertRegex((share / f"{name}.1").read_text(), success)
        for log in share.glob("*.[01]"):
            self.assertNotIn("invalid data", log.read_text())

    def test_a_intree_proves_the_model(self):
        self.exchange("newest", "intree")

    def test_verbena_6_1(self):
        self.exchange("6.1", "verbena")

    def test_verbena_6_12(self):
        self.exchange("6.12", "verbena")

    def test_verbena_newest(self):
        self.exchange("newest", "verbena")

    @full
    def test_verbena_debug(self):
        self.exchange("debug", "verbena")
