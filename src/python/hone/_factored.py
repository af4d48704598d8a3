"""What stands behind the arrays that `lu_factor` and `cho_factor` return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import Array, Scalar, columns, matrix_scalar, numbers, require_rows, scalar_for
from ._kept import Cholesky, Lu
from ._lazy import LazyArray
from ._options import Keywords, Options, native
from ._plain import CholeskyFactors, Factors
from ._stacks import Place, Solved, new_solution, solve_batches, solve_each, suits_batches
from ._verdict import Finding, pronounce

# Up to this order, a batch solves again in less time than a loop over kept factors takes.
MOST_UNKEPT_ORDER = 64
# A factorization in the precision of A costs about one refinement step for every 64 rows. It is
# made once the steps have cost a quarter of that, since a plain solve then costs less than one.
ROWS_FOR_EACH_STEP = 256
LEAST_STEPS = 8


@dataclass
class Kept:
    """The solver of one matrix in one scalar."""

    solver: Lu | Cholesky
    steps: int = 0
    """Taken so far, counting the first solve of each call as one."""
    is_due: bool = False
    """Whether the steps have paid for factors in the precision of A."""

    @cached_property
    def plain(self) -> Factors | None:
        """Those factors, or None if unrefined solves are not backward stable, as after growth.

        Growth can spare a right-hand side that has a structure, and so this one is random.
        """
        factors = self.solver.factors()
        n = self.solver.shape[0]
        z = np.random.default_rng(0).standard_normal((n, 1)).astype(self.solver.dtype)
        tolerance = 10 * n * np.finfo(z.dtype).eps
        unrefined = {"max_steps": 0, "fallback": False, "tolerance": tolerance}
        for operation in ("none", "transpose"):
            keywords = {**unrefined, "operation": operation}
            if self.solver._solve_into(z, np.empty_like(z), keywords).status != "ok":
                return None
        return factors


class FactoredStack:
    """One matrix or a stack, and a solver for each that is made when it is first needed."""

    def __init__(self, a: Array, lower: bool | None, borrow: bool, options: Options):
        """`lower` is None for LU."""
        self.a = a.astype(scalar_for(a), copy=not borrow)
        self.lower = lower
        self._options = options
        self._kept: dict[tuple[Place, Scalar], Kept] = {}
        self._arrays: tuple[Array, Array] | None = None

    def examine(self) -> list[Finding]:
        """Factors, and finds out what a solve would."""
        return self._solve(np.zeros((self.a.shape[-1], 1), self.a.dtype), {}, False).findings

    def solve(self, b: ArrayLike, operation: str, check_finite: bool, return_report: bool) -> Any:
        b = numbers(b)
        require_rows(self.a.shape, columns(b), self.a.shape[-1])
        if not return_report and (x := self._solve_plainly(b, operation)) is not None:
            return x
        solved = self._solve(columns(b), {"operation": operation}, return_report)
        x = solved.x[..., 0] if b.ndim == 1 else solved.x
        pronounce(solved.findings, x, check_finite)
        return (x, solved.reports()) if return_report else x

    def arrays(self) -> tuple[Array, Array]:
        """The factors and the pivots, as LAPACK stores them. No solve would notice a change."""
        if self._arrays is not None:
            return self._arrays
        factors = np.empty(self.a.shape, self.a.dtype)
        pivots = np.zeros(self.a.shape[:-1], np.int32)
        for place in np.ndindex(self.a.shape[:-2]):
            kept = self._kept.get((place, self.a.dtype))
            solver = kept.solver if kept else self._make_solver(place, self.a.dtype)
            factors[place], pivots[place] = _packed(solver, bool(self.lower))
        factors.flags.writeable = pivots.flags.writeable = False
        self._arrays = factors, pivots
        return self._arrays

    def _is_batched(self, keywords: Keywords, return_report: bool) -> bool:
        small = self.a.shape[-1] <= MOST_UNKEPT_ORDER
        return small and suits_batches(self.a, {**self._options, **keywords}, return_report)

    def _solve_plainly(self, b: Array, operation: Any) -> Array | None:
        """None where the tested solve must serve, or must say why x is not finite."""
        kept = self._kept.get(((), self.a.dtype))
        suits = b.ndim <= 2 and scalar_for(self.a, b) == self.a.dtype
        if not (suits and kept and kept.is_due and kept.plain):
            return None
        x = kept.plain.solve(b, operation)
        return x if np.isfinite(x).all() else None

    def _solve(self, b: Array, keywords: Keywords, return_report: bool) -> Solved:
        x = new_solution(self.a.shape[:-2], self.a.shape[-1], b, scalar_for(self.a, b))
        if self._is_batched(keywords, return_report):
            keywords = {**native(self._options), **keywords}
            if self.lower is not None:
                keywords["triangle"] = "lower" if self.lower else "upper"
            return solve_batches("lu" if self.lower is None else "cholesky", self.a, b, x, keywords)
        return solve_each(
            lambda place, b, x: self._solve_one(place, b, x, keywords), self.a.shape[:-2], b, x
        )

    def _solve_one(self, place: Place, b: Array, x: Array, keywords: Keywords) -> _hone.Outcome:
        key = (place, matrix_scalar(self.a, x.dtype))
        if key not in self._kept:
            self._kept[key] = Kept(self._make_solver(*key))
        kept = self._kept[key]
        outcome = kept.solver._solve_into(b, x, keywords)
        budget = max(self.a.shape[-1] // ROWS_FOR_EACH_STEP, LEAST_STEPS)
        kept.steps += 1 + outcome.steps
        is_default = self._options.keys() <= {"threads"}
        kept.is_due = kept.steps > budget and outcome.status == "ok" and is_default
        return outcome

    def _make_solver(self, place: Place, scalar: Scalar) -> Lu | Cholesky:
        a = self.a[place].astype(scalar, copy=False)
        if self.lower is None:
            return Lu(a, borrow=True, **self._options)
        return Cholesky(a, lower=self.lower, borrow=True, **self._options)


class FactorArray(LazyArray):
    """The factors or the pivots of a `FactoredStack`."""

    def __init__(self, stack: FactoredStack, pivots: bool = False):
        shape, scalar = (stack.a.shape[:-1], np.int32) if pivots else (stack.a.shape, stack.a.dtype)
        super().__init__(shape, scalar, lambda: stack.arrays()[pivots])
        self._stack = stack
        self._is_pivots = pivots


def stack_behind(array: object, pivots: bool = False) -> FactoredStack | None:
    return array._stack if isinstance(array, FactorArray) and array._is_pivots == pivots else None


def _packed(solver: Lu | Cholesky, lower: bool) -> tuple[Any, Any]:
    factors = solver.factors()
    if factors.status == "non_finite":
        return np.nan, np.arange(solver.shape[0])
    if isinstance(factors, CholeskyFactors):
        return factors.lower() if lower else factors.lower().conj().T, 0
    both = factors.lower()
    np.fill_diagonal(both, 0)
    both += factors.upper()
    return both, _interchanges(factors.permutation().tolist())


def _interchanges(order: list[int]) -> list[int]:
    """The row that each in turn is swapped with, to bring them into this order."""
    row_in = list(range(len(order)))
    place_of = row_in.copy()
    pivots = []
    for i, row in enumerate(order):
        pivots.append(place_of[row])
        place_of[row_in[i]] = pivots[-1]
        row_in[pivots[-1]] = row_in[i]
    return pivots
