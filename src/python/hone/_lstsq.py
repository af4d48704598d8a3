"""`scipy.linalg.lstsq`."""

import functools
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _hone, _scipy
from ._arrays import (
    Array,
    columns,
    matrix_scalar,
    numbers,
    parts,
    readable,
    real_of,
    require_rows,
    scalar_for,
    squared_norms,
    through_views,
)
from ._lazy import LazyArray
from ._options import Keywords, Options, native, refuse, with_options
from ._report import Report
from ._stacks import Place, Solved, by_method, new_solution, solve_each
from ._verdict import pronounce

Rank: TypeAlias = Any
"""An int, or for a stack an array of them."""

DRIVERS = (None, "gelsd", "gelss", "gelsy")
# How far below the truth an estimate of the condition number may be.
CONDITION_MARGIN = 10
# Rounding leaves a dependent column a singular value of up to this many √n ε ‖A‖.
NOISE_MARGIN = 10
# Two computed singular values can differ by this many ε ‖A‖.
SVD_ERROR = 4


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


@with_options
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
        Singular values below this share of the largest count as zero. By default it is the machine
        epsilon, and a column that rounding alone keeps from being dependent counts as dependent
        too. If QR finds another rank, the call is passed on to SciPy. `rank_tolerance` replaces
        this rule by one that the units of the columns do not affect.
    overwrite_a, overwrite_b : bool
        Permissions. Neither array is changed.
    check_finite : bool
        The check costs nothing. Without it, a NaN or an infinity gives an x of NaN.
    lapack_driver : str, optional
        Whose results to return: "gelsy" has no residues and no singular values. It can be much
        faster, since those need factors in the precision of `a`.
    return_report : bool
        Add a `Report`. A stack has an array of reports.
    {options}

    Returns
    -------
    x : ndarray
    residues : ndarray or float
        ‖b − a @ x‖² for each column, if `a` is tall. A deficient rank gives NaN, or what the
        installed SciPy does.
    rank : int
    s : LazyArray or None
        The singular values, which are computed from R when they are read.

    Raises
    ------
    ValueError
        For shapes that do not fit, NaN or infinity, or an option that cannot be honoured.
    SolveError
        A `LinAlgError`, if no solution passes its test.

    Warns
    -----
    LinAlgWarning
        If the matrix is so ill conditioned that no digit of x is promised.

    Examples
    --------
    >>> x, residues, rank, s = hone.lstsq([[1, 0], [1, 1], [1, 2]], [1, 2, 6])
    >>> x.round(9), rank
    (array([0.5, 2.5]), 2)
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
    if cond is not None and cond < 0 and a.size:
        # Some versions of SciPy refuse it.
        _scipy.lstsq(np.ones((1, 1)), np.ones(1), cond)
    if cond is not None and "rank_tolerance" in keywords:
        raise ValueError("give either cond or rank_tolerance")
    if lapack_driver == "gelsy":
        solved, kept = solve_each(by_method("qr", a, keywords), a.shape[:-2], rhs, x), a
    else:
        solved, kept = _solve_keeping_r(a, rhs, x, keywords)
    ranks = np.array([outcome.rank for outcome in solved.outcomes], int).reshape(x.shape[:-2])
    s = _singular_values(kept, ranks.shape, x)
    if not keywords.get("rank_tolerance") and not _has_scipys_rank(kept, solved, ranks, s, cond):
        refuse(options, return_report, "only SciPy's SVD can drop the smallest singular values")
        # Unchecked, it could take a NaN for a zero.
        return _scipy.lstsq(a, b, cond, False, overwrite_b, True, lapack_driver)

    residues = np.empty((*ranks.shape, 0), x.dtype)
    deficient = (ranks >= 0) & (ranks < a.shape[-1])
    wanted = lapack_driver != "gelsy" or a.size == 0
    is_tall = a.shape[-2] > a.shape[-1] or a.shape[-1] == 0
    if wanted and is_tall and (not deficient.all() or _has_nan_residues()):
        residues = np.where(deficient[..., np.newaxis], np.nan, _squared_residuals(a, rhs, x))
        residues = residues[..., 0][()] if b.ndim == 1 else residues
    x = x[..., 0] if b.ndim == 1 else x
    pronounce(solved.findings, x, check_finite)
    results = (
        x,
        residues,
        ranks if ranks.ndim else int(ranks),
        None if kept is a and a.size else s,
    )
    return (*results, solved.reports()) if return_report else results


