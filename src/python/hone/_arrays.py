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
        # In pandas, `mask` is a method.
        if (mask := getattr(values, "mask", None)) is not None and not callable(mask):
            raise ValueError("masked arrays are not supported: fill or drop the masked elements")
    array = np.asarray(values)
    if array.dtype == object and hasattr(values, "iloc"):
        array = _from_pandas(values)
    # Those of ml_dtypes, for instance.
    if array.dtype.isbuiltin == 2 and np.can_cast(array.dtype, np.float32):
        array = array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise NotNumbers(f"{array.dtype} arrays are not supported: they must hold numbers")
    return array


def _from_pandas(table: Any) -> Array:
    """Of mixed or nullable types. A gap becomes NaN."""
    types = dict(table.dtypes.items()) if table.ndim == 2 else {table.name: table.dtype}
    for name, scalar in types.items():
        if scalar.kind not in "biufc":
            raise NotNumbers(f"the column {name!r} has the type {scalar}, but must hold numbers")
    wide = complex if any(scalar.kind == "c" for scalar in types.values()) else float
    array: Array = table.to_numpy(dtype=wide, na_value=np.nan)
    return array


def row_labels(values: object) -> Any:
    """The index of a frame or a series, and otherwise None."""
    return getattr(values, "index", None) if hasattr(values, "iloc") else None


def require_same_rows(**labels: Any) -> None:
    """Rows are paired by their places, which would be wrong where their labels differ."""
    named = [(name, index) for name, index in labels.items() if index is not None]
    for name, index in named[1:]:
        if not index.equals(named[0][1]):
            raise ValueError(
                f"{named[0][0]} and {name} have different indexes: align them, or give .to_numpy()"
            )


def require_finite(a: Array, lower: bool) -> None:
    """Of the triangle that no solver reads, as SciPy does. A sum is quicker than `isfinite`."""
    block = 256
    stored, is_lower = (a.mT, not lower) if np.isfortran(a) else (a, lower)
    for i in range(0, a.shape[-1], block):
        part = stored[..., i : i + block, slice(i, None) if is_lower else slice(i + block)]
        with np.errstate(all="ignore"):
            if not np.isfinite(part.sum()) and not np.isfinite(part).all():
                raise ValueError("array must not contain infs or NaNs")


def with_real_diagonal(a: Array) -> Array:
    """SciPy ignores the imaginary part of a Hermitian matrix's diagonal, where hone refuses it."""
    diagonal = a.diagonal(0, -2, -1)
    if a.dtype.kind != "c" or not diagonal.imag.any():
        return a
    a = a.copy("K")
    np.einsum("...ii->...i", a).imag = 0
    return a


def is_lower(a: Array, lower: bool | None, default: bool) -> bool:
    """The triangle to read. The default one is refused if only the other has been filled."""
    if lower is not None:
        return bool(lower)
    read = a if default else a.mT
    if not _is_filled_below(read) and _is_filled_below(read.mT):
        raise ValueError(
            f"only the {'upper' if default else 'lower'} triangle of a is filled, and the other is "
            f"read by default. Give lower={not default}, or lower={default} if a is diagonal"
        )
    return default


def _is_filled_below(a: Array) -> bool:
    return any(a[..., i, :i].any() for i in range(1, a.shape[-1]))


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
        raise ValueError(f"Expected square matrix, got shape {a.shape}: lstsq takes any")


def require_rows(a_shape: tuple[int, ...], b: Array, rows: int) -> None:
    if b.shape[-2] != rows:
        raise ValueError(f"incompatible shapes: a is {a_shape}, and b has {b.shape[-2]} rows")


def require_output(out: Array, shape: tuple[int, ...], scalar: Scalar) -> None:
    if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != scalar:
        raise ValueError(f"out must be an array of {scalar}, with the shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def squared_norms(a: Array) -> Array:
    """Of the columns, in double and without a copy of A."""
    halves = (a.real, a.imag) if a.dtype.kind == "c" else (a,)
    squares: Array = np.sum(
        [
            np.einsum("...ij,...ij->...j", half, half, dtype=float, casting="unsafe")
            for half in halves
        ],
        0,
    )
    return squares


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
