"""Factoring once, for any number of solves."""

from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Unpack, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import (
    Array,
    Scalar,
    columns,
    is_lower,
    matrix,
    numbers,
    readable,
    require_same_rows,
    require_square,
    row_labels,
    scalar_for,
    through_views,
)
from ._options import Keywords, Operation, Options, Precision, controls, native, with_options
from ._plain import Call, CholeskyFactors, LuFactors, QrFactors, prepare
from ._report import Report, Status, report_of
from ._verdict import Finding, findings_of, pronounce

# The library takes these in a solve to mean the constructor's values.
DEFAULTS = {
    "precision": "automatic",
    "fallback": True,
    "accuracy": "backward",
    "tolerance": 0,
    "max_steps": 200,
    "refinement": "automatic",
    "rank_tolerance": 0,
    "check": "automatic",
    "determinant_tolerance": 0,
}


class LogDeterminant(NamedTuple):
    """det A = sign · exp(value). A matrix that is not square has its singular values' product.

    Attributes
    ----------
    value
        It is −∞ where the status is "singular" or "rank_deficient".
    sign
        A float, or a complex number of modulus 1.
    error
        An estimate from above of the error in `value`, and in the angle of `sign`.
    precision
        Of the factors that it came from.
    """

    value: float
    sign: Any
    error: float
    status: Status
    precision: Precision


