// From the C interface's arguments to hone's, and from hone's outcomes to its codes.
#pragma once

#include <hone/hone.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <hone/core/options.hpp>
#include <hone/core/report.hpp>
#include <hone/core/view.hpp>
#include <new>
#include <stdexcept>
#include <string_view>

namespace hone::detail {

static_assert(HONE_NON_FINITE == static_cast<int>(Status::non_finite));
static_assert(HONE_FP64 == static_cast<int>(Precision::fp64));

struct IllegalArgument : std::invalid_argument {
  IllegalArgument(int number, const std::string& reason)
      : std::invalid_argument(concatenate("hone: argument ", number, ' ', reason)),
        position(number) {}

  int position;
};

/// Takes a call's arguments from left to right, and counts them as LAPACK does.
class Arguments {
 public:
  Index size(Index value) {
    check(value >= 0, "is ", value, ", but a size cannot be negative");
    return value;
  }

  Triangle triangle(char uplo) { return static_cast<Triangle>(letter(uplo, "LU")); }
  Operation operation(char trans) { return static_cast<Operation>(letter(trans, "NTC")); }

  template <class T>
  MatrixView<T> matrix(T* data, Index leading_dimension, Index rows, Index cols) {
    check(data != nullptr || rows == 0 || cols == 0, "is null");
    const Index least = std::max<Index>(rows, 1);
    check(leading_dimension >= least, "is ", leading_dimension,
          ", but this leading dimension must be at least ", least);
    return {data, rows, cols, leading_dimension};
  }

  template <class T>
  MatrixView<T> vector(T* data, Index length) {
    check(data != nullptr || length == 0, "is null");
    return {data, length, 1};
  }

  template <class... Reason>
  void check(bool legal, const Reason&... reason) {
    ++position_;
    if (!legal) {
      throw IllegalArgument(position_, concatenate(reason...));
    }
  }

  void skip(int count = 1) { position_ += count; }

 private:
  /// Its place among the choices, in either case.
  std::size_t letter(char given, std::string_view choices) {
    const std::size_t place =
        choices.find(static_cast<char>(std::toupper(static_cast<unsigned char>(given))));
    check(place != std::string_view::npos, "must be one of the letters ", choices);
    return place;
  }

  int position_ = 0;
};

inline hone_options or_defaults(const hone_options* options) {
  return options == nullptr ? hone_options{} : *options;
}

inline Options to_options(const hone_options& given, Triangle triangle, Operation operation) {
  if (given.precision < HONE_AUTOMATIC || given.precision >= std::ssize(hone::detail::precisions)) {
    throw_misuse("precision is ", given.precision,
                 ", but must be from HONE_AUTOMATIC to HONE_FP64");
  }
  return {.precision = static_cast<Precision>(given.precision),
          .fallback = given.no_fallback == 0,
          .accuracy = given.full_accuracy == 0 ? Accuracy::backward : Accuracy::full,
          .tolerance = given.tolerance,
          .max_steps = given.max_steps == 0 ? Options{}.max_steps : std::max(given.max_steps, 0),
          .triangle = triangle,
          .operation = operation,
          .rank_tolerance = given.rank_tolerance,
          .check = given.sampled_check < 0 ? Check::every_column : Check::automatic,
          .determinant_tolerance = given.determinant_tolerance};
}

inline hone_report to_c_report(const Report& report) {
  return {static_cast<int>(report.status),
          static_cast<int>(report.precision),
          report.steps,
          static_cast<int>(report.attempts.size()),
          report.rank,
          report.backward_error,
          report.componentwise_error,
          report.forward_error,
          report.condition,
          report.shift,
          report.error_estimate,
          report.check == Check::sampled ? 1 : 0,
          report.sparse_elements};
}

/// Of a fixed size, since it must also hold the news that memory has run out.
inline thread_local std::array<char, 256> last_error{};

inline hone_report failure(int code, const char* reason) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", reason);
  hone_report report = to_c_report({});
  report.status = code;
  return report;
}

/// Returns the status of work(the arguments), which gives a report, or the code for what it throws.
template <class Work>
int guarded(hone_report* wanted, const Work& work) noexcept {
  hone_report report{};
  try {
    Arguments arguments;
    report = to_c_report(work(arguments));
  } catch (const IllegalArgument& error) {
    report = failure(-error.position, error.what());
  } catch (const std::invalid_argument& error) {
    report = failure(HONE_MISUSE, error.what());
  } catch (const std::bad_alloc&) {
    report = failure(HONE_OUT_OF_MEMORY, "hone: out of memory");
  } catch (const std::exception& error) {
    report = failure(HONE_INTERNAL_ERROR, error.what());
  } catch (...) {
    report = failure(HONE_INTERNAL_ERROR, "hone: an unknown exception");
  }
  if (wanted != nullptr) {
    *wanted = report;
  }
  return report.status;
}

}  // namespace hone::detail
