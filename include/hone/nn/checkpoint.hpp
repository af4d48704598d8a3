// A trainer as a safetensors file and back. docs/checkpoints.md describes the format.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "hone/nn/tensor_file.hpp"
#include "hone/nn/trainer.hpp"

namespace hone::detail {

inline constexpr std::string_view checkpoint_version = "1";

/// The shortest text that reads back the same.
template <class T>
std::string exact_text(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// What a model must have in common with a checkpoint, to carry on its run.
inline std::map<std::string, std::string> settings_of(const Trainer& trainer) {
  const nn::Training& training = trainer.training;
  const bool fixed = scaling_of(training) == nn::LossScaling::fixed;
  return {{"widths", joined(trainer.architecture.widths)},
          {"activation", std::string(to_string(trainer.architecture.activation))},
          {"loss", std::string(to_string(trainer.architecture.loss))},
          {"precision", std::string(to_string(training.precision))},
          {"optimizer", std::string(to_string(training.optimizer))},
          {"weights", std::string(to_string(training.weights))},
          {"loss_scaling",
           fixed ? exact_text(training.loss_scale) : std::string(to_string(scaling_of(training)))}};
}

template <class State, class Visit>
void for_each_number(State& state, const Visit& visit) {
  visit("loss_scale", state.scaler.scale);
  visit("clean_updates", state.scaler.clean_updates);
  visit("overflows", state.scaler.overflows);
  visit("seed", state.seed);
  visit("updates", state.updates);
  visit("skipped", state.skipped);
  visit("epoch", state.epoch);
  visit("position", state.position);
  visit("epoch_samples", state.epoch_samples);
  visit("pending_batches", state.pending_batches);
  visit("pending_samples", state.pending_samples);
  visit("first_batch_samples", state.first_batch_samples);
}

inline std::vector<ParameterArray> stored_arrays(const nn::Training& training,
                                                 const TrainingState& state) {
  std::vector arrays{ParameterArray::weights, ParameterArray::first_moment};
  if (training.optimizer == nn::Optimizer::adamw) {
    arrays.push_back(ParameterArray::second_moment);
  }
  if (state.pending_batches > 0) {
    arrays.push_back(ParameterArray::gradients);
  }
  return arrays;
}

/// Calls visit(name, shape, block of the array) for each weight and bias, named as in a
/// torch.nn.Sequential in which each activation is a module too.
template <class Visit>
void for_each_tensor(const ParameterLayout& layout, ParameterArray array, float* values,
                     const Visit& visit) {
  constexpr std::array prefixes{"", "gradient.", "first_moment.", "second_moment."};
  for (Index l = 0; l < layout.layers(); ++l) {
    const std::string module = prefixes[static_cast<std::size_t>(array)] + std::to_string(2 * l);
    const MatrixView<float> layer = layout.layer(values, l);
    const Index inputs = layer.cols() - 1;
    visit(module + ".weight", std::vector{layer.rows(), inputs}, layer.col_range(0, inputs));
    visit(module + ".bias", std::vector{layer.rows()}, layer.col(inputs));
  }
}

inline void copy_on_host(ConstView<float> from, MatrixView<float> to) {
  for (Index j = 0; j < to.cols(); ++j) {
    for (Index i = 0; i < to.rows(); ++i) {
      to(i, j) = from(i, j);
    }
  }
}

/// FNV-1a, over the contents and not their arrangement in the file.
inline std::string checksum(const TensorFile& file) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](std::string_view bytes) {
    for (const char byte : bytes) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  };
  for (const auto& [key, value] : file.metadata) {
    add(key == "hone.checksum" ? "" : concatenate(key, '=', value, '\n'));
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(name + '=' + joined(tensor.shape) + '\n');
    add({reinterpret_cast<const char*>(tensor.values.data()),
         tensor.values.size() * sizeof(float)});
  }
  return exact_text(hash);
}

/// Equal for trainers that will make the same updates from the same gradients.
inline double fingerprint(const Trainer& trainer) {
  const nn::Training& t = trainer.training;
  TensorFile file{settings_of(trainer), {}};
  file.metadata["kernel"] = trainer.network->kernel().name;
  for (const double value :
       {t.learning_rate, t.momentum, t.beta2, t.epsilon, t.weight_decay, t.clip_norm}) {
    file.metadata["rule"] += exact_text(value) + ' ';
  }
  file.metadata["counts"] = joined({t.warmup_steps, t.total_steps, static_cast<Index>(t.decay),
                                    t.growth_interval, t.accumulate});
  for_each_number(trainer.state, [&](const std::string& key, auto value) {
    file.metadata[key] = exact_text(value);
  });
  file.metadata.erase("seed");
  return std::stod(checksum(file));
}

