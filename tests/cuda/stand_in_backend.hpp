#pragma once

#include <hone/api/checked_gemm.hpp>
#include <hone/api/factorization.hpp>
#include <hone/api/gemm.hpp>
#include <hone/api/regress.hpp>
#include <hone/api/solve.hpp>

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
