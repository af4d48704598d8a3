// Small systems, one in each member of a pack, in FP64 whatever their scalar. Each is scaled,
// factored, and corrected once by a residual in twice the precision. A second correction is not
// applied, and so measures the error. Any doubt leaves a system to the solver.

template <class Pack, bool IsComplex>
class SmallSystems {
 public:
  using Element = std::conditional_t<IsComplex, Split<Pack>, Pack>;
  using Lu = SmallLu<Pack, Element>;
  static constexpr Index members = Lu::members;

  HONE_INLINE static Index bytes(Index n, Index columns) {
    const Index vectors = (vector_count + columns) * Matrix::padded(n);
    return (Lu::elements(n) + Matrix::elements(n) + vectors) * Index{sizeof(Element)};
  }

  HONE_INLINE SmallSystems(std::byte* workspace, Index n)
      : n_(n),
        a_{reinterpret_cast<Element*>(workspace), n},
        lu_(a_.data + Matrix::elements(n), n),
        vectors_(a_.data + Matrix::elements(n) + Lu::elements(n)) {}

  /// Takes the systems from `first` on, as far as they fill a pack.
  template <class T>
  void solve(const SmallJob<T>& job, Index first) {
    const Index count = std::min(members, job.a.count() - first);
    load_matrices(job, first, count);
    excess_ = Pack{};
    job.definite ? scale_diagonal() : scale_rows_and_columns();
    apply_scales();
    require_within(lu_.factor(a_, job.definite), usual_growth_per_row * static_cast<double>(n_));
    solve_probes(job.probes, job.limits);
    if (job.condition != nullptr) {
      Pack condition = larger(norms_.scaled * inverse_norm(), 1 - Pack{});
      *job.condition = member(condition, 0);
    }
    for (Index j = 0; j < job.b.cols(); ++j) {
      load_column(job.b, first, count, j);
      solve_column(vector(vector_count + j), !std::is_same_v<T, WideOf<T>>, job.limits,
                   job.errors == nullptr ? nullptr : job.errors + j);
    }
    for (Index system = 0; system < count; ++system) {
      if (member(excess_, system) <= 1) {
        job.statuses[first + system] = Status::ok;
        store_solution(job.x[first + system], system);
      }
    }
  }

 private:
  using Matrix = SmallMatrix<Element>;
  static constexpr int block = Matrix::block;
  static constexpr int slices = Matrix::slices;
  using RealBlock = typename Matrix::template Block<Pack>;

  /// The solutions follow these.
  enum Vector { rhs, residual, correction, spare, row_scales, col_scales, vector_count };

  /// With scales and right-hand sides within this factor of 1, no square leaves the range.
  static constexpr double widest_scale = 0x1p100;
  static constexpr double usual_growth_per_row = 8;

  struct Sizes {
    Pack scaled;
    Pack callers;
  };

  HONE_INLINE Element* vector(Index which) const { return vectors_ + which * Matrix::padded(n_); }
  HONE_INLINE Pack* scales(Vector which) const { return reinterpret_cast<Pack*>(vector(which)); }

  HONE_INLINE void require_within(Pack value, double limit) {
    excess_ = worse_of(excess_, value * (1 / limit));
  }

  /// Spare members repeat the last system.
  template <class T>
  HONE_INLINE static std::array<const T*, members> starts(const BatchView<const T>& batch,
                                                          Index first, Index count) {
    std::array<const T*, members> data;
    for (Index system = 0; system < members; ++system) {
      data[system] = batch[0].data() + (first + std::min(system, count - 1)) * batch.stride();
    }
    return data;
  }

  template <class T>
  HONE_INLINE static void gather(const std::array<const T*, members>& data, Index offset,
                                 bool conjugated, Element& to) {
    Element gathered;
    HONE_UNROLL
    for (Index system = 0; system < members; ++system) {
      write(gathered, system,
            static_cast<WideOf<T>>(conjugate_if(conjugated, data[system][offset])));
    }
    to = gathered;
  }

  template <class T>
  void load_matrices(const SmallJob<T>& job, Index first, Index count) {
    a_.pad();
    if constexpr (Matrix::is_lone) {
      copy_elements(Tag{}, unscaled(job.a[first]), MatrixView<double>(a_.data, n_, n_, a_.gap));
    } else {
      gather_matrices(job, first, count);
    }
    if (job.definite) {
      mirror();
    }
  }

