"""What `factors()` returns."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import Array, Scalar, columns, numbers, require_output, require_rows, through_views
from ._options import Keywords, Operation
from ._report import Status
from ._verdict import Finding, pronounce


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


class Factors:
    """The factors of A in the precision of A. As in LAPACK, nothing is refined or checked.

    They outlive the object that made them, and no later change to that affects them.
    """

    def __init__(
        self, plain: _hone.Plain, shape: tuple[int, ...], dtype: Scalar, controls: Keywords
    ):
        self.shape = shape
        self.dtype = dtype
        self.status = cast(Status, plain.status())
        """"ok", or why there is no solution. A "singular" or "rank_deficient" one has triangles."""
        self._plain = plain
        self._controls = controls

    def solve(
        self, b: ArrayLike, operation: Operation = "none", *, out: Array | None = None
    ) -> Array:
        """op(A)⁻¹b. For QR it is the least-squares or the minimum-norm solution. `out` may be b."""
        return self._apply("solve", b, operation, out)

    def inverse(self) -> Array:
        """A⁻¹, or for QR the pseudo-inverse."""
        self._require_solutions()
        return self._extract("inverse", self.shape[::-1])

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
    """A[permutation()] = lower() @ upper(). The pivots were chosen after scaling the rows."""

    def lower(self) -> Array:
        """L, with a unit diagonal. Where A's rows differ in size, its elements may exceed 1."""
        return self._triangle("lower")

    def upper(self) -> Array:
        """U."""
        return self._triangle("upper")

    def permutation(self) -> Array:
        """The row of A that is in each place of L U."""
        return np.array(self._plain.row_order(), np.intp)


class CholeskyFactors(Factors):
    """A = L Lᴴ."""

    def lower(self) -> Array:
        """L."""
        return self._triangle("lower")

    def solve_lower(self, b: ArrayLike) -> Array:
        """L⁻¹b."""
        return self._apply("solve_lower", b, "none", None)

    def multiply_lower(self, z: ArrayLike) -> Array:
        """L z."""
        return self._apply("multiply_lower", z, "none", None)


class QrFactors(Factors):
    """A = Q R."""

    def upper(self) -> Array:
        """The square R. For a wide A, it is that of Aᴴ."""
        return self._triangle("upper")
