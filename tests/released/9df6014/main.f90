! The calls of the Fortran module, on matrices whose answers are known by hand.
program consumer
  use hone
  implicit none
  integer, parameter :: dp = kind(1d0)
  ! K = L L' with L = [2 0; 1 3], and K [1; 2] = b.
  real(dp), parameter :: k(2, 2) = reshape([4, 2, 2, 10], [2, 2]), b(2) = [8, 22]
  integer :: info

  call solves()
  call factors()
  call fit_and_batch()

contains

  subroutine require(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds .or. info /= hone_ok) error stop what
  end subroutine

  subroutine solves()
    type(hone_report) :: report
    real(dp) :: x(2)
    real :: single(2)
    complex :: single_complex(2)
    call hone_dgesv(2, 1, k, 2, b, 2, x, 2, info, hone_options(), report)
    call require(report%error_estimate > 0 .and. report%error_estimate < 1d-13, 'estimate')
    call hone_ssysv('U', 2, 1, -real(k), 2, real(b), 2, single, 2, info)
    call require(all(abs(single + [1, 2]) < 1e-6), 'ssysv')
    call hone_cgels('N', 2, 2, 1, cmplx(0, real(k)), 2, cmplx(real(b)), 2, single_complex, 2, info)
    call require(abs(single_complex(2) - (0, -2)) < 1e-5, 'cgels')
  end subroutine

  subroutine factors()
    type(hone_factors) :: f
    real(dp) :: value, error, l(2, 2), x(2)
    complex(dp) :: sign
    integer :: rows(2)
    call hone_dcholesky('L', 2, k, 2, f, info, hone_options(determinant_tolerance=1d-3))
    call hone_dlog_determinant(f, value, info, error=error, tolerance=1d-3)
    call require(abs(value - log(36d0)) <= error .and. error <= 1d-3, 'determinant')
    call hone_dextract(f, hone_lower, l, 2, info)
    call require(all(abs(l - reshape([2, 1, 0, 3], [2, 2])) < 1d-14), 'extract')
    call hone_dapply(f, hone_solve_lower, 'N', 1, b, 2, x, 2, info)
    call require(all(abs(x - [4, 6]) < 1d-14), 'apply')
    call hone_free(f)
    call hone_zlu(2, cmplx(reshape([0, 1, 1, 1], [2, 2]), kind=dp), 2, f, info)
    call hone_zlog_determinant(f, value, info, sign)
    call require(abs(sign + 1) < 1d-14, 'sign')
    call hone_row_order(f, 2, rows, info)
    call require(all(rows == [2, 1]), 'rows')
    call hone_free(f)
  end subroutine

  subroutine fit_and_batch()
    real(dp) :: x(2, 1, 2)
    real :: mean(1), errors(1), norm
    integer :: statuses(2)
    ! The mean of b with weights 6 and 1 is 10. A ridge of 3 makes it 7.
    call hone_sregress(2, 1, [1., 1.], 2, real(b), mean, info, weights=[6., 1.], &
      residual_norm=norm, standard_errors=errors)
    call require(abs(norm**2 - 168) < 1e-3 .and. abs(errors(1)**2 - 24) < 1e-4, 'statistics')
    call hone_sregress(2, 1, [1., 1.], 2, real(b), mean, info, 3., [6., 1.])
    call require(abs(mean(1) - 7) < 1e-5, 'ridge')
    call hone_dposv_batch('L', 2, 2, 1, [k, 2 * k], [b, b], x, statuses, info)
    call require(all(statuses == hone_ok) .and. all(abs(x(2, 1, :) - [2, 1]) < 1d-14), 'batch')
  end subroutine
end program
