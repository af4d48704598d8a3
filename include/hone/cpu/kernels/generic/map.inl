// A scalar functor, inlined here so that the compiler vectorises it for this instruction set.

#ifdef __clang__
// Under a sanitizer the loop cannot be vectorised, and that is no fault.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/// functor(i, j) for i in [first, end).
template <class Functor>
[[gnu::flatten]] void map_column(Tag /*tag*/, const Functor functor, Index first, Index end,
                                 Index j) {
  // At -O2, GCC only vectorises a loop that leaves no remainder.
  constexpr Index run = 32;
  for (; first + run <= end; first += run) {
    HONE_INDEPENDENT
    for (Index k = 0; k < run; ++k) {
      functor(first + k, j);
    }
  }
  for (; first < end; ++first) {
    functor(first, j);
  }
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif
