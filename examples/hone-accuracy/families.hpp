// The standard test matrices, as in Higham's Accuracy and Stability of Numerical Algorithms.
#pragma once

#include <cstdint>

#include "system.hpp"

/// Successive numbers run through every family, method and scalar. The rest is drawn from the seed
/// and the number alone. The smaller dimension is at most `largest`.
System generate(std::uint64_t seed, Index number, Index largest);

/// Two right-hand sides for a matrix that has none: A times ones, and a random one.
MatrixXcd right_hand_sides_for(const System& system);
