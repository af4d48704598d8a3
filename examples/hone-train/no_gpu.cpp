// Takes the place of gpu.cu in a build without CUDA.

#include "../no_gpu.hpp"

#include "gpu.hpp"

hone::nn::Mlp model_on_gpu(const hone::nn::Architecture& /*architecture*/,
                           const hone::nn::Training& /*training*/) {
  refuse_gpu();
}

hone::nn::Mlp open_on_gpu(const std::string& /*path*/) {
  refuse_gpu();
}
