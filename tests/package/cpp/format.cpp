// It fails with a C++ library that has no std::format.

#include <hone/core/report_text.hpp>
#include <hone/formats.hpp>

int main() {
#ifdef __cpp_lib_format
  const hone::fp16 tenth(0.1);
  const std::string text = std::format("{} {:>5} {:.5f} {} {:<4}| {}", tenth, -tenth, tenth,
                                       hone::bf16(1e39), hone::Status::ok, hone::Precision::int16);
  return text == "0.1  -0.1 0.09998 inf ok  | int16" ? 0 : 1;
#else
  return 1;
#endif
}
