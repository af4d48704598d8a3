"""hone-train beside PyTorch on Fashion-MNIST: the speed of an epoch, and each precision's accuracy.

bench/train.sh builds hone-train, and runs this with a Python that has PyTorch.
"""

import argparse
import gzip
import json
import math
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file

DATA = Path("/usr/share/datasets/fashion-mnist")
PRECISIONS = ("fp32", "tf32", "bf16", "fp16", "fp21", "int16")
SEEDS = (1, 2, 3)
EPOCHS = 5
BATCH = 256


@dataclass
class Run:
    epoch_seconds: list[float]
    accuracy: float
    saved_bytes: int = 0


def read_samples(part: str) -> tuple[torch.Tensor, torch.Tensor]:
    def read(name: str, header_bytes: int) -> torch.Tensor:
        data = gzip.decompress((DATA / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(data), dtype=torch.uint8)[header_bytes:]

    return read("images-idx3", 16).reshape(-1, 784) / 255, read("labels-idx1", 8).long()


def make_model() -> torch.nn.Sequential:
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    return torch.nn.Sequential(
        linear(784, 1024), relu(), linear(1024, 1024), relu(), linear(1024, 10)
    )


def accuracy_of(model: torch.nn.Sequential) -> float:
    images, labels = read_samples("t10k")
    with torch.no_grad():
        return float((model(images).argmax(1) == labels).float().mean())


def run_pytorch(precision: str, seed: int) -> Run:
    """Without BF16 in the processor an epoch takes minutes, so a few batches stand for it."""
    images, labels = read_samples("train")
    torch.manual_seed(seed)
    model = make_model()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
    steps = EPOCHS * math.ceil(len(images) / BATCH)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    seconds = []
    cut_short = precision == "bf16" and not torch.ops.mkldnn._is_mkldnn_bf16_supported()
    for _ in range(1 if cut_short else EPOCHS):
        start = time.perf_counter()
        samples = 4 * BATCH if cut_short else len(images)
        for rows in torch.randperm(len(images))[:samples].split(BATCH):
            with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
                outputs = model(images.index_select(0, rows))
                loss = torch.nn.functional.cross_entropy(outputs, labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        seconds.append((time.perf_counter() - start) * len(images) / samples)
    return Run(seconds, math.nan if cut_short else accuracy_of(model))


def run_hone(program: str, precision: str, seed: int) -> Run:
    """Also checks that PyTorch gets the same accuracy from the checkpoint."""
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = f"{folder}/model.safetensors"
        flags = ["--precision", precision, "--seed", str(seed), "--save", checkpoint, "--json"]
        result = json.loads(subprocess.check_output([program, *flags]))
        model = make_model()
        missing = model.load_state_dict(load_file(checkpoint), strict=False).missing_keys
        if missing or abs(accuracy_of(model) - result["test_accuracy"]) > 0.002:
            raise RuntimeError(f"PyTorch does not reproduce the {precision} checkpoint")
    return Run(result["epoch_seconds"], result["test_accuracy"], result["saved_activation_bytes"])


def median_epoch(runs: list[Run]) -> float:
    return statistics.median(seconds for run in runs for seconds in run.epoch_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of hone-train")
    program = parser.parse_args().program

    runs: dict[str, list[Run]] = {}
    for seed in SEEDS:
        for precision in PRECISIONS:
            runs.setdefault(f"hone {precision}", []).append(run_hone(program, precision, seed))
            if precision in ("fp32", "bf16"):
                runs.setdefault(f"PyTorch {precision}", []).append(run_pytorch(precision, seed))

    print(f"PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    print("contender     epoch seconds  over PyTorch fp32  accuracy: mean   least  saved MB")
    for name, own in runs.items():
        ratio = median_epoch(runs["PyTorch fp32"]) / median_epoch(own)
        accuracies = [run.accuracy for run in own]
        saved = f"{own[0].saved_bytes / 1e6:9.2f}" if own[0].saved_bytes else ""
        print(
            f"{name:13} {median_epoch(own):13.2f} {ratio:17.2f}x "
            f"{statistics.fmean(accuracies):15.2%} {min(accuracies):7.2%} {saved}"
        )


if __name__ == "__main__":
    main()
