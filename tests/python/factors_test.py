import copy
import pickle

import hone
import numpy as np
import pytest
import scipy.linalg
from systems import SCALARS, assert_close, definite, general, integers


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_lu_factors_serve_both_libraries(scalar, trans):
    a, x = general(80, scalar), integers((80, 2), scalar)
    b = (a, a.T, a.conj().T)[trans] @ x
    factors = hone.lu_factor(a)
    assert_close(hone.lu_solve(factors, b, trans), x, a)
    assert_close(scipy.linalg.lu_solve(factors, b, trans), x, a)
    assert_close(hone.lu_solve(scipy.linalg.lu_factor(a), b, trans), x, a)
    assert_close(hone.lu_solve(pickle.loads(pickle.dumps(factors)), b, trans), x, a)


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("lower", [False, True])
def test_cholesky_factors_serve_both_libraries(scalar, lower):
    a, x = definite(80, scalar), integers((80,), scalar)
    factor = hone.cho_factor(a, lower)
    assert_close(hone.cho_solve(factor, a @ x), x, a)
    assert_close(scipy.linalg.cho_solve(factor, a @ x), x, a)
    assert_close(hone.cho_solve(scipy.linalg.cho_factor(a, lower), a @ x), x, a)


@pytest.mark.parametrize(
    "pair", [(hone.lu_factor, hone.lu_solve), (hone.cho_factor, hone.cho_solve)]
)
def test_low_precision_factors_outlive_the_matrix(pair):
    factor, solve = pair
    a, x = definite(300), integers((300,))
    given = a.copy()
    factors = factor(given, precision="int16", fallback=False)
    given[:] = np.nan
    found, report = solve(factors, a @ x, return_report=True)
    assert report.precision == "int16"
    assert_close(found, x, a)


@pytest.mark.parametrize("n", [7, 70])
def test_stacks(n):
    a, x = definite(n, stack=(2, 2)), integers((2, 2, n, 1))
    assert_close(hone.lu_solve(hone.lu_factor(a), a @ x), x, a)
    assert_close(hone.cho_solve(hone.cho_factor(a), a @ x), x, a)


def test_a_barely_indefinite_matrix_has_no_cholesky_factor():
    a = definite(300)
    a -= np.linalg.eigvalsh(a)[0] * (1 + 1e-9) * np.eye(300)
    with pytest.raises(np.linalg.LinAlgError):
        hone.cho_factor(a, precision="int16")


def test_a_singular_matrix_warns_and_then_raises():
    with pytest.warns(scipy.linalg.LinAlgWarning, match="Singular"):
        factors = hone.lu_factor([[1, 2], [2, 4]])
    with pytest.raises(np.linalg.LinAlgError):
        hone.lu_solve(factors, [1, 1])


def test_factors_cannot_be_changed_behind_the_solver():
    lu, _ = hone.lu_factor(general(4))
    with pytest.raises(ValueError, match="read-only"):
        lu[0, 0] = 1
    with pytest.raises(ValueError, match="read-only"):
        lu *= 2


@pytest.mark.parametrize("kind", [hone.Lu, hone.Cholesky, hone.Qr])
@pytest.mark.parametrize("scalar", SCALARS)
def test_solve_update_and_refactor(kind, scalar):
    a, x = definite(60, scalar), integers((60, 2), scalar)
    kept = kind(a)
    b = a @ x
    assert kept.solve(b, out=b) is b
    assert_close(b, x, a)
    near = a + np.eye(60, dtype=scalar)
    kept.update(near)
    assert_close(kept.solve(near @ x, x0=np.ones_like(x)), x, near)
    kept.refactor(2 * a)
    assert_close(kept.solve(a @ x), x / 2, a)
    assert_close(kept.factors().solve(a @ x), x / 2, a)
    assert_close(kept.factors().inverse() @ (a @ x), x / 2, a)


def test_update_keeps_the_factors():
    a = definite(600)
    kept = hone.Lu(a)
    kept.update(a + 1e-6 * np.eye(600))
    assert kept.solve(np.ones(600), return_report=True)[1].attempts[-1].stale


def test_triangles():
    lower = np.array([[2.0, 0, 0], [1, 3, 0], [-1, 2, 4]])
    cholesky = hone.Cholesky(lower @ lower.T).factors()
    assert cholesky.lower() == pytest.approx(lower)
    assert cholesky.multiply_lower([1, 1, 1]) == pytest.approx([2, 4, 5])
    assert cholesky.solve_lower([2, 4, 5]) == pytest.approx([1, 1, 1])
    assert abs(hone.Qr(np.vstack([0 * lower, lower.T])).factors().upper()) == pytest.approx(
        abs(lower.T)
    )
    a = general(30)
    lu = hone.Lu(a).factors()
    assert_close(lu.lower() @ lu.upper(), a[lu.permutation()], a)


