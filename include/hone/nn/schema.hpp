// How the user's own rows become a network's inputs, and its outputs become answers.
#pragma once

#include <string>
#include <vector>

namespace hone::nn {

/// For column j, the network sees (value − offsets[j]) · gains[j]. Empty lists leave values alone.
struct Scaling {
  /// Often the means.
  std::vector<double> offsets{};
  /// Often one over the standard deviations.
  std::vector<double> gains{};

  /// Exact equality.
  bool operator==(const Scaling&) const = default;
};

/// What a model knows of the table that it was made for. Any part may be left empty.
struct Schema {
  /// Applied to every row that the model is given.
  Scaling inputs{};
  /// For `Loss::mean_squared_error`. `predict` undoes it, and losses are of the scaled values.
  Scaling targets{};
  /// For `Loss::cross_entropy`: what each output stands for, in UTF-8.
  std::vector<std::string> class_names{};
  /// What each input is, in UTF-8. The model only carries these.
  std::vector<std::string> input_names{};

  /// Exact equality.
  bool operator==(const Schema&) const = default;
};

}  // namespace hone::nn
