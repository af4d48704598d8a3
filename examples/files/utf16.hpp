#pragma once

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <hone/core/file_error.hpp>
#include <memory>
#include <streambuf>
#include <string>
#include <utility>

namespace hone::detail {

inline constexpr const char* not_text =
    "this is not text; save the matrix as CSV, Matrix Market or .npy";

/// Reads UTF-16 that starts with a byte-order mark, as UTF-8.
class Utf16Buffer : public std::streambuf {
 public:
  Utf16Buffer(std::streambuf& bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {
    if (!refill() || !(units_.starts_with("\xff\xfe") || units_.starts_with("\xfe\xff"))) {
      throw FileError(name_ + ":1", not_text);
    }
  }

 protected:
  int_type underflow() override {
    char* end = text_.data();
    while (end == text_.data() && refill()) {
      char* next = units_.data();
      std::size_t left = units_.size();
      std::size_t room = text_.size();
      errno = 0;
      iconv(converter_.get(), &next, &left, &end, &room);
      if (errno == EINVAL && left == units_.size()) {
        throw FileError(name_, "the file ends inside a UTF-16 character");
      }
      // Half of a surrogate pair, such as a name that was cut short can end in.
      const std::size_t skipped = errno == EILSEQ ? 2 : 0;
      end = std::fill_n(end, skipped / 2, '?');
      units_.erase(0, units_.size() - left + skipped);
    }
    setg(text_.data(), text_.data(), end);
    return end == text_.data() ? traits_type::eof() : traits_type::to_int_type(text_[0]);
  }

 private:
  static constexpr std::size_t most_bytes = 4096;

  bool refill() {
    const std::size_t kept = units_.size();
    units_.resize(most_bytes);
    units_.resize(kept + bytes_.sgetn(units_.data() + kept, static_cast<Index>(most_bytes - kept)));
    return !units_.empty();
  }

  std::streambuf& bytes_;
  std::string name_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{
      iconv_open("UTF-8", "UTF-16"), iconv_close};
  std::string units_;
  std::array<char, 2 * most_bytes> text_{};
};

}  // namespace hone::detail
