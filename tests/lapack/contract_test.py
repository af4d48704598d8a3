"""What each routine of libhone_lapack leaves in its arguments, beside the system's LAPACK."""

import ctypes
import itertools
import os
import unittest

import numpy as np
import scipy.linalg

os.environ.update(HONE_LAPACK_FACTORS="unused", HONE_LAPACK_SIZES="all")
HONE = ctypes.CDLL(os.environ["HONE_LAPACK"])
LAPACK = ctypes.CDLL("liblapack.so.3")

N, NRHS, LEADING = 130, 2, 137
PADDING = 77
SCALARS = {"d": np.float64, "z": np.complex128}
# √n ε times a condition number of at most 20.
TOLERANCE = 20 * np.sqrt(N) * np.finfo(float).eps


def call(library, routine, *arguments):
    """Passes the arguments as Fortran does, and returns `info`."""
    info = np.array(-99, np.int32)
    arrays = [np.array(x, np.int32) if isinstance(x, int) else x for x in (*arguments, info)]
    pointers = [x if isinstance(x, bytes) else ctypes.c_void_p(x.ctypes.data) for x in arrays]
    lengths = [ctypes.c_size_t(1) for x in arguments if isinstance(x, bytes)]
    library[f"{routine}_"](*pointers, *lengths)
    return int(info)


def integers(rows, cols, letter):
    real, imaginary = np.random.default_rng([rows, cols]).integers(-8, 9, (2, rows, cols))
    return real + 1j * imaginary if letter == "z" else real.astype(float)


def definite(letter):
    half = integers(N, N, letter)
    return half + half.conj().T + 8 * N * np.eye(N)


def padded(matrix):
    array = np.full((LEADING, matrix.shape[1]), PADDING, matrix.dtype, order="F")
    array[: len(matrix)] = matrix
    return array


def triangle(uplo):
    lower = np.tri(N, dtype=bool)
    return lower if uplo.upper() == b"L" else lower.T


def mixed(library, letter, a, b, uplo=None):
    """Returns info, iter, X and the residuals."""
    x = padded(np.zeros_like(b[:N]))
    pivots, iterations = np.zeros(N, np.int32), np.array(-99, np.int32)
    single = np.complex64 if letter == "z" else np.float32
    work = [np.full(N * NRHS, PADDING, a.dtype), np.zeros(N * (N + NRHS), single)]
    work += [np.zeros(N)] * (letter == "z")
    system = (uplo, N, NRHS, a, LEADING) if uplo else (N, NRHS, a, LEADING, pivots)
    routine = ("zc" if letter == "z" else "ds") + ("posv" if uplo else "gesv")
    info = call(library, routine, *system, b, LEADING, x, LEADING, *work, iterations)
    return info, int(iterations), x, work[0].reshape(NRHS, N).T


