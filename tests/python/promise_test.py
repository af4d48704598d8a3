"""What `ok` promises, as it reaches Python."""

import warnings

import hone
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def test_a_diagonal_matrix_is_inverted():
    diagonal = np.arange(1.0, 601)
    x = hone.cho_solve(hone.cho_factor(np.diag(diagonal)), np.eye(600))
    np.testing.assert_allclose(x, np.diag(1 / diagonal), rtol=1e-15)


def test_a_subnormal_solution_is_ok():
    assert hone.solve([[3.0]], [1e-310]).tolist() == [1e-310 / 3]
    lu = hone.Lu(np.float32([[1.2, -0.1], [-0.1, 1.2]]))
    u = np.float32([1, 2])
    for _ in range(1000):
        u = lu.solve(u)
    assert abs(u).max() < 1e-41


def test_a_bad_column_harms_no_other():
    x, report = hone.solve(
        [[2, 0], [1, 4]], [[2, np.nan], [9, 1]], check_finite=False, return_report=True
    )
    assert x[:, 0].tolist() == [1, 2] and np.isnan(x[:, 1]).all()
    assert [column.status for column in report.columns] == ["ok", "non_finite"]


def test_a_barely_indefinite_matrix_is_not_positive_definite():
    v = np.random.default_rng(0).standard_normal(2000)
    a = np.eye(2000) - (1 + 1e-6) * np.outer(v, v) / (v @ v)
    with pytest.raises(hone.SolveError) as caught:
        hone.solve(a, v, assume_a="pos")
    assert caught.value.report.status == "not_positive_definite"


def test_a_heavy_row_hides_neither_the_rank_nor_the_determinant():
    w = 2.0**47
    a = np.array([[w, 0, w, w], [1, 2, 0, 1], [0, 1, 3, 0], [2, 1, 1, 2], [1, 1, 1, 1]])
    x, _, rank, _ = hone.lstsq(a, a @ [1, 2, 3, 1])
    assert rank == 3
    np.testing.assert_allclose(x, [1, 2, 3, 1], rtol=1e-14)
    determinant = hone.Qr(np.float32([[1e8, 1e8], [1, 2]])).log_determinant()
    assert determinant.value == pytest.approx(np.log(1e8))


def test_extreme_units_are_solved():
    x = hone.solve([[1e200, 1e-200], [1e200, 2e-200]], [1, 2])
    assert x[1] == pytest.approx(1e200) and abs(x[0]) < 1e-215
