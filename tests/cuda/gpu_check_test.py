"""Rehearses `bench/gpu_check.sh run` without a card. Usage: gpu_check_test.py FOLDER_OF_PROGRAMS"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN = Path(sys.argv.pop(1)).resolve()
SCRIPT = Path(__file__).resolve().parents[2] / "bench" / "gpu_check.sh"


class Rehearsal(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def check(self, programs, **settings):
        """The exit code, and each step's outcome in the order in which they ran."""
        command = [SCRIPT, "run", programs, self.folder / "results"]
        environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"} | settings
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(os.listdir(self.folder / "results"), ["gpu-check.log"])
        self.log = (self.folder / "results" / "gpu-check.log").read_text()
        self.assertEqual(run.stdout, self.log)
        return run.returncode, dict(re.findall(r"^([\w-]+): (.*) \(\d+ s\)$", self.log, re.M))

    def write_programs(self, bodies):
        for name, body in bodies.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (self.folder / name).chmod(0o755)
        return self.folder

    def stand_in(self, first=""):
        """Programs that solve on the stand-in, and skip what takes it long."""
        tests = f'exec "{BIN}/stand-in-tests"'
        bodies = {
            "gpu-bench": f'[ $1 = quickstart ] || exec "{BIN}/gpu-rehearsal" "$@"',
            "gpu-tests": f"case $1 in --list* | *=contract) {tests} $1;; esac",
            "compute-sanitizer": "true",
        }
        return self.write_programs({name: f"{first}\n{body}" for name, body in bodies.items()})

    def test_without_a_card_it_says_so(self):
        code, steps = self.check(BIN, CUDA_VISIBLE_DEVICES="")
        self.assertEqual((code, steps), (1, {"card": "FAILED: exit code 1"}))
        self.assertRegex(self.log, r"cuBLAS \d+\.\d+.*\n.*looking for a GPU failed")

    def test_a_missing_library_is_sought_in_the_wheels_and_else_named(self):
        found = "case $LD_LIBRARY_PATH in *nvidia/cu13/lib*) exit;; esac"
        self.write_programs({"ldd": f'{found}\necho "libcublas.so.13 => not found"'})
        (self.folder / "nvidia").mkdir()
        (self.folder / "nvidia" / "__init__.py").touch()
        settings = {"PYTHONPATH": str(self.folder), "HONE_GPU_STEPS": "none"}
        self.assertEqual(self.check(self.stand_in(), **settings), (1, {}))
        self.assertIn("libcublas.so.13 => not found", self.log)
        (self.folder / "nvidia" / "cu13" / "lib").mkdir(parents=True)
        self.assertEqual(self.check(self.stand_in(), **settings), (0, {"card": "passed"}))

    def test_right_answers_pass(self):
        code, steps = self.check(self.stand_in())
        self.assertEqual((code, set(steps.values())), (0, {"passed"}))
        self.assertEqual(list(steps)[:5], ["card", "contract", "quickstart", "solves", "times"])
        self.assertLessEqual({"kernels", "methods", "least-squares", "gradients"}, set(steps))
        self.assertEqual(self.log.count("ok from"), 9)

    def test_a_wrong_answer_a_crash_and_a_hang_are_each_reported(self):
        faults = "case $1 in race | *=methods) kill -SEGV $$;; sweep) echo so far; sleep 600;; esac"
        code, steps = self.check(
            self.stand_in(faults), HONE_PLANT_ERROR="1e-9", HONE_GPU_STEP_SECONDS="10"
        )
        failed = {step: outcome for step, outcome in steps.items() if outcome != "passed"}
        expected = {
            "solves": "FAILED: exit code 1",
            "times": "FAILED: crashed with signal 11",
            "methods": "FAILED: crashed with signal 11",
            "choices": "FAILED: stopped after 10 s",
        }
        self.assertEqual((code, failed), (1, expected))
        self.assertEqual(list(steps)[-1], "races")
        self.assertEqual(self.log.count("INACCURATE"), 9)
        self.assertIn("--- choices\nso far\n", self.log)

    def test_the_whole_run_has_a_limit_too(self):
        hang = "case $1 in *=contract) sleep 600;; esac"
        code, steps = self.check(self.stand_in(hang), HONE_GPU_SECONDS="4")
        self.assertEqual((code, steps["races"]), (1, "FAILED: no time was left"))
        self.assertRegex(steps["contract"], "stopped after [1-4] s")


if __name__ == "__main__":
    unittest.main()
