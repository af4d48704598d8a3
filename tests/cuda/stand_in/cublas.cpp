// The stand-in's cuBLAS. Products of 16-bit or TF32 operands go through the H100's model.

#include <cublas_v2.h>

#include <cstring>
#include <hone/formats/tensor_core.hpp>

#include "device.hpp"

using namespace stand_in;
using hone::MatrixView;
using hone::detail::conjugate_if;

// NOLINTNEXTLINE(readability-identifier-naming): the real header leaves it incomplete.
struct cublasContext {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
};

namespace {

constexpr cublasStatus_t refused = CUBLAS_STATUS_INVALID_VALUE;

/// op(the stored matrix) has these rows and columns.
struct Operand {
  const void* data;
  Index rows;
  Index cols;
  Index leading_dimension;
  cublasOperation_t operation = CUBLAS_OP_N;

  bool transposed() const { return operation != CUBLAS_OP_N; }

  Access access(Index bytes, bool writes = false) const {
    require(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C, "an operation must be N, T or C");
    return device_matrix(data, transposed() ? cols : rows, transposed() ? rows : cols,
                         leading_dimension, bytes, writes);
  }

  template <class T>
  MatrixView<T> view() const {
    return {static_cast<T*>(const_cast<void*>(data)), rows, cols, leading_dimension,
            transposed() ? hone::Layout::row_major : hone::Layout::column_major};
  }

  /// Row after row, each element passed through `read`.
  template <class T, class Read>
  auto rows_of(const Read& read) const {
    const MatrixView<T> matrix = view<T>();
    std::vector<decltype(read(T{}))> values;
    values.reserve(rows * cols);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) {
        values.push_back(read(conjugate_if(operation == CUBLAS_OP_C, matrix(i, j))));
      }
    }
    return values;
  }

  bool aligned(Index bytes) const {
    constexpr Index unit = 16;
    return reinterpret_cast<std::uintptr_t>(data) % unit == 0 &&
           leading_dimension * bytes % unit == 0;
  }
};

struct Gemm {
  Operand a;
  /// The transpose of op(B), so that both operands are read by rows.
  Operand b;
  bool conjugate_b;
  Operand c;
};

template <class Sum, class Dot>
void update(const Gemm& g, Sum alpha, Sum beta, const Dot& dot) {
  const MatrixView<Sum> c = g.c.view<Sum>();
  for (Index j = 0; j < c.cols(); ++j) {
    for (Index i = 0; i < c.rows(); ++i) {
      c(i, j) = alpha * dot(i * g.a.cols, j * g.a.cols) + (beta == Sum{} ? Sum{} : beta * c(i, j));
    }
  }
}

template <class T>
void multiply_plainly(const Gemm& g, T alpha, T beta) {
  const auto a = g.a.rows_of<T>([](T x) { return x; });
  const auto b = g.b.rows_of<T>([&](T x) { return conjugate_if(g.conjugate_b, x); });
  update(g, alpha, beta, [&](Index row, Index col) {
    T sum{};
    for (Index k = 0; k < g.a.cols; ++k) {
      sum += a[row + k] * b[col + k];
    }
    return sum;
  });
}

/// Reading a float as tf32 ignores its low bits, as the hardware does.
template <class Format>
void multiply_on_tensor_cores(const Gemm& g, float alpha, float beta) {
  using namespace hone::detail;
  const auto read = [](Format x) { return factor_of<EncodingOf<Format>>(exact(x)); };
  const auto a = g.a.rows_of<Format>(read);
  const auto b = g.b.rows_of<Format>(read);
  const BlockRules rules = rules_for<Format, float>(hone::Gpu::h100);
  update(g, alpha, beta, [&](Index row, Index col) {
    return add_blocks(rules, a.data() + row, b.data() + col, g.a.cols, 0.0F);
  });
}

