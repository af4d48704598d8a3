"""Races the Python package against its peers, and programs with and without hone slipped in.

Usage: drop_in.py PROGRAM LIBRARY
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import hone
import numpy as np
import scipy.linalg
import threadpoolctl
import torch
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression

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


def time_job(job: Callable[[], Any], expected: Any) -> tuple[float, float]:
    # Idle threads of the last contender spin for a while before they sleep.
    time.sleep(0.25)
    start = time.perf_counter()
    found = job()
    return time.perf_counter() - start, np.abs(found - expected).max() / np.abs(expected).max()


def race_jobs(name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    """The errors are the relative differences from the peer's result."""
    expected = theirs()
    race(name, partial(time_job, ours, expected), partial(time_job, theirs, expected))


def race_patched(name: str, job: Callable[[], Any]) -> None:
    """A program is patched once, and so that is not timed."""
    expected = job()

    def timed(context: Callable[[], Any]) -> tuple[float, float]:
        with context():
            return time_job(job, expected)

    race(name, partial(timed, hone.patch), partial(timed, nullcontext))


def race_unedited_programs(rng: np.random.Generator) -> None:
    points = rng.standard_normal((8000, 20))
    values = np.sin(points).sum(axis=1)
    race_patched(
        "KernelRidge, n = 8000", lambda: KernelRidge(kernel="rbf").fit(points, values).dual_coef_
    )
    table = rng.standard_normal((50000, 1000))
    response = table.sum(axis=1) + rng.standard_normal(50000)
    race_patched(
        "LinearRegression, 50000 x 1000", lambda: LinearRegression().fit(table, response).coef_
    )
    a, b = table[:3, :3].copy(), response[:3]
    race_patched("20,000 solves, n = 3", lambda: [np.linalg.solve(a, b) for _ in range(20000)][-1])


def factor_and_solve(library: Any, a: Any, calls: int) -> Any:
    factors = library.lu_factor(a)
    return [library.lu_solve(factors, a[call]) for call in range(calls)][-1]


def gradient(solve: Any, a: Any) -> Any:
    tensor = torch.from_numpy(a).requires_grad_()
    solve(tensor, torch.ones(len(a), dtype=tensor.dtype)).sum().backward()
    return tensor.grad[0].numpy()


def race_appending(rng: np.random.Generator) -> None:
    """Twenty points join a Gaussian process of 2,000, one at a time."""
    points = rng.uniform(0, 50, 2020)
    k = np.exp(-np.abs(np.subtract.outer(points, points))) + 0.01 * np.eye(len(points))
    start = hone.Cholesky(k[:2000, :2000]).factors()

    def append() -> Any:
        factors = start
        for n in range(2001, 2021):
            factors = factors.appended(k[n - 1, :n])
        return factors.solve(points)

    def factor_again() -> Any:
        for n in range(2001, 2021):
            factors = scipy.linalg.cho_factor(k[:n, :n], check_finite=False)
        return scipy.linalg.cho_solve(factors, points)

    race_jobs("appending 20 points, n = 2000", append, factor_again)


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
    for calls in (1, 20, 100, 1000):
        jobs = (
            partial(factor_and_solve, library, a[:2000, :2000].copy(), calls)
            for library in (hone, scipy.linalg)
        )
        race_jobs(f"lu_factor and {calls} of lu_solve, n = 2000", *jobs)
    jobs = (
        partial(gradient, solve, a[:4000, :4000].copy())
        for solve in (hone.torch.solve, torch.linalg.solve)
    )
    race_jobs("a solve and its gradient, n = 4000", *jobs)
    race_appending(rng)
    race_unedited_programs(rng)
    preloaded = partial(time_program, program, LD_PRELOAD=library, HONE_LAPACK_FACTORS="unused")
    race("dgesv from Fortran, n = 8000", preloaded, partial(time_program, program))


if __name__ == "__main__":
    main(*sys.argv[1:])
