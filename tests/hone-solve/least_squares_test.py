"""Least-squares errors beside those of LAPACK's dgels, against QR in extended precision."""

import os
import unittest
from fractions import Fraction

import numpy as np
import scipy.linalg.lapack
from program import UNIT_ROUNDOFF, ProgramTest, collection, extended, read_dense

needs_data = unittest.skipUnless(os.environ.get("HONE_TEST_DATA"), "HONE_TEST_DATA is not set")


def reference(a, b):
    """A⁺b by Householder QR, with 11 more bits than FP64."""
    wide = a.shape[0] < a.shape[1]
    r = extended(a.T if wide else a)
    m, n = r.shape
    directions = []
    for k in range(n):
        v = r[k:, k].copy()
        v[0] += np.copysign(np.linalg.norm(v), v[0])
        v /= np.linalg.norm(v)
        rows = k + np.flatnonzero(v)
        touched = r[rows, k:]
        r[rows, k:] = touched - np.outer(2 * v[rows - k], v[rows - k] @ touched)
        directions.append(v)
    x = extended(np.pad(b, (0, m - len(b))))
    for k in range(n) if wide else ():
        x[k] = (x[k] - r[:k, k] @ x[:k]) / r[k, k]
    for k in reversed(range(n)) if wide else range(n):
        x[k:] -= 2 * directions[k] * (directions[k] @ x[k:])
    for k in () if wide else reversed(range(n)):
        x[k] = (x[k] - r[k, k + 1 :] @ x[k + 1 : n]) / r[k, k]
    return x if wide else x[:n]


def rational_solution(a, b):
    """The normal equations, in exact arithmetic."""
    both = np.vectorize(Fraction)(np.column_stack([a, b]))
    rows = both[:, :-1].T @ both
    for k in range(len(rows)):
        pivot_row = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], pivot_row)
        rows[k] = pivot_row
    return rows[:, -1]


def dgels(a, b):
    padded = np.pad(b, (0, max(a.shape) - len(b)))
    return scipy.linalg.lapack.dgels(a, padded)[1][: a.shape[1]]


def generated(rows, cols, condition, share, random):
    """Geometric singular values, and a residual that is this share of ‖Ax‖."""
    u = np.linalg.qr(random.standard_normal((rows, cols + 1)))[0]
    v = np.linalg.qr(random.standard_normal((cols, cols)))[0]
    a = u[:, :cols] * np.geomspace(1, 1 / condition, cols) @ v.T
    fit = a @ random.standard_normal(cols)
    return a, fit + share * np.linalg.norm(fit) * u[:, cols]


class LeastSquaresTest(ProgramTest):
    def ratios_to_dgels(self, a, b, must_be_ok=True):
        """From each first rung, after checking the error against its bound."""
        exact = reference(a, b)
        size = np.linalg.norm(exact)
        values = np.linalg.svd(a, compute_uv=False)
        condition = values[0] / values[-1]
        misfit = np.linalg.norm(b - a @ exact) / (values[0] * size)
        sensitivity = condition + condition**2 * misfit
        bound = 10 * np.sqrt(min(a.shape)) * UNIT_ROUNDOFF * sensitivity
        # An error below the rounding of x itself is luck.
        peer = max(np.linalg.norm(dgels(a, b) - exact) / size, UNIT_ROUNDOFF / 2)
        files = (self.save("a.npy", a), self.save("b.npy", b), "--out", self.folder / "x.npy")
        ratios = []
        for precision in ("automatic", "int16", "fp64"):
            hopeless = not must_be_ok and sensitivity * UNIT_ROUNDOFF > 1e-3
            report = self.report(*files, "--precision", precision, code=None if hopeless else 0)
            self.assertIn(report["status"], ("ok", "ill_conditioned"))
            error = np.linalg.norm(np.load(files[-1]) - exact) / size
            self.assertLessEqual(error, bound)
            ratios.append(error / peer)
        return ratios

    def assert_as_accurate(self, ratios):
        medians = np.median(ratios, axis=0).astype(float)
        print("median ratios to dgels:", medians, "largest:", np.max(ratios, axis=0).astype(float))
        self.assertLessEqual(medians.max(), 3)

    def test_generated_problems(self):
        random = np.random.default_rng(1)
        ratios = []
        for condition in np.geomspace(1, 1e12, 7):
            for share in (0, 1e-10, 1e-5, 1):
                with self.subTest(condition=condition, share=share):
                    a, b = generated(400, 150, condition, share, random)
                    ratios.append(self.ratios_to_dgels(a, b, must_be_ok=False))
            ratios.append(self.ratios_to_dgels(a.T.copy(), b[:150]))
        self.assert_as_accurate(ratios)

    @needs_data
    def test_public_problems(self):
        nist, others = [], []
        for name, path in collection("least-squares").items():
            with self.subTest(name):
                a = read_dense(path)
                b_path = path.with_name(f"{name}_b.mtx.gz")
                b = read_dense(b_path)[:, 0] if b_path.exists() else np.cos(np.arange(len(a)))
                (nist if name.startswith("strd") else others).append(self.ratios_to_dgels(a, b))
        self.assert_as_accurate(nist)
        self.assert_as_accurate(others)

    @needs_data
    def test_certified_digits(self):
        for name, digits in {"strd_filip": 7, "strd_wampler5": 5, "strd_longley": 10}.items():
            with self.subTest(name):
                path = collection("least-squares")[name]
                out = self.folder / "x.mtx"
                self.report(path, path.with_name(f"{name}_b.mtx.gz"), "--out", out)
                certified = read_dense(path.with_name(f"{name}_x.mtx.gz"))
                self.assertLess(np.abs(read_dense(out) / certified - 1).max(), 10.0**-digits)

    @needs_data
    def test_full_accuracy_rounds_the_exact_solution_of_each_nist_set(self):
        for name, path in collection("least-squares").items():
            if name.startswith("strd"):
                with self.subTest(name):
                    b_path = path.with_name(f"{name}_b.mtx.gz")
                    exact = rational_solution(read_dense(path), read_dense(b_path)[:, 0])
                    for precision in ("automatic", "int16"):
                        out = self.folder / "x.npy"
                        flags = ("--accuracy", "full", "--precision", precision, "--out", out)
                        self.report(path, b_path, *flags)
                        self.assertEqual(np.load(out).ravel().tolist(), list(map(float, exact)))


if __name__ == "__main__":
    unittest.main()
