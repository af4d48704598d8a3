#pragma once

#include <type_traits>
#include <variant>

#include "hone/core/report.hpp"
#include "hone/core/scalar.hpp"
#include "hone/factor/factored.hpp"

namespace hone::detail {

/// One way to factor.
struct Rung {
  Method method;
  Precision precision;
  Grading grading{};

  friend bool operator==(const Rung&, const Rung&) = default;
};

/// Whether factors in this precision are as good as the scalar `T` itself.
template <class T>
constexpr bool is_working_precision(Precision precision) {
  return precision == Precision::fp64 ||
         (precision == Precision::fp32 && std::is_same_v<T, SingleOf<T>>);
}

/// Holds factors of one kind at a time.
template <class... Kinds>
class FactorStore {
 public:
  /// Reuses what is there if it is of this kind. Otherwise that is freed before the new is
  /// allocated.
  template <class Kind, class L>
  Kind& storage(L& lane, Index rows, Index cols) {
    if (!std::holds_alternative<Kind>(factors_)) {
      factors_ = std::monostate{};
      factors_ = Kind(lane, rows, cols);
    }
    return std::get<Kind>(factors_);
  }

  template <class Kind>
  bool holds() const {
    return ((std::is_same_v<Kind, Kinds> && std::holds_alternative<Kinds>(factors_)) || ...);
  }

  /// Calls use(the factors), if there are any.
  template <class Use>
  void visit(const Use& use) {
    ((std::holds_alternative<Kinds>(factors_) ? use(std::get<Kinds>(factors_)) : void()), ...);
  }

 private:
  std::variant<std::monostate, Kinds...> factors_;
};

}  // namespace hone::detail
