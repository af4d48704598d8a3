"""`scipy.linalg.solve`."""

from typing import Any, Literal, Unpack, overload

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from . import _scipy
from ._arrays import (
    Array,
    columns,
    is_lower,
    numbers,
    require_finite,
    require_rows,
    require_square,
    scalar_for,
    with_real_diagonal,
)
from ._options import Keywords, Options, native, refuse, with_options
from ._report import Report
from ._stacks import Solved, by_method, new_solution, solve_batches, solve_each, suits_batches
from ._verdict import pronounce

METHODS = {
    None: "lu",
    "gen": "lu",
    "general": "lu",
    "pos": "cholesky",
    "positive definite": "cholesky",
    "sym": "symmetric",
    "symmetric": "symmetric",
    "her": "hermitian",
    "hermitian": "hermitian",
}
# These need no dense factorization, so there is nothing for a lower precision to gain.
SPARSE_STRUCTURES = ("diagonal", "tridiagonal", "banded", "upper triangular", "lower triangular")
# Below this order, looking for structure takes longer than solving.
LEAST_ORDER_TO_INSPECT = 128


@overload
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    assume_a: str | None = ...,
    transposed: bool = ...,
    *,
    return_report: Literal[False] = ...,
    **options: Unpack[Options],
) -> Array: ...


@overload
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    assume_a: str | None = ...,
    transposed: bool = ...,
    *,
    return_report: Literal[True],
    **options: Unpack[Options],
) -> tuple[Array, Report]: ...


@with_options
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    return_report: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Solves a @ x = b for a square matrix, or a stack of them, as `scipy.linalg.solve` does.

    Parameters
    ----------
    a, b : array_like, shapes (..., N, N), and (N,) or (..., N, NRHS)
    lower : bool, optional
        Which triangle is read, where `assume_a` is "pos", "sym" or "her". By default it is the
        upper one, and the call raises if only the lower one is filled.
    overwrite_a, overwrite_b : bool
        Permissions. `a` is never changed, and x goes into `b` if that is in Fortran order.
    check_finite : bool
        Without the check, a NaN or an infinity gives an x of NaN.
    assume_a : str, optional
        "gen", "pos" (positive definite), "sym" or "her". By default, a matrix that may be positive
        definite gets Cholesky first. Diagonal, banded and triangular ones are passed on to SciPy.
    transposed : bool
        Solve a.T @ x = b, for a real system.
    return_report : bool
        Return (x, `Report`). A stack has an array of reports.
    {options}

    Returns
    -------
    x : ndarray

    Raises
    ------
    ValueError
        For shapes that do not fit, NaN or infinity, or an option that cannot be honoured.
    SolveError
        A `LinAlgError`, if the matrix is singular or no solution passes its test.

    Warns
    -----
    LinAlgWarning
        If the matrix is so ill conditioned that no digit of x is promised.

    Examples
    --------
    >>> x, report = hone.solve([[2, 0], [1, 4]], [2, 9], return_report=True)
    >>> x, report.status
    (array([1., 2.]), 'ok')
    """
    if assume_a not in METHODS and assume_a not in SPARSE_STRUCTURES:
        raise ValueError(f"{assume_a} is not a recognized matrix structure")
    keywords = native(options)
    a = np.atleast_2d(numbers(a))
    b = np.atleast_1d(numbers(b))
    require_square(a)
    inspect = assume_a is None and a.ndim == 2 and len(a) >= LEAST_ORDER_TO_INSPECT
    if inspect and not keywords and not return_report:
        assume_a = sparse_structure(a)
    if assume_a in SPARSE_STRUCTURES:
        refuse(options, return_report, f"SciPy solves a matrix that is {assume_a}")
        return _scipy.solve(
            a, b, bool(lower), False, overwrite_b, check_finite, assume_a, transposed
        )

    scalar = scalar_for(a, b)
    if transposed:
        keywords["operation"] = _transposition(scalar.kind == "c", keywords)
    method = METHODS[assume_a]
    if method != "lu":
        lower = is_lower(a, lower, default=False)
        keywords["triangle"] = "lower" if lower else "upper"
        if check_finite:
            require_finite(a, lower)
        a = a if method == "symmetric" or a.size == 1 else with_real_diagonal(a)

    rhs = columns(b)
    if a.size == 1 and a.ndim == 2:
        # SciPy divides any b by a scalar, whatever it is said to be.
        rhs, method = b.reshape(1, -1), "lu"
        keywords.pop("triangle", None)
    require_rows(a.shape, rhs, a.shape[-1])
    x = new_solution(a.shape[:-2], a.shape[-1], rhs, scalar)
    solved = _try_cholesky(a, rhs, x, keywords) if inspect else None
    solved = solved or _solve_by(method, a, rhs, x, keywords, return_report)

    x = x.reshape(b.shape) if a.ndim == 2 else x[..., 0] if b.ndim == 1 else x
    pronounce(solved.findings, x, check_finite)
    if overwrite_b and a.ndim == 2 and a.size > 1 and _can_hold_x(b, a, scalar):
        b[...], x = x, b
    return (x, solved.reports()) if return_report else x


def _solve_by(
    method: str, a: Array, b: Array, x: Array, keywords: Keywords, return_report: bool
) -> Solved:
    if not suits_batches(a, keywords, return_report):
        return solve_each(by_method(method, a, keywords), a.shape[:-2], b, x)
    if method in ("symmetric", "hermitian"):
        keywords = keywords.copy()
        a = _mirrored(a, keywords.pop("triangle") == "lower", method == "hermitian")
        method = "lu"
    return solve_batches(method, a, b, x, keywords)


def _try_cholesky(a: Array, b: Array, x: Array, keywords: Keywords) -> Solved | None:
    """It has half of LU's flops."""
    if keywords.keys() & {"precision", "fallback"} or not _may_be_definite(a):
        return None
    solved = solve_each(by_method("cholesky", a, keywords), (), b, x)
    return None if solved.outcomes[0].status == "not_positive_definite" else solved


def _may_be_definite(a: Array) -> bool:
    """Hermitian with a positive diagonal. It compares blocks, which fit in the cache."""
    block = 128
    return bool((a.diagonal().real > 0).all()) and all(
        np.array_equal(a[i : i + block, j : j + block], a[j : j + block, i : i + block].conj().T)
        for i in range(0, len(a), block)
        for j in range(i, len(a), block)
    )


def sparse_structure(a: Array) -> str | None:
    if a[-1, 0] != 0 and a[0, -1] != 0:
        return None
    below, above = scipy.linalg.bandwidth(a.astype(scalar_for(a), copy=False))
    if below == 0:
        return "upper triangular" if above else "diagonal"
    if above == 0:
        return "lower triangular"
    return "tridiagonal" if below == above == 1 else None


def _transposition(is_complex: bool, keywords: Keywords) -> str:
    if "operation" in keywords:
        raise ValueError("give either transposed or operation")
    if is_complex:
        raise NotImplementedError(
            "scipy.linalg.solve can currently not transpose a complex system, and so gives that no "
            "meaning. Give operation='transpose' or operation='adjoint'."
        )
    return "transpose"


def _mirrored(a: Array, lower: bool, conjugated: bool) -> Array:
    """A copy with both triangles."""
    other = a.conj().mT if conjugated else a.mT
    return np.where(np.tri(a.shape[-1], dtype=bool), *((a, other) if lower else (other, a)))


def _can_hold_x(b: Array, a: Array, scalar: np.dtype[Any]) -> bool:
    fits = b.ndim <= 2 and b.dtype == scalar and b.flags.f_contiguous and b.flags.writeable
    return fits and not np.may_share_memory(a, b)
