// The solvers: single calls, batches, regressions and kept factors.

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <memory>
#include <variant>

#include "arrays.hpp"
#include "report.hpp"
#include "worker.hpp"

namespace hone::python {
namespace {

struct Request {
  Options options;
  Controls controls{};
};

Request read_request(const nb::dict& given, const Options& defaults = {}) {
  Request request{defaults};
  if (given.empty()) {
    return request;
  }
  Options& options = request.options;
  Keywords keywords(given);
  keywords.read_named("precision", options.precision);
  keywords.read("fallback", options.fallback);
  keywords.read("accuracy", options.accuracy, {"backward", "full"});
  keywords.read("tolerance", options.tolerance);
  keywords.read("max_steps", options.max_steps);
  keywords.read("refinement", options.refinement, {"automatic", "classical", "gmres"});
  keywords.read("triangle", options.triangle, {"lower", "upper"});
  keywords.read("operation", options.operation, {"none", "transpose", "adjoint"});
  keywords.read("use_initial_guess", options.use_initial_guess);
  keywords.read("rank_tolerance", options.rank_tolerance);
  keywords.read("check", options.check, {"every_column", "sampled", "automatic"});
  keywords.read("determinant_tolerance", options.determinant_tolerance);
  keywords.read("threads", request.controls.threads);
  keywords.read("progress", request.controls.progress);
  keywords.finish();
  return request;
}

/// Calls use(the method, as a constant).
template <class Use>
auto with_method(std::string_view name, const Use& use) {
  switch (named<Method>("the method", name, {"lu", "cholesky", "qr"})) {
    case Method::lu:
      return use(std::integral_constant<Method, Method::lu>{});
    case Method::cholesky:
      return use(std::integral_constant<Method, Method::cholesky>{});
    default:
      return use(std::integral_constant<Method, Method::qr>{});
  }
}

Report solve_once(std::string_view method, const Input& a, const Input& b, const Output& x,
                  const nb::dict& given) {
  // A listener would keep a small system from its own kernel, and there is no time to cancel it.
  constexpr std::size_t most_instant_elements = 1 << 14;
  Request request = read_request(given);
  Options& options = request.options;
  Worker worker;
  if (request.controls.progress.is_valid() || a.size() + b.size() > most_instant_elements) {
    options.progress = worker.listener();
  }
  Report report;
  with_solver_scalar(a, [&]<class T>(T) {
    worker.run(request.controls, [&, a = view_of<T>(a), b = view_of<T>(b), x = view_of<T>(x)] {
      if (method == "hermitian" || method == "symmetric") {
        const auto symmetry =
            named<detail::Symmetry>("the method", method, {"hermitian", "symmetric"});
        return detail::solve_mirrored_views<T>(worker.cpu(), symmetry, a, b, x, options, report);
      }
      with_method(method, [&](auto m) {
        detail::solve_views<decltype(m)::value, T>(worker.cpu(), a, b, x, options, report);
      });
    });
  });
  return report;
}

Report fit_keeping_r(const Input& a, const Input& b, const Output& x, const Output& r,
                     const nb::dict& given) {
  Request request = read_request(given);
  Worker worker;
  request.options.progress = worker.listener();
  Report report;
  with_solver_scalar(a, [&]<class T>(T) {
    worker.run(request.controls, [&] {
      detail::fit_with_r<T>(worker.cpu(), view_of<T>(a), view_of<T>(b), view_of<T>(x),
                            view_of<T>(r), request.options, report);
    });
  });
  return report;
}

/// Returns the number and the status of each system that is not `ok`.
auto solve_many(std::string_view method, const Input& a, const Input& b, const Output& x,
                const nb::dict& given) {
  const Request request = read_request(given);
  Worker worker;
  const std::vector<Status> statuses = with_solver_scalar(a, [&]<class T>(T) {
    return worker.run(
        request.controls, [&, a = batch_of<T>(a), b = batch_of<T>(b), x = batch_of<T>(x)] {
          return method == "lu" ? solve_batch(a, b, x, request.options, worker.cpu())
                                : solve_spd_batch(a, b, x, request.options, worker.cpu());
        });
  });
  std::vector<std::pair<std::size_t, std::string_view>> others;
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    if (statuses[k] != Status::ok) {
      others.emplace_back(k, to_string(statuses[k]));
    }
  }
  return others;
}

/// Returns the report, the residuals' norms and the degrees of freedom.
nb::tuple fit_regression(const Input& a, const Input& b, const std::optional<Input>& weights,
                         double ridge, const Output& x, const Output& covariance,
                         const Output& standard_errors, const nb::dict& given) {
  Request request = read_request(given);
  Worker worker;
  request.options.progress = worker.listener();
  return with_solver_scalar(a, [&]<class T>(T) {
    detail::RegressionCall<T> call{view_of<T>(a), view_of<T>(b), {}, ridge, view_of<T>(x)};
    std::vector<double> norms(static_cast<std::size_t>(call.b.cols()));
    call.residual_norms = norms;
    if (weights) {
      call.weights = std::span(data_of<double>(*weights), weights->size());
    }
    if (covariance.size() > 0) {
      call.covariance = view_of<T>(covariance);
      call.standard_errors = data_of<detail::RealOf<T>>(standard_errors);
    }
    Report report;
    worker.run(request.controls,
               [&] { detail::regress_views(worker.cpu(), call, request.options, report); });
    return nb::make_tuple(std::move(report), std::move(norms), call.degrees_of_freedom);
  });
}

/// An engine for whichever scalar the matrix has, and the worker that it runs on.
template <template <class> class Engine>
class Shared {
 public:
  template <class T>
  Shared(std::shared_ptr<Worker> worker, std::unique_ptr<Engine<T>> engine)
      : worker_(std::move(worker)), engine_(std::move(engine)) {}

