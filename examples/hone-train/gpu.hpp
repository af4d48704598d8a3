#pragma once

#include <hone/nn/mlp.hpp>

/// Both throw, saying why, if there is no GPU or the program was built without CUDA.
hone::nn::Mlp model_on_gpu(const hone::nn::Architecture& architecture,
                           const hone::nn::Training& training);
hone::nn::Mlp open_on_gpu(const std::string& path);
