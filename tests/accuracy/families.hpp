// The standard test matrices, as in Higham's Accuracy and Stability of Numerical Algorithms, and
// those of applications.hpp.
#pragma once

#include <cstdint>

#include "system.hpp"

/// Successive numbers run through every family, method and scalar. The rest is drawn from the seed
/// and the number alone. The smaller dimension is at most `largest`.
System generate(std::uint64_t seed, Index number, Index largest);

/// The same for real FP64 systems of order 2,000 to 4,000, where `automatic` starts from 16 bits.
System generate_large(std::uint64_t seed, Index number);

std::size_t family_count();

/// A real FP64 system with one right-hand side, of about this order unless the family limits that.
System generate_square(std::size_t family, Method method, Index order, double condition);

/// Two right-hand sides for a matrix that has none: A times ones, and a random one.
MatrixXcd right_hand_sides_for(const System& system);
