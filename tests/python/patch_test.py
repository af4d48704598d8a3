"""NumPy's and SciPy's own solvers, under the patch and without it."""

import copy
import subprocess
import sys
import types
import warnings
from pathlib import Path

import hone
import numpy as np
import pytest
import scipy.linalg
from systems import definite, general, hilbert, integers

NAMES = ("solve", "lstsq")
ORIGINALS = [getattr(library, name) for library in (np.linalg, scipy.linalg) for name in NAMES]


def outcome_of(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except Exception as error:
            result = repr(error)
    return result if isinstance(result, tuple) else (result,), [str(w.message) for w in caught]


def check_alike(library, name, capsys, *arguments, **keywords):
    """Returns whether hone took the call."""

    def call():
        return getattr(library, name)(*copy.deepcopy(arguments), **keywords)

    expected, expected_warnings = outcome_of(call)
    with hone.patch(all_sizes=True, summary=True):
        found, found_warnings = outcome_of(call)
    assert found_warnings == expected_warnings
    for ours, theirs in zip(found, expected, strict=True):
        assert type(ours) is type(theirs)
        if theirs is None or isinstance(theirs, str):
            assert ours == theirs
        else:
            size = np.abs(np.nan_to_num(theirs)).max(initial=0)
            np.testing.assert_allclose(ours, theirs, atol=1e-11 * size, strict=True)
    return "1 taken" in capsys.readouterr().err


def spoilt(a, place, value):
    a = a.copy()
    a[place] = value
    return a


@pytest.mark.parametrize("library", [np.linalg, scipy.linalg])
@pytest.mark.parametrize("scalar", [np.float64, np.complex128])
def test_good_calls_are_taken_and_give_the_same(library, scalar, capsys):
    for shape in ((), (1,), (3,)):
        b = integers((140, *shape))
        for a in (general(140, scalar), definite(140, scalar).T):
            assert check_alike(library, "solve", capsys, a, b)
        for unknowns in (5, 140, 150):
            assert check_alike(library, "lstsq", capsys, integers((140, unknowns), scalar), b)


@pytest.mark.parametrize("library", [np.linalg, scipy.linalg])
@pytest.mark.parametrize("name", NAMES)
def test_doubtful_calls_keep_their_librarys_results_errors_and_warnings(library, name, capsys):
    a, b = general(14), integers((14,))
    for system in (
        (hilbert(14), b),
        (spoilt(a, 3, 0), b),
        (spoilt(a, (3, 3), np.nan), b),
        (a, spoilt(b, 3, np.inf)),
        (a * np.logspace(0, -30, 14), b),
        (definite(14) * np.outer(*[np.logspace(0, -10, 14)] * 2), b),
        (a.astype(np.float32), b),
        (a, b[1:]),
        (a[1:], b[1:]),
        (a, b.astype(np.longdouble)),
        (a, [[1], [2, 3]]),
        (np.stack([a, a]), b),
        (np.tril(a) + np.eye(14), b),
        (a[:0, :0], b[:0]),
        (a,),
    ):
        check_alike(library, name, capsys, *system)
    assert not check_alike(library, name, capsys, a, b, precision="fp32")


def test_scipys_flags_keep_their_meanings(capsys):
    a, b = definite(9), integers((9,))
    for structure in ("pos", "sym", "her", "gen"):
        for half in (np.tril(a), np.triu(a)):
            assert check_alike(scipy.linalg, "solve", capsys, half, b, assume_a=structure)
    assert check_alike(scipy.linalg, "solve", capsys, general(9), b, transposed=True)
    assert not check_alike(scipy.linalg, "solve", capsys, a, b, assume_a="diagonal")
    assert not check_alike(scipy.linalg, "solve", capsys, -a, b, assume_a="pos")
    for driver in ("gelsy", "gelss", "none"):
        check_alike(scipy.linalg, "lstsq", capsys, a[:, :4], b, lapack_driver=driver)
    twins = np.c_[a[:, :3], a[:, 0]]
    for library in (np.linalg, scipy.linalg):
        for cut in (1e-10, 0.9, -1):
            check_alike(library, "lstsq", capsys, twins if cut > 0 else a, b, cut)


def test_only_large_calls_with_few_columns_are_taken(capsys):
    a = general(1500)
    with hone.patch(summary=True):
        for order, columns in ((3, 1), (300, 1), (1500, 100), (1500, 1)):
            np.linalg.solve(a[-order:, -order:], np.ones((order, columns)))
    expected = "2 passed on: too small; 1 passed on: too many right-hand sides; 1 taken"
    assert f"numpy.linalg.solve: {expected}" in capsys.readouterr().err


def test_names_that_were_imported_before_or_meanwhile_follow_the_patch(monkeypatch):
    user = types.ModuleType("user")
    monkeypatch.setitem(sys.modules, "user", user)
    user.early = np.linalg.solve
    table = {np.linalg.solve: "found"}
    with hone.patch():
        with hone.patch():
            user.late = scipy.linalg.lstsq
        assert user.early is np.linalg.solve is not ORIGINALS[0]
        assert table[np.linalg.solve] == "found"
        assert copy.deepcopy(user.early) is user.early
    assert user.early is np.linalg.solve is ORIGINALS[0]
    assert user.late is scipy.linalg.lstsq is ORIGINALS[3]


def test_a_script_runs_as_python_would_run_it(tmp_path):
    (tmp_path / "beside.py").write_text("from numpy.linalg import solve")
    (tmp_path / "script.py").write_text(
        "import os, sys, beside, numpy\n"
        "assert os.path.isabs(__file__)\n"
        "print(__name__, sys.argv[1:], beside.solve(2 * numpy.eye(2), numpy.ones(2)))\n"
        "sys.exit(3)"
    )
    command = ["-m", "hone", "--summary", "--all-sizes", "script.py", "-m", "--summary"]
    ran = subprocess.run([sys.executable, *command], capture_output=True, text=True, cwd=tmp_path)
    assert (ran.returncode, ran.stdout) == (3, "__main__ ['-m', '--summary'] [0.5 0.5]\n")
    assert "numpy.linalg.solve: 1 taken" in ran.stderr


def test_other_names_are_scipys_own():
    from hone import cholesky

    assert cholesky is scipy.linalg.cholesky
    assert not hasattr(hone, "no_such_name")


@pytest.mark.parametrize("order", [["hone"], ["hone", "torch", "sklearn"], ["sklearn", "torch"]])
def test_the_wheel_brings_its_own_openmp_and_gets_on_with_others(order):
    subprocess.run([sys.executable, Path(__file__).with_name("installed.py"), *order], check=True)
