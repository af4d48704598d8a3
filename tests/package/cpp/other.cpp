// A second file, so that a definition that is not inline would fail to link.

#include <hone/hone.hpp>

double smallest_fp16() {
  return std::numeric_limits<hone::fp16>::denorm_min();
}
