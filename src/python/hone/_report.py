"""How a solve went. A figure that is not known is NaN."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from . import _hone
from ._options import Precision

Status: TypeAlias = Literal[
    "ok",
    "ill_conditioned",
    "rank_deficient",
    "not_converged",
    "not_positive_definite",
    "singular",
    "non_finite",
]
Method: TypeAlias = Literal["lu", "cholesky", "qr"]


@dataclass(frozen=True)
class ColumnReport:
    """The figures of `Report`, for one right-hand side.

    Attributes
    ----------
    equilibrated_error
        The backward error of the scaled system.
    """

    passed: bool
    steps: int
    backward_error: float
    equilibrated_error: float
    componentwise_error: float
    forward_error: float
    error_estimate: float
    status: Status


@dataclass(frozen=True)
class Attempt:
    """The work done with one factorization.

    Attributes
    ----------
    native
        False if the processor lacks the precision, so that it was rounded and multiplied in FP32.
    flop_share
        Of the factorization, done in `precision`.
    history
        The backward error before the first step, and after each.
    ending
        "converged", or why these factors were given up.
    stale
        The factors were those of an earlier matrix, which `update` replaced.
    """

    method: Method
    precision: Precision
    kernel: str
    native: bool
    flop_share: float
    fp64_share: float
    steps: int
    history: list[float]
    ending: str
    stale: bool
    shift: float
    sparse_elements: int


@dataclass(frozen=True)
class Report:
    """What `return_report=True` adds. `print(report)` gives a summary.

    Attributes
    ----------
    status
        "ok", or the worst of what went wrong in any column.
    precision
        Of the factors that gave x.
    steps
        Of refinement, with those factors.
    backward_error
        The largest ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞).
    componentwise_error
        With accuracy="full", the largest |b − Ax| / (|A||x| + |b|).
    forward_error
        With accuracy="full", a bound on the relative error of x in the ∞-norm.
    error_estimate
        The likely relative error of x in the ∞-norm. It is no bound.
    condition
        An estimate, for the matrix after scaling.
    rank
        −1 if it is not known.
    shift
        Cholesky factored A + shift · diag(A), because rounding destroyed definiteness.
    check
        Whether each column was tested, or random combinations of them.
    non_finite_at
        The matrix ("A", "B", or "X" for a guess), row and column of a NaN or an infinity.
    sparse_elements
        The size of the sparse inverse that stood in for dense factors, or zero if none did.
    columns
        A `ColumnReport` for each right-hand side.
    attempts
        An `Attempt` for each factorization that was tried.
    """

    status: Status
    method: Method
    precision: Precision
    steps: int
    backward_error: float
    componentwise_error: float
    forward_error: float
    error_estimate: float
    condition: float
    rank: int
    shift: float
    check: Literal["every_column", "sampled"]
    non_finite_at: tuple[str, int, int] | None
    sparse_elements: int
    _text: str = field(repr=False, compare=False)
    columns: list[ColumnReport] = field(repr=False, kw_only=True)
    attempts: list[Attempt] = field(repr=False, kw_only=True)

    @property
    def ok(self) -> bool:
        """Whether x is as accurate as was asked."""
        return self.status == "ok"

    def __str__(self) -> str:
        return self._text.rstrip()


def report_of(outcome: _hone.Outcome) -> Report:
    return Report(
        *outcome.fields(),
        columns=[ColumnReport(*fields) for fields in outcome.columns()],
        attempts=[Attempt(*fields) for fields in outcome.attempts()],
    )
