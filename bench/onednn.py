"""The rate of oneDNN's GEMM through PyTorch, whose operands are rounded beforehand."""

import statistics
import timeit
from collections.abc import Callable

import torch

ORDER = 4096


def print_rate(precision: str, product: Callable[[], object]) -> None:
    seconds = statistics.median(timeit.repeat(product, number=1, repeat=7))
    print(f"gemm {precision} n={ORDER}, oneDNN: {2e-9 * ORDER**3 / seconds:.0f} Gop/s")


if torch.ops.mkldnn._is_mkldnn_bf16_supported():
    a, b, c = (torch.rand(ORDER, ORDER).bfloat16() for _ in range(3))
    print_rate("bf16", lambda: torch.mm(a, b, out=c))
else:
    print("oneDNN has no BF16 product for this processor, so its FP32 one stands in.")
    # Ordinary FP32 tensors would go to the BLAS.
    a, b = (torch.rand(ORDER, ORDER).to_mkldnn() for _ in range(2))
    print_rate("fp32", lambda: torch.nn.functional.linear(a, b))
