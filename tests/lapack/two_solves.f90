! Knows nothing of hone. Solves with dgesv, then again with its factors, and prints both errors.
program two_solves
  implicit none
  integer, parameter :: n = 1200
  double precision, allocatable :: a(:, :)
  double precision :: first(n), second(n)
  integer :: pivots(n), info, i

  allocate(a(n, n))
  call random_init(.true., .true.)
  call random_number(a)
  a = anint(8 * a) - 4
  do i = 1, n
    a(i, n + 1 - i) = 8 * n
  end do
  first = sum(a, 2)
  second = 2 * first

  call dgesv(n, 1, a, n, pivots, first, n, info)
  if (info /= 0) error stop
  call dgetrs('N', n, 1, a, n, pivots, second, n, info)
  if (info /= 0) error stop
  print *, sum(abs(first - 1)) / n, sum(abs(second - 2)) / n
end program
