"""The keywords that every solver takes."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, TypeVar

Precision: TypeAlias = Literal[
    "automatic", "int16", "bf16", "fp16", "tf32", "fp21", "bf16x3", "fp16x3", "fp32", "fp64"
]
Operation: TypeAlias = Literal["none", "transpose", "adjoint"]
Keywords: TypeAlias = dict[str, Any]
Documented = TypeVar("Documented")


class Progress(NamedTuple):
    """What a solver tells `progress` after each block column and each refinement step.

    Attributes
    ----------
    fraction
        Of this phase, from 0 to 1.
    """

    phase: Literal["factoring", "refining"]
    precision: Precision
    fraction: float
    steps: int
    backward_error: float


OPTIONS = """\
**options
    precision : str, default "automatic"
        Of the products in the first factorization: "int16", "bf16", "fp16", "tf32", "fp21",
        "bf16x3", "fp16x3", "fp32" or "fp64". It affects the speed, and not the accuracy.
    fallback : bool, default True
        Whether to factor again in a higher precision when one fails.
    accuracy : {"backward", "full"}
        As accurate as the data allows, or right to the last digit with a bound in the report.
    tolerance : float, default 0
        A normwise backward error to stop at. Zero asks for the usual test.
    max_steps : int, default 200
        The most refinement steps with each factorization.
    refinement : {"automatic", "classical", "gmres"}
    operation : {"none", "transpose", "adjoint"}
        Solve op(A) x = b. Only `solve`, `Lu`, `Cholesky` and `Qr` take it.
    rank_tolerance : float, default 0
        For least squares. A column is dependent if, after scaling, the part of it that the
        others do not span is below this fraction.
    check : {"automatic", "every_column", "sampled"}
        Of many right-hand sides, random combinations are tested, unless this is "every_column".
    determinant_tolerance : float, default 0
        Start from factors that should give the log-determinant to within this.
    threads : int, default 0
        Zero means OpenMP's number, or threadpoolctl's limit.
    progress : callable, optional
        Takes a `Progress`, on the calling thread. Return False to cancel, which raises."""


def with_options(documented: Documented) -> Documented:
    """Puts the options in the place of "{options}" in a docstring."""
    documented.__doc__ = inspect.cleandoc(documented.__doc__ or "").replace("{options}", OPTIONS)
    return documented


@with_options
class Options(TypedDict, total=False):
    """The keywords that say how to solve. Of a list in braces, the first is the default.

    Parameters
    ----------
    {options}
    """

    precision: Precision
    fallback: bool
    accuracy: Literal["backward", "full"]
    tolerance: float
    max_steps: int
    refinement: Literal["automatic", "classical", "gmres"]
    operation: Operation
    rank_tolerance: float
    check: Literal["automatic", "every_column", "sampled"]
    determinant_tolerance: float
    threads: int
    progress: Callable[[Progress], bool | None] | None


def native(options: Mapping[str, Any]) -> Keywords:
    """The options as the compiled half takes them."""
    if not options:
        return {}
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}: help() of this call lists them")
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
        raise ValueError(f"{', '.join(names)} cannot be honoured: {reason}. Leave that out")


def _goes_on(answer: object) -> bool:
    return answer is None or bool(answer)
