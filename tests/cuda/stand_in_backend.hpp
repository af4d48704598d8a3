#pragma once

#include <hone/solve/checked_gemm.hpp>
#include <hone/solve/factorization.hpp>
#include <hone/solve/gemm.hpp>
#include <hone/solve/regress.hpp>
#include <hone/solve/solve.hpp>

#include "stand_in/backend.hpp"
#include "with_setup.hpp"

struct TestBackend {
  using Type = stand_in::Backend;
  static constexpr Precision fast = Precision::fp16;

  static Type make(const Setup& setup) {
    stand_in::settings().backwards = setup.instruction_set == "backwards";
    return with_setup<Type>(setup);
  }

  static std::vector<std::string> variants() { return {"forwards", "backwards"}; }
};
