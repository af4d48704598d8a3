"""hone-train's data, flags and checkpoints."""

import gzip
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["HONE_TRAIN"]
SMALL = ("--layers", "24,17", "--batch", 32, "--lr", 0.01)


def run(*arguments):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def read_checkpoint(path):
    """By the safetensors specification alone."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata = header.pop("__metadata__")
    tensors = {}
    for name, entry in header.items():
        first, end = entry["data_offsets"]
        assert entry["dtype"] == "F32"
        values = np.frombuffer(data[start + first : start + end], "<f4")
        tensors[name] = values.reshape(entry["shape"])
    return metadata, tensors


class TrainTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.points = np.random.default_rng(1).uniform(-1, 1, (600, 2))
        self.labels = 1 + (self.points[:, 0] > 0) + 2 * (self.points[:, 1] > 0)
        self.features = 1000 + 50 * self.points
        self.table = self.folder / "data.csv"
        rows = np.column_stack([self.features, self.labels])
        np.savetxt(self.table, rows, delimiter=",", header="x,y,quadrant", comments="")

    def train(self, *flags, code=0):
        result = run("--data", self.table, *SMALL, *flags, "--json")
        self.assertEqual(result.returncode, code, result.stderr)
        return json.loads(result.stdout)

    def test_a_checkpoint_is_a_sequence_of_linear_layers(self):
        path = self.folder / "model.safetensors"
        result = self.train("--precision", "fp32", "--test-data", self.table, "--save", path)
        self.assertEqual(len(result["epoch_seconds"]), 5)
        self.assertGreater(result["test_accuracy"], 0.95)

        metadata, tensors = read_checkpoint(path)
        offsets, gains, classes = (
            np.array(metadata[key].split(","), float)
            for key in ("input_offsets", "input_gains", "classes")
        )
        x = (self.features - offsets) * gains
        for module in (0, 2, 4):
            z = x @ tensors[f"{module}.weight"].T + tensors[f"{module}.bias"]
            x = np.maximum(z, 0)
        self.assertEqual(np.mean(classes[z.argmax(1)] == self.labels), result["test_accuracy"])

    def test_a_full_disk_is_an_error(self):
        command = [PROGRAM, "--data", self.table, "--layers", "4", "--epochs", "1", "--json"]
        with open("/dev/full", "w") as full:
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"cannot write to standard output", result.stderr)

    def test_a_resumed_run_ends_with_the_same_file(self):
        whole, parts = self.folder / "whole", self.folder / "parts"
        flags = ("--precision", "fp16", "--optimizer", "sgd", "--accumulate", 2, "--clip", 1)
        self.train(*flags, "--save", whole)
        stopped = self.train(*flags, "--save", parts, "--stop-after", 21)
        self.assertEqual((stopped["status"], stopped["epochs"]), ("stopped", 1))
        resumed = self.train(*flags, "--save", parts, "--resume", parts)
        self.assertEqual(len(resumed["epoch_seconds"]), 4)
        self.assertEqual(parts.read_bytes(), whole.read_bytes())

    def test_an_interruption_saves_and_a_stuck_run_does_not(self):
        path = self.folder / "model"
        flags = ("--data", self.table, *SMALL, "--epochs", 10**8, "--save", path)
        with subprocess.Popen([PROGRAM, *map(str, flags)], stdout=subprocess.PIPE) as process:
            for _ in range(3):
                process.stdout.readline()
            process.send_signal(signal.SIGINT)
            self.assertIn(b"interrupted", process.communicate()[0])
        good = path.read_bytes()
        self.assertEqual(self.train("--resume", path, "--epochs", 0)["status"], "finished")

        overflowing = ("--precision", "fp16", "--loss-scale", 2**24, "--batch", 4)
        result = run("--data", self.table, "--layers", 8, *overflowing, "--save", path)
        self.assertEqual(result.returncode, 1)
        self.assertIn("stuck", result.stdout)
        # One update makes every layer's gain about 1e10, and five of those overflow.
        diverging = ("--layers", "32,32,32,32", "--lr", 1e10, "--epochs", 1)
        result = run("--data", self.table, "--batch", 32, *diverging, "--save", path)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(path.read_bytes(), good)

    def test_idx_files_and_the_histogram(self):
        pixels = (127.5 + 127 * self.points).astype("u1")
        for part in ("train", "t10k"):
            images = np.array([0x803, 600, 1, 2], ">u4").tobytes() + pixels.tobytes()
            labels = np.array([0x801, 600], ">u4").tobytes() + self.labels.astype("u1").tobytes()
            (self.folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
            (self.folder / f"{part}-labels-idx1-ubyte").write_bytes(labels)
        result = run("--data", self.folder, *SMALL, "--precision", "fp16", "--histogram")
        self.assertRegex(result.stdout, r"(?s)samples/s.* 9\d\.\d\d%.*memory.*2\^-14 to 2\^15.*##")
        (self.folder / "t10k-labels-idx1-ubyte").write_bytes(labels + b"\0")
        self.assertIn("more data after the 600", run("--data", self.folder).stderr)

    def test_bad_input_is_refused(self):
        checkpoint = self.folder / "model"
        self.train("--save", checkpoint, "--epochs", 0)
        ambiguous = self.folder / "both.csv"
        np.savetxt(ambiguous, np.column_stack([self.labels, self.points, self.labels]))
        cases = {
            "no such file": ("--data", self.folder / "none"),
            "has no train-images-idx3": ("--data", self.folder),
            "give --label-column": ("--data", ambiguous),
            "whole numbers": ("--data", self.table, "--label-column", 1),
            "learning_rate is -1": ("--data", self.table, "--lr", -1),
            "no checkpoint": ("--data", self.table, "--save", self.table),
            'widths "2,24,17,4"': ("--data", self.table, "--resume", checkpoint),
            'batch "32"': ("--data", self.table, "--layers", "24,17", "--resume", checkpoint),
            "only 0 updates": ("--data", self.table, "--accumulate", 99),
            "--layers": ("--layers", "0"),
        }
        for message, flags in cases.items():
            with self.subTest(message):
                result = run(*flags)
                self.assertEqual(result.returncode, 2)
                self.assertIn(message, result.stderr)

    def test_cuda_trains_or_says_why_not(self):
        result = run("--data", self.table, *SMALL, "--device", "cuda")
        self.assertRegex(result.stdout + result.stderr, "cublas|looking for a GPU|no GPU support")


if __name__ == "__main__":
    unittest.main()
