// How many cores a solve could keep busy, from the times of its tasks on one.
#pragma once

#include <functional>

/// In seconds: all the work, and the longest chain of it that must run in order.
struct WorkAndPath {
  double work;
  double path;
};

/// Calls `work` a few times. It must make the same tasks each time.
WorkAndPath time_tasks(const std::function<void()>& work);