def test_log_determinants():
    found = hone.Lu([[0, 2], [3, 1]]).log_determinant()
    assert found.sign == -1 and abs(found.value - np.log(6)) <= found.error < 1e-13
    assert hone.Lu([[2j]]).log_determinant().sign == pytest.approx(1j)
    assert hone.Lu([[1, 2], [2, 4]]).log_determinant().value == -np.inf
    with pytest.raises(np.linalg.LinAlgError):
        hone.Cholesky([[1, 2], [2, 1]]).log_determinant()


def test_wrong_shapes_raise():
    kept = hone.Lu(general(4))
    for misuse in (
        lambda: hone.Lu(np.ones((3, 4))),
        lambda: kept.solve(np.ones(5)),
        lambda: kept.solve(np.ones(4), out=np.ones(4, np.float32)),
        lambda: kept.update(general(5)),
        lambda: kept.refactor(general(4, complex)),
    ):
        with pytest.raises(ValueError):
            misuse()


def test_a_call_that_is_passed_on_leaves_a_unchanged():
    a = np.asfortranarray(general(5)[:, :3])
    before = a.copy()
    hone.lu_factor(a, overwrite_a=True)
    assert (a == before).all()


def test_repeated_solves_become_plain_unless_the_pivots_grew():
    n = 100
    generator = np.random.default_rng(1)
    x = generator.integers(-9, 10, n).astype(float)
    regular = generator.integers(-9, 10, (n, n)) + 40.0 * np.eye(n)
    wilkinson = np.eye(n) - np.tril(np.ones((n, n)), -1)
    wilkinson[:, -1] = 1
    for a in (regular, wilkinson):
        factors = hone.lu_factor(a)
        for call in range(30):
            b = (a.T if call % 2 else a) @ x
            assert np.abs(hone.lu_solve(factors, b, trans=call % 2) - x).max() < 1e-11
        assert any(kept.plain for kept in factors[0]._stack._kept.values()) == (a is regular)
        assert hone.lu_solve(factors, a @ x, return_report=True)[1].ok
        with pytest.raises(ValueError, match="inf|NaN"):
            hone.lu_solve(factors, np.full(n, np.nan))


def copies_of(original):
    return copy.copy(original), copy.deepcopy(original), pickle.loads(pickle.dumps(original))


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("kind", [hone.Lu, hone.Cholesky, hone.Qr])
def test_a_copy_has_the_latest_matrix_and_the_options(kind, scalar):
    a, x = definite(20, scalar), integers((20,), scalar)
    kept = kind(2 * a, precision="fp16", fallback=False)
    kept.refactor(a)
    copies, factors = copies_of(kept), kept.factors()
    kept.refactor(3 * a)
    for other in copies:
        found, report = other.solve(a @ x, return_report=True)
        assert_close(found, x, a)
        assert report.precision == "fp16"
    for other in copies_of(factors):
        assert type(other) is type(factors)
        assert np.array_equal(other.solve(a @ x), factors.solve(a @ x))


def test_a_pickle_keeps_the_triangle_and_a_failure_and_names_nothing_private():
    kept = hone.Cholesky([[4, 2], [np.nan, 5]], lower=False)
    assert copy.copy(kept).solve([8, 12]).tolist() == [1, 2]
    failed = pickle.loads(pickle.dumps(hone.Cholesky(-np.eye(2)).factors()))
    with pytest.raises(hone.SolveError, match="not positive definite"):
        failed.solve([1, 1])
    for stored in (kept, kept.factors(), hone.Lu(np.eye(2)).factors()):
        assert b"hone._" not in pickle.dumps(stored)
    with pytest.raises(TypeError, match="borrow"):
        pickle.dumps(hone.Lu(np.eye(2), borrow=True).factors())


@pytest.mark.parametrize("scalar", SCALARS)
def test_cholesky_factors_are_updated_downdated_and_appended_to(scalar):
    a, v = definite(12, scalar), integers((12, 2), scalar)
    grown = hone.Cholesky(a[:9, :9]).factors().appended(a[:10, 9]).appended(a[:, 10:])
    assert_close(grown.lower(), np.linalg.cholesky(a), a)
    updated = pickle.loads(pickle.dumps(grown.updated(v)))
    assert_close(updated.lower(), np.linalg.cholesky(a + v @ v.conj().T), a)
    assert_close(updated.downdated(v[:, 0]).downdated(v[:, 1]).lower(), grown.lower(), a)
    with pytest.raises(hone.SolveError, match="not positive definite"):
        grown.downdated(10 * v)
    for wrong in (v[1:], np.full(12, np.nan), 1):
        with pytest.raises(ValueError):
            grown.updated(wrong)
    with pytest.raises(ValueError, match="lower triangle"):
        hone.CholeskyFactors.from_lower(a)
