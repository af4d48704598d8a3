"""hone-solve's files, flags, output and exit codes."""

import gzip
import os
import pty
import resource
import subprocess
import unittest

import numpy as np
import scipy.io
import scipy.sparse
from program import PROGRAM, ProgramTest, run

COORDINATE = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n"
ARRAY = "%%MatrixMarket matrix array real general\n"


def random_matrix(rows, cols):
    return np.random.default_rng(rows).uniform(-1, 1, (rows, cols))


class ReadingTest(ProgramTest):
    def test_matrix_market_as_scipy_writes_it(self):
        a = random_matrix(6, 6)
        path = self.folder / "a.mtx"
        for symmetry, matrix in {
            "general": a,
            "symmetric": a + a.T,
            "skew-symmetric": a - a.T,
        }.items():
            for stored in (matrix, scipy.sparse.coo_matrix(matrix)):
                with self.subTest(symmetry, stored=type(stored)):
                    scipy.io.mmwrite(str(path), stored, symmetry=symmetry, precision=17)
                    self.assert_solves(path, matrix)
                    self.assert_solves(self.save("a.gz", gzip.compress(path.read_bytes())), matrix)

    def test_complex_files(self):
        a = random_matrix(6, 6) + 1j * random_matrix(7, 6)[:6]
        path = self.folder / "a.mtx"
        matrices = {"general": a, "symmetric": a + a.T, "hermitian": a + a.conj().T}
        for symmetry, matrix in matrices.items():
            for stored in (matrix, scipy.sparse.coo_matrix(matrix)):
                with self.subTest(symmetry, stored=type(stored)):
                    scipy.io.mmwrite(str(path), stored, symmetry=symmetry, precision=17)
                    self.assert_solves(path, matrix)
        for dtype in (">c16", "<c8", np.clongdouble):
            self.assert_solves(self.save("a.npy", a.astype(dtype)), a.astype(dtype))
        out = self.folder / "x.mtx"
        self.report(self.save("a.npy", 4 * np.eye(6)), self.save("b.npy", a), "--out", out)
        np.testing.assert_array_equal(scipy.io.mmread(str(out)), a / 4)

    def test_the_method_follows_the_matrix(self):
        a = random_matrix(6, 6)
        indefinite = np.array([[1.0, 2], [2, 1]])
        cases = [
            ("lu", a),
            ("cholesky", a @ a.T),
            ("lu", indefinite),
            ("qr", a[:4]),
            ("qr", a[:, :4]),
        ]
        for method, matrix in cases:
            report = self.report(self.save("a.npy", matrix))
            self.assertEqual(report["method"], method)
            self.assertLess(report["error"], 1e-14 * report["condition"])
        self.assertEqual(self.report(self.save("a.npy", a), "--method", "qr")["method"], "qr")
        self.assert_refused("element (2, 1)", self.save("a.npy", a), "--method", "cholesky")
        self.assert_refused("must be square", self.save("a.npy", a[:4]), "--method", "lu")

    def test_cuda_solves_or_says_why_not(self):
        a = random_matrix(6, 6)
        result = run(self.save("a.npy", a), "--device", "cuda")
        if result.returncode == 0:
            self.assert_solves(self.save("a.npy", a), a, "--device", "cuda")
        else:
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, "looking for a GPU failed: .+|no GPU support")

    def test_a_tensor_core_model(self):
        a = random_matrix(200, 200)
        report = self.assert_solves(self.save("a.npy", a), a, "--model", "h100", "--no-fallback")
        self.assertEqual(report["attempts"][0]["kernel"], "h100 model")

    def test_matrix_market_as_people_write_it(self):
        text = "\ufeff%%MatrixMarket MATRIX Coordinate Real General\r\n% note\r\n\r\n 2 2 4\r\n"
        text += "1\t1 +1.5D+00\r\n1 2 .25\r\n\r\n2 2 1\r\n2 2 2e0"
        self.assert_solves(self.save("a.mtx", text), np.array([[1.5, 0.25], [0, 3]]))
        text = text.replace("\r\n", "\r")
        self.assert_solves(self.save("a.mtx", text), np.array([[1.5, 0.25], [0, 3]]))
        pattern = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n1 2\n"
        self.assert_solves(self.save("p.mtx", pattern), np.array([[1, 1], [1, 0]]))
        repeated = pattern.replace("2 2 2", "2 2 3") + "1 1\n"
        self.assert_solves(self.save("p.mtx", repeated), np.array([[2, 1], [1, 0]]))

    def test_a_last_number_that_the_others_show_to_be_cut_is_refused(self):
        top = "%%MatrixMarket matrix array real general\n2 2\n"
        for values in ("1.5e0 1.0e-1 3.0e-1 2.5", "1.5000 0.1000 0.3000 2.5"):
            self.assert_refused("cut short", self.save("a.mtx", top + values.replace(" ", "\n")))

    def test_npy_in_any_order_and_type(self):
        for dtype in ("<f8", ">f8", "<f4", "<f2", ">i2", "<i8", "u1", ">u8", np.longdouble):
            for order in "CF":
                with self.subTest(dtype, order=order):
                    a = np.array(np.abs(100 * random_matrix(5, 5)), dtype=dtype, order=order)
                    self.assert_solves(self.save("a.npy", a), a)

    def test_npy_types_named_by_a_letter(self):
        a = np.array([[2, 1], [1, 3]])
        for letter in "dfeqihbDF":
            with self.subTest(letter):
                path = self.save("a.npy", a.astype(letter))
                sized = np.dtype(letter).str.encode()
                plain = f"'<{letter}'".encode().ljust(len(sized) + 2)
                path.write_bytes(path.read_bytes().replace(b"'" + sized + b"'", plain))
                self.assert_solves(path, np.load(path))

    def test_matrix_market_that_may_be_cut_short_gets_a_note(self):
        text = "%%MatrixMarket matrix array real general\n1 1\n2.5"
        self.assertIn("a.mtx:3: there is no line end", run(self.save("a.mtx", text)).stderr)
        self.assertEqual(run(self.save("a.mtx", text + "\n")).stderr, "")

    def test_a_hermitian_diagonal_must_be_real(self):
        text = "%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 1\n3 1e-9\n"
        self.assert_refused("a.mtx:5: a Hermitian matrix must have", self.save("a.mtx", text))

    def test_bad_text_is_refused_with_its_line(self):
        cases = {
            "": ":1: the file is empty",
            "1,2\n3,4\n": ":1: expected a %%MatrixMarket banner",
            "%%MatrixMarket matrix array complex general\n1 1\n1\n": ":3: an entry needs 2 numbers",
            "%%MatrixMarket matrix array real\n": ":1: the banner has",
            COORDINATE + "2 2\n": ":2: the size line needs 3 numbers",
            COORDINATE + "-2 2 0\n": ':2: the row count "-2" is not a whole number',
            COORDINATE + "9999999 9999999 0\n": ":2: a dense 9999999 x 9999999 matrix needs",
            COORDINATE + "2 2 1\n3 1 1\n": ":3: row 3 is outside 1 to 2",
            COORDINATE + "2 2 1\n1 0 1\n": ":3: column 0 is outside 1 to 2",
            COORDINATE + "2 2 1\n1 1 1,5\n": ':3: "1,5" is not a number',
            COORDINATE + "2 2 1\n1 1 1e999\n": ':3: "1e999" is outside the range',
            COORDINATE + "2 2 2\n1 1 1\n": ":3: the file ends after 1 of 2 entries",
            SYMMETRIC + "2 2 2\n2 1 1\n1 2 1\n": ":4: entries (1, 2) and (2, 1) are both given",
            ARRAY + "1 1\n1\n2\n": ":4: more entries than the 1",
            ARRAY + "2 2\n1 2\n3 4\n": ":3: an entry needs 1 number",
        }
        for text, message in cases.items():
            with self.subTest(text):
                self.assert_refused("a.mtx" + message, self.save("a.mtx", text))

    def test_bad_binary_files_are_refused(self):
        whole = self.save("whole.npy", np.eye(3)).read_bytes()
        cases = {
            "ends inside the .npy header": whole[:40],
            "ends after 8 of 9 numbers": whole[:-1],
            "more data after": whole + b"\0",
            "not a .npy file": b"PK" + whole,
            "gzip data is cut short": gzip.compress(whole)[:-5],
            "which is not a number": np.array(["a"]),
            "has 3 dimensions": np.ones((2, 2, 2)),
        }
        for message, contents in cases.items():
            with self.subTest(message):
                self.assert_refused(message, self.save("a.npy", contents))

    def test_bad_usage_is_refused(self):
        a = self.save("a.npy", np.eye(3))
        self.assert_refused("A is required")
        self.assert_refused("missing.mtx: cannot open", self.folder / "missing.mtx")
        self.assert_refused("cannot read", self.folder)
        self.assert_refused("b.npy: B must have 3 rows", a, self.save("b.npy", np.ones(2)))
        self.assert_refused("--precision", a, "--precision", "fp8")
        self.assert_refused("--threads", a, "--threads", "0")
        self.assert_refused("must end in .mtx or .npy", a, "--out", self.folder / "x.txt")
        self.assert_refused("cannot write", a, "--out", self.folder / "no" / "x.npy")
        self.assert_refused("would overwrite an input", a, "--out", a)
        self.assertEqual(run("--help").returncode, 0)


