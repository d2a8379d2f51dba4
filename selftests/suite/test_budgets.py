# SPDX-License-Identifier: GPL-2.0
"""How many firmware commands each verb may take. Counts need no clock."""
from ..benchmark.results import OURS
from ..benchmark.session import Session
from ..benchmark.targets import KERNEL_PATH
from .support import LabTest, full

FREE = dict.fromkeys(("query_device", "query_device_ex", "query_gid",
                      "create_ah, known peer"), 0)
TRANSITIONS = ("modify_qp to INIT", "modify_qp to RTR", "modify_qp to RTS")
SRQ_VERBS = ("create_srq", "modify_srq", "query_srq", "destroy_srq")

EFA = {
    **FREE, "query_port": 0,
    **dict.fromkeys((
        "open", "close", "alloc_pd", "dealloc_pd", "reg_mr", "dereg_mr",
        "create_cq", "destroy_cq", "create_qp", *TRANSITIONS, "query_qp",
        "destroy_qp", "create_ah", "destroy_ah"), 1),
    "first connection": 8,
}

MLX5 = {
    **FREE, "load": 200, "open": 3, "close": 2, "query_port": 1,
    **dict.fromkeys(("reg_mr", "dereg_mr", "create_ah", "destroy_ah"), 0),
    **dict.fromkeys(("alloc_pd", "dealloc_pd", "create_cq", "destroy_cq",
                     *SRQ_VERBS, "create_qp", *TRANSITIONS, "query_qp"), 1),
    "destroy_qp": 2, "first connection": 11,
}
MLX5_IB = {**MLX5, "open": 4, "close": 1, "query_port": 3,
           "first connection": 14}

# A mailbox command is two: one asks whether the mailbox is free.
HIP09 = {
    **FREE,
    **dict.fromkeys(("open", "close", "query_port", "alloc_pd", "dealloc_pd",
                     "create_ah", "destroy_ah"), 0),
    # A lone QP announces its page of contexts, as in-tree.
    "create_qp": 2,
    **dict.fromkeys(("reg_mr", "dereg_mr", "create_cq", "destroy_cq",
                     *SRQ_VERBS, *TRANSITIONS, "query_qp", "destroy_qp"), 2),
}
# Its library has no address handles.
HIP08 = {**{verb: most for verb, most in HIP09.items() if "_ah" not in verb},
         "create_qp": 3}


class Budgets(LabTest):
    def costs(self, nic, parts, kernel="6.12"):
        results = Session(nic, parts, kernel, drivers=[OURS], rounds=0).run()
        return {measure: costs[OURS]
                for measure, costs in results.costs.items()}

    def check(self, costs, budget):
        self.assertEqual(
            {measure: costs[measure].names for measure, most in budget.items()
             if costs[measure].commands > most}, {}, "over budget")
        # A tally that has counted nothing would be within any budget.
        self.assertTrue(costs["create_cq"].commands)
        self.assertTrue(costs["create_cq"].writes)

    def check_hns(self, nic, budget):
        costs = self.costs(nic, ["verbs", "churn"])
        self.check(costs, budget)
        for kind in ("CQ", "MR", "SRQ"):
            self.assertEqual(costs[f"{kind} churn"].table_commands, 0, kind)
        # The SRQs have filled two pages, and the reserve is one.
        self.assertEqual(costs["SRQ churn: emptying"].table_commands, 1)

    def test_efa(self):
        self.check(self.costs("efa", ["verbs", "connect"]), EFA)

    @full
    def test_efa_on_the_oldest_kernel(self):
        self.check(self.costs("efa", ["verbs", "connect"], "6.1"), EFA)

    def test_mlx5_on_roce(self):
        self.check(self.costs("mlx5", ["verbs", "connect"]), MLX5)

    def test_mlx5_on_infiniband(self):
        self.check(self.costs("mlx5-ib", ["verbs", "connect"]), MLX5_IB)

    def test_hip08(self):
        self.check_hns("hns", HIP08)

    @full
    def test_hip09(self):
        self.check_hns("hns09", HIP09)

    @full
    def test_register_writes_of_the_kernels_data_path(self):
        for nic, most in ("mlx5", 1), ("hns", 1):
            cost = self.costs(nic, ["kernel"])[KERNEL_PATH]
            self.assertEqual(round(cost.writes), most, nic)
