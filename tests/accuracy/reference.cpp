// Refines the augmented system [I T; Tᵀ 0] [r; y] = [f; g] of the tall one of A and Aᵀ, with
// residuals in double-double arithmetic. A fit has f = b and x = y. A solution of least norm has
// g = b and x = r.

#include "reference.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "scaling.hpp"

namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

double ratio(long double size, long double whole) {
  return size == 0 ? 0 : (std::isnan(size / whole) ? endless : static_cast<double>(size / whole));
}

double largest_ratio(const MatrixXd& sizes, const MatrixXd& wholes) {
  return sizes.binaryExpr(wholes, [](double a, double b) { return ratio(a, b); }).maxCoeff();
}

/// ‖M‖₂ by the power method.
double two_norm(const MatrixXd& m, MatrixXd x) {
  constexpr int steps = 12;
  for (int step = 0; step < steps; ++step) {
    x = product(m, true, product(m, false, x.stableNormalized()).stableNormalized());
  }
  return x.stableNorm();
}

/// diag(rows) · values · diag(cols), in one rounding.
MatrixXcd with_scales(const Eigen::VectorX<long double>& rows, const MatrixXcd& values,
                      const Eigen::VectorX<long double>& cols) {
  return MatrixXcd::NullaryExpr(values.rows(), values.cols(), [&](Index i, Index j) {
    return std::complex<double>(std::complex<long double>(values(i, j)) * (rows(i) * cols(j)));
  });
}

}  // namespace

Reference::Reference(const System& system) : scalar_(system.scalar) {
  std::tie(rows_, cols_) = scales_of(system);
  b_scales_ = Scales::NullaryExpr(system.b.cols(), [&](Index j) {
    const long double size =
        rows_.cwiseProduct(system.b.col(j).cwiseAbs().cast<long double>()).maxCoeff();
    return size > 0 ? std::exp2(-std::logb(size)) : 1;
  });
  complex_a_ = with_scales(rows_, system.a, cols_);
  a_ = real_matrix(complex_a_, scalar_.complex);
  moduli_ = complex_a_.cwiseAbs();
  transposed_ = system.method == Method::qr ? a_.transpose() : MatrixXd();
  b_ = real_columns(with_scales(rows_, system.b, b_scales_), scalar_.complex);

  constexpr Index most_careful_elements = 300 * 300;
  is_resolved_ =
      !system.singular && (solve(false) || (a_.size() <= most_careful_elements && solve(true)));
  if (is_resolved_) {
    find_condition(system.method);
  } else {
    condition_ = nearness_ = endless;
    sensitivities_.setConstant(b_.cols(), endless);
  }
}

MatrixXd Reference::scaled(const MatrixXcd& x) const {
  return real_columns(with_scales(cols_.cwiseInverse(), x, b_scales_), scalar_.complex);
}

Reference::Scales Reference::sizes(const MatrixXd& x) const {
  const MatrixXd known =
      moduli(x, scalar_.complex).unaryExpr([](double size) { return std::fmin(size, endless); });
  return (cols_.asDiagonal() * known.cast<long double>()).colwise().maxCoeff();
}

/// Uniform in (−1, 1).
MatrixXd Reference::random(Index rows, Index cols) {
  return MatrixXd::NullaryExpr(
      rows, cols, [&] { return static_cast<double>(generator_() >> 11) * 0x1p-52 - 1; });
}

/// Whether I − A⁺A, with the computed A⁺, shrinks a random vector in every element.
bool Reference::inverse_is_useful() {
  constexpr int steps = 4;
  MatrixXd z = random(tall().cols(), 1);
  for (int step = 0; step < steps; ++step) {
    DoubleDouble image(MatrixXd::Zero(tall().rows(), 1));
    z += inverse_->times(image.subtract(tall(), DoubleDouble(z)).high);
  }
  return (z.array().abs() < 1e-3).all();
}

