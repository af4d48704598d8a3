#pragma once

#include <map>
#include <memory>
#include <string>

#include "hone/nn/atomic_file.hpp"
#include "hone/nn/checkpoint.hpp"
#include "hone/nn/feeder.hpp"
#include "hone/nn/validate.hpp"

#ifndef HONE_COMPILED
#include "hone/nn/dense_network.hpp"
#include "hone/nn/safetensors.hpp"
#endif

namespace hone::detail {

/// Opens an Mlp to the library.
struct MlpAccess {
  template <class Model>
  static Trainer& trainer(Model& model) {
    return model.trainer();
  }
};

}  // namespace hone::detail

namespace hone::nn {

/// One layer's y = weight · x + bias, or the gradient of those.
struct Layer {
  Eigen::MatrixXf weight;
  Eigen::VectorXf bias;
};

/// A multilayer perceptron with its optimizer.
///
/// Samples are the rows of Eigen objects or MatrixViews of any real type, in host memory. Row-major
/// floats are quickest. Targets have a column for each output. For cross-entropy they may instead
/// be one column, or a std::vector, of labels counted from zero.
///
/// Misuse throws std::invalid_argument, and changes nothing. One object serves one thread at a
/// time. It can be moved but not copied.
class Mlp {
 public:
  /// On a CPU back end of its own.
  template <detail::Backend Backend = Cpu>
  explicit Mlp(const Architecture& architecture, const Training& training = {})
      : Mlp(std::make_shared<Backend>(), architecture, training) {}

  /// On the caller's back end, which must outlive this object.
  template <detail::Backend Backend>
  Mlp(const Architecture& architecture, const Training& training, Backend& backend) {
    detail::in_default_environment([&] {
      detail::validate(architecture);
      detail::validate(training);
      feeder_ = std::make_unique<detail::Feeder>(detail::Trainer(
          architecture, training, detail::make_network(backend, architecture, training)));
    });
  }

  /// Trains on these samples as one batch.
  template <detail::Samples X, detail::Samples Y>
  Step train(const X& inputs, const Y& targets) {
    Step step;
    trainer().group->together([&] {
      detail::with_views(inputs, targets, [&](auto x, auto y) {
        step = trainer().step(feeder().batch(x, y, detail::consecutive(0, x.rows())));
      });
    });
    return step;
  }

  /// Trains on the next batch of a whole data set, which is shuffled anew for each epoch. The last
  /// batch of an epoch may be smaller.
  template <detail::Samples X, detail::Samples Y>
  Step train_next(const X& inputs, const Y& targets, Index batch_size) {
    Step step;
    trainer().group->together([&] {
      detail::with_views(inputs, targets,
                         [&](auto x, auto y) { step = feeder().train_next(x, y, batch_size); });
    });
    return step;
  }

  /// A row of outputs for each sample, before any softmax.
  template <detail::Samples X>
  [[nodiscard]] Eigen::MatrixXf predict(const X& inputs) {
    Eigen::MatrixXf outputs;
    detail::with_view(inputs, [&](auto x) {
      outputs.resize(x.rows(), architecture().widths.back());
      const auto keep = [&](const std::vector<Index>& rows, MatrixView<float> y) {
        detail::copy_on_host(y.transpose(), view(outputs).row_range(rows.front(), y.cols()));
      };
      detail::in_default_environment([&] { feeder().predict(x, keep); });
    });
    return outputs;
  }

  template <detail::Samples X, detail::Samples Y>
  [[nodiscard]] Evaluation evaluate(const X& inputs, const Y& targets) {
    Evaluation evaluation;
    detail::with_views(inputs, targets,
                       [&](auto x, auto y) { evaluation = feeder().evaluate(x, y); });
    return evaluation;
  }

  /// How the gradients of this batch's activations, at the current loss scale, fit the precision.
  /// int16 scales itself, and is held against FP32's range. Training is not affected.
  template <detail::Samples X, detail::Samples Y>
  [[nodiscard]] RangeReport gradient_range(const X& inputs, const Y& targets) {
    RangeReport report;
    detail::with_views(inputs, targets, [&](auto x, auto y) {
      report = feeder().gradient_range(feeder().batch(x, y, detail::consecutive(0, x.rows())));
    });
    return report;
  }

