#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "hone/core/float_scope.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

/// Lets threads use a factorization and its `PlainFactors`, which share a lane, one after the
/// other.
class Turns {
 public:
  /// Returns work(), in the default floating-point environment.
  template <class Work>
  auto take(const Work& work) {
    if (user_ == std::this_thread::get_id()) {
      throw_misuse("a progress callback cannot use the factorization that calls it");
    }
    const std::scoped_lock lock(mutex_);
    const Turn turn(user_);
    return in_default_environment(work);
  }

 private:
  class Turn {
   public:
    explicit Turn(std::atomic<std::thread::id>& user) : user_(user) {
      user_ = std::this_thread::get_id();
    }
    ~Turn() { user_ = std::thread::id{}; }

   private:
    std::atomic<std::thread::id>& user_;
  };

  std::mutex mutex_;
  std::atomic<std::thread::id> user_{};
};

}  // namespace hone::detail
