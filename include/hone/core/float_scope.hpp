// The floating-point environment. hone's error bounds assume IEEE's default one, and a breakdown in
// low precision raises exceptions that must not trap.
#pragma once

#include <cfenv>
#include <cstdint>

#include "hone/core/config.hpp"

namespace hone::detail {

enum class Subnormals { kept, flushed };

/// Has this thread read and write subnormal numbers as zero, on the processors that hone knows.
inline void flush_subnormals_from_now() {
#if defined(__x86_64__)
  constexpr std::uint32_t flush_and_read_as_zero = 0x8040;
  std::uint32_t control = 0;
  asm volatile("stmxcsr %0" : "=m"(control));
  control |= flush_and_read_as_zero;
  asm volatile("ldmxcsr %0" : : "m"(control) : "memory");
#elif defined(__aarch64__)
  constexpr std::uint64_t flush_to_zero = std::uint64_t{1} << 24;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | flush_to_zero) : "memory");
#endif
}

/// While it lives, this thread rounds to nearest and traps nothing. Then the modes and the
/// exception flags are put back as they were found.
class FloatScope {
 public:
  explicit FloatScope(Subnormals subnormals = Subnormals::kept)
      : FloatScope(FE_DFL_ENV, subnormals) {}

  FloatScope(const FloatScope&) = delete;
  FloatScope& operator=(const FloatScope&) = delete;

  ~FloatScope() {
    std::fesetenv(&found_);
    innermost() = outer_;
  }

  /// The environment that hone was called in.
  static FloatScope of_caller() {
    const FloatScope* outermost = innermost();
    while (outermost != nullptr && outermost->outer_ != nullptr) {
      outermost = outermost->outer_;
    }
    return {outermost == nullptr ? nullptr : &outermost->found_, Subnormals::kept};
  }

  static Subnormals current_subnormals() {
    return innermost() == nullptr ? Subnormals::kept : innermost()->subnormals_;
  }

 private:
  FloatScope(const std::fenv_t* environment, Subnormals subnormals)
      : outer_(innermost()), subnormals_(subnormals) {
    innermost() = this;
    std::fegetenv(&found_);
    if (environment != nullptr) {
      std::fesetenv(environment);
    }
    if (subnormals == Subnormals::flushed) {
      flush_subnormals_from_now();
    }
  }

  static const FloatScope*& innermost() {
    thread_local const FloatScope* scope = nullptr;
    return scope;
  }

  const FloatScope* outer_;
  Subnormals subnormals_;
  std::fenv_t found_{};
};

/// Returns work() in the default environment. Compilers move arithmetic across a change of
/// environment, but not out of a call.
template <class Work>
auto in_default_environment(const Work& work) {
  const FloatScope scope;
  const volatile auto call = +[](const Work& hidden) { return hidden(); };
  return call(work);
}

}  // namespace hone::detail
