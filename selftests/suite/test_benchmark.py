# SPDX-License-Identifier: GPL-2.0
"""The benchmark's arithmetic and reports, on figures that are made up."""
import json
from xml.etree import ElementTree

from ..benchmark import tallies
from ..benchmark.chart import chart
from ..benchmark.results import DRIVERS, OURS, Cost, Ratio, Results, Series, p99
from ..benchmark.session import FAST, PARTS, SLOW, Session
from ..benchmark.targets import verdicts
from ..lab.process import LabError
from .support import LabTest, full


def tally(text, reads=0, writes=0):
    return {"event": "tally", "text": text, "reads": reads, "writes": writes}


def command(name, queue="roce"):
    return {"queue": queue, "opcode": 1, "name": name}


def series(measure, theirs, ours):
    return Series(measure, SLOW, "ns", dict(zip(DRIVERS, (theirs, ours))))


def results(open_commands, ours):
    costs = (Cost(count, 0, 0, 0, []) for count in (6, open_commands))
    return Results("mlx5", "6.12",
                   [series("first connection", [[300]] * 4, ours * 2)],
                   {"open": dict(zip(DRIVERS, costs))})


def missed(found):
    return [line.split("  ")[1] for line in verdicts(found).splitlines()
            if line.startswith("MISSED")]


class Benchmark(LabTest):
    def test_nested_measures_count_only_the_rdma_drivers_commands(self):
        costs = tallies.costs(map(json.dumps, (
            tally(f"driver {OURS}"), command("before"), tally("begin all", 1),
            command("a"), tally("begin a step", 2, 3), command("set_cq_table"),
            command("link", "nic"), command("manage_pages"),
            tally("end 1 a step", 4, 8), tally("end 2 all", 5, 8))))
        self.assertEqual(costs, {
            "a step": {OURS: Cost(1, 2, 5, 1, ["set_cq_table"])},
            "all": {OURS: Cost(1, 2, 4, 1, ["a", "set_cq_table"])}})

    def test_a_ratio_pairs_the_turns_and_spans_half_of_the_rounds(self):
        timed = series("open", [[4, 4, 400], [80], [9], [2]],
                       [[2, 2, 2], [20], [1], [8]])
        self.assertEqual(timed.speedup(), Ratio(3, 2, 4))
        self.assertEqual(timed.tail_speedup(), Ratio(20, 4, 9))
        self.assertEqual(timed.best_speedup(), 2)
        self.assertEqual(p99(range(1, 201)), 198)

    def test_targets_are_met_or_missed(self):
        speed = f"first connection at {SLOW}: 1.5 times as fast"
        self.assertEqual(missed(results(3, [[200], [200]])), [])
        self.assertEqual(missed(results(4, [[290], [330]])),
                         ["open: at most 3 commands", speed])
        self.assertEqual(missed(results(7, [[400], [410]]))[1:],
                         ["no more commands than in-tree", speed,
                          "no slower beyond the spread"])

    def test_growth_is_judged_by_the_least_disturbed_samples(self):
        def scaled(many):
            return Results("efa", "6.12", [
                Series(measure, FAST, "ns", dict.fromkeys(DRIVERS, [samples]))
                for measure, samples in (
                    ("kernel memory per MR", [1]), ("MR beside 10", [100]),
                    ("MR beside 100", many))])

        self.assertEqual(missed(scaled([200, 110, 200])), [])
        self.assertEqual(missed(scaled([200, 130, 200])), [
            "MR beside 100: within 1.2 times the cost beside 10"])

    def test_a_control_run_loads_only_the_intree_driver(self):
        script = Session("efa", ["verbs"], rounds=1, is_control=True).script()
        self.assertEqual([line for line in script if line.startswith("use")],
                         ["use efa intree intree", "use efa intree verbena"])

    def test_results_come_back_from_json(self):
        path, saved = self.scratch() / "mlx5.json", results(3, [[100], [200]])
        saved.save(path)
        self.assertEqual(Results.load(path), saved)
        for text in ("", "[]", '{"nic": "efa"}'):
            path.write_text(text)
            self.assertRaisesRegex(LabError, "does not hold results",
                                   Results.load, path)

    def test_the_chart_shows_each_ratio(self):
        drawn = ElementTree.fromstring(chart([results(3, [[100], [100]])]))
        self.assertLessEqual({"mlx5", "first connection", "3.00"},
                             set(drawn.itertext()))

    @full
    def test_each_part_runs_under_both_drivers(self):
        found = Session("hns", list(PARTS), rounds=1, samples=1, live=100).run()
        self.assertLessEqual(
            {"open", "first connection", "SRQ churn", "create_qp, 8 processes",
             "reg_mr 4 GiB, huge pages", "kernel poll_cq", "QP beside 100"},
            {each.measure for each in found.times()})
        for each in found.times():
            self.assertGreater(each.speedup().value, 0, each.measure)
