"""`torch.linalg.solve` by hone, for CPU tensors. Only this module needs PyTorch."""

from typing import Any, Unpack

import torch

from ._arrays import Array, require_square
from ._factor import require_no_operation
from ._factored import FactoredStack
from ._options import Options, with_options

__all__ = ["solve"]


@with_options
def solve(a: torch.Tensor, b: torch.Tensor, **options: Unpack[Options]) -> torch.Tensor:
    """Solves a @ x = b by LU, with gradients that reuse the factors.

    Parameters
    ----------
    a : Tensor, shape (..., N, N)
    b : Tensor, shape (N,), (..., N) or (..., N, K)
        As for `torch.linalg.solve`. Both are on the CPU, and have one dtype: float32, float64,
        complex64 or complex128.
    {options}

    Returns
    -------
    x : Tensor
        It has gradients of any order, in reverse mode, but not under `torch.func` or
        `torch.vmap`. NaN in the input gives NaN.

    Raises
    ------
    ValueError
        For tensors that do not fit.
    SolveError
        If there is no solution. An ill-conditioned matrix draws a `LinAlgWarning`.

    Examples
    --------
    >>> import torch
    >>> b = torch.tensor([2.0, 9.0], requires_grad=True)
    >>> hone.torch.solve(torch.tensor([[2.0, 0.0], [1.0, 4.0]]), b).sum().backward()
    >>> b.grad
    tensor([0.3750, 0.2500])
    """
    require_no_operation(options)
    for name, tensor in (("a", a), ("b", b)):
        if not isinstance(tensor, torch.Tensor):
            raise TypeError(f"{name} must be a tensor: for arrays, call hone.solve")
        if tensor.device.type != "cpu" or tensor.layout != torch.strided:
            raise ValueError(f"{name} must be a dense tensor on the CPU: use .to_dense().cpu()")
    scalars = (torch.float32, torch.float64, torch.complex64, torch.complex128)
    if a.dtype != b.dtype or a.dtype not in scalars:
        raise ValueError(f"a is {a.dtype} and b is {b.dtype}: cast both to one of {scalars}")
    require_square(_array(a))
    factors = FactoredStack(_array(a), None, True, options)
    if b.ndim == 1 or b.shape == a.shape[:-1]:
        return _Solve.apply(a, b.unsqueeze(-1), factors, False).squeeze(-1)
    return _Solve.apply(a, b, factors, False)


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    """X = A⁻¹B, or A⁻ᴴB. A is saved, so that PyTorch refuses a gradient once it has changed."""

    @staticmethod
    def forward(
        context: Any, a: torch.Tensor, b: torch.Tensor, factors: FactoredStack, adjoint: bool
    ) -> torch.Tensor:
        operation = "adjoint" if adjoint else "none"
        x = torch.from_numpy(factors.solve(_array(b), operation, False, False))
        context.save_for_backward(a, x)
        context.factors, context.adjoint = factors, adjoint
        return x

    @staticmethod
    def backward(context: Any, of_x: torch.Tensor) -> tuple[Any, ...]:
        """With X̄ for the gradient of X = A⁻¹B, the others are B̄ = A⁻ᴴX̄ and Ā = −B̄ Xᴴ."""
        a, x = context.saved_tensors
        of_b = _Solve.apply(a, of_x, context.factors, not context.adjoint)
        if not context.needs_input_grad[0]:
            return None, of_b, None, None
        return (-x @ of_b.mH if context.adjoint else -of_b @ x.mH), of_b, None, None


def _array(tensor: torch.Tensor) -> Array:
    array: Array = tensor.numpy(force=True)
    return array
