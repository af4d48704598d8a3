! From a project with no C++ of its own. tests/released has every call.
program consumer
  use hone
  implicit none
  double precision :: a(2, 2) = reshape([4, 2, 1, 3], [2, 2]), b(2) = [6, 8], x(2)
  complex(kind(1d0)) :: s(2, 2) = reshape([(2, 1), (0, 1), (0, 0), (3, 0)], [2, 2]), z(2)
  type(hone_factors) :: f
  integer :: info

  call hone_dgesv(2, 1, a, 2, b, 2, x, 2, info)
  if (info /= hone_ok .or. any(abs(x - [1, 2]) > 1d-15)) error stop 'wrong'
  call hone_zsysv('L', 2, 1, s, 2, s(:, 1), 2, z, 2, info)
  if (info /= hone_ok .or. any(abs(z - [1, 0]) > 1d-15)) error stop 'wrong for zsysv'

  ! [4] becomes [4 2; 2 5], which stays as it is when [2, 2] cannot be taken from it.
  call hone_dcholesky('L', 1, a, 2, f, info)
  call hone_dmodify(f, hone_append, 1, [2d0, 5d0], 2, info)
  call hone_dmodify(f, hone_subtract, 1, [2d0, 2d0], 2, info)
  if (info /= hone_not_positive_definite) error stop 'a downdate went too far'
  call hone_dextract(f, hone_lower, a, 2, info)
  if (info /= hone_ok .or. any(abs(a - reshape([2, 1, 0, 2], [2, 2])) > 0)) error stop 'wrong factor'
  call hone_free(f)
end program
