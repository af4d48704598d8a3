"""NumPy's and SciPy's solvers by hone, for the calls on which that is quicker and just the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _scipy
from ._arrays import Array, columns, squared_norms
from ._lstsq import lstsq
from ._solve import METHODS, solve, sparse_structure
from ._verdict import DOUBTS_RAISE

# Where hone begins to gain, on two cores of a Zen 3.
LEAST_ORDER = 1000
LEAST_UNKNOWNS_FOR_EACH_COLUMN = 100
LEAST_FIT_UNKNOWNS = 100
LEAST_FIT_ELEMENTS = 1_000_000
LEAST_ROWS_FOR_EACH_UNKNOWN = 2
# How far below the truth an estimate of the condition number may be, for each √n.
CONDITION_MARGIN = 10


class PassOn(Exception):
    """The call is for the library itself. The message says why."""


def numpy_solve(all_sizes: bool, /, a: Array, b: Any) -> Array:
    b = _take_square(a, b, all_sizes)
    with _only_if_ok():
        return solve(a, b, assume_a="general" if sparse_structure(a) else None)


def scipy_solve(
    all_sizes: bool,
    /,
    a: Array,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    b = _take_square(a, b, all_sizes)
    if assume_a not in METHODS or (assume_a is None and sparse_structure(a)):
        raise PassOn("not a dense matrix")
    with _only_if_ok():
        x, report = solve(
            a, b, bool(lower), False, False, check_finite, assume_a, transposed, return_report=True
        )
    # SciPy warns by the condition of A itself, which the spread of hone's scales may add to.
    with np.errstate(all="ignore"):
        if report.method == "cholesky":
            spread = _spread(a.diagonal().real)
        else:
            spread = np.sqrt(_spread(squared_norms(a)) * _spread(squared_norms(a.T)))
        largest_condition = CONDITION_MARGIN * np.sqrt(len(a)) * report.condition * spread
    if not largest_condition * np.finfo(float).eps < 1:
        raise PassOn("SciPy may warn of its condition")
    return x


def numpy_lstsq(all_sizes: bool, /, a: Array, b: Any, rcond: float | None = None) -> Any:
    cut = np.finfo(float).eps * max(a.shape, default=0) if rcond is None else rcond
    x, residues, rank, s = scipy_lstsq(all_sizes, a, b, None if cut == -1 else cut)
    is_known = rank == a.shape[1] < a.shape[0]
    return x, np.atleast_1d(residues).real if is_known else np.empty(0), np.int32(rank), s


def scipy_lstsq(
    all_sizes: bool,
    /,
    a: Array,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> Any:
    b = _take(a, b)
    rows, unknowns = a.shape
    is_large = unknowns >= LEAST_FIT_UNKNOWNS and a.size >= LEAST_FIT_ELEMENTS
    if not all_sizes and not (is_large and rows >= LEAST_ROWS_FOR_EACH_UNKNOWN * unknowns):
        raise PassOn("too small, or not tall")
    _require_few_columns(b, unknowns, all_sizes)
    cut = np.finfo(float).eps if cond is None else cond
    if not (isinstance(cut, float | int) and 0 < cut < 1):
        raise PassOn("an unusual cut for the rank")
    with _only_if_ok():
        x, residues, rank, s, _ = lstsq(a, b, cut, lapack_driver=lapack_driver, return_report=True)
    if rank < min(a.shape) and cut < np.finfo(float).eps * max(a.shape):
        raise PassOn("rounding errors decide the rank")
    # The types of these two change from one version of SciPy to the next.
    _, its_residues, its_rank, _ = _scipy.lstsq(np.ones((2, 1), x.dtype), np.ones(2))
    if np.size(residues) > 0 and isinstance(its_residues, np.ndarray):
        residues = np.asarray(residues, its_residues.dtype)
    return x, residues, type(its_rank)(rank), None if s is None else np.asarray(s)


def _take(a: Array, b: Any) -> Array:
    """Returns b as an array."""
    if type(b) not in (np.ndarray, list):
        raise PassOn("not a plain array")
    with _only_if_ok():
        rhs = np.asarray(b)
    if a.ndim != 2 or rhs.ndim not in (1, 2) or min(a.shape) < 2 or rhs.size == 0:
        raise PassOn("not one system")
    if a.dtype.char not in "dD" or rhs.dtype.char not in "bBhHiIlLqQfFdD":
        raise PassOn("not in double precision")
    return rhs


def _take_square(a: Array, b: Any, all_sizes: bool) -> Array:
    rhs = _take(a, b)
    if len(a) < LEAST_ORDER and not all_sizes:
        raise PassOn("too small")
    _require_few_columns(rhs, len(a), all_sizes)
    return rhs


def _require_few_columns(b: Array, unknowns: int, all_sizes: bool) -> None:
    if columns(b).shape[1] * LEAST_UNKNOWNS_FOR_EACH_COLUMN > unknowns and not all_sizes:
        raise PassOn("too many right-hand sides")


@contextmanager
def _only_if_ok() -> Iterator[None]:
    """Whatever hone would raise or warn of, the library says in its own way."""
    token = DOUBTS_RAISE.set(True)
    try:
        yield
    except (ValueError, NotImplementedError):
        raise PassOn("bad input, or a singular or ill-conditioned matrix") from None
    finally:
        DOUBTS_RAISE.reset(token)


def _spread(sizes: Array) -> Any:
    return sizes.max() / sizes.min()
