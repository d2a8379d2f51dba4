# SPDX-License-Identifier: GPL-2.0
"""The parser of /etc/verbena.conf."""
from ..lab import cache, process
from .support import LabTest

ACCEPTED = {
    b"": "all",
    b"# DRIVERS=efa\n\n": "all",
    b"DRIVERS=All": "all",
    b'DRIVERS="efa hns"\n': "efa hns",
    b"DRIVERS=hns,EFA, efa,\n": "efa hns",
    b"\tdrivers = 'mlx5', \"Hns\"  # not \"efa\n": "mlx5 hns",
    b"export DRIVERS='mlx5_ib hns_roce_hw_v2'": "mlx5 hns",
    b'\xef\xbb\xbf# caf\xe9\r\nDRIVERS="efa"\r\n': "efa",
    "DRIVERS=efa\N{NO-BREAK SPACE}hns".encode(): "efa hns",
    b"# old line ends\rDRIVERS=efa\r": "efa",
    b"DRIVERS=efa\nDRIVERS=hns\n": "hns",
}

REFUSED = {
    b'# ours\r\nDRIVERS="efa Mlx4"\r\n': ":2: there is no driver 'Mlx4'",
    b"DRIVERS=mlx4\nDRIVERS=efa": ":1: there is no driver 'mlx4'",
    b"DRIVERS=*": ":1: there is no driver '*'",
    b"DRIVERS=$(true)": ":1: there is no driver '$(true)'",
    b'DRIVERS=""': ":1: DRIVERS names no driver",
    b'DRIVERS="efa\nhns"': ":1: a quote is not closed",
    b"DRIVER=efa": ":1: expected DRIVERS=",
    b"DRIVERS=efa\nhns": ":2: expected DRIVERS=",
    "DRIVERS=efa".encode("utf-16"): ": is not plain text",
}


class Config(LabTest):
    def parse(self, text):
        self.file = self.scratch() / "verbena.conf"
        if text is not None:
            self.file.write_bytes(text)
        return process.capture(
            [cache.CHECKOUT / "scripts/dkms/read-config", self.file])

    def test_accepted(self):
        for text, drivers in ACCEPTED.items():
            with self.subTest(text):
                self.assertEqual(self.parse(text), (0, f"{drivers}\n"))

    def test_refused_in_one_line(self):
        for text, reason in {**REFUSED, None: ": cannot be read"}.items():
            with self.subTest(text):
                status, said = self.parse(text)
                self.assertEqual((status, said.count("\n")), (1, 1), said)
                self.assertIn(f"verbena: {self.file}{reason}", said)
