// How the user's own rows become a network's inputs, and its outputs become answers.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "hone/core/precision.hpp"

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

/// One column of a table, and the inputs that it becomes.
struct Column {
  /// What its cells are.
  enum class Kind {
    number,    ///< One input. A gap becomes the input's offset, which is the training mean.
    truth,     ///< The same, with 1 for true and 0 for false.
    category,  ///< An input for each category. Any other value is none of them.
    label,     ///< What is predicted. It has no input.
    ignored,   ///< It has none either.
  };

  /// In UTF-8, and empty if the table had none.
  std::string name{};
  /// What it is.
  Kind kind = Kind::number;
  /// In the order of their inputs.
  std::vector<std::string> categories{};
  /// Whether one more input follows, which is 1 for a gap.
  bool marks_gaps = false;

  /// Whether the network reads it.
  bool is_feature() const { return kind < Kind::label; }

  /// How many inputs it becomes.
  std::ptrdiff_t inputs() const {
    const std::ptrdiff_t values = kind == Kind::category ? std::ssize(categories) : 1;
    return is_feature() ? values + (marks_gaps ? 1 : 0) : 0;
  }

  /// Exact equality.
  bool operator==(const Column&) const = default;
};

/// The enumerator's name.
constexpr std::string_view to_string(Column::Kind kind) {
  constexpr std::array<std::string_view, 5> names{"number", "truth", "category", "label",
                                                  "ignored"};
  return detail::name_in(names, kind);
}

/// What a model knows of the table that it was made for. Any part may be left empty.
struct Schema {
  /// Applied to every row that the model is given.
  Scaling inputs{};
  /// For `Loss::mean_squared_error`. `predict` undoes it, and losses are of the scaled values.
  Scaling targets{};
  /// For `Loss::cross_entropy`: what each output stands for, in UTF-8.
  std::vector<std::string> class_names{};
  /// For a table of plain numbers: the name of each input, in UTF-8.
  std::vector<std::string> input_names{};
  /// For any other table: all of its columns, in their order.
  std::vector<Column> columns{};

  /// Exact equality.
  bool operator==(const Schema&) const = default;
};

}  // namespace hone::nn
