"""What `factors()` returns."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import (
    Array,
    Scalar,
    columns,
    matrix,
    numbers,
    readable,
    require_output,
    require_rows,
    require_same_rows,
    require_square,
    row_labels,
    scalar_for,
    through_views,
)
from ._options import Keywords, Operation
from ._report import Status
from ._verdict import Finding, SolveError, pronounce


def prepare(
    shape: tuple[int, ...], scalar: Scalar, operation: str, b: ArrayLike, out: Array | None
) -> tuple[Array, Array]:
    """B as columns, and an X in the shape of b, for a matrix that is already factored."""
    b = numbers(b)
    if b.ndim > 2:
        raise ValueError(f"b must be a vector or a matrix, but its shape is {b.shape}")
    equations, unknowns = shape if operation == "none" else shape[::-1]
    require_rows(shape, columns(b), equations)
    of_x = np.result_type(scalar, np.complex64) if b.dtype.kind == "c" else scalar
    if out is None:
        return columns(b), np.empty((unknowns, *b.shape[1:]), of_x)
    require_output(out, (unknowns, *b.shape[1:]), of_x)
    return columns(b), out


@dataclass(frozen=True)
class Call:
    """It comes out of a pickle as function(argument)."""

    function: Callable[[Array], Any]
    argument: Array

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, (self.argument,)


class Factors:
    """The factors of A in the precision of A."""

    def __init__(
        self,
        plain: _hone.Plain,
        shape: tuple[int, ...],
        dtype: Scalar,
        controls: Keywords,
        labels: Any = None,
        source: Call | None = None,
    ):
        self.shape = shape
        self.dtype = dtype
        self.status = cast(Status, plain.status())
        self._plain = plain
        self._controls = controls
        self._labels = labels
        self._source = source

    def solve(
        self, b: ArrayLike, operation: Operation = "none", *, out: Array | None = None
    ) -> Array:
        """A⁻¹b. For QR it is the least-squares or the minimum-norm solution.

        Parameters
        ----------
        b : array_like, shape (M,) or (M, NRHS)
        operation : {"none", "transpose", "adjoint"}
        out : ndarray, optional
            Takes x, and may be `b`.

        Raises
        ------
        SolveError
            If the status is not "ok".

        Examples
        --------
        >>> hone.Lu([[4, 2], [2, 5]]).factors().solve([8, 12])
        array([1., 2.])
        """
        if operation == "none":
            require_same_rows(a=self._labels, b=row_labels(b))
        return self._apply("solve", b, operation, out)

    def inverse(self) -> Array:
        """A⁻¹, or for QR the pseudo-inverse.

        Raises
        ------
        SolveError
            If the status is not "ok".

        Examples
        --------
        >>> hone.Lu([[4, 2], [2, 5]]).factors().inverse()[0]
        array([ 0.3125, -0.125 ])
        """
        self._require_solutions()
        return self._extract("inverse", self.shape[::-1])

    def __reduce__(self) -> tuple[Any, ...]:
        if self._source is None:
            raise TypeError(
                "a pickle holds A, and these factors only borrowed it: leave out borrow=True, or "
                "pickle the Lu or the Qr"
            )
        return operator.methodcaller("factors"), (self._source,), {"_labels": self._labels}

    def __copy__(self) -> Self:
        """Nothing can change them."""
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _require_solutions(self) -> None:
        if self.status != "ok":
            status = "singular" if self.status == "rank_deficient" else self.status
            pronounce([Finding(status, status == "non_finite")], None)

    def _apply(self, action: str, b: ArrayLike, operation: str, out: Array | None) -> Array:
        self._require_solutions()
        rhs, x = prepare(self.shape, self.dtype, operation, b, out)
        keywords = {**self._controls, "operation": operation}
        through_views(
            lambda b, x: self._plain.apply(action, b, x, keywords), self.dtype, rhs, columns(x)
        )
        return x

    def _extract(self, part: str, shape: tuple[int, ...]) -> Array:
        values = np.empty(shape, self.dtype, order="F")
        self._plain.extract(part, values, self._controls)
        return values

    def _triangle(self, part: str) -> Array:
        if self.status not in ("singular", "rank_deficient"):
            self._require_solutions()
        return self._extract(part, (min(self.shape),) * 2)


class LuFactors(Factors):
    """A[permutation()] = lower() @ upper(). The pivots were chosen after scaling the rows.

    `Lu.factors` makes them. As in LAPACK, nothing is refined or checked. They never change,
    and outlive the object that made them.

    Attributes
    ----------
    status : str
        "ok", or why there is no solution. A singular matrix still has its triangles.
    """

    def lower(self) -> Array:
        """L, with a unit diagonal. Where A's rows differ in size, its elements may exceed 1.

        Examples
        --------
        >>> hone.Lu([[4, 2], [2, 5]]).factors().lower()[1]
        array([0.5, 1. ])
        """
        return self._triangle("lower")

    def upper(self) -> Array:
        """U.

        Examples
        --------
        >>> hone.Lu([[4, 2], [2, 5]]).factors().upper()[1]
        array([0., 4.])
        """
        return self._triangle("upper")

    def permutation(self) -> Array:
        """The row of A that is in each place of L U.

        Examples
        --------
        >>> hone.Lu([[0, 1], [1, 0]]).factors().permutation()
        array([1, 0])
        """
        return np.array(self._plain.row_order(), np.intp)


class CholeskyFactors(Factors):
    """A = L Lᴴ.

    `Cholesky.factors` makes them. As in LAPACK, nothing is refined or checked. They never change,
    and outlive the object that made them.

    Attributes
    ----------
    status : str
        "ok", or why there is no solution.
    """

    def lower(self) -> Array:
        """L.

        Raises
        ------
        SolveError
            If the status is not "ok".

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().lower()[1]
        array([1., 2.])
        """
        return self._triangle("lower")

    def solve_lower(self, b: ArrayLike) -> Array:
        """L⁻¹b.

        Parameters
        ----------
        b : array_like, shape (N,) or (N, NRHS)

        Raises
        ------
        SolveError
            If the status is not "ok".

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().solve_lower([2, 5])
        array([1., 2.])
        """
        return self._apply("solve_lower", b, "none", None)

    def multiply_lower(self, z: ArrayLike) -> Array:
        """L z. For a standard normal z, that has the covariance A.

        Parameters
        ----------
        z : array_like, shape (N,) or (N, K)

        Raises
        ------
        SolveError
            If the status is not "ok".

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().multiply_lower([1, 2])
        array([2., 5.])
        """
        return self._apply("multiply_lower", z, "none", None)

    def updated(self, v: ArrayLike) -> "CholeskyFactors":
        """The factors of A + v vᴴ, in O(N²) for each column of v.

        Parameters
        ----------
        v : array_like, shape (N,) or (N, K)

        Returns
        -------
        factors : CholeskyFactors
            New ones. These stay as they are.

        Raises
        ------
        ValueError
            For a wrong shape, or NaN or infinity.

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().updated([0, 1.5]).lower()[1].round(9)
        array([1. , 2.5])
        """
        return self._modified("update", v)

    def downdated(self, v: ArrayLike) -> "CholeskyFactors":
        """The factors of A − v vᴴ, in O(N²) for each column of v.

        Parameters
        ----------
        v : array_like, shape (N,) or (N, K)

        Returns
        -------
        factors : CholeskyFactors
            New ones. These stay as they are.

        Raises
        ------
        ValueError
            For a wrong shape, or NaN or infinity.
        SolveError
            If the new matrix is not positive definite.

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().downdated([0, 1.2]).lower()[1].round(9)
        array([1. , 1.6])
        """
        return self._modified("downdate", v)

    def appended(self, column: ArrayLike) -> "CholeskyFactors":
        """The factors of A with more rows and columns, in O(N²) for each.

        Parameters
        ----------
        column : array_like, shape (N + 1,) or (N + K, K)
            The last column of the larger matrix, or its last K.

        Returns
        -------
        factors : CholeskyFactors
            New ones. These stay as they are.

        Raises
        ------
        ValueError
            For a wrong shape, or NaN or infinity.
        SolveError
            If the new matrix is not positive definite.

        Examples
        --------
        >>> hone.Cholesky([[4, 2], [2, 5]]).factors().appended([2, 3, 11]).lower()[2]
        array([1., 1., 3.])
        """
        return self._modified("append", column)

    @staticmethod
    def from_lower(lower: ArrayLike) -> "CholeskyFactors":
        """The factors of L Lᴴ, for an L that you already have.

        Parameters
        ----------
        lower : array_like, shape (N, N)

        Raises
        ------
        ValueError
            Unless it is finite and lower triangular, with a positive diagonal.

        Examples
        --------
        >>> hone.CholeskyFactors.from_lower([[2, 0], [1, 2]]).solve([8, 12])
        array([1., 2.])
        """
        given = matrix(lower, "lower")
        require_square(given)
        if not np.isfinite(given).all():
            pronounce([Finding("non_finite", True)], None)
        diagonal = given.diagonal()
        if np.triu(given, 1).any() or diagonal.imag.any() or (diagonal.real <= 0).any():
            raise ValueError("give a lower triangle with a positive diagonal, and zeros above that")
        empty = np.empty((0, 0), scalar_for(given))
        solver = _hone.make_kept("cholesky", empty, {})
        solver.assign(empty, False, {})
        return CholeskyFactors(solver.factors({}), (0, 0), empty.dtype, {})._modified(
            "replace", given
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle stores L and the status."""
        lower = self.lower() if self.status == "ok" else np.eye(self.shape[0], dtype=self.dtype)
        return (
            operator.methodcaller("from_lower", lower),
            (CholeskyFactors,),
            {"status": self.status, "_labels": self._labels},
        )

    def _modified(self, how: str, v: ArrayLike) -> "CholeskyFactors":
        self._require_solutions()
        given = matrix(columns(numbers(v)), "the new columns")
        if not np.can_cast(given.dtype, self.dtype, "same_kind"):
            raise ValueError(f"the factors are {self.dtype}: for {given.dtype}, factor a complex A")
        plain = self._plain.modified(how, readable(given, self.dtype), self._controls)
        labels = None if how == "append" else self._labels
        result = CholeskyFactors(plain, (len(given),) * 2, self.dtype, self._controls, labels)
        if result.status == "not_positive_definite":
            raise SolveError(
                f"After this {how} the matrix is not positive definite. The old factors still "
                "hold: check the new columns, or add a little to the diagonal."
            )
        result._require_solutions()
        return result


class QrFactors(Factors):
    """A = Q R.

    `Qr.factors` makes them. As in LAPACK, nothing is refined or checked. They never change,
    and outlive the object that made them.

    Attributes
    ----------
    status : str
        "ok", or why there is no solution. A singular matrix still has its triangles.
    """

    def upper(self) -> Array:
        """The square R. For a wide A, it is that of Aᴴ.

        Examples
        --------
        >>> abs(hone.Qr([[3], [4]]).factors().upper()).round(9)
        array([[5.]])
        """
        return self._triangle("upper")
