#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "hone/core/view.hpp"

namespace hone::detail {

/// A file that cannot be read or written. The message is "name: cause" or "name:line: cause".
class FileError : public std::runtime_error {
 public:
  template <class... Parts>
  FileError(const std::string& where, const Parts&... cause)
      : std::runtime_error(concatenate(where, ": ", cause...)) {}
};

/// A piece of a file, cut short and made printable for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string result = "\"";
  for (const char c : text.substr(0, longest)) {
    result += c >= ' ' && c <= '~' ? c : '?';
  }
  return result + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace hone::detail