  /// Layers count from zero.
  Layer layer(Index l) const { return extract(detail::ParameterArray::weights, l, 1); }

  void set_layer(Index l, const Layer& layer) {
    std::vector<float> values = trainer().network->download(detail::ParameterArray::weights);
    const MatrixView<float> block = part(values, l);
    const Index inputs = block.cols() - 1;
    if (layer.weight.rows() != block.rows() || layer.weight.cols() != inputs ||
        layer.bias.size() != block.rows()) {
      detail::throw_misuse("layer ", l, " is ", block.rows(), " x ", inputs, ", but the weight is ",
                           detail::shape(layer.weight), " and the bias has ", layer.bias.size());
    }
    detail::copy_on_host(view(layer.weight), block.col_range(0, inputs));
    detail::copy_on_host(view(layer.bias), block.col(inputs));
    trainer().network->upload(detail::ParameterArray::weights, values);
  }

  /// Unscaled and not clipped: of the last batch's loss, or summed over the accumulated batches.
  Layer gradient(Index l) const {
    return extract(detail::ParameterArray::gradients, l, trainer().state.gradient_scale);
  }

  /// Writes a safetensors file, which is either complete or as it was before. `notes` become its
  /// metadata, beside hone's own. Throws std::runtime_error if it cannot be written.
  void save(const std::string& path, const std::map<std::string, std::string>& notes = {}) {
    trainer().group->together([&] {
      if (trainer().state.pending_batches > 0) {
        trainer().pool_gradients();
        trainer().leave_pending_to_first();
      }
      if (trainer().group->rank() == 0) {
        const detail::TensorFile file = detail::to_checkpoint(trainer(), notes);
        detail::write_atomically(path,
                                 [&](std::ostream& out) { detail::write_safetensors(out, file); });
      }
    });
  }

  /// Carries on a saved run, bit for bit if the options and the kernels are the same. A file that
  /// is damaged, or is for another architecture, precision, optimizer, kind of weights or loss
  /// scaling, throws std::runtime_error with the reason and changes nothing. Returns the notes.
  std::map<std::string, std::string> load(const std::string& path) {
    std::map<std::string, std::string> notes;
    trainer().group->together([&] {
      const detail::CheckpointReader reader(path);
      notes = reader.notes();
      reader.restore(trainer());
    });
    return notes;
  }

  /// The same for the weights alone, which only need the same widths. They may be PyTorch's.
  void load_weights(const std::string& path) {
    trainer().group->together([&] { detail::CheckpointReader(path).restore_weights(trainer()); });
  }

  const Architecture& architecture() const { return trainer().architecture; }
  const Training& training() const { return trainer().training; }
  /// Those that `train_next` has finished.
  Index epochs() const { return trainer().state.epoch; }
  Index updates() const { return trainer().state.updates; }
  Index skipped_updates() const { return trainer().state.skipped; }
  /// The one that the next batch will have.
  double loss_scale() const { return trainer().state.scaler.scale; }
  Memory memory() const { return trainer().network->memory(); }
  Kernel kernel() const { return trainer().network->kernel(); }

 private:
  friend detail::MlpAccess;

  template <class Backend>
  Mlp(std::shared_ptr<Backend> own, const Architecture& architecture, const Training& training)
      : Mlp(architecture, training, *own) {
    own_backend_ = std::move(own);
  }

  detail::Feeder& feeder() const {
    if (!feeder_) {
      detail::throw_misuse("this network has been moved from");
    }
    return *feeder_;
  }

  detail::Trainer& trainer() const { return feeder().trainer; }

  MatrixView<float> part(std::vector<float>& values, Index l) const {
    detail::require_within("the layer", l, 0, static_cast<double>(trainer().layout.layers() - 1));
    return trainer().layout.layer(values.data(), l);
  }

  Layer extract(detail::ParameterArray array, Index l, double scale) const {
    std::vector<float> values = trainer().network->download(array);
    const MatrixView<float> block = part(values, l);
    Eigen::MatrixXf both(block.rows(), block.cols());
    detail::copy_on_host(block, view(both));
    both /= static_cast<float>(scale);
    return {both.leftCols(both.cols() - 1), both.rightCols(1)};
  }

  std::shared_ptr<void> own_backend_;
  std::unique_ptr<detail::Feeder> feeder_;
};

}  // namespace hone::nn
