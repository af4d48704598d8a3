#pragma once

#include <cstdint>

#include "hone/core/precision.hpp"
#include "hone/formats/float.hpp"

namespace hone::detail {

/// Calls use(a value of the precision's number type). Throws for a precision that cannot train.
template <class Use>
void with_format(Precision precision, const Use& use) {
  switch (precision) {
    case Precision::int16:
      return use(std::int16_t{});
    case Precision::bf16:
      return use(bf16{});
    case Precision::fp16:
      return use(fp16{});
    case Precision::tf32:
      return use(tf32{});
    case Precision::fp21:
      return use(fp21{});
    case Precision::fp32:
      return use(float{});
    default:
      throw_misuse("a network trains in bf16, fp16, tf32, fp21, int16 or fp32, not in ",
                   to_string(precision));
  }
}

}  // namespace hone::detail
