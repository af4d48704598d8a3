"""From a table to inference: accuracy beside scikit-learn, INT8, shared weights and LAMB.

bench/train.sh builds hone-train, and runs this with a Python that has scikit-learn.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

IMAGES = "/usr/share/datasets/fashion-mnist"
SPLITS = range(5)
PAIRS = 7
LARGE_BATCH_EPOCHS = 30


class Program:
    def __init__(self, path: str, folder: Path):
        self.path, self.folder = path, folder

    def run(self, *flags: object) -> Any:
        command = [self.path, *map(str, flags), "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.folder))

    def predict(self, model: str, rows: str) -> Any:
        load_file(self.folder / model)
        return self.run("--model", model, "--predict", rows, "--out", "predictions.csv")

    def write(self, name: str, header: list[str], features: Any, labels: Any) -> None:
        with open(self.folder / name, "w", newline="") as file:
            rows = ([*row, label] for row, label in zip(features.tolist(), labels, strict=True))
            csv.writer(file).writerows([header, *rows])


def scores_on_split(hone: Program, data: Any, seed: int) -> tuple[float, float]:
    """hone's and scikit-learn's, both with its default network, rate, batch and epochs."""
    classifies = "target_names" in data
    labels = data.target_names[data.target] if classifies else data.target
    x, test_x, y, test_y = train_test_split(data.data, labels, test_size=0.2, random_state=seed)
    header = [*data.feature_names, "target"]
    hone.write("train.csv", header, x, y)
    hone.write("test.csv", header, test_x, test_y)
    task, score = ("classification", "accuracy") if classifies else ("regression", "r2")
    files = ("--data", "train.csv", "--test-data", "test.csv", "--save", "table")
    network = ("--layers", 100, "--batch", 200, "--epochs", 200, "--schedule", "constant")
    ours = hone.run(*files, *network, "--task", task, "--seed", seed)[f"test_{score}"]
    if hone.predict("table", "test.csv")[score] != ours:
        raise RuntimeError("--predict does not reproduce the test figure")
    peer = MLPClassifier(random_state=seed)
    if not classifies:
        regressor = MLPRegressor(random_state=seed)
        peer = TransformedTargetRegressor(regressor, transformer=StandardScaler())
    return ours, make_pipeline(StandardScaler(), peer).fit(x, y).score(test_x, test_y)


def compare_tables(hone: Program) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in ("iris", "breast_cancer", "diabetes"):
        data = getattr(datasets, f"load_{name}")()
        scores = [scores_on_split(hone, data, seed) for seed in SPLITS]
        ours, theirs = map(statistics.fmean, zip(*scores, strict=True))
        print(f"{name}: hone {ours:.4f}, scikit-learn {theirs:.4f}")


def compare_small_files(hone: Program) -> None:
    files = ("--save", "fp32", "--save-int8", "int8", "--save-shared", "shared")
    hone.run("--precision", "fp32", *files)
    tensors = load_file(hone.folder / "fp32")
    full = sum(values.nbytes for name, values in tensors.items() if name[0].isdigit())
    names = ("fp32", "int8", "shared")
    runs = [{name: hone.predict(name, IMAGES) for name in names} for _ in range(PAIRS)]
    for name in names:
        size = full if name == "fp32" else (hone.folder / name).stat().st_size
        seconds = statistics.median(run[name]["seconds"] for run in runs)
        ratio = statistics.median(run["fp32"]["seconds"] / run[name]["seconds"] for run in runs)
        print(
            f"{name}: {runs[0][name]['accuracy']:.2%}, {size} bytes (1/{full / size:.2f}), "
            f"{seconds:.3f} s on {runs[0][name]['kernel']}, {ratio:.2f}x"
        )


def compare_large_batches(hone: Program) -> None:
    large = ("--batch", 8192, "--schedule", "linear", "--clip", 1)
    for flags in (
        ("--batch", 256),
        (*large, "--warmup", 24, "--optimizer", "lamb", "--lr", 0.035),
        (*large, "--warmup", 48, "--lr", 0.012),
    ):
        result = hone.run("--precision", "int16", "--epochs", LARGE_BATCH_EPOCHS, *flags)
        print(*flags, f"for {LARGE_BATCH_EPOCHS} epochs: {result['test_accuracy']:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of hone-train")
    with tempfile.TemporaryDirectory() as folder:
        hone = Program(str(parser.parse_args().program.resolve()), Path(folder))
        compare_tables(hone)
        compare_small_files(hone)
        compare_large_batches(hone)


if __name__ == "__main__":
    main()