bool Reference::solve(bool carefully) {
  constexpr int most_steps = 40;
  constexpr double enough = 0x1p-70;
  inverse_.emplace(tall(), carefully);
  if (!inverse_is_useful()) {
    return false;
  }
  const MatrixXd& flat = is_wide() ? a_ : transposed_;
  const bool is_square = a_.rows() == a_.cols();
  const MatrixXd long_zero = MatrixXd::Zero(tall().rows(), b_.cols());
  const MatrixXd short_zero = MatrixXd::Zero(tall().cols(), b_.cols());
  DoubleDouble r(long_zero);
  DoubleDouble y(short_zero);
  const DoubleDouble& x = is_wide() ? r : y;
  doubts_.setConstant(b_.cols(), endless);
  // A small correction may be followed by a larger one, once r has caught up with y.
  for (int step = 0, stalls = 0; step < most_steps && stalls < 2; ++step) {
    DoubleDouble f(is_wide() ? long_zero : b_);
    DoubleDouble g(is_wide() ? b_ : short_zero);
    f.add(r, -1).subtract(tall(), y);
    const DoubleDouble dy(is_square ? inverse_->times(f.high)
                                    : inverse_->correction(f.high, g.subtract(flat, r).high));
    y.add(dy);
    if (!is_square) {
      r.add(f.subtract(tall(), dy));
    }
    const VectorXd changes =
        sizes(is_wide() ? f.high : dy.high).binaryExpr(sizes(x.high), std::ref(ratio));
    stalls = changes.maxCoeff() < doubts_.maxCoeff() / 2 ? 0 : stalls + 1;
    const bool is_done = std::max(changes.maxCoeff(), is_square ? 0 : doubts_.maxCoeff()) < enough;
    doubts_ = changes;
    if (is_done) {
      break;
    }
  }
  x_ = x;
  find_sensitivities(y.high, r.high);
  // A correction cannot see what the rounding of its own residual hides.
  doubts_ = 4 * doubts_ + sensitivities_ * (0x1p-96 / scalar_.roundoff());
  return doubts_.maxCoeff() <= (carefully ? 1e-3 : 1e-17);
}

/// To first order the change solves the augmented system with f = δf − δT y and g = δg − δTᵀr,
/// whose elements are independent sums of many such moves.
void Reference::find_sensitivities(const MatrixXd& y, const MatrixXd& r) {
  constexpr Index samples = 24;
  const Index k = b_.cols();
  const MatrixXd squares = tall().cwiseAbs2();
  MatrixXd f = product(squares, false, y.cwiseAbs2());
  MatrixXd g = product(squares, true, r.cwiseAbs2());
  (is_wide() ? g : f) += b_.cwiseAbs2();
  const auto draw = [&](const MatrixXd& variances) -> MatrixXd {
    return variances.cwiseSqrt()
        .replicate(1, samples)
        .cwiseProduct(random(variances.rows(), k * samples));
  };
  f = draw(f);
  g = draw(g);
  const MatrixXd dy = product(inverse_->rounded(), false, f);
  const MatrixXd half = product(inverse_->rounded(), true, g);
  const Scales changes = sizes(is_wide() ? MatrixXd(f - product(tall(), false, dy) + half)
                                         : dy - product(inverse_->rounded(), false, half));
  const Scales mean = changes.cwiseAbs2().reshaped(k, samples).rowwise().mean().cwiseSqrt();
  sensitivities_ = scalar_.roundoff() * mean.binaryExpr(sizes(x_.high), std::ref(ratio));
}

void Reference::find_condition(Method method) {
  const MatrixXd& inverse = inverse_->rounded();
  if (method == Method::qr) {
    condition_ =
        two_norm(tall(), random(tall().cols(), 1)) * two_norm(inverse, random(inverse.cols(), 1));
  } else {
    const MatrixXd first_columns = inverse.leftCols(moduli_.cols());
    condition_ = moduli_.rowwise().sum().maxCoeff() *
                 moduli(first_columns, scalar_.complex).rowwise().sum().maxCoeff();
  }
  constexpr int steps = 8;
  const MatrixXd moves = tall().cwiseProduct(random(tall().rows(), tall().cols()));
  MatrixXd z = random(tall().cols(), 1);
  nearness_ = scalar_.roundoff();
  for (int step = -steps; step < steps; ++step) {
    z = product(inverse, false, product(moves, false, z.stableNormalized()));
    nearness_ *= step < 0 ? 1 : std::pow(z.stableNorm(), 1.0 / steps);
  }
}

