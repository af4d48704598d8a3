"""Least squares with weights, a ridge and standard errors."""

from dataclasses import dataclass
from typing import Any, Unpack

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
from ._options import Options, native, with_options
from ._report import Report, report_of
from ._verdict import findings_of, pronounce


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit. A figure that is not known is NaN. The shapes in brackets are for K responses.

    Attributes
    ----------
    x : ndarray, shape (N,) [(N, K)]
    covariance : ndarray or None, shape (N, N) [(K, N, N)]
        s² (AᴴW A + ridge · I)⁻¹, with s² = residual_norm² / degrees_of_freedom.
    standard_errors : ndarray or None, shape (N,) [(N, K)]
        The roots of its diagonal.
    residual_norm : float [ndarray, shape (K,)]
        √(Σ wᵢ |rᵢ|²), without the ridge's term.
    degrees_of_freedom : float
        The rows that have weight, less the unknowns or, with a ridge, the hat matrix's trace.
    report : Report
    """

    x: Array
    covariance: Array | None
    standard_errors: Array | None
    residual_norm: Any
    degrees_of_freedom: float
    report: Report


@with_options
def regress(
    a: ArrayLike,
    b: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    ridge: float = 0,
    statistics: bool = True,
    **options: Unpack[Options],
) -> Regression:
    """Minimises Σ wᵢ |bᵢ − aᵢx|² + ridge · ‖x‖², and gives the standard errors of x.

    Parameters
    ----------
    a : array_like, shape (M, N)
        For an intercept, include a column of ones. It is not copied, unless `b` needs a wider type.
    b : array_like, shape (M,) or (M, K)
        One response, or several that share one factorization.
    weights : array_like, shape (M,), optional
        A zero drops its row.
    ridge : float
    statistics : bool
        Without them there is no covariance, and x can come from quicker factors.
    {options}

    Returns
    -------
    fit : Regression
        If columns of `a` are dependent, x has the least norm, and the statistics are NaN.

    Raises
    ------
    ValueError
        For shapes or pandas indexes that differ, NaN or infinity, or a negative weight or ridge.
    SolveError
        If no solution passes its test.

    Warns
    -----
    LinAlgWarning
        If the matrix is so ill conditioned that no digit of x is promised.

    Examples
    --------
    >>> fit = hone.regress([[1, 0], [1, 1], [1, 2]], [1, 2, 6])
    >>> fit.x.round(3), fit.standard_errors.round(3)
    (array([0.5, 2.5]), array([1.118, 0.866]))
    """
    require_same_rows(a=row_labels(a), b=row_labels(b), weights=row_labels(weights))
    a = matrix(a, "a")
    b = numbers(b)
    if b.ndim not in (1, 2):
        raise ValueError(f"b must be a vector or a matrix, but its shape is {b.shape}")
    if np.ndim(ridge) != 0 or ridge is None:
        raise TypeError("ridge must be one number: for one for each column, add rows to a and b")
    if weights is not None:
        weights = numbers(weights)
        if weights.ndim != 1 or weights.dtype.kind == "c":
            raise ValueError("the weights must be a vector of real numbers")
        weights = np.require(weights, np.float64, ["C", "A"])
    scalar = scalar_for(a, b)
    unknowns, responses = a.shape[1], columns(b).shape[1]
    known = unknowns if statistics else 0
    x = np.empty((unknowns, responses), scalar, order="F")
    covariances = np.empty((known, known * responses), scalar, order="F")
    errors = np.empty((known, responses), real_of(scalar), order="F")
    system = readable(a, scalar), readable(columns(b), scalar)
    outcome, norms, freedom = _hone.regress(
        *system, weights, ridge, x, covariances, errors, native(options)
    )
    each = 0 if b.ndim == 1 else slice(None)
    pronounce(findings_of(outcome), x[:, each])
    return Regression(
        x[:, each],
        covariances.T.reshape(responses, known, known).mT[each] if statistics else None,
        errors[:, each] if statistics else None,
        norms[0] if b.ndim == 1 else np.array(norms),
        freedom,
        report_of(outcome),
    )
