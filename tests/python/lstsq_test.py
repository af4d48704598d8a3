import weakref

import hone
import numpy as np
import pytest
import scipy.linalg
from systems import SCALARS, assert_close, integers


def fit_with_residual(scalar):
    """Each row comes twice, so opposite errors in the two are orthogonal to the columns."""
    half, x = integers((100, 12), scalar), integers((12, 2), scalar)
    errors = integers((100, 2), scalar)
    a, residual = np.vstack([half, half]), np.vstack([errors, -errors])
    return a, a @ x + residual, x, (np.abs(residual) ** 2).sum(0)


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("order", "CF")
def test_all_four_results(scalar, order):
    a, b, x, squares = fit_with_residual(scalar)
    found, residues, rank, s = hone.lstsq(np.array(a, order=order), b)
    assert_close(found, x, a)
    assert rank == 12
    rounding = len(a) * np.finfo(scalar).eps
    np.testing.assert_allclose(residues, squares, rtol=rounding)
    np.testing.assert_allclose(s, scipy.linalg.svdvals(a), rtol=rounding)


@pytest.mark.parametrize("precision", ["int16", "fp16", "fp32", "fp64"])
def test_each_precision_without_fallback(precision):
    a, b, x, _ = fit_with_residual(float)
    found, *_, report = hone.lstsq(a, b, precision=precision, fallback=False, return_report=True)
    assert report.ok and report.precision == precision
    assert_close(found, x, a)


def test_a_wide_matrix_gives_the_least_norm():
    a = integers((10, 40))
    x = a.T @ integers((10,))
    assert_close(hone.lstsq(a, a @ x)[0], x, a)


def test_a_repeated_column_shares_its_coefficient():
    a, x = integers((50, 4)), np.array([2.0, 3, 4, 5])
    found, residues, rank, _ = hone.lstsq(np.column_stack([a, a[:, 0]]), a @ x)
    assert_close(found, np.array([1.0, 3, 4, 5, 1]), a)
    assert rank == 4 and np.isnan(residues).all()


def test_cond_is_honoured():
    a, b = np.diag([1, 1e-3, 1e-6]), np.ones(3)
    found, _, rank, _ = hone.lstsq(a, b, cond=1e-4)
    assert rank == 2 and found == pytest.approx([1, 1e3, 0])
    assert hone.lstsq(a, b, cond=1e-12, return_report=True)[2] == 3
    with pytest.raises(ValueError, match="cannot be honoured"):
        hone.lstsq(a, b, cond=1e-4, precision="fp32")


@pytest.mark.parametrize("shape", [(20000, 10), (300, 40), (10, 200)])
@pytest.mark.parametrize("precision", ["automatic", "int16"])
def test_singular_values_need_no_matrix(shape, precision):
    a = integers(shape) + 100
    expected, gone = scipy.linalg.svdvals(a), weakref.ref(a)
    s = hone.lstsq(a, a[:, 0], precision=precision)[3]
    a *= 2
    del a
    assert gone() is None
    np.testing.assert_allclose(s, expected, rtol=0, atol=1e-14 * expected[0])


def test_singular_values_work_as_an_array_and_do_not_claim_to_be_one():
    s = hone.lstsq(np.diag([4.0, 2, 1]), np.ones(3))[3]
    assert not isinstance(s, np.ndarray)
    s[s < 1.5] = 0
    assert np.from_dlpack(s).tolist() == [4, 2, 0]
    s /= s[0]
    assert list(s) == [1, 0.5, 0]


@pytest.mark.parametrize("driver", [None, "gelsy"])
def test_a_centred_constant_column_gets_no_coefficient(driver):
    a = np.array([[1, 0.1], [2, 0.1], [4, 0.1]])
    a -= a.mean(0)
    x, _, rank, _ = hone.lstsq(a, [1, 3, 4], lapack_driver=driver)
    assert rank == 1 and x == pytest.approx([13 / 14, 0])
    assert hone.lstsq(a, [1, 3, 4], rank_tolerance=1e-12)[2] == 2
    with pytest.raises(ValueError, match="cannot be honoured"):
        hone.lstsq(a, [1, 3, 4], return_report=True)


def test_a_deficient_slice_has_its_own_residue():
    residues = hone.lstsq([[[1], [1]], [[0], [0]]], [1, 3])[1]
    assert residues[0] == pytest.approx(2) and np.isnan(residues[1])


def test_regression_of_a_weighted_mean():
    fit = hone.regress([[1], [1], [1], [1]], [1, 2, 5, 100], weights=[1, 2, 1, 0])
    assert fit.x == pytest.approx([2.5])
    assert fit.residual_norm == pytest.approx(3)
    assert fit.degrees_of_freedom == 2
    assert fit.covariance == pytest.approx(np.array([[9 / 2 / 4]]))
    assert fit.standard_errors == pytest.approx([np.sqrt(9 / 8)])


def test_regression_with_a_ridge():
    fit = hone.regress([[1], [1]], [3, 5], ridge=2, statistics=False)
    assert fit.x == pytest.approx([2]) and fit.covariance is None
    with pytest.raises(ValueError, match="weight"):
        hone.regress([[1], [1]], [3, 5], weights=[1, -1])


@pytest.mark.parametrize("scalar", [np.float64, np.complex128])
def test_several_responses_are_each_fitted_as_if_alone(scalar):
    a, weights = integers((30, 4), scalar), np.arange(30.0)
    sizes = np.array([1, 1e-100, 1e100])
    b = integers((30, 3), scalar) * sizes
    fit = hone.regress(a, b, weights=weights)
    gram = a.conj().T * weights @ a
    x = np.linalg.solve(gram, a.conj().T * weights @ b)
    squares = weights @ abs(b - a @ x) ** 2
    covariances = squares[:, None, None] / 25 * np.linalg.inv(gram)
    np.testing.assert_allclose(fit.x, x, rtol=1e-11)
    np.testing.assert_allclose(fit.residual_norm, np.sqrt(squares), rtol=1e-13)
    np.testing.assert_allclose(fit.covariance, covariances, rtol=1e-11)
    np.testing.assert_allclose(fit.standard_errors**2, covariances.diagonal(0, 1, 2).T, rtol=1e-11)
    assert hone.regress(a, b[:, :0]).x.shape == (4, 0)


def test_a_huge_response_and_a_tiny_one_share_a_row():
    fit = hone.regress([[1], [1]], [[0, 1e300], [2, 1e300]], weights=[1, 3], statistics=False)
    np.testing.assert_allclose(fit.x, [[1.5, 1e300]], rtol=1e-15)
