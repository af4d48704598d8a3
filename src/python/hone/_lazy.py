"""Results that SciPy has for nothing, and that would cost hone more than its solve."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from ._arrays import Array


class LazyArray(NDArrayOperatorsMixin):
    """Stands for an array that is computed when its elements are first read.

    It goes wherever NumPy takes an array. Where only an `ndarray` will do, as in Numba, give
    `np.asarray(lazy)`. A pickle of it is an ordinary array.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, compute: Callable[[], Array]):
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self.ndim = len(shape)
        self.size = math.prod(shape)
        self._source: Callable[[], Array] | Array = compute

    @property
    def _values(self) -> Array:
        source = self._source
        if callable(source):
            source = self._source = source()
        return source

    def __dlpack__(self, **keywords: Any) -> Any:
        return self._values.__dlpack__(**keywords)

    def __dlpack_device__(self) -> Any:
        return self._values.__dlpack_device__()

    def __buffer__(self, flags: int) -> memoryview:
        return self._values.data

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if "out" in keywords:
            keywords["out"] = _computed(keywords["out"])
        return getattr(ufunc, method)(*_computed(inputs), **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'LazyArray' object has no attribute {name!r}")
        return getattr(self._values, name)

    def __getitem__(self, key: Any) -> Any:
        return self._values[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._values[key] = value

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self._values,)

    def __str__(self) -> str:
        return str(self._values)

    def __repr__(self) -> str:
        return f"LazyArray(shape={self.shape}, dtype={self.dtype})"


def _computed(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(value._values if isinstance(value, LazyArray) else value for value in values)