  template <class T>
  void gather_matrices(const SmallJob<T>& job, Index first, Index count) {
    const auto data = starts(job.a, first, count);
    const bool by_rows = job.a[0].row_major();
    const Index stride = job.a[0].leading_dimension();
    const Index next_pack = first + 2 * members <= job.a.count() ? members * job.a.stride() : 0;
    const Matrix a = a_;
    for (Index line = 0; line < a.order; ++line) {
      const Index start = job.definite && !by_rows ? line : 0;
      const Index end = job.definite && by_rows ? line + 1 : a.order;
      for (Index k = start; k < end; k += 64 / sizeof(T)) {
        HONE_UNROLL
        for (const T* matrix : data) {
          __builtin_prefetch(matrix + next_pack + line * stride + k);
        }
      }
      for (Index k = start; k < end; ++k) {
        gather(data, line * stride + k, job.conjugated, by_rows ? a.col(k)[line] : a.col(line)[k]);
      }
    }
  }

  void mirror() {
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        a_.col(i)[j] = a_.col(j)[i];
        if constexpr (IsComplex) {
          a_.col(i)[j].imaginary = j == i ? Pack{} : -a_.col(j)[i].imaginary;
        }
      }
    }
  }

  /// Both scalings are those of `EquilibratedMatrix`, without its search for other units.
  void scale_diagonal() {
    for (Index i = 0; i < n_; ++i) {
      scales(row_scales)[i] = square_roots(rough_size(real_of(a_.col(i)[i])));
    }
    invert_binades(scales(row_scales));
    std::copy_n(scales(row_scales), n_, scales(col_scales));
  }

  void scale_rows_and_columns() {
    const Matrix a = a_;
    Pack* rows = scales(row_scales);
    for (Index i = 0; i < a.order; i += block) {
      RealBlock peaks{};
      for (Index j = 0; j < a.order; ++j) {
        const auto values = Matrix::load_block(a.col(j) + i);
        HONE_UNROLL
        for (int s = 0; s < slices; ++s) {
          peaks[s] = larger(peaks[s], size_of(values[s]));
        }
      }
      Matrix::store_block(rows + i, peaks);
    }
    invert_binades(rows);
    for (Index j = 0; j < a.order; ++j) {
      RealBlock peaks{};
      for (Index i = 0; i < a.order; i += block) {
        const auto values = Matrix::load_block(a.col(j) + i);
        const RealBlock own = Matrix::load_block(rows + i);
        HONE_UNROLL
        for (int s = 0; s < slices; ++s) {
          peaks[s] = larger(peaks[s], size_of(values[s]) * own[s]);
        }
      }
      scales(col_scales)[j] = largest_in(peaks);
    }
    invert_binades(scales(col_scales));
  }

  /// From sizes to the scales that bring them into [1, 2). The padding gets ones.
  HONE_INLINE void invert_binades(Pack* sizes) {
    Pack spread{};
    for (Index i = 0; i < n_; ++i) {
      const Pack binade = binade_of(sizes[i]);
      sizes[i] = 1 / binade;
      spread += binade + sizes[i];
    }
    require_within(spread, widest_scale);
    for (Index i = n_; i < Matrix::padded(n_); ++i) {
      sizes[i] = 1 - Pack{};
    }
  }

  HONE_INLINE static Pack largest_in(const RealBlock& sizes) {
    auto peak = sizes[0];
    HONE_UNROLL
    for (int s = 1; s < slices; ++s) {
      peak = larger(peak, sizes[s]);
    }
    if constexpr (Matrix::is_lone) {
      return largest_lane<double>(peak);
    } else {
      return peak;
    }
  }

  /// A ← R A C, and the ∞-norm before and after. An element that is NaN spoils the factors.
  void apply_scales() {
    const Matrix a = a_;
    norms_ = Sizes{};
    for (Index i = 0; i < a.order; i += block) {
      const RealBlock rows = Matrix::load_block(scales(row_scales) + i);
      RealBlock scaled{};
      RealBlock callers{};
      for (Index j = 0; j < a.order; ++j) {
        const auto col_scale = Matrix::spread(scales(col_scales)[j]);
        auto values = Matrix::load_block(a.col(j) + i);
        HONE_UNROLL
        for (int s = 0; s < slices; ++s) {
          const auto size = size_of(values[s]);
          callers[s] += size;
          scaled[s] += size * (rows[s] * col_scale);
          values[s] = values[s] * (rows[s] * col_scale);
        }
        Matrix::store_block(a.col(j) + i, values);
      }
      norms_ = {larger(norms_.scaled, largest_in(scaled)),
                larger(norms_.callers, largest_in(callers))};
    }
  }

  /// Shows that A is nonsingular, as `Probes` do. It leaves the sum of the solutions' moduli in
  /// the spare vector.
  void solve_probes(ConstView<double> probes, const SmallLimits& limits) {
    Pack* sizes = scales(spare);
    Element* z = vector(rhs);
    Element* y = vector(correction);
    for (Index probe = 0; probe < probes.cols(); ++probe) {
      for (Index i = 0; i < Matrix::padded(n_); ++i) {
        z[i] = real_element((i < n_ ? probes(i, probe) : 0) - Pack{});
      }
      lu_.solve(z, y);
      for (Index i = 0; i < n_; i += block) {
        a_.take_products(z, i, y, 0, n_);
      }
      Pack residual{};
      Pack squares{};
      for (Index i = 0; i < n_; ++i) {
        const Pack size = rough_size(y[i]);
        sizes[i] = (probe == 0 ? Pack{} : sizes[i]) + (IsComplex ? size_of(y[i]) : size);
        squares += size * size;
        residual += rough_size(z[i]) * rough_size(z[i]);
      }
      require_within(residual, limits.probe_residual * limits.probe_residual);
      require_within(norms_.scaled * norms_.scaled * squares,
                     limits.probe_size * limits.probe_size / 2);
    }
  }

  /// The 1-norm of the row of Â⁻¹ in which the probes' solutions are largest.
  Pack inverse_norm() {
    const Pack* sizes = scales(spare);
    Pack peak{};
    for (Index i = 0; i < n_; ++i) {
      peak = larger(peak, sizes[i]);
    }
    Element* w = vector(correction);
    for (Index i = 0; i < n_; ++i) {
      w[i] = real_element(sizes[i] == peak ? 1 - Pack{} : Pack{});
      peak = sizes[i] == peak ? -1 - Pack{} : peak;
    }
    lu_.solve_transposed(w);
    Pack sum{};
    for (Index i = 0; i < n_; ++i) {
      sum += size_of(w[i]);
    }
    return sum;
  }

  HONE_INLINE static Element real_element(Pack value) {
    if constexpr (IsComplex) {
      return {value, Pack{}};
    } else {
      return value;
    }
  }

  template <class T>
  void load_column(const BatchView<const T>& b, Index first, Index count, Index j) {
    const auto data = starts(b, first, count);
    const ConstView<T> shape = b[0];
    Pack peak{};
    for (Index i = 0; i < n_; ++i) {
      gather(data, &shape(i, j) - shape.data(), false, vector(rhs)[i]);
    }
    for (Index i = 0; i < n_; ++i) {
      peak = worse_of(peak, rough_size(vector(rhs)[i]));
      vector(rhs)[i] = vector(rhs)[i] * scales(row_scales)[i];
    }
    for (Index i = n_; i < Matrix::padded(n_); ++i) {
      vector(rhs)[i] = Element{};
    }
    require_within(peak == 0 ? peak : peak + 1 / peak, widest_scale);
  }

  void solve_column(Element* x, bool single, const SmallLimits& limits, SmallErrors* record) {
    Element* r = vector(residual);
    Element* d = vector(correction);
    lu_.solve(vector(rhs), x);
    take_residual(x);
    Sizes unrefined = record == nullptr ? Sizes{} : backward_errors(x);
    lu_.solve(r, d);
    correct(x, single);
    require_componentwise(x, limits.componentwise);
    const bool is_asked = record != nullptr || limits.normwise < 1;
    Sizes errors = is_asked ? backward_errors(x) : Sizes{};
    lu_.solve(r, d);
    Pack estimate = relative_to(solution_sizes(d).callers, solution_sizes(x).callers);
    require_within(worse_of(errors.scaled, errors.callers), limits.normwise);
    require_within(estimate, limits.estimate);
    if (record != nullptr) {
      *record = {larger(member(unrefined.scaled, 0), member(unrefined.callers, 0)),
                 member(errors.callers, 0), member(errors.scaled, 0), member(estimate, 0)};
    }
  }

  /// |r| ≤ limit · (|Â||x| + |b|), which is the test of `ok` with room to spare.
  void require_componentwise(const Element* x, double limit) {
    const Matrix a = a_;
    Pack worst{};
    for (Index i = 0; i < a.order; i += block) {
      RealBlock sums{};
      for (Index k = 0; k < a.order; ++k) {
        const auto size = Matrix::spread(rough_size(x[k]));
        const auto values = Matrix::load_block(a.col(k) + i);
        HONE_UNROLL
        for (int s = 0; s < slices; ++s) {
          sums[s] += rough_size(values[s]) * size;
        }
      }
      Matrix::store_block(scales(spare), sums);
      HONE_UNROLL
      for (int r = 0; r < block; ++r) {
        const Pack allowed = limit * (scales(spare)[r] + rough_size(vector(rhs)[i + r]));
        worst = worse_of(worst, rough_size(vector(residual)[i + r]) - allowed);
      }
    }
    require_within(worst <= 0 ? Pack{} : 2 - Pack{}, 1);
  }

  /// r ← b − Â x, with one rounding.
  void take_residual(const Element* x) {
    const Matrix a = a_;
    for (Index i = 0; i < a.order; i += block) {
      auto sums = Matrix::load_block(vector(rhs) + i);
      decltype(sums) errors{};
      for (Index k = 0; k < a.order; ++k) {
        const auto values = Matrix::load_block(a.col(k) + i);
        HONE_UNROLL
        for (int s = 0; s < slices; ++s) {
          take_product(sums[s], errors[s], values[s], Matrix::spread(x[k]));
        }
      }
      HONE_UNROLL
      for (int s = 0; s < slices; ++s) {
        sums[s] = sums[s] + errors[s];
      }
      Matrix::store_block(vector(residual) + i, sums);
    }
  }

  /// x ← x + d, rounded as it is returned. r follows, by a step so small that a plain sum will do.
  void correct(Element* x, bool single) {
    Element* step = vector(correction);
    Element* r = vector(residual);
    for (Index i = 0; i < n_; ++i) {
      Element next = x[i] + step[i];
      if (single) {
        next = in_single_precision(next * scales(col_scales)[i]) * (1 / scales(col_scales)[i]);
      }
      step[i] = next - x[i];
      x[i] = next;
    }
    for (Index i = 0; i < n_; i += block) {
      a_.take_products(r, i, step, 0, n_);
    }
  }

  HONE_INLINE static Element in_single_precision(Element value) {
    for (Index part = 0; part < Index{sizeof(Element) / sizeof(double)}; ++part) {
      member(value, part) = rounded_to<float>(member(value, part));
    }
    return value;
  }

  HONE_INLINE Sizes solution_sizes(const Element* x) const {
    Sizes sizes{};
    for (Index i = 0; i < n_; ++i) {
      const Pack size = size_of(x[i]);
      sizes = {larger(sizes.scaled, size), worse_of(sizes.callers, size * scales(col_scales)[i])};
    }
    return sizes;
  }

  Sizes backward_errors(const Element* x) const {
    Sizes r{};
    for (Index i = 0; i < n_; ++i) {
      const Pack size = size_of(vector(residual)[i]);
      r = {worse_of(r.scaled, size), larger(r.callers, size / scales(row_scales)[i])};
    }
    const Sizes sizes = solution_sizes(x);
    return {relative_to(r.scaled, norms_.scaled * sizes.scaled),
            relative_to(r.callers, norms_.callers * sizes.callers)};
  }

  template <class T>
  HONE_INLINE void store_solution(MatrixView<T> x, Index system) const {
    for (Index j = 0; j < x.cols(); ++j) {
      for (Index i = 0; i < n_; ++i) {
        x(i, j) = static_cast<T>(read(vector(vector_count + j)[i], system) *
                                 member(scales(col_scales)[i], system));
      }
    }
  }

  Index n_;
  Matrix a_;
  Lu lu_;
  Element* vectors_;
  Sizes norms_{};
  /// The largest of each requirement's value over its limit. NaN fails them all.
  Pack excess_{};
};

template <class Pack, class T>
void solve_in_packs(const SmallJob<T>& job, Index first, Index end, std::byte* workspace) {
  SmallSystems<Pack, is_complex<T>> systems(workspace, job.a.rows());
  for (; first < end; first += systems.members) {
    systems.solve(job, first);
  }
}

template <class T>
Index small_workspace_bytes(Tag /*tag*/, const SmallJob<T>& job) {
  return job.a.count() == 1 ? SmallSystems<double, is_complex<T>>::bytes(job.a.rows(), job.b.cols())
                            : SmallSystems<Wide, is_complex<T>>::bytes(job.a.rows(), job.b.cols());
}

/// Systems [first, end). Unless it is the last, that range is a whole number of vectors.
template <class T>
void solve_small_systems(Tag /*tag*/, const SmallJob<T>& job, Index first, Index end,
                         std::byte* workspace) {
  if (job.a.count() == 1) {
    solve_in_packs<double>(job, first, end, workspace);
  } else {
    solve_in_packs<Wide>(job, first, end, workspace);
  }
}
