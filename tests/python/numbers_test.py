import hone
import numpy as np
import pytest
from systems import integers

FP21_SPACING = 2.0**-12


def test_fp16_is_numpys():
    rng = np.random.default_rng(1)
    values = rng.standard_normal((50, 40)) * 2.0 ** rng.integers(-28, 13, (50, 40))
    assert np.array_equal(hone.round_to(values.T[::2], "fp16"), values.T[::2].astype(np.float16))


@pytest.mark.parametrize(
    ("mode", "steps"),
    [
        ("nearest_even", [0, 2, -1]),
        ("nearest_away", [1, 2, -1]),
        ("toward_zero", [0, 1, 0]),
        ("upward", [1, 2, 0]),
        ("downward", [0, 1, -1]),
        ("to_odd", [1, 1, -1]),
    ],
)
def test_each_mode(mode, steps):
    signs = np.array([1, 1, -1])
    rounded = hone.round_to(signs + FP21_SPACING * np.array([0.5, 1.5, -0.75]), "fp21", mode)
    assert ((rounded - signs) / FP21_SPACING).tolist() == steps


def test_stochastic_rounding_is_seeded_and_unbiased():
    values = np.full(40000, 1 + FP21_SPACING / 4)
    rounded = hone.round_to(values, "fp21", "stochastic", rng=5)
    assert np.array_equal(rounded, hone.round_to(values, "fp21", "stochastic", rng=5))
    assert set(rounded) == {1, 1 + FP21_SPACING}
    assert abs(np.mean(rounded > 1) - 1 / 4) < 5 * np.sqrt(3 / 16 / len(values))


def test_the_ends_of_the_range():
    assert hone.round_to([1e6, 2.0**-20], "fp16").tolist() == [np.inf, 2.0**-20]
    ends = hone.round_to([1e6, 2.0**-20], "fp16", saturate=True, flush_subnormals=True)
    assert ends.tolist() == [65504, 0]


def test_a_long_integer_is_rounded_once():
    assert hone.round_to([2**60 + 2**52 + 1], "bf16")[0] == 2**60 + 2**53


def test_unknown_names_list_the_choices():
    with pytest.raises(ValueError, match="fp21"):
        hone.round_to([1.0], "fp22")
    with pytest.raises(ValueError, match="toward_zero"):
        hone.round_to([1.0], "fp21", "down")


@pytest.mark.parametrize("precision", ["bf16", "fp16", "tf32", "fp21", "fp32", "fp64"])
def test_a_product_of_small_integers_is_exact(precision):
    a, b, c = integers((37, 50)), np.asfortranarray(integers((50, 21))), integers((37, 21))
    expected = 2 * a @ b - c
    assert np.array_equal(hone.gemm(a, b, precision, alpha=2, beta=-1, out=c), expected)


def test_operands_are_rounded():
    assert hone.gemm([[1 + 2.0**-10]], [[1]], "bf16") == 1
    assert hone.gemm([[1 + 2.0**-10]], [[1]], "fp16") == 1 + 2.0**-10
    with pytest.raises(ValueError):
        hone.gemm(np.ones((2, 3)), np.ones((2, 3)))
