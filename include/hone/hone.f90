! The solvers for Fortran. Link the CMake target hone::fortran, or compile this file and link libhone.
!
! Each subroutine is the function of hone.h, with default integers for the sizes, and its code in
! info. Options and a report are optional, and come last.
module hone
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: hone_dgesv, hone_dposv, hone_dgels, hone_zgesv, hone_zposv, hone_zgels
  public :: hone_dlu, hone_dcholesky, hone_dqr, hone_zlu, hone_zcholesky, hone_zqr
  public :: hone_dsolve, hone_zsolve, hone_dupdate, hone_zupdate, hone_free
  public :: hone_status_name, hone_last_error

  ! From -1 to -99, argument number -info is illegal.
  integer, parameter, public :: hone_ok = 0, hone_ill_conditioned = 1, hone_rank_deficient = 2, &
    hone_not_converged = 3, hone_not_positive_definite = 4, hone_singular = 5, hone_non_finite = 6, &
    hone_misuse = -100, hone_out_of_memory = -101, hone_internal_error = -102

  integer, parameter, public :: hone_automatic = 0, hone_int16 = 1, hone_bf16 = 2, hone_fp16 = 3, &
    hone_tf32 = 4, hone_fp21 = 5, hone_bf16x3 = 6, hone_fp16x3 = 7, hone_fp32 = 8, hone_fp64 = 9

  ! With borrow, A must be contiguous and have the target attribute.
  type, bind(c), public :: hone_options
    integer(c_int) :: precision = 0, no_fallback = 0, full_accuracy = 0, max_steps = 0
    integer(c_int) :: threads = 0, borrow = 0
    real(c_double) :: tolerance = 0, rank_tolerance = 0
    integer(c_int) :: sampled_check = 0
  end type

  type, bind(c), public :: hone_report
    integer(c_int) :: status, precision, steps, attempts
    integer(c_int64_t) :: rank
    real(c_double) :: backward_error, componentwise_error, forward_error, condition, shift
    real(c_double) :: error_estimate
    integer(c_int) :: sampled_check = 0
  end type

  ! Give each to hone_free once.
  type, public :: hone_factors
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  integer, parameter :: wide = c_int64_t

  ! Elements are of assumed type, so that one interface serves the real and the complex function.
  abstract interface
    integer(c_int) function gesv_in_c(n, nrhs, a, lda, b, ldb, x, ldx, options, report) &
        bind(c)
      import
      integer(wide), value :: n, nrhs, lda, ldb, ldx
      type(*) :: a(*), b(*), x(*)
      type(hone_options), optional :: options
      type(hone_report), optional :: report
    end function

    integer(c_int) function posv_in_c(uplo, n, nrhs, a, lda, b, ldb, x, ldx, options, report) &
        bind(c)
      import
      integer(c_signed_char), value :: uplo
      integer(wide), value :: n, nrhs, lda, ldb, ldx
      type(*) :: a(*), b(*), x(*)
      type(hone_options), optional :: options
      type(hone_report), optional :: report
    end function

    integer(c_int) function gels_in_c(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, options, report) &
        bind(c)
      import
      integer(c_signed_char), value :: trans
      integer(wide), value :: m, n, nrhs, lda, ldb, ldx
      type(*) :: a(*), b(*), x(*)
      type(hone_options), optional :: options
      type(hone_report), optional :: report
    end function

    integer(c_int) function lu_in_c(n, a, lda, options, made) bind(c)
      import
      integer(wide), value :: n, lda
      type(*) :: a(*)
      type(hone_options), optional :: options
      type(c_ptr) :: made
    end function

    integer(c_int) function cholesky_in_c(uplo, n, a, lda, options, made) bind(c)
      import
      integer(c_signed_char), value :: uplo
      integer(wide), value :: n, lda
      type(*) :: a(*)
      type(hone_options), optional :: options
      type(c_ptr) :: made
    end function

    integer(c_int) function qr_in_c(m, n, a, lda, options, made) bind(c)
      import
      integer(wide), value :: m, n, lda
      type(*) :: a(*)
      type(hone_options), optional :: options
      type(c_ptr) :: made
    end function

    integer(c_int) function solve_in_c(handle, trans, nrhs, b, ldb, x, ldx, report) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_signed_char), value :: trans
      integer(wide), value :: nrhs, ldb, ldx
      type(*) :: b(*), x(*)
      type(hone_report), optional :: report
    end function

    integer(c_int) function update_in_c(handle, a, lda) bind(c)
      import
      type(c_ptr), value :: handle
      integer(wide), value :: lda
      type(*) :: a(*)
    end function
  end interface

  procedure(gesv_in_c), bind(c, name='hone_dgesv_with_v2') :: c_dgesv
  procedure(gesv_in_c), bind(c, name='hone_zgesv_with_v2') :: c_zgesv
  procedure(posv_in_c), bind(c, name='hone_dposv_with_v2') :: c_dposv
  procedure(posv_in_c), bind(c, name='hone_zposv_with_v2') :: c_zposv
  procedure(gels_in_c), bind(c, name='hone_dgels_with_v2') :: c_dgels
  procedure(gels_in_c), bind(c, name='hone_zgels_with_v2') :: c_zgels
  procedure(lu_in_c), bind(c, name='hone_dlu_v2') :: c_dlu
  procedure(lu_in_c), bind(c, name='hone_zlu_v2') :: c_zlu
  procedure(cholesky_in_c), bind(c, name='hone_dcholesky_v2') :: c_dcholesky
  procedure(cholesky_in_c), bind(c, name='hone_zcholesky_v2') :: c_zcholesky
  procedure(qr_in_c), bind(c, name='hone_dqr_v2') :: c_dqr
  procedure(qr_in_c), bind(c, name='hone_zqr_v2') :: c_zqr
  procedure(solve_in_c), bind(c, name='hone_dsolve_v2') :: c_dsolve
  procedure(solve_in_c), bind(c, name='hone_zsolve_v2') :: c_zsolve
  procedure(update_in_c), bind(c, name='hone_dupdate') :: c_dupdate
  procedure(update_in_c), bind(c, name='hone_zupdate') :: c_zupdate

  interface
    subroutine c_free(handle) bind(c, name='hone_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    type(c_ptr) function c_status_name(code) bind(c, name='hone_status_name')
      import
      integer(c_int), value :: code
    end function

    type(c_ptr) function c_last_error() bind(c, name='hone_last_error')
      import
    end function

    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine hone_dgesv(n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_double), intent(in) :: a(lda, *), b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_dgesv(int(n, wide), int(nrhs, wide), a, int(lda, wide), b, int(ldb, wide), x, &
      int(ldx, wide), options, report)
  end subroutine

  subroutine hone_zgesv(n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_double_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_zgesv(int(n, wide), int(nrhs, wide), a, int(lda, wide), b, int(ldb, wide), x, &
      int(ldx, wide), options, report)
  end subroutine

  subroutine hone_dposv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_double), intent(in) :: a(lda, *), b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_dposv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_zposv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_double_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_zposv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_dgels(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: trans
    integer, intent(in) :: m, n, nrhs, lda, ldb, ldx
    real(c_double), intent(in) :: a(lda, *), b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_dgels(letter(trans), int(m, wide), int(n, wide), int(nrhs, wide), a, &
      int(lda, wide), b, int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_zgels(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: trans
    integer, intent(in) :: m, n, nrhs, lda, ldb, ldx
    complex(c_double_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_zgels(letter(trans), int(m, wide), int(n, wide), int(nrhs, wide), a, &
      int(lda, wide), b, int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_dlu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    real(c_double), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_dlu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_zlu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_zlu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_dcholesky(uplo, n, a, lda, factors, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: n, lda
    real(c_double), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_dcholesky(letter(uplo), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_zcholesky(uplo, n, a, lda, factors, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: n, lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_zcholesky(letter(uplo), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_dqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    real(c_double), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_dqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_zqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_zqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_dsolve(factors, trans, nrhs, b, ldb, x, ldx, info, report)
    type(hone_factors), intent(in) :: factors
    character, intent(in) :: trans
    integer, intent(in) :: nrhs, ldb, ldx
    real(c_double), intent(in) :: b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_report), intent(out), optional :: report
    info = c_dsolve(factors%handle, letter(trans), int(nrhs, wide), b, int(ldb, wide), x, &
      int(ldx, wide), report)
  end subroutine

  subroutine hone_zsolve(factors, trans, nrhs, b, ldb, x, ldx, info, report)
    type(hone_factors), intent(in) :: factors
    character, intent(in) :: trans
    integer, intent(in) :: nrhs, ldb, ldx
    complex(c_double_complex), intent(in) :: b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_report), intent(out), optional :: report
    info = c_zsolve(factors%handle, letter(trans), int(nrhs, wide), b, int(ldb, wide), x, &
      int(ldx, wide), report)
  end subroutine

  subroutine hone_dupdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    real(c_double), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_dupdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_zupdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_zupdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_free(factors)
    type(hone_factors), intent(inout) :: factors
    call c_free(factors%handle)
    factors%handle = c_null_ptr
  end subroutine

  function hone_status_name(info) result(name)
    integer, intent(in) :: info
    character(:), allocatable :: name
    name = from_c(c_status_name(int(info, c_int)))
  end function

  function hone_last_error() result(reason)
    character(:), allocatable :: reason
    reason = from_c(c_last_error())
  end function

  ! A number, since gfortran 12 passes a character to these functions wrongly.
  integer(c_signed_char) function letter(given)
    character, intent(in) :: given
    letter = iachar(given, c_signed_char)
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function
end module
