"""Races the Python package against SciPy, and a Fortran program with and without libhone_lapack.

Usage: drop_in.py PROGRAM LIBRARY
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import hone
import numpy as np
import scipy.linalg
import threadpoolctl

PAIRS = 7
Contender = Callable[[], tuple[float, float]]
"""Returns its seconds and its error."""


def race(name: str, ours: Contender, theirs: Contender) -> None:
    runs = [(*ours(), *theirs()) for _ in range(PAIRS)]
    seconds, error, peer_seconds, peer_error = map(statistics.median, zip(*runs, strict=True))
    print(
        f"{name}: {seconds:.3g} s against {peer_seconds:.3g} s, {peer_seconds / seconds:.2f}x; "
        f"errors {error:.1e} and {peer_error:.1e}"
    )


def time_solve(solve: Any, a: Any, after_product: bool) -> tuple[float, float]:
    b = a.sum(axis=1)
    if after_product:
        a @ a
    start = time.perf_counter()
    x = solve(a, b)
    return time.perf_counter() - start, np.abs(x - 1).max()


def race_scipy(name: str, a: Any, after_product: bool = False) -> None:
    solvers = (hone.solve, scipy.linalg.solve)
    race(name, *(partial(time_solve, solve, a, after_product) for solve in solvers))


def print_memory(a: Any) -> None:
    """It must come first, since the peak never falls."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report = hone.solve(a, a.sum(axis=1), return_report=True)[1]
    growth = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / a.nbytes
    print(f"From {report.precision} in {report.steps} steps, with {growth:.2f} of A's memory")


def time_program(program: str, **variables: str) -> tuple[float, float]:
    seconds, error = subprocess.check_output(program, env={**os.environ, **variables}).split()
    return float(seconds), float(error)


def main(program: str, library: str) -> None:
    for pool in threadpoolctl.threadpool_info():
        print(pool["prefix"], pool["version"], pool.get("architecture", ""), pool["num_threads"])
    rng = np.random.default_rng(0)
    a = rng.uniform(-1, 1, (8000, 8000))
    print_memory(a)
    race_scipy("solve, n = 8000, C order", a)
    race_scipy("solve, n = 8000, Fortran order", a.T)
    race_scipy("solve, n = 2000, after a product", a[:2000, :2000].copy(), after_product=True)
    race_scipy("solve, n = 100", a[:100, :100].copy())
    preloaded = partial(time_program, program, LD_PRELOAD=library, HONE_LAPACK_FACTORS="unused")
    race("dgesv from Fortran, n = 8000", preloaded, partial(time_program, program))


if __name__ == "__main__":
    main(*sys.argv[1:])
