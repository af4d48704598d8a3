! Every subroutine of the module, on systems whose solutions are small whole numbers.
program consumer
  use hone
  implicit none

  integer, parameter :: dp = kind(1d0)
  complex(dp), parameter :: i = (0, 1)
  ! Every condition number here is below 10, and the test allows a backward error of 10u.
  real(dp), parameter :: limit = 1d-13
  real(dp) :: a(2, 2) = reshape([4, 2, 1, 3], [2, 2]), x(2)
  complex(dp) :: az(2, 2) = reshape([4 + 0*i, -i, i, 3 + 0*i], [2, 2]), bz(2) = [3 + 0*i, 2*i], z(2)
  type(hone_report) :: report
  type(hone_factors) :: factors
  integer :: info

  call hone_dgesv(2, 1, a, 2, [6d0, 8d0], 2, x, 2, info)
  call expect_real('dgesv')
  call hone_dposv('Upper', 2, 1, a, 2, [6d0, 7d0], 2, x, 2, info)
  call expect_real('dposv')
  call hone_dgels('T', 2, 2, 1, a, 2, [8d0, 7d0], 2, x, 2, info, &
    hone_options(precision=hone_fp16, no_fallback=1), report)
  call expect_real('dgels')
  if (report%precision /= hone_fp16 .or. report%rank /= 2) error stop 'report'

  call hone_zgesv(2, 1, az, 2, bz, 2, z, 2, info)
  call expect_complex('zgesv')
  call hone_zposv('L', 2, 1, az, 2, bz, 2, z, 2, info)
  call expect_complex('zposv')
  call hone_zgels('C', 2, 2, 1, az, 2, bz, 2, z, 2, info)
  call expect_complex('zgels')

  call hone_dlu(2, 2*a, 2, factors, info)
  call hone_dupdate(factors, a, 2, info)
  call solve_real('dlu', 'T', [8d0, 7d0])
  call hone_dcholesky('L', 2, a, 2, factors, info)
  call solve_real('dcholesky', 'N', [8d0, 8d0])
  call hone_dqr(2, 2, a, 2, factors, info)
  call solve_real('dqr', 'N', [6d0, 8d0])

  call hone_zlu(2, 2*az, 2, factors, info)
  call hone_zupdate(factors, az, 2, info)
  call solve_complex('zlu')
  call hone_zcholesky('U', 2, az, 2, factors, info)
  call solve_complex('zcholesky')
  call hone_zqr(2, 2, az, 2, factors, info)
  call solve_complex('zqr')

  call hone_dgesv(2, 1, 0*a, 2, [6d0, 8d0], 2, x, 2, info)
  if (info /= hone_singular .or. hone_status_name(info) /= 'singular') error stop 'singular'
  call hone_dgesv(2, 1, a, 1, [6d0, 8d0], 2, x, 2, info)
  if (info /= -4 .or. index(hone_last_error(), 'argument 4') == 0) error stop 'illegal argument'

contains

  subroutine expect_real(name)
    character(*), intent(in) :: name
    if (info /= hone_ok .or. .not. all(abs(x - [1, 2]) < limit)) error stop name
    x = 0
  end subroutine

  subroutine expect_complex(name)
    character(*), intent(in) :: name
    if (info /= hone_ok .or. .not. all(abs(z - [1 + 0*i, i]) < limit)) error stop name
    z = 0
  end subroutine

  subroutine solve_real(name, trans, b)
    character(*), intent(in) :: name, trans
    real(dp), intent(in) :: b(2)
    call hone_dsolve(factors, trans, 1, b, 2, x, 2, info)
    call expect_real(name)
    call hone_free(factors)
  end subroutine

  subroutine solve_complex(name)
    character(*), intent(in) :: name
    call hone_zsolve(factors, 'N', 1, bz, 2, z, 2, info)
    call expect_complex(name)
    call hone_free(factors)
  end subroutine
end program
