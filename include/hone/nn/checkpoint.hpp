// A trainer as a safetensors file and back. docs/checkpoints.md describes the format.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "hone/nn/compressed_file.hpp"
#include "hone/nn/description.hpp"
#include "hone/nn/trainer.hpp"

namespace hone::detail {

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
  if (training.optimizer != nn::Optimizer::sgd) {
    arrays.push_back(ParameterArray::second_moment);
  }
  if (state.pending_batches > 0) {
    arrays.push_back(ParameterArray::gradients);
  }
  return arrays;
}

/// Calls visit(name, shape, block of the array) for each weight and bias.
template <class Visit>
void for_each_tensor(const ParameterLayout& layout, ParameterArray array, float* values,
                     const Visit& visit) {
  constexpr std::array prefixes{"", "gradient.", "first_moment.", "second_moment."};
  for (Index l = 0; l < layout.layers(); ++l) {
    const std::string prefix = prefixes[static_cast<std::size_t>(array)];
    const MatrixView<float> layer = layout.layer(values, l);
    const Index inputs = layer.cols() - 1;
    visit(prefix + tensor_name(l, "weight"), std::vector{layer.rows(), inputs},
          layer.col_range(0, inputs));
    visit(prefix + tensor_name(l, "bias"), std::vector{layer.rows()}, layer.col(inputs));
  }
}

/// Equal for trainers that will make the same updates from the same gradients.
inline double fingerprint(const Trainer& trainer) {
  const nn::Training& t = trainer.training;
  TensorFile file{settings_of(trainer.architecture, t), {}};
  file.metadata.merge(metadata_of(trainer.schema));
  for (const Clusters& layer : trainer.clusters) {
    file.metadata["clusters"].append(layer.members().begin(), layer.members().end());
  }
  file.metadata["kernel"] = trainer.network->kernel().name;
  file.metadata.merge(rules_of(t));
  for_each_number(trainer.state, [&](const std::string& key, auto value) {
    file.metadata[key] = exact_text(value);
  });
  file.metadata.erase("seed");
  return std::stod(checksum(file));
}

inline void write_run(TensorFile& file, const Trainer& trainer) {
  file.metadata.merge(rules_of(trainer.training));
  for_each_number(trainer.state, [&](const std::string& key, auto value) {
    file.metadata["hone." + key] = exact_text(value);
  });
  for (const ParameterArray array : stored_arrays(trainer.training, trainer.state)) {
    std::vector<float> values = trainer.network->download(array);
    for_each_tensor(trainer.layout, array, values.data(),
                    [&](const auto& name, const auto& shape, MatrixView<float> block) {
                      file.tensors[name] = tensor_of(shape, block);
                    });
  }
}

inline void write_compressed(TensorFile& file, const Trainer& trainer) {
  file.metadata["hone.version"] = compressed_version;
  file.metadata["hone.storage"] = to_string(trainer.storage());
  if (trainer.storage() == nn::Storage::int8) {
    write_int8(file, trainer.network->int8_layers());
  } else {
    write_shared(file, trainer.layout, trainer.network->download(ParameterArray::weights).data(),
                 trainer.clusters);
  }
}

inline TensorFile to_checkpoint(const Trainer& trainer, const Metadata& notes) {
  // Of entries with one key, the first stays.
  TensorFile file{metadata_of(trainer.schema), {}};
  file.metadata.insert(notes.begin(), notes.end());
  file.metadata.insert(trainer.notes.begin(), trainer.notes.end());
  file.metadata["format"] = "pt";
  file.metadata["hone.version"] = checkpoint_version;
  for (const auto& [key, value] : settings_of(trainer.architecture, trainer.training)) {
    file.metadata["hone." + key] = value;
  }
  trainer.storage() == nn::Storage::fp32 ? write_run(file, trainer)
                                         : write_compressed(file, trainer);
  if (!trainer.schema.columns.empty()) {
    file.metadata["hone.version"] = columns_version;
  }
  file.metadata["hone.checksum"] = checksum(file);
  return file;
}

