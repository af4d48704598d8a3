// Data-parallel training.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "hone/formats/convert.hpp"
#include "hone/mpi/communicator.hpp"
#include "hone/nn/mlp.hpp"

namespace hone::detail {

/// `ProcessGroup` describes the operations.
class MpiProcessGroup final : public ProcessGroup {
 public:
  MpiProcessGroup(Communicator all, Precision wire) : all_(all), wire_(wire) {}

  int rank() const override { return all_.rank(); }
  int size() const override { return all_.size(); }
  void together(const std::function<void()>& work) const override { all_.together(work); }
  void agree() const override { all_.agree(); }
  void require_same(std::string_view what, double value) const override {
    all_.require_same(what, {value});
  }
  void sum(std::span<double> values) const override { all_.sum(values); }

  void sum_gradients(std::span<float> values) const override {
    if (wire_ == Precision::bf16) {
      sum_as<bf16>(values, 1);
    } else if (wire_ == Precision::fp16) {
      sum_as<fp16>(values, fp16_lift(values));
    } else {
      sum_in_runs(values);
    }
  }

 private:
  /// Values are sent in runs, which convert and add as vectors. A `ParameterLayout` has whole ones.
  static constexpr std::size_t run = 256;

  template <class F>
  void sum_in_runs(std::span<F> values) const {
    using Run = std::array<F, run>;
    all_.combine(std::span(reinterpret_cast<Run*>(values.data()), values.size() / run),
                 [](Run& total, const Run& term) {
                   std::array<float, run> sum = widened(total);
                   const std::array<float, run> other = widened(term);
                   for (std::size_t i = 0; i < run; ++i) {
                     sum[i] += other[i];
                   }
                   if constexpr (Format<F>) {
                     convert(sum, total);
                   } else {
                     total = sum;
                   }
                 });
  }

  template <class F>
  static std::array<float, run> widened(const std::array<F, run>& values) {
    if constexpr (Format<F>) {
      std::array<float, run> result;
      convert(values, result);
      return result;
    } else {
      return values;
    }
  }

  template <class F>
  void sum_as(std::span<float> values, float lift) const {
    std::vector<F> sent(values.size());
    scale(values, lift);
    convert(values, sent);
    sum_in_runs(std::span(sent));
    convert(sent, values);
    scale(values, 1 / lift);
  }

  /// The power of two that takes the sum as high in FP16's range as is safe.
  float fp16_lift(std::span<const float> values) const {
    constexpr float ceiling = 0x1p15F;
    constexpr float least = 0x1p-100F;
    float largest = least;
    for (const float value : values) {
      largest = std::isfinite(value) && std::abs(value) > largest ? std::abs(value) : largest;
    }
    return std::ldexp(1.F,
                      std::ilogb(ceiling / all_.largest(largest) / static_cast<float>(size())));
  }

  Communicator all_;
  Precision wire_;
};

}  // namespace hone::detail

namespace hone::mpi {

/// Makes the ranks' models train as one, starting from rank 0's weights. It is collective, and from
/// then on so are `train`, `train_next`, `save` and the loads: what throws on one rank throws on
/// all.
///
/// Each update follows the mean gradient of all the ranks' samples, and is taken or skipped by all.
/// `train` takes this rank's own samples. `train_next` takes the whole data set, and gives each
/// rank a shard of `batch_size` from the same shuffle. A `Step`'s loss and samples count every
/// rank's. Rank 0 writes the checkpoints, and every rank reads them. Saving between the batches of
/// an update sums their gradients early, which changes the rounding. Give `set_layer` the same
/// values on all.
///
/// Gradients are sent as `fp32`, `bf16` or `fp16`. The models must have the same options and
/// kernel, and be at the same point of a run. The communicator must outlive the model.
inline void train_together(nn::Mlp& model, MPI_Comm comm, Precision wire = Precision::fp32) {
  const detail::Communicator all(comm);
  all.together([&] {
    detail::Trainer& trainer = detail::MlpAccess::trainer(model);
    if (wire != Precision::fp32 && wire != Precision::bf16 && wire != Precision::fp16) {
      detail::throw_misuse("gradients are sent as fp32, bf16 or fp16, not as ", to_string(wire));
    }
    if (trainer.state.pending_batches > 0) {
      detail::throw_misuse(
          "a model cannot join others between the batches of an update; join first, and then load");
    }
    all.require_same("networks, training options or kernels",
                     {detail::fingerprint(trainer), static_cast<double>(wire)});
    std::vector<float> weights = trainer.network->download(detail::ParameterArray::weights);
    all.broadcast(std::span(weights));
    all.broadcast(std::span(&trainer.state.seed, 1));
    trainer.network->upload(detail::ParameterArray::weights, weights);
    auto group = std::make_unique<detail::MpiProcessGroup>(all, wire);
    all.agree();
    trainer.group = std::move(group);
  });
}

}  // namespace hone::mpi
