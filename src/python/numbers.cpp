// Rounding, and the matrix product.

#include <cstdint>
#include <hone/formats.hpp>
#include <hone/hone.hpp>
#include <random>
#include <variant>

#include "arrays.hpp"
#include "worker.hpp"

namespace hone::python {
namespace {

/// Calls use(a zero of the format).
template <class Use>
void with_format(std::string_view name, const Use& use) {
  using Format = std::variant<fp16, bf16, tf32, fp21, e5m2, e4m3>;
  const std::array<Format, std::variant_size_v<Format>> formats{fp16{}, bf16{}, tf32{},
                                                                fp21{}, e5m2{}, e4m3{}};
  const Names names{"fp16", "bf16", "tf32", "fp21", "e5m2", "e4m3"};
  std::visit(use, formats.at(named<std::size_t>("the format", name, names)));
}

/// Through the format, a piece at a time.
template <class Format, class From, class To>
void round_values(std::span<const From> from, std::span<To> to, RoundingOptions how,
                  std::uint64_t seed) {
  constexpr std::size_t piece = 4096;
  std::mt19937_64 generator(seed);
  std::vector<Format> narrow(piece);
  for (std::size_t first = 0; first < from.size(); first += piece) {
    const std::span rounded(narrow.data(), std::min(piece, from.size() - first));
    convert(from.subspan(first, rounded.size()), rounded, how, generator);
    convert(rounded, to.subspan(first, rounded.size()));
  }
}

/// Both are contiguous and of one size. Only floats are rounded into floats.
void round_array(const Input& from, const Output& to, std::string_view format,
                 const nb::dict& given) {
  RoundingOptions how;
  std::uint64_t seed = 0;
  Keywords keywords(given);
  keywords.read("mode", how.mode,
                {"nearest_even", "nearest_away", "toward_zero", "upward", "downward", "to_odd",
                 "stochastic"});
  keywords.read("saturate", how.saturate);
  keywords.read("flush_subnormals", how.flush_subnormals);
  keywords.read("seed", seed);
  keywords.finish();
  const WithoutGil released;
  with_scalar<float, double, std::int64_t, std::uint64_t>(from, [&]<class From>(From) {
    using To = std::conditional_t<std::is_same_v<From, float>, float, double>;
    with_format(format, [&]<class Format>(Format) {
      round_values<Format>(std::span(data_of<From>(from), from.size()),
                           std::span(data_of<To>(to), to.size()), how, seed);
    });
  });
}

void multiply_arrays(std::string_view name, double alpha, const Input& a, const Input& b,
                     double beta, const Output& c, int threads) {
  const auto precision = named<Precision>("precision", name, names_of<Precision>());
  Worker worker;
  worker.run({threads}, [&] {
    with_scalar<float, double>(a, [&]<class A>(A) {
      with_scalar<float, double>(b, [&]<class B>(B) {
        with_scalar<float, double>(c, [&]<class C>(C) {
          gemm(precision, static_cast<C>(alpha), view_of<A>(a), view_of<B>(b), static_cast<C>(beta),
               view_of<C>(c), worker.cpu());
        });
      });
    });
  });
}

}  // namespace

void bind_numbers(nb::module_& module) {
  module.def("round_to", &round_array);
  module.def("gemm", &multiply_arrays);
}

}  // namespace hone::python
