! The solvers for Fortran. Link the CMake target hone::fortran, or compile this file and link libhone.
!
! Each subroutine is the function of hone.h, with default integers for the sizes, and its code in
! info. What is optional comes after that. A batch has no gaps, and so no strides.
module hone
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: hone_sgesv, hone_dgesv, hone_cgesv, hone_zgesv
  public :: hone_sposv, hone_dposv, hone_cposv, hone_zposv
  public :: hone_ssysv, hone_dsysv, hone_csysv, hone_zsysv, hone_chesv, hone_zhesv
  public :: hone_sgels, hone_dgels, hone_cgels, hone_zgels
  public :: hone_sregress, hone_dregress, hone_cregress, hone_zregress
  public :: hone_sgesv_batch, hone_dgesv_batch, hone_cgesv_batch, hone_zgesv_batch
  public :: hone_sposv_batch, hone_dposv_batch, hone_cposv_batch, hone_zposv_batch
  public :: hone_slu, hone_dlu, hone_clu, hone_zlu
  public :: hone_scholesky, hone_dcholesky, hone_ccholesky, hone_zcholesky
  public :: hone_sqr, hone_dqr, hone_cqr, hone_zqr
  public :: hone_ssolve, hone_dsolve, hone_csolve, hone_zsolve
  public :: hone_supdate, hone_dupdate, hone_cupdate, hone_zupdate
  public :: hone_slog_determinant, hone_dlog_determinant, hone_clog_determinant, hone_zlog_determinant
  public :: hone_sapply, hone_dapply, hone_capply, hone_zapply
  public :: hone_sextract, hone_dextract, hone_cextract, hone_zextract
  public :: hone_smodify, hone_dmodify, hone_cmodify, hone_zmodify
  public :: hone_row_order, hone_free, hone_status_name, hone_last_error

  ! From -1 to -99, argument number -info is illegal.
  integer, parameter, public :: hone_ok = 0, hone_ill_conditioned = 1, hone_rank_deficient = 2, &
    hone_not_converged = 3, hone_not_positive_definite = 4, hone_singular = 5, hone_non_finite = 6, &
    hone_misuse = -100, hone_out_of_memory = -101, hone_internal_error = -102

  integer, parameter, public :: hone_automatic = 0, hone_int16 = 1, hone_bf16 = 2, hone_fp16 = 3, &
    hone_tf32 = 4, hone_fp21 = 5, hone_bf16x3 = 6, hone_fp16x3 = 7, hone_fp32 = 8, hone_fp64 = 9

  ! The actions of hone_?apply, the parts of hone_?extract, and the modifications of hone_?modify.
  integer, parameter, public :: hone_solve = 0, hone_solve_lower = 1, hone_multiply_lower = 2, &
    hone_lower = 0, hone_upper = 1, hone_inverse = 2, hone_add = 0, hone_subtract = 1, hone_append = 2

  ! With borrow, A must be contiguous and have the target attribute.
  type, bind(c), public :: hone_options
    integer(c_int) :: precision = 0, no_fallback = 0, full_accuracy = 0, max_steps = 0
    integer(c_int) :: threads = 0, borrow = 0
    real(c_double) :: tolerance = 0, rank_tolerance = 0
    integer(c_int) :: sampled_check = 0
    real(c_double) :: determinant_tolerance = 0
  end type

  type, bind(c), public :: hone_report
    integer(c_int) :: status, precision, steps, attempts
    integer(c_int64_t) :: rank
    real(c_double) :: backward_error, componentwise_error, forward_error, condition, shift
    real(c_double) :: error_estimate
    integer(c_int) :: sampled_check = 0
    integer(c_int64_t) :: sparse_elements = 0
  end type

  ! Give each to hone_free once.
  type, public :: hone_factors
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  integer, parameter :: wide = c_int64_t

  ! Elements are of assumed type, so that one interface serves all four scalars.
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

    integer(c_int) function regress_in_c(m, n, a, lda, b, ridge, weights, x, residual_norm, &
        standard_errors, covariance, ldc, options, report) bind(c)
      import
      integer(wide), value :: m, n, lda, ldc
      real(c_double), value :: ridge
      type(*) :: a(*), b(*), x(*)
      type(*), optional :: weights(*), residual_norm, standard_errors(*), covariance(*)
      type(hone_options), optional :: options
      type(hone_report), optional :: report
    end function

    integer(c_int) function gesv_batch_in_c(count, n, nrhs, a, lda, stride_a, b, ldb, &
        stride_b, x, ldx, stride_x, statuses, options) bind(c)
      import
      integer(wide), value :: count, n, nrhs, lda, stride_a, ldb, stride_b, ldx, stride_x
      type(*) :: a(*), b(*), x(*)
      integer(c_int) :: statuses(*)
      type(hone_options), optional :: options
    end function

    integer(c_int) function posv_batch_in_c(uplo, count, n, nrhs, a, lda, stride_a, b, ldb, &
        stride_b, x, ldx, stride_x, statuses, options) bind(c)
      import
      integer(c_signed_char), value :: uplo
      integer(wide), value :: count, n, nrhs, lda, stride_a, ldb, stride_b, ldx, stride_x
      type(*) :: a(*), b(*), x(*)
      integer(c_int) :: statuses(*)
      type(hone_options), optional :: options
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

    integer(c_int) function log_determinant_in_c(handle, tolerance, value, sign, error) bind(c)
      import
      type(c_ptr), value :: handle
      real(c_double), value :: tolerance
      real(c_double), optional :: value, error
      type(*), optional :: sign
    end function

    integer(c_int) function apply_in_c(handle, action, trans, nrhs, b, ldb, x, ldx) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: action
      integer(c_signed_char), value :: trans
      integer(wide), value :: nrhs, ldb, ldx
      type(*) :: b(*), x(*)
    end function

    integer(c_int) function extract_in_c(handle, part, to, ldt) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: part
      integer(wide), value :: ldt
      type(*) :: to(*)
    end function

    integer(c_int) function modify_in_c(handle, how, k, v, ldv) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: how
      integer(wide), value :: k, ldv
      type(*) :: v(*)
    end function
  end interface

  procedure(gesv_in_c), bind(c, name='hone_sgesv_with') :: c_sgesv
  procedure(gesv_in_c), bind(c, name='hone_dgesv_with') :: c_dgesv
  procedure(gesv_in_c), bind(c, name='hone_cgesv_with') :: c_cgesv
  procedure(gesv_in_c), bind(c, name='hone_zgesv_with') :: c_zgesv
  procedure(posv_in_c), bind(c, name='hone_sposv_with') :: c_sposv
  procedure(posv_in_c), bind(c, name='hone_dposv_with') :: c_dposv
  procedure(posv_in_c), bind(c, name='hone_cposv_with') :: c_cposv
  procedure(posv_in_c), bind(c, name='hone_zposv_with') :: c_zposv
  procedure(posv_in_c), bind(c, name='hone_ssysv_with') :: c_ssysv
  procedure(posv_in_c), bind(c, name='hone_dsysv_with') :: c_dsysv
  procedure(posv_in_c), bind(c, name='hone_csysv_with') :: c_csysv
  procedure(posv_in_c), bind(c, name='hone_zsysv_with') :: c_zsysv
  procedure(posv_in_c), bind(c, name='hone_chesv_with') :: c_chesv
  procedure(posv_in_c), bind(c, name='hone_zhesv_with') :: c_zhesv
  procedure(gels_in_c), bind(c, name='hone_sgels_with') :: c_sgels
  procedure(gels_in_c), bind(c, name='hone_dgels_with') :: c_dgels
  procedure(gels_in_c), bind(c, name='hone_cgels_with') :: c_cgels
  procedure(gels_in_c), bind(c, name='hone_zgels_with') :: c_zgels
  procedure(regress_in_c), bind(c, name='hone_sregress') :: c_sregress
  procedure(regress_in_c), bind(c, name='hone_dregress') :: c_dregress
  procedure(regress_in_c), bind(c, name='hone_cregress') :: c_cregress
  procedure(regress_in_c), bind(c, name='hone_zregress') :: c_zregress
  procedure(gesv_batch_in_c), bind(c, name='hone_sgesv_batch') :: c_sgesv_batch
  procedure(gesv_batch_in_c), bind(c, name='hone_dgesv_batch') :: c_dgesv_batch
  procedure(gesv_batch_in_c), bind(c, name='hone_cgesv_batch') :: c_cgesv_batch
  procedure(gesv_batch_in_c), bind(c, name='hone_zgesv_batch') :: c_zgesv_batch
  procedure(posv_batch_in_c), bind(c, name='hone_sposv_batch') :: c_sposv_batch
  procedure(posv_batch_in_c), bind(c, name='hone_dposv_batch') :: c_dposv_batch
  procedure(posv_batch_in_c), bind(c, name='hone_cposv_batch') :: c_cposv_batch
  procedure(posv_batch_in_c), bind(c, name='hone_zposv_batch') :: c_zposv_batch
  procedure(lu_in_c), bind(c, name='hone_slu') :: c_slu
  procedure(lu_in_c), bind(c, name='hone_dlu') :: c_dlu
  procedure(lu_in_c), bind(c, name='hone_clu') :: c_clu
  procedure(lu_in_c), bind(c, name='hone_zlu') :: c_zlu
  procedure(cholesky_in_c), bind(c, name='hone_scholesky') :: c_scholesky
  procedure(cholesky_in_c), bind(c, name='hone_dcholesky') :: c_dcholesky
  procedure(cholesky_in_c), bind(c, name='hone_ccholesky') :: c_ccholesky
  procedure(cholesky_in_c), bind(c, name='hone_zcholesky') :: c_zcholesky
  procedure(qr_in_c), bind(c, name='hone_sqr') :: c_sqr
  procedure(qr_in_c), bind(c, name='hone_dqr') :: c_dqr
  procedure(qr_in_c), bind(c, name='hone_cqr') :: c_cqr
  procedure(qr_in_c), bind(c, name='hone_zqr') :: c_zqr
  procedure(solve_in_c), bind(c, name='hone_ssolve') :: c_ssolve
  procedure(solve_in_c), bind(c, name='hone_dsolve') :: c_dsolve
  procedure(solve_in_c), bind(c, name='hone_csolve') :: c_csolve
  procedure(solve_in_c), bind(c, name='hone_zsolve') :: c_zsolve
  procedure(update_in_c), bind(c, name='hone_supdate') :: c_supdate
  procedure(update_in_c), bind(c, name='hone_dupdate') :: c_dupdate
  procedure(update_in_c), bind(c, name='hone_cupdate') :: c_cupdate
  procedure(update_in_c), bind(c, name='hone_zupdate') :: c_zupdate
  procedure(log_determinant_in_c), bind(c, name='hone_slog_determinant') :: c_slog_determinant
  procedure(log_determinant_in_c), bind(c, name='hone_dlog_determinant') :: c_dlog_determinant
  procedure(log_determinant_in_c), bind(c, name='hone_clog_determinant') :: c_clog_determinant
  procedure(log_determinant_in_c), bind(c, name='hone_zlog_determinant') :: c_zlog_determinant
  procedure(apply_in_c), bind(c, name='hone_sapply') :: c_sapply
  procedure(apply_in_c), bind(c, name='hone_dapply') :: c_dapply
  procedure(apply_in_c), bind(c, name='hone_capply') :: c_capply
  procedure(apply_in_c), bind(c, name='hone_zapply') :: c_zapply
  procedure(extract_in_c), bind(c, name='hone_sextract') :: c_sextract
  procedure(extract_in_c), bind(c, name='hone_dextract') :: c_dextract
  procedure(extract_in_c), bind(c, name='hone_cextract') :: c_cextract
  procedure(extract_in_c), bind(c, name='hone_zextract') :: c_zextract
  procedure(modify_in_c), bind(c, name='hone_smodify') :: c_smodify
  procedure(modify_in_c), bind(c, name='hone_dmodify') :: c_dmodify
  procedure(modify_in_c), bind(c, name='hone_cmodify') :: c_cmodify
  procedure(modify_in_c), bind(c, name='hone_zmodify') :: c_zmodify

  interface
    integer(c_int) function c_row_order(handle, n, rows) bind(c, name='hone_row_order')
      import
      type(c_ptr), value :: handle
      integer(wide), value :: n
      integer(wide) :: rows(*)
    end function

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

  subroutine hone_sgesv(n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_float), intent(in) :: a(lda, *), b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_sgesv(int(n, wide), int(nrhs, wide), a, int(lda, wide), b, int(ldb, wide), x, &
      int(ldx, wide), options, report)
  end subroutine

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

  subroutine hone_cgesv(n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_float_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_cgesv(int(n, wide), int(nrhs, wide), a, int(lda, wide), b, int(ldb, wide), x, &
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

  subroutine hone_sposv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_float), intent(in) :: a(lda, *), b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_sposv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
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

  subroutine hone_cposv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_float_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_cposv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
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

  subroutine hone_ssysv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_float), intent(in) :: a(lda, *), b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_ssysv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_dsysv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    real(c_double), intent(in) :: a(lda, *), b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_dsysv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_csysv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_float_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_csysv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_zsysv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_double_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_zsysv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_chesv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_float_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_chesv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_zhesv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs, lda, ldb, ldx
    complex(c_double_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_zhesv(letter(uplo), int(n, wide), int(nrhs, wide), a, int(lda, wide), b, &
      int(ldb, wide), x, int(ldx, wide), options, report)
  end subroutine

  subroutine hone_sgels(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: trans
    integer, intent(in) :: m, n, nrhs, lda, ldb, ldx
    real(c_float), intent(in) :: a(lda, *), b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_sgels(letter(trans), int(m, wide), int(n, wide), int(nrhs, wide), a, &
      int(lda, wide), b, int(ldb, wide), x, int(ldx, wide), options, report)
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

  subroutine hone_cgels(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, info, options, report)
    character, intent(in) :: trans
    integer, intent(in) :: m, n, nrhs, lda, ldb, ldx
    complex(c_float_complex), intent(in) :: a(lda, *), b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    info = c_cgels(letter(trans), int(m, wide), int(n, wide), int(nrhs, wide), a, &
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

  subroutine hone_sregress(m, n, a, lda, b, x, info, ridge, weights, residual_norm, &
      standard_errors, covariance, options, report)
    integer, intent(in) :: m, n, lda
    real(c_float), intent(in) :: a(lda, *), b(*)
    real(c_float), intent(inout) :: x(*)
    integer, intent(out) :: info
    real(c_float), intent(in), optional :: ridge, weights(*)
    real(c_float), intent(out), optional :: residual_norm, standard_errors(*)
    real(c_float), intent(out), optional :: covariance(n, *)
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    real(c_double) :: penalty
    penalty = 0
    if (present(ridge)) penalty = ridge
    info = c_sregress(int(m, wide), int(n, wide), a, int(lda, wide), b, penalty, weights, x, &
      residual_norm, standard_errors, covariance, int(max(n, 1), wide), options, report)
  end subroutine

  subroutine hone_dregress(m, n, a, lda, b, x, info, ridge, weights, residual_norm, &
      standard_errors, covariance, options, report)
    integer, intent(in) :: m, n, lda
    real(c_double), intent(in) :: a(lda, *), b(*)
    real(c_double), intent(inout) :: x(*)
    integer, intent(out) :: info
    real(c_double), intent(in), optional :: ridge, weights(*)
    real(c_double), intent(out), optional :: residual_norm, standard_errors(*)
    real(c_double), intent(out), optional :: covariance(n, *)
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    real(c_double) :: penalty
    penalty = 0
    if (present(ridge)) penalty = ridge
    info = c_dregress(int(m, wide), int(n, wide), a, int(lda, wide), b, penalty, weights, x, &
      residual_norm, standard_errors, covariance, int(max(n, 1), wide), options, report)
  end subroutine

  subroutine hone_cregress(m, n, a, lda, b, x, info, ridge, weights, residual_norm, &
      standard_errors, covariance, options, report)
    integer, intent(in) :: m, n, lda
    complex(c_float_complex), intent(in) :: a(lda, *), b(*)
    complex(c_float_complex), intent(inout) :: x(*)
    integer, intent(out) :: info
    real(c_float), intent(in), optional :: ridge, weights(*)
    real(c_float), intent(out), optional :: residual_norm, standard_errors(*)
    complex(c_float_complex), intent(out), optional :: covariance(n, *)
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    real(c_double) :: penalty
    penalty = 0
    if (present(ridge)) penalty = ridge
    info = c_cregress(int(m, wide), int(n, wide), a, int(lda, wide), b, penalty, weights, x, &
      residual_norm, standard_errors, covariance, int(max(n, 1), wide), options, report)
  end subroutine

  subroutine hone_zregress(m, n, a, lda, b, x, info, ridge, weights, residual_norm, &
      standard_errors, covariance, options, report)
    integer, intent(in) :: m, n, lda
    complex(c_double_complex), intent(in) :: a(lda, *), b(*)
    complex(c_double_complex), intent(inout) :: x(*)
    integer, intent(out) :: info
    real(c_double), intent(in), optional :: ridge, weights(*)
    real(c_double), intent(out), optional :: residual_norm, standard_errors(*)
    complex(c_double_complex), intent(out), optional :: covariance(n, *)
    type(hone_options), intent(in), optional :: options
    type(hone_report), intent(out), optional :: report
    real(c_double) :: penalty
    penalty = 0
    if (present(ridge)) penalty = ridge
    info = c_zregress(int(m, wide), int(n, wide), a, int(lda, wide), b, penalty, weights, x, &
      residual_norm, standard_errors, covariance, int(max(n, 1), wide), options, report)
  end subroutine

  subroutine hone_sgesv_batch(count, n, nrhs, a, b, x, statuses, info, options)
    integer, intent(in) :: count, n, nrhs
    real(c_float), intent(in) :: a(n, n, *), b(n, nrhs, *)
    real(c_float), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_sgesv_batch(int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_dgesv_batch(count, n, nrhs, a, b, x, statuses, info, options)
    integer, intent(in) :: count, n, nrhs
    real(c_double), intent(in) :: a(n, n, *), b(n, nrhs, *)
    real(c_double), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_dgesv_batch(int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_cgesv_batch(count, n, nrhs, a, b, x, statuses, info, options)
    integer, intent(in) :: count, n, nrhs
    complex(c_float_complex), intent(in) :: a(n, n, *), b(n, nrhs, *)
    complex(c_float_complex), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_cgesv_batch(int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_zgesv_batch(count, n, nrhs, a, b, x, statuses, info, options)
    integer, intent(in) :: count, n, nrhs
    complex(c_double_complex), intent(in) :: a(n, n, *), b(n, nrhs, *)
    complex(c_double_complex), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_zgesv_batch(int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_sposv_batch(uplo, count, n, nrhs, a, b, x, statuses, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: count, n, nrhs
    real(c_float), intent(in) :: a(n, n, *), b(n, nrhs, *)
    real(c_float), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_sposv_batch(letter(uplo), int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_dposv_batch(uplo, count, n, nrhs, a, b, x, statuses, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: count, n, nrhs
    real(c_double), intent(in) :: a(n, n, *), b(n, nrhs, *)
    real(c_double), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_dposv_batch(letter(uplo), int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_cposv_batch(uplo, count, n, nrhs, a, b, x, statuses, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: count, n, nrhs
    complex(c_float_complex), intent(in) :: a(n, n, *), b(n, nrhs, *)
    complex(c_float_complex), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_cposv_batch(letter(uplo), int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_zposv_batch(uplo, count, n, nrhs, a, b, x, statuses, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: count, n, nrhs
    complex(c_double_complex), intent(in) :: a(n, n, *), b(n, nrhs, *)
    complex(c_double_complex), intent(inout) :: x(n, nrhs, *)
    integer(c_int), intent(out) :: statuses(*)
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    integer(wide) :: ld
    ld = max(n, 1)
    info = c_zposv_batch(letter(uplo), int(count, wide), int(n, wide), int(nrhs, wide), &
      a, ld, ld * n, b, ld, ld * nrhs, x, ld, ld * nrhs, statuses, options)
  end subroutine

  subroutine hone_slu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    real(c_float), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_slu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_dlu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    real(c_double), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_dlu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_clu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    complex(c_float_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_clu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_zlu(n, a, lda, factors, info, options)
    integer, intent(in) :: n, lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_zlu(int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_scholesky(uplo, n, a, lda, factors, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: n, lda
    real(c_float), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_scholesky(letter(uplo), int(n, wide), a, int(lda, wide), options, factors%handle)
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

  subroutine hone_ccholesky(uplo, n, a, lda, factors, info, options)
    character, intent(in) :: uplo
    integer, intent(in) :: n, lda
    complex(c_float_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_ccholesky(letter(uplo), int(n, wide), a, int(lda, wide), options, factors%handle)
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

  subroutine hone_sqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    real(c_float), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_sqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_dqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    real(c_double), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_dqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_cqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    complex(c_float_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_cqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_zqr(m, n, a, lda, factors, info, options)
    integer, intent(in) :: m, n, lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    type(hone_factors), intent(out) :: factors
    integer, intent(out) :: info
    type(hone_options), intent(in), optional :: options
    info = c_zqr(int(m, wide), int(n, wide), a, int(lda, wide), options, factors%handle)
  end subroutine

  subroutine hone_ssolve(factors, trans, nrhs, b, ldb, x, ldx, info, report)
    type(hone_factors), intent(in) :: factors
    character, intent(in) :: trans
    integer, intent(in) :: nrhs, ldb, ldx
    real(c_float), intent(in) :: b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_report), intent(out), optional :: report
    info = c_ssolve(factors%handle, letter(trans), int(nrhs, wide), b, int(ldb, wide), x, &
      int(ldx, wide), report)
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

  subroutine hone_csolve(factors, trans, nrhs, b, ldb, x, ldx, info, report)
    type(hone_factors), intent(in) :: factors
    character, intent(in) :: trans
    integer, intent(in) :: nrhs, ldb, ldx
    complex(c_float_complex), intent(in) :: b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    type(hone_report), intent(out), optional :: report
    info = c_csolve(factors%handle, letter(trans), int(nrhs, wide), b, int(ldb, wide), x, &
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

  subroutine hone_supdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    real(c_float), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_supdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_dupdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    real(c_double), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_dupdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_cupdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    complex(c_float_complex), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_cupdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_zupdate(factors, a, lda, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: lda
    complex(c_double_complex), intent(in), target :: a(lda, *)
    integer, intent(out) :: info
    info = c_zupdate(factors%handle, a, int(lda, wide))
  end subroutine

  subroutine hone_slog_determinant(factors, value, info, sign, error, tolerance)
    type(hone_factors), intent(in) :: factors
    real(c_double), intent(out) :: value
    integer, intent(out) :: info
    real(c_float), intent(out), optional :: sign
    real(c_double), intent(out), optional :: error
    real(c_double), intent(in), optional :: tolerance
    info = c_slog_determinant(factors%handle, or_zero(tolerance), value, sign, error)
  end subroutine

  subroutine hone_dlog_determinant(factors, value, info, sign, error, tolerance)
    type(hone_factors), intent(in) :: factors
    real(c_double), intent(out) :: value
    integer, intent(out) :: info
    real(c_double), intent(out), optional :: sign
    real(c_double), intent(out), optional :: error
    real(c_double), intent(in), optional :: tolerance
    info = c_dlog_determinant(factors%handle, or_zero(tolerance), value, sign, error)
  end subroutine

  subroutine hone_clog_determinant(factors, value, info, sign, error, tolerance)
    type(hone_factors), intent(in) :: factors
    real(c_double), intent(out) :: value
    integer, intent(out) :: info
    complex(c_float_complex), intent(out), optional :: sign
    real(c_double), intent(out), optional :: error
    real(c_double), intent(in), optional :: tolerance
    info = c_clog_determinant(factors%handle, or_zero(tolerance), value, sign, error)
  end subroutine

  subroutine hone_zlog_determinant(factors, value, info, sign, error, tolerance)
    type(hone_factors), intent(in) :: factors
    real(c_double), intent(out) :: value
    integer, intent(out) :: info
    complex(c_double_complex), intent(out), optional :: sign
    real(c_double), intent(out), optional :: error
    real(c_double), intent(in), optional :: tolerance
    info = c_zlog_determinant(factors%handle, or_zero(tolerance), value, sign, error)
  end subroutine

  subroutine hone_sapply(factors, action, trans, nrhs, b, ldb, x, ldx, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: action, nrhs, ldb, ldx
    character, intent(in) :: trans
    real(c_float), intent(in) :: b(ldb, *)
    real(c_float), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    info = c_sapply(factors%handle, int(action, c_int), letter(trans), int(nrhs, wide), b, &
      int(ldb, wide), x, int(ldx, wide))
  end subroutine

  subroutine hone_dapply(factors, action, trans, nrhs, b, ldb, x, ldx, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: action, nrhs, ldb, ldx
    character, intent(in) :: trans
    real(c_double), intent(in) :: b(ldb, *)
    real(c_double), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    info = c_dapply(factors%handle, int(action, c_int), letter(trans), int(nrhs, wide), b, &
      int(ldb, wide), x, int(ldx, wide))
  end subroutine

  subroutine hone_capply(factors, action, trans, nrhs, b, ldb, x, ldx, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: action, nrhs, ldb, ldx
    character, intent(in) :: trans
    complex(c_float_complex), intent(in) :: b(ldb, *)
    complex(c_float_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    info = c_capply(factors%handle, int(action, c_int), letter(trans), int(nrhs, wide), b, &
      int(ldb, wide), x, int(ldx, wide))
  end subroutine

  subroutine hone_zapply(factors, action, trans, nrhs, b, ldb, x, ldx, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: action, nrhs, ldb, ldx
    character, intent(in) :: trans
    complex(c_double_complex), intent(in) :: b(ldb, *)
    complex(c_double_complex), intent(inout) :: x(ldx, *)
    integer, intent(out) :: info
    info = c_zapply(factors%handle, int(action, c_int), letter(trans), int(nrhs, wide), b, &
      int(ldb, wide), x, int(ldx, wide))
  end subroutine

  subroutine hone_sextract(factors, part, to, ldt, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: part, ldt
    real(c_float), intent(inout) :: to(ldt, *)
    integer, intent(out) :: info
    info = c_sextract(factors%handle, int(part, c_int), to, int(ldt, wide))
  end subroutine

  subroutine hone_dextract(factors, part, to, ldt, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: part, ldt
    real(c_double), intent(inout) :: to(ldt, *)
    integer, intent(out) :: info
    info = c_dextract(factors%handle, int(part, c_int), to, int(ldt, wide))
  end subroutine

  subroutine hone_cextract(factors, part, to, ldt, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: part, ldt
    complex(c_float_complex), intent(inout) :: to(ldt, *)
    integer, intent(out) :: info
    info = c_cextract(factors%handle, int(part, c_int), to, int(ldt, wide))
  end subroutine

  subroutine hone_zextract(factors, part, to, ldt, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: part, ldt
    complex(c_double_complex), intent(inout) :: to(ldt, *)
    integer, intent(out) :: info
    info = c_zextract(factors%handle, int(part, c_int), to, int(ldt, wide))
  end subroutine

  subroutine hone_smodify(factors, how, k, v, ldv, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: how, k, ldv
    real(c_float), intent(in) :: v(ldv, *)
    integer, intent(out) :: info
    info = c_smodify(factors%handle, int(how, c_int), int(k, wide), v, int(ldv, wide))
  end subroutine

  subroutine hone_dmodify(factors, how, k, v, ldv, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: how, k, ldv
    real(c_double), intent(in) :: v(ldv, *)
    integer, intent(out) :: info
    info = c_dmodify(factors%handle, int(how, c_int), int(k, wide), v, int(ldv, wide))
  end subroutine

  subroutine hone_cmodify(factors, how, k, v, ldv, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: how, k, ldv
    complex(c_float_complex), intent(in) :: v(ldv, *)
    integer, intent(out) :: info
    info = c_cmodify(factors%handle, int(how, c_int), int(k, wide), v, int(ldv, wide))
  end subroutine

  subroutine hone_zmodify(factors, how, k, v, ldv, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: how, k, ldv
    complex(c_double_complex), intent(in) :: v(ldv, *)
    integer, intent(out) :: info
    info = c_zmodify(factors%handle, int(how, c_int), int(k, wide), v, int(ldv, wide))
  end subroutine

  ! Row i of L U is row rows(i) of A, which has n of them.
  subroutine hone_row_order(factors, n, rows, info)
    type(hone_factors), intent(in) :: factors
    integer, intent(in) :: n
    integer, intent(out) :: rows(n), info
    integer(wide), allocatable :: from_zero(:)
    allocate(from_zero(max(n, 0)), source=-1_wide)
    info = c_row_order(factors%handle, int(n, wide), from_zero)
    rows = int(from_zero) + 1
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

  real(c_double) function or_zero(given)
    real(c_double), intent(in), optional :: given
    or_zero = 0
    if (present(given)) or_zero = given
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function
end module
