// What an Mlp does with views of the caller's samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hone/formats/range_report.hpp"
#include "hone/nn/describe.hpp"
#include "hone/nn/formats.hpp"
#include "hone/nn/losses.hpp"
#include "hone/nn/samples.hpp"
#include "hone/nn/trainer.hpp"

namespace hone::detail {

class Feeder {
 public:
  explicit Feeder(Trainer built) : trainer(std::move(built)) {}

  template <class X, class Y>
  Batch batch(X x, Y y, std::span<const Index> rows) {
    const Batch samples{buffer_.inputs(trainer.architecture, trainer.schema.inputs, x, rows),
                        buffer_.targets(trainer.architecture, trainer.schema.targets, y, rows)};
    require_finite("input", x, rows, samples.inputs);
    require_finite("target", y, rows, samples.targets);
    return samples;
  }

  template <class X, class Y>
  nn::Step train_next(X x, Y y, Index batch_size) {
    TrainingState& state = trainer.state;
    trainer.group->require_same("numbers of samples", static_cast<double>(x.rows()));
    trainer.group->require_same("batch sizes", static_cast<double>(batch_size));
    if (batch_size < 1) {
      throw_misuse("the batch size is ", batch_size, ", but must be at least 1");
    }
    if (state.position > 0 && x.rows() != state.epoch_samples) {
      throw_misuse("this epoch began with ", state.epoch_samples, " samples, but now there are ",
                   x.rows());
    }
    if (std::ssize(order_) != x.rows() || order_key_ != std::pair(state.seed, state.epoch)) {
      order_ = shuffled(x.rows(), state.seed, state.epoch);
      order_key_ = {state.seed, state.epoch};
    }
    const Index shards = trainer.group->size();
    const Index count =
        std::min(std::min(batch_size, x.rows()) * shards, x.rows() - state.position);
    const Index first = count * trainer.group->rank() / shards;
    const Index end = count * (trainer.group->rank() + 1) / shards;
    const nn::Step step =
        trainer.step(batch(x, y, std::span(order_).subspan(state.position + first, end - first)));
    state.epoch_samples = x.rows();
    state.position = (state.position + count) % x.rows();
    state.epoch += state.position == 0 ? 1 : 0;
    return step;
  }

  /// Calls use(some rows, their outputs as columns) until all the samples are done.
  template <class X, class Use>
  void predict(X x, const Use& use) {
    constexpr Index most_samples = 256;
    const Index outputs = trainer.architecture.widths.back();
    std::vector<float> values(static_cast<std::size_t>(outputs * std::min(most_samples, x.rows())));
    for (Index first = 0; first < x.rows(); first += most_samples) {
      const std::vector<Index> rows = consecutive(first, std::min(most_samples, x.rows() - first));
      const MatrixView<float> y(values.data(), outputs, std::ssize(rows));
      trainer.network->predict(buffer_.inputs(trainer.architecture, trainer.schema.inputs, x, rows),
                               y);
      use(rows, y);
    }
  }

  /// A row for each sample, in the targets' own units.
  template <class X>
  void answer(X x, MatrixView<double> answers) {
    const nn::Scaling& scaling = trainer.schema.targets;
    predict(x, [&](const std::vector<Index>& rows, MatrixView<float> y) {
      for (Index i = 0; i < y.rows(); ++i) {
        const double gain = scaling.gains.empty() ? 1 : scaling.gains[i];
        const double offset = scaling.gains.empty() ? 0 : scaling.offsets[i];
        for (Index j = 0; j < y.cols(); ++j) {
          answers(rows[j], i) = y(i, j) / gain + offset;
        }
      }
    });
  }

  template <class X>
  std::vector<std::string> classify(X x) {
    if (trainer.architecture.loss != nn::Loss::cross_entropy) {
      throw_misuse("a regression model has no classes; call predict");
    }
    std::vector<std::string> names;
    predict(x, [&](const std::vector<Index>& /*rows*/, MatrixView<float> y) {
      for (Index j = 0; j < y.cols(); ++j) {
        names.push_back(name_of_largest(y.col(j)));
      }
    });
    return names;
  }

  template <class X, class Y>
  nn::Evaluation evaluate(X x, Y targets) {
    double loss = 0;
    double right = 0;
    predict(x, [&](const std::vector<Index>& rows, MatrixView<float> y) {
      const ConstView<float> t =
          buffer_.targets(trainer.architecture, trainer.schema.targets, targets, rows);
      for (Index j = 0; j < y.cols(); ++j) {
        const bool same = position_of_largest(y.col(j)) == position_of_largest(t.col(j));
        const double sample_loss = SampleLoss{{}, trainer.architecture.loss, y, t, 1}(j, 0);
        right += same && !std::isnan(sample_loss) ? 1 : 0;
        loss += sample_loss;
      }
    });
    const auto samples = static_cast<double>(x.rows());
    return {loss / samples,
            trainer.architecture.loss == nn::Loss::cross_entropy ? right / samples : not_a_number};
  }

  RangeReport gradient_range(const Batch& samples) const {
    std::vector<float> deltas;
    trainer.network->backpropagate(samples,
                                   {.loss_scale = trainer.state.scaler.scale, .deltas = &deltas});
    RangeReport report;
    with_format(trainer.training.precision, [&]<class F>(F /*format*/) {
      report = range_report<std::conditional_t<Format<F>, F, Float<8, 23>>>(deltas);
    });
    return report;
  }

  Trainer trainer;

 private:
  static Index position_of_largest(ConstView<float> column) {
    return std::max_element(column.data(), column.data() + column.rows()) - column.data();
  }

  std::string name_of_largest(ConstView<float> column) const {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    if (!std::all_of(column.data(), column.data() + column.rows(), is_finite)) {
      return {};
    }
    const Index largest = position_of_largest(column);
    const std::vector<std::string>& names = trainer.schema.class_names;
    return names.empty() ? std::to_string(largest) : names[largest];
  }

  BatchBuffer buffer_;
  /// Of the samples, for this seed and epoch.
  std::vector<Index> order_;
  std::pair<std::uint64_t, Index> order_key_;
};

}  // namespace hone::detail