/// The combinations with FP32 or FP64 results, which are all that hone may ask for.
void require_legal(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute) {
  const bool half = a == CUDA_R_16F || a == CUDA_R_16BF;
  const bool single = a == c && (a == CUDA_R_32F || a == CUDA_C_32F);
  const bool legal =
      (compute == CUBLAS_COMPUTE_32F && (single || (half && c == CUDA_R_32F))) ||
      (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && single && a == CUDA_R_32F) ||
      (compute == CUBLAS_COMPUTE_64F && a == c && (a == CUDA_R_64F || a == CUDA_C_64F));
  require(a == b && legal, "cublasGemmEx does not have this combination of types");
  require(
      settings().generation >= 8 || (a != CUDA_R_16BF && compute != CUBLAS_COMPUTE_32F_FAST_TF32),
      "BF16 and TF32 need compute capability 8");
}

template <class T>
T host_scalar(cublasHandle_t handle, const void* scalar) {
  require_live(handle);
  require(handle->pointers == CUBLAS_POINTER_MODE_HOST && !on_device(scalar),
          "the scalars must be where the pointer mode says");
  require(reinterpret_cast<std::uintptr_t>(scalar) % sizeof(T) == 0,
          "a scalar must be aligned to its size");
  T value;
  std::memcpy(static_cast<void*>(&value), scalar, sizeof value);
  return value;
}

template <class T>
std::function<void()> product(const Gemm& g, cudaDataType type, bool tf32, T alpha, T beta) {
  if constexpr (std::is_same_v<T, float>) {
    if (tf32 || type != CUDA_R_32F) {
      const auto routine = tf32 ? multiply_on_tensor_cores<hone::tf32>
                                : (type == CUDA_R_16F ? multiply_on_tensor_cores<hone::fp16>
                                                      : multiply_on_tensor_cores<hone::bf16>);
      return [=] { routine(g, alpha, beta); };
    }
  }
  return [=] { multiply_plainly(g, alpha, beta); };
}

void count_product(const Gemm& g, cudaDataType type, cudaDataType c_type, bool tf32) {
  const Index bytes = size_of(type);
  const Index m = g.c.rows;
  const Index n = g.c.cols;
  const Index k = g.a.cols;
  const bool aligned =
      g.a.aligned(bytes) && g.b.aligned(bytes) && g.c.aligned(sizeof(float)) && k * bytes % 16 == 0;
  require((!tf32 && bytes != 2) || k % 64 == 0,
          "a narrow product's depth must be a multiple of 64");
  const bool on_tensor_cores = (tf32 || bytes == 2) && aligned;
  const double flops = flops_in(c_type, static_cast<double>(2 * m * n * k));
  (on_tensor_cores ? counters().aligned_tensor_flops : counters().other_flops) += flops;
}

template <class T>
void substitute(MatrixView<T> t, bool lower, bool unit, T alpha, MatrixView<T> x) {
  const Index n = x.rows();
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index step = 0; step < n; ++step) {
      const Index i = lower ? step : n - 1 - step;
      T rest = alpha * x(i, j);
      for (Index k = lower ? 0 : i + 1; k < (lower ? i : n); ++k) {
        rest -= t(i, k) * x(k, j);
      }
      x(i, j) = unit ? rest : rest / t(i, i);
    }
  }
}

template <class T>
cublasStatus_t trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                    cublasOperation_t operation, cublasDiagType_t diagonal, Index m, Index n,
                    const void* alpha, const void* a, Index lda, void* b, Index ldb) {
  return guarded(refused, [&] {
    const T scale = host_scalar<T>(handle, alpha);
    require(fill != CUBLAS_FILL_MODE_FULL, "a triangle must be lower or upper");
    require(handle->math == CUBLAS_DEFAULT_MATH,
            "another math mode could round a triangular solve");
    const bool on_left = side == CUBLAS_SIDE_LEFT;
    const Index order = on_left ? m : n;
    const Operand triangle{a, order, order, lda, operation};
    const Operand rhs{b, m, n, ldb};
    const bool lower = (fill == CUBLAS_FILL_MODE_LOWER) != triangle.transposed();
    enqueue(handle->stream, {triangle.access(sizeof(T)), rhs.access(sizeof(T), true)}, [=] {
      auto elements = triangle.rows_of<T>([](T x) { return x; });
      const MatrixView<T> t(elements.data(), order, order, hone::Layout::row_major);
      // X T = B is Tᵀ Xᵀ = Bᵀ.
      substitute(on_left ? t : t.transpose(), lower == on_left, diagonal == CUBLAS_DIAG_UNIT, scale,
                 on_left ? rhs.view<T>() : rhs.view<T>().transpose());
    });
    counters().other_flops +=
        static_cast<double>(order * m * n) * (hone::detail::is_complex<T> ? 4 : 1);
  });
}

