// What the files in generic/ need.
//
// Everything that those files use is included here, outside any target region. A header first
// seen inside one would be compiled for that instruction set, and could be linked into code that
// runs without it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include "hone/core/extended_sum.hpp"
#include "hone/cpu/kernel_table.hpp"
#include "hone/cpu/small_job.hpp"
#include "hone/formats/vector_target.hpp"

namespace hone::detail {

/// The signed integer as wide as `Real`.
template <class Real>
using IntegerLike = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

}  // namespace hone::detail
