// The column of a table that is to be predicted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../files/file_matrix.hpp"

/// Automatic is classification, unless the labels look continuous: then it is refused.
enum class Task { automatic, classification, regression };

struct LabelColumn {
  const std::string& path;
  const hone::detail::FileMatrix& table;
  hone::Index column;

  /// The word, or else the number in its shortest spelling.
  std::string name(hone::Index row) const;
  /// As the file has it, if that is known. It tells 1.10 from 1.1.
  std::string spelling(hone::Index row) const;
  double value(hone::Index row) const { return table.at(row, column).real(); }
  bool has_words() const { return table.word_column == column; }

  /// Whole numbers in their order, or else the spellings in theirs. Throws if they are no classes.
  std::vector<std::string> classes(Task task) const;
};

/// `given` counts from 1, or back from −1. Without it, a regression takes the last column. For
/// classes it must be plain whether it is the first or the last.
hone::Index find_label_column(const std::string& path, const hone::detail::FileMatrix& table,
                              std::optional<hone::Index> given, Task task);
