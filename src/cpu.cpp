// Reports as text, the CPU back end itself, and `gemm` on it for every mixture of scalars.

#include <hone/hone.hpp>

#include "cpu_products.hpp"

namespace hone::detail {

template void print(std::ostream&, const Report&);
template const KernelTable& kernels_of(InstructionSet);
template std::unique_ptr<CpuState> make_cpu_state(int, std::optional<Gpu>);
HONE_CPU_PRODUCTS_OF_PAIR(template, float, double);
HONE_CPU_PRODUCTS_OF_PAIR(template, Complex<float>, Complex<double>);

#define HONE_GEMM(A, B, T) template decltype(gemm_views<Cpu, A, B, T>) gemm_views<Cpu, A, B, T>
HONE_GEMM(float, float, float);
HONE_GEMM(float, float, double);
HONE_GEMM(float, double, float);
HONE_GEMM(float, double, double);
HONE_GEMM(double, float, float);
HONE_GEMM(double, float, double);
HONE_GEMM(double, double, float);
HONE_GEMM(double, double, double);

}  // namespace hone::detail
