// The standard test matrices, as in Higham's Accuracy and Stability of Numerical Algorithms, and
// those of applications.hpp.
#pragma once

#include <cstdint>
#include <utility>

#include "system.hpp"

/// The first family, and the one after the last.
using FamilyRange = std::pair<std::size_t, std::size_t>;

/// Successive numbers run through every family, method and scalar. The rest is drawn from the seed
/// and the number alone. The smaller dimension is in this range, unless the family is hopeless
/// there.
System generate(std::uint64_t seed, Index number, Index smallest, Index largest, FamilyRange range,
                Index more_rows);

std::size_t family_count();

/// A real FP64 system with one right-hand side, of about this order unless the family limits that.
System generate_square(std::size_t family, Method method, Index order, double condition);

/// Two right-hand sides for a matrix that has none: A times ones, and a random one.
MatrixXcd right_hand_sides_for(const System& system);
