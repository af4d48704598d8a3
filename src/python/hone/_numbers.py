"""Rounding to the narrow formats, and products in them."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import Array, matrix, numbers, readable, real_of, require_output, scalar_for
from ._options import Precision

Format: TypeAlias = Literal["fp16", "bf16", "tf32", "fp21", "e5m2", "e4m3"]
Rounding: TypeAlias = Literal[
    "nearest_even", "nearest_away", "toward_zero", "upward", "downward", "to_odd", "stochastic"
]


def round_to(
    array: ArrayLike,
    format: Format,
    mode: Rounding = "nearest_even",
    *,
    saturate: bool = False,
    flush_subnormals: bool = False,
    rng: np.random.Generator | int | None = None,
) -> Array:
    """Rounds each element once, to a narrow format.

    Parameters
    ----------
    array : array_like
    format : {"fp16", "bf16", "tf32", "fp21", "e5m2", "e4m3"}
    mode : str
        "nearest_even", "nearest_away", "toward_zero", "upward", "downward", "to_odd" or
        "stochastic".
    saturate : bool
        What would overflow becomes the largest finite value.
    flush_subnormals : bool
        Subnormal results become zero.
    rng : Generator or int, optional
        For stochastic rounding.

    Returns
    -------
    rounded : ndarray
        Of float32 if the array is no wider, and otherwise of float64.

    Raises
    ------
    TypeError
        For complex numbers, or more than 64 bits.
    ValueError
        For an unknown format or mode.

    Examples
    --------
    >>> hone.round_to([np.pi], "bf16")
    array([3.140625])
    """
    values = numbers(array)
    if values.dtype.char in "gFDG":
        raise TypeError(f"{values.dtype} cannot be rounded: give real numbers of at most 64 bits")
    how: dict[str, object] = {
        "mode": mode,
        "saturate": saturate,
        "flush_subnormals": flush_subnormals,
    }
    if mode == "stochastic":
        how["seed"] = int(np.random.default_rng(rng).integers(1 << 64, dtype=np.uint64))
    elif rng is not None:
        raise ValueError("rng is only for mode='stochastic'")
    rounded = np.empty(values.shape, scalar_for(values))
    # A double cannot hold every 64-bit integer, which would then be rounded twice.
    exact = {"i": np.dtype(np.int64), "u": np.dtype(np.uint64)}.get(
        values.dtype.kind, rounded.dtype
    )
    _hone.round_to(np.require(values, exact, ["C", "A"]), rounded, format, how)
    return rounded


def gemm(
    a: ArrayLike,
    b: ArrayLike,
    precision: Precision = "automatic",
    *,
    alpha: float = 1,
    beta: float = 0,
    out: Array | None = None,
    threads: int = 0,
) -> Array:
    """alpha · a @ b + beta · out, with a and b rounded once to a narrow format.

    Parameters
    ----------
    a, b : array_like, real, shapes (M, K) and (K, N)
    precision : str
        As in `Options`. The sums are in FP32, except for "fp64". "automatic" is that of the result.
    alpha, beta : float
    out : ndarray, shape (M, N), optional
        Takes the result. `beta` needs it.
    threads : int
        Zero means OpenMP's number.

    Returns
    -------
    c : ndarray

    Raises
    ------
    TypeError
        For complex matrices.
    ValueError
        For shapes that do not fit.

    Examples
    --------
    >>> hone.gemm([[1.001, 2]], [[3], [4]], "bf16")
    array([[11.]])
    """
    a = matrix(a, "a")
    b = matrix(b, "b")
    if scalar_for(a, b).kind == "c":
        raise TypeError("gemm takes real matrices")
    shape = (a.shape[0], b.shape[1])
    if out is None:
        if beta != 0:
            raise ValueError("beta needs out")
        out = np.empty(shape, scalar_for(a, b))
    require_output(out, shape, real_of(scalar_for(np.asarray(out))))
    work = readable(out, out.dtype)
    left, right = readable(a, scalar_for(a)), readable(b, scalar_for(b))
    _hone.gemm(precision, alpha, left, right, beta, work, threads)
    if work is not out:
        out[...] = work
    return out