class Contract(unittest.TestCase):
    def assert_holds(self, array, expected):
        error = np.linalg.norm(array[: len(expected)] - expected)
        self.assertLess(error, TOLERANCE * np.linalg.norm(expected))
        self.assertTrue((array[N:] == PADDING).all())

    def test_gesv(self):
        for letter in SCALARS:
            matrix, x = np.roll(definite(letter), 3, 0), integers(N, NRHS, letter)
            a, b, pivots = padded(matrix), padded(matrix @ x), np.zeros(N, np.int32)
            self.assertEqual(
                call(HONE, f"{letter}gesv", N, NRHS, a, LEADING, pivots, b, LEADING), 0
            )
            self.assert_holds(b, x)
            self.assertTrue(np.isnan(a[:N]).all() and (a[N:] == PADDING).all())
            self.assertEqual(list(pivots - 1), list(scipy.linalg.lu_factor(matrix)[1]))

    def test_posv_keeps_to_its_triangle(self):
        for letter, uplo in itertools.product(SCALARS, (b"L", b"u")):
            matrix, x = definite(letter), integers(N, NRHS, letter)
            a, b = padded(np.where(triangle(uplo), matrix, PADDING)), padded(matrix @ x)
            self.assertEqual(call(HONE, f"{letter}posv", uplo, N, NRHS, a, LEADING, b, LEADING), 0)
            self.assert_holds(b, x)
            expected = padded(np.where(triangle(uplo), np.nan, PADDING))
            self.assertTrue(np.array_equal(a, expected, equal_nan=True))

    def test_gels_agrees_with_lapack_in_every_shape(self):
        for letter, shape, adjoint in itertools.product(SCALARS, [(N, 20), (20, N)], (False, True)):
            trans = b"N" if not adjoint else b"C" if letter == "z" else b"T"
            unknowns = shape[0] if adjoint else shape[1]
            results = []
            for library in (HONE, LAPACK):
                a, b = padded(integers(*shape, letter)), padded(integers(N, NRHS, letter))
                work = np.zeros(N * N, a.dtype)
                arguments = (trans, *shape, NRHS, a, LEADING, b, LEADING, work, len(work))
                self.assertEqual(call(library, f"{letter}gels", *arguments), 0)
                self.assertEqual(np.isnan(a[: shape[0]]).all(), library is HONE)
                results.append((b, np.linalg.norm(b[unknowns:N], axis=0), work[0]))
            (ours, our_norms, our_size), (theirs, their_norms, their_size) = results
            self.assert_holds(ours, theirs[:unknowns])
            np.testing.assert_allclose(our_norms, their_norms, rtol=TOLERANCE)
            self.assertEqual(our_size, their_size)

    def test_a_workspace_query_changes_nothing(self):
        matrix = integers(N, 20, "d")
        a, b, work = padded(matrix), padded(matrix), np.zeros(1)
        self.assertEqual(call(HONE, "dgels", b"N", N, 20, 20, a, LEADING, b, LEADING, work, -1), 0)
        self.assertGreaterEqual(work[0], 40)
        self.assertTrue(np.array_equal(a[:N], matrix) and np.array_equal(b[:N], matrix))

    def test_mixed_drivers_leave_a_and_b(self):
        for letter, uplo in itertools.product(SCALARS, (None, b"L", b"U")):
            matrix, x = definite(letter), integers(N, NRHS, letter)
            given = np.where(triangle(uplo), matrix, np.nan) if uplo else matrix
            a, b = padded(given), padded(matrix @ x)
            info, iterations, found, residuals = mixed(HONE, letter, a, b, uplo)
            self.assertEqual(info, 0)
            self.assertIn(iterations, range(31))
            self.assertLess(abs(residuals).max(), TOLERANCE * abs(b).max())
            self.assert_holds(found, x)
            self.assertTrue(np.array_equal(a, padded(given), equal_nan=True))
            self.assertTrue(np.array_equal(b, padded(matrix @ x)))

    def test_fp64_factors_are_lapacks_and_make_iter_negative(self):
        basis = np.linalg.qr(integers(N, N, "d"))[0]
        matrix = basis * np.logspace(0, -12, N) @ basis.T
        ours, theirs, b = padded(matrix), padded(matrix), padded(integers(N, NRHS, "d"))
        info, iterations, *_ = mixed(HONE, "d", ours, b)
        self.assertEqual((info, iterations), mixed(LAPACK, "d", theirs, b)[:2])
        self.assertLess(iterations, 0)
        self.assertTrue(np.array_equal(ours, theirs))

    def test_a_diagonal_that_is_not_real_is_ignored_as_in_lapack(self):
        matrix, x = definite("z"), integers(N, NRHS, "z")
        a, b = padded(matrix + 1e9j * np.eye(N)), padded(matrix @ x)
        self.assertEqual(call(HONE, "zposv", b"L", N, NRHS, a, LEADING, b, LEADING), 0)
        self.assert_holds(b, x)

    def test_info_is_lapacks(self):
        for letter in SCALARS:
            matrix, b = definite(letter), padded(integers(N, NRHS, letter))
            matrix[:, 40] = matrix[40] = 0
            pivots = np.zeros(N, np.int32)
            general = (N, NRHS, padded(matrix), LEADING, pivots, b, LEADING)
            self.assertEqual(call(HONE, f"{letter}gesv", *general), 41)
            self.assertEqual(mixed(HONE, letter, padded(matrix), b)[:2], (41, -3))
            matrix[40, 40] = -1e-9
            hermitian = (b"L", N, NRHS, padded(matrix), LEADING, b, LEADING)
            self.assertEqual(call(HONE, f"{letter}posv", *hermitian), 41)
            self.assertEqual(mixed(HONE, letter, padded(matrix), b, b"U")[:2], (41, -3))


if __name__ == "__main__":
    unittest.main()
