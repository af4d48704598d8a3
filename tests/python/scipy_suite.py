"""Runs SciPy's own installed tests with its functions replaced by hone's.

Each deliberate difference must fail, and docs/python.md explains it.
"""

import sys
from pathlib import Path

import hone
import numpy as np
import pytest
import scipy.linalg

FUNCTIONS = ("solve", "lstsq", "lu_factor", "lu_solve", "cho_factor", "cho_solve")
FOLDER = Path(scipy.linalg.__file__).parent / "tests"
MODULES = ("test_basic", "test_decomp_lu", "test_decomp_cholesky", "test_batch")


def difference(item):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    if item.originalname == "test_ill_condition_warning":
        dense = ("symmetric", "hermitian", "positive definite", "general", None)
        return given["structure"] in dense and "bad scaling alone is no cause for doubt"
    test = f"{item.cls.__name__}.{item.originalname}" if item.cls else item.originalname
    if test in (
        "TestLstsq.test_errors",
        "TestChoFactor.test_invalid_shape",
        "TestChoFactor.test_non_posdef",
    ):
        return "messages are hone's own"
    if test == "TestSolve.test_pos_and_sym":
        return "an unnamed triangle is empty"
    if test == "TestLstsq.test_overwrite":
        keywords = given["overwrite_kw"] | given["overwrite_b_kw"]
        shape, is_fortran = given["shape"], given["order"] == "F"
        in_a = keywords.get("overwrite_a") and is_fortran and len(shape) == 2
        in_b = (
            keywords.get("overwrite_b") and shape == (4, 3) and (is_fortran or given["nrhs"] == 1)
        )
        return given["dtype"] is float and (in_a or in_b) and "lstsq changes neither array"
    if test == "TestChoFactor.test_overwrite_args":
        destroys = given["overwrite_kw"].get("overwrite_a") and given["dtype"] is float
        return destroys and "a is never changed"
    if test in ("TestBatch.test_ldl_cholesky", "TestBatch.test_schur_lu"):
        factors = (given.get("fun") or given["fun_n_out"][0]) in (hone.cho_factor, hone.lu_factor)
        return factors and "a LazyArray is no ndarray"
    if item.originalname == "test_overwrite_args" and "a_order" in given:
        destroys = given["overwrite_kw"].get("overwrite_a") and given["a_order"] == "F"
        return (
            destroys
            and given["a_dtype"] is float
            and given.get("assume_a") != "banded"
            and "a is never changed"
        )
    if item.originalname == "test_solve" and "tcode_a" in given:
        a, b = given["tcode_a"], given["tcode_b"]
        solved = a not in "SUVO" and b not in "VO" and can_combine(a, b)
        return solved and not set(a + b).isdisjoint("SUMm") and "text and times are no numbers"
    return False


def can_combine(*types):
    try:
        np.result_type(*types)
    except TypeError:
        return False
    return True


class WithHone:
    """The namespace `scipy.linalg`, as the tests see it. hone itself still sees SciPy's."""

    def __getattr__(self, name):
        return getattr(hone if name in FUNCTIONS else scipy.linalg, name)


def names_in(code):
    inner = (names_in(constant) for constant in code.co_consts if hasattr(constant, "co_names"))
    return set(code.co_names).union(*inner)


def point_at_hone(item):
    """Returns whether the test calls any of the functions."""
    for name in FUNCTIONS:
        if getattr(item.module, name, None) is getattr(scipy.linalg, name):
            setattr(item.module, name, getattr(hone, name))
    if getattr(item.module, "linalg", None) is scipy.linalg:
        item.module.linalg = WithHone()
    used = names_in(item.function.__code__)
    given = item.callspec.params if hasattr(item, "callspec") else {}
    for key, value in given.items():
        first = value[0] if isinstance(value, tuple) and value else value
        for name in FUNCTIONS:
            if first is getattr(scipy.linalg, name):
                ours = getattr(hone, name)
                given[key] = ours if first is value else (ours, *value[1:])
                used.add(name)
    return item.cls is not None and item.cls.__name__ == "TestLUFactor" or used & set(FUNCTIONS)


class Plugin:
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if point_at_hone(item)]
        for item in items:
            if reason := difference(item):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
            elif item.cls and item.cls.__name__ == "TestChoFactor" and "test_random" in item.name:
                # Its tolerance for single precision only suits the same roundings as LAPACK's.
                is_single = np.finfo(item.callspec.params["dtype"]).bits == 32
                item.add_marker(pytest.mark.xfail(is_single, reason="rounding", strict=False))


if __name__ == "__main__":
    files = [str(FOLDER / f"{module}.py") for module in MODULES]
    quiet = ["-q", "-p", "no:cacheprovider", "-W", "ignore::pytest.PytestUnknownMarkWarning"]
    sys.exit(pytest.main([*quiet, "-c", "/dev/null", *files, *sys.argv[1:]], [Plugin()]))
