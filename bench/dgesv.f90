! Knows nothing of hone. Prints the seconds that dgesv takes on a new matrix, and the largest error.
program time_dgesv
  use iso_fortran_env, only: int64
  implicit none
  integer, parameter :: n = 8000
  double precision, allocatable :: a(:, :)
  double precision :: b(n)
  integer :: pivots(n), info
  integer(int64) :: start, finish, rate

  allocate(a(n, n))
  call random_number(a)
  a = 2 * a - 1
  b = sum(a, 2)

  call system_clock(start, rate)
  call dgesv(n, 1, a, n, pivots, b, n, info)
  call system_clock(finish)
  if (info /= 0) error stop
  print *, dble(finish - start) / rate, maxval(abs(b - 1))
end program
