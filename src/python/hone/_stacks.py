"""One system, or a stack of them with NumPy's broadcasting."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _hone
from ._arrays import Array, Scalar, matrix_scalar, readable, through_views
from ._options import Keywords
from ._report import report_of
from ._verdict import Finding, findings_of

Place: TypeAlias = tuple[int, ...]
SolveOne: TypeAlias = Callable[[Place, Array, Array], _hone.Outcome]
"""Takes the place of a matrix in its own stack, B and X."""

# Beyond this order, one system keeps the threads busy.
MOST_BATCHED_ORDER = 256
# Ctrl-C is heard between batches of about this many multiply-adds.
BATCH_WORK = 1 << 29
WORK_FOR_ANY_SYSTEM = 2000


class Solved(NamedTuple):
    x: Array
    findings: list[Finding]
    outcomes: list[_hone.Outcome]
    """In the order of the stack. Batches have none."""

    def reports(self) -> Any:
        """One `Report`, or an array of them in the shape of the stack."""
        reports = np.array([report_of(outcome) for outcome in self.outcomes], dtype=object)
        return reports.reshape(self.x.shape[:-2])[()]


def new_solution(a_stack: Place, unknowns: int, b: Array, scalar: Scalar) -> Array:
    stack = np.broadcast_shapes(a_stack, b.shape[:-2]) if a_stack else b.shape[:-2]
    return np.empty((*stack, unknowns, b.shape[-1]), scalar)


def by_method(method: str, a: Array, keywords: Keywords) -> SolveOne:
    def solve_one(place: Place, b: Array, x: Array) -> _hone.Outcome:
        scalar = matrix_scalar(a, x.dtype)
        one = readable(a[place], scalar)
        outcome: _hone.Outcome = through_views(
            lambda b, x: _hone.solve(method, one, b, x, keywords), scalar, b, x
        )
        return outcome

    return solve_one


def solve_each(solve_one: SolveOne, a_stack: Place, b: Array, x: Array) -> Solved:
    stack = x.shape[:-2]
    if not stack:
        outcome = solve_one((), b, x)
        return Solved(x, findings_of(outcome), [outcome])
    if math.prod(a_stack) == 1 and x.size > 0:
        return _solve_side_by_side(solve_one, (0,) * len(a_stack), b, x)
    b = np.broadcast_to(b, stack + b.shape[-2:])
    solved = Solved(x, [], [])
    for place in np.ndindex(stack):
        own = tuple(i % size for i, size in zip(place[::-1], a_stack[::-1], strict=False))[::-1]
        solved.outcomes.append(solve_one(own, b[place], x[place]))
        solved.findings.extend(findings_of(solved.outcomes[-1], place))
    return solved


def _solve_side_by_side(solve_one: SolveOne, place: Place, b: Array, x: Array) -> Solved:
    """One matrix is factored once, and every slice shares its report."""
    count = math.prod(x.shape[:-2])
    width = count * x.shape[-1]
    in_rows = np.moveaxis(x, -2, 0)
    wide = np.empty((x.shape[-2], width), x.dtype)
    outcome = solve_one(place, np.moveaxis(b, -2, 0).reshape(b.shape[-2], width), wide)
    in_rows[...] = wide.reshape(in_rows.shape)
    return Solved(x, findings_of(outcome), [outcome] * count)


def suits_batches(a: Array, keywords: Keywords, return_report: bool) -> bool:
    several = math.prod(a.shape[:-2]) > 1
    quiet = not return_report and "progress" not in keywords
    return several and quiet and a.shape[-1] <= MOST_BATCHED_ORDER


def solve_batches(method: str, a: Array, b: Array, x: Array, keywords: Keywords) -> Solved:
    """X is new."""
    stack = x.shape[:-2]
    count = math.prod(stack)
    order = a.shape[-1]
    scalar = matrix_scalar(a, x.dtype)
    length = max(BATCH_WORK // (order**2 * (order + b.shape[-1]) + WORK_FOR_ANY_SYSTEM), 1)
    flat_x = x.reshape(count, *x.shape[-2:])

    def solve_batch(first: int) -> list[Finding]:
        numbers = range(first, min(first + length, count))
        some_a = readable(_slices(a, stack, numbers), scalar)
        some_b = _slices(b, stack, numbers)
        others = through_views(
            lambda b, x: _hone.solve_batch(method, some_a, b, x, keywords),
            scalar,
            some_b,
            flat_x[first : numbers.stop],
        )
        return [
            Finding(
                status,
                status == "non_finite" and not _are_finite(some_a[k], some_b[k]),
                tuple(map(int, np.unravel_index(first + k, stack))),
            )
            for k, status in others
        ]

    return Solved(x, [found for k in range(0, count, length) for found in solve_batch(k)], [])


def _slices(array: Array, stack: Place, numbers: range) -> Array:
    """Some consecutive matrices of an array that is broadcast to the stack."""
    whole = np.broadcast_to(array, stack + array.shape[-2:])
    if len(stack) == 1 or whole.flags.c_contiguous:
        return whole.reshape(math.prod(stack), *array.shape[-2:])[numbers.start : numbers.stop]
    gathered: Array = whole[np.unravel_index(np.arange(numbers.start, numbers.stop), stack)]
    return gathered


def _are_finite(*arrays: Array) -> bool:
    return all(np.isfinite(array).all() for array in arrays)
