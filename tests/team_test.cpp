// How the CPU back end shares tasks among its threads.

#include "library.hpp"
#include "support.hpp"

using hone::detail::CpuLane;

TEST_SUITE_BEGIN("lane");

TEST_CASE("a side task has a quarter of the threads, or all of them if there is no other work") {
  CpuLane lane(hone::detail::default_kernels(), 16, hone::Gpu::h100);
  for (const Index other_work : {0, 1}) {
    int threads = 0;
    std::optional<hone::Gpu> model;
    lane.overlap(
        [&](CpuLane& side) {
          threads = side.threads();
          model = side.model();
        },
        [&] {
          for (Index k = 0; k < other_work; ++k) {
            lane.for_each(1, 1, [](Index /*i*/, Index /*j*/) {});
          }
        });
    CHECK(threads == (other_work == 0 ? lane.threads() : std::max(lane.threads() / 4, 1)));
    CHECK((model == hone::Gpu::h100));
  }
}

TEST_CASE("an exception on a worker thread reaches the caller") {
  CpuLane lane(hone::detail::default_kernels(), 2);
  const auto fail = [](Index /*i*/, Index j) {
    if (j == 7) {
      throw std::bad_alloc();
    }
  };
  CHECK_THROWS_AS(lane.for_each(10000, 16, fail), std::bad_alloc);
  lane.set_threads(16);
  CHECK_THROWS_AS(lane.overlap([&](CpuLane& side) { side.for_each(10000, 16, fail); },
                               [&] { lane.for_each(1, 1, fail); }),
                  std::bad_alloc);
}

TEST_SUITE_END();