class OutputTest(ProgramTest):
    def test_no_digit_is_lost(self):
        b = random_matrix(50, 3) * 10.0 ** np.array([-300, 0, 300])
        files = self.save("a.npy", np.eye(50)), self.save("b.npy", b)
        self.report(*files, "--out", self.folder / "x.mtx")
        self.report(*files, "--out", self.folder / "x.npy")
        np.testing.assert_array_equal(scipy.io.mmread(str(self.folder / "x.mtx")), b)
        np.testing.assert_array_equal(np.load(self.folder / "x.npy"), b)

    def test_a_vector_stays_a_vector(self):
        out = self.folder / "x.npy"
        self.report(self.save("a.npy", 4 * np.eye(3)), self.save("b.npy", np.ones(3)), "--out", out)
        self.assertEqual(np.load(out).tolist(), [0.25, 0.25, 0.25])

    def test_a_failure_leaves_the_old_file(self):
        out = self.save("x.mtx", "precious")
        a = self.save("a.npy", random_matrix(300, 300))

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        self.assertEqual(run(a, "--out", out, preexec_fn=limit_file_size).returncode, 2)
        self.report(self.save("a.npy", np.zeros((2, 2))), "--out", out, code=1)
        self.assertEqual(out.read_text(), "precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.npy", "x.mtx"])

    def test_a_read_only_file_is_not_replaced(self):
        out = self.save("x.mtx", "kept")
        out.chmod(0o444)
        self.assert_refused("read-only", self.save("a.npy", np.eye(2)), "--out", out)
        self.assertEqual(out.read_text(), "kept")

    def test_json(self):
        a = self.save("a.npy", random_matrix(300, 300))
        report = self.report(a, "--precision", "fp16", "--no-fallback", "--compare", "--threads", 1)
        self.assertEqual(
            [report[key] for key in ("status", "method", "precision")], ["ok", "lu", "fp16"]
        )
        self.assertEqual((report["threads"], report["fp64"]["precision"]), (1, "fp64"))
        self.assertEqual(len(report["attempts"][0]["history"]), report["steps"] + 1)
        self.assertGreater(report["seconds"], 0)
        self.assertLess(report["error"], 10 * report["condition"] * report["backward_error"])

        failed = self.report(self.save("nan.npy", np.array([[1, np.nan], [2, 3]])), code=1)
        self.assertEqual((failed["status"], failed["backward_error"]), ("non_finite", None))
        self.assertEqual(failed["non_finite_at"], {"matrix": "A", "row": 0, "col": 1})

    def test_hone_isa(self):
        a = self.save("a.npy", np.eye(3))
        self.assertIn("portable fp64", run(a, env={**os.environ, "HONE_ISA": "portable"}).stdout)
        self.assertEqual(run(a, env={**os.environ, "HONE_ISA": "mmx"}).returncode, 2)

    def test_the_progress_bar_is_for_terminals_only(self):
        a = self.save("a.npy", random_matrix(300, 300))
        piped = run(a)
        self.assertEqual(piped.stderr, "")
        self.assertRegex(piped.stdout, r"(?s)status +ok.*history.*error")

        screen, terminal = pty.openpty()
        subprocess.run([PROGRAM, a], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        self.assertIn(b"factoring [", os.read(screen, 4096))
        os.close(screen)
        os.close(terminal)


if __name__ == "__main__":
    unittest.main()
