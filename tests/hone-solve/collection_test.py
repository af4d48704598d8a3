"""Every square matrix of the collection that HONE_TEST_DATA names."""

import os
import sys
import unittest
from pathlib import Path

import numpy as np
from program import ProgramTest, collection, read_dense

SKIPPED = 77

# Its int16 factors break down, so it needs the next rung.
BEYOND_INT16 = {"nnc1374"}


class CollectionTest(ProgramTest):
    def test_regular_matrices_pass(self):
        definite = collection("spd")
        for name, path in collection("general", "spd", "indefinite").items():
            with self.subTest(name):
                a = read_dense(path)
                report = self.assert_solves(path, a)
                self.assertEqual(report["method"], "cholesky" if name in definite else "lu")
                if name not in BEYOND_INT16:
                    flags = ("--method", "lu", "--precision", "int16", "--no-fallback")
                    self.assertEqual(self.assert_solves(path, a, *flags)["precision"], "int16")

    def test_cholesky_tells_definite_from_indefinite(self):
        flags = ("--method", "cholesky", "--precision", "int16")
        for name, path in collection("spd").items():
            with self.subTest(name):
                self.assertEqual(self.report(path, *flags)["status"], "ok")
        for name, path in collection("indefinite").items():
            with self.subTest(name):
                report = self.report(path, *flags, code=1)
                self.assertEqual(report["status"], "not_positive_definite")

    def test_singular_matrices_are_never_ok(self):
        for name, path in collection("singular").items():
            with self.subTest(name):
                self.assertIn(self.report(path, code=1)["status"], ("singular", "ill_conditioned"))
                for precision in ("int16", "bf16", "fp16", "tf32", "fp21", "fp32"):
                    report = self.report(path, "--precision", precision, "--no-fallback", code=1)
                    self.assertEqual(report["status"], "not_converged")

    def test_the_layout_costs_no_accuracy(self):
        a = read_dense(collection("general")["west0479"])
        for order in "CF":
            path = self.save("a.npy", np.array(a, order=order))
            self.assert_solves(path, a, "--precision", "int16", "--no-fallback")
            self.assertLess(self.report(path, "--accuracy", "full")["forward_error"], 1e-15)

    def test_every_kind_of_matrix_market_file_is_read(self):
        paths = sorted((Path(os.environ["HONE_TEST_DATA"]) / "matrix-market").glob("*.mtx"))
        self.assertTrue(paths)
        out = self.folder / "x.npy"
        for path in paths:
            with self.subTest(path.name):
                expected = self.read_with_scipy(path)
                finite = np.isfinite(expected).all()
                identity = self.save("i.npy", np.eye(len(expected)))
                report = self.report(identity, path, "--out", out, code=0 if finite else 1)
                if finite:
                    np.testing.assert_array_equal(np.load(out).reshape(expected.shape), expected)
                else:
                    at = report["non_finite_at"]
                    self.assertTrue(np.isinf(expected[at["row"], at["col"]]))

    def read_with_scipy(self, path):
        """After respelling what SciPy cannot read."""
        lines = [line.strip() for line in path.read_text().splitlines() if line.strip()]
        banner = "%%" + lines[0].lstrip("%").replace("vector", "matrix").replace("double", "real")
        data = [line.replace("D", "e") for line in lines if not line.startswith("%")]
        data[0] += " 1" if "vector" in lines[0] else ""
        return read_dense(self.save("plain.mtx", "\n".join([banner, *data])))

    def test_qr_finds_the_known_rank(self):
        report = self.report(collection("singular")["gent113"], "--method", "qr", code=1)
        self.assertEqual((report["status"], report["rank"]), ("rank_deficient", 107))


if __name__ == "__main__":
    if not os.environ.get("HONE_TEST_DATA"):
        print("Skipped: HONE_TEST_DATA is not set.")
        sys.exit(SKIPPED)
    unittest.main()
