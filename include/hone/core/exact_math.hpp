// Included by everything that does arithmetic. The calls that hone::compiled serves do none.
#pragma once

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "hone needs NaN tests and exact sums: add -fno-fast-math, or solve through hone::compiled"
#endif
