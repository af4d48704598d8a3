"""`scipy.linalg.lstsq`."""

from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from ._arrays import Array, Scalar, columns, numbers, parts, real_of, require_rows, scalar_for
from ._lazy import LazyArray
from ._options import Options, native, refuse
from ._report import Report
from ._stacks import Solved, by_method, new_solution, solve_each
from ._verdict import pronounce

Rank: TypeAlias = Any
"""An int, or for a stack an array of them."""

DRIVERS = (None, "gelsd", "gelss", "gelsy")
# How far below the truth an estimate of the condition number may be.
CONDITION_MARGIN = 10
# A matrix up to this size is copied for its singular values, and a larger one referred to.
MOST_COPIED_BYTES = 1 << 20


@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    lapack_driver: str | None = ...,
    *,
    return_report: Literal[False] = ...,
    **options: Unpack[Options],
) -> tuple[Array, Array, Rank, Any]: ...


@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    lapack_driver: str | None = ...,
    *,
    return_report: Literal[True],
    **options: Unpack[Options],
) -> tuple[Array, Array, Rank, Any, Report]: ...


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
    *,
    return_report: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Minimises ‖b − a @ x‖₂, and then ‖x‖₂, as `scipy.linalg.lstsq` does. The method is QR.

    Parameters
    ----------
    a, b : array_like, shapes (..., M, N), and (M,) or (..., M, K)
    cond : float, optional
        Singular values below this share of the largest count as zero. If there may be any, the call
        is passed on to SciPy. By default, the rank is decided after scaling the columns.
    overwrite_a, overwrite_b : bool
        Permissions. Neither array is changed.
    check_finite : bool
        The check costs nothing. Without it, a NaN or an infinity gives an x of NaN.
    lapack_driver : str, optional
        Whose results to return: "gelsy" has no residues and no singular values.
    return_report : bool
        Add a `Report`. A stack has an array of reports.
    **options
        See `Options`.

    Returns
    -------
    x : ndarray
    residues : ndarray or float
        ‖b − a @ x‖² for each column, if `a` is tall and has full rank. Otherwise it is empty.
    rank : int
    s : LazyArray or None
        The singular values, which are computed when they are read. Do that before changing `a`.
    """
    if lapack_driver not in DRIVERS:
        raise ValueError(f'LAPACK driver "{lapack_driver}" is not found')
    keywords = native(options)
    if "operation" in keywords:
        raise ValueError("operation cannot be honoured: give a.T or a.conj().T")
    a = numbers(a)
    b = numbers(b)
    if a.ndim < 2:
        raise ValueError("Input array a should be 2D")
    rhs = columns(b)
    require_rows(a.shape, rhs, a.shape[-2])
    x = new_solution(a.shape[:-2], a.shape[-1], rhs, scalar_for(a, b))
    solved = solve_each(by_method("qr", a, keywords), a.shape[:-2], rhs, x)
    if cond is not None and _may_truncate(a, solved, cond):
        refuse(options, return_report, f"only SciPy's SVD can cut off at cond={cond}")
        return scipy.linalg.lstsq(a, b, cond, False, overwrite_b, check_finite, lapack_driver)

    ranks = np.array([outcome.rank for outcome in solved.outcomes], int).reshape(x.shape[:-2])
    has_residues = a.shape[-2] > a.shape[-1] and bool(np.all(ranks == a.shape[-1]))
    residues = np.empty((*ranks.shape, 0), x.dtype)
    if has_residues and (lapack_driver != "gelsy" or a.size == 0):
        residues = _squared_residuals(a, rhs, x)
        residues = residues[..., 0][()] if b.ndim == 1 else residues
    x = x[..., 0] if b.ndim == 1 else x
    pronounce(solved.findings, x, check_finite)
    s = None if lapack_driver == "gelsy" else _singular_values(a, ranks.shape, x.dtype)
    results = (x, residues, ranks if ranks.ndim else int(ranks), s)
    return (*results, solved.reports()) if return_report else results


def _may_truncate(a: Array, solved: Solved, cond: float) -> bool:
    """κ(A) is at most that of the scaled matrix, times the spread of the scales."""
    if a.size == 0 or any(found.bad_input for found in solved.findings):
        return False
    tall = a if a.shape[-2] >= a.shape[-1] else a.mT
    halves = (tall.real, tall.imag) if a.dtype.kind == "c" else (tall,)
    with np.errstate(all="ignore"):
        squares = sum(
            np.einsum("...ij,...ij->...j", half, half, dtype=float, casting="unsafe")
            for half in halves
        )
        spread = np.sqrt(np.max(squares) / np.min(squares))
        condition = np.max([outcome.condition for outcome in solved.outcomes], initial=1)
        return bool(solved.findings) or not CONDITION_MARGIN * condition * spread * cond < 1


def _squared_residuals(a: Array, b: Array, x: Array) -> Array:
    split = x.dtype.kind == "c" and a.dtype.kind != "c"
    product = (a.astype(real_of(x.dtype), copy=False) @ parts(x)).view(x.dtype) if split else a @ x
    residuals = (b - product).astype(x.dtype, copy=False)
    squares: Array = np.einsum("...ij,...ij->...j", residuals.conj(), residuals).real
    return squares


def _singular_values(a: Array, stack: tuple[int, ...], scalar: Scalar) -> LazyArray:
    shape = (*stack, min(a.shape[-2:]))
    small = a.nbytes <= MOST_COPIED_BYTES
    kept = a.copy() if small else a
    before = None if small else _fingerprint(a)

    def compute() -> Array:
        if before is not None and not np.array_equal(before, _fingerprint(kept), equal_nan=True):
            raise RuntimeError("a has changed since lstsq, so its singular values are lost")
        values = np.linalg.svdvals(kept.astype(scalar, copy=False))
        return np.broadcast_to(values, shape).copy()

    return LazyArray(shape, real_of(scalar), compute)


def _fingerprint(a: Array) -> Array:
    """Weighted sums, which unlike a BLAS's do not depend on the number of threads."""
    weights = np.sqrt(np.arange(2, a.shape[-2] + 2))
    with np.errstate(all="ignore"):
        sums: Array = np.einsum("i,...ij->...j", weights, a)
    return sums
