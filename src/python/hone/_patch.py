"""Puts hone in the place of NumPy's and SciPy's `solve` and `lstsq`."""

import collections
import functools
import inspect
import pkgutil
import sys
import types
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import numpy as np

from . import _scipy, _stand_ins
from ._stand_ins import PassOn

# No smaller matrix is worth a closer look.
LEAST_ELEMENTS = 1 << 16


class Patched:
    """A library's function that offers its calls to hone first.

    It equals the original, since Numba, Astropy and others look NumPy's functions up in tables.
    """

    def __init__(self, name: str, original: Callable[..., Any], stand_in: Callable[..., Any]):
        self.name = name
        self.original = original
        self.all_sizes = False
        self.calls: collections.Counter[str] | None = None
        self._stand_in = stand_in
        self._signature = inspect.signature(stand_in)
        functools.update_wrapper(self, original)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        a = arguments[0] if arguments else keywords.get("a")
        if type(a) is not np.ndarray:
            outcome = "passed on: not a plain array"
        elif a.size < LEAST_ELEMENTS and not self.all_sizes:
            outcome = "passed on: too small"
        else:
            try:
                result = self._offer(arguments, keywords)
            except PassOn as reason:
                outcome = f"passed on: {reason}"
            else:
                self._count("taken")
                return result
        if self.calls is not None:
            self._count(outcome)
        return self.original(*arguments, **keywords)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original

    def __hash__(self) -> int:
        return hash(self.original)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.name,)

    def _offer(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        try:
            self._signature.bind(self.all_sizes, *arguments, **keywords)
        except TypeError:
            raise PassOn("unknown arguments") from None
        return self._stand_in(self.all_sizes, *arguments, **keywords)

    def _count(self, outcome: str) -> None:
        if self.calls is not None:
            self.calls[outcome] += 1


FUNCTIONS = (
    Patched("numpy.linalg.solve", np.linalg.solve, _stand_ins.numpy_solve),
    Patched("numpy.linalg.lstsq", np.linalg.lstsq, _stand_ins.numpy_lstsq),
    Patched("scipy.linalg.solve", _scipy.solve, _stand_ins.scipy_solve),
    Patched("scipy.linalg.lstsq", _scipy.lstsq, _stand_ins.scipy_lstsq),
)


def patch(*, summary: bool = False, all_sizes: bool = False) -> AbstractContextManager[Any]:
    """Sends `solve` and `lstsq` of `numpy.linalg` and `scipy.linalg` to hone, where it is quicker.

    That starts at once, for every thread, and also in modules that have already imported those
    names. It lasts until `unpatch`, or to the end of a `with` block. A second call changes nothing.

    Each function keeps its own library's results, errors and warnings. hone only answers where its
    status is "ok", and passes every other call on.

    Parameters
    ----------
    summary : bool
        When the patch ends, print to standard error which calls were taken and passed on.
    all_sizes : bool
        Take calls of any size, to try a program on a small problem. That is slower.

    Examples
    --------
    >>> with hone.patch():
    ...     np.linalg.solve([[2, 0], [1, 4]], [2, 9])
    array([1., 2.])
    """
    undo = ExitStack()
    if not any(pkgutil.resolve_name(function.name) is function for function in FUNCTIONS):
        for function in FUNCTIONS:
            function.all_sizes = all_sizes
            function.calls = collections.Counter() if summary else None
        _rebind({id(function.original): function for function in FUNCTIONS})
        undo.callback(unpatch)
    return undo


def unpatch() -> None:
    """Gives NumPy and SciPy their own functions back. Without a patch, it does nothing.

    Examples
    --------
    >>> original = np.linalg.solve
    >>> _ = hone.patch()
    >>> hone.unpatch()
    >>> np.linalg.solve is original
    True
    """
    _rebind({id(function): function.original for function in FUNCTIONS})
    for function in FUNCTIONS:
        if function.calls is not None:
            counts = "; ".join(f"{n} {outcome}" for outcome, n in function.calls.most_common())
            print(f"hone: {function.name}: {counts or 'no calls'}", file=sys.stderr)
        function.calls = None


def _rebind(replacements: dict[int, Any]) -> None:
    """In the globals of every module but hone's own. A lazy module is not made to load."""
    for module in list(sys.modules.values()):
        if issubclass(type(module), types.ModuleType) and module is not _scipy:
            names = object.__getattribute__(module, "__dict__")
            for name, value in list(names.items()):
                if id(value) in replacements:
                    names[name] = replacements[id(value)]
