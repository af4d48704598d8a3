"""Unedited programs with libhone_lapack: one in Fortran, and LAPACK's own tests."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["HONE_LAPACK"])
LAPACK_TESTS = next(Path("/usr/lib").glob("*/lapack/xlintstds"), None)
# √n ε times the condition number, which diagonal dominance keeps below 3.
ERROR_BOUND = 3 * math.sqrt(1200) * sys.float_info.epsilon


def run(program, given="", check=True, **variables):
    """Returns what it printed, and its summary."""
    environment = {**os.environ, "HONE_LAPACK_SUMMARY": "1", **variables}
    result = subprocess.run(
        program, input=given, env=environment, capture_output=True, text=True, check=check
    )
    return result.stdout, result.stderr


@unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
class Fortran(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        source = Path(__file__).with_name("two_solves.f90")
        first = [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lhone_lapack"]
        for name, libraries in (("plain", []), ("linked", first)):
            command = ["gfortran", source, "-o", folder / name, *libraries, "-llapack"]
            subprocess.run(command, check=True)
        cls.ways = [(folder / "plain", {"LD_PRELOAD": str(LIBRARY)}), (folder / "linked", {})]

    def runs(self, **variables):
        for program, preload in self.ways:
            printed, summary = run(program, **preload, **variables)
            yield *map(float, printed.split()), summary

    def test_by_default_the_factors_are_right(self):
        for first, second, summary in self.runs():
            self.assertLess(first + second, 3 * ERROR_BOUND)
            self.assertRegex(summary, r"dgesv +1200 +1200 +1 +1 +[\d.]+ +LAPACK: HONE_LAPACK_FACT")
            self.assertIn("0 taken, 2 passed on", summary)

    def test_a_false_declaration_is_refused_with_the_cause(self):
        """Some `xerbla`s stop the program, and after the others it stops itself."""
        for program, preload in self.ways:
            printed, summary = run(program, check=False, **preload, HONE_LAPACK_FACTORS="unused")
            self.assertIn("dgetrs was given factors that were declared unused", summary)
            self.assertIn("DGETRS", printed + summary)
            self.assertRegex(summary, r"dgesv +1200 +1200 +1 +1 +[\d.]+ +hone")
            self.assertNotRegex(printed, r"E-0\d\d")

    def test_an_unknown_value_is_no_declaration(self):
        for _, second, summary in self.runs(HONE_LAPACK_FACTORS="used", HONE_LAPACK_SUMMARY=""):
            self.assertLess(second, 2 * ERROR_BOUND)
            self.assertRegex(summary, r"\A.*ignoring HONE_LAPACK_FACTORS=used.*\n\Z")

    def test_an_unknown_instruction_set_is_reported(self):
        for first, _, summary in self.runs(HONE_LAPACK_FACTORS="unused", HONE_ISA="sse"):
            self.assertLess(first, ERROR_BOUND)
            self.assertIn('HONE_ISA is "sse"', summary)


@unittest.skipUnless(LAPACK_TESTS, "needs Debian's liblapack-test")
class LapacksOwn(unittest.TestCase):
    def check(self, program, script, routines):
        folder = LAPACK_TESTS.parent
        given = (folder / script).read_text()
        printed, summary = run(
            folder / program, given, LD_PRELOAD=str(LIBRARY), HONE_LAPACK_SIZES="all"
        )
        self.assertNotRegex(printed, r"(?i)fail|\*\*\*")
        self.assertEqual(printed.count("passed the threshold"), 2, printed)
        self.assertEqual(printed.count("passed the tests of the error exits"), 2, printed)
        for routine in routines:
            rows = re.findall(rf"^{routine}(?: +\S+){{3}} +(\d+) +\S+ +(.*)$", summary, re.M)
            taken = sum(int(calls) for calls, solver in rows if solver == "hone")
            declined = sum(int(calls) for calls, solver in rows if "vouch" in solver)
            # Half of the matrices are singular, or too nearly so for FP32. zcposv is tested with
            # diagonals that are not real.
            self.assertGreater(2 * taken + (routine == "zcposv") * declined, declined - 1, summary)

    def test_real(self):
        self.check("xlintstds", "dstest.in", ["dsgesv", "dsposv"])

    def test_complex(self):
        self.check("xlintstzc", "zctest.in", ["zcgesv", "zcposv"])


if __name__ == "__main__":
    unittest.main()
