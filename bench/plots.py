"""Draws the manual's plots from the measurements that bench/plots.sh gathers."""

import argparse
import csv
import json
import math
import re
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

COLOURS = {"int16": "#8fd19e", "fp32": "#9ec5fe", "fp64": "#ffd59e"}


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def draw_speedup(axes: Axes, data: Path) -> None:
    seconds: dict[str, dict[int, float]] = defaultdict(dict)
    for run in json.loads((data / "table.json").read_text())["benchmarks"]:
        case = re.match(r"lu n=(\d+)/(\w+)/", run["name"])
        if case and run.get("aggregate_name") == "median":
            seconds[case[2]][int(case[1])] = run["real_time"]
    for peer in ("dgesvx", "dgesv", "dsgesv"):
        orders = sorted(seconds[peer])
        axes.plot(orders, [seconds[peer][n] / seconds["hone"][n] for n in orders], "o-", label=peer)
    axes.axhline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.set(xlabel="n", ylabel="hone's speed over the peer's", title="LU of a uniform matrix")
    axes.set_ylim(bottom=0)
    axes.legend()


def draw_steps(axes: Axes, data: Path) -> None:
    most_steps = 40
    errors = defaultdict(list)
    for row in read_rows(data / "histories.csv"):
        errors[row["precision"]].append(float(row["error"]))
    for precision, history in errors.items():
        label = f"{precision}: {len(history) - 1} steps"
        axes.semilogy(history[: most_steps + 1], ".-", label=label)
    axes.set(xlabel="step", ylabel="backward error", title="LU of a uniform matrix, n = 4096")
    axes.legend()


def draw_map(axes: Axes, data: Path) -> None:
    cells: dict[tuple[int, float], dict[str, float]] = defaultdict(dict)
    for row in read_rows(data / "map.csv"):
        cells[int(row["n"]), float(row["condition"])][row["precision"]] = float(row["seconds"])
    orders = sorted({n for n, _ in cells})
    conditions = sorted({condition for _, condition in cells})
    for (n, condition), seconds in cells.items():
        best = min(seconds, key=seconds.__getitem__)
        x, y = orders.index(n), conditions.index(condition)
        axes.bar(x, 1, 1, y - 0.5, color=COLOURS[best], edgecolor="white")
        gain = "" if best == "fp64" else f"\n{seconds['fp64'] / seconds[best]:.1f}\u00d7"
        axes.text(x, y, best + gain, ha="center", va="center", fontsize=8)
    axes.set_xticks(range(len(orders)), map(str, orders))
    axes.set_yticks(range(len(conditions)), [f"1e{math.log10(c):.0f}" for c in conditions])
    axes.set(
        xlabel="n", ylabel="condition number", title="The fastest rung, and its gain over FP64"
    )
    axes.margins(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of measurements")
    parser.add_argument("plots", type=Path, help="the folder to draw into")
    arguments = parser.parse_args()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hone"})
    for name, draw in (("speedup", draw_speedup), ("steps", draw_steps), ("map", draw_map)):
        figure, axes = plt.subplots(figsize=(6.4, 4), layout="constrained")
        draw(axes, arguments.data)
        figure.savefig(arguments.plots / f"{name}.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
