"""The keywords that every solver takes."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

Precision: TypeAlias = Literal[
    "automatic", "int16", "bf16", "fp16", "tf32", "fp21", "bf16x3", "fp16x3", "fp32", "fp64"
]
Operation: TypeAlias = Literal["none", "transpose", "adjoint"]
Keywords: TypeAlias = dict[str, Any]


class Progress(NamedTuple):
    """What a solver tells `progress` after each block column and each refinement step."""

    phase: Literal["factoring", "refining"]
    precision: Precision
    fraction: float
    """Of this phase, from 0 to 1."""
    steps: int
    backward_error: float


class Options(TypedDict, total=False):
    """How to solve. Each is a keyword of the solvers, and the first value listed is its default."""

    precision: Precision
    """Of the products in the first factorization."""
    fallback: bool
    """Whether to factor again in a higher precision when one fails. It is on by default."""
    accuracy: Literal["backward", "full"]
    """As accurate as the data allows, or right to the last digit with a bound in the report."""
    tolerance: float
    """A normwise backward error to stop at. Zero asks for the usual test."""
    max_steps: int
    """The most refinement steps with each factorization: 200 by default."""
    refinement: Literal["automatic", "classical", "gmres"]
    operation: Operation
    """Solve op(A) x = b."""
    rank_tolerance: float
    """Least squares drops a column once pivoted QR of the scaled matrix leaves less of it."""
    check: Literal["automatic", "every_column", "sampled"]
    """Of many right-hand sides, random combinations are tested, unless this is `every_column`."""
    determinant_tolerance: float
    """Start from factors that should give the log-determinant to within this."""
    threads: int
    """Zero means OpenMP's number, or threadpoolctl's limit."""
    progress: Callable[[Progress], bool | None] | None
    """Called on the calling thread. Return False to cancel, which raises `SolveError`."""


def native(options: Mapping[str, Any]) -> Keywords:
    """The options as the compiled half takes them."""
    if not options:
        return {}
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    keywords = dict(options)
    if (listener := keywords.pop("progress", None)) is not None:
        if not callable(listener):
            raise TypeError(f"progress cannot be {listener!r}")
        keywords["progress"] = lambda *fields: _goes_on(listener(Progress(*fields)))
    return keywords


def controls(keywords: Keywords) -> Keywords:
    """Those that say how a call runs, and not what it computes."""
    return {name: keywords[name] for name in ("threads", "progress") if name in keywords}


def refuse(options: Mapping[str, Any], return_report: bool, reason: str) -> None:
    """For a call that SciPy serves."""
    names = [*options, *["return_report"] * bool(return_report)]
    if names:
        raise ValueError(f"{', '.join(names)} cannot be honoured: {reason}")


def _goes_on(answer: object) -> bool:
    return answer is None or bool(answer)
