import subprocess
import sys

import hone
import pytest
import torch
from systems import general, integers


def tensors(stack, b_shape, scalar):
    arrays = general(3, scalar, stack), integers(b_shape, scalar)
    return [torch.tensor(array, requires_grad=True) for array in arrays]


@pytest.mark.parametrize("scalar", [float, complex])
@pytest.mark.parametrize(
    ("stack", "b_shape"), [((), (3,)), ((), (2, 3, 2)), ((2,), (2, 3)), ((2, 1), (2, 3, 1))]
)
def test_values_and_gradients(stack, b_shape, scalar):
    a, b = tensors(stack, b_shape, scalar)
    torch.testing.assert_close(hone.torch.solve(a, b), torch.linalg.solve(a, b))
    assert torch.autograd.gradcheck(hone.torch.solve, (a, b))
    assert torch.autograd.gradgradcheck(hone.torch.solve, (a, b), fast_mode=True)


def test_a_gradient_reuses_the_rough_factors():
    a, b = torch.tensor(general(300), requires_grad=True), torch.ones(300, dtype=torch.float64)
    heard = []
    x = hone.torch.solve(a.mT, b, precision="fp16", fallback=False, progress=heard.append)
    heard.clear()
    (found,) = torch.autograd.grad(x.square().sum(), a)
    assert {(now.phase, now.precision) for now in heard} == {("refining", "fp16")}
    (expected,) = torch.autograd.grad(torch.linalg.solve(a.mT, b).square().sum(), a)
    torch.testing.assert_close(found, expected, rtol=1e-10, atol=1e-20)


def test_misuse_is_refused():
    a, b = tensors((), (3,), float)
    changed = a.clone()
    x = hone.torch.solve(changed, b)
    changed *= 2
    with pytest.raises(RuntimeError, match="inplace"):
        x.sum().backward()
    for wrong in (a.float(), a[:2], a.to("meta"), a.to_sparse()):
        with pytest.raises(ValueError):
            hone.torch.solve(wrong, b)
    with pytest.raises(hone.SolveError, match="singular"):
        hone.torch.solve(0 * a, b)
    assert hone.torch.solve(a, b * torch.nan).isnan().all()


def test_hone_alone_leaves_torch_out():
    program = "import sys, hone; hone.patch(); help(hone); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True, stdout=subprocess.DEVNULL)
