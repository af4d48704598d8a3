"""The rate of oneDNN's BF16 GEMM through PyTorch, whose operands are rounded beforehand."""

import statistics
import timeit

import torch

ORDER = 4096

a, b, c = (torch.rand(ORDER, ORDER).bfloat16() for _ in range(3))
seconds = statistics.median(timeit.repeat(lambda: torch.mm(a, b, out=c), number=1, repeat=7))
print(f"\ngemm bf16 n={ORDER}, oneDNN: {2e-9 * ORDER**3 / seconds:.0f} Gop/s")
