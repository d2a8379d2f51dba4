# SPDX-License-Identifier: GPL-2.0
"""Draws each verb's speed-up and its spread, with a panel for each NIC."""
import math
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from .results import Ratio, Results, p10
from .session import SLOW

LABELS, PANEL, GAP, TOP, ROW = 170, 150, 14, 70, 17
# Ratios lie on a logarithmic axis, and those beyond it at its ends.
LEAST, MOST = 0.5, 4
TICKS = (0.5, 1, 2, 4)
AXIS = 108
FASTER, SLOWER, SAME, GRID = "#1769aa", "#c4401d", "#6b7280", "#e1e4e8"


def text(x: float, y: float, words: str, anchor: str = "start",
         more: str = "") -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>'
            f"{escape(words)}</text>")


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return (f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" '
            f'stroke="{colour}"/>')


def place(ratio: float) -> float:
    shown = min(max(ratio, LEAST), MOST)
    return AXIS * math.log(shown / LEAST, MOST / LEAST)


def mark(ratio: Ratio, y: float) -> Iterator[str]:
    colour = FASTER if ratio.least > 1 else SLOWER if ratio.most < 1 else SAME
    yield line(place(ratio.least), y, place(ratio.most), y, colour)
    yield (f'<circle cx="{place(ratio.value):.1f}" cy="{y:.1f}" r="3" '
           f'fill="{colour}"/>')
    yield text(PANEL - 8, y + 4, f"{ratio.value:.{1 + (ratio.value < 10)}f}",
               "end", f' fill="{colour}"')


def panel(results: Results, measures: Sequence[str]) -> Iterator[str]:
    bottom = TOP + ROW * len(measures)
    yield text(AXIS / 2, TOP - 10, results.nic, "middle", ' font-weight="bold"')
    for tick in TICKS:
        yield line(place(tick), TOP, place(tick), bottom,
                   SAME if tick == 1 else GRID)
        yield text(place(tick), bottom + 14, f"{tick:g}", "middle")
    for row, measure in enumerate(measures):
        if series := results.find(measure, SLOW):
            yield from mark(series.speedup(p10), TOP + ROW * (row + 0.5))


def chart(everything: Sequence[Results]) -> str:
    # The NIC with the most verbs gives the order. Steps of a measure stay out.
    measures = list(dict.fromkeys(
        series.measure for results in sorted(
            everything, key=lambda each: -len(each.series))
        for series in results.times()
        if series.condition == SLOW and ": " not in series.measure))
    width = max(LABELS + len(everything) * (PANEL + GAP), 680)
    height = TOP + ROW * len(measures) + 28
    parts = [
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 20, "Times as fast as the in-tree driver (emulated)",
             more=' font-size="14" font-weight="bold"'),
        text(10, 37, f"10th percentiles, with a firmware latency of {SLOW}. A "
             "line spans the middle half of the rounds; grey ones cross 1."),
        *(text(LABELS - 14, TOP + ROW * (row + 0.5) + 4, measure, "end")
          for row, measure in enumerate(measures))]
    for at, results in enumerate(everything):
        parts += [f'<g transform="translate({LABELS + at * (PANEL + GAP)})">',
                  *panel(results, measures), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
