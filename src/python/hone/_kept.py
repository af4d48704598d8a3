"""Factoring once, for any number of solves."""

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
from ._options import Keywords, Operation, Options, Precision, controls, native
from ._plain import CholeskyFactors, LuFactors, QrFactors, prepare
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
    """det A = sign · exp(value). A matrix that is not square has its singular values' product."""

    value: float
    """It is −∞ where the status is "singular" or "rank_deficient"."""
    sign: Any
    """A float, or a complex number of modulus 1."""
    error: float
    """An estimate from above of the error in `value`, and in the angle of `sign`."""
    status: Status
    precision: Precision
    """Of the factors that it came from."""


class Factorization:
    """What `Lu`, `Cholesky` and `Qr` share. Threads may share one, and take turns."""

    _method: ClassVar[str]

    def __init__(self, a: ArrayLike, borrow: bool, keywords: Keywords):
        values = matrix(a, "a")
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
        self._labels = row_labels(a)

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

    def solve(
        self,
        b: ArrayLike,
        *,
        x0: ArrayLike | None = None,
        out: Array | None = None,
        return_report: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        """Solves op(A) x = b, refined and tested, and raises or warns as `hone.solve` does.

        `b` is a vector or a matrix, and is rounded to the precision of A. `x0` is a first guess,
        and `out`, which may be `b`, takes x. Options that are not given are the constructor's.
        """
        keywords = native(options)
        for name in keywords.keys() & DEFAULTS.keys() & self._keywords.keys():
            if keywords[name] == DEFAULTS[name] != self._keywords[name]:
                raise ValueError(
                    f"{name} cannot go back to its default once the constructor set it"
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
        """From factors in the precision of A, or from any whose error is within the tolerance.

        Warns if the error is infinite or above the tolerance. A singular matrix has the value −∞.
        """
        value, sign, *others = self._kept.log_determinant(tolerance, self._controls)
        found = LogDeterminant(value, sign if self.dtype.kind == "c" else sign.real, *others)
        if found.status not in ("ok", "singular", "rank_deficient"):
            pronounce([Finding(found.status, found.status == "non_finite")], None)
        return found

    def refactor(self, a: ArrayLike, *, borrow: bool = False) -> None:
        """Starts again with another matrix of the same shape."""
        self._replace(a, borrow, keep_factors=False)

    def update(self, a: ArrayLike, *, borrow: bool = False) -> None:
        """Replaces A by a matrix close to it, which is only factored once that becomes quicker."""
        self._replace(a, borrow, keep_factors=True)

    def __reduce__(self) -> Any:
        raise TypeError("a factorization cannot be pickled or copied: make another from A")

    def _solve_into(self, b: Array, x: Array, keywords: Keywords) -> _hone.Outcome:
        merged = {**self._controls, **keywords}
        outcome: _hone.Outcome = through_views(
            lambda b, x: self._kept.solve(b, x, merged), self.dtype, b, x
        )
        return outcome

    def _plain(self) -> tuple[_hone.Plain, tuple[int, ...], Scalar, Keywords]:
        return self._kept.factors(self._controls), self.shape, self.dtype, self._controls

    def _own(self, a: Array, borrow: bool) -> Array:
        return readable(a if borrow else a.astype(self.dtype), self.dtype)

    def _replace(self, a: ArrayLike, borrow: bool, keep_factors: bool) -> None:
        labels, a = row_labels(a), matrix(a, "a")
        if a.shape != self.shape:
            raise ValueError(f"the new matrix is {a.shape}, but the factors are {self.shape}")
        if not np.can_cast(a.dtype, self.dtype, "same_kind"):
            raise ValueError(f"the new matrix is {a.dtype}, but the factors are {self.dtype}")
        self._kept.assign(self._own(a, borrow), keep_factors, self._controls)
        self._labels = labels


class Lu(Factorization):
    """`hone.solve` with the factors kept.

    Refinement needs A, so it is copied. With `borrow` it is only referred to: after any change to
    it, call `update` or `refactor`. A matrix that is singular or not finite shows in `solve`.
    """

    _method = "lu"

    def __init__(self, a: ArrayLike, *, borrow: bool = False, **options: Unpack[Options]):
        super().__init__(a, borrow, native(options))

    def factors(self) -> LuFactors:
        """In the precision of A. They are made now if need be, and later solves use them too."""
        return LuFactors(*self._plain())


class Cholesky(Factorization):
    """The same as `Lu`, for a positive definite matrix.

    It reads one triangle. By default that is the lower, and it raises if only the upper is filled.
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
        super().__init__(a, borrow, {**native(options), "triangle": triangle})

    def _own(self, a: Array, borrow: bool) -> Array:
        require_square(a)
        is_lower(a, self._lower, default=True)
        return super()._own(a, borrow)

    def factors(self) -> CholeskyFactors:
        """In the precision of A. They are made now if need be, and later solves use them too."""
        return CholeskyFactors(*self._plain())


class Qr(Factorization):
    """The same as `Lu`, for least squares with a tall or a wide matrix."""

    _method = "qr"

    def __init__(self, a: ArrayLike, *, borrow: bool = False, **options: Unpack[Options]):
        super().__init__(a, borrow, native(options))

    def factors(self) -> QrFactors:
        """In the precision of A. They are made now if need be, and later solves use them too."""
        return QrFactors(*self._plain())
