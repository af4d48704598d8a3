"""The same random calls, to hone and to SciPy. They may differ only as docs/python.md says.

Run as a program, it takes the number of calls and counts the differences of each kind.
"""

import collections
import sys
import warnings
from dataclasses import dataclass

import hone
import numpy as np
import scipy.linalg
from systems import LAYOUTS

SCALARS = ["f4", "f8", "f8", "c8", "c16", "i8"]
STACKS = [((), ())] * 8 + [((3,), (3,)), ((2, 1), (3,)), ((), (2,)), ((2,), ()), ((1,), (1,))]
STRUCTURES = [None, None, "gen", "pos", "sym", "her", "diagonal", "upper triangular", "tridiagonal"]
DEFECTS = [None] * 6 + [
    "nan in a",
    "nan in b",
    "zero",
    "repeat",
    "half",
    "tiny",
    "complex diagonal",
]


@dataclass
class Call:
    name: str
    a: np.ndarray
    b: np.ndarray
    layouts: list
    flags: dict
    defect: str | None


def integers(rng, shape, scalar):
    real, imaginary = rng.integers(-8, 9, (2, *shape))
    return (real + 1j * imaginary if scalar[0] == "c" else real).astype(scalar)


def draw_matrix(rng, shape, scalar, structure):
    """With a condition number below 10."""
    a = integers(rng, shape, scalar)
    if structure in ("pos", "her", "sym"):
        a = a + (a if structure == "sym" else a.conj()).mT
    signs = 1 if structure == "pos" else rng.choice([-1, 1], shape[-1])
    return a + (24 * max(shape[-2:]) * signs * np.eye(*shape[-2:])).astype(scalar)


def spoil(rng, a, b, defect):
    """Returns whether the defect suits them."""
    one = a[tuple(rng.integers(size) for size in a.shape[:-2])]
    target = b if defect == "nan in b" else a
    if defect in ("nan in a", "nan in b") and target.size and target.dtype.kind != "i":
        target.flat[rng.integers(target.size)] = rng.choice([np.nan, np.inf])
    elif min(one.shape) < 2:
        return False
    elif defect == "zero":
        one[:, 1] = one[1] = 0
    elif defect == "repeat":
        one[:, 1] = one[:, 0]
        one[1] = one[0]
    elif defect == "half":
        a[...] = np.tril(a) if rng.random() < 0.5 else np.triu(a)
    elif defect == "tiny" and a.dtype.kind != "i":
        one[:, 1] *= 2.0**-60
        one[1] *= 2.0**-60 if one.shape[0] == one.shape[1] else 1
    elif defect == "complex diagonal" and a.dtype.kind == "c":
        one[0, 0] += 9j
    else:
        return False
    return True


def draw(rng):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    def size():
        return pick([70, 130]) if rng.random() < 0.02 else pick([0, 1, 2, 2, 3, 3, 5, 8, 13])

    name = pick(["solve", "solve", "lstsq", "lu", "cho"])
    flags = {
        flag: bool(rng.integers(2))
        for flag in ("overwrite_a", "overwrite_b", "check_finite")
        + ("lower",) * (name in ("solve", "cho"))
        + ("transposed",) * (name == "solve")
        if rng.random() < 0.6
    }
    flags |= {
        "solve": {"assume_a": pick(STRUCTURES)},
        "lstsq": {
            "cond": pick([None] * 6 + [-1, 1e-4, 1e-4, 0.9]),
            "lapack_driver": pick([None, None, "gelsd", "gelss", "gelsy"]),
        },
        "lu": {"trans": pick([0, 1, 2])},
        "cho": {},
    }[name]
    rows = size()
    a_stack, b_stack = pick(STACKS) if rows > 1 else ((), ())
    cols = max(size(), int(bool(a_stack + b_stack))) if name == "lstsq" else rows
    structure = "pos" if name == "cho" else flags.get("assume_a") or pick([None, None, "pos"])
    a_scalar = pick(SCALARS)
    a = draw_matrix(rng, (*a_stack, rows, cols), a_scalar, structure if rows == cols else None)
    width = pick([(1,), (2,), (35,)] + [()] * (0 if b_stack else 3))
    wrong = rng.random() < 0.02 and min(rows, cols) > 1
    b = integers(rng, (*b_stack, rows + wrong, *width), pick([a_scalar, a_scalar, pick(SCALARS)]))
    defect = None if wrong else pick(DEFECTS)
    defect = defect if defect and spoil(rng, a, b, defect) else None
    return Call(name, a, b, [pick(list(LAYOUTS)) for _ in "ab"], flags, defect)


def laid_out(array, layout):
    return LAYOUTS[layout](array.copy()) if array.size else array.copy()