double Reference::normwise_sensitivity() const {
  const Eigen::ArrayXd misfits = (b_ - product(a_, false, x_.high)).colwise().norm();
  const Eigen::ArrayXd lengths = x_.high.colwise().norm();
  const Scales changes = (condition_ * (lengths + condition_ * misfits)).cast<long double>();
  return (cols_.maxCoeff() * changes).binaryExpr(sizes(x_.high), std::ref(ratio)).maxCoeff();
}

double Reference::backward_error(const MatrixXcd& x_found, bool sampled) const {
  const double u = scalar_.roundoff();
  const double omega = 64 * u;
  const MatrixXd x = scaled(x_found);
  const MatrixXd x_moduli = moduli(x, scalar_.complex);
  const Scales floors = u * (sizes(x) + b_scales_ * scalar_.smallest_normal() / u);
  const MatrixXd raised =
      x_moduli + (cols_.cwiseInverse() * floors.transpose()).cwiseMin(1e290L).cast<double>();
  const MatrixXd weights = product(moduli_, false, raised) + moduli(b_, scalar_.complex);
  DoubleDouble residual(b_);
  residual.subtract(a_, DoubleDouble(x));
  if (is_tall()) {
    const DoubleDouble gradient =
        DoubleDouble(MatrixXd::Zero(x.rows(), x.cols())).subtract(transposed_, residual);
    const MatrixXd raised_weights = weights.rowwise() + u * weights.colwise().maxCoeff();
    return largest_ratio(moduli(gradient.high, scalar_.complex),
                         2 * omega * product(moduli_, true, raised_weights));
  }
  const MatrixXd left = moduli(residual.high, scalar_.complex);
  if (!sampled) {
    return largest_ratio(left, omega * weights);
  }
  const VectorXd shares = x_moduli.colwise().maxCoeff().unaryExpr(
      [](double size) { return size > 0 ? 1 / std::max(size, 1e-290) : 0; });
  return largest_ratio((left * shares.asDiagonal()).rowwise().maxCoeff(),
                       3 * omega * product(weights, false, shares));
}

VectorXd Reference::forward_errors(const MatrixXcd& x) const {
  if (!is_resolved_) {
    return sensitivities_;
  }
  const Scales errors = sizes(DoubleDouble(scaled(x)).add(x_, -1).high) -
                        b_scales_ * scalar_.smallest_normal() * (2 * scalar_.roundoff());
  const Scales truths = sizes(x_.high);
  return VectorXd::NullaryExpr(x.cols(), [&](Index j) {
    return errors(j) <= 0 ? 0 : std::max(ratio(errors(j), truths(j)) - doubts_(j), 0.0);
  });
}

double Reference::determinant_error(double log_modulus, std::complex<double> sign) const {
  if (!log_determinant_) {
    log_determinant_ = log_determinant_of(is_wide() ? complex_a_.adjoint() : complex_a_) -
                       rows_.array().log().sum() - cols_.array().log().sum();
  }
  const long double phase = is_tall() || is_wide() ? 0 : log_determinant_->imag();
  const long double angle = std::arg(std::complex<long double>(sign) * std::polar(1.0L, -phase));
  return static_cast<double>(
      std::max(std::abs(log_modulus - log_determinant_->real()), std::abs(angle)));
}

VectorXd Reference::deviations() const {
  const Scales norms = inverse_->rounded().rowwise().norm().head(cols_.size()).cast<long double>();
  return cols_.cwiseProduct(norms).cast<double>();
}
