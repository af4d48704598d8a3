"""Programs that were not written for the tests."""

import contextlib
import io
import re
from pathlib import Path

import hone
import numpy as np
import pytest
import scipy.linalg
from sklearn.datasets import load_diabetes
from sklearn.kernel_ridge import KernelRidge

ROOT = Path(__file__).resolve().parents[2]
# The sample in checkpoints.md is PyTorch's.
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text() and page.name != "checkpoints.md"
] + sorted(ROOT.glob("tests/released/*/samples.md"))


def test_kernel_ridge_predicts_the_same(monkeypatch):
    inputs, targets = load_diabetes(return_X_y=True)
    ridge = 1e-3

    def predictions():
        model = KernelRidge(alpha=ridge, kernel="rbf", gamma=5)
        return model.fit(inputs[:400], targets[:400]).predict(inputs[400:])

    used = []

    def solve(*arguments, **keywords):
        x, report = hone.solve(
            *arguments, **keywords, precision="fp32", fallback=False, return_report=True
        )
        used.append((report.method, report.precision))
        return x

    expected = predictions()
    monkeypatch.setattr(scipy.linalg, "solve", solve)
    condition = 400 / ridge
    np.testing.assert_allclose(predictions(), expected, rtol=condition * np.finfo(float).eps)
    assert used == [("cholesky", "fp32")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_prints_what_it_says(page, tmp_path, monkeypatch):
    """A comment after `print` is its output. Each sample may use the ones before it."""
    program = "".join(re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.M | re.S))
    promised = re.findall(r"^print\(.*\) +# (.*)$", program, re.M)
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(program, {})
    assert promised and printed.getvalue().splitlines() == promised