def perform(library, call, **changes):
    """Returns the results or the error, and whether it warned. A is refilled at once."""
    a, b = map(laid_out, (call.a, call.b), call.layouts)
    flags = call.flags | changes
    if library is not hone:
        # These should change nothing, but SciPy 1.18 misreads swapped bytes, and overwrites stacks.
        a, b = call.a.copy(), call.b.copy()
        flags |= {"overwrite_a": False, "overwrite_b": False}

    def some(*names):
        return {name: flags[name] for name in names if name in flags}

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if call.name in ("lu", "cho"):
                first = some("lower", "overwrite_a", "check_finite")
                factors = getattr(library, f"{call.name}_factor")(a, **first)
                a[...] = 7
                second = some("trans", "overwrite_b", "check_finite")
                results = (getattr(library, f"{call.name}_solve")(factors, b, **second),)
            else:
                results = getattr(library, call.name)(a, b, **flags)
                results = results if call.name == "lstsq" else (results,)
                a[...] = 7
            results = [part if part is None else np.array(part) for part in results]
        except (ValueError, NotImplementedError) as error:
            results = error
    return results, any(issubclass(w.category, scipy.linalg.LinAlgWarning) for w in caught)


def agree(call, ours, theirs):
    if isinstance(ours, Exception) or isinstance(theirs, Exception):
        kinds = (ValueError, np.linalg.LinAlgError, NotImplementedError)
        return all(isinstance(ours, kind) == isinstance(theirs, kind) for kind in kinds)
    single = "f" in (call.a.dtype.char.lower(), theirs[0].dtype.char.lower())
    tolerance = 1e-4 if single else 1e-12
    scales = [1e-3, 64 * len(call.b), 0, 0]
    for own, other, scale in zip(ours, theirs, scales, strict=False):
        if own is None or other is None:
            if own is not other:
                return False
        elif own.size or other.size:
            size = abs(other[np.isfinite(other)]).max(initial=scale)
            if own.shape != other.shape or not np.allclose(own, other, 0, tolerance * size, True):
                return False
    return ours[0].shape == theirs[0].shape and (
        not call.a.size or ours[0].dtype == theirs[0].dtype
    )


def is_flagged(results, warned):
    return warned or isinstance(results, np.linalg.LinAlgError)


def unchecked_difference(call, ours):
    """SciPy promises nothing here, and may not return."""
    if isinstance(ours, Exception) or not np.isfinite(ours[0]).all() or not ours[0].size:
        return "unchecked input gives NaN"
    # What is not read does no harm.
    clean = Call(**vars(call) | {"a": np.nan_to_num(call.a, posinf=0)})
    passed_on = call.flags.get("assume_a") in STRUCTURES[6:]
    return "none" if passed_on or agree(call, ours, perform(scipy.linalg, clean)[0]) else None


def difference(call):
    """The row of the manual's table, or None if it has none."""
    ours, we_warn = perform(hone, call)
    if call.defect in ("nan in a", "nan in b") and not call.flags.get("check_finite", True):
        return unchecked_difference(call, ours)
    theirs, they_warn = perform(scipy.linalg, call)
    if agree(call, ours, theirs) and we_warn == they_warn:
        return "none"
    if isinstance(ours, NotImplementedError) and "NaNs" in str(theirs):
        return "none"  # The call has two faults.
    if "only the" in str(ours) and "lower" not in call.flags:
        other = np.triu(call.a, 1) != 0
        return "an unnamed triangle is empty" if not other.any() else None
    if call.defect in ("zero", "repeat") and call.name != "lstsq" and is_flagged(ours, we_warn):
        return "a singular matrix raises or warns"
    if call.defect == "tiny" and call.name != "lstsq" and not is_flagged(ours, we_warn):
        # Only the wider scalar is sure of the largest unknown.
        wide = Call(**vars(call) | {"a": call.a.astype(np.result_type(call.a, np.float64))})
        if not isinstance(theirs, Exception):
            theirs = [perform(scipy.linalg, wide)[0][0].astype(theirs[0].dtype)]
        return "bad scaling draws no warning" if agree(call, ours, theirs) else None
    if (
        call.name == "lstsq"
        and call.flags["cond"] in (None, -1)
        and call.defect in ("zero", "repeat")
    ):
        noise = 100 * np.finfo(np.result_type(call.a, call.b, 1.0)).eps
        sound = perform(scipy.linalg, call, cond=noise)[0]
        return "rounding errors are no singular values" if agree(call, ours, sound) else None
    return None


def count_differences(seeds):
    counts = collections.Counter()
    for seed in seeds:
        call = draw(np.random.default_rng(seed))
        found = difference(call)
        if found is None:
            print(
                "seed",
                seed,
                call.name,
                call.a.shape,
                call.a.dtype,
                call.b.shape,
                call.b.dtype,
                call.flags,
                call.defect,
                call.layouts,
            )
        counts[found] += 1
    return counts


def test_hone_differs_from_scipy_only_as_the_manual_says():
    counts = count_differences(range(5000))
    assert counts[None] == 0 and counts["none"] > 4000


if __name__ == "__main__":
    counts = count_differences(range(int(sys.argv[1])))
    print(*(f"{count:7} {row}" for row, count in counts.most_common()), sep="\n")
    sys.exit(counts[None] > 0)
