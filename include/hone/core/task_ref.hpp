#pragma once

namespace hone::detail {

/// A reference to a callable that, unlike std::function, never allocates.
template <class... Arguments>
class TaskRef {
 public:
  template <class F>
  explicit TaskRef(const F& task)
      : task_(&task), call_([](const void* target, Arguments... arguments) {
          (*static_cast<const F*>(target))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(task_, arguments...); }

 private:
  const void* task_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace hone::detail