template <class Field>
cublasStatus_t assign(cublasHandle_t handle, Field& to, const Field& from) {
  return guarded(refused, [&] {
    require_live(handle);
    to = from;
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

const char* cublasGetStatusString(cublasStatus_t /*status*/) {
  return complaint().c_str();
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return guarded(CUBLAS_STATUS_NOT_INITIALIZED, [&] { create(handle); });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  wait_for_device();
  return destroy(handle, refused);
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return assign(handle, handle->stream, stream);
}
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return assign(handle, *stream, handle->stream);
}
cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  return assign(handle, handle->multiprocessors, count);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return assign(handle, handle->math, mode);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return assign(handle, *mode, handle->math);
}
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return assign(handle, handle->pointers, mode);
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return assign(handle, *mode, handle->pointers);
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t a_operation,
                               cublasOperation_t b_operation, Index m, Index n, Index k,
                               const void* alpha, const void* a, cudaDataType a_type, Index lda,
                               const void* b, cudaDataType b_type, Index ldb, const void* beta,
                               void* c, cudaDataType c_type, Index ldc, cublasComputeType_t compute,
                               cublasGemmAlgo_t algorithm) {
  return guarded(refused, [&] {
    require_legal(a_type, b_type, c_type, compute);
    require(algorithm == CUBLAS_GEMM_DEFAULT, "the other algorithms may round to FP16");
    const Index bytes = size_of(a_type);
    const Gemm g{{a, m, k, lda, a_operation},
                 {b, n, k, ldb, b_operation == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N},
                 b_operation == CUBLAS_OP_C,
                 {c, m, n, ldc}};
    const std::vector<Access> accesses{g.a.access(bytes), g.b.access(bytes),
                                       g.c.access(size_of(c_type), true)};
    using hone::detail::overlap_in_memory;
    require(!overlap_in_memory(accesses[0].bytes, accesses[2].bytes) &&
                !overlap_in_memory(accesses[1].bytes, accesses[2].bytes),
            "C must not overlap an operand");
    const bool tf32 = a_type == CUDA_R_32F && (compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                                               handle->math != CUBLAS_DEFAULT_MATH);
    with_scalar(c_type, [&]<class T>(T /*zero*/) {
      enqueue(
          handle->stream, accesses,
          product(g, a_type, tf32, host_scalar<T>(handle, alpha), host_scalar<T>(handle, beta)));
    });
    count_product(g, a_type, c_type, tf32);
  });
}

#define HONE_DEFINE_TRSM(name, Element, T)                                                      \
  cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,      \
                      cublasOperation_t operation, cublasDiagType_t diagonal, Index m, Index n, \
                      const Element* alpha, const Element* a, Index lda,                        \
                      std::add_pointer_t<Element> b, Index ldb) {                               \
    return trsm<T>(handle, side, fill, operation, diagonal, m, n, alpha, a, lda, b, ldb);       \
  }

HONE_DEFINE_TRSM(cublasStrsm_v2_64, float, float)
HONE_DEFINE_TRSM(cublasDtrsm_v2_64, double, double)
HONE_DEFINE_TRSM(cublasCtrsm_v2_64, cuComplex, std::complex<float>)
HONE_DEFINE_TRSM(cublasZtrsm_v2_64, cuDoubleComplex, std::complex<double>)

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
