#pragma once

#include <stdexcept>

[[noreturn]] inline void refuse_gpu() {
  throw std::runtime_error(
      "this build has no GPU support: configure with -DHONE_BUILD_CUDA=ON, which needs the CUDA "
      "Toolkit");
}