inline TensorFile to_checkpoint(const Trainer& trainer,
                                const std::map<std::string, std::string>& notes) {
  TensorFile file{notes, {}};
  file.metadata["format"] = "pt";
  file.metadata["hone.version"] = checkpoint_version;
  for (const auto& [key, value] : settings_of(trainer)) {
    file.metadata["hone." + key] = value;
  }
  for_each_number(trainer.state, [&](const std::string& key, auto value) {
    file.metadata["hone." + key] = exact_text(value);
  });
  for (const ParameterArray array : stored_arrays(trainer.training, trainer.state)) {
    std::vector<float> values = trainer.network->download(array);
    for_each_tensor(trainer.layout, array, values.data(),
                    [&](const auto& name, const auto& shape, MatrixView<float> block) {
                      Tensor& tensor = file.tensors[name] = {
                          shape, std::vector<float>(block.rows() * block.cols())};
                      copy_on_host(block, {tensor.values.data(), block.rows(), block.cols(),
                                           Layout::row_major});
                    });
  }
  file.metadata["hone.checksum"] = checksum(file);
  return file;
}

/// Every failure is a FileError, and comes before anything in the trainer has changed.
class CheckpointReader {
 public:
  explicit CheckpointReader(const std::string& path) : path_(path) {
    std::ifstream in(path, std::ios::binary);
    std::ostringstream bytes;
    if (!in || (in.peek() != std::ifstream::traits_type::eof() && !(bytes << in.rdbuf())) ||
        in.bad()) {
      throw FileError(path, "cannot read: ", std::strerror(errno));
    }
    file_ = read_safetensors(bytes.view(), path);
    if (std::ranges::any_of(file_.metadata,
                            [](const auto& entry) { return entry.first.starts_with("hone."); })) {
      if (text("version") != checkpoint_version) {
        throw FileError(path, "the format version is ", excerpt(text("version")),
                        ", but this hone reads ", checkpoint_version);
      }
      if (text("checksum") != checksum(file_)) {
        throw FileError(path, "the file is damaged: its checksum does not match");
      }
    }
  }

  void restore_weights(Trainer& trainer) const {
    if (file_.tensors.contains(std::to_string(2 * trainer.layout.layers()) + ".weight")) {
      throw FileError(path_, "it has more layers than the model's ", trainer.layout.layers());
    }
    const std::vector<float> weights = array(trainer.layout, ParameterArray::weights);
    require_same_file(*trainer.group);
    trainer.network->upload(ParameterArray::weights, weights);
  }

  void restore(Trainer& trainer) const {
    for (const auto& [key, value] : settings_of(trainer)) {
      if (text(key) != value) {
        throw FileError(path_, "it was saved with ", key, ' ', excerpt(text(key)),
                        ", but the model has ", excerpt(value));
      }
    }
    const TrainingState state = read_state(trainer.state);
    std::map<ParameterArray, std::vector<float>> arrays;
    for (const ParameterArray which : stored_arrays(trainer.training, state)) {
      arrays[which] = array(trainer.layout, which);
    }
    require_same_file(*trainer.group);
    for (const auto& [which, values] : arrays) {
      trainer.network->upload(which, values);
    }
    trainer.state = state;
    trainer.leave_pending_to_first();
  }

  /// The metadata that is not hone's own.
  std::map<std::string, std::string> notes() const {
    std::map<std::string, std::string> rest = file_.metadata;
    std::erase_if(rest, [](const auto& entry) {
      return entry.first == "format" || entry.first.starts_with("hone.");
    });
    return rest;
  }

 private:
  void require_same_file(const ProcessGroup& group) const {
    if (group.size() > 1) {
      group.require_same("checkpoints", std::stod(checksum(file_)));
      group.agree();
    }
  }

  const std::string& text(const std::string& key) const {
    const auto entry = file_.metadata.find("hone." + key);
    if (entry == file_.metadata.end()) {
      throw FileError(path_, "it is no checkpoint of a run, since it has no hone.", key);
    }
    return entry->second;
  }

  TrainingState read_state(TrainingState state) const {
    for_each_number(state, [&](const std::string& key, auto& value) {
      const std::string& word = text(key);
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
      if (error != std::errc{} || *end != 0 || word.starts_with('-')) {
        throw FileError(path_, "hone.", key, " cannot be ", excerpt(word));
      }
    });
    const bool scale_fits =
        state.scaler.scale >= LossScaler::floor && state.scaler.scale <= LossScaler::ceiling;
    if (!scale_fits || (state.position > 0 && state.position >= state.epoch_samples) ||
        (state.pending_batches > 0 && state.first_batch_samples == 0)) {
      throw FileError(path_, "its counters contradict one another");
    }
    state.gradient_scale = state.scaler.scale;
    return state;
  }

  std::vector<float> array(const ParameterLayout& layout, ParameterArray which) const {
    std::vector<float> values(static_cast<std::size_t>(layout.length()));
    for_each_tensor(
        layout, which, values.data(),
        [&](const auto& name, const auto& shape, MatrixView<float> block) {
          const auto entry = file_.tensors.find(name);
          if (entry == file_.tensors.end()) {
            throw FileError(path_, "it has no tensor ", name);
          }
          if (entry->second.shape != shape) {
            throw FileError(path_, name, " has shape [", joined(entry->second.shape),
                            "], but the model's is [", joined(shape), ']');
          }
          copy_on_host({entry->second.values.data(), block.rows(), block.cols(), Layout::row_major},
                       block);
        });
    return values;
  }

  std::string path_;
  TensorFile file_;
};

}  // namespace hone::detail