  const std::shared_ptr<Worker>& worker() const { return worker_; }

  /// Calls work(the engine), without the GIL.
  template <class Work>
  auto run(const Controls& controls, const Work& work) const {
    return worker_->run(controls, [&] {
      return std::visit([&](const auto& engine) { return work(*engine); }, engine_);
    });
  }

 private:
  template <class T>
  using Held = std::shared_ptr<Engine<T>>;

  std::shared_ptr<Worker> worker_;
  std::variant<Held<double>, Held<float>, Held<std::complex<double>>, Held<std::complex<float>>>
      engine_;
};

struct Kept : Shared<detail::KeptEngine> {
  using Shared::Shared;

  /// The engine only refers to it.
  Input matrix{};
};

using Plain = Shared<detail::PlainEngine>;

Kept make_kept(std::string_view method, const Input& a, const nb::dict& given) {
  Request request = read_request(given);
  const auto worker = std::make_shared<Worker>();
  request.options.progress = worker->listener();
  return with_solver_scalar(a, [&]<class T>(T) {
    return with_method(method, [&](auto m) {
      const MatrixView<const T> matrix = view_of<T>(a);
      detail::require_shape(m, matrix);
      return Kept(worker, detail::make_engine<decltype(m)::value, T>(
                              worker->cpu(), matrix.rows(), matrix.cols(), request.options));
    });
  });
}

void assign(Kept& kept, Input a, bool keep_factors, const nb::dict& given) {
  kept.run(read_request(given).controls, [&]<class T>(detail::KeptEngine<T>& engine) {
    engine.assign(view_of<T>(a), keep_factors, false);
    // The old one is let go once the GIL is back.
    std::swap(kept.matrix, a);
    engine.factor();
  });
}

Report solve_kept(const Kept& kept, const Input& b, const Output& x, const nb::dict& given) {
  const Request request = read_request(given, detail::no_options);
  return kept.run(request.controls, [&]<class T>(detail::KeptEngine<T>& engine) {
    Report report;
    engine.solve(view_of<T>(b), view_of<T>(x), request.options, report);
    return report;
  });
}

nb::tuple log_determinant(const Kept& kept, double tolerance, const nb::dict& given) {
  const auto found = kept.run(read_request(given).controls, [&](auto& engine) {
    const auto own = engine.log_determinant(tolerance);
    return LogDeterminant<std::complex<double>>{own.value, own.sign, own.error, own.status,
                                                own.precision};
  });
  return nb::make_tuple(found.value, found.sign, found.error, to_string(found.status),
                        to_string(found.precision));
}

Plain plain_factors(const Kept& kept, const nb::dict& given) {
  return kept.run(read_request(given).controls, [&](auto& engine) {
    auto plain = engine.plain_factors();
    plain->keep_progress();
    return Plain(kept.worker(), std::move(plain));
  });
}

void apply_plain(const Plain& plain, std::string_view name, const Input& b, const Output& x,
                 const nb::dict& given) {
  const auto action =
      named<detail::Action>("the action", name, {"solve", "solve_lower", "multiply_lower"});
  const Request request = read_request(given);
  plain.run(request.controls, [&]<class T>(detail::PlainEngine<T>& engine) {
    engine.apply(action, request.options.operation, view_of<T>(b), view_of<T>(x));
  });
}

void extract_plain(const Plain& plain, std::string_view name, const Output& to,
                   const nb::dict& given) {
  const auto part = named<detail::Part>("the part", name, {"lower", "upper", "inverse"});
  plain.run(read_request(given).controls,
            [&]<class T>(detail::PlainEngine<T>& engine) { engine.extract(part, view_of<T>(to)); });
}

Plain modify_plain(const Plain& plain, std::string_view name, const Input& v,
                   const nb::dict& given) {
  const auto how = named<detail::Modification>("the modification", name,
                                               {"update", "downdate", "append", "replace"});
  return plain.run(read_request(given).controls, [&]<class T>(detail::PlainEngine<T>& engine) {
    return Plain(plain.worker(), engine.modified(how, view_of<T>(v)));
  });
}

}  // namespace

void bind_solvers(nb::module_& module) {
  bind_report(module);
  module.def("solve", &solve_once);
  module.def("fit_keeping_r", &fit_keeping_r);
  module.def("solve_batch", &solve_many);
  module.def("regress", &fit_regression, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("make_kept", &make_kept);
  nb::class_<Kept>(module, "Kept")
      .def("assign", &assign)
      .def("solve", &solve_kept)
      .def("log_determinant", &log_determinant)
      .def("factors", &plain_factors);
  nb::class_<Plain>(module, "Plain")
      .def("status",
           [](const Plain& plain) {
             return plain.run({}, [](auto& engine) { return to_string(engine.status()); });
           })
      .def("row_order",
           [](const Plain& plain) {
             return plain.run({}, [](auto& engine) { return engine.row_order(); });
           })
      .def("apply", &apply_plain)
      .def("modified", &modify_plain)
      .def("extract", &extract_plain);
}

}  // namespace hone::python
