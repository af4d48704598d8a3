#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "hone/nn/atomic_file.hpp"
#include "hone/nn/checkpoint.hpp"
#include "hone/nn/feeder.hpp"
#include "hone/nn/validate.hpp"

#ifndef HONE_COMPILED
#include "hone/nn/dense_network.hpp"
#include "hone/nn/int8_network.hpp"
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
  /// A row for each output.
  Eigen::MatrixXf weight;
  /// One for each output.
  Eigen::VectorXf bias;
};

/// A multilayer perceptron with its optimizer.
///
/// Samples are the rows of Eigen objects or MatrixViews of any real type, in host memory. Row-major
/// floats are quickest. Targets have a column for each output. For cross-entropy they may instead
/// be one column, or a std::vector, of labels counted from zero. With a `Schema`, every call takes
/// and gives values in the table's own units.
///
/// Misuse, such as a NaN in a training batch, throws std::invalid_argument, and changes nothing.
/// One object serves one thread at a time. It can be moved but not copied.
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
      trainer().draw_first_weights();
    });
  }

  /// The model that was saved in a file, with its `Schema`, so that it takes raw rows. It is on a
  /// CPU back end of its own. It has the saved rate and schedule too. Throws std::runtime_error,
  /// with the reason, for a file that it cannot use.
  template <detail::Backend Backend = Cpu>
  [[nodiscard]] static Mlp open(const std::string& path) {
    const auto own = std::make_shared<Backend>();
    Mlp model = open(path, *own);
    model.own_backend_ = own;
    return model;
  }

  /// The same on the caller's back end, which must outlive the model.
  template <detail::Backend Backend>
  [[nodiscard]] static Mlp open(const std::string& path, Backend& backend) {
    Mlp model;
    detail::in_default_environment([&] {
      model.feeder_ = std::make_unique<detail::Feeder>(detail::open_trainer(path, backend));
    });
    return model;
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

  /// A table as the inputs that the other calls take. Columns are found by name if both it and the
  /// `Schema` have names, and otherwise by place.
  [[nodiscard]] Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> encode(
      const Table& table) const {
    const auto columns = detail::columns_of(schema(), architecture().widths.front(), notes());
    return detail::encode(columns, schema().inputs.offsets, table, detail::match(columns, table),
                          detail::consecutive(0, table.rows()));
  }

  /// The same as `predict` on the encoded table.
  [[nodiscard]] Eigen::MatrixXd predict(const Table& table) { return predict(encode(table)); }
  /// The same as `classify` on the encoded table.
  [[nodiscard]] std::vector<std::string> classify(const Table& table) {
    return classify(encode(table));
  }

  /// A row of outputs for each sample, before any softmax.
  template <detail::Samples X>
  [[nodiscard]] Eigen::MatrixXd predict(const X& inputs) {
    Eigen::MatrixXd outputs;
    detail::with_view(inputs, [&](auto x) {
      outputs.resize(x.rows(), architecture().widths.back());
      detail::in_default_environment([&] { feeder().answer(x, view(outputs)); });
    });
    return outputs;
  }

  /// The name of each sample's class, or its number if there are no names. The name is empty if the
  /// sample's outputs are not finite.
  template <detail::Samples X>
  [[nodiscard]] std::vector<std::string> classify(const X& inputs) {
    std::vector<std::string> names;
    detail::with_view(inputs, [&](auto x) {
      detail::in_default_environment([&] { names = feeder().classify(x); });
    });
    return names;
  }

  /// The mean loss and the accuracy. Training is not affected.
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

  /// Shared weights are no longer shared afterwards.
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
    trainer().set_weights(values);
  }

  /// Unscaled and not clipped: of the last batch's loss, or summed over the accumulated batches.
  Layer gradient(Index l) const {
    return extract(detail::ParameterArray::gradients, l, trainer().state.gradient_scale);
  }

  /// Applies to all later calls, and is saved with the model.
  void set_schema(Schema schema) {
    detail::validate(schema, architecture());
    trainer().schema = std::move(schema);
  }

  /// A copy for quick inference, on a CPU back end of its own. Its weights are 8-bit integers with
  /// a scale for each output, and each sample's activations are rounded to 128 levels as they come.
  template <detail::Backend Backend = Cpu>
  [[nodiscard]] Mlp to_int8() const {
    const auto own = std::make_shared<Backend>();
    Mlp model = to_int8(*own);
    model.own_backend_ = own;
    return model;
  }

  /// The same on the caller's `Cpu`, which must outlive the copy.
  template <detail::Backend Backend>
  [[nodiscard]] Mlp to_int8(Backend& backend) const {
    Mlp model;
    detail::in_default_environment([&] {
      model.feeder_ = std::make_unique<detail::Feeder>(detail::Trainer(
          architecture(), training(),
          detail::make_int8_network(backend, architecture(), trainer().quantized())));
    });
    model.trainer().schema = schema();
    model.trainer().notes = notes();
    return model;
  }

  /// Replaces each layer's weights by the nearest of 2ᵏ values, which `save` stores in k bits each.
  /// It starts a new run, with the epochs and updates at zero, in which training fine-tunes those
  /// values and the biases. It needs master weights.
  void share_weights(const Sharing& sharing = {}) {
    detail::in_default_environment([&] {
      detail::validate(sharing, training());
      trainer().share_weights(sharing);
    });
  }

  /// Writes a safetensors file, which is either complete or as it was before. `notes` become its
  /// metadata, beside hone's own. INT8 and shared weights are stored small, without the optimizer's
  /// state. Throws std::runtime_error if it cannot be written.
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
  ///
  /// A model with no `Schema` takes the file's. Any other keeps its own, with which the file's must
  /// not conflict.
  std::map<std::string, std::string> load(const std::string& path) {
    std::map<std::string, std::string> notes;
    trainer().group->together([&] {
      const detail::CheckpointReader reader(path);
      notes = reader.file().notes();
      reader.with_schema(trainer(), [&] { reader.restore(trainer()); });
    });
    return notes;
  }

  /// The same for the weights alone, which need the same widths, and the same activation if the
  /// file records one. They may be PyTorch's. A tensor that the model has no place for is refused.
  void load_weights(const std::string& path) {
    trainer().group->together([&] {
      const detail::CheckpointReader reader(path);
      reader.with_schema(trainer(), [&] { reader.restore_weights(trainer()); });
    });
  }

  /// The widths, the activation and the loss.
  const Architecture& architecture() const { return trainer().architecture; }
  /// The options that it trains with.
  const Training& training() const { return trainer().training; }
  /// Empty unless it was set, or came from a file.
  const Schema& schema() const { return trainer().schema; }
  /// Those of the file that it was opened from, which `save` writes again.
  const std::map<std::string, std::string>& notes() const { return trainer().notes; }
  /// Whether the weights are plain, INT8 or shared.
  Storage storage() const { return trainer().storage(); }
  /// Those that `train_next` has finished.
  Index epochs() const { return trainer().state.epoch; }
  /// Those that moved the weights.
  Index updates() const { return trainer().state.updates; }
  /// Those whose gradient was not finite.
  Index skipped_updates() const { return trainer().state.skipped; }
  /// The one that the next batch will have.
  double loss_scale() const { return trainer().state.scaler.scale; }
  /// What it holds.
  Memory memory() const { return trainer().network->memory(); }
  /// What multiplies its weights.
  Kernel kernel() const { return trainer().network->kernel(); }

 private:
  friend detail::MlpAccess;

  Mlp() = default;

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
