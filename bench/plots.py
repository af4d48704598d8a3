"""Draws the manual's plots from the measurements that bench/plots.sh gathers."""

import argparse
import csv
import json
import math
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

COLOURS = {"int16": "#8fd19e", "fp32": "#9ec5fe", "fp64": "#ffd59e"}
KINDS = {
    "random, n = 8192": "lu n=8192/dgesv",
    "random, n = 1024": "lu n=1024/dgesv",
    "random, n = 8": "lu n=8/dgesv",
    "boundary elements, n = 6144": "capacitance n=6144/dgesv",
    "complex, n = 4096": "complex n=4096/zgesv",
    "positive definite, n = 8192": "spd n=8192/dposv",
    "Gaussian-process kernel, n = 8192": "kernel n=8192/dposv",
    "Matérn covariance, n = 8192": "points: matern 3:2 n=8192/dposv",
    "thin-plate spline, n = 8192": "points: thin-plate spline n=8192/dgesv",
    "condition number 1e12, n = 4096": "geometric 1e12 n=4096/dgesv",
    "360 right-hand sides, n = 4096": "360 columns n=4096/dgesv",
    "kernel, 1000 right-hand sides": "1000 kernel columns n=4096/dposv",
    "fit of 1,000,000 \u00d7 20": "lsq 1000000x20/dgels",
    "100,000 systems of order 16": "job: batch n=16/dgesv",
}


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def draw_speedup(axes: Axes, data: Path) -> None:
    seconds = {
        "/".join(run["name"].split("/")[:2]): run["real_time"]
        for name in ("table.json", "points.json")
        for run in json.loads((data / name).read_text())["benchmarks"]
        if run.get("aggregate_name") == "median"
    }
    ratios = {
        label: seconds[peer] / seconds[peer.split("/")[0] + "/hone"]
        for label, peer in KINDS.items()
    }
    labels = sorted(ratios, key=ratios.__getitem__)
    colours = [COLOURS["int16" if ratios[label] >= 1 else "fp64"] for label in labels]
    bars = axes.barh(labels, [ratios[label] for label in labels], color=colours)
    axes.bar_label(bars, fmt="%.2f\u00d7", padding=3)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xlabel="hone's speed over LAPACK's")
    axes.margins(x=0.15)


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
