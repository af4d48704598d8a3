"""`lu_factor`, `lu_solve`, `cho_factor` and `cho_solve` of `scipy.linalg`."""

from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _scipy
from ._arrays import Array, is_lower, numbers, require_finite, require_square, with_real_diagonal
from ._factored import FactorArray, FactoredStack, stack_behind
from ._options import Options, native, refuse
from ._report import Report
from ._verdict import pronounce, warn, where

OPERATIONS = {0: "none", 1: "transpose", 2: "adjoint"}
FOREIGN = "these factors are plain arrays, without the matrix that refinement needs"


def lu_factor(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    borrow: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """Factors a matrix, or a stack of them, for `lu_solve`. It warns of a singular one.

    Returns (lu, piv) as `scipy.linalg.lu_factor` does, but each is a `LazyArray`: reading one makes
    the factors again in the precision of `a`. Refinement needs `a`, so that is copied. With
    `borrow` it is only referred to: then leave it unchanged. `options` hold for every solve. A
    matrix that is not square is passed on to SciPy.
    """
    _check(options)
    a = numbers(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        refuse(options, False, "SciPy factors a matrix that is not square")
        factors: tuple[Any, Any] = _scipy.lu_factor(a, False, check_finite)
        return factors
    stack = FactoredStack(a, None, borrow, options)
    findings = stack.examine()
    pronounce([found for found in findings if found.bad_input], None, check_finite)
    if singular := [found for found in findings if found.status == "singular"]:
        warn(f"A diagonal element is exactly zero{where(singular)}. Singular matrix.")
    return FactorArray(stack), FactorArray(stack, pivots=True)


@overload
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    return_report: Literal[False] = ...,
) -> Array: ...


@overload
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    return_report: Literal[True],
) -> tuple[Array, Report]: ...


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    return_report: bool = False,
) -> Any:
    """Solves a x = b, or with `trans` of 1 or 2, aᵀx = b or aᴴx = b.

    With what `hone.lu_factor` returned, the first few x are refined and tested, and this raises and
    warns as `hone.solve` does. Later ones are SciPy's plain solves, unless there are options or a
    report, or the matrix drew a warning. Other arrays are passed on to `scipy.linalg.lu_solve`.
    """
    if trans not in OPERATIONS:
        raise ValueError(f"trans is {trans!r}, but must be 0, 1 or 2")
    lu, piv = lu_and_piv
    stack = stack_behind(lu)
    if stack is None or stack.lower is not None or stack_behind(piv, pivots=True) is not stack:
        refuse({}, return_report, FOREIGN)
        return _scipy.lu_solve((np.asarray(lu), piv), b, trans, overwrite_b, check_finite)
    return stack.solve(b, OPERATIONS[trans], check_finite, return_report)


def cho_factor(
    a: ArrayLike,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    borrow: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """Factors a positive definite matrix, or a stack, for `cho_solve`. Any other is a LinAlgError.

    Returns (c, lower) as `scipy.linalg.cho_factor` does, but `c` is a `LazyArray`: reading it makes
    the factor again in the precision of `a`, unless `precision` named that. Refinement needs `a`,
    so that is copied. With `borrow` it is only referred to: then leave it unchanged. `options` hold
    for every solve. By default it reads the upper triangle, and raises if only the lower is filled.
    """
    _check(options)
    a = np.atleast_2d(numbers(a))
    require_square(a)
    lower = is_lower(a, lower, default=False)
    if check_finite:
        require_finite(a, lower)
    stack = FactoredStack(with_real_diagonal(a), lower, borrow, options)
    findings = [found for found in stack.examine() if found.status != "ill_conditioned"]
    pronounce(findings, None, check_finite)
    return FactorArray(stack), np.full(a.shape[:-2], lower) if a.ndim > 2 else lower


@overload
def cho_solve(
    c_and_lower: tuple[ArrayLike, Any],
    b: ArrayLike,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    return_report: Literal[False] = ...,
) -> Array: ...


@overload
def cho_solve(
    c_and_lower: tuple[ArrayLike, Any],
    b: ArrayLike,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    return_report: Literal[True],
) -> tuple[Array, Report]: ...


def cho_solve(
    c_and_lower: tuple[ArrayLike, Any],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    return_report: bool = False,
) -> Any:
    """Solves a x = b.

    With what `hone.cho_factor` returned, this works as `lu_solve` does. Any other array is
    passed on to `scipy.linalg.cho_solve`.
    """
    c, lower = c_and_lower
    stack = stack_behind(c)
    if stack is None or stack.lower is None:
        refuse({}, return_report, FOREIGN)
        return _scipy.cho_solve((np.asarray(c), lower), b, overwrite_b, check_finite)
    if np.any(np.asarray(lower, bool) != stack.lower):
        raise ValueError(f"this factor was made with lower={stack.lower}")
    return stack.solve(b, "none", check_finite, return_report)


def _check(options: Options) -> None:
    if "operation" in native(options):
        raise ValueError("operation cannot be honoured: it belongs to a solve")
