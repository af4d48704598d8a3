// The first steps of gpu-bench, on the stand-in. HONE_PLANT_ERROR moves one element of each x by
// that share of itself.

#include <cstdlib>
#include <string_view>

#include "../../bench/gpu/quick_start.hpp"
#include "stand_in/backend.hpp"

int main(int count, char** arguments) try {
  const std::string_view step = count > 1 ? arguments[1] : "";
  if (step == "quickstart") {
    stand_in::Backend gpu;
    return solve_quick_start(gpu) ? 0 : 1;
  }
  if (step != "check") {
    std::puts("the stand-in");
    return 0;
  }
  const char* planted = std::getenv("HONE_PLANT_ERROR");
  const double factor = 1 + (planted == nullptr ? 0 : std::stod(planted));
  stand_in::Backend gpu;
  const auto tamper = [&](MatrixView<double> x) {
    hone::detail::BackendAccess::lane(gpu).for_each(1, 1,
                                                    hone::detail::Scale<double>{x, factor, x});
  };
  bool passed = true;
  for (const Case& kind : {Case{Method::lu, 99}, {Method::cholesky, 99}, {Method::qr, 195, 51}}) {
    passed = check_solves(gpu, kind, tamper) && passed;
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
