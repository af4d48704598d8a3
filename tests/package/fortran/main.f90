! A report that has grown, from a project with no C++ of its own. The rest is in tests/released.
program consumer
  use hone
  implicit none

  real(kind(1d0)) :: a(2, 2) = reshape([4, 2, 1, 3], [2, 2]), x(2)
  type(hone_report) :: report
  integer :: info

  call hone_dgesv(2, 1, a, 2, [6d0, 8d0], 2, x, 2, info, hone_options(), report)
  if (info /= 0) error stop 'status'
  if (.not. (report%error_estimate > 0 .and. report%error_estimate < 1d-13)) error stop 'estimate'
end program
