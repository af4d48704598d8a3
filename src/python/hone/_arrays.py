"""The caller's arrays as the compiled half can read them. They are copied only if they must be."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _hone

Array: TypeAlias = NDArray[Any]
Scalar: TypeAlias = np.dtype[Any]

SCALARS = {letter: np.dtype(letter) for letter in "fdFD"}


class NotNumbers(TypeError, ValueError):
    """SciPy raises one or the other, depending on the types that meet."""


def numbers(values: ArrayLike) -> Array:
    if type(values) is not np.ndarray:
        if scipy.sparse.issparse(values):
            raise ValueError("Sparse arrays are not supported: use .toarray()")
        if np.ma.isMaskedArray(values):
            raise ValueError("masked arrays are not supported")
    array = np.asarray(values)
    if array.dtype.kind not in "biufc":
        raise NotNumbers(f"{array.dtype} arrays are not supported: they must hold numbers")
    return array


def scalar_for(*arrays: Array | Scalar) -> Scalar:
    """Of the solution. As in SciPy, integers are solved in double, and nothing in more."""
    common = np.result_type(*arrays)
    return SCALARS[{"e": "f", "f": "f", "F": "F", "D": "D", "G": "D"}.get(common.char, "d")]


def real_of(scalar: Scalar) -> Scalar:
    return SCALARS[scalar.char.lower()]


def matrix_scalar(a: Array, scalar: Scalar) -> Scalar:
    """A real matrix stays real, whatever the solution is."""
    return scalar if a.dtype.kind == "c" else real_of(scalar)


def is_viewable(array: Array) -> bool:
    """Whether its last two axes are contiguous one way, and none runs backwards."""
    flags = array.flags
    if not flags.aligned or flags.c_contiguous or array.size == 0:
        return flags.aligned
    if any(stride < 0 or stride % array.itemsize for stride in array.strides):
        return False
    rows, cols = array.shape[-2:]
    down, across = (stride // array.itemsize for stride in array.strides[-2:])
    by_columns = (rows == 1 or down == 1) and (cols == 1 or across >= rows)
    by_rows = (cols == 1 or across == 1) and (rows == 1 or down >= cols)
    return by_columns or by_rows


def readable(array: Array, scalar: DTypeLike) -> Array:
    if array.dtype == scalar and is_viewable(array):
        return array
    return np.array(array, scalar, order="F" if array.ndim == 2 and np.isfortran(array) else "C")


def matrix(values: ArrayLike, name: str) -> Array:
    array = numbers(values)
    if array.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but its shape is {array.shape}")
    return array


def columns(array: Array) -> Array:
    """A vector as a matrix of one column."""
    if array.ndim == 0:
        raise ValueError("a right-hand side cannot be a scalar")
    return array[:, np.newaxis] if array.ndim == 1 else array


def require_square(a: Array) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"Expected square matrix, got shape {a.shape}")


def require_rows(a_shape: tuple[int, ...], b: Array, rows: int) -> None:
    if b.shape[-2] != rows:
        raise ValueError(f"incompatible shapes: a is {a_shape}, and b has {b.shape[-2]} rows")


def require_output(out: Array, shape: tuple[int, ...], scalar: Scalar) -> None:
    if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != scalar:
        raise ValueError(f"out must be an array of {scalar}, with the shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def parts(array: Array) -> Array:
    """Each complex column as two real ones."""
    return np.ascontiguousarray(array).view(real_of(array.dtype))


def through_views(
    call: Callable[[Array, Array], Any], of_matrix: Scalar, b: Array, x: Array
) -> Any:
    """Returns call(B, X) on arrays of the matrix's scalar. X may be B, and may hold a guess."""
    b = readable(b, x.dtype)
    if x.dtype == of_matrix:
        work = readable(x, x.dtype)
        result = call(b, work)
    else:
        work = np.require(x, requirements=["C", "A"])
        result = call(parts(b), parts(work))
        if isinstance(result, _hone.Outcome):
            result.join_parts()
    if work is not x:
        x[...] = work
    return result
