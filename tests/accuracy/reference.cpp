// Householder QR in long double, and then refinement with residuals in quadruple precision. Where
// that QR would take minutes, it is LAPACK's in FP64, which is enough up to a κ of about 10¹⁴.

#include "reference.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "quad.hpp"
#include "scaling.hpp"
#include "solvers.hpp"

namespace {

using Matrix = Reference::Matrix;
using Scales = Reference::Scales;
using Extended = std::complex<long double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr long double quad_roundoff = 0x1p-113L;

long double infinity_norm(const Matrix& a) {
  return a.cwiseAbs().rowwise().sum().maxCoeff();
}

double ratio(long double size, long double whole) {
  return size == 0 ? 0 : (std::isnan(size / whole) ? infinity : static_cast<double>(size / whole));
}

/// A = Q R, for a tall A.
template <class T>
class Householder {
 public:
  using Vector = Eigen::VectorX<T>;

  explicit Householder(const Eigen::MatrixX<T>& a) : a_(a) {
    if (is_large()) {
      r_ = r_by_lapack(a.real().template cast<double>()).template cast<T>();
      return;
    }
    r_ = a;
    v_.resize(a.rows(), a.cols());
    for (Index k = 0; k < r_.cols(); ++k) {
      auto v = v_.col(k).tail(r_.rows() - k);
      v = r_.col(k).tail(v.size());
      v(0) += v.norm() * (v(0) == T{0} ? T{1} : v(0) / std::abs(v(0)));
      v.normalize();
      for (Index j = k; j < r_.cols(); ++j) {
        reflect(k, r_.col(j));
      }
    }
  }

  /// R⁻¹x
  Vector back_substitute(Vector x) const {
    for (Index k = r_.cols() - 1; k >= 0; --k) {
      x(k) /= r_(k, k);
      x.head(k) -= T{x(k)} * r_.col(k).head(k);
    }
    return x;
  }

  /// R⁻ᴴx
  Vector forward_substitute(Vector x) const {
    for (Index k = 0; k < r_.cols(); ++k) {
      x(k) = (x(k) - r_.col(k).head(k).dot(x.head(k))) / Eigen::numext::conj(r_(k, k));
    }
    return x;
  }

  /// Each reflection has the determinant −1.
  Extended log_determinant() const {
    Extended sum = is_large() ? std::numeric_limits<long double>::quiet_NaN() : 0;
    for (Index k = 0; k < r_.cols(); ++k) {
      sum += std::log(Extended(-r_(k, k)));
    }
    return sum;
  }

  /// ‖A⁻¹‖∞ of a square A.
  long double inverse_infinity_norm() const {
    if (is_large()) {
      return inverse_norm_by_lapack(a_.real().template cast<double>());
    }
    Scales sums = Scales::Zero(r_.cols());
    for (Index j = 0; j < r_.cols(); ++j) {
      Vector column = Vector::Unit(r_.cols(), j);
      for (Index k = 0; k < r_.cols(); ++k) {
        reflect(k, column);
      }
      sums += back_substitute(column).cwiseAbs();
    }
    return sums.maxCoeff<Eigen::PropagateNaN>();
  }

 private:
  bool is_large() const {
    constexpr Index largest_small = 1500;
    return !Eigen::NumTraits<T>::IsComplex && a_.cols() > largest_small;
  }

  void reflect(Index k, Eigen::Ref<Vector> x) const {
    const auto v = v_.col(k).tail(x.size() - k);
    x.tail(v.size()) -= T{T{2} * v.dot(x.tail(v.size()))} * v;
  }

  const Eigen::MatrixX<T>& a_;
  Eigen::MatrixX<T> r_;
  Eigen::MatrixX<T> v_;
};

/// ‖M‖₂ by the power method, where gram(x) is MᴴM x.
template <class T, class Gram>
long double two_norm(Index n, const Gram& gram) {
  constexpr int steps = 30;
  Eigen::VectorX<T> x = Eigen::VectorX<T>::NullaryExpr(
      n, [](Index i) { return T(std::cos(static_cast<long double>(i * i + 1))); });
  for (int step = 0; step < steps; ++step) {
    x = gram(x.normalized());
  }
  return std::sqrt(x.norm());
}

template <class T>
Eigen::MatrixX<T> as(const Matrix& values) {
  if constexpr (Eigen::NumTraits<T>::IsComplex) {
    return values;
  } else {
    return values.real();
  }
}

template <class T>
struct Refined {
  Eigen::VectorX<T> x;
  Scales doubt;
};

/// Refines the normal equations TᴴT y = Tᴴb, or for the wide matrix Tᴴ, TᴴT y = b with x = T y.
/// With R from QR as the preconditioner, each step gains the digits of 1 / (κ u), not 1 / (κ² u).
template <class T>
Refined<T> refine(const Eigen::MatrixX<T>& tall, const Householder<T>& qr, bool wide,
                  const Eigen::VectorX<T>& b) {
  constexpr int most_steps = 40;
  const Index m = tall.rows();
  const Index n = tall.cols();
  QuadVector y(n);
  Refined<T> result;
  long double last_size = std::numeric_limits<long double>::infinity();
  for (int step = 0; step < most_steps; ++step) {
    // b − T y, or −T y; and then the normal equations' residual, negated.
    QuadVector r(m);
    QuadVector g(n);
    (wide ? g : r).add(wide ? Eigen::VectorX<T>(-b) : b);
    g.subtract(tall, true, r.subtract(tall, false, y));
    const Eigen::VectorX<T> half = qr.forward_substitute(-g.rounded<T>());
    const Eigen::VectorX<T> d = qr.back_substitute(half);
    result.x = wide ? Eigen::VectorX<T>(-r.rounded<T>()) : y.rounded<T>();
    result.doubt = wide ? Scales::Constant(m, half.norm()) : Scales(d.cwiseAbs());
    if (!(half.norm() < last_size / 2)) {
      break;
    }
    last_size = half.norm();
    y.add(d);
  }
  return result;
}

}  // namespace

