// Leaving Python's interpreter and coming back, while other threads fork it or end it.
#pragma once

#include <unistd.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "bindings.hpp"

namespace hone::python {

/// Returns call(). At exit, Python ends a daemon thread that wants the GIL by unwinding its stack,
/// which C++ cannot survive. So such a thread sleeps instead, as it does from Python 3.14 on.
template <class Call>
auto unless_exiting(const Call& call) {
  struct Sleeper {
    bool is_unwinding = true;

    ~Sleeper() {
      while (is_unwinding) {
        pause();
      }
    }
  } sleeper;
  const auto result = call();
  sleeper.is_unwinding = false;
  return result;
}

/// Gives up the GIL for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take(); }

  /// Returns work(), which has the GIL.
  template <class Work>
  auto interrupt(const Work& work) {
    take();
    const std::unique_ptr<PyThreadState, void (*)(PyThreadState*)> held(
        state_, [](PyThreadState* /*own*/) { PyEval_SaveThread(); });
    return work();
  }

 private:
  void take() {
    unless_exiting([&] {
      PyEval_RestoreThread(state_);
      return true;
    });
  }

  PyThreadState* state_;
};

/// The calls that are under way. A child of `fork` could not finish another thread's, nor use the
/// object that it was changing. So a fork waits for them to end.
class Calls {
 public:
  /// While it lives, this thread is the one user of an object. It is made without the GIL.
  class Turn {
   public:
    explicit Turn(std::thread::id& user) : user_(user) {
      std::unique_lock lock(all().mutex_);
      if (user_ == std::this_thread::get_id()) {
        throw std::runtime_error("this object is in the middle of another call");
      }
      all().changed_.wait(
          lock, [&] { return user_ == std::thread::id{} && (all().forks_ == 0 || own > 0); });
      user_ = std::this_thread::get_id();
      ++all().count_;
      ++own;
    }

    ~Turn() {
      const std::scoped_lock lock(all().mutex_);
      user_ = {};
      --all().count_;
      --own;
      all().changed_.notify_all();
    }

   private:
    std::thread::id& user_;
  };

  static void before_fork() {
    const WithoutGil released;
    std::unique_lock lock(all().mutex_);
    ++all().forks_;
    // Those that this thread is in the middle of go on in both processes.
    all().count_ -= own;
    all().changed_.notify_all();
    all().changed_.wait(lock, [] { return all().count_ == 0; });
  }

  static void after_fork_in_parent() {
    const std::scoped_lock lock(all().mutex_);
    --all().forks_;
    all().count_ += own;
    all().changed_.notify_all();
  }

  static void after_fork_in_child() { std::construct_at(&all())->count_ = own; }

 private:
  /// Never destroyed, since a daemon thread may outlive the rest.
  static Calls& all() {
    static auto* const calls = new Calls;
    return *calls;
  }

  static inline thread_local int own = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
  int forks_ = 0;
};

}  // namespace hone::python
