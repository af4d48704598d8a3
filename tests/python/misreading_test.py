"""Calls that would otherwise solve another problem than the caller's."""

import gc
import weakref

import hone
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from astropy.utils.masked import Masked
from systems import assert_close, definite, integers

PAIRS = [(hone.lu_factor, hone.lu_solve), (hone.cho_factor, hone.cho_solve)]


def test_b_is_not_returned_as_the_solution():
    b = np.array([2.0, 9])
    assert np.isnan(
        hone.solve([[2, np.nan], [1, 4]], b, overwrite_b=True, check_finite=False)
    ).all()
    b = np.asfortranarray([[2, np.nan], [9, 1]])
    with pytest.raises(ValueError):
        hone.solve([[2, 0], [1, 4]], b, overwrite_b=True)
    assert b[1].tolist() == [9, 1]


@pytest.mark.parametrize(("factor", "solve"), PAIRS)
def test_only_borrow_borrows(factor, solve):
    a, x = definite(80), integers((80,))
    for keyword, is_held in (("overwrite_a", False), ("borrow", True)):
        work = a.copy()
        factors, held = factor(work, **{keyword: True}), weakref.ref(work)
        work *= 1 if is_held else 2
        del work
        assert (held() is not None) == is_held
        assert_close(solve(factors, a @ x), x, a)


def test_data_in_the_unread_triangle_alone_is_refused():
    upper, b = np.array([[4.0, 1], [0, 3]]), [5, 4]
    with pytest.raises(ValueError, match="Give lower=False"):
        hone.Cholesky(upper)
    with pytest.raises(ValueError, match="Give lower=False"):
        hone.Cholesky(np.eye(2)).update(upper)
    for call in (hone.cho_factor, lambda a: hone.solve(a, b, assume_a="sym")):
        with pytest.raises(ValueError, match="Give lower=True"):
            call(upper.T)
    assert hone.Cholesky(upper, lower=False).solve(b) == pytest.approx([1, 1])
    assert hone.Cholesky(upper, lower=True).solve([4, 3]) == pytest.approx([1, 1])
    with pytest.raises(ValueError, match="not real"):
        hone.Cholesky([[2 + 1j, 1j], [1j, 3]])


def test_an_operation_holds_until_a_solve_names_another():
    lu = hone.Lu([[2, 0], [1, 4]], operation="transpose")
    assert lu.solve([4, 8], max_steps=50).tolist() == [1, 2]
    assert lu.solve([2, 9], operation="none").tolist() == [1, 2]


def test_hone_may_take_scipys_place(monkeypatch):
    for name in ("solve", "lstsq"):
        monkeypatch.setattr(scipy.linalg, name, getattr(hone, name))
    assert (scipy.linalg.solve(2 * np.eye(200), np.ones(200)) == 0.5).all()
    assert scipy.linalg.lstsq(np.diag([1, 1e-3]), np.ones(2), cond=0.1)[2] == 1


def test_a_caught_error_keeps_no_matrix_alive():
    a = np.zeros((3, 3))
    held = weakref.ref(a)
    gc.disable()
    try:
        hone.solve(a, np.ones(3))
    except hone.SolveError:
        del a
    finally:
        gc.enable()
    assert held() is None


def test_frames_of_mixed_types_are_converted():
    frame = pd.DataFrame(
        {"u": [0.5, 1, 2], "on": [True, False, True], "k": pd.array([1, 3, 2], "Int64")}
    )
    b = pd.Series([5.5, 10, 10], dtype="Float64")
    assert hone.regress(frame, b).x == pytest.approx([1, 2, 3])
    with pytest.raises(ValueError, match="infs or NaNs"):
        hone.regress(frame.assign(k=pd.array([1, None, 2], "Int64")), b)
    with pytest.raises(ValueError, match="'name'"):
        hone.regress(frame.assign(name=["1", "2", "3"]), b)


def test_masks_and_indexes_are_not_dropped():
    frame, b = pd.DataFrame({"u": [1.0, 2, 3]}), pd.Series([3.0, 2, 1], index=[2, 1, 0])
    for call in (
        lambda: hone.regress(frame, b),
        lambda: hone.regress(frame, b.sort_index(), weights=b),
        lambda: hone.Qr(frame).solve(b),
        lambda: hone.Qr(frame).factors().solve(b),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()
    for masked in (Masked, np.ma.array):
        with pytest.raises(ValueError, match="masked"):
            hone.regress(frame, masked(np.ones(3), mask=[False, True, False]))


def test_a_mistaken_argument_names_the_cure():
    a, b = np.eye(2), np.ones(2)
    for cure, call in (
        ("add rows", lambda: hone.regress(a, b, ridge=[1, 0])),
        ("one number", lambda: hone.regress(a, b, ridge=None)),
        ("its solve", lambda: hone.lu_solve(hone.Lu(a), b)),
        ("its solve", lambda: hone.cho_solve(hone.Cholesky(a).factors(), b)),
    ):
        with pytest.raises(TypeError, match=cure):
            call()


@pytest.mark.parametrize("scalar", [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_narrow_arrays_are_converted(scalar):
    a = np.array([[1.5, 2]], scalar)
    assert hone.round_to(a, "fp16").tolist() == [[1.5, 2]]
    assert hone.gemm(a, a.T).tolist() == [[6.25]]
