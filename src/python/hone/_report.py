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
    """The figures of `Report`, for one right-hand side."""

    passed: bool
    steps: int
    backward_error: float
    equilibrated_error: float
    """The backward error of the scaled system."""
    componentwise_error: float
    forward_error: float
    error_estimate: float
    status: Status


@dataclass(frozen=True)
class Attempt:
    """The work done with one factorization."""

    method: Method
    precision: Precision
    kernel: str
    native: bool
    """False if the processor lacks the precision, so that it was rounded and multiplied in FP32."""
    flop_share: float
    """Of the factorization, done in `precision`."""
    fp64_share: float
    steps: int
    history: list[float]
    """The backward error before the first step, and after each."""
    ending: str
    """"converged", or why these factors were given up."""
    stale: bool
    """The factors were those of an earlier matrix, which `update` replaced."""
    shift: float
    sparse_elements: int


@dataclass(frozen=True)
class Report:
    """What `return_report=True` adds. `print(report)` gives a summary."""

    status: Status
    method: Method
    precision: Precision
    """Of the factors that gave x."""
    steps: int
    backward_error: float
    """The largest ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞)."""
    componentwise_error: float
    forward_error: float
    """With accuracy="full", a bound on the relative error of x in the ∞-norm."""
    error_estimate: float
    """The likely relative error of x in the ∞-norm. It is no bound."""
    condition: float
    """An estimate, for the matrix after scaling."""
    rank: int
    """−1 if it is not known."""
    shift: float
    """Cholesky factored A + shift · diag(A), because rounding destroyed definiteness."""
    check: Literal["every_column", "sampled"]
    non_finite_at: tuple[str, int, int] | None
    """The matrix ("A", "B", or "X" for a guess), row and column of a NaN or an infinity."""
    sparse_elements: int
    """The size of the sparse inverse that stood in for dense factors, or zero if none did."""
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