class Factorization:
    """What `Lu`, `Cholesky` and `Qr` share. Threads may share one, and take turns."""

    _method: ClassVar[str]

    def __init__(self, a: ArrayLike, borrow: bool, options: Options, **fixed: str):
        keywords = {**native(options), **fixed}
        values = matrix(a, "a")
        self._given: Keywords = dict(options)
        self.shape = values.shape
        self.dtype = scalar_for(values)
        self._keywords = keywords
        self._controls = controls(keywords)
        own = self._own(values, borrow)
        # Each solve names its operation.
        self._operation: str = keywords.get("operation", "none")
        if self._operation not in get_args(Operation):
            raise ValueError(
                f"operation is {self._operation!r}, but must be in {get_args(Operation)}"
            )
        self._kept = _hone.make_kept(self._method, own, {**keywords, "operation": "none"})
        self._kept.assign(own, False, self._controls)
        self._a, self._is_borrowed, self._labels = own, borrow, row_labels(a)

    @overload
    def solve(
        self,
        b: ArrayLike,
        *,
        x0: ArrayLike | None = ...,
        out: Array | None = ...,
        return_report: Literal[False] = ...,
        **options: Unpack[Options],
    ) -> Array: ...

    @overload
    def solve(
        self,
        b: ArrayLike,
        *,
        x0: ArrayLike | None = ...,
        out: Array | None = ...,
        return_report: Literal[True],
        **options: Unpack[Options],
    ) -> tuple[Array, Report]: ...

    @with_options
    def solve(
        self,
        b: ArrayLike,
        *,
        x0: ArrayLike | None = None,
        out: Array | None = None,
        return_report: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        """Solves A x = b, refined and tested. Options that are not given are the constructor's.

        Parameters
        ----------
        b : array_like, shape (M,) or (M, NRHS)
            It is rounded to the precision of A.
        x0 : array_like, optional
            A first guess.
        out : ndarray, optional
            Takes x, and may be `b`.
        return_report : bool
            Return (x, `Report`).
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
        >>> hone.Lu([[2, 1], [0, 4]]).solve([2, 9], operation="transpose")
        array([1., 2.])
        """
        keywords = native(options)
        for name in keywords.keys() & DEFAULTS.keys() & self._keywords.keys():
            if keywords[name] == DEFAULTS[name] != self._keywords[name]:
                raise ValueError(
                    f"{name} cannot go back to its default once the constructor set it: "
                    "leave it out there, and give it to the solves that need it"
                )
        operation = keywords.setdefault("operation", self._operation)
        if operation == "none":
            require_same_rows(a=self._labels, b=row_labels(b))
        rhs, x = prepare(self.shape, self.dtype, operation, b, out)
        if x0 is not None:
            rhs = rhs.copy() if np.may_share_memory(rhs, x) else rhs
            np.copyto(x, numbers(x0))
            keywords["use_initial_guess"] = True
        outcome = self._solve_into(rhs, columns(x), keywords)
        pronounce(findings_of(outcome), x)
        return (x, report_of(outcome)) if return_report else x

    def log_determinant(self, tolerance: float = 0) -> LogDeterminant:
        """log |det A| and its sign, with an estimate of the error. A singular matrix gives −∞.

        Parameters
        ----------
        tolerance : float
            Any factors will do whose error is within this. Zero asks for the precision of A.

        Returns
        -------
        determinant : LogDeterminant

        Raises
        ------
        SolveError
            If Cholesky breaks down.
        ValueError
            For NaN or infinity in A.

        Warns
        -----
        LinAlgWarning
            If the error is infinite, or above the tolerance.

        Examples
        --------
        >>> round(hone.Lu([[2, 0], [1, 4]]).log_determinant().value, 4)
        2.0794
        """
        value, sign, *others = self._kept.log_determinant(tolerance, self._controls)
        found = LogDeterminant(value, sign if self.dtype.kind == "c" else sign.real, *others)
        if found.status not in ("ok", "singular", "rank_deficient"):
            pronounce([Finding(found.status, found.status == "non_finite")], None)
        return found

    def refactor(self, a: ArrayLike, *, borrow: bool = False) -> None:
        """Starts again with another matrix.

        Parameters
        ----------
        a : array_like
            Of the same shape.
        borrow : bool
            Refer to it instead of copying it.

        Raises
        ------
        ValueError
            For another shape, or a complex matrix in place of a real one.

        Examples
        --------
        >>> lu = hone.Lu([[2, 0], [1, 4]])
        >>> lu.refactor([[2, 0], [1, 5]])
        >>> lu.solve([2, 11]).round(9)
        array([1., 2.])
        """
        self._replace(a, borrow, keep_factors=False)

    def update(self, a: ArrayLike, *, borrow: bool = False) -> None:
        """Replaces A by a matrix close to it, which is only factored once that becomes quicker.

        Solves are refined and tested against the new matrix. For a change of low rank, see also
        `CholeskyFactors.updated`.

        Parameters
        ----------
        a : array_like
            Of the same shape.
        borrow : bool
            Refer to it instead of copying it.

        Raises
        ------
        ValueError
            For another shape, or a complex matrix in place of a real one.

        Examples
        --------
        >>> lu = hone.Lu([[2, 0], [1, 4]])
        >>> lu.update([[2, 0], [1, 5]])
        >>> lu.solve([2, 11]).round(9)
        array([1., 2.])
        """
        self._replace(a, borrow, keep_factors=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is factored anew."""
        return partial(type(self), **self._given), (self._a,), {"_labels": self._labels}

    def _solve_into(self, b: Array, x: Array, keywords: Keywords) -> _hone.Outcome:
        merged = {**self._controls, **keywords}
        outcome: _hone.Outcome = through_views(
            lambda b, x: self._kept.solve(b, x, merged), self.dtype, b, x
        )
        return outcome

    def _plain(self) -> tuple[_hone.Plain, tuple[int, ...], Scalar, Keywords, Any]:
        plain = self._kept.factors(self._controls)
        return plain, self.shape, self.dtype, self._controls, self._labels

    def _source(self) -> Call | None:
        """What would give these factors again. A borrowed matrix may have changed by then."""
        precision = f"fp{np.finfo(self.dtype).bits}"
        options: Keywords = {**self._given, "precision": precision, "progress": None}
        return None if self._is_borrowed else Call(partial(type(self), **options), self._a)

    def _own(self, a: Array, borrow: bool) -> Array:
        return readable(a if borrow else a.astype(self.dtype), self.dtype)

    def _replace(self, a: ArrayLike, borrow: bool, keep_factors: bool) -> None:
        labels, a = row_labels(a), matrix(a, "a")
        if a.shape != self.shape:
            raise ValueError(f"the new matrix is {a.shape}, but the factors are {self.shape}")
        if not np.can_cast(a.dtype, self.dtype, "same_kind"):
            raise ValueError(f"the new matrix is {a.dtype}, but the factors are {self.dtype}")
        own = self._own(a, borrow)
        self._kept.assign(own, keep_factors, self._controls)
        self._a, self._is_borrowed, self._labels = own, borrow, labels


@with_options
class Lu(Factorization):
    """`hone.solve` with the factors kept, for any number of solves.

    A pickle or a copy holds A and the options, and is factored anew.

    Parameters
    ----------
    a : array_like, shape (N, N)
    borrow : bool
        Refinement needs `a`, so that is copied. With `borrow` it is only referred to: after any
        change to it, call `update` or `refactor`.
    {options}

    Raises
    ------
    ValueError
        For a wrong shape or option. A matrix that is singular or not finite shows in `solve`.

    Examples
    --------
    >>> lu = hone.Lu([[2, 0], [1, 4]])
    >>> lu.solve([2, 9]), lu.solve([4, 6])
    (array([1., 2.]), array([2., 1.]))
    """

    _method = "lu"

    def __init__(self, a: ArrayLike, *, borrow: bool = False, **options: Unpack[Options]):
        super().__init__(a, borrow, options)

    def factors(self) -> LuFactors:
        """Returns the factors in the precision of A, computing them if needed.

        Returns
        -------
        factors : LuFactors

        Examples
        --------
        >>> hone.Lu([[4, 2], [2, 5]]).factors().status
        'ok'
        """
        return LuFactors(*self._plain(), self._source())


@with_options
class Cholesky(Factorization):
    """The same as `Lu`, for a positive definite matrix.

    A pickle or a copy holds A and the options, and is factored anew.

    Parameters
    ----------
    a : array_like, shape (N, N)
    lower : bool, optional
        Which triangle is read. By default it is the lower one, and the call raises if only the
        upper one is filled.
    borrow : bool
        Refinement needs `a`, so that is copied. With `borrow` it is only referred to: after any
        change to it, call `update` or `refactor`.
    {options}

    Raises
    ------
    ValueError
        For a wrong shape or option. A matrix that is indefinite or not finite shows in `solve`.

    Examples
    --------
    >>> hone.Cholesky([[4, 2], [2, 5]]).solve([8, 12])
    array([1., 2.])
    """

    _method = "cholesky"

    def __init__(
        self,
        a: ArrayLike,
        *,
        lower: bool | None = None,
        borrow: bool = False,
        **options: Unpack[Options],
    ):
        self._lower = lower
        triangle = "lower" if lower is None or lower else "upper"
        super().__init__(a, borrow, options, triangle=triangle)
        self._given["lower"] = lower

    def _own(self, a: Array, borrow: bool) -> Array:
        require_square(a)
        is_lower(a, self._lower, default=True)
        return super()._own(a, borrow)

    def factors(self) -> CholeskyFactors:
        """Returns the factors in the precision of A, computing them if needed.

        Returns
        -------
        factors : CholeskyFactors

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().status
        'ok'
        """
        return CholeskyFactors(*self._plain())


@with_options
class Qr(Factorization):
    """The same as `Lu`, for least squares with a tall or a wide matrix.

    A pickle or a copy holds A and the options, and is factored anew.

    Parameters
    ----------
    a : array_like, shape (M, N)
    borrow : bool
        Refinement needs `a`, so that is copied. With `borrow` it is only referred to: after any
        change to it, call `update` or `refactor`.
    {options}

    Raises
    ------
    ValueError
        For a wrong shape or option. A matrix that is not finite shows in `solve`.

    Examples
    --------
    >>> hone.Qr([[1, 0], [1, 1], [1, 2]]).solve([1, 2, 6]).round(9)
    array([0.5, 2.5])
    """

    _method = "qr"

    def __init__(self, a: ArrayLike, *, borrow: bool = False, **options: Unpack[Options]):
        super().__init__(a, borrow, options)

    def factors(self) -> QrFactors:
        """Returns the factors in the precision of A, computing them if needed.

        Returns
        -------
        factors : QrFactors

        Examples
        --------
        >>> hone.Qr([[3], [4]]).factors().status
        'ok'
        """
        return QrFactors(*self._plain(), self._source())
