"""Systems of small integers, whose solutions are known exactly."""

import numpy as np

SCALARS = (np.float64, np.float32, np.complex128, np.complex64)
LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "block": lambda a: np.pad(a, 1)[(slice(1, -1),) * a.ndim],
    "gaps": lambda a: np.repeat(a, 2, -1)[..., ::2],
    "backwards": lambda a: np.flip(np.flip(a).copy()),
    "swapped bytes": lambda a: a.astype(a.dtype.newbyteorder()),
}


def integers(shape, scalar=np.float64, seed=0):
    rng = np.random.default_rng([seed, *shape])
    values = rng.integers(-8, 9, shape)
    if np.dtype(scalar).kind == "c":
        values = values + 1j * rng.integers(-8, 9, shape)
    return values.astype(scalar)


def general(n, scalar=np.float64, stack=()):
    """Its large elements are off the diagonal, so it needs pivoting."""
    a = integers((*stack, n, n), scalar) + (4 * n + 20) * np.eye(n, dtype=scalar)
    return np.roll(a, 1, axis=-2)


def definite(n, scalar=np.float64, stack=()):
    half = integers((*stack, n, n), scalar)
    return half + half.conj().mT + (8 * n + 40) * np.eye(n, dtype=scalar)


def hilbert(n):
    return 1 / (np.arange(n) + np.arange(n)[:, np.newaxis] + 1)


def assert_close(found, true, a):
    """A backward error of √n ε moves the solution by at most twice that times the condition."""
    assert found.shape == true.shape
    bound = 2 * np.sqrt(max(a.shape[-2:])) * np.finfo(found.dtype).eps * np.max(np.linalg.cond(a))
    assert np.linalg.norm(found - true) <= bound * np.linalg.norm(true)
