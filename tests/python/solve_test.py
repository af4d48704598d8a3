import hone
import numpy as np
import pytest
import scipy.linalg
from systems import LAYOUTS, SCALARS, assert_close, definite, general, hilbert, integers


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [5, 150])
def test_any_layout_is_solved_and_left_as_it_was(scalar, layout, n):
    a, x = general(n, scalar), integers((n, 3), scalar)
    given = LAYOUTS[layout](a), LAYOUTS[layout](a @ x)
    found = hone.solve(*given)
    assert found.dtype == scalar
    assert_close(found, x, a)
    assert np.array_equal(given[0], a) and np.array_equal(given[1], a @ x)


def test_lists_and_integers():
    assert hone.solve([[2, 0], [1, 4]], [2, 9]).tolist() == [1.0, 2.0]


@pytest.mark.parametrize(
    "precision", ["int16", "bf16", "fp16", "tf32", "fp21", "bf16x3", "fp16x3", "fp32", "fp64"]
)
@pytest.mark.parametrize("assume_a", ["gen", "pos"])
def test_each_precision_without_fallback(precision, assume_a):
    a, x = definite(300), integers((300,))
    found, report = hone.solve(
        a, a @ x, assume_a=assume_a, precision=precision, fallback=False, return_report=True
    )
    assert report.ok and report.precision == precision
    assert [attempt.precision for attempt in report.attempts] == [precision]
    assert_close(found, x, a)


@pytest.mark.parametrize("assume_a", ["pos", "her", "sym"])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("stack", [(), (3,)])
def test_one_triangle_is_read(assume_a, lower, order, stack):
    a = definite(70, complex, stack)
    if assume_a == "sym":
        a = np.tril(a) + np.tril(a, -1).mT
    x = integers((*stack, 70, 2), complex)
    read = np.tri(70, dtype=bool) if lower else np.tri(70, dtype=bool).T
    half = np.array(np.where(read, a, np.nan), order=order)
    assert_close(hone.solve(half, a @ x, lower, assume_a=assume_a, check_finite=False), x, a)
    with pytest.raises(ValueError, match="infs or NaNs"):
        hone.solve(half, a @ x, lower, assume_a=assume_a)


def test_definiteness_is_noticed_but_not_needed():
    a, x = definite(200), integers((200,))
    assert hone.solve(a, a @ x, return_report=True)[1].method == "cholesky"
    a[0, 1] = a[1, 0] = 3 * a[0, 0]
    b = a @ x
    found, report = hone.solve(a, b, overwrite_b=True, return_report=True)
    assert report.method == "lu" and np.shares_memory(found, b)
    assert_close(found, x, a)


def test_transposes():
    a, x = general(90, complex), integers((90,), complex)
    assert_close(hone.solve(a.real, a.real.T @ x.real, transposed=True), x.real, a.real)
    assert_close(hone.solve(a, a.T @ x, operation="transpose"), x, a)
    assert_close(hone.solve(a, a.conj().T @ x, operation="adjoint"), x, a)


def test_a_real_matrix_with_a_complex_right_hand_side():
    a, x = general(90), integers((90, 2), complex)
    found, report = hone.solve(a, a @ x, return_report=True)
    assert_close(found, x, a)
    assert len(report.columns) == 2


@pytest.mark.parametrize(
    ("a_stack", "b_stack"), [((4,), (4,)), ((2, 1), (3,)), ((), (2, 3)), ((3,), ()), ((1,), (2,))]
)
@pytest.mark.parametrize("return_report", [False, True])
def test_stacks_broadcast(a_stack, b_stack, return_report):
    a, b = general(9, stack=a_stack), integers((*b_stack, 9, 2))
    expected = scipy.linalg.solve(a, b)
    found = hone.solve(a, b, return_report=return_report)
    if return_report:
        found, reports = found
        assert reports.shape == expected.shape[:-2] and all(report.ok for report in reports.flat)
    assert_close(found, expected, a)


def test_a_bad_slice_is_named_and_harms_no_other():
    a, x = general(6, stack=(2, 3)), integers((2, 3, 6, 1))
    b = a @ x
    a[1, 2] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"singular.*\[1, 2\]") as failure:
        hone.solve(a, b)
    assert_close(failure.value.x[0], x[0], a[0])


def test_failures_raise():
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        hone.solve([[1, 2], [2, 4]], [1, 1])
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        hone.solve([[1, 2], [2, 1]], [1, 1], assume_a="pos")
    with pytest.raises(np.linalg.LinAlgError, match="No solution passed") as failure:
        hone.solve(general(300), np.ones(300), precision="bf16", fallback=False, max_steps=1)
    assert failure.value.report.status == "not_converged"


def test_a_doubt_warns_from_the_callers_line():
    with pytest.warns(scipy.linalg.LinAlgWarning, match="ill-conditioned") as caught:
        hone.solve(hilbert(12), np.ones(12))
    assert caught[0].filename == __file__


def test_non_finite_input():
    a = general(4)
    a[2, 1] = np.inf
    with pytest.raises(ValueError, match="infs or NaNs"):
        hone.solve(a, np.ones(4))
    assert np.isnan(hone.solve(a, np.ones(4), check_finite=False)).all()


def test_full_accuracy_is_right_to_the_last_digit():
    a = scipy.linalg.pascal(12).astype(float)
    x = np.arange(1.0, 13)
    found, report = hone.solve(a, a @ x, accuracy="full", return_report=True)
    assert np.abs(found - x).max() / 12 <= report.forward_error <= 1e-14


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"precison": "fp32"}, TypeError),
        ({"precision": "fp8"}, ValueError),
        ({"tolerance": -1}, ValueError),
        ({"max_steps": "many"}, TypeError),
        ({"threads": -2}, ValueError),
        ({"progress": 3}, TypeError),
        ({"assume_a": "nice"}, ValueError),
        ({"assume_a": "diagonal", "precision": "fp32"}, ValueError),
        ({"assume_a": "lower triangular", "return_report": True}, ValueError),
        ({"transposed": True, "operation": "adjoint"}, ValueError),
        ({"fallback": "no"}, TypeError),
        ({"rank_tolerance": 0.9}, ValueError),
    ],
)
def test_what_cannot_be_honoured_raises(keywords, error):
    with pytest.raises(error):
        hone.solve(general(4), np.ones(4), **keywords)
