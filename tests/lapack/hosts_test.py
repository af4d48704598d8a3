"""Programs give the same results and errors with libhone_lapack as without, or name the cause."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["HONE_LAPACK"])
SOURCE = Path(__file__).with_name("two_solves.f90")
WIDE_LAPACK = next(Path("/usr/lib").glob("*/liblapack64.so"), None)
TAKE_ALL = {"HONE_LAPACK_FACTORS": "unused", "HONE_LAPACK_SIZES": "all"}

# It has what the plugin needs and no more, and signs its answers.
OWN_LAPACK = """
void ilaver_(int* a, int* b, int* c) { *a = *b = *c = 3; }
void dgesv_(int* n, int* k, double* a, int* lda, int* p, double* b, int* ldb, int* info) {
  *info = SIGNATURE;
}
"""
CALLER = """
void dgesv_(int*, int*, double*, int*, int*, double*, int*, int*);
int main(void) {
  int one = 1, pivot, info;
  double a = 2, b = 4;
  dgesv_(&one, &one, &a, &one, &pivot, &b, &one, &info);
  return info;
}
"""


def run(*command, **variables):
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


class Hosts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, name, source, *flags):
        here = [f"-L{self.folder}", f"-Wl,-rpath,{self.folder}"]
        command = ["cc", "-x", "c", "-", "-o", self.folder / name, *here, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return self.folder / name

    def own_lapack(self, signature):
        self.compile(f"libown{signature}.so", OWN_LAPACK, "-shared", f"-DSIGNATURE={signature}")
        return f"-lown{signature}"

    def assert_alike(self, *command, **variables):
        """Returns what it printed, and the summary."""
        plain = run(*command)
        ours = run(*command, LD_PRELOAD=str(LIBRARY), HONE_LAPACK_SUMMARY="1", **variables)
        self.assertEqual((ours.returncode, ours.stdout), (plain.returncode, plain.stdout))
        self.assertIn(plain.stderr, ours.stderr)
        return ours.stdout, ours.stderr

    @unittest.skipUnless(WIDE_LAPACK and shutil.which("gfortran"), "needs liblapack64-dev")
    def test_8_byte_integers(self):
        program = self.folder / "wide"
        command = ["gfortran", "-fdefault-integer-8", SOURCE, "-o", program, "-llapack64"]
        subprocess.run(command, check=True)
        printed, summary = self.assert_alike(program, **TAKE_ALL)
        self.assertLess(max(map(float, printed.split())), 1e-13)
        self.assertRegex(summary, "dgesv .* 8 bytes")

    def test_each_plugin_gets_its_own_lapack(self):
        plugins = [
            self.compile(f"{k}.so", CALLER, "-shared", "-fPIC", self.own_lapack(k)) for k in (5, 6)
        ]
        host = "import ctypes, sys; print(*[ctypes.CDLL(path).main() for path in sys.argv[1:]])"
        printed, _ = self.assert_alike(sys.executable, "-c", host, *plugins, *plugins)
        self.assertEqual(printed, "5 6 5 6\n")

    def test_as_needed_keeps_the_lapack(self):
        first = [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lhone_lapack"]
        program = self.compile("linked", CALLER, "-Wl,--as-needed", *first, self.own_lapack(7))
        self.assertEqual(run(program).returncode, 7)

    def test_a_program_without_lapack_runs(self):
        _, summary = self.assert_alike(shutil.which("true"), LD_BIND_NOW="1")
        self.assertIn("true called none of its routines", summary)

    @unittest.skipUnless(shutil.which("Rscript"), "needs R")
    def test_r_still_refuses_a_singular_matrix(self):
        script = """set.seed(1); A <- matrix(rnorm(360000), 600); print(solve(A, A[, 1])[1])
            A[, 1] <- A[, 2] + 1e-8 * A[, 1]; solve(A, A[, 3], tol = 1e-7)"""
        _, summary = self.assert_alike("Rscript", "-e", script)
        self.assertIn("computationally singular", summary)
        stopped = run("Rscript", "-e", script, LD_PRELOAD=str(LIBRARY), **TAKE_ALL)
        self.assertEqual((stopped.returncode, stopped.stdout), (1, ""))
        self.assertIn("dgecon was given factors that were declared unused", stopped.stderr)

    @unittest.skipUnless(shutil.which("octave-cli"), "needs Octave")
    def test_octave_is_told_why_it_gains_nothing(self):
        script = "rand('seed', 1); A = rand(600); x = A \\ A(:, 1); disp(x(1)); inv([1 2; 2 4])"
        _, summary = self.assert_alike("octave-cli", "--eval", script, **TAKE_ALL)
        self.assertRegex(summary, "dgetrf +600 +600 .* only takes calls that factor and solve")
        self.assertIn("singular", summary)


if __name__ == "__main__":
    unittest.main()