def _solve_keeping_r(a: Array, b: Array, x: Array, keywords: Keywords) -> tuple[Solved, Array]:
    """Also returns a square matrix with the singular values of each A, which need not be kept."""
    scalar = matrix_scalar(a, x.dtype)
    r = np.zeros((*a.shape[:-2], *[min(a.shape[-2:])] * 2), scalar)

    def solve_one(place: Place, b: Array, x: Array) -> _hone.Outcome:
        one = readable(a[place], scalar)
        outcome: _hone.Outcome = through_views(
            lambda b, x: _hone.fit_keeping_r(one, b, x, r[place], keywords), scalar, b, x
        )
        if not np.isfinite(r[place]).all() and outcome.rank >= 0:
            r[place] = np.diag(np.linalg.svdvals(one))
        return outcome

    return solve_each(solve_one, a.shape[:-2], b, x), r


def _singular_values(kept: Array, stack: Place, x: Array) -> LazyArray:
    shape, scalar = (*stack, min(kept.shape[-2:])), matrix_scalar(kept, x.dtype)

    def compute() -> Array:
        finite = np.isfinite(kept).all((-2, -1))[..., np.newaxis]
        values = np.linalg.svdvals(np.where(finite[..., np.newaxis], kept, 0).astype(scalar))
        return np.broadcast_to(np.where(finite, values, np.nan), shape).copy()

    return LazyArray(shape, real_of(scalar), compute)


def _has_scipys_rank(kept: Array, solved: Solved, ranks: Array, s: Any, cond: float | None) -> bool:
    """Whether QR has kept just the singular values that are above the cut."""
    order = s.shape[-1]
    if s.size == 0 or (ranks < 0).all():
        return True
    epsilon = np.finfo(s.dtype).eps
    # As in LAPACK, a negative one stands for the default.
    cut = epsilon if cond is None or cond < 0 else cond
    least = max(cut, SVD_ERROR * min(cut, epsilon))
    if (ranks == order).all() and _largest_condition(kept, solved) * least < 1:
        return True
    values, is_kept = np.asarray(s), np.arange(order) < ranks[..., np.newaxis]
    noise = np.where(ranks < order, NOISE_MARGIN * np.sqrt(order) * epsilon, 0)[..., np.newaxis]
    too_small = is_kept & (values <= np.maximum(least, noise) * values[..., :1])
    too_large = ~is_kept & (values > cut * values[..., :1]) & (cond is not None)
    return not (too_small | too_large)[ranks >= 0].any()


def _largest_condition(a: Array, solved: Solved) -> float:
    """κ(A) is at most that of the scaled matrix, times the spread of the scales."""
    tall = a if a.shape[-2] >= a.shape[-1] else a.mT
    with np.errstate(all="ignore"):
        squares = squared_norms(tall)
        condition = np.max([outcome.condition for outcome in solved.outcomes])
        return float(CONDITION_MARGIN * condition * np.sqrt(np.max(squares) / np.min(squares)))


@functools.cache
def _has_nan_residues() -> bool:
    """For a deficient rank. Before version 1.18, SciPy has none at all."""
    return bool(np.size(_scipy.lstsq(np.zeros((2, 1)), np.ones(2))[1]))


@np.errstate(all="ignore")
def _squared_residuals(a: Array, b: Array, x: Array) -> Array:
    split = x.dtype.kind == "c" and a.dtype.kind != "c"
    product = (a.astype(real_of(x.dtype), copy=False) @ parts(x)).view(x.dtype) if split else a @ x
    residuals = (b - product).astype(x.dtype, copy=False)
    squares: Array = np.einsum("...ij,...ij->...j", residuals.conj(), residuals).real
    return squares
