"""`lu_factor`, `lu_solve`, `cho_factor` and `cho_solve` of `scipy.linalg`."""

from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _scipy
from ._arrays import Array, is_lower, numbers, require_finite, require_square, with_real_diagonal
from ._factored import FactorArray, FactoredStack, stack_behind
from ._options import Options, native, refuse, with_options
from ._report import Report
from ._verdict import pronounce, warn, where

OPERATIONS = {0: "none", 1: "transpose", 2: "adjoint"}
FOREIGN = "these factors are plain arrays, without the matrix that refinement needs"


@with_options
def lu_factor(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    borrow: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """Factors a matrix, or a stack of them, for `lu_solve`. The options hold for every solve.

    Parameters
    ----------
    a : array_like, shape (..., N, N)
        One that is not square is passed on to SciPy.
    overwrite_a : bool
        A permission. `a` is never changed.
    check_finite : bool
        Without the check, a NaN or an infinity gives an x of NaN.
    borrow : bool
        Refinement needs `a`, so that is copied. With `borrow` it is only referred to: then leave it
        unchanged.
    {options}

    Returns
    -------
    lu, piv : LazyArray
        As from `scipy.linalg.lu_factor`. Reading one factors again, in the precision of `a`.

    Raises
    ------
    ValueError
        For NaN or infinity, or an option that cannot be honoured.

    Warns
    -----
    LinAlgWarning
        If the matrix is singular.

    Examples
    --------
    >>> factors = hone.lu_factor([[2, 0], [1, 4]])
    >>> hone.lu_solve(factors, [2, 9])
    array([1., 2.])
    """
    require_no_operation(options)
    a = numbers(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        refuse(options, False, "SciPy factors a matrix that is not square")
        factors: tuple[Any, Any] = _scipy.lu_factor(a, False, check_finite)
        return factors
    stack = FactoredStack(a, None, borrow, options)
    findings = stack.examine()
    pronounce([found for found in findings if found.bad_input], None, check_finite)
    if singular := [found for found in findings if found.status == "singular"]:
        warn(f"A diagonal element is exactly zero{where(singular)}. Singular matrix: use lstsq.")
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
    """Solves a @ x = b with the factors from `lu_factor`.

    The first few solves are refined and tested, as in `solve`. Later ones are plain solves with
    factors in the precision of `a`, as in SciPy. They stay tested if you gave options or ask for a
    report, or if the matrix drew a warning.

    Parameters
    ----------
    lu_and_piv : tuple
        Arrays that hone did not make are passed on to `scipy.linalg.lu_solve`.
    b : array_like, shape (N,) or (..., N, NRHS)
    trans : {0, 1, 2}
        Solve with a, its transpose, or its conjugate transpose.
    overwrite_b : bool
        A permission, which only SciPy's solve uses.
    check_finite : bool
        Without the check, a NaN or an infinity gives an x of NaN.
    return_report : bool
        Return (x, `Report`).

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
    >>> hone.lu_solve(hone.lu_factor([[2, 1], [0, 4]]), [2, 9], trans=1)
    array([1., 2.])
    """
    if trans not in OPERATIONS:
        raise ValueError(f"trans is {trans!r}, but must be 0, 1 or 2")
    lu, piv = _pair(lu_and_piv)
    stack = stack_behind(lu)
    if stack is None or stack.lower is not None or stack_behind(piv, pivots=True) is not stack:
        refuse({}, return_report, FOREIGN)
        return _scipy.lu_solve((np.asarray(lu), piv), b, trans, overwrite_b, check_finite)
    return stack.solve(b, OPERATIONS[trans], check_finite, return_report)


@with_options
def cho_factor(
    a: ArrayLike,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    borrow: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """Factors a positive definite matrix, or a stack, for `cho_solve`.

    The options hold for every solve.

    Parameters
    ----------
    a : array_like, shape (..., N, N)
    lower : bool, optional
        Which triangle is read. By default it is the upper one, and the call raises if only the
        lower one is filled.
    overwrite_a : bool
        A permission. `a` is never changed.
    check_finite : bool
        Without the check, a NaN or an infinity gives an x of NaN.
    borrow : bool
        Refinement needs `a`, so that is copied. With `borrow` it is only referred to: then leave it
        unchanged.
    {options}

    Returns
    -------
    c : LazyArray
        As from `scipy.linalg.cho_factor`. Reading it factors again in the precision of `a`, unless
        `precision` named that.
    lower : bool

    Raises
    ------
    ValueError
        For shapes that do not fit, NaN or infinity, or an option that cannot be honoured.
    SolveError
        A `LinAlgError`, if the matrix is not positive definite.

    Examples
    --------
    >>> c, lower = hone.cho_factor([[4, 2], [2, 5]])
    >>> np.triu(c)
    array([[2., 1.],
           [0., 2.]])
    """
    require_no_operation(options)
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
    """Solves a @ x = b with the factor from `cho_factor`.

    The first few solves are refined and tested, as in `solve`. Later ones are plain solves with
    factors in the precision of `a`, as in SciPy. They stay tested if you gave options or ask for a
    report, or if the matrix drew a warning.

    Parameters
    ----------
    c_and_lower : tuple
        An array that hone did not make is passed on to `scipy.linalg.cho_solve`.
    b : array_like, shape (N,) or (..., N, NRHS)
    overwrite_b : bool
        A permission, which only SciPy's solve uses.
    check_finite : bool
        Without the check, a NaN or an infinity gives an x of NaN.
    return_report : bool
        Return (x, `Report`).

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
    >>> hone.cho_solve(hone.cho_factor([[4, 2], [2, 5]]), [8, 12])
    array([1., 2.])
    """
    c, lower = _pair(c_and_lower)
    stack = stack_behind(c)
    if stack is None or stack.lower is None:
        refuse({}, return_report, FOREIGN)
        return _scipy.cho_solve((np.asarray(c), lower), b, overwrite_b, check_finite)
    if np.any(np.asarray(lower, bool) != stack.lower):
        raise ValueError(f"this factor was made with lower={stack.lower}")
    return stack.solve(b, "none", check_finite, return_report)


def _pair(factors: Any) -> Any:
    if hasattr(factors, "solve"):
        raise TypeError(f"a {type(factors).__name__} solves by itself: call its solve(b)")
    return factors


def require_no_operation(options: Options) -> None:
    if "operation" in native(options):
        raise ValueError("operation cannot be honoured: it belongs to a solve. Transpose a instead")
