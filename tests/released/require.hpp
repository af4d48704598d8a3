#pragma once

#include <cstdlib>
#include <iostream>

inline void require(bool holds, int line = __builtin_LINE()) {
  if (!holds) {
    std::cerr << "failed on line " << line << '\n';
    std::abort();
  }
}
