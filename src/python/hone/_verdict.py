"""Statuses as SciPy's exceptions and warnings."""

import contextvars
import math
import sys
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from numpy.linalg import LinAlgError
from scipy.linalg import LinAlgWarning

from . import _hone
from ._arrays import Array
from ._report import Report, report_of

# The cause of each, and the cure.
FAILURES = {
    "non_finite": ("The solution overflows", "Scale b down, or a up"),
    "singular": (
        "A singular matrix detected",
        "Look for an empty or repeated row or column, or take the least x that fits with lstsq",
    ),
    "not_positive_definite": (
        "The matrix is singular or not positive definite",
        "Add a little to its diagonal, or if it is indefinite use solve with assume_a='sym'",
    ),
    "not_converged": (
        "No solution passed its test",
        "Unless you cancelled, leave fallback, max_steps and tolerance at their defaults. If that "
        "fails too, the matrix is nearly singular: use lstsq",
    ),
}
# For a caller that has another way to solve.
DOUBTS_RAISE = contextvars.ContextVar("DOUBTS_RAISE", default=False)
MOST_SLICES_NAMED = 10


class SolveError(LinAlgError):
    """The `LinAlgError` that the solvers raise.

    Attributes
    ----------
    x : ndarray or None
        What was found: the best iterate, or NaN. A stack has every other slice's solution.
    report : Report or None
        Of the first system that failed, where there is one.
    """

    x: Array | None = None
    report: Report | None = None


class Finding(NamedTuple):
    """A system that is not `ok`, and its place in a stack."""

    status: str
    bad_input: bool = False
    place: tuple[int, ...] = ()
    outcome: _hone.Outcome | None = None


def findings_of(outcome: _hone.Outcome, place: tuple[int, ...] = ()) -> list[Finding]:
    status = outcome.status
    return [] if status == "ok" else [Finding(status, outcome.bad_input, place, outcome)]


def pronounce(findings: Sequence[Finding], x: Array | None, check_finite: bool = True) -> None:
    """Raises for a failure, and warns of a doubt. Unchecked, NaN in gives NaN out."""
    if not findings:
        return
    if check_finite and (bad := [found for found in findings if found.bad_input]):
        raise ValueError(f"array must not contain infs or NaNs{where(bad)}: np.isfinite finds them")
    for status, (cause, cure) in FAILURES.items():
        failed = [found for found in findings if found.status == status and not found.bad_input]
        if failed:
            raise _error(f"{cause}{where(failed)}. {cure}.", failed, x)
    if doubtful := [found for found in findings if found.status == "ill_conditioned"]:
        condition = doubtful[0].outcome.condition if doubtful[0].outcome else math.nan
        figure = "" if math.isnan(condition) else f" (condition {condition:.1e} after scaling)"
        warn(
            f"An ill-conditioned matrix detected{where(doubtful)}{figure}: no digit is promised. "
            "Regularise with the ridge of regress or the cond of lstsq. For float32, try float64."
        )


def _error(message: str, failed: Sequence[Finding], x: Array | None) -> SolveError:
    """No variable of the frame that raises it may hold it: that cycle would keep A alive."""
    error = SolveError(message)
    error.x = x
    error.report = report_of(failed[0].outcome) if failed[0].outcome else None
    return error


def where(findings: Sequence[Finding]) -> str:
    if not findings[0].place:
        return ""
    named = ", ".join(str(list(found.place)) for found in findings[:MOST_SLICES_NAMED])
    others = len(findings) - MOST_SLICES_NAMED
    return f" in slice {named}" + (f" and {others} more" if others > 0 else "")


def warn(message: str) -> None:
    """From the line that called the package."""
    if DOUBTS_RAISE.get():
        raise SolveError(message)
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, LinAlgWarning, stacklevel=level)
