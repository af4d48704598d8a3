"""Runs hone-solve, and checks a solution independently of it."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

PROGRAM = os.environ["HONE_SOLVE"]
UNIT_ROUNDOFF = 2.0**-53


def run(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def extended(array):
    return array.astype(np.clongdouble if np.iscomplexobj(array) else np.longdouble)


def collection(*kinds):
    """The paths of the public matrices of these kinds, by name."""
    folder = Path(os.environ["HONE_TEST_DATA"]) / "matrices"
    with open(folder / "index.tsv", newline="") as index:
        rows = csv.DictReader(index, delimiter="\t")
        paths = {
            row["name"]: folder / f"{row['name']}.mtx.gz" for row in rows if row["kind"] in kinds
        }
    assert paths
    return paths


def read_dense(path):
    matrix = scipy.io.mmread(str(path))
    return (matrix.toarray() if scipy.sparse.issparse(matrix) else matrix) * 1.0


def backward_error(a, x, b):
    residual = np.abs(b - a @ x).max(axis=0)
    return (residual / (abs(a).sum(axis=1).max() * np.abs(x).max(axis=0))).max()


def scales_for(largest):
    return np.ldexp(np.longdouble(1), 1 - np.frexp(largest)[1])


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, name, contents):
        path = self.folder / name
        if isinstance(contents, np.ndarray):
            np.save(path, contents)
        else:
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def report(self, *arguments, code=0):
        result = run(*arguments, "--json")
        codes = (0, 1) if code is None else (code,)
        self.assertIn(result.returncode, codes, result.stdout + result.stderr)
        return json.loads(result.stdout)

    def assert_refused(self, message, *arguments, **options):
        result = run(*arguments, **options)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(message, result.stderr)

    def assert_solves(self, path, a, *flags):
        """hone-solve's x passes the test against `a`, as given and equilibrated."""
        n = len(a)
        a = extended(scipy.sparse.csr_matrix(a))
        b = a @ np.random.default_rng(1).uniform(-1, 1, (n, 1))
        b = b.astype(complex if np.iscomplexobj(b) else float)
        out = self.folder / "x.npy"
        report = self.report(path, self.save("b.npy", b), "--out", out, *flags)
        x = extended(np.load(out))

        if report["method"] == "cholesky":
            cols = scales_for(np.sqrt(np.abs(a.diagonal())))
            rows = cols[:, None]
        else:
            rows = scales_for(abs(a).max(axis=1).toarray())
            cols = scales_for(abs(a.multiply(rows)).max(axis=0).toarray()[0])
        tolerance = max(np.sqrt(n), 10) * UNIT_ROUNDOFF
        self.assertLessEqual(backward_error(a, x, b), tolerance)
        scaled = a.multiply(rows).multiply(cols)
        self.assertLessEqual(backward_error(scaled, x / cols[:, None], rows * b), tolerance)
        return report
