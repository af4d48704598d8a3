// A multilayer perceptron that trains in mixed precision. For a GPU, include <hone/cuda.cuh> too.
#pragma once

#include "hone/cpu/cpu.hpp"
#include "hone/formats.hpp"
#include "hone/nn/mlp.hpp"
