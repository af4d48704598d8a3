// Reports and their enumerations as text for people.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <string_view>
#include <version>

#ifdef __cpp_lib_format
#include <format>
#endif

#include "hone/core/report.hpp"

namespace hone {

/// Prints the enumerator's name.
inline std::ostream& operator<<(std::ostream& out, Precision precision) {
  return out << to_string(precision);
}

/// Prints the enumerator's name.
inline std::ostream& operator<<(std::ostream& out, Status status) {
  return out << to_string(status);
}

/// Prints the enumerator's name.
inline std::ostream& operator<<(std::ostream& out, Method method) {
  return out << to_string(method);
}

/// Prints the enumerator's name.
inline std::ostream& operator<<(std::ostream& out, Ending ending) {
  return out << to_string(ending);
}

namespace detail {

inline std::string figure(const double& value) {
  return is_unknown(value) ? "unknown" : concatenate(std::scientific, std::setprecision(1), value);
}

/// One "label   value" line of a report.
template <class... Parts>
std::string labelled(std::string_view label, const Parts&... parts) {
  constexpr int label_width = 16;
  return concatenate(std::left, std::setw(label_width), label, parts..., '\n');
}

inline std::string explain(const Report& report) {
  if (const auto& at = report.non_finite_at) {
    return concatenate(": ", at->matrix, '(', at->row, ", ", at->col,
                       ") is NaN or infinite, counting from 0");
  }
  switch (report.status) {
    case Status::non_finite:
      return concatenate(": the solution overflows in column ",
                         std::ranges::find(report.columns, report.status, &ColumnReport::status) -
                             report.columns.begin(),
                         ", counting from 0");
    case Status::singular:
      return ": the factorization met a zero pivot in working precision";
    case Status::not_positive_definite:
      return ": Cholesky broke down in working precision";
    case Status::rank_deficient:
      return concatenate(": the rank is ", report.rank, ", and x is the minimum-norm solution");
    case Status::not_converged:
      return ": x is only the best iterate";
    case Status::ill_conditioned:
      return ": A is so nearly singular, or x so sensitive, that no digit is promised";
    default:
      return "";
  }
}

inline std::string describe_columns(const Report& report) {
  std::size_t passed = 0;
  double worst = not_a_number;
  for (const ColumnReport& column : report.columns) {
    passed += column.passed ? 1 : 0;
    const double& error = column.equilibrated_error;
    if (!is_unknown(error) && (is_unknown(worst) || error > worst)) {
      worst = error;
    }
  }
  return labelled("backward error", figure(report.backward_error), " (equilibrated ", figure(worst),
                  ')') +
         labelled("columns passed", passed, " of ", report.columns.size(),
                  report.check == Check::sampled ? ", by random combinations" : "");
}

inline std::string describe_full_accuracy(const Report& report) {
  if (is_unknown(report.componentwise_error)) {
    return "";
  }
  return labelled("componentwise", figure(report.componentwise_error)) +
         labelled("forward error", is_unknown(report.forward_error)
                                       ? "unknown: no bound can be trusted"
                                       : "at most " + figure(report.forward_error));
}

inline std::string describe_other_flops(const Attempt& attempt) {
  if (attempt.precision == Precision::fp64) {
    return "";
  }
  const auto part = [](double share, Precision precision) {
    const long percent = std::lround(100 * share);
    return percent > 0 ? concatenate("; ", percent, "% in ", precision) : "";
  };
  return part(1 - attempt.flop_share - attempt.fp64_share, Precision::fp32) +
         part(attempt.fp64_share, Precision::fp64);
}

inline std::string describe(const Attempt& attempt, std::size_t number) {
  constexpr std::size_t figures_per_line = 8;
  std::string text =
      labelled(concatenate("attempt ", number), attempt.precision, ' ',
               attempt.sparse_elements > 0
                   ? concatenate("sparse inverse of ", attempt.sparse_elements, " elements")
                   : concatenate(attempt.method),
               attempt.stale ? " of an earlier matrix" : "",
               attempt.shift > 0 ? " shifted by " + figure(attempt.shift) : "", ", ",
               attempt.ending, " after ", attempt.steps, attempt.steps == 1 ? " step" : " steps");
  if (attempt.method != Method::custom) {
    text += labelled("  kernel", attempt.kernel.name,
                     attempt.kernel.native ? ", native, " : ", on rounded operands (not native), ",
                     std::lround(100 * attempt.flop_share), "% of the flops",
                     describe_other_flops(attempt));
  }
  for (std::size_t first = 0; first < attempt.history.size(); first += figures_per_line) {
    std::string line = figure(attempt.history[first]);
    const std::size_t end = std::min(first + figures_per_line, attempt.history.size());
    for (std::size_t i = first + 1; i < end; ++i) {
      line += ' ' + figure(attempt.history[i]);
    }
    text += labelled(first == 0 ? "  history" : "", line);
  }
  return text;
}

template <class = void>
HONE_EXPORT void print(std::ostream& out, const Report& report) {
  out << labelled("status", report.status, explain(report)) << labelled("method", report.method)
      << labelled("precision", report.precision) << labelled("steps", report.steps)
      << describe_columns(report) << describe_full_accuracy(report)
      << labelled("error estimate", figure(report.error_estimate))
      << labelled("condition", figure(report.condition));
  for (std::size_t i = 0; i < report.attempts.size(); ++i) {
    out << describe(report.attempts[i], i + 1);
  }
}

#ifdef HONE_COMPILED
extern template void print(std::ostream&, const Report&);
#endif

}  // namespace detail

/// Prints the outcome and every attempt, on several lines.
inline std::ostream& operator<<(std::ostream& out, const Report& report) {
  detail::print(out, report);
  return out;
}

}  // namespace hone

#ifdef __cpp_lib_format
/// The enumerator's name, with the specifications of a string.
template <class Named>
requires std::is_same_v<Named, hone::Status> || std::is_same_v<Named, hone::Precision> ||
    std::is_same_v<Named, hone::Method> || std::is_same_v<Named, hone::Ending>
struct std::formatter<Named> : std::formatter<std::string_view> {
  /// Writes the name.
  template <class Context>
  auto format(Named value, Context& context) const {
    return std::formatter<std::string_view>::format(hone::to_string(value), context);
  }
};
#endif
