// What a file says of its model: enough to make one from the file alone.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "hone/nn/model_file.hpp"
#include "hone/nn/validate.hpp"

namespace hone::detail {

using Metadata = std::map<std::string, std::string>;

/// The inputs' scaling has the names that hone-train's notes have always had.
inline constexpr std::string_view input_prefix = "input_";
inline constexpr std::string_view target_prefix = "hone.target_";

/// What a model must have in common with a checkpoint, to carry on its run.
inline Metadata settings_of(const nn::Architecture& architecture, const nn::Training& training) {
  const bool fixed = scaling_of(training) == nn::LossScaling::fixed;
  return {{"widths", joined(architecture.widths)},
          {"activation", std::string(to_string(architecture.activation))},
          {"loss", std::string(to_string(architecture.loss))},
          {"precision", std::string(to_string(training.precision))},
          {"optimizer", std::string(to_string(training.optimizer))},
          {"weights", std::string(to_string(training.weights))},
          {"loss_scaling",
           fixed ? exact_text(training.loss_scale) : std::string(to_string(scaling_of(training)))}};
}

/// Calls visit(key, field) for the options that a run may change when it is carried on.
template <class Training, class Visit>
void for_each_rule(Training& training, const Visit& visit) {
  visit("learning_rate", training.learning_rate);
  visit("warmup_steps", training.warmup_steps);
  visit("total_steps", training.total_steps);
  visit("momentum", training.momentum);
  visit("beta2", training.beta2);
  visit("epsilon", training.epsilon);
  visit("weight_decay", training.weight_decay);
  visit("clip_norm", training.clip_norm);
  visit("accumulate", training.accumulate);
  visit("growth_interval", training.growth_interval);
}

inline Metadata rules_of(const nn::Training& training) {
  Metadata rules{{"hone.decay", training.decay == nn::Decay::cosine ? "cosine" : "linear"}};
  for_each_rule(training, [&](const std::string& key, auto value) {
    rules["hone." + key] = exact_text(value);
  });
  return rules;
}

/// What follows the kind of a column that has an input for its gaps.
inline constexpr std::string_view gap_suffix = "+gap";

inline std::string exact_list(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) {
    text.append(text.empty() ? "" : ",").append(exact_text(value));
  }
  return text;
}

/// Only the parts that are not empty.
inline Metadata metadata_of(const nn::Schema& schema) {
  Metadata metadata;
  const auto add_scaling = [&](std::string_view prefix, const nn::Scaling& scaling) {
    if (!scaling.gains.empty()) {
      metadata[concatenate(prefix, "offsets")] = exact_list(scaling.offsets);
      metadata[concatenate(prefix, "gains")] = exact_list(scaling.gains);
    }
  };
  const auto add_names = [&](const std::string& key, const std::vector<std::string>& names) {
    if (!names.empty()) {
      metadata[key] = names_as_json(names);
    }
  };
  add_scaling(input_prefix, schema.inputs);
  add_scaling(target_prefix, schema.targets);
  add_names("hone.class_names", schema.class_names);
  add_names("hone.input_names", schema.input_names);
  std::vector<std::string> kinds;
  for (const nn::Column& column : schema.columns) {
    add_names(concatenate("hone.categories.", kinds.size()), column.categories);
    kinds.push_back(concatenate(to_string(column.kind), column.marks_gaps ? gap_suffix : ""));
  }
  add_names("hone.column_names", names_in(schema.columns));
  add_names("hone.column_kinds", kinds);
  return metadata;
}

struct Description {
  nn::Architecture architecture;
  nn::Training training;
  nn::Schema schema;
  Metadata notes;
};

inline nn::Storage read_storage(const ModelFile& file) {
  return file.has("hone.storage") ? file.named<nn::Storage>("hone.storage") : nn::Storage::fp32;
}

inline nn::Scaling read_scaling(const ModelFile& file, std::string_view prefix) {
  const std::string offsets = concatenate(prefix, "offsets");
  const std::string gains = concatenate(prefix, "gains");
  if (!file.has(offsets) || !file.has(gains)) {
    return {};
  }
  return {file.numbers<double>(offsets), file.numbers<double>(gains)};
}

inline nn::Schema read_schema(const ModelFile& file, const nn::Architecture& architecture) {
  const auto names = [&](const std::string& key) {
    return file.has(key) ? names_from_json(file.text(key), file.path())
                         : std::vector<std::string>{};
  };
  nn::Schema schema{read_scaling(file, input_prefix), read_scaling(file, target_prefix),
                    names("hone.class_names"), names("hone.input_names")};
  const std::vector<std::string> kinds = names("hone.column_kinds");
  for (const std::string& name : names("hone.column_names")) {
    const std::size_t j = schema.columns.size();
    const std::string kind = j < kinds.size() ? kinds[j] : "";
    schema.columns.push_back(
        {name,
         file.named<nn::Column::Kind>("hone.column_kinds", kind.substr(0, kind.find(gap_suffix))),
         names(concatenate("hone.categories.", j)), kind.ends_with(gap_suffix)});
  }
  // Older files have only hone-train's note, which comes with its scaling.
  if (schema.class_names.empty() && !schema.inputs.gains.empty() && file.has("classes") &&
      architecture.loss == nn::Loss::cross_entropy &&
      std::ssize(file.words("classes")) == architecture.widths.back()) {
    schema.class_names = file.words("classes");
  }
  return schema;
}

inline nn::Training read_training(const ModelFile& file) {
  nn::Training training{.precision = file.named<Precision>("hone.precision"),
                        .optimizer = file.named<nn::Optimizer>("hone.optimizer"),
                        .weights = file.named<nn::Weights>("hone.weights")};
  const std::string scaling = "hone.loss_scaling";
  if (file.text(scaling) == "none" || file.text(scaling) == "dynamic") {
    training.loss_scaling = file.named<nn::LossScaling>(scaling);
  } else {
    training.loss_scaling = nn::LossScaling::fixed;
    training.loss_scale = file.amount<double>(scaling);
  }
  // Older files have none of these.
  for_each_rule(training, [&]<class T>(const std::string& key, T& value) {
    value = file.has("hone." + key) ? file.amount<T>("hone." + key) : value;
  });
  if (file.has("hone.decay") && file.text("hone.decay") == "linear") {
    training.decay = nn::Decay::linear;
  }
  return training;
}

inline Description read_description(const ModelFile& file) {
  if (!file.is_hones()) {
    file.fail("it does not record its activation; make the model, and call load_weights");
  }
  Description found{
      {file.numbers<Index>("hone.widths"), file.named<nn::Activation>("hone.activation"),
       file.named<nn::Loss>("hone.loss")},
      read_training(file),
      {},
      file.notes()};
  try {
    validate(found.architecture);
    validate(found.training);
    found.schema = read_schema(file, found.architecture);
    validate(found.schema, found.architecture);
  } catch (const std::invalid_argument& error) {
    file.fail("it describes no model: ", error.what());
  }
  for (const auto& entry : metadata_of(found.schema)) {
    found.notes.erase(entry.first);
  }
  return found;
}

}  // namespace hone::detail
