// The ranks that mpirun started, or this process alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <hone/nn/mlp.hpp>
#include <optional>

#ifdef HONE_TRAIN_WITH_MPI
#include <hone/mpi/data_parallel.hpp>

#include "../process_grid.hpp"
#endif

inline bool started_as_ranks() {
  constexpr std::array signs{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"};
  return std::ranges::any_of(signs, [](const char* name) { return std::getenv(name) != nullptr; });
}

#ifdef HONE_TRAIN_WITH_MPI

class Ranks {
 public:
  Ranks() {
    if (started_as_ranks()) {
      world_.emplace();
    }
  }

  int count() const { return world_ ? world_->size : 1; }
  bool is_first() const { return !world_ || world_->rank == 0; }

  void join(hone::nn::Mlp& model, hone::Precision wire) const {
    if (world_) {
      hone::mpi::train_together(model, MPI_COMM_WORLD, wire);
    }
  }

  bool any(bool flag) const {
    return world_ ? hone::detail::Communicator(MPI_COMM_WORLD).largest(flag) : flag;
  }

 private:
  std::optional<MpiWorld> world_;
};

#else

struct Ranks {
  Ranks() {
    if (started_as_ranks()) {
      throw std::runtime_error("this build has no MPI support: configure with -DHONE_BUILD_MPI=ON");
    }
  }

  static int count() { return 1; }
  static bool is_first() { return true; }
  static void join(hone::nn::Mlp& /*model*/, hone::Precision /*wire*/) {}
  static bool any(bool flag) { return flag; }
};

#endif