/// Every failure is a FileError, and comes before anything in the trainer has changed.
class CheckpointReader {
 public:
  explicit CheckpointReader(const std::string& path) : file_(path) {}

  const ModelFile& file() const { return file_; }

  /// Calls restore(). A model with no schema then takes the file's, with the notes that go with it.
  /// One for another loss only takes what concerns the inputs.
  template <class Restore>
  void with_schema(Trainer& trainer, const Restore& restore) const {
    if (trainer.schema != nn::Schema{} || !file_.is_hones()) {
      return restore();
    }
    Description found = read_description(file_);
    if (found.architecture.loss != trainer.architecture.loss) {
      found.schema.targets = {};
      found.schema.class_names = {};
    }
    restore();
    if (found.schema != nn::Schema{}) {
      trainer.schema = std::move(found.schema);
      trainer.notes = std::move(found.notes);
    }
  }

  /// Returns the clusters, if the file has any.
  std::vector<Clusters> restore_weights(Trainer& trainer) const {
    const Index layers = trainer.layout.layers();
    require_no_other_tensors(layers);
    // A single layer has no activation.
    if (file_.has("hone.activation") && layers > 1) {
      require_setting("activation", to_string(trainer.architecture.activation));
    }
    std::vector<Clusters> clusters;
    const std::vector<float> weights = read_weights(trainer, clusters);
    require_same_file(*trainer.group);
    trainer.set_weights(weights);
    return clusters;
  }

  void restore(Trainer& trainer) const {
    if (read_storage(file_) != nn::Storage::fp32) {
      file_.fail("it holds ", to_string(read_storage(file_)),
                 " weights, and no run to carry on; open it instead");
    }
    for (const auto& [key, value] : settings_of(trainer.architecture, trainer.training)) {
      require_setting(key, value);
    }
    require_schema(trainer);
    const TrainingState state = read_state(trainer.state);
    std::map<ParameterArray, std::vector<float>> arrays;
    for (const ParameterArray which : stored_arrays(trainer.training, state)) {
      arrays[which] = array(trainer.layout, which);
    }
    require_same_file(*trainer.group);
    for (const auto& [which, values] : arrays) {
      trainer.network->upload(which, values);
    }
    trainer.clusters.clear();
    trainer.state = state;
    trainer.leave_pending_to_first();
  }

  /// Finds widths that the tensors do not bear out, before any memory is taken for them.
  void require_tensors(const std::vector<Index>& widths) const {
    const bool shared = read_storage(file_) == nn::Storage::shared;
    for (Index l = 0; l + 1 < std::ssize(widths); ++l) {
      if (shared) {
        index_bytes(file_, l, widths[l + 1], widths[l]);
      } else {
        file_.tensor(tensor_name(l, "weight"), {widths[l + 1], widths[l]});
      }
    }
  }

 private:
  /// Without a LayerNorm, say, the other layers would compute something else. hone's own files also
  /// have an optimizer's state.
  void require_no_other_tensors(Index layers) const {
    std::set<std::string> others;
    for (const auto& entry : file_.contents().tensors) {
      if (!file_.is_hones() || entry.first == tensor_name(layers, "bias")) {
        others.insert(entry.first);
      }
    }
    for (Index l = 0; l < layers; ++l) {
      others.erase(tensor_name(l, "weight"));
      others.erase(tensor_name(l, "bias"));
    }
    std::string names;
    for (const std::string& name : others) {
      names.append(" ").append(excerpt(name));
    }
    if (!others.empty()) {
      file_.fail("it has more layers than the model's ", layers,
                 ", or other ones. There is no place for", names);
    }
  }

  void require_setting(const std::string& key, std::string_view value) const {
    if (file_.text("hone." + key) != value) {
      file_.fail("it was saved with ", key, ' ', excerpt(file_.text("hone." + key)),
                 ", but the model has ", excerpt(value));
    }
  }

