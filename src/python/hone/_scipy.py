"""SciPy's own solvers. They are bound at import, since a program may put hone's in their place."""

from scipy.linalg import cho_solve, lstsq, lu_factor, lu_solve, solve

__all__ = ["cho_solve", "lstsq", "lu_factor", "lu_solve", "solve"]
