# SPDX-License-Identifier: GPL-2.0
"""What clusters run, between two guests. docs/workloads.md describes it."""
import json
import re

from . import workloads
from .support import LabTest, full

# A script of selftests/workloads/, and how many steps it must report.
RDMA_CM = "rdma_cm.sh", 15
RDMA_CM_WITHOUT_UD = "rdma_cm.sh --no-datagrams", 12
UCX = "ucx.sh rc_verbs rc_x ud_x dc_x", 4
UCX_ON_VERBS = "ucx.sh rc_verbs", 1
LIBFABRIC_ON_EFA = "libfabric.sh efa", 5
LIBFABRIC_ON_VERBS = "libfabric.sh verbs", 3
MPI_ON_LIBFABRIC = "mpi.sh libfabric", 1
MPI_ON_UCX = "mpi.sh ucx", 1
NVME = "nvme.sh", 9
INFINIBAND = "infiniband.sh", 6
DMABUF_OVER_RC = "dmabuf.sh rc", 1
DMABUF_OVER_SRD = "dmabuf.sh srd", 1


@full
class Workloads(LabTest):
    def run_scripts(self, scripts, driver, kernel="6.12", **options):
        share = self.scratch()
        workloads.install(share)
        result = self.lab("".join(f"./{line}\n" for line, _ in scripts),
                          driver=driver, kernel=kernel, hosts=2, share=share,
                          cpus=2 if NVME in scripts else 1, **options)
        for host in 0, 1:
            self.assertEqual(len(re.findall("(?m)^ok ", result.output(host))),
                             sum(steps for _, steps in scripts),
                             result.report())


class EfaWorkloads(Workloads):
    ALL = LIBFABRIC_ON_EFA, DMABUF_OVER_SRD, MPI_ON_LIBFABRIC
    UNSOLICITED_RECEIVE = 1 << 2
    # Where create_qp has its flags, by the size of the command.
    FLAGS_AT = {64: 7, 128: 15}

    def unsolicited_by_mark(self, trace):
        """Tells whether a QP with that flag was made after each mark."""
        marks, found = {}, {}
        for entry in map(json.loads, trace.read_text().splitlines()):
            if "mark" in entry:
                mark, _, host = entry["mark"].partition(" on host ")
                marks[int(host)] = mark
            elif entry.get("name") == "create_qp":
                command = bytes.fromhex(entry["in"])
                flags = command[self.FLAGS_AT[len(command)]]
                mark = marks.get(entry["host"])
                found[mark] = (found.get(mark) or
                               bool(flags & self.UNSOLICITED_RECEIVE))
        return found

    def run_all(self, driver):
        trace = self.scratch() / "trace"
        self.run_scripts(self.ALL, driver, nic="efa", trace=trace)
        found = self.unsolicited_by_mark(trace)
        self.assertEqual((found["unsolicited 0"], found["unsolicited 1"]),
                         (False, True))

    def test_a_intree(self):
        self.run_all("intree")

    def test_verbena_all(self):
        self.run_all("verbena")

    def test_verbena_on_6_1(self):
        # Debian builds it without udmabuf.
        self.run_scripts([MPI_ON_LIBFABRIC], "verbena", "6.1", nic="efa")

    def test_verbena_on_newest(self):
        self.run_scripts([DMABUF_OVER_SRD], "verbena", "newest", nic="efa")

    def test_verbena_on_debug(self):
        self.run_scripts([DMABUF_OVER_SRD], "verbena", "debug", nic="efa")


class RoceWorkloads(Workloads):
    LIBRARIES = UCX, MPI_ON_UCX, LIBFABRIC_ON_VERBS
    SERVICES = DMABUF_OVER_RC, NVME, RDMA_CM

    def test_a_intree_libraries(self):
        self.run_scripts(self.LIBRARIES, "intree", nic="mlx5")

    def test_a_intree_services(self):
        # That driver takes a dma-buf only as on-demand memory.
        self.run_scripts(self.SERVICES, "intree", nic="mlx5",
                         settings=["cap=odp"])

    def test_verbena_libraries(self):
        self.run_scripts(self.LIBRARIES, "verbena", nic="mlx5")

    def test_verbena_services(self):
        self.run_scripts(self.SERVICES, "verbena", nic="mlx5")

    def test_verbena_on_6_1(self):
        self.run_scripts([NVME], "verbena", "6.1", nic="mlx5")

    def test_verbena_on_newest(self):
        self.run_scripts([NVME], "verbena", "newest", nic="mlx5")

    def test_verbena_on_debug(self):
        self.run_scripts([NVME], "verbena", "debug", nic="mlx5")


class InfinibandWorkloads(Workloads):
    def manage_subnet(self, driver):
        self.run_scripts([INFINIBAND], driver, nic="mlx5-ib",
                         settings=["subnet-manager=guest"])

    def test_a_intree(self):
        self.manage_subnet("intree")

    def test_verbena_all(self):
        self.manage_subnet("verbena")


class Hip08Workloads(Workloads):
    def connect(self, driver):
        self.run_scripts([RDMA_CM_WITHOUT_UD], driver, nic="hns")

    def test_a_intree(self):
        self.connect("intree")

    def test_verbena_all(self):
        self.connect("verbena")


class Hip09Workloads(Workloads):
    ALL = UCX_ON_VERBS, NVME, RDMA_CM

    def test_a_intree(self):
        self.run_scripts(self.ALL, "intree", nic="hns09")

    def test_verbena_all(self):
        self.run_scripts(self.ALL, "verbena", nic="hns09")

    def test_verbena_on_6_1(self):
        self.run_scripts([NVME], "verbena", "6.1", nic="hns09")

    def test_verbena_on_newest(self):
        self.run_scripts([NVME], "verbena", "newest", nic="hns09")

    def test_verbena_on_debug(self):
        self.run_scripts([NVME], "verbena", "debug", nic="hns09")
