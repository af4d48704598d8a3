// The number types in std::format, where the C++ library has that.
#pragma once

#include <version>

#ifdef __cpp_lib_format
#include <cmath>
#include <format>
#include <string_view>

#include "hone/formats/text.hpp"

/// It takes the specifications of `double`. Without a precision or a notation, the digits are those
/// of `hone::to_string`.
template <hone::detail::Format F>
struct std::formatter<F> : std::formatter<double> {
  /// Reads the specification.
  constexpr auto parse(std::format_parse_context& context) {
    const auto first = context.begin();
    const auto end = std::formatter<double>::parse(context);
    shortest_ = std::string_view(first, end).find_first_of(".aAeEfFgG") == std::string_view::npos;
    return end;
  }

  /// Writes the value.
  template <class Context>
  auto format(F value, Context& context) const {
    auto wide = static_cast<double>(value);
    if (shortest_ && std::isfinite(wide)) {
      hone::detail::read_decimal(hone::to_string(value), wide);
    }
    return std::formatter<double>::format(wide, context);
  }

 private:
  bool shortest_ = true;
};
#endif