Reference::Reference(const System& system)
    : a_(system.a.cast<Extended>()),
      b_(system.b.cast<Extended>()),
      callers_norm_(infinity_norm(a_)) {
  scale(system);
  system.scalar.complex ? solve<Extended>(system.method) : solve<long double>(system.method);
  if (system.singular) {
    condition_ = infinity;
    sensitivity_ = infinity;
  }
}

void Reference::scale(const System& system) {
  std::tie(rows_, cols_) = scales_of(system);
  a_ = rows_.asDiagonal() * a_ * cols_.asDiagonal();
  b_ = rows_.asDiagonal() * b_;
  scaled_norm_ = infinity_norm(a_);
}

template <class T>
void Reference::solve(Method method) {
  using Vector = Eigen::VectorX<T>;
  const bool wide = a_.rows() < a_.cols();
  const Eigen::MatrixX<T> tall = as<T>(wide ? a_.adjoint() : a_);
  const Householder<T> qr(tall);
  log_determinant_ = qr.log_determinant();
  if (a_.rows() != a_.cols()) {
    log_determinant_.imag(0);
  }
  log_determinant_ -= rows_.array().log().sum() + cols_.array().log().sum();
  long double norm = scaled_norm_;
  if (method == Method::qr) {
    deviations_.resize(wide ? 0 : tall.cols());
    for (Index j = 0; j < deviations_.size(); ++j) {
      deviations_(j) = static_cast<double>(
          cols_(j) * qr.forward_substitute(Vector::Unit(tall.cols(), j)).norm());
    }
    norm = two_norm<T>(tall.cols(), [&](const Vector& x) -> Vector {
      return tall.adjoint().lazyProduct(Vector(tall.lazyProduct(x)));
    });
    condition_ = ratio(
        two_norm<T>(tall.cols(),
                    [&](const Vector& x) { return qr.back_substitute(qr.forward_substitute(x)); }),
        1 / norm);
  } else {
    condition_ = ratio(qr.inverse_infinity_norm(), 1 / norm);
  }

  x_.resize(a_.cols(), b_.cols());
  doubt_.resize(a_.cols(), b_.cols());
  double misfit = 0;
  for (Index j = 0; j < b_.cols(); ++j) {
    const Refined<T> solution = refine<T>(tall, qr, wide, as<T>(b_.col(j)));
    x_.col(j) = solution.x.template cast<Extended>();
    // A correction cannot see what the rounding of its own residual hides.
    const long double hidden = condition_ * quad_roundoff * infinity_norm(x_.col(j));
    doubt_.col(j) = solution.doubt.array() + hidden;
    if (a_.rows() > a_.cols()) {
      misfit = std::max(
          misfit, ratio((b_.col(j) - a_.lazyProduct(x_.col(j))).norm(), norm * x_.col(j).norm()));
    }
  }
  sensitivity_ = misfit == 0 ? condition_ : condition_ + condition_ * condition_ * misfit;
}

double Reference::backward_error(const MatrixXcd& x, Index j) const {
  const Matrix callers_x = x.col(j).cast<Extended>();
  const Matrix scaled_x = cols_.cwiseInverse().asDiagonal() * callers_x;
  const Matrix r = b_.col(j) - a_.lazyProduct(scaled_x);
  return std::max(ratio(infinity_norm(r), scaled_norm_ * infinity_norm(scaled_x)),
                  ratio(infinity_norm(rows_.cwiseInverse().asDiagonal() * r),
                        callers_norm_ * infinity_norm(callers_x)));
}

double Reference::forward_error(const MatrixXcd& x, Index j) const {
  const Matrix truth = cols_.asDiagonal() * x_.col(j);
  const long double doubt = 4 * cols_.cwiseProduct(doubt_.col(j)).maxCoeff();
  return std::max(
      0.0, ratio(infinity_norm(x.col(j).cast<Extended>() - truth) - doubt, infinity_norm(truth)));
}

double Reference::scaled_error(const MatrixXcd& x, Index j) const {
  const Matrix scaled_x = cols_.cwiseInverse().asDiagonal() * x.col(j).cast<Extended>();
  return std::max(
      0.0, ratio((scaled_x - x_.col(j)).norm() - 4 * doubt_.col(j).norm(), x_.col(j).norm()));
}

double Reference::determinant_error(double log_modulus, std::complex<double> sign) const {
  const long double angle = std::arg(Extended(sign) * std::polar(1.0L, -log_determinant_.imag()));
  return static_cast<double>(
      std::max(std::abs(log_modulus - log_determinant_.real()), std::abs(angle)));
}

bool Reference::resolves(double error) const {
  const Eigen::MatrixX<long double> doubts = cols_.asDiagonal() * doubt_;
  const Eigen::MatrixX<long double> sizes = cols_.asDiagonal() * x_.cwiseAbs();
  return (doubts.colwise().maxCoeff().array() <= error * sizes.colwise().maxCoeff().array()).all();
}
