// Arithmetic on packs. A pack is one number from each of several systems: a `Wide`, or a double if
// there is only one system. A complex pack keeps its parts apart.

template <class Pack>
struct Split {
  Pack real;
  Pack imaginary;
};

HONE_INLINE double multiply_add(double a, double b, double c) {
  return has_fused_multiply_add ? __builtin_fma(a, b, c) : a * b + c;
}

HONE_INLINE double fused_multiply_add(double a, double b, double c) {
  return __builtin_fma(a, b, c);
}

HONE_INLINE double square_roots(double value) {
  return __builtin_sqrt(value);
}

/// One system's number in a pack, or in one part of a complex pack.
template <class Pack>
HONE_INLINE double& member(Pack& pack, Index system) {
  return reinterpret_cast<double*>(&pack)[system];
}

template <class Pack>
HONE_INLINE double read(Pack& pack, Index system) {
  return member(pack, system);
}

template <class Pack>
HONE_INLINE Complex<double> read(Split<Pack>& z, Index system) {
  return {member(z.real, system), member(z.imaginary, system)};
}

template <class Pack>
HONE_INLINE void write(Pack& pack, Index system, double value) {
  member(pack, system) = value;
}

template <class Pack>
HONE_INLINE void write(Split<Pack>& z, Index system, Complex<double> value) {
  member(z.real, system) = value.real();
  member(z.imaginary, system) = value.imag();
}

template <class Element>
HONE_INLINE void exchange(Element& a, Element& b, Index system) {
  const auto held = read(a, system);
  write(a, system, read(b, system));
  write(b, system, held);
}

template <class Pack>
HONE_INLINE Pack masked(Pack pack, std::int64_t bits) {
  using Bits = std::conditional_t<sizeof(Pack) == sizeof(double), std::int64_t, Vector<Index>>;
  return __builtin_bit_cast(Pack, __builtin_bit_cast(Bits, pack) & bits);
}

/// Rounds the size down to a power of two.
template <class Pack>
HONE_INLINE Pack binade_of(Pack size) {
  constexpr std::int64_t exponent_field = std::int64_t{0x7ff} << double_fraction_bits;
  return masked(size, exponent_field);
}

/// The larger, or NaN unless b is finite and a is a number.
template <class Pack>
HONE_INLINE Pack worse_of(Pack a, Pack b) {
  return multiply_add(Pack{}, b, larger(a, b));
}

/// A size that is zero is within any bound.
template <class Pack>
HONE_INLINE Pack relative_to(Pack size, Pack whole) {
  return size == 0 ? size : size / whole;
}

/// |Re z| + |Im z|
template <class Pack>
HONE_INLINE Pack rough_size(Pack x) {
  return masked(x, std::numeric_limits<std::int64_t>::max());
}

template <class Pack>
HONE_INLINE Pack rough_size(Split<Pack> z) {
  return rough_size(z.real) + rough_size(z.imaginary);
}

/// The modulus, of a number whose square is in range.
template <class Pack>
HONE_INLINE Pack size_of(Pack x) {
  return rough_size(x);
}

template <class Pack>
HONE_INLINE Pack size_of(Split<Pack> z) {
  return square_roots(multiply_add(z.real, z.real, z.imaginary * z.imaginary));
}

template <class Pack>
HONE_INLINE Pack real_of(Pack x) {
  return x;
}

template <class Pack>
HONE_INLINE Pack real_of(Split<Pack> z) {
  return z.real;
}

template <class Pack>
HONE_INLINE Pack reciprocal(Pack x) {
  return 1 / x;
}

template <class Pack>
HONE_INLINE Split<Pack> reciprocal(Split<Pack> z) {
  const Pack factor = 1 / multiply_add(z.real, z.real, z.imaginary * z.imaginary);
  return {z.real * factor, -z.imaginary * factor};
}

template <class Pack>
HONE_INLINE Split<Pack> operator+(Split<Pack> a, Split<Pack> b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}

template <class Pack>
HONE_INLINE Split<Pack> operator-(Split<Pack> a, Split<Pack> b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}

template <class Pack>
HONE_INLINE Split<Pack> operator*(Split<Pack> z, Pack factor) {
  return {z.real * factor, z.imaginary * factor};
}

template <class Pack>
HONE_INLINE Split<Pack> operator*(Split<Pack> a, Split<Pack> b) {
  return {multiply_add(a.real, b.real, -(a.imaginary * b.imaginary)),
          multiply_add(a.real, b.imaginary, a.imaginary * b.real)};
}

/// sum ← sum − a · b
template <class Pack>
HONE_INLINE void take_product(Pack& sum, Pack a, Pack b) {
  sum = multiply_add(-a, b, sum);
}

template <class Pack>
HONE_INLINE void take_product(Split<Pack>& sum, Split<Pack> a, Split<Pack> b) {
  take_product(sum.real, a.real, b.real);
  take_product(sum.real, -a.imaginary, b.imaginary);
  take_product(sum.imaginary, a.real, b.imaginary);
  take_product(sum.imaginary, a.imaginary, b.real);
}

/// The same for sum + error, in twice the precision: Dot2 of Ogita, Rump and Oishi (2005).
template <class Pack>
HONE_INLINE void take_product(Pack& sum, Pack& error, Pack a, Pack b) {
  const Pack rounded = fused_multiply_add(-a, b, Pack{});
  add_compensated(sum, error, rounded);
  error += fused_multiply_add(-a, b, -rounded);
}

template <class Pack>
HONE_INLINE void take_product(Split<Pack>& sum, Split<Pack>& error, Split<Pack> a, Split<Pack> b) {
  take_product(sum.real, error.real, a.real, b.real);
  take_product(sum.real, error.real, -a.imaginary, b.imaginary);
  take_product(sum.imaginary, error.imaginary, a.real, b.imaginary);
  take_product(sum.imaginary, error.imaginary, a.imaginary, b.real);
}
