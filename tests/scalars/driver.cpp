// The solvers on the back end that the header HONE_TEST_BACKEND describes in a `TestBackend`.

#include "driver.hpp"

#include HONE_TEST_BACKEND

template <class T>
Eigen::MatrixX<T> narrowed(const MatrixXcd& values) {
  if constexpr (hone::detail::is_complex<T>) {
    return values.cast<T>();
  } else {
    return values.real().cast<T>();
  }
}

template <class T>
MatrixXcd widened(const Eigen::MatrixX<T>& values) {
  return values.template cast<Complex>();
}

template <class T>
Outcome solve_as(Method method, const MatrixXcd& a, const MatrixXcd& b,
                 const hone::Options& options, const Setup& setup) {
  const Eigen::MatrixX<T> stored = narrowed<T>(setup.row_major ? MatrixXcd(a.transpose()) : a);
  const hone::MatrixView<const T> matrix =
      setup.row_major ? hone::view(stored).transpose() : hone::view(stored);
  TestBackend::Type backend = TestBackend::make(setup);
  hone::Solution<Eigen::MatrixX<T>> solution;
  if (method == Method::lu) {
    solution = hone::solve(matrix, narrowed<T>(b), options, backend);
  } else if (method == Method::cholesky) {
    solution = hone::solve_spd(matrix, narrowed<T>(b), options, backend);
  } else {
    solution = hone::least_squares(matrix, narrowed<T>(b), options, backend);
  }
  return {widened(solution.x), solution.report};
}

template <class T>
Outcome solve_symmetric_as(const MatrixXcd& a, const MatrixXcd& b, const hone::Options& options) {
  const auto [x, report] =
      hone::solve_symmetric(narrowed<T>(a), narrowed<T>(b), options, TestBackend::make({}));
  return {widened(x), report};
}

template <class T>
Fitted regress_as(const MatrixXcd& a, const MatrixXcd& b, const Model& model,
                  const hone::Options& options) {
  const auto fit =
      hone::regress(narrowed<T>(a), narrowed<T>(b),
                    {model.weights ? hone::RowWeights(*model.weights) : hone::RowWeights(),
                     model.ridge, model.statistics},
                    options, TestBackend::make({}));
  Fitted fitted{{widened<T>(fit.x), fit.report}, fit.residual_norm, fit.degrees_of_freedom};
  if (model.statistics) {
    fitted.covariance = widened(fit.covariance());
    fitted.standard_errors = fit.standard_errors().template cast<double>();
  }
  return fitted;
}

template <class T, class Backend = TestBackend>
BatchOutcome solve_batch_as([[maybe_unused]] Method method, [[maybe_unused]] const MatrixXcd& a,
                            [[maybe_unused]] const MatrixXcd& b,
                            [[maybe_unused]] const hone::Options& options,
                            [[maybe_unused]] const Setup& setup) {
  if constexpr (requires { &Backend::template solve_batch<T>; }) {
    Eigen::MatrixX<T> x = narrowed<T>(b);
    const auto statuses = Backend::solve_batch(method, narrowed<T>(a), x, options, setup);
    return {widened(x), statuses};
  } else {
    throw std::logic_error("this back end has no batches");
  }
}

template <Method M, class T>
class PlainOf : public Plain {
 public:
  explicit PlainOf(hone::PlainFactors<M, T> factors) : factors_(std::move(factors)) {}

  Status status() const override { return factors_.status(); }
  MatrixXcd inverse() const override { return widened(factors_.inverse()); }

  MatrixXcd solve(const MatrixXcd& b, Operation operation) const override {
    return widened(factors_.solve(narrowed<T>(b), operation));
  }

  MatrixXcd lower() const override {
    return unless<Method::qr>([](const auto& f) { return f.lower(); });
  }

  MatrixXcd upper() const override {
    return unless<Method::cholesky>([](const auto& f) { return f.upper(); });
  }

  MatrixXcd permuted(const MatrixXcd& a) const override {
    return unless<Method::cholesky, Method::qr>(
        [&](const auto& f) { return Eigen::MatrixX<T>(f.permutation() * narrowed<T>(a)); });
  }

  MatrixXcd solve_lower(const MatrixXcd& b) const override {
    return unless<Method::lu, Method::qr>(
        [&](const auto& f) { return f.solve_lower(narrowed<T>(b)); });
  }

  MatrixXcd multiply_lower(const MatrixXcd& z) const override {
    return unless<Method::lu, Method::qr>(
        [&](const auto& f) { return f.multiply_lower(narrowed<T>(z)); });
  }

  std::unique_ptr<Plain> modified([[maybe_unused]] Change change,
                                  [[maybe_unused]] const MatrixXcd& v) const override {
    if constexpr (M == Method::cholesky) {
      const Eigen::MatrixX<T> columns = narrowed<T>(v);
      return std::make_unique<PlainOf>(change == Change::update     ? factors_.updated(columns)
                                       : change == Change::downdate ? factors_.downdated(columns)
                                                                    : factors_.appended(columns));
    } else {
      return nullptr;
    }
  }

 private:
  template <Method... Lacking, class Get>
  MatrixXcd unless([[maybe_unused]] const Get& get) const {
    if constexpr (((M == Lacking) || ...)) {
      return {};
    } else {
      return widened<T>(get(factors_));
    }
  }

  hone::PlainFactors<M, T> factors_;
};

template <class T, class Factorization>
class FactorsOf : public Factors {
 public:
  FactorsOf(const MatrixXcd& a, const hone::Options& options) : factors_(narrowed<T>(a), options) {}

  FactorsOf(const MatrixXcd& a, const hone::Options& options, const Setup& setup)
      : backend_(TestBackend::make(setup)), factors_(narrowed<T>(a), options, *backend_) {}

  Outcome solve(const MatrixXcd& b, const hone::Options& options, const MatrixXcd& x) override {
    hone::Solution<Eigen::MatrixX<T>> solution{narrowed<T>(x), {}};
    if (options.use_initial_guess) {
      solution.report = factors_.solve_into(narrowed<T>(b), solution.x, options);
    } else {
      solution = factors_.solve(narrowed<T>(b), options);
    }
    return {widened(solution.x), solution.report};
  }

  void refactor(const MatrixXcd& a) override { factors_.refactor(narrowed<T>(a)); }

  void update(const MatrixXcd& a) override {
    const Eigen::MatrixX<T> copied = narrowed<T>(a);
    factors_.update(copied);
  }

  hone::LogDeterminant<Complex> log_determinant(double tolerance) override {
    const auto d = factors_.log_determinant(tolerance);
    return {d.value, static_cast<Complex>(d.sign), d.error, d.status, d.precision};
  }

  std::unique_ptr<Plain> plain() override { return wrapped(factors_.factors()); }

 private:
  template <Method M>
  static std::unique_ptr<Plain> wrapped(const hone::PlainFactors<M, T>& factors) {
    return std::make_unique<PlainOf<M, T>>(factors);
  }

  std::optional<TestBackend::Type> backend_;
  Factorization factors_;
};

/// On a back end of its own, unless there is a setup for one.
template <class T, class... MaybeSetup>
std::unique_ptr<Factors> factor_as(Method method, const MatrixXcd& a, const hone::Options& options,
                                   const MaybeSetup&... setup) {
  using Backend = TestBackend::Type;
  if (method == Method::lu) {
    return std::make_unique<FactorsOf<T, hone::Lu<T, Backend>>>(a, options, setup...);
  }
  if (method == Method::cholesky) {
    return std::make_unique<FactorsOf<T, hone::Cholesky<T, Backend>>>(a, options, setup...);
  }
  return std::make_unique<FactorsOf<T, hone::Qr<T, Backend>>>(a, options, setup...);
}

template <class T>
ScalarKind scalar_kind() {
  constexpr bool complex = hone::detail::is_complex<T>;
  constexpr double roundoff = sizeof(std::real(T{})) == sizeof(float) ? u32 : u64;
  return {std::string(complex ? "complex " : "") + (roundoff == u32 ? "float" : "double"),
          complex,
          roundoff,
          [](const MatrixXcd& values) { return widened(narrowed<T>(values)); },
          solve_as<T>,
          factor_as<T>,
          factor_as<T, Setup>,
          solve_symmetric_as<T>,
          regress_as<T>,
          solve_batch_as<T>,
          TestBackend::fast,
          TestBackend::variants()};
}

std::vector<ScalarKind> scalar_kinds() {
  std::vector<ScalarKind> kinds{scalar_kind<double>()};
#ifdef HONE_TEST_FLOAT
  kinds.push_back(scalar_kind<float>());
#endif
#ifdef HONE_TEST_COMPLEX_DOUBLE
  kinds.push_back(scalar_kind<Complex>());
#endif
#ifdef HONE_TEST_COMPLEX_FLOAT
  kinds.push_back(scalar_kind<std::complex<float>>());
#endif
  return kinds;
}
