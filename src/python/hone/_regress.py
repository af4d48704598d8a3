"""Least squares with weights, a ridge and standard errors."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import (
    Array,
    columns,
    matrix,
    numbers,
    readable,
    real_of,
    require_same_rows,
    row_labels,
    scalar_for,
)
from ._options import Options, native
from ._report import Report, report_of
from ._verdict import findings_of, pronounce


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit. A figure that is not known is NaN."""

    x: Array
    covariance: Array | None
    """s² (AᴴW A + ridge · I)⁻¹, with s² = residual_norm² / degrees_of_freedom."""
    standard_errors: Array | None
    """The roots of its diagonal."""
    residual_norm: float
    """√(Σ wᵢ |rᵢ|²), without the ridge's term."""
    degrees_of_freedom: float
    """The rows that have weight, less the unknowns or, with a ridge, the hat matrix's trace."""
    report: Report


def regress(
    a: ArrayLike,
    b: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    ridge: float = 0,
    statistics: bool = True,
    **options: Unpack[Options],
) -> Regression:
    """Minimises Σ wᵢ |bᵢ − aᵢx|² + ridge · ‖x‖² for a vector b.

    a is not copied, unless b needs a wider scalar. A zero weight drops its row. Without
    `statistics` there is no covariance, and x can come from quicker factors. It raises and warns
    as `lstsq` does.
    """
    require_same_rows(a=row_labels(a), b=row_labels(b), weights=row_labels(weights))
    a = matrix(a, "a")
    b = numbers(b)
    if b.ndim != 1:
        raise ValueError(f"b must be a vector, but its shape is {b.shape}")
    if weights is not None:
        weights = numbers(weights)
        if weights.ndim != 1 or weights.dtype.kind == "c":
            raise ValueError("the weights must be a vector of real numbers")
        weights = np.require(weights, np.float64, ["C", "A"])
    scalar = scalar_for(a, b)
    x = np.empty(a.shape[1], scalar)
    known = len(x) if statistics else 0
    covariance = np.empty((known, known), scalar, order="F")
    errors = np.empty(known, real_of(scalar))
    system = readable(a, scalar), readable(columns(b), scalar)
    outcome, norm, freedom = _hone.regress(
        *system, weights, ridge, columns(x), covariance, errors, native(options)
    )
    pronounce(findings_of(outcome), x)
    if not statistics:
        return Regression(x, None, None, norm, freedom, report_of(outcome))
    return Regression(x, covariance, errors, norm, freedom, report_of(outcome))
