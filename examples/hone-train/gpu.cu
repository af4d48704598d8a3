#include <hone/cuda.cuh>

#include "gpu.hpp"

hone::nn::Mlp model_on_gpu(const hone::nn::Architecture& architecture,
                           const hone::nn::Training& training) {
  static hone::Cuda gpu;
  return {architecture, training, gpu};
}
