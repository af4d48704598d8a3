#include <hone/cuda.cuh>

#include "gpu.hpp"

hone::nn::Mlp model_on_gpu(const hone::nn::Architecture& architecture,
                           const hone::nn::Training& training) {
  static hone::Cuda gpu;
  return {architecture, training, gpu};
}

hone::nn::Mlp open_on_gpu(const std::string& path) {
  return hone::nn::Mlp::open<hone::Cuda>(path);
}
