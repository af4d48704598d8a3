#pragma once

#include <memory>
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
  /// Reuses what is there if it is of this kind, and nothing else shares it. Otherwise that is let
  /// go before the new is allocated.
  template <class Kind, class L>
  Kind& storage(L& lane, Index rows, Index cols) {
    if (!holds<Kind>() || std::get<std::shared_ptr<Kind>>(factors_).use_count() > 1) {
      factors_ = std::monostate{};
      factors_ = std::make_shared<Kind>(lane, rows, cols);
    }
    return *std::get<std::shared_ptr<Kind>>(factors_);
  }

  /// The factors, which are of this kind, and from now on are never overwritten.
  template <class Kind>
  std::shared_ptr<Kind> share() const {
    return std::get<std::shared_ptr<Kind>>(factors_);
  }

  template <class Kind>
  bool holds() const {
    return ((std::is_same_v<Kind, Kinds> && is<Kinds>()) || ...);
  }

  /// Calls use(the factors), if there are any.
  template <class Use>
  void visit(const Use& use) {
    ((is<Kinds>() ? use(*std::get<std::shared_ptr<Kinds>>(factors_)) : void()), ...);
  }

 private:
  template <class Kind>
  bool is() const {
    return std::holds_alternative<std::shared_ptr<Kind>>(factors_);
  }

  std::variant<std::monostate, std::shared_ptr<Kinds>...> factors_;
};

}  // namespace hone::detail
