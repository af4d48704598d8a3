"""Dense solvers that factor in low precision and refine to the accuracy of your arrays.

solve, lstsq, lu_factor, lu_solve, cho_factor, cho_solve
    Stand in for those of `scipy.linalg`. Any other name of that module is here as SciPy's own.
patch, unpatch
    Send the solves of NumPy and SciPy to hone, as `python -m hone script.py` does.
Lu, Cholesky, Qr
    Factor once and solve often. They also give determinants, and the factors themselves.
regress
    Least squares with weights, a ridge and standard errors.
torch.solve
    A solve for PyTorch, with gradients.
round_to, gemm, nn
    Narrow number formats, products in them, and a network that trains on those.
"""

import importlib as _importlib
import typing as _typing

import scipy.linalg as _linalg
from numpy.linalg import LinAlgError
from scipy.linalg import LinAlgWarning

from . import _hone, _threads, nn
from ._factor import cho_factor, cho_solve, lu_factor, lu_solve
from ._kept import Cholesky, LogDeterminant, Lu, Qr
from ._lazy import LazyArray
from ._lstsq import lstsq
from ._numbers import gemm, round_to
from ._options import Options, Progress
from ._patch import patch, unpatch
from ._plain import CholeskyFactors, LuFactors, QrFactors
from ._regress import Regression, regress
from ._report import Attempt, ColumnReport, Report
from ._solve import solve
from ._verdict import SolveError

__version__: str = _hone.version

__all__ = [
    "Attempt",
    "Cholesky",
    "CholeskyFactors",
    "ColumnReport",
    "LazyArray",
    "LinAlgError",
    "LinAlgWarning",
    "LogDeterminant",
    "Lu",
    "LuFactors",
    "Options",
    "Progress",
    "Qr",
    "QrFactors",
    "Regression",
    "Report",
    "SolveError",
    "cho_factor",
    "cho_solve",
    "gemm",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "nn",
    "patch",
    "regress",
    "round_to",
    "solve",
    "unpatch",
]

# Pickles name these, and so must not depend on the files that they are in.
for _pickled in (Lu, Cholesky, Qr, CholeskyFactors):
    _pickled.__module__ = __name__

_threads.register()


def __getattr__(name: str) -> _typing.Any:
    if name == "torch":
        return _importlib.import_module(".torch", __name__)
    if name in _linalg.__all__:
        return getattr(_linalg, name)
    raise AttributeError(f"neither hone nor scipy.linalg has {name!r}: help(hone) lists the names")