  /// Only a part that both have can differ.
  void require_schema(const Trainer& trainer) const {
    if (trainer.schema == nn::Schema{}) {
      return;
    }
    const Metadata own = metadata_of(trainer.schema);
    for (const auto& [key, value] : metadata_of(read_description(file_).schema)) {
      if (key != "hone.input_names" && key != "hone.column_names" && own.contains(key) &&
          own.at(key) != value) {
        file_.fail("it was saved with ", key, ' ', excerpt(value), ", but the model has ",
                   excerpt(own.at(key)));
      }
    }
  }

  void require_same_file(const ProcessGroup& group) const {
    if (group.size() > 1) {
      group.require_same("checkpoints", std::stod(checksum(file_.contents())));
      group.agree();
    }
  }

  TrainingState read_state(TrainingState state) const {
    for_each_number(state, [&]<class T>(const std::string& key, T& value) {
      value = file_.amount<T>("hone." + key);
    });
    const bool scale_fits =
        state.scaler.scale >= LossScaler::floor && state.scaler.scale <= LossScaler::ceiling;
    if (!scale_fits || (state.position > 0 && state.position >= state.epoch_samples) ||
        (state.pending_batches > 0 && state.first_batch_samples == 0)) {
      file_.fail("its counters contradict one another");
    }
    state.gradient_scale = state.scaler.scale;
    return state;
  }

  std::vector<float> read_weights(const Trainer& trainer, std::vector<Clusters>& clusters) const {
    const ParameterLayout& layout = trainer.layout;
    const nn::Storage storage = read_storage(file_);
    if (storage == nn::Storage::fp32) {
      return array(layout, ParameterArray::weights);
    }
    require_setting("widths", joined(trainer.architecture.widths));
    std::vector<float> values(static_cast<std::size_t>(layout.length()));
    if (storage == nn::Storage::int8) {
      const std::vector<Int8Layer> layers = read_int8(file_, trainer.architecture.widths);
      for (Index l = 0; l < layout.layers(); ++l) {
        expand(layers[l], layout.layer(values.data(), l));
      }
    } else {
      for (Index l = 0; l < layout.layers(); ++l) {
        clusters.push_back(read_shared(file_, l, layout.layer(values.data(), l)));
      }
    }
    return values;
  }

  std::vector<float> array(const ParameterLayout& layout, ParameterArray which) const {
    std::vector<float> values(static_cast<std::size_t>(layout.length()));
    for_each_tensor(layout, which, values.data(),
                    [&](const auto& name, const auto& shape, MatrixView<float> block) {
                      const float* stored = file_.tensor(name, shape).values.data();
                      copy_on_host({stored, block.rows(), block.cols(), Layout::row_major}, block);
                    });
    return values;
  }

  ModelFile file_;
};

template <class Backend>
Trainer open_trainer(const std::string& path, Backend& backend) {
  const CheckpointReader reader(path);
  Description found = read_description(reader.file());
  const nn::Architecture& shape = found.architecture;
  const nn::Storage storage = read_storage(reader.file());
  std::unique_ptr<Network> network;
  if (storage == nn::Storage::int8) {
    network = make_int8_network(backend, shape, read_int8(reader.file(), shape.widths));
  } else {
    reader.require_tensors(shape.widths);
    network = make_network(backend, shape, found.training);
  }
  Trainer trainer(shape, found.training, std::move(network));
  if (storage == nn::Storage::fp32) {
    reader.restore(trainer);
  } else if (storage == nn::Storage::shared) {
    trainer.clusters = reader.restore_weights(trainer);
    trainer.training.learning_rate = nn::Sharing{}.learning_rate;
  }
  trainer.schema = std::move(found.schema);
  trainer.notes = std::move(found.notes);
  return trainer;
}

}  // namespace hone::detail
